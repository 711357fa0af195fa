// Giving a newly learned list the shape that the old recipe's records had.
import type { FieldSpec, FieldSpecs } from '../../extract/selectors/fields.ts';
import { markupSelectorOf, type RecordsSpec } from '../../extract/spec.ts';
import { entriesOf, isObject, type JsonObject } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';
import { formatPath } from '../../model/path.ts';
import type { Alignment } from './align.ts';

/** One way to get a field in the new list. */
export interface Candidate {
  /** Its dotted name in the new records, if it has one. */
  name: string;
  expression: FieldSpec;
}

export interface Refit {
  records: RecordsSpec;
  /** The old fields that are now taken from something of another name, and those that are nowhere. */
  moved: [field: string, from: string][];
  lost: string[];
}

const MOST_LEAVES = 300;

function leavesOf(record: JsonObject, path: string[] = []): string[][] {
  return entriesOf(record).flatMap(([key, value]) =>
    isObject(value) && Object.keys(value).length > 0 ? leavesOf(value, [...path, key]) : [[...path, key]],
  );
}

/** Every value that the new list offers, and the same through each of the old fields' stages. */
export function candidatesFor(old: RecordsSpec, learned: RecordsSpec, sample: JsonObject[]): Candidate[] {
  const isMarkup = markupSelectorOf(learned) !== undefined;
  const paths = new Map(sample.flatMap((record) => leavesOf(record)).map((path) => [path.join('.'), formatPath(path)]));
  const own =
    isMarkup && learned.fields
      ? Object.entries(learned.fields)
      : [...paths].slice(0, MOST_LEAVES).map(([name, path]) => [name, isMarkup ? name : path] as const);
  const stages = new Set([
    '',
    ...Object.values(old.fields ?? {}).map((field) =>
      typeof field === 'string' ? (/\s+\|>.*/s.exec(field)?.[0] ?? '') : '',
    ),
  ]);
  if (isMarkup && markupSelectorOf(old) === undefined) stages.add(' |> number');
  const isSameKind = isMarkup === (markupSelectorOf(old) !== undefined) && !old.rename;
  const inOwnLanguage = (field: FieldSpec): FieldSpec =>
    typeof field === 'string' && old.css !== undefined && !/^(?:css|xpath|regex):|^\.(?: |$)/.test(field)
      ? `css:${field}`
      : field;
  const kept = Object.entries(isSameKind ? (old.fields ?? {}) : {}).filter(
    ([, field]) => typeof field === 'string' || old.css === undefined,
  );
  return [
    ...kept.map(([name, field]) => ({ name, expression: inOwnLanguage(field) })),
    ...[...stages].flatMap((stage) => own.map(([name, field]) => ({ name, expression: `${field}${stage}` }))),
  ];
}

function nested(entries: [string, FieldSpec][]): FieldSpecs {
  const heads = new Set(entries.map(([name]) => name.split('.')[0] as string));
  return Object.fromEntries(
    [...heads].map((head) => {
      const inner = entries
        .filter(([name]) => name.startsWith(`${head}.`))
        .map(([name, field]): [string, FieldSpec] => [name.slice(head.length + 1), field]);
      return [head, entries.find(([name]) => name === head)?.[1] ?? { fields: nested(inner) }];
    }),
  );
}

/** `names` are the old fields; `filled` the candidates that gave a value. An alignment names a candidate by its index. */
export function refit(
  old: RecordsSpec,
  learned: RecordsSpec,
  names: string[],
  candidates: Candidate[],
  filled: Set<number>,
  { matches }: Alignment,
): Refit {
  const chosen = new Map<string, Candidate>();
  const isTaken = ({ name }: Candidate): boolean => [...chosen.values()].some((one) => one.name === name);
  const likeness = (field: string, { name }: Candidate): number =>
    (name === field ? 10 : 0) +
    wordsOf(name)
      .split(' ')
      .filter((word) => wordsOf(field).split(' ').includes(word)).length;
  // A field that still has its name goes first, so that no other takes its place by having the same values.
  const optionsFor = (field: string): Candidate[] =>
    (matches.get(field) ?? []).map((index) => candidates[Number(index)] as Candidate);
  const keepsName = (field: string): number => Number(optionsFor(field).some(({ name }) => name === field));
  for (const field of names.toSorted((a, b) => keepsName(b) - keepsName(a))) {
    const [best] = optionsFor(field)
      .filter((one) => old.fields || !isTaken(one))
      .sort((a, b) => likeness(field, b) - likeness(field, a) || Number(isTaken(a)) - Number(isTaken(b)));
    if (best) chosen.set(field, best);
  }
  // The values of a field such as a view count never agree, and only its name can tell.
  for (const field of names.filter((name) => !chosen.has(name) && !/^text(?:_\d+)?$/.test(name))) {
    const source = old.rename?.[field] ?? field;
    const namesake = candidates.find(
      (one, index) => [field, source].includes(one.name) && filled.has(index) && !isTaken(one),
    );
    if (namesake) chosen.set(field, namesake);
  }
  const found = names.flatMap((field): [string, Candidate][] =>
    chosen.has(field) ? [[field, chosen.get(field) as Candidate]] : [],
  );
  const moved = found
    .filter(([field, { name }]) => name !== field)
    .map(([field, { name }]): [string, string] => [field, name]);
  const { types, keep, ignoreCase, literal } = old;
  const { fields: _, optional, rest, fallback, ...list } = learned;
  const base = { ...list, types, keep, ignoreCase, literal };
  const lost = names.filter((field) => !chosen.has(field));
  if (!old.fields && markupSelectorOf(learned) === undefined)
    return {
      records: {
        ...base,
        pick: old.pick,
        rename: moved.length > 0 ? Object.fromEntries(found.map(([field, { name }]) => [field, name])) : undefined,
      },
      moved,
      lost,
    };
  const entries = found.map(([field, { expression }]): [string, FieldSpec] => [field, expression]);
  const unmatched = Object.entries(old.fields ?? {}).filter(
    ([field]) => !chosen.has(field) && old.optional?.includes(field),
  );
  const stillOptional = old.optional && [...old.optional];
  const fields = old.fields
    ? Object.fromEntries(
        [...entries, ...unmatched].sort(
          ([a], [b]) => Object.keys(old.fields ?? {}).indexOf(a) - Object.keys(old.fields ?? {}).indexOf(b),
        ),
      )
    : nested(entries);
  const isMarkup = markupSelectorOf(learned) !== undefined;
  return {
    records: {
      ...base,
      fields,
      optional: stillOptional,
      rest: isMarkup ? old.rest : undefined,
      fallback: fallback?.xpath ? { xpath: fallback.xpath } : undefined,
    },
    moved: moved.filter(([field]) => !isMarkup || old.fields === undefined || fields[field] !== old.fields[field]),
    lost: lost.filter((field) => !old.optional?.includes(field)),
  };
}
