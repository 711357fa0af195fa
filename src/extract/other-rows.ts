// Rows that are built unlike a list's others: a lead, all of a page in another layout, and a title that is only repeated.

import { asText, type Json } from '../model/json.ts';
import { filledNamesOf, type Row } from '../model/row.ts';
import { type Dom, type DomNode, isHeading } from './formats/dom.ts';
import type { ItemFields, Selected } from './item-fields.ts';
import { type Pattern, placesLike } from './lists/fields/look-alikes.ts';
import { findLists } from './lists/find-lists.ts';
import { boxesAbove } from './lists/leads.ts';
import { linkFormOf, linkIn } from './lists/likeness.ts';
import { type PageText, SURROUNDINGS, textOfPage } from './page-text.ts';

const [LEAST_MODELS, MOST_MODELS, MOST_TITLES] = [3, 40, 500];
/** A link and its words alone may be anything. */
const LEAST_LEAD_FIELDS = 3;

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
  /** By its link, what each lead said. */
  readonly #leads = new Map<string | undefined, Row['whole']>();

  constructor(fields: ItemFields) {
    this.#fields = fields;
  }

  /** All of a page's rows, given those that matched. */
  with(matches: Selected[], dom: Dom): Selected[] {
    if (matches.length > this.#models.length) [this.#models, this.#patterns] = [matches, undefined];
    if (this.#models.length < LEAST_MODELS) return matches;
    const text = textOfPage(dom);
    if (matches.length > 0) return [...this.#leadsAbove(matches, text), ...matches];
    return this.#fields.areLearned ? this.#inOtherLayout(text) : [];
  }

  /** A lead may be in the list too, further on, with a smaller picture or fewer words. It is the same record. */
  identified(row: Row, { row: node, isLead }: Selected): Row {
    const link = isLead || this.#leads.size > 0 ? linkIn(node) : undefined;
    if (isLead && !this.#leads.has(link)) this.#leads.set(link, row.whole);
    const whole = this.#leads.get(link);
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

  #read(row: DomNode): Selected | undefined {
    this.#patterns ??= this.#fields.patternsIn(this.#models.slice(0, MOST_MODELS));
    const places = placesLike(row, this.#patterns);
    return places && { item: row, row, places };
  }

  #leadsAbove(matches: Selected[], text: PageText): Selected[] {
    const items = matches.map(({ row }) => row);
    const leads = boxesAbove(text, items)
      .filter((box) => text.prominenceOf(box) >= text.prominenceOf(items[0] as DomNode))
      .map((box) => this.#read(box))
      .map((lead) => (lead?.places && lead.places.size >= LEAST_LEAD_FIELDS ? { ...lead, isLead: true } : undefined));
    return leads.slice(leads.lastIndexOf(undefined) + 1) as Selected[];
  }

  /** What a page shows past its list's end, such as the most popular, comes under a heading of its own. */
  #inOtherLayout(text: PageText): Selected[] {
    const [{ row: model }, [list]] = [this.#models[0] as Selected, findLists(text, 1)];
    const [first] = list?.items ?? [];
    if (!list || !first || list.siblings || list.score < 0 || linkFormOf(first) !== linkFormOf(model)) return [];
    const known = headingsAbove(textOfPage(model.dom), model);
    const rows = list.items.map((item) => this.#read(item));
    const isSame = headingsAbove(text, first).every((heading) => known.includes(heading));
    return isSame && rows.every((row) => row !== undefined) ? rows : [];
  }
}
