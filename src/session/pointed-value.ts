// Which of a sample's fields a value on the page shows, and how to get a value that no field has.

import { linkPattern } from '../extract/controls/record-links.ts';
import { absolute, type DomNode, languageOf, readText, within } from '../extract/formats/dom.ts';
import { pathToPart } from '../extract/lists/fields/learn-fields.ts';
import { patternLike } from '../extract/selectors/pattern-like.ts';
import { selectNodes } from '../extract/selectors/xpath.ts';
import { dateReader, dateWithin } from '../extract/shape/dates.ts';
import { DowserError } from '../model/errors.ts';
import { groupBy } from '../model/groups.ts';
import { asText, flatEntries, type Json, type JsonObject } from '../model/json.ts';
import { comparable, escapedForRegExp } from '../model/names.ts';
import { sum } from '../model/statistics.ts';
import { canonicalUrl } from '../model/urls.ts';
import { spellings } from '../network-sniffer/ranking/match.ts';

/** An element's text, or the address in one of its attributes. */
export interface Value {
  node: DomNode;
  attribute?: 'href' | 'src';
}

/** What one row shows at the place of a value, and that row's record. */
type Pair = { shown: string; day?: string; fields: Map<string, Json> };

const MOST_ROWS = 40;
const LEAST_AGREEMENT = 0.8;
const LONGEST_EXAMPLE = 120;
const LONGEST_DATE = 50;

export function valueAt(node: DomNode, isLink: boolean): Value {
  const link = isLink ? node.closest(({ nodeName, attribs }) => nodeName === 'a' && 'href' in attribs) : undefined;
  if (link) return { node: link, attribute: 'href' };
  if (node.nodeName === 'img') return { node, attribute: 'src' };
  if (isLink) throw new DowserError('That is not a link; click a link or a picture.');
  return { node };
}

function textOfValue({ node, attribute }: Value): string {
  return attribute ? absolute(node.attribs[attribute] ?? '', node.dom.base) : readText(node.dom, node);
}

/** The record that has most of what a row shows. */
function recordShownBy(row: DomNode, records: Map<string, Json>[]): Map<string, Json> | undefined {
  const links = [row, ...within(row.dom, row)].flatMap(({ attribs }) => attribs.href ?? attribs.src ?? []);
  const shown = comparable([readText(row.dom, row), ...links.map((link) => absolute(link, row.dom.base))].join(' '));
  const scores = records.map((fields) =>
    [...fields.values()].reduce<number>(
      (score, value) => score + (spellings(value).find((way) => shown.includes(way))?.length ?? 0),
      0,
    ),
  );
  return records[scores.indexOf(Math.max(1, ...scores))];
}

const readDate = dateReader('');

function dayShownBy(node: DomNode): string | undefined {
  const exact = node.closest(({ attribs }) => 'datetime' in attribs)?.attribs.datetime;
  const text = exact ?? readText(node.dom, node);
  const language = languageOf(node.dom);
  return text.length > LONGEST_DATE
    ? undefined
    : (dateWithin(text, language) ?? readDate(text, language))?.slice(0, 10);
}

function pairsOf(value: Value, rows: DomNode[], records: JsonObject[]): Pair[] {
  const own = rows.find((row) => row.contains(value.node));
  const some = [...new Set([own ?? [], rows.slice(0, MOST_ROWS)].flat())].sort((a, b) => a.order - b.order);
  const path = own && some.length > 1 ? pathToPart(some, value.node) : undefined;
  const flat = records.map((record) => new Map(flatEntries(record)));
  return some.flatMap((row) => {
    const node = row === own ? value.node : path && selectNodes(path, row)[0];
    const shown = node && textOfValue({ ...value, node });
    const fields = shown && recordShownBy(row, flat);
    return shown && fields ? { shown, day: dayShownBy(node), fields } : [];
  });
}

const timesOfUsual = (texts: string[]): number =>
  Math.max(0, ...[...groupBy(texts, String).values()].map(({ length }) => length));

/** How many rows show a field: as it is, or with the same few signs or words around it in each. */
function agreementOf(name: string, pairs: Pair[], { node, attribute }: Value): number {
  const leftovers = pairs.flatMap(({ shown, day, fields }) => {
    const members = [fields.get(name) ?? []].flat();
    if (attribute)
      return members.some((one) => canonicalUrl(asText(one), node.dom.base) === canonicalUrl(shown)) ? '' : [];
    if (day && members.some((one) => readDate(asText(one).slice(0, LONGEST_DATE))?.startsWith(day))) return '';
    const text = comparable(shown);
    const cut = text.replace(/\s*(?:\.\.\.|…)$/, '');
    const ways = members.flatMap(spellings).sort((a, b) => b.length - a.length);
    if (ways.some((way) => way === text || (cut !== text && way.startsWith(cut)))) return '';
    const way = ways.find((one) => text.includes(one));
    return way === undefined || /\d/.test(text.replace(way, '')) ? [] : text.replace(way, '').replace(/s\b/g, '');
  });
  const areWords = leftovers.some((one) => /\p{L}{4}/u.test(one)) && new Set(pairs.map(({ shown }) => shown)).size < 2;
  // Of two fields that fit, the one that leaves less over is meant.
  return areWords ? 0 : timesOfUsual(leftovers) / pairs.length - (leftovers[0]?.length ?? 0) / 1000;
}

/** The fields of a text that is made of several, as "4.5 (12)" is of a rating and a count. */
function fieldsWithin(names: string[], pairs: Pair[]): string[] {
  let texts = pairs.map(({ shown }) => comparable(shown));
  const lengthOf = (name: string): number => sum(pairs.map(({ fields }) => asText(fields.get(name) ?? '').length));
  const found = names
    .toSorted((a, b) => lengthOf(b) - lengthOf(a))
    .filter((name) => {
      const rest = texts.map((text, row) => {
        const ways = spellings(pairs[row]?.fields.get(name) ?? null).map(escapedForRegExp);
        return ways.length > 0
          ? text.replace(new RegExp(`(?<![\\p{L}\\d.])(?:${ways.join('|')})(?!\\.?\\d)`, 'u'), '')
          : text;
      });
      const isShown = rest.filter((text, row) => text !== texts[row]).length >= pairs.length * LEAST_AGREEMENT;
      if (isShown) texts = rest;
      return isShown;
    });
  return timesOfUsual(texts) >= pairs.length * LEAST_AGREEMENT && found.length > 1 ? found : [];
}

/** The sources of the columns that have a value. `rows` are the elements that show the records; for one thing, its page. */
export function sourcesFor(value: Value, rows: DomNode[], records: JsonObject[], isData: boolean): string[] {
  const pairs = pairsOf(value, rows, records);
  const names = [...new Set(pairs.flatMap(({ fields }) => [...fields.keys()]))];
  const scores = names.map((name) => agreementOf(name, pairs, value));
  const whole = names[scores.indexOf(Math.max(LEAST_AGREEMENT - 0.05, ...scores))];
  if (whole !== undefined || !isData) return [whole ?? []].flat();
  const links = pairs.map(({ shown }) => shown);
  const pattern = value.attribute && linkPattern(records, links, value.node.dom.base);
  if (pattern && pattern.found.size >= links.length * LEAST_AGREEMENT) return [`link:${pattern.pattern} |> url`];
  const part = names.map((name) => partOfField(name, pairs)).find(Boolean);
  return part ? [part] : value.attribute ? [] : fieldsWithin(names, pairs);
}

/** A field with the stage that cuts from it what the rows show. */
function partOfField(name: string, pairs: Pair[]): string | undefined {
  const texts = pairs.map(({ fields }) => asText(fields.get(name) ?? ''));
  const at = pairs.findIndex(({ shown }, row) => texts[row]?.includes(shown));
  const pattern = at < 0 ? undefined : patternLike((pairs[at] as Pair).shown, texts[at] as string, texts);
  const hits = pairs.filter(
    ({ shown }, row) => pattern && new RegExp(pattern, 'u').exec(texts[row] ?? '')?.[1] === shown,
  );
  return hits.length >= pairs.length * LEAST_AGREEMENT && pattern ? `${name} |> regex:${pattern}` : undefined;
}

/** A source by which learning finds a value in the rows' markup. Its example stands nowhere else in them, if any does. */
export function exampleFor(value: Value, rows: DomNode[]): string {
  const some = rows.slice(0, MOST_ROWS);
  const path = pathToPart(some, value.node);
  const nodes = [value.node, ...some.flatMap((row) => (path ? selectNodes(path, row).slice(0, 1) : []))];
  const texts = nodes.map((node) =>
    value.attribute ? (node.attribs[value.attribute] ?? '') : readText(node.dom, node),
  );
  const rest = comparable(some.map((row) => readText(row.dom, row, (part) => nodes.includes(part))).join(' '));
  const usable = texts.map((text) => text.replace(/\s+/g, ' ')).filter((text) => text && !text.includes('|>'));
  const short = usable.filter(({ length }) => length <= LONGEST_EXAMPLE);
  const example = short.find((text) => !rest.includes(comparable(text))) ?? short[0] ?? usable[0];
  if (!example) throw new DowserError('That shows no value; click a text, a link or a picture.');
  return `like:${example}${value.attribute ? ' |> url' : ''}`;
}
