// Text with places for values, such as `/jobs/{id}-{title|slug}`.
import { escapedForRegExp } from './names.ts';

export type Lookup = (name: string) => string | undefined;

const words = (text: string): string[] => text.split(/[-_.,+~/ ]/).filter(Boolean);
const stem = (text: string): string => text.replace(/\.[a-z]{2,5}$/i, '');

const FORMS: Record<string, (text: string) => string | undefined> = {
  '': (text) => text,
  lower: (text) => text.toLowerCase(),
  upper: (text) => text.toUpperCase(),
  slug: (text) =>
    text
      .normalize('NFKD')
      .replace(/\p{M}|['’]/gu, '')
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, '-')
      .replace(/^-|-$/g, ''),
  stem,
  last: (text) => words(stem(text)).at(-1),
  first: (text) => words(text)[0],
  number: (text) => /\d+(?=\D*$)/.exec(text)?.[0],
  uuid: (text) => /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i.exec(text)?.[0],
};
export const ALL_FORMS = Object.keys(FORMS);

/** The forms that keep all of a value. */
export const WHOLE_FORMS = ['', 'lower', 'upper', 'slug'];

const PLACE = new RegExp(`\\{([\\p{L}\\p{N}_@$][^{}|"\\s]*)(?:\\|(${Object.keys(FORMS).join('|')}))?\\}`, 'gu');

export function namesIn(pattern: string): string[] {
  return [...pattern.matchAll(PLACE)].map(([, name]) => name as string);
}

/** Undefined if a value is missing. */
export function filled(pattern: string, values: Lookup, encode = (text: string): string => text): string | undefined {
  let isWhole = true;
  const text = pattern.replace(PLACE, (_, name: string, form = '') => {
    const value = values(name);
    const formed = value === undefined ? undefined : FORMS[form]?.(value);
    isWhole &&= formed !== undefined;
    return encode(formed ?? '');
  });
  return isWhole ? text : undefined;
}

/** The patterns that would give a text from these values, the one that leaves least to chance first. */
export function patternsFor(
  text: string,
  values: [name: string, value: string][],
  forms = ALL_FORMS,
  encode = (one: string): string => one,
): string[] {
  const ways = forms.flatMap((form) =>
    values.flatMap(([name, value]) => {
      const formed = FORMS[form]?.(value);
      const place = `{${name}${form && `|${form}`}}`;
      if (!formed || namesIn(place).length !== 1 || !text.includes(encode(formed))) return [];
      // A number may follow a letter, as in `p123`, but must not be part of another number.
      const edge = /^\d+$/.test(formed) ? '\\d' : '[\\p{L}\\p{N}]';
      return {
        place,
        length: formed.length,
        finder: new RegExp(`\\{[^{}"\\s]*\\}|(?<!${edge})(${escapedForRegExp(encode(formed))})(?!${edge})`, 'gu'),
      };
    }),
  );
  const put = (pattern: string, { place, finder }: (typeof ways)[number]): string =>
    pattern.replace(finder, (whole, found) => (found ? place : whole));
  const longestFirst = ways.toSorted((a, b) => b.length - a.length).slice(0, 40);
  const all = longestFirst.flatMap((way) => [longestFirst.reduce(put, put(text, way)), put(text, way)]);
  const pairs = longestFirst
    .slice(0, 8)
    .flatMap((way, index, some) => some.slice(index + 1).map((other) => put(put(text, way), other)));
  const fixedLength = (pattern: string): number => pattern.replace(PLACE, '').length;
  return [...new Set([...all, ...pairs])]
    .filter((pattern) => pattern !== text)
    .sort((a, b) => fixedLength(a) - fixedLength(b));
}
