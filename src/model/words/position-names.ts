// What sites call the parameters that page a list. Each is tested against the words of a name.

import { wordsOf } from '../names.ts';

/** These four only suggest how a list may page: evidence decides. */
export const PAGE_NAME =
  /^(?:(?:current |cur )?(?:p|pg|pn|paged?|pagina|página|seite|strona|sida|side|sivu|sayfa|stranka|halaman)(?: ?(?:no|nr|num|number|index|idx))?)$/;
export const OFFSET_NAME = /^(?:(?:result|page|i display) )?(?:offset|skip|start|from|start (?:index|row|at)|desde)$/;
export const SIZE_NAME = /size|limit|per ?page|rows|count|take|first|top|length|max|num\b|hits|anzahl|taille|^n$/;
export const CURSOR_NAME =
  /cursor|next|after|continu|scroll|page ?token|skip ?token|marker|bookmark|since|before|older/;

export function isPagingName(name: string): boolean {
  const words = wordsOf(name);
  return PAGE_NAME.test(words) || OFFSET_NAME.test(words) || CURSOR_NAME.test(words);
}

// The names below help to let a request out, so they are narrower.
const PAGE = /(?:^| )(?:paged?|page ?(?:no|nr|num|number|index|idx|current))$/;
export const PLAIN_OFFSET = /offset|skip|(?:start|first|min) (?:row|record|result|index)/;
/** These are as often an account or a date as a row. */
const LOOSE_OFFSET = /(?:^| )(?:start|from|first|loaded|pos|position)$/;
export const PLAIN_CURSOR = /cursor|(?:page|next|skip) ?token|continuation/;
/** These are as often a date, or where to go after an action. */
export const LOOSE_CURSOR = /\b(?:after|before|next|marker|bookmark|since|older|(?:last|max|min) (?:id|key|date))\b/;

export const isPageName = (words: string): boolean => PAGE_NAME.test(words) || PAGE.test(words);

export const isOffsetName = (words: string): boolean =>
  PLAIN_OFFSET.test(words) || LOOSE_OFFSET.test(words) || OFFSET_NAME.test(words);

export const isPositionName = (words: string): boolean =>
  isPageName(words) || isOffsetName(words) || PLAIN_CURSOR.test(words) || LOOSE_CURSOR.test(words);

/** Whether a link's parameter is a page's number, an offset or a cursor. */
export function isPositionParameter([name, value]: [string, string]): boolean {
  return isPositionName(wordsOf(name)) && /\d/.test(value) && !/^(?:\/|https?:)/.test(value);
}
