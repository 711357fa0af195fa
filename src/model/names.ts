import { rememberedByText } from './remembered.ts';

const LONGEST_NAME = 200;

/** A key, class or parameter name as lower-case words: `nbHits` and `nb_hits` give `nb hits`. */
export function wordsOf(name: string): string {
  return name.length <= LONGEST_NAME ? wordsOfName(name) : splitWords(name);
}

/** Every page of a site has the same classes. */
const wordsOfName = rememberedByText(splitWords);

function splitWords(name: string): string {
  return name
    .replace(/(\p{Ll}|\d)(\p{Lu})/gu, '$1 $2')
    .replace(/[^\p{L}\p{N}]+/gu, ' ')
    .trim()
    .toLowerCase();
}

/** Text as it is compared: case, spacing and thousands marks make no difference. */
export function comparable(text: string): string {
  return text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/\s+/g, ' ')
    .replace(/(?<=\d)[, ](?=\d{3}(?!\d))/g, '')
    .trim();
}

export function escapedForRegExp(text: string): string {
  return text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
}

/** A test for dotted names, in which `*` stands for anything. A field's members pass with it. */
export function ignoring(names: string[]): (name: string) => boolean {
  const patterns = names.map((name) => name.split('*').map(escapedForRegExp).join('.*'));
  const pattern = new RegExp(`^(?:${patterns.join('|') || '(?!)'})(?:\\.|$)`);
  return (name) => pattern.test(name);
}

/** The name itself, or the first of `name_2`, `name_3` and so on that is not taken. */
export function unusedName(base: string, taken: { has(name: string): boolean }): string {
  let name = base;
  for (let number = 2; taken.has(name); number++) name = `${base}_${number}`;
  return name;
}

export function distinctNames(names: string[]): string[] {
  const used = new Set<string>();
  return names.map((name, index) => {
    let distinct = name || `column_${index + 1}`;
    for (let number = 2; used.has(distinct); number++) distinct = `${name || 'column'}_${number}`;
    used.add(distinct);
    return distinct;
  });
}

/** Whether a label is a letter of an index in any alphabet, or stands for its digits and signs. */
export const isLetterLabel = (label: string): boolean => /^(?:\p{L}\p{M}*|[#\d]|0 ?[-–] ?9|123)$/u.test(label);

/** The columns in one option's text. A comma within a stage, as in `number:,`, is the stage's. */
export function splitColumns(text: string): string[] {
  const entries = text.match(/(?:\\.|(?<=\|>\s*(?:number(?:-or-null)?|join|split):),|\{\d+,\d*\}|[^,])+/gs) ?? [];
  return entries.map((entry) => entry.trim()).filter(Boolean);
}

export const quotedAll = (want: string[]): string => want.map((one) => `"${one}"`).join(' and ');

/** A backslash takes the meaning from a comma or an equals sign in a name. */
export const escapedName = (name: string): string => name.replace(/[\\,=]|^-/g, '\\$&');
