import { gunzipSync } from 'node:zlib';
import { Parser } from 'htmlparser2';
import { Payload } from '../extract/formats/payload.ts';
import { codeOf, DowserError } from '../model/errors.ts';
import { MIB } from '../model/limits.ts';
import type { HttpResponse } from '../model/observation.ts';

// The protocol allows 50 MB.
const LARGEST_SITEMAP = 100 * MIB;

export interface Sitemap {
  pages: string[];
  sitemaps: string[];
  /** For each address that has one, when it last changed, as the sitemap writes that. */
  lastmods: Map<string, string>;
}

function textOf(response: HttpResponse): string {
  const tooLarge = new DowserError(
    `The sitemap ${response.url} is larger than ${LARGEST_SITEMAP / MIB} MiB; leave it out with --no-sitemaps.`,
  );
  if (response.body.length > LARGEST_SITEMAP) throw tooLarge;
  if (response.body[0] !== 0x1f || response.body[1] !== 0x8b) return Payload.of(response).text;
  try {
    return gunzipSync(response.body, { maxOutputLength: LARGEST_SITEMAP }).toString();
  } catch (error) {
    throw codeOf(error) === 'ERR_BUFFER_TOO_LARGE'
      ? tooLarge
      : new DowserError(`The sitemap ${response.url} is a damaged gzip file; try again later.`);
  }
}

/** For each kind of document, the element of an entry, and those within it that have its address and its date. */
const FORMS: Record<string, [entry: string, address: string, date: string]> = {
  urlset: ['url', 'loc', 'lastmod'],
  sitemapindex: ['sitemap', 'loc', 'lastmod'],
  rss: ['item', 'link', 'pubDate'],
  feed: ['entry', 'link', 'updated'],
};

/** The addresses in a sitemap, an index of sitemaps, an RSS or Atom feed, or a plain list. Undefined if it is none of these. */
export function readSitemap(response: HttpResponse): Sitemap | undefined {
  const text = textOf(response);
  const found: Sitemap = { pages: [], sitemaps: [], lastmods: new Map() };
  if (/^\s*https?:\/\//.test(text)) return { ...found, pages: text.split(/\s+/).filter(Boolean) };
  const [, root, kind = ''] = /<((?:\w+:)?(urlset|sitemapindex|rss|feed))[\s>/]/.exec(text.slice(0, 4000)) ?? [];
  const [entryName, addressName, dateName] = FORMS[kind] ?? [];
  if (!root || /<html[\s>]/i.test(text.slice(0, text.indexOf(`<${root}`)))) return undefined;
  if (!text.slice(-4000).includes(`</${root}`) && text.includes(`${addressName}`))
    throw new DowserError(`The sitemap ${response.url} breaks off before its end; try again later.`);
  const open: string[] = [];
  let content = '';
  let entry = {} as { address?: string; date?: string };
  const parser = new Parser(
    {
      onopentag(name, { href, rel = 'alternate' }) {
        if (open.at(-1) === entryName && kind === 'feed' && rel === 'alternate') entry.address ||= href;
        open.push(name.replace(/^.*:/, ''));
        content = '';
      },
      ontext(part) {
        content += part;
      },
      onclosetag() {
        const name = open.pop();
        const parent = open.at(-1);
        if (parent === entryName && name === addressName) entry.address ||= content.trim();
        if (parent === entryName && name === dateName) entry.date = content.trim();
        if (name !== entryName || open.includes(name as string)) return;
        if (entry.address) found[kind === 'sitemapindex' ? 'sitemaps' : 'pages'].push(entry.address);
        if (entry.address && entry.date) found.lastmods.set(entry.address, entry.date);
        entry = {};
      },
    },
    { xmlMode: true },
  );
  parser.end(text);
  return found;
}
