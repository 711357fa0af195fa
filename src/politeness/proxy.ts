import { BlockList, isIP } from 'node:net';
import { unescape as percentDecode } from 'node:querystring';
import { getProxyForUrl } from 'proxy-from-env';
import { UsageError } from '../model/errors.ts';

export interface WebProxy {
  url: URL;
  /** With its credentials, if it has any. */
  headers: Record<string, string>;
}

const variable = (name: string): string => process.env[name] || process.env[name.toUpperCase()] || '';

/** As curl reads NO_PROXY: a name covers its subdomains, and a range its addresses. */
function isExempt(hostname: string): boolean {
  const host = hostname.replace(/^\[|\]$/g, '');
  return variable('no_proxy')
    .toLowerCase()
    .split(/[,\s]+/)
    .some((entry) => {
      const [name = '', bits] = entry.split('/');
      const version = isIP(name);
      if (version === 0 || version !== isIP(host))
        return name !== '' && `.${host}`.endsWith(name.replace(/^\*?\.?/, '.'));
      const [range, family, most] = [
        new BlockList(),
        version === 4 ? 'ipv4' : 'ipv6',
        version === 4 ? 32 : 128,
      ] as const;
      range.addSubnet(name, /^\d+$/.test(bits ?? '') ? Math.min(Number(bits), most) : most, family);
      return range.check(host, family);
    });
}

/** The proxy that HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY choose for an address. */
export function proxyFor(address: string): WebProxy | undefined {
  if (!getProxyForUrl(address)) return undefined;
  const { protocol, hostname } = new URL(address);
  if (isExempt(hostname)) return undefined;
  // The library would give a proxy with no scheme that of the address.
  const named = (variable(`${protocol.slice(0, -1)}_proxy`) || variable('all_proxy'))
    .trim()
    .replace(/^(?!\w+:\/\/)/, 'http://');
  if (!/^https?:\/\//i.test(named) || !URL.canParse(named))
    throw new UsageError(
      'The proxy that the environment names is not an http or https URL; correct HTTP_PROXY, HTTPS_PROXY or ALL_PROXY.',
    );
  const url = new URL(named);
  const secret = Buffer.from(`${percentDecode(url.username)}:${percentDecode(url.password)}`).toString('base64');
  return { url: new URL(url.origin), headers: url.username ? { 'proxy-authorization': `Basic ${secret}` } : {} };
}
