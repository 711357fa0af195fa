// Gives newly learned records the shape that the old ones had.

import { RecordReader } from '../../extract/records.ts';
import type { FieldSpec } from '../../extract/selectors/fields.ts';
import { nestedFields } from '../../extract/selectors/fields.ts';
import { Refiner } from '../../extract/shape/refine.ts';
import type { RecordsSpec } from '../../extract/spec.ts';
import { markupSelectorOf } from '../../extract/spec.ts';
import type { JsonObject } from '../../model/json.ts';
import { entriesOf, isObject } from '../../model/json.ts';
import { formatPath } from '../../model/path.ts';
import type { NewField } from './match-fields.ts';
import { columnOf, columnsIn, findFields, movedIn, pairRows } from './match-fields.ts';

/** One way to get a field from the new records. */
export interface FieldOption {
  /** Its dotted name in the new records. */
  name: string;
  expression: FieldSpec;
}

const MOST_LEAVES = 300;

const isMarkup = (spec: RecordsSpec): boolean => markupSelectorOf(spec) !== undefined;

function pathsIn(record: JsonObject, path: string[] = []): string[][] {
  return entriesOf(record).flatMap(([key, value]) =>
    isObject(value) && Object.keys(value).length > 0 ? pathsIn(value, [...path, key]) : [[...path, key]],
  );
}

/** What an expression does to the value that it selects. */
export const stagesOf = (field: FieldSpec): string =>
  typeof field === 'string' ? (/\s+\|>.*/s.exec(field)?.[0] ?? '') : '';

/** A field as it must be written once the records are no longer selected by CSS. */
export function namingItsLanguage(field: FieldSpec, { css }: RecordsSpec): FieldSpec {
  if (css === undefined) return field;
  if (typeof field === 'string') return /^(?:css|xpath|regex):|^\.(?: |$)/.test(field) ? field : `css:${field}`;
  const fields = Object.entries(field.fields).map(([name, inner]) => [name, namingItsLanguage(inner, { css })]);
  return {
    select: field.select && (namingItsLanguage(field.select, { css }) as string),
    fields: Object.fromEntries(fields),
  };
}

function compiles(spec: RecordsSpec): boolean {
  try {
    return Boolean([new RecordReader(spec), new Refiner(spec)]);
  } catch {
    return false;
  }
}

/** The old fields, every value that the new records offer, and the same through each of the old fields' stages. */
export function optionsFor(old: RecordsSpec, learned: RecordsSpec, sample: JsonObject[]): FieldOption[] {
  const paths = new Map(sample.flatMap((record) => pathsIn(record)).map((path) => [path.join('.'), formatPath(path)]));
  const leaves = [...paths].slice(0, MOST_LEAVES).map(([name, path]) => [name, isMarkup(learned) ? name : path]);
  const own = isMarkup(learned) && learned.fields ? Object.entries(learned.fields) : leaves;
  // The stages that learning wrote belong to the place where the value was.
  const ofUser = (field: FieldSpec): string => {
    const learnedAs = Object.values(old.known ?? {}).find((one) => `${field} `.startsWith(`${one} `));
    return learnedAs === undefined ? stagesOf(field) : `${field}`.slice(learnedAs.length);
  };
  const stages = new Set(['', ...Object.values(old.fields ?? {}).map(ofUser)]);
  if (isMarkup(learned) && !isMarkup(old)) stages.add(' |> number');
  const kept = Object.entries((isMarkup(learned) === isMarkup(old) && !old.rename && old.fields) || {});
  return [
    ...kept.map(([name, field]) => ({ name, expression: namingItsLanguage(field, old) })),
    ...[...stages].flatMap((stage) => own.map(([name = '', field]) => ({ name, expression: `${field}${stage}` }))),
  ].filter(({ expression }) => compiles({ ...learned, fields: { one: expression } }));
}

/** A spec that reads all the options at once, each as the field of its number. */
export function specOfOptions(learned: RecordsSpec, options: FieldOption[]): RecordsSpec {
  const fields = Object.fromEntries(options.map(({ expression }, index) => [`f${index}`, expression]));
  return { ...learned, optional: undefined, fallback: undefined, fields };
}

/** The options with the values that such a spec gave for them. */
export function withValuesOf<T extends FieldOption>(options: T[], records: JsonObject[]): (T & NewField)[] {
  return options.map((option, index) => ({ ...option, values: columnOf(records, `f${index}`) }));
}

/** The `rename` setting that keeps the old names; undefined if no field has moved. */
export function renameFor(found: Map<string, { name: string }>): Record<string, string> | undefined {
  return movedIn(found).length > 0
    ? Object.fromEntries([...found].map(([field, { name }]) => [field, name]))
    : undefined;
}

/** The same for one list's records as two recipes give them; undefined too if they are not recognisably the same. */
export function renameBetween(before: JsonObject[], now: JsonObject[]): Record<string, string> | undefined {
  const ownOf = (records: JsonObject[]): NewField[] => columnsIn(records).filter(({ name }) => !name.startsWith('_'));
  const old = new Map(ownOf(before).map(({ name, values }) => [name, values]));
  const pairs = pairRows(old, ownOf(now), false);
  const found = pairs && findFields(old, ownOf(now), pairs);
  return typeof found === 'object' ? renameFor(found) : undefined;
}

/** Two renamings as one. */
const chained = (first: RecordsSpec['rename'], then: RecordsSpec['rename']): RecordsSpec['rename'] =>
  then ? Object.fromEntries(Object.entries(then).map(([to, from]) => [to, first?.[from] ?? from])) : first;

/** The new list's spec, with each old field taken from where it has been found. */
export function refit(old: RecordsSpec, learned: RecordsSpec, found: Map<string, FieldOption>): RecordsSpec {
  const { ignoreCase, literal } = old;
  const { fields: _, optional, rest, fallback, ...list } = learned;
  const base = { ...list, ignoreCase, literal };
  if (!old.fields && !isMarkup(learned))
    return { ...base, pick: old.pick, rename: chained(list.rename, renameFor(found)) };
  // An optional field that no record has today stays as it was.
  const own = Object.entries(old.fields ?? {}).map(([name, field]) => [name, found.get(name)?.expression ?? field]);
  // A new part goes to `rest`, unless the user has left some out, which are no longer told from new ones.
  const had = Object.values(old.fields ?? {});
  const isWhole = old.rest && learned.known && had.length >= Object.keys(old.known ?? {}).length;
  const isTaken = ([, field]: [string, string]): boolean => own.some(([, one]) => `${one} `.startsWith(`${field} `));
  return {
    ...base,
    fields: old.fields
      ? Object.fromEntries(own)
      : nestedFields([...found].map(([name, { expression }]) => [name, expression])),
    optional: old.optional && [...old.optional],
    known: isWhole ? Object.fromEntries(Object.entries(learned.known ?? {}).filter(isTaken)) : learned.known,
    rest: isMarkup(learned) ? old.rest : undefined,
    fallback: fallback?.xpath ? { xpath: fallback.xpath } : undefined,
  };
}
