// Ranks the lists of a page by fitted weights. train/README.md has the method.

import { chancesOf, type Model, scoreOf, sharesOf, valuesOf } from '../../model/network.ts';
import { most as greatest, least } from '../../model/statistics.ts';
import { type DomNode, within } from '../formats/dom.ts';
import { type PageText, SURROUNDINGS } from '../page-text.ts';
import { areDays, isEvent } from './calendar.ts';
import type { DomList } from './dom-list.ts';
import { leadOf } from './leading-text.ts';
import { candidatesIn, closedCandidatesIn } from './list-candidates.ts';
import { LIST_FEATURES } from './list-features.ts';
import weights from './list-weights.json' with { type: 'json' };
import type { Span } from './outline.ts';
import { pointedAt } from './pointing.ts';
import type { RowMeasures } from './row-measures.ts';
import type { Focus, RowSet } from './row-sets.ts';

export interface RankedList extends DomList {
  /** The page, or a copy of it in which the list's closed rows are laid open. */
  text: PageText;
  rows: RowMeasures;
  /** Above 0, the page is more likely about this list than about none. */
  score: number;
}

const MODEL = weights as unknown as Model;
/** Below these scores, the best rows are no list, and other rows are no second list. */
const LEAST_FIRST = -2.5;
const LEAST_OTHER = -5;
const LEAST_OFFERED = -8;
/** The share of their parts that the two rows of a lesser list have in common. */
const LEAST_LIKENESS = 0.7;
/** A second list that scores below 0 counts only with this share of the page's weight. */
const LEAST_SHARE = 0.12;

/** A reading of a calendar's events has this share of the fullest one's text. */
const MOST_EVENTS = 0.9;

const valuesFor = (rows: RowMeasures, { features } = MODEL): number[] => valuesOf(features, LIST_FEATURES, rows);

export function ranked(candidates: RowMeasures[], model = MODEL): RankedList[] {
  return candidates
    .map((rows) => {
      const { items } = rows.set;
      const siblings = rows.set.siblings || leadOf(items).lines > 0 || undefined;
      return { text: rows.outline.text, items, siblings, rows, score: scoreOf(model, valuesFor(rows, model)) };
    })
    .sort((a, b) => b.score - a.score);
}

/** Many readers ask for the lists of one page. */
class Rankings {
  readonly #known = new WeakMap<PageText, Map<string, RankedList[]>>();

  get(text: PageText, want: string[] | undefined, rank: () => RankedList[]): RankedList[] {
    const ofPage = this.#known.get(text) ?? new Map<string, RankedList[]>();
    const key = JSON.stringify(want ?? []);
    const lists = ofPage.get(key) ?? rank();
    this.#known.set(text, ofPage.set(key, lists));
    return lists;
  }
}

const ofShown = new Rankings();
const ofAll = new Rankings();

/** Where the likeliest rows are the days of a calendar, the readings of the events in them take their place. */
function ofEvents(text: PageText, readings: RankedList[]): RankedList[] {
  const [best] = readings;
  if (!best || !areDays(text, best.items)) return readings;
  const takes = ({ items, siblings }: RowSet): boolean => !siblings && items.every((item) => isEvent(text, item));
  const all = candidatesIn(text, { takes });
  const heaviest = greatest(all.map((rows) => rows.total('weight')));
  const events = ranked(all.filter((rows) => rows.total('weight') >= heaviest * MOST_EVENTS));
  const [top] = events;
  // The page is about them as surely as it seemed to be about its days.
  return top ? events.map((list) => ({ ...list, score: list.score - top.score + best.score })) : readings;
}

/** Every reading of the rows that a page shows, the likeliest first; or those that hold the wanted texts. */
function shownReadings(text: PageText, want?: string[]): RankedList[] {
  return ofShown.get(text, want, () =>
    want ? ranked(candidatesIn(text, pointedAt(text, want))) : ofEvents(text, ranked(candidatesIn(text))),
  );
}

/** The same, with the lists that go on in closed panels. */
export function readingsOf(text: PageText, want?: string[]): RankedList[] {
  return ofAll.get(text, want, () => {
    const closed = ranked(closedCandidatesIn(text, want && ((opened) => pointedAt(opened, want))));
    return [...shownReadings(text, want), ...closed].sort((a, b) => b.score - a.score);
  });
}

/** The share of one list's rows that stand in another's, or hold some of them. */
export function shareWithin(list: RankedList, other: RankedList): number {
  const places =
    list.text === other.text ? undefined : new Map(other.text.dom.nodes.map((node) => [node.source, node]));
  const isShared = (item: DomNode): boolean => {
    const twin = places ? places.get(item.source) : item;
    return twin !== undefined && (other.rows.holds(twin.order) || other.rows.hasRowIn(twin));
  };
  return list.rows.shareOf(isShared);
}

/** Whether some rows are a list at all. Those that the page is hardly about must be a large part of it, and no text or form. */
export function isList({ score, rows, text, items }: RankedList, place = 0): boolean {
  const isLarge = rows.shareOfPage('weight') >= LEAST_SHARE && text.prominenceOf(items[0] as DomNode) > SURROUNDINGS;
  const isProse = items[0]?.nodeName === 'p' && rows.total('proseChars') * 2 > rows.total('chars');
  const isForm = rows.shareWith('fields') > 0.5;
  return score > 0 || (isLarge && !isProse && !isForm && score > (place === 0 ? LEAST_FIRST : LEAST_OTHER));
}

/** Whether a lesser list is worth naming. Ranking has learned that such rows are seldom a page's main list, and no more. */
export function isWorthOffering({ rows, score, items }: RankedList): boolean {
  const isOfForm = (item: DomNode): boolean =>
    [item, ...within(item.dom, item)].some(({ nodeName }) => /^(?:label|input|select|textarea)$/.test(nodeName));
  // A table's rows may each have a box to tick.
  const isForm = items[0]?.nodeName !== 'tr' && rows.shareOf(isOfForm) > 0.5 && rows.shareWith('links') < 0.5;
  const isPager = rows.box.closest((node) => node.nodeName === 'nav' || rows.page.pagers.includes(node.order));
  // Any two boxes side by side are a candidate.
  const areAlike = items.length > 2 || least(rows.usualness) >= LEAST_LIKENESS;
  return score > 0 || (score > LEAST_OFFERED && !isForm && !isPager && areAlike);
}

/** Of several readings of the same rows, only the likeliest. */
function separate(readings: RankedList[], most: number, counts: typeof isList): RankedList[] {
  const lists: RankedList[] = [];
  for (const list of readings) {
    const isApart = (better: RankedList): boolean => shareWithin(list, better) + shareWithin(better, list) === 0;
    if (lists.length < most && counts(list, lists.length) && lists.every(isApart)) lists.push(list);
  }
  return lists;
}

/** The separate lists that a page could be about, likeliest first; or those that hold the wanted texts. */
export function findLists(text: PageText, most = 4, want?: string[]): RankedList[] {
  return separate(shownReadings(text, want), most, want ? () => true : isList);
}

/** The same of all the lists that pass a test, however small. */
export function everyList(text: PageText, most: number, counts: (list: RankedList) => boolean): RankedList[] {
  return separate(ranked(candidatesIn(text, {})), most, counts);
}

/** The best list that stands between two places in a page. */
export function listWithin(text: PageText, { from, to }: Span): RankedList | undefined {
  const isInside = (items: DomNode[]): boolean => items.every(({ order }) => order > from && order < to);
  const focus: Focus = { mayGive: isInside, takes: ({ items }) => isInside(items) };
  return ranked(candidatesIn(text, focus))[0];
}

/** The chance of each reading, and last that the page is about none of them. */
export const chancesAmong = (readings: RankedList[], { sharpness = 1 } = MODEL): number[] =>
  chancesOf([...readings.map(({ score }) => score * sharpness), 0]);

/** What each feature adds to a list's score. */
export const reasonsFor = ({ rows }: RankedList): Map<string, number> => sharesOf(MODEL, valuesFor(rows));
