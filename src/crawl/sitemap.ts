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

/** The addresses in a sitemap, an index of sitemaps or a plain list. Undefined if it is none of these. */
export function readSitemap(response: HttpResponse): Sitemap | undefined {
  const text = textOf(response);
  if (/^\s*https?:\/\//.test(text))
    return { pages: text.split(/\s+/).filter(Boolean), sitemaps: [], lastmods: new Map() };
  const root = /<((?:\w+:)?(?:urlset|sitemapindex))[\s>/]/.exec(text.slice(0, 4000))?.[1];
  if (!root) return undefined;
  if (!text.slice(-4000).includes(`</${root}`) && text.includes('loc>'))
    throw new DowserError(`The sitemap ${response.url} breaks off before its end; try again later.`);
  const found: Sitemap = { pages: [], sitemaps: [], lastmods: new Map() };
  let entry: { loc?: string; lastmod?: string } = {};
  const open: string[] = [];
  let content = '';
  const parser = new Parser(
    {
      onopentag(name) {
        open.push(name.replace(/^.*:/, ''));
        content = '';
      },
      ontext(part) {
        content += part;
      },
      onclosetag() {
        const [name, parent] = [open.pop(), open.at(-1)];
        if ((name === 'loc' || name === 'lastmod') && (parent === 'url' || parent === 'sitemap'))
          entry[name] = content.trim();
        if (name !== 'url' && name !== 'sitemap') return;
        if (entry.loc) found[name === 'url' ? 'pages' : 'sitemaps'].push(entry.loc);
        if (entry.loc && entry.lastmod) found.lastmods.set(entry.loc, entry.lastmod);
        entry = {};
      },
    },
    { xmlMode: true },
  );
  parser.end(text);
  return found;
}
