// What a request itself shows about whether it only reads a list. A control's label is no part of this.

import type { PagerForm } from '../extract/pager.ts';
import { asInteger, asText } from '../model/json.ts';
import { OFFSET_NAME, PAGE_NAME, SIZE_NAME, wordsOf } from '../model/names.ts';
import type { HttpRequest } from '../model/observation.ts';
import { getRequest, operationOf } from '../model/observation.ts';
import type { Address, Difference, Leaf } from '../model/request-tree.ts';
import { changedLeaves, differences, labelOf, leavesOf } from '../model/request-tree.ts';
import { isSecretName, looksOpaque, looksRandom } from '../model/secret-names.ts';
import { STANDARD_HEADER } from './credential-plan.ts';
import { distance } from './kinship.ts';

/** What Dowser did to cause a request, and how the list stood. */
export interface Cause {
  form: PagerForm | 'scroll';
  /** How many items the list shows. */
  count: number;
  pageUrl: string;
  /** Whether the page, or an answer that it got, holds this text. */
  wasGiven(text: string): boolean;
  /** The fields of a form round the whole list, which every one of its buttons sends. */
  standing?: string[];
}

const PAGE = /(?:^| )(?:paged?|page ?(?:no|nr|num|number|index|idx|current))$/;
const OFFSET = /offset|skip|(?:start|first|min) (?:row|record|result|index)/;
/** These are as often an account or a date as a row. */
const LOOSE_OFFSET = /(?:^| )(?:start|from|first|loaded|pos|position)$/;
const CURSOR = /cursor|(?:page|next|skip|continuation) ?token|continuation/;
const LOOSE_CURSOR = /\b(?:after|before|next|marker|bookmark|since|older|(?:last|max|min) (?:id|key|date))\b/;
const NAMES_PAGING =
  /^page (?:\d+|next|prev|first|last)$|\b(?:next|prev|previous|goto) ?page\b|\b(?:load|show) ?more\b|\bpaginate\b/;
const NAMES_OPERATION =
  /\b(?:(?:soap)?action|method|operation|op|cmd|command|(?:event)?target|sha256 hash|query ?id|doc id)\b/;
// A view state is longer than any id or token.
const SHORTEST_STATE = 60;

const nameAt = (at: Address): string => wordsOf(labelOf(at));
const isPageName = (name: string): boolean => PAGE_NAME.test(name) || PAGE.test(name);
const isOffsetName = (name: string): boolean => OFFSET.test(name) || LOOSE_OFFSET.test(name) || OFFSET_NAME.test(name);
const isPositionName = (name: string): boolean =>
  isPageName(name) || isOffsetName(name) || CURSOR.test(name) || LOOSE_CURSOR.test(name);
/** A number, a date, an id or a token, as against a word that could name an action. */
const isNoWord = (text: string): boolean =>
  /^[\d\W]+$/.test(text) || looksRandom(text) || /^\d{4}-\d\d-\d\d/.test(text);

function leavesIn(request: HttpRequest): Leaf[] {
  const leaves = leavesOf(request).filter(({ at }) => !STANDARD_HEADER.test(at) || at.startsWith('header.range'));
  const page = /\/(?:page|seite|pagina)\/(\d+)/.exec(request.url)?.[1];
  return page ? [...leaves, { at: 'path.page', value: page }] : leaves;
}

/** Whether a number is where a list of this many items goes on. Advertisements may stand among them. */
function isRowAfter(number: number, count: number): boolean {
  return number > 1 && (Math.abs(number - count) <= Math.max(1, count / 4) || (number > count && number % count <= 1));
}

/** GraphQL's queries only read, by its specification. */
export function isGraphQlQuery(request: HttpRequest): boolean {
  const documents = leavesOf({ ...request, headers: {} }).filter(({ at }) => /^body\.(?:\d+\.)?query$/.test(at));
  return (
    documents.length > 0 &&
    documents.every(
      ({ value }) =>
        /^\s*(?:query\b[^{]*|fragment\s[^{]*)?\{\s*\w[^"]/.test(asText(value)) && !/\bmutation\b/.test(asText(value)),
    )
  );
}

/** Whether a request says where in the list to go on. The less its control is built like a pager, the plainer it must say so. */
export function carriesPosition(
  request: HttpRequest,
  { form, count, pageUrl, wasGiven, standing = [] }: Cause,
): boolean {
  const [isUnknown, isLone] = [form === 'unknown', form === 'unknown' || form === 'next'];
  const takesUnnamed = form === 'numbers' || form === 'more' || form === 'scroll';
  const leaves = leavesIn(request).filter(({ at }) => !isLone || !standing.includes(labelOf(at)));
  const hasSize = leaves.some(({ at, value }) => /size|limit|per ?page/.test(nameAt(at)) && asInteger(value) === count);
  // An action may send along the page that it was pressed on.
  const current = leavesIn(getRequest(pageUrl))
    .filter(({ at }) => isPositionName(nameAt(at)))
    .map(({ value }) => asText(value));
  return leaves.some(({ at, value }) => {
    const [name, text, number] = [nameAt(at), asText(value ?? ''), asInteger(value)];
    if (isLone && current.includes(text)) return false;
    if (/^\S{1,80}$/.test(text) && NAMES_PAGING.test(wordsOf(text)) && !at.startsWith('path')) return true;
    if (number !== undefined && isPageName(name)) return !isLone || number > 1 || (!isUnknown && hasSize);
    if (number !== undefined && isOffsetName(name) && (form === 'numbers' || isRowAfter(number, count)))
      return !isLone || hasSize || OFFSET.test(name) || (!isUnknown && name === 'start');
    if (CURSOR.test(name) || (!isUnknown && LOOSE_CURSOR.test(name)))
      return typeof value !== 'boolean' && text !== '' && (isNoWord(text) || CURSOR.test(name));
    const mayBeAnything = takesUnnamed || (form === 'marked' && (name.length <= 2 || /\.\d+$|^body$/.test(at)));
    if (
      mayBeAnything &&
      number !== undefined &&
      (number === 2 || isRowAfter(number, count) || (form === 'numbers' && number < 1000))
    )
      return true;
    // The position may be sealed in a value that the page was given, as in the view state of WebForms.
    const isSealed =
      !isSecretName(labelOf(at)) &&
      text.length >= (takesUnnamed ? 8 : SHORTEST_STATE) &&
      !/\s/.test(text) &&
      isNoWord(text);
    return !isLone && isSealed && wasGiven(text);
  });
}

/** Whether a request that is not let out might be a pager's all the same. */
export function hintsAtPosition(request: HttpRequest): boolean {
  return leavesIn(request).some(({ at, value }) => isPositionName(nameAt(at)) || asInteger(value) === 2);
}

/** How a request differs from an earlier one. Undefined if it is another call. */
export function changesFrom(earlier: HttpRequest, request: HttpRequest): Difference[] | undefined {
  if (distance(earlier, request) === Infinity || operationOf(earlier) !== operationOf(request)) return undefined;
  return changedLeaves(differences(earlier, request)).filter(({ at }) => !STANDARD_HEADER.test(at));
}

/** Whether a place says what a call is to do, as against what it is to do it to. */
export function namesOperation(at: Address): boolean {
  return NAMES_OPERATION.test(nameAt(at));
}

/** Whether a change only moves a call along its list, or is noise such as the time. A new word may ask for anything. */
export function isPagingChange({ at, before, after }: Difference, { form, count, wasGiven }: Cause): boolean {
  const [name, old, now] = [nameAt(at), asText(before ?? ''), asText(after ?? '')];
  if (isPositionName(name)) return typeof after !== 'boolean' || form !== 'unknown';
  if (namesOperation(at) || typeof after === 'boolean' || typeof before === 'boolean') return false;
  if (now === '') return form !== 'unknown' || isNoWord(old);
  if (old !== '' && isNoWord(old) && isNoWord(now)) return true;
  const number = asInteger(after);
  if (number !== undefined && (number === 2 || (form !== 'unknown' && (number === 1 || isRowAfter(number, count)))))
    return true;
  if (number === count) return SIZE_NAME.test(name) && form !== 'unknown';
  // A cursor, or the key of the last record.
  return /\d/.test(now) && now.length >= 3 && wasGiven(now) && (form !== 'unknown' || looksOpaque(now));
}
