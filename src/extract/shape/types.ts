import { UsageError } from '../../model/errors.ts';
import { asText, ExactNumber, type Json, numberFrom } from '../../model/json.ts';
import { NO_WORD, YES_WORD } from '../../model/words/vocabulary.ts';
import { fold } from '../formats/dom.ts';
import { dateReader } from './dates.ts';

/** Gives a value in its type: null for a blank, and undefined if it does not fit. */
export type Converter = (value: Json, base: string) => Json | undefined;

const CODES = Intl.supportedValuesOf('currency').join('|');
const CURRENCY = new RegExp(
  String.raw`^(?:[A-Z]{0,3}\p{Sc}|${CODES}|kr\.?|Fr\.|Rs\.?|Rp) ?| ?(?:\p{Sc}|${CODES}|kr\.?|zł|Kč|Ft|lei|руб\.?|грн|円|元|원|%)$`,
  'gu',
);

function numberReader(decimalMark: string): (text: string) => Json | undefined {
  if (!/^[.,]?$/.test(decimalMark))
    throw new UsageError(
      `The type number:${decimalMark} is not known; write "number", or "number:," for a decimal comma.`,
    );
  const [point, group] = decimalMark === ',' ? [',', "[. '’]"] : ['\\.', "[, '’]"];
  // Thousands marks count only in their proper places, or "1,5" would pass for fifteen.
  const form = new RegExp(
    `^(\\d*|[1-9]\\d{0,2}(?:${group}\\d{3})+|[1-9]\\d?(?:,\\d\\d)+,\\d{3})(?:${point}(\\d+|[-–]{1,2}))?(e[+-]?\\d+)?$`,
    'i',
  );
  return (text) => {
    const inBrackets = /^\((.*)\)$/.exec(text)?.[1];
    const [, before = '', unsigned = ''] = /^([-−+]?) ?(.*)$/s.exec(inBrackets ?? text) ?? [];
    const [, after = '', digits = ''] = /^([-−+]?)(.*)$/s.exec(unsigned.replace(CURRENCY, '')) ?? [];
    const [, whole, fraction = '', exponent = ''] = form.exec(digits) ?? [];
    if (whole === undefined || !/\d/.test(whole + fraction) || (before && after)) return undefined;
    const sign = inBrackets || /[-−]/.test(before + after) ? '-' : '';
    return numberFrom(
      `${sign}${whole.replace(/\D/g, '').replace(/^0+/, '') || 0}${/\d/.test(fraction) ? `.${fraction}` : ''}${exponent}`,
    );
  };
}

const READERS: Record<string, (argument: string) => (text: string, base: string) => Json | undefined> = {
  number: numberReader,
  date: dateReader,
  boolean: () => (text) => (YES_WORD.test(text) ? true : NO_WORD.test(text) ? false : undefined),
  url: () => (text, base) =>
    URL.canParse(text, base || undefined) ? new URL(text, base || undefined).href : undefined,
};

export function isTypeName(name: string): boolean {
  return Object.hasOwn(READERS, name);
}

/** `number`, `number:,`, `date`, `date:FORMAT`, `boolean` or `url`. */
export function converterFor(type: string): Converter {
  const [, name = '', argument = ''] = /^([^:]*):?(.*)$/s.exec(type.trim()) ?? [];
  const read = isTypeName(name) ? READERS[name]?.(argument) : undefined;
  if (!read) throw new UsageError(`There is no type "${name}"; choose ${Object.keys(READERS).join(', ')}.`);
  return (value, base) => {
    if (name === 'number' && (typeof value === 'number' || value instanceof ExactNumber)) return value;
    const text = fold(asText(value ?? '')).trim();
    return text === '' ? null : read(text, base);
  };
}
