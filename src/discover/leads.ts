// Data that a page points to without fetching it. None of it is requested.

import type { DomNode } from '../extract/formats/dom.ts';
import { absolute, type Dom, readText } from '../extract/formats/dom.ts';
import { Payload } from '../extract/formats/payload.ts';
import { groupBy } from '../model/groups.ts';
import type { Answered } from '../model/observation.ts';
import { type Exchange, wasAnswered } from '../model/observation.ts';
import { isSameSite } from '../model/urls.ts';
import { LOOKS_LIKE_API } from '../model/words/request-names.ts';
import type { ApiMap } from './map.ts';

const MOST_LEADS = 200;
const LITERAL =
  /(["'`])((?:https?:\/\/[\w.:-]+|\$\{[\w$.]{1,40}\}|api)?\/(?:[\w./:?=&%~,@-]|\$?\{[^{}`\n]{1,60}\}){2,200})\1(\s*\+\s*[\w$(]|\.concat\()?/g;
const CALLER =
  /(?:\.(get|post|put|patch|delete)(?:JSON)?(?:<[^>]*>)?\(|\.open\(\s*["'](\w+)["']\s*,|\b(?:fetch|axios|ajax|EventSource)\()\s*(?:[\w$.]+\s*\+\s*)?$/i;
const VIA = /([\w$.]+)(?:\s*\+|\.(?:get|post|put|patch|delete)(?:<[^>]*>)?\()\s*$/;
const NO_API = /\.(?:m?js|css|map|png|jpe?g|gif|svg|webp|ico|woff2?|html?|wasm|md)(?:\?|$)|\/(?:docs?|reference)\//i;
const FILE_TYPE =
  /(?:\.|[?&](?:format|type|output|export|f)=|\/(?=(?:csv|xlsx|rss|atom|feed)\b))(csv|tsv|xlsx?|ods|(?:geo|nd)?jsonl?|xml|rss|atom|feed|parquet|kml)\/?(?:[?&#]|$)/i;

function fits(named: string, called: string): boolean {
  const [one, other] = [named, called].map((url) =>
    (url.split('?')[0] as string)
      .replace(/^\w+:\/\/[^/]+/, '')
      .replace(/\/$/, '')
      .split('/'),
  ) as [string[], string[]];
  // A script may put a base of its own before the path that it names.
  const tail = other.slice(other.length - one.length + 1);
  return (
    one.length <= other.length &&
    one.slice(1).every((segment, index) => segment.includes('{') || segment === tail[index])
  );
}

function codeIn({ kind, response }: Answered): string {
  const payload = Payload.of(response);
  if (kind === 'script') return payload.text;
  const isCode = ({ parentNode }: DomNode): boolean =>
    parentNode?.nodeName === 'script' && !/json/.test(parentNode.attribs.type ?? '');
  return (kind === 'document' && payload.isHtml ? payload.dom.nodes.filter(isCode) : [])
    .map(({ nodeValue }) => nodeValue)
    .join('\n');
}

interface NamedAddress {
  path: string;
  method: string | null;
  /** It is the argument of a call. */
  isCalled: boolean;
  /** What the script puts before it, or the client that it is given to. */
  via: string | undefined;
}

/** The strings in some code that look like the addresses of calls. */
function addressesInCode(code: string): NamedAddress[] {
  return [...code.matchAll(LITERAL)].flatMap(({ 2: literal = '', 3: goesOn, index }) => {
    const before = code.slice(Math.max(0, index - 60), index);
    const caller = CALLER.exec(before);
    const path = (literal + (goesOn && /[/=]$/.test(literal) ? '{id}' : ''))
      .replace(/^\$\{[^}]*\}/, '')
      .replace(/\$?\{[^}]*?(\w+)\W*\}|(?<=\/):(\w+)/g, (_, inner?: string, named?: string) => `{${inner ?? named}}`);
    if (!(caller || LOOKS_LIKE_API.test(path)) || NO_API.test(path) || !/[a-z]{2}/i.test(path)) return [];
    const after = code.slice(index + literal.length, index + literal.length + 80);
    const method = caller?.[1] ?? caller?.[2] ?? /^[^;]{0,40}?method:\s*["'](\w+)/.exec(after)?.[1];
    const via = /^\$\{(.*?)\}/.exec(literal)?.[1] ?? (path.startsWith('/') ? VIA.exec(before)?.[1] : undefined);
    return { path, method: method?.toUpperCase() ?? null, isCalled: caller !== null, via };
  });
}

/** The base that the calls which were seen put before these paths, if they agree on one. */
function baseOf(named: NamedAddress[], called: string[]): string | undefined {
  const segmentsOf = (url: string): string[] => url.replace(/\/?(?:\?.*)?$/, '').split('/');
  const bases = named.flatMap(({ path }) =>
    called
      .filter((url) => fits(path, url))
      .map((url) =>
        segmentsOf(url)
          .slice(0, 1 - segmentsOf(path).length)
          .join('/'),
      ),
  );
  return new Set(bases).size === 1 ? bases[0] : undefined;
}

/** The addresses of calls in some code, each after the base that its like were seen with. */
function callsInCode(code: string, called: string[]): NamedAddress[] {
  const named = addressesInCode(code);
  const bases = new Map([...groupBy(named, ({ via }) => via)].map(([via, like]) => [via, via && baseOf(like, called)]));
  return named.map((one) => ({ ...one, path: (bases.get(one.via) ?? '') + one.path }));
}

/** The endpoints that a page's scripts name and that it did not call. */
export function unseenIn(traffic: Exchange[], pageUrl: string): ApiMap['unseen'] {
  const found = new Map<string, ApiMap['unseen'][number]>();
  const page = new URL(pageUrl);
  const called = traffic.map(({ request }) => request.url);
  const calls = traffic.filter(({ kind }) => kind === 'data').map(({ request }) => request.url);
  for (const exchange of traffic.filter(wasAnswered)) {
    const namedIn = exchange.response.url;
    for (const { path, method, isCalled } of callsInCode(codeIn(exchange), calls).filter((one) =>
      URL.canParse(one.path, page),
    )) {
      const address = new URL(path, page);
      const isOwn = isSameSite(address, page) || (isCalled && isSameSite(new URL(namedIn), page));
      const url = address.href.replace(/%7B(\w+)%7D/g, '{$1}');
      const isBase = !isCalled && called.some((one) => one.startsWith(url.replace(/\/?$/, '/')));
      if (isOwn && !isBase && !called.some((one) => fits(url, one)) && found.size < MOST_LEADS)
        found.set(`${method} ${url}`, { method, url, namedIn, unseen: true });
    }
  }
  return [...found.values()];
}

/** The data files and feeds that pages link to. */
export function downloadsIn(documents: Dom[]): ApiMap['downloads'] {
  const found = new Map<string, ApiMap['downloads'][number]>();
  for (const dom of documents) {
    for (const node of dom.nodes) {
      const { href, rel = '', type = '', title, download = '' } = node.attribs;
      if (!href || !(node.nodeName === 'a' || (node.nodeName === 'link' && /\balternate\b/i.test(rel)))) continue;
      const url = absolute(href, dom.base);
      const label = (title ?? readText(dom, node)).replace(/\s+/g, ' ').slice(0, 80);
      const named =
        /rss|atom|csv|(?<!oembed\+)json(?!\+oembed)/i.exec(type)?.[0] ??
        FILE_TYPE.exec(url)?.[1] ??
        FILE_TYPE.exec(download)?.[1];
      const kind =
        named ??
        (label.length < 40 && /export|download/i.test(label + url)
          ? /\b(?:csv|xlsx?|json)\b/i.exec(label)?.[0]
          : undefined);
      if (!kind || !/^https?:/.test(url) || /sitemap/i.test(url) || found.size >= MOST_LEADS || found.has(url))
        continue;
      found.set(url, { url, type: kind.toUpperCase().replace('FEED', 'RSS'), label });
    }
  }
  return [...found.values()];
}
