// What a text looks like. This only names a column, and never changes a value.

import { isPrice } from '../../shape/money.ts';

const YEAR = String.raw`(?:19|20)\d\d`;
const MONTH = String.raw`(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?`;
const DAY = String.raw`\d\d?(?:st|nd|rd|th|er|\.)?`;
const DATES = [
  String.raw`${YEAR}[-./年] ?\d\d?[-./月] ?\d\d?|\d\d?[-./]\d\d?[-./](?:\d\d){1,2}(?![.\d])`,
  String.raw`${DAY}[ -](?:de |of )?\p{L}{3,10}\.?,?[ -](?:de )?${YEAR}|\p{L}{3,10}\.? ${DAY},? ${YEAR}`,
  String.raw`${MONTH}\s(?:${DAY}\b|${YEAR})|${DAY}\s?${MONTH}(?!\p{L})`,
  String.raw`(?:\d+|an?) ?\p{L}+(?:,? \d+ \p{L}+)? (?:ago|назад|geleden|sedan|temu|fa)$|(?:vor|il y a|hace|há) \d|\d+\p{L}{1,2}前`,
  '(?:yesterday|today|just now)\\b',
];

const VALUE_TYPES = {
  price: { test: isPrice },
  date: new RegExp(
    `^(?=[^]{5,45}$)(?:\\d\\d?:\\d\\d,?\\s)?(?:\\p{L}{2,10}\\.?,?\\s)?(?:${DATES.join('|')})(?:\\P{L}*\\p{L}{1,4}(?!\\p{L})){0,3}\\P{L}*$`,
    'iu',
  ),
  time: /^\d\d?:\d\d(?::\d\d)?(?: ?[AaPp]\.?[Mm]\.?)?(?: [A-Z]{1,3}T| UTC)?$/,
  email: /^[\w.+-]+@[\w-]+\.[\w.]+$/,
  phone: /^(?:\+|\(?0|\(\d{3}\)|\d{3}-\d{3}-)[\d ()./-]{4,16}\d$/,
  size: /^\d[\d.,]* ?(?:[KMGT]i?B?|bytes)$/i,
  number: /^[-+−#(]?\d[\d.,\s]*[%k]?\)?$/,
};

export type ValueType = keyof typeof VALUE_TYPES;

export function valueTypeOf(text: string): ValueType | undefined {
  return text.length > 60
    ? undefined
    : (Object.keys(VALUE_TYPES) as ValueType[]).find((name) => VALUE_TYPES[name].test(text));
}

export function shareOf<T>(all: T[], test: (one: T) => unknown): number {
  return all.length === 0 ? 0 : all.filter(test).length / all.length;
}

/** The type that most of these texts have. A dash stands for no value. */
export function commonValueType(texts: string[]): ValueType | undefined {
  const valueTypes = texts.filter((text) => /[\p{L}\p{N}]/u.test(text)).map(valueTypeOf);
  const common = [...new Set(valueTypes)].find(
    (valueType) => valueType && shareOf(valueTypes, (one) => one === valueType) >= 0.7,
  );
  const areSizes =
    valueTypes.includes('size') && valueTypes.every((valueType) => valueType === 'size' || valueType === 'number');
  return areSizes ? 'size' : common;
}

/** What else a column's values may show that they are. These give a name, and decide nothing about a column's role. */
const CONTENTS = {
  year: /^\(?(?:1[5-9]|20)\d\d\)?$/,
  discount: /^\(?(?:[-−]\d\d? ?%|\d\d? ?% ?off)\)?$/i,
  percent: /^\d[\d.,]* ?%$/,
  count: /^\(\d[\d.,]*k?\)$/,
  website: /^(?:https?:\/\/)?[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}(?:\/\S*)?$/,
  address:
    /^\d+\p{L}?,? .*\b(?:street|st|road|rd|avenue|ave|lane|drive|dr|way|boulevard|blvd|rue|place)\b|(?:stra(?:ß|ss)e|str\.|weg|gasse|straat|laan|gatan?|vej|katu) \d|^(?:calle|via|rua|ul\.) .*\d/iu,
  location: /^\p{Lu}[\p{L} .'-]+, [A-Z]{2}(?: \d{5})?$|^\d{4,5} \p{Lu}[\p{L}-]+$/u,
  code: /^(?=.*\d)(?=.*[A-Z])[A-Z\d]+(?:[-./][A-Z\d]+)*$/,
};

export function contentOf(texts: string[]): string | undefined {
  const short = texts.filter(Boolean).map((text) => text.slice(0, 200));
  return Object.entries(CONTENTS).find(([, pattern]) => shareOf(short, (text) => pattern.test(text)) >= 0.7)?.[0];
}

export const meanLength = (texts: string[]): number =>
  texts.reduce((sum, { length }) => sum + length, 0) / Math.max(1, texts.length);
