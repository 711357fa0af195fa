// Tells a file from what a server sends in its place with status 200.

import mime from 'mime';
import type { HttpResponse } from '../../model/observation.ts';
import { attachedNameOf, lastPartOf, typeOf } from './file-names.ts';

const PDF = 'application/pdf';
const isTextual = (type: string): boolean => /^text\/|[/+](?:json|xml|rtf|javascript|sql|yaml)$/.test(type);

/** What came instead of the file that a link names, by its first bytes; undefined if it is the file. */
export function standInFor(link: string, response: HttpResponse, start: Buffer): string | undefined {
  const text = start.toString('latin1');
  if (text.trim() === '') return 'an empty answer';
  if (text.includes('%PDF-') || start.some((byte) => byte < 9)) return undefined;
  const [sent, attached] = [typeOf(response), attachedNameOf(response)];
  const promised = mime.getType(attached ?? lastPartOf(link)) ?? '';
  const isPage = /html/.test(sent) || /^\W*<(?:!doctype html|html|head|body)\b/i.test(text);
  const what = isPage ? 'a web page' : 'a message';
  if ([promised, sent].includes(PDF)) return what;
  // Many a spreadsheet or letter that a site exports is HTML under another name.
  const isMeant = attached
    ? /html|ms-?(?:excel|word)/.test(promised)
    : promised === 'text/html' && lastPartOf(response.url) === lastPartOf(link);
  if (isPage) return isMeant ? undefined : what;
  return promised && !isTextual(promised) && /[/+](?:json|xml)$/.test(sent) ? what : undefined;
}

/** Whether a PDF lacks its last line, where only the closing of the connection ended the answer. */
export function isCutShort({ headers }: HttpResponse, start: Buffer, end: Buffer): boolean {
  const isFramed = 'content-length' in headers || 'transfer-encoding' in headers;
  return !isFramed && start.includes('%PDF-') && !end.includes('%%EOF');
}
