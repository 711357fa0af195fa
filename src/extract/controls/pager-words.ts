// What a control's words, signs and class names suggest. Where it leads counts for more.

import { wordsOf } from '../../model/names.ts';
import { EDGE_MARK, NEXT_MARK, PREVIOUS_MARK } from '../../model/words/markup-names.ts';
import * as words from '../../model/words/vocabulary.ts';
import type { Control } from './controls.ts';

export const SAYS_MORE = 0.8;
export const SAYS_NEXT = 0.9;

function wordsIn(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{M}]+/gu) ?? [];
}

/** Whether a label is one of these words with little else: "Load more books", but not "More ways to pay". */
function says(label: string, word: RegExp, phrase: RegExp): boolean {
  const all = wordsIn(label);
  const known = [word, words.FILLER_WORD, words.NEXT_WORD, words.MORE_WORD];
  const others = all.filter((one) => !known.some((pattern) => pattern.test(one)));
  // A count makes a longer label plain: "Show 20 more council papers".
  const most = word === words.MORE_WORD && /(?:^|[\s(])\d+(?:$|[\s)])/.test(label) ? 3 : 1;
  return (all.some((one) => word.test(one)) && others.length <= most) || (phrase.test(label) && label.length <= 16);
}

function texts({ label, spoken }: Control): string[] {
  return [spoken, label].filter(Boolean);
}

export function isHarmful(control: Control): boolean {
  const path = control.url && URL.canParse(control.url) ? new URL(control.url).pathname.split('/').at(-1) : '';
  const byUrl = /\b(?:cart|checkout|delete|remove|log ?out|sign ?out|(?:un)?subscribe)\b/.test(wordsOf(path ?? ''));
  return byUrl || texts(control).some((text) => words.HARMFUL.test(text.toLowerCase()));
}

export function pointsBack(control: Control): boolean {
  if (texts(control).some((text) => says(text, words.PREVIOUS_WORD, words.PREVIOUS_PHRASE))) return true;
  if (texts(control).some((text) => says(text, words.NEXT_WORD, words.NEXT_PHRASE))) return false;
  return words.PREVIOUS_SYMBOL.test(control.label) || PREVIOUS_MARK.test(`${control.marks} ${wordsOf(control.label)}`);
}

/** How plainly a control says "next", from 0 to 1. */
export function clarity(control: Control): number {
  if (/\bnext\b/.test(control.node.attribs.rel ?? '')) return 1;
  if (texts(control).some((text) => /\d+ (?:pages|seiten|páginas|页)|jump|skip/i.test(text))) return -1;
  if (texts(control).some((text) => says(text, words.NEXT_WORD, words.NEXT_PHRASE))) return SAYS_NEXT;
  const isEdge = texts(control).some((text) => wordsIn(text).some((word) => words.EDGE_WORD.test(word)));
  if (isEdge || /^\d+$/.test(control.label)) return -1;
  const isTeaser = /\b(?:read|learn|info\w*|details?|filters?|options?|about)\b/i.test(texts(control).join(' '));
  if (isTeaser) return -1;
  if (texts(control).some((text) => says(text, words.MORE_WORD, words.MORE_PHRASE))) return SAYS_MORE;
  // A double arrow is as often "last" as "next".
  if (words.NEXT_SYMBOL.test(control.label)) return /^[^»≫]$/u.test(control.label) ? 0.7 : 0.5;
  const marks = `${control.marks} ${wordsOf(control.label)}`;
  return NEXT_MARK.test(marks) && !EDGE_MARK.test(marks) ? 0.6 : 0;
}

/** Which way the words of a pager's name point: 1 for on, -1 for back, 0 if they do not say. */
export function senseOf(name: string): number {
  if (says(name, words.PREVIOUS_WORD, words.PREVIOUS_PHRASE)) return -1;
  return Number(says(name, words.NEXT_WORD, words.NEXT_PHRASE));
}

export const mentionsMore = (control: Control): boolean =>
  texts(control).some((text) => wordsIn(text).some((word) => words.MORE_WORD.test(word) || words.NEXT_WORD.test(word)));
