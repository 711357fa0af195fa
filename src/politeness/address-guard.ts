import { lookup } from 'node:dns/promises';
import { BlockList, isIPv6, type LookupFunction } from 'node:net';
import { codeOf, DowserError } from '../model/errors.ts';
import { proxyFor } from './proxy.ts';

export interface ResolvedAddress {
  address: string;
  /** Loopback, private or link-local. */
  isPrivate: boolean;
}

export type Resolver = (hostname: string) => Promise<ResolvedAddress[]>;

const PRIVATE = new BlockList();
for (const range of [
  ...['0.0.0.0/8', '10.0.0.0/8', '100.64.0.0/10', '127.0.0.0/8', '169.254.0.0/16', '172.16.0.0/12', '192.168.0.0/16'],
  ...['192.0.0.0/24', '224.0.0.0/3', '::/96', 'fc00::/7', 'fe80::/9', 'ff00::/8', '64:ff9b:1::/48'],
]) {
  const [network = '', bits] = range.split('/');
  PRIVATE.addSubnet(network, Number(bits), isIPv6(network) ? 'ipv6' : 'ipv4');
}

export function isPrivateAddress(address: string): boolean {
  return PRIVATE.check(address, isIPv6(address) ? 'ipv6' : 'ipv4');
}

const systemResolver: Resolver = async (hostname) => {
  const found = await lookup(hostname, { all: true });
  return found.map(({ address }) => ({ address, isPrivate: isPrivateAddress(address) }));
};

/** Keeps a run that started on the public internet out of the user's own network. */
export class AddressGuard {
  readonly #answers = new Map<string, Promise<ResolvedAddress[]>>();
  readonly #starts: URL[];
  readonly #allowPrivate: boolean;
  readonly #resolver: Resolver;

  /** With no `starts`, no private address is allowed for being where the run starts. */
  constructor(starts: URL[], allowPrivate: boolean, resolver: Resolver = systemResolver) {
    this.#starts = starts;
    this.#allowPrivate = allowPrivate;
    this.#resolver = resolver;
  }

  async check(url: URL): Promise<void> {
    if (url.protocol !== 'http:' && url.protocol !== 'https:') {
      throw new DowserError(`The site pointed to a ${url.protocol} address, and Dowser follows only http and https.`, {
        kind: 'refused',
      });
    }
    const addresses = await this.#addressesOf(url);
    if (this.#allowPrivate || !addresses.some(({ isPrivate }) => isPrivate)) return;
    const named = this.#starts.filter(({ host }) => host === url.host);
    const starts = await Promise.all(
      (named.length > 0 ? named : this.#starts).map((start) => this.#addressesOf(start)),
    );
    if (starts.length > 0 && starts.every((found) => found.length > 0 && found.every(({ isPrivate }) => isPrivate)))
      return;
    throw new DowserError(
      `${url.host} is a private address${starts.length > 0 ? ' and the run started at a public one' : ''}; if it is yours, add --allow-private.`,
      { kind: 'refused', remedies: [{ advice: 'Allow private addresses.', options: { allowPrivate: true } }] },
    );
  }

  /** For sockets: they connect to the addresses that were checked, whatever DNS says later. */
  readonly lookup: LookupFunction = (hostname, options, done) => {
    this.#resolve(hostname).then(
      (found) => {
        const all = found.map(({ address }) => ({ address, family: isIPv6(address) ? 6 : 4 }));
        if (options.all) done(null, all);
        else done(null, all[0]?.address ?? '', all[0]?.family);
      },
      (error) => done(error, ''),
    );
  };

  /** Behind a proxy, this machine may know no outside name; the proxy then looks it up. */
  #addressesOf(url: URL): Promise<ResolvedAddress[]> {
    const answer = this.#resolve(url.hostname);
    if (!proxyFor(url.href)) return answer;
    return answer.catch(() => {
      this.#answers.set(url.hostname, Promise.resolve([]));
      return [];
    });
  }

  #resolve(hostname: string): Promise<ResolvedAddress[]> {
    const bare = hostname.replace(/^\[|\]$/g, '');
    const answer =
      this.#answers.get(bare) ??
      this.#resolver(bare).catch((error: unknown) => {
        this.#answers.delete(bare);
        const kind = codeOf(error) === 'EAI_AGAIN' ? 'outage' : 'unresolved';
        throw new DowserError(`The host ${bare} does not resolve; check its spelling and your connection.`, { kind });
      });
    this.#answers.set(bare, answer);
    return answer;
  }
}
