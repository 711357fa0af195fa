import { readText } from '../../extract/formats/dom.ts';
import { ownPieces, titleOf } from '../../extract/items/item-page.ts';
import { findLists } from '../../extract/lists/find-lists.ts';
import type { PageText, Piece } from '../../extract/page-text.ts';
import { asText, isScalar, type Json, type JsonObject } from '../../model/json.ts';
import { comparable, unusedName, wordsOf } from '../../model/names.ts';
import { type Exchange, type HttpRequest, operationOf } from '../../model/observation.ts';
import { membersOf } from '../../model/path.ts';
import { leavesOf } from '../../model/request-tree.ts';
import { partsOf } from '../../model/urls.ts';
import { NOT_OF_THE_ITEM } from '../../model/words/field-names.ts';
import type { AddedPart } from '../../recipe/schema.ts';
import { couldCarryData } from '../traffic/kinship.ts';
import type { Choice } from './choice.ts';
import type { Collection } from './collections.ts';
import { isEmbedded } from './collections.ts';
import { spellings } from './match.ts';

/** The data behind a page that is about one thing: its record, and others that add to what is shown, such as its price. */
export interface ItemData {
  main: Collection;
  others: Collection[];
}

const LEAST_SHARE = 0.25;
// JSON-LD often holds less than the page shows.
const LEAST_SUMMARY_SHARE = 0.5;
const MOST_OTHERS = 4;
const LONGEST_LINE = 60;

function valuesIn(value: Json, depth = 0): Json[] {
  if (isScalar(value)) return [value];
  return depth > 6
    ? []
    : membersOf(value)
        .slice(0, 60)
        .flatMap(([, member]) => valuesIn(member, depth + 1));
}

/** The pieces of text that a record accounts for: those that are part of a long value, or hold a short one. */
function explainedBy({ records: [record = {}] }: Collection, pieces: Piece[]): Piece[] {
  const values = valuesIn(record).slice(0, 600);
  const prose = comparable(
    values
      .filter((value) => typeof value === 'string')
      .join('\n')
      .replace(/<[^>]*>/g, ' ')
      .replaceAll('&amp;', '&'),
  );
  const ways = [...new Set(values.flatMap(spellings))];
  const holds = (text: string, way: string): boolean => {
    const at = text.indexOf(way);
    const isWhole =
      at >= 0 && !/[\p{L}\p{N}]/u.test(text[at - 1] ?? '') && !/[\p{L}\p{N}]/u.test(text[at + way.length] ?? '');
    // A paragraph is not explained by a town that it names.
    return isWhole && way.length >= (text.length > LONGEST_LINE ? text.length / 3 : Math.min(text.length / 5, 4));
  };
  return pieces.filter(
    ({ text }) => (text.length >= 12 && prose.includes(text)) || ways.some((way) => holds(text, way)),
  );
}

const weightOf = (pieces: Piece[]): number => pieces.reduce((sum, { weight }) => sum + weight, 0);

/** Whether a call asks about something in the page's address or in its record. */
export function asksAbout({ request }: Exchange, url: string, main?: Collection): boolean {
  const ids = Object.entries(main?.records[0] ?? {}).filter(
    ([name, value]) => isScalar(value) && /(?:id|sku|code|slug)$/i.test(name),
  );
  const named = [...(URL.canParse(url) ? partsOf(url).values() : [])]
    .flatMap((part) => [part, ...(part.match(/\d+/g) ?? [])])
    .slice(-4);
  const known = new Set([...named, ...ids.map(([, value]) => asText(value))]);
  return leavesOf({ ...request, headers: {} }).some(({ value }) =>
    [asText(value), ...(asText(value).match(/\d{2,}/g) ?? [])].some((one) => known.has(one)),
  );
}

/** A record that may be the page's own, and how well it fits. */
interface Rated {
  collection: Collection;
  explained: Piece[];
  score: number;
  /** It explains enough, and is no review, suggestion or setting. */
  mayBeMain: boolean;
}

/** Rates a page's lone records by how much of its own text they explain. */
class RecordRater {
  readonly #url: string;
  readonly #all: Collection[];
  readonly #usual: string | undefined;
  readonly #pieces: Piece[];
  /** The text outside the page's lists: reviews may outweigh all that is said of the thing itself. */
  readonly #unlisted: Piece[];
  readonly #heading: string | undefined;

  constructor(text: PageText, url: string, all: Collection[], usual: string | undefined) {
    const title = titleOf(text);
    const lists = findLists(text).filter(
      ({ items }) => items.length >= 3 && !items.some((item) => title && item.contains(title)),
    );
    const listed = new Set(lists.flatMap(({ items }) => items).flatMap((item) => text.piecesIn(item)));
    this.#url = url;
    this.#all = all;
    this.#usual = usual;
    this.#pieces = ownPieces(text);
    this.#unlisted = this.#pieces.filter((piece) => !listed.has(piece));
    this.#heading = (title && comparable(readText(text.dom, title))) || undefined;
  }

  rate(collection: Collection): Rated {
    const { path = '' } = collection.spec;
    const fields = Object.values(collection.records[0] ?? {});
    const explained = explainedBy(collection, this.#pieces);
    const share = weightOf(explained) / (weightOf([...new Set([...this.#unlisted, ...explained])]) || 1);
    const own = fields.flatMap((value) => (Array.isArray(value) ? [] : valuesIn(value, 5)));
    const isNamed = own.some((value) => typeof value === 'string' && comparable(value) === this.#heading);
    const isAsked = !isEmbedded(collection) && asksAbout(collection.exchange, this.#url);
    const isSummary = isJsonLd(collection);
    const isUsual = path === this.#usual;
    // Of records within each other, the one whose own fields are shown is the thing, not its envelope.
    const isHolder = fields.some(
      (value) =>
        typeof value === 'string' && value.length > 3 && explained.some(({ text }) => text.includes(comparable(value))),
    );
    const least = isSummary ? LEAST_SUMMARY_SHARE : LEAST_SHARE / (1 + Number(isNamed && isAsked));
    const isAside = !isNamed && (NOT_OF_THE_ITEM.test(path) || (!isAsked && this.#isOneOfMany(collection)));
    const score =
      share +
      (Number(isNamed) + Number(isHolder) + Number(isUsual)) * 0.3 +
      Number(isAsked) * 0.1 -
      Number(isSummary) * 0.2;
    return { collection, explained, score, mayBeMain: (share >= least || (share > 0 && isUsual)) && !isAside };
  }

  #isOneOfMany({ exchange, spec }: Collection): boolean {
    const path = spec.path?.replace(/\[\d+\]$/, '[*]');
    return this.#all.some((list) => list.exchange === exchange && list.records.length > 1 && list.spec.path === path);
  }
}

function isJsonLd({ spec }: Collection): boolean {
  return spec.path?.includes("['ld:") ?? false;
}

function areNested(one: Collection, other: Collection): boolean {
  const holds = ({ spec: outer }: Collection, { spec: inner }: Collection): boolean =>
    `${inner.path}.`.startsWith(`${outer.path}.`) || `${inner.path}`.startsWith(`${outer.path}[`);
  return one.exchange === other.exchange && (holds(one, other) || holds(other, one));
}

/** The other records that are about the same thing and explain more of the page, such as a call for its price. */
function addingTo(best: Rated, candidates: Rated[], url: string): Collection[] {
  const main = best.collection;
  const others = [] as Collection[];
  const taken = new Set(best.explained);
  const belongs = (one: Collection): boolean => {
    const { exchange, spec } = one;
    if (isJsonLd(one) || NOT_OF_THE_ITEM.test(spec.path ?? '')) return false;
    if (exchange === main.exchange) return true;
    const isAbout = !isEmbedded(one) && couldCarryData(exchange, url) && asksAbout(exchange, url, main);
    return isAbout && !NOT_OF_THE_ITEM.test(new URL(exchange.request.url).pathname);
  };
  for (const { collection, explained } of candidates.filter((one) => belongs(one.collection))) {
    if (explained.every((piece) => taken.has(piece)) || [main, ...others].some((one) => areNested(one, collection)))
      continue;
    for (const piece of explained) taken.add(piece);
    if (others.push(collection) === MOST_OTHERS) break;
  }
  return others;
}

/** `usual` is the path at which pages of this kind have had their record. */
export function findItemData(
  text: PageText,
  traffic: Exchange[],
  url: string,
  choice: Choice,
  usual?: string,
): ItemData | undefined {
  const all = choice.collectionsIn(traffic);
  const rater = new RecordRater(text, url, all, usual);
  const candidates = all
    .filter((one) => (choice.namesData || one.records.length === 1) && !one.spec.xpath && choice.allowsData(one))
    .map((collection) => rater.rate(collection))
    .sort((a, b) => b.score - a.score);
  const best = candidates.find(({ mayBeMain }) => mayBeMain || choice.namesData);
  return best && { main: best.collection, others: choice.namesData ? [] : addingTo(best, candidates, url) };
}

/** How a recipe names and fetches the records that add to the main one. */
export function partsFor(
  { main, others }: ItemData,
  clean: (request: HttpRequest) => HttpRequest,
): AddedPart[] | undefined {
  const taken = new Set(Object.keys(main.records[0] ?? {}));
  const parts = others.map(({ exchange, spec }): AddedPart => {
    const { request } = exchange;
    const fromPath = /([A-Za-z]\w*)\W*$/.exec(spec.path?.replace(/\.(?:data|result)\b/g, '') ?? '')?.[1];
    const fromUrl = wordsOf(operationOf(request) ?? new URL(request.url).pathname)
      .split(' ')
      .findLast((word) => /^\p{L}{3,}$/u.test(word) && word !== 'json');
    const as = unusedName(fromPath ?? fromUrl ?? 'more', taken);
    taken.add(as);
    return { as, ...(exchange !== main.exchange && { request: clean(request) }), path: spec.path ?? '$' };
  });
  return parts.length > 0 ? parts : undefined;
}

/** Whether a page's HTML as it was sent gives the record that the browser showed. */
export function isSameMarkupRecord(rendered: JsonObject, sent: JsonObject): boolean {
  const squeezed = (text: string): string => text.replace(/\s/g, '');
  // Scripts load pictures late, and may add a line to a long text.
  const isSame = (name: string, value: Json): boolean => {
    if (typeof value === 'number') return value === sent[name];
    const lines = [value ?? []].flat().flatMap((one) => asText(one).split('\n'));
    const held = squeezed([sent[name] ?? []].flat().map(asText).join());
    // What a stylesheet hides is in the HTML but not on the page, so the HTML may hold more.
    const lacking = lines.filter((line) => !held.includes(squeezed(line))).join('').length;
    return lacking === 0 || ('url' in rendered && (/^images?$/.test(name) || lacking < lines.join('').length / 50));
  };
  return Object.entries(rendered).every(([name, value]) => isSame(name, value));
}
