import { readText } from '../../extract/formats/dom.ts';
import { ownPieces, titleOf } from '../../extract/items/item-page.ts';
import { findLists } from '../../extract/lists/repeats.ts';
import type { PageText, Piece } from '../../extract/page-text.ts';
import { isEmbedded } from '../../learn/list/series.ts';
import { asText, isScalar, type Json, type JsonObject } from '../../model/json.ts';
import { comparable, unusedName, wordsOf } from '../../model/names.ts';
import { type Exchange, type HttpRequest, operationOf } from '../../model/observation.ts';
import { membersOf } from '../../model/path.ts';
import { leavesOf } from '../../model/request-tree.ts';
import { partsOf } from '../../model/urls.ts';
import type { Part } from '../../recipe/schema.ts';
import { couldCarryData } from '../traffic/kinship.ts';
import type { Choice } from './choice.ts';
import type { Collection } from './collections.ts';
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
const NO_PART =
  /recommend|related|similar|suggest|upsell|review|comment|cart|basket|user|session|config|track|nav|menu|i18n|translation|seo|breadcrumb/i;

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
    return isWhole && way.length >= Math.min(text.length / 5, 4);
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
  const named = [...partsOf(url).values()].flatMap((part) => [part, ...(part.match(/\d+/g) ?? [])]).slice(-4);
  const known = new Set([...named, ...ids.map(([, value]) => asText(value))]);
  return leavesOf({ ...request, headers: {} }).some(({ value }) =>
    [asText(value), ...(asText(value).match(/\d{2,}/g) ?? [])].some((one) => known.has(one)),
  );
}

/** `usual` is the path at which pages of this kind have had their record. */
export function findItemData(
  text: PageText,
  exchanges: Exchange[],
  url: string,
  choice: Choice,
  usual?: string,
): ItemData | undefined {
  const [pieces, title] = [ownPieces(text), titleOf(text)];
  const heading = title ? comparable(readText(text.dom, title)) : '';
  // Reviews may outweigh all that is said of the thing itself.
  const listed = new Set(
    findLists(text)
      .flatMap(({ items }) => (items.length >= 3 && !items.some((item) => title && item.contains(title)) ? items : []))
      .flatMap((item) => text.piecesIn(item)),
  );
  const unlisted = pieces.filter((piece) => !listed.has(piece));
  const all = choice.collectionsIn(exchanges);
  const isOneOfMany = ({ exchange, spec }: Collection): boolean =>
    all.some(
      (list) =>
        list.exchange === exchange &&
        list.records.length > 1 &&
        list.spec.path === spec.path?.replace(/\[\d+\]$/, '[*]'),
    );
  const candidates = all
    .filter((one) => (choice.namesData || one.records.length === 1) && !one.spec.xpath && choice.allowsData(one))
    .map((collection) => {
      const explained = explainedBy(collection, pieces);
      const share = weightOf(explained) / (weightOf([...new Set([...unlisted, ...explained])]) || 1);
      const own = Object.values(collection.records[0] ?? {}).flatMap((value) =>
        Array.isArray(value) ? [] : valuesIn(value, 5),
      );
      const isNamed = own.some((value) => typeof value === 'string' && heading !== '' && comparable(value) === heading);
      const isSummary = collection.spec.path?.includes("['ld:") ?? false;
      const isAsked = !isEmbedded(collection) && asksAbout(collection.exchange, url);
      const isEnough =
        choice.namesData ||
        (share > 0 && collection.spec.path === usual) ||
        share >= (isSummary ? LEAST_SUMMARY_SHARE : LEAST_SHARE * (isNamed && isAsked ? 0.5 : 1));
      // Of records within each other, the one with the title among its own fields is the thing, not its envelope.
      const isHolder = Object.values(collection.records[0] ?? {}).some(
        (value) =>
          typeof value === 'string' &&
          explained.some((piece) => piece.text.includes(comparable(value)) && value.length > 3),
      );
      const score =
        share +
        Number(isNamed) * 0.3 +
        Number(isHolder) * 0.3 +
        Number(isAsked) * 0.1 -
        Number(isSummary) * 0.2 +
        Number(collection.spec.path === usual) * 0.3;
      const isAside = !isNamed && (NO_PART.test(collection.spec.path ?? '') || (!isAsked && isOneOfMany(collection)));
      return { collection, explained, isEnough, score, isAside };
    })
    .sort((a, b) => b.score - a.score);
  const best = candidates.find(({ isEnough, isAside }) => isEnough && (!isAside || choice.namesData));
  if (!best) return undefined;
  const [main, others, taken] = [best.collection, [] as Collection[], new Set(best.explained)];
  const isWithin = (one: Collection, other: Collection): boolean =>
    one.exchange === other.exchange &&
    [
      [one, other],
      [other, one],
    ].some(
      ([a, b]) => `${a?.spec.path}.`.startsWith(`${b?.spec.path}.`) || a?.spec.path?.startsWith(`${b?.spec.path}[`),
    );
  for (const { collection, explained } of choice.namesData ? [] : candidates) {
    const { exchange, spec } = collection;
    const belongs =
      exchange === main.exchange ||
      (!isEmbedded(collection) && couldCarryData(exchange, url) && asksAbout(exchange, url, main));
    const isAside =
      NO_PART.test(`${spec.path} ${exchange === main.exchange ? '' : new URL(exchange.request.url).pathname}`) ||
      spec.path?.includes("['ld:");
    const adds = explained.some((piece) => !taken.has(piece));
    if (
      !belongs ||
      isAside ||
      !adds ||
      others.length === MOST_OTHERS ||
      [main, ...others].some((one) => isWithin(one, collection))
    )
      continue;
    others.push(collection);
    for (const piece of explained) taken.add(piece);
  }
  return { main, others };
}

/** How a recipe names and fetches the records that add to the main one. */
export function partsFor({ main, others }: ItemData, clean: (request: HttpRequest) => HttpRequest): Part[] | undefined {
  const taken = new Set(Object.keys(main.records[0] ?? {}));
  const parts = others.map(({ exchange, spec }): Part => {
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
  // What a stylesheet hides is in the HTML but not on the page, so the HTML may hold more.
  return Object.entries(rendered).every(([name, value]) =>
    asText(value ?? '')
      .split('\n')
      .every((line) => squeezed(asText(sent[name] ?? '')).includes(squeezed(line))),
  );
}
