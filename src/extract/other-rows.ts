// Rows that are built unlike a list's others: a lead, all of a page in another layout, and a title that is only repeated.

import { asText, type Json } from '../model/json.ts';
import { filledNamesOf, type Row } from '../model/row.ts';
import { type Dom, type DomNode, isHeading } from './formats/dom.ts';
import type { ItemFields, Selected } from './item-fields.ts';
import { type Pattern, placesLike } from './lists/fields/look-alikes.ts';
import { findLists } from './lists/find-lists.ts';
import { boxesAbove } from './lists/lead-boxes.ts';
import { linkFormOf } from './lists/likeness.ts';
import { type PageText, SURROUNDINGS, textOfPage } from './page-text.ts';

const LEAST_MODELS = 3;
const MOST_MODELS = 40;
const MOST_TITLES = 500;
/** Of the fields that every other row has. */
const LEAST_LEAD_SHARE = 0.4;

/** A link and its words alone may be anything, unless they are a headline. */
function mayLead(read: Selected | undefined): boolean {
  const title = read?.places?.get('title');
  return read?.places?.has('url') === true && (read.places.size > 2 || title?.closest(isHeading) !== undefined);
}

const placeOf = (node: DomNode | null): string =>
  node ? `${placeOf(node.parentNode)}/${node.nodeName}.${node.classes[0]}` : '';

const headingsAbove = (text: PageText, { order }: DomNode): string[] =>
  text.pieces
    .filter(({ node }) => node.order < order && node.closest(isHeading) && text.prominenceOf(node) > SURROUNDINGS)
    .map((piece) => piece.text.replace(/\d+/g, ''));

export class OtherRows {
  readonly #fields: ItemFields;
  /** The fullest page so far. */
  #models: Selected[] = [];
  #titles: Json[] = [];
  #patterns: Pattern[] | undefined;
  /** By its link and title, what each lead said. */
  readonly #leads = new Map<string, Row['whole']>();
  readonly #leadPlaces = new Set<string>();

  constructor(fields: ItemFields) {
    this.#fields = fields;
  }

  /** All of a page's rows, given those that matched. */
  with(matches: Selected[], dom: Dom): Selected[] {
    if (matches.length > this.#models.length) [this.#models, this.#patterns] = [matches, undefined];
    if (this.#models.length < LEAST_MODELS) return matches;
    const text = textOfPage(dom);
    const items = matches.map(({ row }) => row);
    const leads = this.#leadsAmong(items.length > 0 ? boxesAbove(text, items) : this.#loneLeadIn(dom));
    if (leads.length + matches.length > 0) return [...leads, ...matches];
    return this.#fields.areLearned ? this.#inOtherLayout(text) : [];
  }

  /** A lead may be in the list too, further on, with a smaller picture or fewer words. It is the same record. */
  identified(row: Row, { isLead }: Selected): Row {
    const { url, title } = row.record;
    const key = (isLead || this.#leads.size > 0) && url && title ? asText([url, title]) : undefined;
    if (key && isLead && !this.#leads.has(key)) this.#leads.set(key, row.whole);
    const whole = key && this.#leads.get(key);
    return whole ? { ...row, whole } : row;
  }

  /** A thread that goes on from the page before is headed by one of its titles, with no link and a word or two beside it. */
  withoutContinued<T extends { row: Row }>(read: T[]): T[] {
    const [first, ...others] = read.map(({ row }) => row.record);
    const isLater = this.#titles.length > 0;
    this.#titles = [...this.#titles, ...others.flatMap(({ title }) => title ?? [])].slice(-MOST_TITLES);
    if (!isLater || !first || first.url || others.length < LEAST_MODELS || !others.every(({ url }) => url)) return read;
    const [longest = '', ...rest] = filledNamesOf(first)
      .map((name) => asText(first[name] ?? ''))
      .sort((a, b) => b.length - a.length);
    return this.#titles.includes(longest) && rest.length <= 1 && !/\d/.test(rest.join()) ? read.slice(1) : read;
  }

  #read(row: DomNode, leastShare = 1): Selected | undefined {
    this.#patterns ??= this.#fields.patternsIn(this.#models.slice(0, MOST_MODELS));
    const places = placesLike(row, this.#patterns, leastShare);
    return places && { item: row, row, places };
  }

  #leadsAmong(boxes: DomNode[]): Selected[] {
    const read = boxes.map((box) => this.#read(box, LEAST_LEAD_SHARE));
    const leads = read.slice(read.findLastIndex((one) => !mayLead(one)) + 1) as Selected[];
    for (const { row } of leads) this.#leadPlaces.add(placeOf(row));
    return leads.map((lead) => ({ ...lead, isLead: true }));
  }

  /** The last page may have nothing but its lead. */
  #loneLeadIn({ nodes }: Dom): DomNode[] {
    return this.#leadPlaces.size > 0 ? nodes.filter((node) => !node.hidden && this.#leadPlaces.has(placeOf(node))) : [];
  }

  /** What a page shows past its list's end, such as the most popular, comes under a heading of its own. */
  #inOtherLayout(text: PageText): Selected[] {
    const { row: model } = this.#models[0] as Selected;
    const [list] = findLists(text, 1);
    const [first] = list?.items ?? [];
    if (!list || !first || list.siblings || list.score < 0 || linkFormOf(first) !== linkFormOf(model)) return [];
    const known = headingsAbove(textOfPage(model.dom), model);
    const rows = list.items.map((item) => this.#read(item));
    const isSame = headingsAbove(text, first).every((heading) => known.includes(heading));
    return isSame && rows.every((row) => row !== undefined) ? rows : [];
  }
}
