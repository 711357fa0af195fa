// Amounts of money, in any currency and way of writing.

import { escapedForRegExp } from '../../model/names.ts';
import { CURRENCY_SIGNS, SHARED_SIGNS } from '../../model/words/currencies.ts';

export interface Money {
  amount: number;
  /** As it is written. */
  sign: string;
  /** The text around it. */
  before: string;
  after: string;
}

/** Where a text stands, which tells whose dollar or crown it means. */
export interface Locale {
  base: string;
  language?: string;
}

const CODES = Intl.supportedValuesOf('currency');
const USUAL_CODES = new Set([CURRENCY_SIGNS, ...Object.values(SHARED_SIGNS)].flatMap(Object.values));
const SIGNS = [...Object.keys({ ...CURRENCY_SIGNS, ...SHARED_SIGNS }), ...CODES].sort((a, b) => b.length - a.length);
const SIGN = `(?:${SIGNS.map((sign) => escapedForRegExp(sign).replace(/(?<=[A-Z])(?=\\\$)/, ' ?')).join('|')}|\\p{Sc})\\.?`;
const AMOUNT = String.raw`\d{1,3}(?:[.,'’ ]\d{3}(?!\d))+(?:[.,]\d\d?(?!\d))?|\d{1,2}(?:,\d\d)+,\d{3}(?:\.\d\d)?|\d+(?:[.,]\d{1,3})?`;
const MONEY = new RegExp(
  `(?<![\\p{Ll}\\p{Lu}])(?<first>${SIGN}) ?(?<after>${AMOUNT})(?:[.,][-–]+)?|(?<![\\d.,])(?<before>${AMOUNT})(?:[.,:][-–]+)?(?: ?(?<last>${SIGN})(?![\\p{Ll}\\p{Lu}])(?<cents>\\d\\d(?![\\d.,]))?)`,
  'gu',
);

const RAISED_CENTS = new RegExp(
  `^((?:\\D{0,10}${SIGN} ?)?\\d+(?:[.,]\\d{3})*) ?[.,]? (\\d\\d)(?= ?(?:${SIGN}|\\*|/\\D+)?$)`,
  'u',
);

/** Joins cents that are drawn apart from the whole amount, in a text that is only that price. */
export const withCents = (text: string, mark = '.'): string => text.replace(RAISED_CENTS, `$1${mark}$2`);

const formatOf = (currency: string): Intl.NumberFormat =>
  new Intl.NumberFormat('en', { style: 'currency', currency, currencyDisplay: 'narrowSymbol' });
const decimalsByCode = new Map<string, number>();

/** How many decimals a currency has. Most have two. */
export function decimalsOf(code: string): number {
  if (!decimalsByCode.has(code))
    decimalsByCode.set(
      code,
      (CODES.includes(code) ? formatOf(code).resolvedOptions().maximumFractionDigits : undefined) ?? 2,
    );
  return decimalsByCode.get(code) as number;
}

/** Digits of any script as ours, and any space as a plain one. */
const plain = (text: string): string =>
  text
    .normalize('NFKC')
    .replace(/[\u0660-\u0669\u06f0-\u06f9]/g, (digit) => `${digit.charCodeAt(0) & 15}`)
    .replace(/٫/g, '.')
    .replace(/٬/g, ',')
    .replace(/[\u200e\u200f]/g, '')
    .replace(/\s+/g, ' ');

/** Money has no third decimal, so three digits after a mark are thousands. */
export function amountIn(digits: string, sign = ''): number {
  const decimals = decimalsOf(sign.slice(0, 3)) === 3 || /^0[.,]/.test(digits) ? /[.,](\d{1,3})$/ : /[.,](\d\d?)$/;
  return Number(`${digits.replace(decimals, '').replace(/\D/g, '')}.${decimals.exec(digits)?.[1] ?? 0}`);
}

export function moneyIn(given: string): Money[] {
  const text = /\d|[\u0660-\u06f9\uff10-\uff19]/.test(given) ? withCents(plain(given)) : '';
  return [...text.matchAll(MONEY)].map(({ groups: { first, last, before, after, cents } = {}, index, 0: whole }) => ({
    amount: amountIn(`${after ?? before}${cents ? `.${cents}` : ''}`, first ?? last),
    sign: (first ?? last ?? '').replace(/\.$| /g, ''),
    before: text.slice(0, index).trim(),
    after: text.slice(index + whole.length).trim(),
  }));
}

/** Many codes are words too, as in "TOP 10" and "PLZ 10115". Before a bare number, only the usual ones count. */
function pricesIn(text: string): Money[] {
  const [, code] = /\b([A-Z]{3}) ?\d+(?:\.\d)?(?![\d.,'’]| \d)/.exec(text) ?? [];
  return moneyIn(text).filter(({ sign, amount }) => sign !== code || (USUAL_CODES.has(code) && amount % 1 === 0));
}

/** Whether a text opens or ends with an amount of money. */
export const showsPrice = (text: string): boolean =>
  pricesIn(text).some(({ before, after }) => /^\D{0,6}$/.test(before) || /^\D{0,3}$/.test(after));

/** Whether a text is one price or a range of them, with at most a word on either side. */
export function isPrice(text: string): boolean {
  const [first, last = first, third] = pricesIn(text);
  if (!first || !last || third || (last !== first && !/^[-–]/.test(first.after))) return false;
  const after = withoutCurrency(last.after);
  return /^(?:\p{L}{1,6}:?)?$/u.test(first.before) && /^(?:\*|\/ ?\p{L}+|\p{L}{1,5}\.?)?$/u.test(after);
}

const AROUND_NUMBER = new RegExp(`^(?:[A-Z]{1,3}\\p{Sc}|${SIGN}) ?| ?${SIGN}(?: ${SIGN})?$`, 'gu');

export const withoutCurrency = (text: string): string => text.replace(AROUND_NUMBER, '');

/** A price as data states it: a number, a machine's digits, or a person's. Undefined if it is none. */
export function statedAmount(value: unknown): number | undefined {
  const text = plain(`${value ?? ''}`).trim();
  if (/^\d+(?:\.\d+)?$/.test(text)) return Number(text);
  const [digits] = new RegExp(`^(?:${AMOUNT})(?=[.,][-–]+$|$)`).exec(text) ?? [];
  return digits ? amountIn(digits) : moneyIn(text)[0]?.amount;
}

function regionsOf({ base, language }: Locale): string[] {
  const [tag] = /^[a-z]{2,3}(?:-[a-z]{2}\b)?/i.exec(language?.replace('_', '-') ?? '') ?? [];
  const ofHost = /^\w+:\/\/[^/?#]*\.([a-z]{2})(?::\d+)?(?:[/?#]|$)/.exec(base)?.[1];
  // Some countries' domains are sold to all, and many sites say "en-US" wherever they are.
  const isNational = ofHost && (ofHost !== 'co' || /\.com\.co\b/.test(base));
  return [isNational && ofHost.toUpperCase(), tag && new Intl.Locale(tag).maximize().region].flatMap(
    (region) => region || [],
  );
}

/** The ISO 4217 code of a sign; undefined if nothing tells. */
export function currencyOf(sign: string, locale: Locale): string | undefined {
  if (CODES.includes(sign.toUpperCase())) return sign.toUpperCase();
  const shared = Object.hasOwn(SHARED_SIGNS, sign) ? SHARED_SIGNS[sign] : undefined;
  if (!shared) return Object.hasOwn(CURRENCY_SIGNS, sign) ? CURRENCY_SIGNS[sign] : undefined;
  return [...regionsOf(locale), '*'].map((region) => shared[region]).find(Boolean);
}

/** Whether a sign may stand for this currency. */
export function mayMean(sign: string, code: string): boolean {
  const symbol =
    formatOf(code)
      .formatToParts(0)
      .find(({ type }) => type === 'currency')?.value ?? '';
  const shared = Object.hasOwn(SHARED_SIGNS, sign) ? Object.values(SHARED_SIGNS[sign] ?? {}) : [];
  return symbol.includes(sign) || shared.includes(code) || currencyOf(sign, { base: '' }) === code;
}
