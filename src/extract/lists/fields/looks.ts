// What a text looks like. This only names a column, and never changes a value.

export const PRICE =
  /^\D{0,6}[$€£¥₹₽₩]\s?\d|\d\s?(?:[$€£¥₹₽₩円]|zł|kr|Kč|EUR|USD|GBP|CHF)\D{0,3}$|^(?:EUR|USD|GBP|CHF) \d/;

const CURRENCY = String.raw`(?:[A-Z]{0,3}\p{Sc}|EUR|USD|GBP|CHF|CAD|AUD|SEK|TL|Rs\.?|Rp|kr\.?|zł|Kč|Ft|lei|руб\.?|р\.|грн\.?|円|元|원)`;
const AMOUNT = String.raw`\d[\d.,'’\s]*[-–]?`;
const MONEY = `(?:${CURRENCY}\\s?${AMOUNT}(?:${CURRENCY})?|${AMOUNT}\\s?${CURRENCY})`;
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

const LOOKS = {
  price: new RegExp(
    `^(?:\\p{L}{1,6}:?\\s)?${MONEY}(?:\\s?[-–]\\s?${MONEY})?(?:\\s?\\*|\\s?/\\s?\\p{L}+|\\s\\p{L}{1,5}\\.?)?$`,
    'u',
  ),
  date: new RegExp(
    `^(?=[^]{5,45}$)(?:\\d\\d?:\\d\\d,?\\s)?(?:\\p{L}{2,10}\\.?,?\\s)?(?:${DATES.join('|')})(?:\\P{L}*\\p{L}{1,4}(?!\\p{L})){0,3}\\P{L}*$`,
    'iu',
  ),
  time: /^\d\d?:\d\d(?::\d\d)?(?: ?[ap]\.?m\.?)?$/i,
  email: /^[\w.+-]+@[\w-]+\.[\w.]+$/,
  phone: /^(?:\+|\(?0|\(\d{3}\)|\d{3}-\d{3}-)[\d ()./-]{4,16}\d$/,
  size: /^\d[\d.,]* ?(?:[KMGT]i?B?|bytes)$/i,
  number: /^[-+−#]?\d[\d.,\s]*[%k]?$/,
};

export type Look = keyof typeof LOOKS;

export function lookOf(text: string): Look | undefined {
  return text.length > 60 ? undefined : (Object.keys(LOOKS) as Look[]).find((name) => LOOKS[name].test(text));
}

export function shareOf<T>(all: T[], test: (one: T) => unknown): number {
  return all.length === 0 ? 0 : all.filter(test).length / all.length;
}

/** The look that most of these texts have. A dash stands for no value. */
export function commonLook(texts: string[]): Look | undefined {
  const looks = texts.filter((text) => /[\p{L}\p{N}]/u.test(text)).map(lookOf);
  const common = [...new Set(looks)].find((look) => look && shareOf(looks, (one) => one === look) >= 0.7);
  const areSizes = looks.includes('size') && looks.every((look) => look === 'size' || look === 'number');
  return areSizes ? 'size' : common;
}

export const meanLength = (texts: string[]): number =>
  texts.reduce((sum, { length }) => sum + length, 0) / Math.max(1, texts.length);

/** A price as a number, good enough to tell the higher of two. */
export function amountOf(price: string): number {
  const [digits = ''] = /\d[\d.,'’\s]*/.exec(price) ?? [];
  const [, whole = '', cents = ''] = /^(.*?)(?:[.,\s](\d\d?))?$/s.exec(digits.trim()) ?? [];
  return Number(`${whole.replace(/\D/g, '')}.${cents || 0}`);
}
