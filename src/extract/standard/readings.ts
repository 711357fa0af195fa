// The ways in which one of a site's fields could be read as a standard one, and the reading of a whole mapping.

import { asText, type Json, type JsonObject, objectFrom } from '../../model/json.ts';
import { type Kind, STANDARD_FIELDS } from '../../model/kinds.ts';
import { fieldAt } from '../../model/path.ts';
import { CENTS_NAME, DECIMALS_NAME, SOLD_OUT_NAME } from '../../model/words/standard-names.ts';
import { compileField } from '../selectors/fields.ts';
import { isDayFirst } from '../shape/dates.ts';
import { decimalsOf, type Locale } from '../shape/money.ts';
import type { SourceField } from './source-fields.ts';

/** For each standard field that the site has, the expression that gives it. */
export type Mapping = Record<string, string>;

const LISTS = /^(?:images|ingredients|steps)$/;
const HTML = /<\/(?:p|div|li|a|b|strong|em|span)>|<br|&(?:#\d+|amp|nbsp);/i;
const ADDRESS = /^\S*[/?]\S*$|^\S+\.\w{3,4}$/;
const NUMERIC_DATE = /\b(\d\d?)[/-](\d\d?)[/-]\d{4}\b/;

/** One date such as 25/03/2026 says how all of its column are written. Without one, the page's language may. */
export function orderOf(texts: string[], language: string | undefined): string {
  const dates = texts.map((text) => NUMERIC_DATE.exec(text)).filter((parts) => parts !== null);
  const [hasLateDay, hasLateMonth] = [1, 2].map((at) => dates.some((parts) => Number(parts[at]) > 12));
  const dayFirst = hasLateDay === hasLateMonth ? isDayFirst(language) : hasLateDay;
  return dates.length === 0 || dayFirst === undefined ? '' : dayFirst ? ':day-first' : ':month-first';
}

function forAmount(name: string, { words, values, path }: SourceField, fields: SourceField[]): string[][] {
  const texts = values.map(asText);
  const named = fields.filter(({ head }) => !head.startsWith('$'));
  const isBeside = (other: SourceField): boolean => other.path.slice(0, -1).every((step, at) => step === path[at]);
  const nearest = (pattern: RegExp): SourceField | undefined =>
    named.filter((one) => pattern.test(one.words) && isBeside(one)).sort((a, b) => b.path.length - a.path.length)[0];
  const decimals = nearest(DECIMALS_NAME);
  const code = nearest(/\bcurrency(?: code)?$/);
  const minor =
    decimals ?? (code?.values.some((one) => decimalsOf(asText(one).toUpperCase()) !== 2) ? code : undefined);
  const units = texts.every((text) => /^\d+$/.test(text))
    ? ['amount', minor ? `amount:minor=${minor.head}` : 'amount:cents']
    : ['amount'];
  // Shops write 0 for no former price.
  const filter = name === 'old_price' && texts.some((text) => !/[1-9]/.test(text)) ? ['keep:[1-9]'] : [];
  return (decimals || CENTS_NAME.test(words) ? units.toReversed() : units).map((stage) => [...filter, stage]);
}

function forText(name: string, { values }: SourceField): string[][] {
  if (values.some((value) => typeof value === 'boolean')) return [];
  if (values.some((value) => HTML.test(asText(value)))) return [['xpath:.']];
  if (values.every((value) => typeof value === 'string')) return [[]];
  // A number where a name is due is the id of a company or a place.
  return /^(?:sku|gtin|salary|yield)$/.test(name) ? [['text']] : [];
}

/** The stages for each reading, the likeliest first. */
function stagesFor(name: string, field: SourceField, fields: SourceField[], language?: string): string[][] {
  const texts = field.values.map(asText);
  if (name.endsWith('price')) return forAmount(name, field, fields);
  if (/^(?:date|start|end)$/.test(name)) return [[`find-date${orderOf(texts, language)}`]];
  if (name === 'currency') return [['currency']];
  if (name === 'availability') return [[SOLD_OUT_NAME.test(field.words) ? 'availability:sold-out' : 'availability']];
  if (!/^(?:url|images?)$/.test(name)) return forText(name, field);
  return texts.every((text) => ADDRESS.test(text)) ? [['url']] : [];
}

export function readingsOf(name: string, field: SourceField, fields: SourceField[], language?: string): string[] {
  const isJoined = field.isList && /^(?:author|location)$/.test(name);
  const last = LISTS.test(name) ? ['all'] : isJoined ? [`join:${name === 'author' ? ',' : ';'}\\s`] : [];
  return stagesFor(name, field, fields, language).map((stages) => [field.head, ...stages, ...last].join(' |> '));
}

/** What the site does not give is null. */
export function compileMapped(name: string, expression: string): (record: JsonObject, locale: Locale) => Json {
  const read = compileField(name, expression, 'jsonpath', { isName: (head) => !head.startsWith('$') });
  return (record, locale) => {
    const value = read(record, { ...locale, taken: [], misfits: [], named: (head) => fieldAt(record, head) });
    const filled = [value].flat().filter((one) => one !== null && one !== '');
    return filled.length === 0 ? null : Array.isArray(value) ? filled : value;
  };
}

/** Gives a record's standard fields. Those that Dowser added, such as `_part`, stay. */
export function compileMapping(kind: Kind, mapping: Mapping): (record: JsonObject, locale: Locale) => JsonObject {
  const names = [...new Set([...STANDARD_FIELDS[kind], ...Object.keys(mapping)])];
  const readers = names.map((name) => [name, mapping[name] ? compileMapped(name, mapping[name]) : undefined] as const);
  return (record, locale) =>
    objectFrom([
      ...readers.map(([name, read]): [string, Json] => [name, read?.(record, locale) ?? null]),
      ...Object.entries(record).filter(([name]) => /^_(?:part|input|url|source)\b/.test(name)),
    ]);
}
