// Tells a file from what a server sends in its place with status 200.

import mime from 'mime';
import type { HttpResponse } from '../../model/observation.ts';
import { attachedNameOf, lastPartOf, typeOf } from './file-names.ts';

/** So much of a file's start shows what it is, and an error message is no longer. */
export const TELLING_BYTES = 2048;
/** A ZIP's directory ends within so many bytes of the file's end. */
export const LAST_BYTES = 66_000;

const PDF = 'application/pdf';
const UNKNOWN = ['', 'application/octet-stream'];
/** The types that are never text. Many a spreadsheet or letter that a site exports is text under its name. */
const BINARY =
  /^(?:image\/(?!svg|vnd|x-portable)|audio\/(?!x-mpegurl|x-scpls)|video\/|font\/)|zip|compress|-tar$|rar$|-xz$|pdf$|officedocument|opendocument|parquet|sqlite/;
const isData = (type: string): boolean => /[/+](?:json|xml)$/.test(type);

export const isText = (start: Buffer): boolean => !start.some((byte) => byte < 9);
const isPdf = (start: Buffer): boolean => {
  const at = start.indexOf('%PDF-');
  return at >= 0 && isText(start.subarray(0, at));
};

/** What came instead of the file that a link names, by its first bytes; undefined if it is the file. */
export function standInFor(link: string, response: HttpResponse, start: Buffer): string | undefined {
  const text = start.toString('latin1');
  if (text.trim() === '') return 'an empty answer';
  if (isPdf(start) || !isText(start)) return undefined;
  const sent = typeOf(response);
  const attached = attachedNameOf(response);
  const promised = mime.getType(attached ?? lastPartOf(link)) ?? '';
  const isPage = /html/.test(sent) || /^\W*<(?:!doctype html|html|head|body)\b/i.test(text);
  const isShort = start.length < TELLING_BYTES;
  const what = isPage ? 'a web page' : 'a message';
  if ([promised, sent].some((type) => type === PDF || (isShort && BINARY.test(type)))) return what;
  const isMeant = attached
    ? /html|ms-?(?:excel|word)/.test(promised)
    : promised === 'text/html' && lastPartOf(response.url) === lastPartOf(link);
  if (isPage) return isMeant ? undefined : what;
  const isOfData = isData(sent) || /^\s*(?:\{\s*"|<\?xml)/.test(text);
  const mayBeData = UNKNOWN.includes(promised) || isData(promised) || /^text\/plain|javascript/.test(promised);
  if (isOfData && !mayBeData && (isShort || BINARY.test(promised))) return what;
  return isShort && /^\s*\{\s*"errors?"\s*:\s*(?:"[^"]|\{\s*"|\[\s*[{"]|true)/.test(text) ? what : undefined;
}

/** Whether a PDF or a ZIP lacks the mark of its end. */
export function lacksEnd(start: Buffer, end: Buffer): boolean {
  if (start.indexOf('PK\x03\x04') === 0) return !end.includes('PK\x05\x06');
  return isPdf(start) && !end.subarray(-TELLING_BYTES).includes('%%EOF');
}

/** The same, where only the closing of the connection ended the answer. */
export function isCutShort({ headers }: HttpResponse, start: Buffer, end: Buffer): boolean {
  return !('content-length' in headers || 'transfer-encoding' in headers) && lacksEnd(start, end);
}
