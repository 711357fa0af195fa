import { asText, type Json } from './json.ts';
import { escapedForRegExp } from './names.ts';
import { getRequest } from './observation.ts';
import { onDemand } from './on-demand.ts';
import { rememberedByText } from './remembered.ts';
import { differences, leavesOf } from './request-tree.ts';
import { TRACKING_PARAMETER } from './words/request-names.ts';

const NO_PAGE =
  /\.(?:jpe?g|png|gif|webp|avif|svg|ico|bmp|tiff?|css|m?js|map|woff2?|ttf|otf|eot|mp[34]|m4[av]|webm|avi|mov|wav|ogg|pdf|zip|gz|tgz|rar|7z|tar|exe|dmg|apk|docx?|xlsx?|pptx?|od[tsp]|csv|ics|rss|atom|json|xml|txt)$/i;

const domains = onDemand<typeof import('tldts')>('tldts');

export function isSameSite(one: URL, other: URL): boolean {
  const siteOf = ({ hostname }: URL): string => domains().getDomain(hostname) ?? hostname;
  return one.hostname === other.hostname || siteOf(one) === siteOf(other);
}

/** One spelling for each page: no tracking, no anchor, the query in order. A hash that is a route stays. */
export function canonicalUrl(link: string, base?: string): string | undefined {
  const url = URL.canParse(link, base) ? new URL(link, base) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username) return undefined;
  const nameOf = (pair: string): string => pair.split('=')[0] as string;
  const pairs = url.search
    .slice(1)
    .split('&')
    .filter((pair) => pair && !TRACKING_PARAMETER.test(pair));
  const query = pairs.sort((a, b) => (nameOf(a) < nameOf(b) ? -1 : Number(nameOf(a) > nameOf(b)))).join('&');
  const path = url.pathname.replace(/;jsessionid=[^/]*/i, '').replace(/%([\da-f]{2})/gi, (code, hex: string) => {
    const character = String.fromCharCode(Number.parseInt(hex, 16));
    return /[\w~-]/.test(character) ? character : code.toUpperCase();
  });
  return url.origin + path + (query && `?${query}`) + (/^#(?:!.|\/.)/.test(url.hash) ? url.hash : '');
}

export const pairsIn = (address: string): string[] => /\?([^#]*)/.exec(address)?.[1]?.split('&') ?? [];

/** A value that is an address, without these pairs of its query. */
export function withoutPairs(value: Json, pairs: string[]): Json {
  const all = typeof value === 'string' ? pairsIn(value) : [];
  const others = all.filter((pair) => !pairs.includes(pair));
  const query = others.length > 0 ? `?${others.join('&')}` : '';
  return others.length < all.length ? `${value}`.replace(/\?[^#]*/, () => query) : value;
}

/** The parts of an address, by place. */
export const partsOf = rememberedByText(
  (url): ReadonlyMap<string, string> =>
    new Map(leavesOf(getRequest(url.replace('#!/', '#/'))).map(({ at, value }) => [at, asText(value)])),
);

/** Addresses of one form have the same parts, whatever their values. */
export function formOf(url: string, parts = partsOf(url)): string {
  return [new URL(url).origin, ...parts.keys()].join(' ');
}

/** The places in which two addresses of one form differ. */
export function differingParts(one: string, other: string): string[] {
  const parts = partsOf(other);
  return [...partsOf(one)].filter(([at, value]) => parts.get(at) !== value).map(([at]) => at);
}

/** Whether a link asks for the same as an address, however it is spelled. */
export function leadsTo(link: string, base: string, url: string): boolean {
  return URL.canParse(link, base) && differences(getRequest(new URL(link, base).href), getRequest(url)).length === 0;
}

/** Whether a page has sent its visitor up to its section or the home page, as sites do for what they no longer have. */
export function isAbove(landed: string, asked: string): boolean {
  const to = new URL(landed);
  const from = new URL(asked);
  const [upper, own] = [to, from].map(({ pathname }) => pathname.replace(/\/(?:index\.\w+)?$/, ''));
  return (
    !to.search && !to.hash && !from.hash && upper !== own && `${own}/`.startsWith(`${upper}/`) && !/\d/.test(`${upper}`)
  );
}

/** Whether a redirect leads to another thing of the same kind, and not to another spelling of the same. */
export function isSibling(landed: string, asked: string): boolean {
  const to = partsOf(landed);
  const from = partsOf(asked);
  const changes = differingParts(asked, landed).map((at) => [to.get(at) ?? '', from.get(at) ?? '']);
  const isOther = ([one = '', other = '']: string[]): boolean => {
    const a = one.toLowerCase();
    const b = other.toLowerCase();
    const ids = a.match(/\d+/g);
    const otherIds = b.match(/\d+/g);
    return ids && otherIds
      ? !ids.some((id) => otherIds.includes(id))
      : !ids && !otherIds && !a.includes(b) && !b.includes(a);
  };
  const keepsId = [...from].some(([at, value]) => /\d{3}/.test(value) && to.get(at) === value);
  return formOf(landed) === formOf(asked) && !keepsId && changes.slice(-1).some(isOther);
}

/** Whether an address names an image, a download or a feed. */
export const namesFile = (url: string): boolean => NO_PAGE.test(new URL(url).pathname);

/**
 * Whether a link leads from a record's own page to another's, as "Next post" and a related product do. A later page of a
 * list on it keeps the record's id, or only adds to it.
 */
export function isOtherRecord(page: string, link: string): boolean {
  if (!/^https?:/.test(link) || partsOf(link).size !== partsOf(page).size || formOf(link) !== formOf(page))
    return false;
  const own = partsOf(page);
  const theirs = partsOf(link);
  return differingParts(page, link).some((at) => {
    const value = own.get(at) ?? '';
    const isFirstPage = /^(?:(?:page\W?)?[01]|index|default)?(?:\.\w+)?$/.test(value) && own.size > 1;
    const hasOtherId = [...own].some(([place, part]) => place !== at && /\d|[-_]/.test(part));
    const isExtended = new RegExp(`^${escapedForRegExp(value.replace(/\.\w+$/, ''))}[^\\p{L}\\p{N}]`, 'u').test(
      theirs.get(at) ?? '',
    );
    const isPosition =
      /^query\.(?:page|offset|start)/i.test(at) || (isFirstPage && (hasOtherId || !/^[01]$/.test(value)));
    return !isPosition && !isExtended;
  });
}
