// Names for downloaded files that are safe on every system, whatever a site or a record calls them.

import { isUtf8 } from 'node:buffer';
import { extname } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import { parse as parseDisposition } from 'content-disposition';
import mime from 'mime';
import { decodeWords } from 'postal-mime';
import { UsageError } from '../../model/errors.ts';
import { asText, type JsonObject } from '../../model/json.ts';
import type { HttpResponse } from '../../model/observation.ts';
import { fieldAt } from '../../model/path.ts';
import { filled } from '../../model/patterns.ts';

const LONGEST_NAME_BYTES = 150;
/** Windows takes these for devices, with any extension. */
const DEVICE = /^(?=(?:con|prn|aux|nul|com\d|lpt\d) *(?:\.|$))/i;
/** These name the program that sends a file, and not the file. */
const OF_A_PROGRAM = /^\.(?:php\d?|as[hp]x?|axd|jspx?|cfm|cgi|do|action|pl|html?|)$/i;
const PLACE = /\{([^{}|]+)(\|\w+)?\}/g;

function safe(text: string): string {
  const plain = text.normalize('NFC').replace(/[^\p{L}\p{M}\p{N}._ (),+-]+/gu, '_');
  const { read } = new TextEncoder().encodeInto(plain, new Uint8Array(LONGEST_NAME_BYTES));
  return plain
    .slice(0, read)
    .replace(/^[._ +-]+|[. ]+$/g, '')
    .replace(DEVICE, '_');
}

export const typeOf = ({ headers }: HttpResponse): string =>
  (headers['content-type']?.split(';')[0] ?? '').trim().toLowerCase();

export const lastPartOf = (url: string): string =>
  percentDecode(new URL(url).pathname.split('/').findLast(Boolean) ?? '');

/** The name that an answer gives its file, without any folders. */
export function attachedNameOf({ headers }: HttpResponse): string | undefined {
  // Browsers also take a header with no type, and `filename*` in quotes.
  const header = (headers['content-disposition'] ?? '')
    .replace(/^[^;=]*?(?=filename)/i, 'attachment; ')
    .replace(/(?<=filename\*=)"([^"]*)"/i, '$1');
  const { filename = '', 'filename*': extended } = parseDisposition(header).parameters;
  // In the plain parameter, servers send UTF-8 as it is, or with the escapes of an address or of mail.
  const bytes = Buffer.from(filename, 'latin1');
  const isRaw = bytes.toString('latin1') === filename && isUtf8(bytes);
  const plain = decodeWords(isRaw ? bytes.toString() : filename);
  const unescaped = percentDecode(plain);
  return (extended || unescaped.includes('\uFFFD') ? plain : unescaped).split(/[/\\]/).at(-1) || undefined;
}

/** What the site calls a file, and the extension that fits its type. */
function ownNameOf(link: string, response: HttpResponse): [stem: string, extension: string] {
  const names = [attachedNameOf(response) ?? [], lastPartOf(link), lastPartOf(response.url)].flat();
  const isOfFile = (name: string): boolean =>
    !OF_A_PROGRAM.test(extname(name)) && /^\.(?=.*[a-z])\w{1,8}$/i.test(extname(name));
  const name = attachedNameOf(response) ?? names.find(isOfFile) ?? (names[0] as string);
  const stem =
    isOfFile(name) || OF_A_PROGRAM.test(extname(name)) ? name.slice(0, name.length - extname(name).length) : name;
  const ofType = mime.getExtension(typeOf(response));
  return [safe(stem) || 'file', isOfFile(name) ? extname(name) : ofType ? `.${ofType}` : ''];
}

/** Parts `--files` into the folder and the pattern for the names in it, which begins at the first `{field}`. */
export function splitFiles(files: string): { folder: string; pattern: string } {
  const [, folder = '', pattern = ''] = /^([^{]*[/\\])?([^/\\{]*\{.*)$/s.exec(files) ?? [undefined, files];
  const unknown = [...pattern.matchAll(PLACE)].find(([, , form = '']) =>
    filled(`{a${form}}`, () => '1')?.includes('{'),
  );
  if (unknown || /[{}]/.test(pattern.replace(PLACE, '')))
    throw new UsageError(`--files cannot be ${files}; write a field as {title} or {title|slug}.`);
  return { folder: folder || '.', pattern };
}

export const fieldsInPattern = (pattern: string): string[] =>
  [...pattern.matchAll(PLACE)].map(([, name]) => name as string);

/** A pattern with a record's values in it. A value never makes a folder of its own. */
export function nameByPattern(pattern: string, ...forms: JsonObject[]): string {
  const filledIn = (_: string, name: string, form = ''): string => {
    const value = forms.map((record) => fieldAt(record, name)).find((one) => one !== undefined);
    return (filled(`{a${form}}`, () => asText(value ?? '')) ?? '').replace(/[/\\]/g, '-');
  };
  return pattern
    .split(/[/\\]/)
    .map((part) => safe(part.replace(PLACE, filledIn)))
    .join('/');
}

/** A file's path within the folder. `wanted` is from a pattern; where it is empty or ends in a slash, the site's name follows. */
export function pathFor(wanted: string, link: string, response: HttpResponse): string {
  const [stem, extension] = ownNameOf(link, response);
  const parts = wanted.split('/');
  const name = parts.pop() || stem;
  const hasExtension = name.toLowerCase().endsWith(extension.toLowerCase());
  return [...parts.filter(Boolean), hasExtension ? name : name + extension].join('/');
}
