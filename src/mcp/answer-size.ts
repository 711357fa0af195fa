// Keeps an answer within the characters of JSON that its call allows.

import { UsageError } from '../model/errors.ts';
import { entriesOf, isObject, type Json, type JsonObject, objectFrom } from '../model/json.ts';
import type { PageContent } from '../session/read-page.ts';
import { answerOf, type Call, type Outcome } from './tool-answers.ts';

/** The most characters in a text, objects in an array, and members in an object or other array. */
type Limits = [text: number, objects: number, members: number];

const FOR_DATA: Limits[] = [
  [1000, 200, 100],
  [300, 100, 60],
  [160, 50, 40],
  [160, 20, 40],
  [160, 10, 40],
  [120, 5, 30],
  [80, 3, 25],
  [60, 2, 16],
  [40, 1, 10],
  [200, 0, 2],
];
const FOR_VERDICT: Limits[] = [
  [400, 5, 20],
  [200, 2, 20],
  [100, 1, 20],
];
const LEAST_PIECE = 100;

const sizeOf = (value: Json): number => JSON.stringify(value).length;

const startOf = (text: string, most: number): string => text.slice(0, most).replace(/[\ud800-\udbff]$/, '');

function cut(value: Json, limits: Limits, key = ''): Json {
  const [text, objects, members] = limits;
  // Arguments that are cut would do something else.
  if (key === 'arguments' || key === 'again') return sizeOf(value) <= text * 20 ? value : null;
  if (typeof value === 'string') return value.length > text ? `${startOf(value, text)}…` : value;
  if (Array.isArray(value))
    return value.slice(0, value.some(isObject) ? objects : members).map((one) => cut(one, limits));
  const entries = isObject(value) ? entriesOf(value).slice(0, members) : undefined;
  return entries ? objectFrom(entries.map(([name, one]) => [name, cut(one, limits, name)])) : value;
}

/** The site's text gives way first, and the verdict last. */
export function fitted(answer: JsonObject, most: number): JsonObject {
  const { data, notice = '', status = '', file, ...verdict } = answer;
  const essentials = { notice, status, ...(file !== undefined && { file }), isCut: true };
  function* versions(): Generator<JsonObject> {
    yield answer;
    for (const limits of FOR_DATA) if (data) yield { ...answer, isCut: true, data: cut(data, limits) };
    for (const limits of FOR_VERDICT) yield { ...essentials, ...(cut(verdict, limits) as JsonObject) };
  }
  for (const version of versions()) if (sizeOf(version) <= most) return version;
  return { ...essentials, reason: startOf(`${verdict.reason}`, 100) };
}

/** As much of a text as takes so many characters of JSON. It ends between paragraphs or lines if it can. */
export function pieceOf(text: string, room: number): string {
  let piece = text.slice(0, room);
  // No character takes more than six.
  while (sizeOf(piece) > room) piece = piece.slice(0, -Math.ceil((sizeOf(piece) - room) / 6));
  if (piece === text) return piece;
  const ends = ['\n\n', '\n', ' '].map((gap) => piece.lastIndexOf(gap) + gap.length);
  return startOf(piece, ends.find((at) => at > piece.length / 2) ?? room);
}

/** What `read` has got, with the piece that fills the rest of an answer. */
export function withPiece(outcome: Outcome, call: Call, offset: number, most: number): Outcome {
  const { markdown, title, url, ...about } = outcome.data as PageContent;
  const { length } = markdown;
  const all = about.nextPage ? 'one page of several; see nextPage' : 'all of its main content';
  const upTo = (end: number, piece: string): Outcome => ({
    ...outcome,
    reason:
      end - offset === length
        ? `This is ${outcome.doubts ? 'only what the page has shown' : all}.`
        : `This piece has characters ${offset} to ${end} of ${length}.`,
    facts: { length, again: end < length ? { ...call.args, offset: end } : null },
    data: {
      url,
      title: title && startOf(title, 200),
      ...(cut(about as JsonObject, [2000, 0, 5]) as JsonObject),
      markdown: piece,
    },
  });
  // One more for a digit that the true end may have.
  const room = most - sizeOf(answerOf(upTo(length - 1, ''), call)) - 1;
  if (room < LEAST_PIECE) throw new UsageError('The address leaves no room for a piece; raise "maxChars".');
  if (offset > length) throw new UsageError(`The page has only ${length} characters; lower "offset".`);
  const piece = pieceOf(markdown.slice(offset), room);
  return upTo(offset + piece.length, piece);
}
