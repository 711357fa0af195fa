// Reads folders of labelled pages. train/README.md gives their formats.

import { isUtf8 } from 'node:buffer';
import { hash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { parse } from 'csv-parse/sync';
import { decodeBuffer } from 'encoding-sniffer';
import { getDomain } from 'tldts';
import labels from './labels.json' with { type: 'json' };

/** Rows by the values that they show. */
export interface ValueLabel {
  rows: { values: Record<string, string> }[];
  /** The fields that tell one row from another. */
  by: string[];
  /** How many rows the labels lack. */
  lost?: number;
  /** The values of rows that may be taken or left. */
  spare?: { field: string; values: string[] };
  /** The labels have lost their letters outside ASCII. */
  ascii?: boolean;
}

/** Rows by the selector that reads them. */
export interface PathLabel {
  xpath: string;
  siblings?: boolean;
  /** Default: true. */
  neighbours?: boolean;
  panels?: boolean;
}

export interface LabelledPage {
  id: string;
  set: string;
  /** The pages of one site stay in one fold. */
  site: string;
  url: string;
  about: 'list' | 'one' | 'nothing';
  /** Absent where only the kind of page is known. */
  label?: ValueLabel | PathLabel;
  /** Its main text, where the set gives that. */
  text?: string;
  /** It is one of the project's own test pages. */
  isMadeUp?: boolean;
  /** Its label comes from a run that gave the records that the site is known to have. */
  isCertain?: boolean;
  html(): string;
}

export const foldAmong = (folds: number, { site }: LabelledPage): number =>
  Number.parseInt(hash('sha1', site).slice(0, 6), 16) % folds;

const bytesOf = (path: string): Buffer => (path.endsWith('.gz') ? gunzipSync(readFileSync(path)) : readFileSync(path));
const jsonOf = (path: string) => JSON.parse(`${bytesOf(path)}`);
const siteOf = (url: string): string => getDomain(url)?.split('.')[0] ?? url;

const textOf = (path: string) => (): string => {
  const bytes = bytesOf(existsSync(path) ? path : `${path}.gz`);
  return isUtf8(bytes) ? `${bytes}` : decodeBuffer(bytes);
};

function withValues(folder: string): LabelledPage[] {
  const [set, disputes] = [basename(folder), join(dirname(folder), 'disputed.json')];
  const disputed = existsSync(disputes) ? jsonOf(disputes) : {};
  const pages: (ValueLabel & Record<'id' | 'url' | 'type' | 'saved', string>)[] = jsonOf(
    join(folder, 'expected.json'),
  ).pages;
  return pages
    .filter(({ id, type }) => type === 'html' && !disputed[`${set}/${id}`])
    .map((page) => {
      const { id, url, saved } = page;
      return { id, set, site: siteOf(url), url, about: 'list', label: page, html: textOf(join(folder, saved)) };
    });
}

const KINDS: Record<string, LabelledPage['about']> = {
  article: 'one',
  documentation: 'one',
  product: 'one',
  collection: 'list',
  listing: 'list',
};

function withKinds(folder: string): LabelledPage[] {
  const files: Record<string, Record<string, string>> = jsonOf(join(folder, 'metadata.json')).files;
  return Object.entries(files).flatMap(([id, { split = '', page_type: type = '', domain }]) => {
    const [about, truth] = [KINDS[type], join(folder, split, 'ground-truth', `${id}.json`)];
    const path = [truth, `${truth}.gz`].find(existsSync);
    if (!about || !path) return [];
    const { url: given, ground_truth: labels } = jsonOf(path);
    const url: string = [given, `https://${domain}/`].find((one) => URL.canParse(one));
    const text = about === 'one' && type !== 'product' ? labels.main_content : undefined;
    return {
      id,
      set: type,
      site: siteOf(url),
      url,
      about,
      text,
      html: textOf(join(folder, split, 'html', `${id}.html`)),
    };
  });
}

function ofOneThing(folder: string): LabelledPage[] {
  const set = basename(folder) === 'dataset' ? basename(dirname(folder)) : basename(folder);
  return Object.entries<{ url: string; articleBody?: string }>(jsonOf(join(folder, 'ground-truth.json')))
    .filter(([id]) => existsSync(join(folder, 'html', `${id}.html.gz`)))
    .map(([id, { url, articleBody }]) => ({
      id,
      set,
      site: siteOf(url),
      url,
      about: 'one',
      text: articleBody,
      html: textOf(join(folder, 'html', `${id}.html`)),
    }));
}

/** Pages with a pager are about a list, whose rows the set does not give. */
function withPagers(folder: string): LabelledPage[] {
  const lines: Record<string, string>[] = parse(bytesOf(join(folder, 'data.csv')), { columns: true });
  return lines.flatMap(({ 'File Name': id = '', 'Page URL': url = '', PAGE, NEXT, failed }) => {
    const path = join(folder, 'html', `${id}.html`);
    const isFit = (PAGE || NEXT) && !failed && URL.canParse(url) && [path, `${path}.gz`].some(existsSync);
    return isFit ? { id, set: 'pagers', site: siteOf(url), url, about: 'list', html: textOf(path) } : [];
  });
}

function withPaths(file: string): LabelledPage[] {
  const lines = `${bytesOf(file)}`.trim().split('\n');
  return lines.map((line) => {
    const { html, ...page } = JSON.parse(line);
    return { ...page, set: basename(file).replace(/\..*/, ''), isCertain: true, html: () => html };
  });
}

/** Model-labelled rows of pages whose sets give only their kind. */
const OWN_LABELS: Record<string, PathLabel> = labels;

const READERS: Record<string, (folder: string) => LabelledPage[]> = {
  'expected.json': withValues,
  'metadata.json': withKinds,
  'ground-truth.json': ofOneThing,
  'data.csv': withPagers,
};

/** The labelled pages in a folder, and in the folders below it. */
export function pagesIn(folder: string): LabelledPage[] {
  const entries = readdirSync(folder, { withFileTypes: true });
  const reader = entries.flatMap(({ name }) => READERS[name] ?? [])[0];
  if (reader)
    return reader(folder).map((page) => ({ ...page, label: page.label ?? OWN_LABELS[`${page.set}/${page.id}`] }));
  return entries.flatMap((entry) => {
    const path = join(folder, entry.name);
    return entry.isDirectory() ? pagesIn(path) : /\.jsonl(?:\.gz)?$/.test(path) ? withPaths(path) : [];
  });
}
