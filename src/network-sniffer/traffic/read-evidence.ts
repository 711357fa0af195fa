// What a request itself shows about whether it only reads a list. A control's label is no part of this.

import type { PagerForm } from '../../extract/controls/pager.ts';
import type { Json } from '../../model/json.ts';
import { asInteger, asText } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';
import type { HttpRequest } from '../../model/observation.ts';
import { getRequest, nameOf, operationOf } from '../../model/observation.ts';
import type { Address, Difference, Leaf } from '../../model/request-tree.ts';
import { changedLeaves, differences, labelOf, leavesOf } from '../../model/request-tree.ts';
import {
  isOffsetName,
  isPageName,
  isPositionName,
  LOOSE_CURSOR,
  PLAIN_CURSOR,
  PLAIN_OFFSET,
  SIZE_NAME,
} from '../../model/words/position-names.ts';
import { NAMES_OPERATION, NAMES_PAGING, NAMES_WRITE } from '../../model/words/request-names.ts';
import { isSecretName, looksOpaque, looksRandom } from '../../model/words/secret-names.ts';
import { STANDARD_HEADER } from '../credentials/credential-plan.ts';
import { isPostbackField } from '../platforms/framing.ts';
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
  /** The fields that the markup gives the pressed button to send, as `name=value`. */
  written?: string[];
  /** For the control of one of the list's parts: the values that name it, in lower case. */
  part?: string[];
}

// A view state is longer than any id or token.
const SHORTEST_STATE = 60;
const LONGEST_NAME = 80;
const LEAST_FULL = 20;

const nameAt = (at: Address): string => wordsOf(labelOf(at));
/** A number, a date, an id or a token, as against a word that could name an action. */
const isNoWord = (text: string): boolean =>
  /^(?=.*\d)\P{L}+$/u.test(text) || looksRandom(text) || /^\d{4}-\d\d-\d\d/.test(text);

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

/** The control could as well be a wizard's button or an action: nothing but a word, or its place, makes it a pager. */
export const isLone = (form: Cause['form']): boolean => form === 'next' || form === 'unknown';
/** The control can hardly be anything but a pager, so any name will do for the position. */
export const isPlain = (form: Cause['form']): boolean => form === 'numbers' || form === 'more' || form === 'scroll';

/** `hasSize`: the request also asks for as many rows as the list shows. */
function isPositionNumber(at: Address, number: number, { form, count }: Cause, hasSize: boolean): boolean {
  const name = nameAt(at);
  // Page 1 may be the second, or the one that an action was pressed on.
  if (isPageName(name)) return !isLone(form) || number > 1 || (form === 'next' && hasSize);
  const isNextRow = isRowAfter(number, count);
  if (isOffsetName(name) && isNextRow && (!isLone(form) || hasSize)) return true;
  if (isLone(form)) return isNextRow && (PLAIN_OFFSET.test(name) || (form === 'next' && name === 'start'));
  const isUnnamed = name.length <= 2 || /\.\d+$|^body$/.test(at);
  return (isPlain(form) || isUnnamed) && (number === 2 || isNextRow || (form === 'numbers' && number < 1000));
}

function isPositionText(at: Address, text: string, { form, wasGiven }: Cause): boolean {
  const name = nameAt(at);
  if (text === '' || /\s/.test(text)) return false;
  // Such as WebForms' `Page$Next` and Livewire's `nextPage`.
  if (text.length <= LONGEST_NAME && !at.startsWith('path') && NAMES_PAGING.test(wordsOf(text))) return true;
  if (
    PLAIN_CURSOR.test(name) ||
    (form !== 'unknown' && LOOSE_CURSOR.test(name) && (isNoWord(text) || /^\w*\d\w*$/.test(text)))
  )
    return true;
  // The position may be sealed in a value that the page was given, as in the view state of WebForms.
  const isSealed = text.length >= (isPlain(form) ? 8 : SHORTEST_STATE) && isNoWord(text) && !isSecretName(name);
  return !isLone(form) && isSealed && wasGiven(text);
}

/** Whether a request says where in the list to go on. The less its control is built like a pager, the plainer it must say so. */
export function carriesPosition(request: HttpRequest, cause: Cause): boolean {
  const { form, count, pageUrl, standing = [] } = cause;
  const all = leavesIn(request);
  const hasSize = all.some(({ at, value }) => /size|limit|per ?page/.test(nameAt(at)) && asInteger(value) === count);
  // An action may send along the page that it was pressed on, and every field of the form round the list.
  const current = leavesIn(getRequest(pageUrl)).filter(({ at }) => isPositionName(nameAt(at)));
  const isSentAlong = ({ at, value }: Leaf): boolean =>
    standing.includes(labelOf(at)) || current.some((leaf) => asText(leaf.value) === asText(value));
  return all.some((leaf) => {
    const { at, value } = leaf;
    if (value === null || typeof value === 'boolean' || (isLone(form) && isSentAlong(leaf))) return false;
    const number = asInteger(value);
    return (
      (number !== undefined && isPositionNumber(at, number, cause, hasSize)) || isPositionText(at, asText(value), cause)
    );
  });
}

/**
 * Whether a request goes to the address that delivered the list, with nothing added but a position. A token or a view
 * state that the page was given may go with it, as may the fields of the form that WebForms has round every page.
 */
export function onlyTurns(request: HttpRequest, delivering: HttpRequest, cause: Cause): boolean {
  if (nameOf({ ...request, method: delivering.method }) !== nameOf(delivering)) return false;
  const sent = leavesOf(delivering).map(({ at, value }) => `${labelOf(at)}=${asText(value)}`);
  const known = new Set([...sent, ...(cause.written ?? [])]);
  const leaves = leavesOf({ ...request, headers: {} });
  const standing = (leaves.some(({ at }) => isPostbackField(labelOf(at))) && cause.standing) || [];
  return leaves.every(({ at, value }) => {
    const label = labelOf(at);
    const name = nameAt(at);
    const text = asText(value ?? '');
    if (text === '' || known.has(`${label}=${text}`) || standing.includes(label) || isPostbackField(label)) return true;
    const isSize = SIZE_NAME.test(name) && asInteger(value) === cause.count;
    const isToken = (isSecretName(name) || text.length >= SHORTEST_STATE) && cause.wasGiven(text);
    return (
      (isPositionName(name) && typeof value !== 'boolean') || NAMES_PAGING.test(wordsOf(text)) || isSize || isToken
    );
  });
}

/**
 * Whether a request to another address asks for the page after a full one, and gives nothing. A wizard's list is
 * short, and its request has the answers: flags, lists and sentences.
 */
export function asksOnly(request: HttpRequest, { count }: Cause): boolean {
  const isFull = count >= LEAST_FULL && (count % 5 === 0 || count % 4 === 0);
  const leaves = leavesOf({ ...request, headers: {} });
  const isAnswer = ({ at, value }: Leaf): boolean =>
    /^(?:true|on|yes)$|\s/i.test(asText(value)) || /^body\..*\.\d+$|\[\]/.test(at);
  const words = leaves.map(({ at, value }) => `${nameAt(at)} ${wordsOf(asText(value).slice(0, LONGEST_NAME))}`);
  return isFull && !leaves.some(isAnswer) && !words.some((some) => NAMES_WRITE.test(some));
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
  const name = nameAt(at);
  const old = asText(before ?? '');
  const now = asText(after ?? '');
  if (isPositionName(name)) return typeof after !== 'boolean' || form !== 'unknown';
  if (namesOperation(at) || typeof after === 'boolean' || typeof before === 'boolean') return false;
  // Dash lists what has changed, as in `table.page_current`.
  if (old === '' && /^\S+$/.test(now) && isPageName(wordsOf(now))) return true;
  if (now === '') return form !== 'unknown' || isNoWord(old);
  if (old !== '' && isNoWord(old) && isNoWord(now)) return true;
  const number = asInteger(after);
  if (number === 2) return true;
  if (form !== 'unknown' && number !== undefined && (number === 1 || isRowAfter(number, count))) return true;
  if (number === count) return SIZE_NAME.test(name) && form !== 'unknown';
  // A cursor, or the key of the last record.
  return /\d/.test(now) && now.length >= 3 && wasGiven(now) && (form !== 'unknown' || looksOpaque(now));
}

/** Whether a value is the name of the part that was chosen, alone or as the argument of a command. */
export function namesPart(value: Json | undefined, { part = [] }: Cause): boolean {
  const text = asText(value ?? '').toLowerCase();
  return part.some((name) => name !== '' && (text === name || text.endsWith(`$${name}`)));
}
