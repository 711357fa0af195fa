// A cache's folder: a file of JSON for each request, and the records that each recipe gave.

import { isUtf8 } from 'node:buffer';
import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DowserError, messageOf } from '../../model/errors.ts';
import type { HttpResponse } from '../../model/observation.ts';
import { FileDestination } from '../../output/destination.ts';

const VERSION = 1;
/** They differ from one answer to the next, or are about a transfer that a replay does not make. */
const PASSING_HEADER =
  /^(?:date|age|expires|connection|keep-alive|content-(?:length|encoding)|transfer-encoding|server(?:-timing)?|via|alt-svc|nel|report(?:-to|ing-endpoints)|cf-.*|x-(?:amz|cache|served|timer|runtime|varnish|ratelimit|vercel).*|.*(?:request|trace|correlation)-?id)$/;

/** An answer, or why there was none. A body that is not UTF-8 is in `base64`. */
export interface StoredAnswer {
  status?: number;
  headers?: Record<string, string>;
  body?: string;
  base64?: string;
  failure?: string;
  /** The names of the request's cookies and secret headers. */
  sentWith?: string;
  /** The hash of their placeholders and of its nonces, where there are several answers to tell apart. */
  values?: string;
  /** How often in a row it was given, if more than once. */
  times?: number;
}

export interface CacheEntry {
  version: number;
  /** For people. It has no query, where a secret may be. */
  request: string;
  /** It gives or needs a cookie or a token, so it does not mix with what the site answers today. */
  session?: true;
  /** One, unless the same request got other answers each time. */
  answers: StoredAnswer[];
}

/** What a cache knows of one page with its steps and inputs. */
export interface CachedJob {
  /** Who last recorded it. */
  who: string;
  /** The runs whose sessions it has whole, each with its limit. */
  sessions: Record<string, number | 'all'>;
}

/** How a placeholder begins. It looks made up, so that learning takes it for a credential too. */
export const PLACEHOLDER = 'SECRET0x1x2x';
/** It ends with the number of its visit, from the second on. */
const PLACEHOLDERS = new RegExp(`(${PLACEHOLDER}[\\da-f]{12})(?:v\\d+v)?`, 'g');

export const hasPlaceholder = (text: string): boolean => text.includes(PLACEHOLDER);

/** Stands where an answer repeats a nonce of its request, as JSONP does. */
export const echoMark = (index: number): string => `\x1anonce.${index}\x1a`;

/** `edit` gets each text of the answer, in Latin-1. */
export function storedAnswer(
  { status, headers, body }: HttpResponse,
  edit: (text: string, name: string) => string,
): StoredAnswer {
  const bytes = Buffer.from(edit(body.toString('latin1'), ''), 'latin1');
  // A file's validators show that it is one. Those of a page may be new every time.
  const isFile = 'accept-ranges' in headers;
  const kept = Object.entries(headers)
    .filter(([name]) => !PASSING_HEADER.test(name) && (!/^(?:etag|last-modified)$/.test(name) || isFile))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    // A cookie must not have run out by the time of a replay, unless it was meant to.
    .map(([name, value]) => [
      name,
      edit(
        name === 'set-cookie' ? value.replace(/; *(?:expires=(?![^;\n]*19\d\d )|max-age=[1-9])[^;\n]*/gi, '') : value,
        name,
      ),
    ]);
  const content = isUtf8(bytes) ? { body: bytes.toString() } : { base64: bytes.toString('base64') };
  return { status, headers: Object.fromEntries(kept), ...content };
}

export function responseOf(url: string, answer: StoredAnswer, edit: (text: string) => string): HttpResponse {
  const { status = 0, headers = {}, body, base64 = '' } = answer;
  return {
    url,
    status,
    headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, edit(value)])),
    body:
      body === undefined
        ? Buffer.from(edit(Buffer.from(base64, 'base64').toString('latin1')), 'latin1')
        : Buffer.from(edit(body)),
  };
}

function readJson<T>(file: string, isSound: (content: T) => boolean): T | undefined {
  if (!existsSync(file)) return undefined;
  try {
    const content: T = JSON.parse(readFileSync(file, 'utf8'));
    if (isSound(content)) return content;
    throw new Error('it has another format');
  } catch (error) {
    const message = `${file} cannot be read as a cached answer (${messageOf(error).slice(0, 80)}); delete it.`;
    throw new DowserError(message, { kind: 'storage' });
  }
}

export class CacheFolder {
  readonly path: string;

  constructor(path: string) {
    this.path = path;
  }

  /** Where the entry is for a request to this address that has this key. */
  fileOf(url: string, key: string[]): string {
    const ofAnyVisit = JSON.stringify(key).replace(PLACEHOLDERS, '$1');
    return join(this.#folderOf(url), `${hash('sha1', ofAnyVisit).slice(0, 16)}.json`);
  }

  /** The records of a recipe's cached run. The first line has that run's `limit`. */
  recordsOf(name: string): string {
    return join(this.path, 'records', `${encodeURIComponent(name)}.jsonl`);
  }

  entryIn(file: string): CacheEntry | undefined {
    return readJson(file, (entry: CacheEntry) => entry.version === VERSION && entry.answers.length > 0);
  }

  /** When the host's first answers were kept. Git keeps no file's time, and a time in each would change them all. */
  recordedAt(url: string): string | undefined {
    const file = join(this.#folderOf(url), 'recorded.txt');
    return existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined;
  }

  async keep(file: string, url: string, entry: Omit<CacheEntry, 'version'>, at: string): Promise<void> {
    mkdirSync(dirname(file), { recursive: true });
    await FileDestination.replace(file, `${JSON.stringify({ version: VERSION, ...entry }, null, 1)}\n`);
    if (!this.recordedAt(url)) await FileDestination.replace(join(this.#folderOf(url), 'recorded.txt'), `${at}\n`);
  }

  jobOf(flow: string): CachedJob | undefined {
    return readJson(this.#jobFile(flow), (job: CachedJob) => job.sessions !== undefined);
  }

  async keepJob(flow: string, job: CachedJob): Promise<void> {
    mkdirSync(join(this.path, 'jobs'), { recursive: true });
    await FileDestination.replace(this.#jobFile(flow), `${JSON.stringify(job)}\n`);
  }

  #jobFile(flow: string): string {
    return join(this.path, 'jobs', `${hash('sha1', flow).slice(0, 16)}.json`);
  }

  #folderOf(url: string): string {
    return join(this.path, 'answers', new URL(url).host.replace(/[^\w.-]|^\.+/g, '_'));
  }
}
