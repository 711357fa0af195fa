// The doubt `choice`: the ranking was close, and nothing that was tried has settled it.

import type { DomNode } from '../../extract/formats/dom.ts';
import { fold } from '../../extract/formats/dom.ts';
import { areCommentsOnPost } from '../../extract/items/lists-beside.ts';
import { oneThingOn } from '../../extract/items/one-thing.ts';
import { valueTypeOf } from '../../extract/lists/fields/value-types.ts';
import { chancesAmong, findLists, type RankedList, readingsOf, shareWithin } from '../../extract/lists/find-lists.ts';
import { leadOf } from '../../extract/lists/leading-text.ts';
import { xpathOfList } from '../../extract/lists/list-xpath.ts';
import type { PageText } from '../../extract/page-text.ts';
import { headerOf } from '../../extract/selectors/html-table.ts';
import type { Remedy } from '../../model/errors.ts';
import { type Doubt, doubt } from '../../model/evidence.ts';
import { groupBy } from '../../model/groups.ts';
import { asText, isScalar, type Json } from '../../model/json.ts';
import { counted } from '../../model/log.ts';
import { membersOf } from '../../model/path.ts';
import { shellWord } from '../../model/shell.ts';
import { sum } from '../../model/statistics.ts';
import type { Choice } from './choice.ts';
import type { Collection } from './collections.ts';

/** Under this chance of being right, a choice is doubted. The better of two even rivals has just over a half. */
export const LEAST_CHANCE = 0.55;
export const LEAST_ONE_THING = 0.7;
const LEAST_ARTICLE = 0.25;
const MOST_RIVALS = 2;
const MOST_WORDS = 6;
/** A rival with less than this chance is not worth naming. */
const LEAST_NAMED = 0.03;
/** A second list with this share of the first one's weight is worth telling of, however sure the choice is. */
const LEAST_SECOND = 0.7;

/** What a visit has shown since the ranking. */
export interface Settled {
  /** A pager turned this list, or the page's own count is of it. */
  which?: boolean;
  /** The records come from data, which says itself where each begins. */
  rows?: boolean;
}

export interface Unsure {
  doubt?: Doubt;
  /** A text by which `--want` picks another list. */
  alternative?: string;
}

/** Whether two readings give the same records, or all but one in twenty. */
export function readAlike(one: RankedList, other: RankedList): boolean {
  const [few, many] = [one.items.length, other.items.length].sort((a, b) => a - b) as [number, number];
  return few >= many * 0.95 && Math.min(shareWithin(one, other), shareWithin(other, one)) >= 0.9;
}

const overlap = (one: RankedList, other: RankedList): boolean => shareWithin(one, other) + shareWithin(other, one) >= 1;

/** A headed table that is all that a page has leaves nothing to choose. */
function isLoneTable({ items: [first], siblings, rows }: RankedList): boolean {
  const table = !siblings && first?.nodeName === 'tr' && first.closest(({ nodeName }) => nodeName === 'table');
  return !!table && headerOf(first).length > 0 && rows.outline.of('size', table) >= rows.outline.total('size') * 0.9;
}

/** The chance that a page is about a list, and that these are its rows. */
export function chanceOf(
  taken: RankedList,
  readings: RankedList[],
  oneThing: number,
  settled: Settled = {},
  chances = chancesAmong(readings),
): number {
  if (isLoneTable(taken)) return 1;
  const least = (chances[0] as number) * 1e-3;
  const massOf = (test: (other: RankedList) => boolean): number =>
    sum(readings.map((other, at) => ((chances[at] as number) > least && test(other) ? (chances[at] as number) : 0)));
  const here = massOf((other) => overlap(taken, other));
  const which = settled.which ? 1 : (here / massOf(() => true)) * (1 - oneThing);
  return here === 0
    ? Number(settled.which ?? false)
    : which * (settled.rows ? 1 : massOf((other) => readAlike(taken, other)) / here);
}

/** A list that the page is hardly about is sure only if the user's text names no other. */
function isSure(page: PageText, taken: RankedList, want?: string[], oneThing = 0, settled: Settled = {}): boolean {
  const readings = readingsOf(page, want);
  const isNamed = settled.which || isLoneTable(taken) || (want && findLists(page, 2, want).length < 2);
  const ofAnyList = isNamed ? 1 : 1 - (chancesAmong(readings).at(-1) as number);
  return Math.min(ofAnyList, chanceOf(taken, readings, oneThing, settled)) >= LEAST_CHANCE;
}

/** The words of a row that are likeliest to stay as they are: its heaviest phrase with no number in it. */
function wordsOfRow({ text, rows }: RankedList, at: number): string {
  const { from = 0, to = 0 } = rows.set.spans[at] ?? {};
  const phrases = text.piecesFrom(from, to).flatMap(({ node, text: { length }, weight }) =>
    fold(node.nodeValue ?? '')
      .split(/\S*\d\S*/)
      .map((phrase) => phrase.trim().split(' ').slice(0, MOST_WORDS).join(' '))
      .filter((phrase) => /\p{L}{2}/u.test(phrase))
      .map((phrase) => ({ phrase, worth: (weight * phrase.length) / length })),
  );
  return phrases.sort((a, b) => b.worth - a.worth)[0]?.phrase ?? '';
}

function textOfRow({ text, rows }: RankedList, at: number): string {
  const { from = 0, to = 0 } = rows.set.spans[at] ?? {};
  const pieces = text.piecesFrom(from, to, MOST_WORDS).map(({ node }) => fold(node.nodeValue ?? '').trim());
  return pieces.join(' ').split(' ').slice(0, MOST_WORDS).join(' ');
}

/** Texts that are proved to pick this list, the steadiest first: its heading, the words of one row or two, or how they begin. */
export function wantFor(page: PageText, list: RankedList, heading = ''): string[] | undefined {
  const ends = [0, list.items.length - 1];
  const words = ends.map((at) => wordsOfRow(list, at));
  const starts = ends.map((at) => textOfRow(list, at));
  return [[heading], words.slice(0, 1), words, starts.slice(0, 1), starts].find((want) => {
    const [best] = want.every(Boolean) ? readingsOf(page, want) : [];
    return best !== undefined && readAlike(best, list) && (want.length > 1 || isSure(page, best, want));
  });
}

export const wantFlags = (want: string[]): string => want.map((one) => `--want ${shellWord(one)}`).join(' ');

const described = (list: RankedList): string =>
  `${counted(list.items.length, 'row')} such as "${textOfRow(list, list.items.length >> 1)}"`;

function rivalsOf(taken: RankedList | undefined, readings: RankedList[], { which, rows }: Settled): RankedList[] {
  const all = chancesAmong(readings).slice(0, -1);
  const rivals = [] as RankedList[];
  const least = LEAST_NAMED * sum(all);
  for (const [at, list] of readings.entries()) {
    if (rivals.length === MOST_RIVALS || (at > 0 && (all[at] as number) < least)) break;
    const isSettled = taken !== undefined && (overlap(taken, list) ? rows : which);
    if (!isSettled && ![...rivals, taken].some((other) => other && readAlike(other, list))) rivals.push(list);
  }
  return rivals;
}

function secondBeside(taken: RankedList, page: PageText): Unsure | undefined {
  const second = findLists(page).find(
    (list) =>
      list.score > 0 &&
      shareWithin(list, taken) === 0 &&
      list.rows.total('weight') >= taken.rows.total('weight') * LEAST_SECOND,
  );
  const [alternative, more] = (second && wantFor(page, second)) ?? [];
  return alternative === undefined || more !== undefined ? undefined : { alternative };
}

/** The chance that the page was meant as one thing, and what the visit has settled in spite of that. */
function againstOneThing(
  page: PageText,
  best: RankedList,
  taken: RankedList | undefined,
  shown: Settled,
): [number, Settled] {
  const { chance } = oneThingOn(page, best);
  const unsettled = { ...shown, which: false };
  // Nothing on a post says whether its reader came for it or for its comments, however many and well paged they are.
  if (taken && areCommentsOnPost(page, taken)) return [Math.max(chance, 0.5), unsettled];
  // A manual's "Next" turns its paragraphs too, so a pager says little of a faint list on what may be an article.
  return [chance, taken && taken.score < 0 && chance >= LEAST_ARTICLE ? unsettled : shown];
}

/** A list in words, with the texts that pick it, or else its XPath. */
function rivalOf(page: PageText, list: RankedList): { rows: string; want?: string[]; xpath?: string } {
  const want = wantFor(page, list);
  const xpath = want || list.siblings ? undefined : xpathOfList(list.text.dom, list.items);
  return { rows: described(list), want, xpath };
}

function unsureOfRows(
  page: PageText,
  choice: Choice,
  items: DomNode[] | undefined,
  shown: Settled,
): Unsure | undefined {
  // One text can stand in several lists, or in several readings of one. Two name the very rows.
  const { want, isOpen } = choice;
  const readings = isOpen || want?.length === 1 ? readingsOf(page, want) : [];
  const taken = readings.find((list) => list.items === items);
  if (readings.length === 0 || (items && !taken)) return undefined;
  const [oneThing, settled] = isOpen ? againstOneThing(page, readings[0] as RankedList, taken, shown) : [0, shown];
  if (taken ? isSure(page, taken, want, oneThing, settled) : oneThing >= LEAST_ONE_THING)
    return taken && isOpen && !settled.which ? secondBeside(taken, page) : undefined;
  const apart = want && !settled.which ? findLists(page, MOST_RIVALS + 1, want).slice(1) : [];
  const lists = apart.length > 0 ? apart : rivalsOf(taken, readings, settled);
  const rivals = lists.map((list) => rivalOf(page, list));
  const others = [
    ...rivals.map(({ rows, want, xpath }) => {
      const flags = want ? wantFlags(want) : xpath ? `--xpath ${shellWord(xpath)}` : 'a --want for two of them';
      return `for ${rows}, add ${flags}`;
    }),
    ...(taken && !settled.which && oneThing >= LEAST_NAMED * 3 ? ['for the page as one record, add --one'] : []),
  ];
  const what = taken ? described(taken) : 'the page as one record';
  const reason = `Dowser is not sure that you meant ${what}: ${others.join('; ') || 'name two of the rows with --want'}`;
  const remedies = rivals.flatMap(({ rows, want, xpath }): Remedy[] =>
    want
      ? [{ advice: `Take ${rows}.`, options: { want } }]
      : xpath
        ? [{ advice: `Take ${rows}.`, options: { xpath } }]
        : [],
  );
  return {
    doubt: { ...doubt('choice', reason), remedies },
    alternative: rivals.find(({ want }) => want?.length === 1)?.want?.[0],
  };
}

const GUESSED_LEAD = doubt(
  'choice',
  'Dowser gave the text between two rows to the row after it: if it belongs to the one before, remove "linesBefore" from the recipe that --save-recipe writes',
);

/** `items` are the rows that were taken; with none, the page was taken as one thing. */
export function unsureOf(page: PageText, choice: Choice, items?: DomNode[], shown: Settled = {}): Unsure | undefined {
  const unsure = unsureOfRows(page, choice, items, shown);
  const isGuessed = !unsure?.doubt && items && !choice.rowsIn && leadOf(items).isGuess;
  return isGuessed ? { ...unsure, doubt: GUESSED_LEAD } : unsure;
}

/** Data that a page only draws may be a sheet's cells: all that varies in them, but for their places, is one value of any kind. */
export function unsureOfDrawn({ records, isSingle }: Collection): Unsure | undefined {
  const sample = records.slice(0, 200).map((record) => leavesIn(record));
  const columns = [...groupBy(sample.flat(), ([place]) => place).values()]
    .map((leaves) => leaves.map(([, value]) => value))
    .filter((values) => new Set(values).size > 1 && !values.every((value) => /^\d{1,6}$/.test(value)));
  const valueTypes = groupBy(columns.flat(), valueTypeOf);
  const isMixed = [...valueTypes.values()].filter(({ length }) => length >= sample.length * 0.1).length > 1;
  const areCells = !isSingle && sample.length >= LEAST_CELLS && columns.flat().length <= sample.length && isMixed;
  const reason =
    "they look like the cells of a sheet that the page draws, and not its rows: scrape the sheet's export, such as CSV";
  return areCells ? { doubt: doubt('choice', reason) } : undefined;
}

const LEAST_CELLS = 12;

function leavesIn(value: Json, place = ''): [place: string, value: string][] {
  return isScalar(value)
    ? [[place, asText(value)]]
    : membersOf(value).flatMap(([key, member]) => leavesIn(member, `${place}/${key}`));
}
