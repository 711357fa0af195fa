// Data that a page points to without fetching it. None of it is requested.
import { absolute, type Dom, readText } from '../extract/formats/dom.ts';
import { Payload } from '../extract/formats/payload.ts';
import { type Exchange, wasAnswered } from '../model/observation.ts';
import { isSameSite } from '../network-sniffer/traffic/kinship.ts';
import type { ApiMap } from './map.ts';

const MOST_LEADS = 200;
const LITERAL =
  /(["'`])((?:https?:\/\/[\w.:-]+|\$\{[\w$.]{1,40}\}|api)?\/(?:[\w./:?=&%~,@-]|\$?\{[^{}`\n]{1,60}\}){2,200})\1(\s*\+\s*[\w$(]|\.concat\()?/g;
const CALLER =
  /(?:\.(get|post|put|patch|delete)(?:JSON)?(?:<[^>]*>)?\(|\.open\(\s*["'](\w+)["']\s*,|\b(?:fetch|axios|ajax|EventSource)\()\s*$/i;
const LOOKS_LIKE_API =
  /(?:^|[/.])(?:api|graphql|gql|rest|ajax|odata|trpc|wp-json|v\d+)(?:[/.?]|$)|\.(?:json|geojson)(?:\?|$)/i;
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

/** The endpoints that a page's scripts name and that it did not call. */
export function unseenIn(traffic: Exchange[], pageUrl: string): ApiMap['unseen'] {
  const found = new Map<string, ApiMap['unseen'][number]>();
  const page = new URL(pageUrl);
  const called = traffic.map(({ request }) => request.url);
  for (const { kind, response } of traffic.filter(wasAnswered)) {
    const payload = Payload.of(response);
    const scripts =
      kind === 'document' && payload.isHtml
        ? payload.dom.nodes.filter(
            ({ parentNode }) => parentNode?.nodeName === 'script' && !/json/.test(parentNode.attribs.type ?? ''),
          )
        : [];
    const code = kind === 'script' ? payload.text : scripts.map(({ nodeValue }) => nodeValue).join('\n');
    for (const { 2: literal = '', 3: goesOn, index } of code.matchAll(LITERAL)) {
      const caller = CALLER.exec(code.slice(Math.max(0, index - 60), index));
      const path = (literal + (goesOn && /[/=]$/.test(literal) ? '{id}' : ''))
        .replace(/^\$\{[^}]*\}/, '')
        .replace(/\$?\{[^}]*?(\w+)\W*\}|(?<=\/):(\w+)/g, (_, inner?: string, named?: string) => `{${inner ?? named}}`);
      if (
        !(caller || LOOKS_LIKE_API.test(path)) ||
        NO_API.test(path) ||
        !URL.canParse(path, page) ||
        !/[a-z]{2}/i.test(path)
      )
        continue;
      const address = new URL(path, page);
      const isOwn = isSameSite(address, page) || (caller && isSameSite(new URL(response.url), page));
      const url = address.href.replace(/%7B(\w+)%7D/g, '{$1}');
      const isBase = !caller && called.some((one) => one.startsWith(url.replace(/\/?$/, '/')));
      if (!isOwn || isBase || called.some((one) => fits(url, one)) || found.size >= MOST_LEADS) continue;
      const method =
        (
          caller?.[1] ??
          caller?.[2] ??
          /^[^;]{0,40}?method:\s*["'](\w+)/.exec(code.slice(index + literal.length, index + literal.length + 80))?.[1]
        )?.toUpperCase() ?? null;
      found.set(`${method} ${url}`, { method, url, namedIn: response.url, unseen: true });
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
