// Names that say where in a list a request is. They help to let a request out, so they are narrower than the hints
// by which paging is guessed. Each is tested against the words of a name.
import { OFFSET_NAME, PAGE_NAME, wordsOf } from './names.ts';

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
