import { getProxyForUrl } from 'proxy-from-env';
import { UsageError } from '../model/errors.ts';

export interface WebProxy {
  url: URL;
  /** With its credentials, if it has any. */
  headers: Record<string, string>;
}

/** The proxy that HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY choose for an address. */
export function proxyFor(address: string): WebProxy | undefined {
  const named = getProxyForUrl(address);
  if (!named) return undefined;
  if (!/^https?:\/\//.test(named) || !URL.canParse(named))
    throw new UsageError(
      'The proxy that the environment names is no http or https URL; correct HTTP_PROXY, HTTPS_PROXY or ALL_PROXY.',
    );
  const url = new URL(named);
  const secret = Buffer.from(`${decodeURIComponent(url.username)}:${decodeURIComponent(url.password)}`).toString(
    'base64',
  );
  return { url: new URL(url.origin), headers: url.username ? { 'proxy-authorization': `Basic ${secret}` } : {} };
}
