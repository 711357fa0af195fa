import { RecordReader } from '../../extract/records.ts';
import { Refiner } from '../../extract/shape/refine.ts';
import { markupSelectorOf, type RecordsSpec } from '../../extract/spec.ts';
import type { Context } from '../../harvest/context.ts';
import { stuck } from '../../harvest/ending.ts';
import { Tally } from '../../harvest/tally.ts';
import { DowserError } from '../../model/errors.ts';
import { asText, flatEntries, type JsonObject } from '../../model/json.ts';
import { fieldAt } from '../../model/path.ts';
import { labelOf, leavesOf, withValues } from '../../model/request-tree.ts';
import { Choice } from '../../network-sniffer/ranking/choice.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { printOf } from '../../run/expectations.ts';
import { follow } from '../../run/follow.ts';
import { queryPrintOf, scopeOf } from '../../run/report.ts';
import { learn } from '../learn.ts';
import { type Alignment, align, type Columns } from './align.ts';
import { candidatesFor, type Refit, refit } from './refit.ts';

/** What is known of the list as it was. */
export interface LastRun {
  /** The last run's records. */
  records: JsonObject[];
  count: number | undefined;
  /** The last run had other inputs than the recipe's own, so its records are not those of the recipe's page. */
  isVariant: boolean;
  /** The recipe's selectors still match; it is the rest that does not work. */
  stillReads: boolean;
  /** The fields that far fewer records have than before. */
  thinned: string[];
}

export interface Healed extends Pick<Refit, 'moved'> {
  /** What was learned, with the records in their old shape. */
  recipe: Recipe;
  evidence: string;
}

const FIRST_SAMPLE = 60;
const LARGEST_SAMPLE = 2000;
const MOST_GROWTH = 3;

function columnsOf(records: JsonObject[], names: string[]): Columns {
  return new Map(names.map((name) => [name, records.map((record) => printOf(fieldAt(record, name)))]));
}

function namesIn(records: JsonObject[]): string[] {
  return [...new Set(records.slice(0, 200).flatMap((record) => flatEntries(record).map(([name]) => name)))].filter(
    (name) => !name.startsWith('_'),
  );
}

/** The old list as columns: from the last run, else from the recipe's fingerprint if the query is still the one that gave it. */
function oldColumns(old: Recipe, { records, isVariant }: LastRun): Columns | undefined {
  const { query, fields = {} } = old.fingerprint ?? {};
  const prints = query === queryPrintOf(old) ? Object.entries(fields).filter(([, text]) => text !== '') : [];
  const printed =
    prints.length > 0
      ? new Map(prints.map(([name, text]) => [name, text.split(' ').map((one) => (one === '.' ? undefined : one))]))
      : undefined;
  if (records.length === 0 || ((isVariant || old.each || old.area) && printed)) return printed;
  const own = old.records.fields
    ? Object.keys(old.records.fields)
    : namesIn(records).filter((name) => !old.details || name in fields);
  // A table holds a nested field as several columns, which no single value equals.
  return columnsOf(
    records,
    own.filter((name) => records.some((record) => printOf(fieldAt(record, name)))),
  );
}

async function sampleOf(
  recipe: Recipe,
  context: Context,
  size: number,
): Promise<{ records: JsonObject[]; total: number | undefined; isAll: boolean }> {
  const [tally, refiner, records] = [new Tally(recipe.key), new Refiner(recipe.records), [] as JsonObject[]];
  const batches = follow({ recipe }, { ...context, pages: undefined }, tally);
  try {
    for (let step = await batches.next(); ; step = await batches.next()) {
      if (step.done && step.value.error && records.length === 0) throw step.value.error;
      if (!step.done)
        records.push(...step.value.slice(0, size).flatMap((record) => refiner.refine(record, recipe.page)));
      if (step.done || records.length >= size) return { records, total: tally.expected, isAll: step.done === true };
    }
  } finally {
    await batches.return(stuck('stopped'));
  }
}

function compiles(spec: RecordsSpec): boolean {
  try {
    return Boolean([new RecordReader(spec), new Refiner(spec)]);
  } catch {
    return false;
  }
}

/** Reads more of a list until the old records turn up in it, since its order may have changed too. */
async function recognise(
  trial: Recipe,
  names: (records: JsonObject[]) => string[],
  old: Recipe,
  before: Columns,
  past: LastRun,
  context: Context,
): Promise<(Alignment & { now: Columns }) | undefined> {
  for (const size of [FIRST_SAMPLE, LARGEST_SAMPLE]) {
    const { records, total, isAll } = await sampleOf(trial, context, size);
    const usual =
      past.isVariant || old.each || old.area || old.records.keep
        ? undefined
        : (past.count ?? (old.expect?.atLeast && old.expect.atLeast * 2));
    // A list that has lost its filter holds the old records too.
    if (usual && usual >= 10 && (total ?? records.length) > usual * MOST_GROWTH) return undefined;
    const now = columnsOf(records, names(records));
    const found = align(before, now, old.records.keep !== undefined);
    if (found || isAll) return found && { ...found, now };
  }
  return undefined;
}

async function healedFrom(learned: Recipe, old: Recipe, past: LastRun, context: Context): Promise<Healed | string> {
  const before = oldColumns(old, past);
  const evidenceOf = ({ shared }: Alignment): string => `${shared} of its records are those of the last run`;
  const asItWas = {
    ...learned,
    records: markupSelectorOf(old.records) ? old.records : { ...old.records, path: learned.records.path },
  };
  const isSameKind = markupSelectorOf(old.records)
    ? past.stillReads && learned.source === old.source
    : markupSelectorOf(learned.records) === undefined;
  if (isSameKind && past.thinned.length === 0) {
    const { records } = await sampleOf(asItWas, context, FIRST_SAMPLE);
    const wanted = [
      ...new Set([...(old.expect?.fields ?? []), ...Object.keys(old.records.fields ?? {}), ...(before?.keys() ?? [])]),
    ].filter((name) => !old.records.optional?.includes(name));
    const hasFields =
      wanted.length > 0 && wanted.every((name) => records.some((record) => printOf(fieldAt(record, name))));
    if (hasFields && !before && !old.fingerprint)
      return { recipe: asItWas, moved: [], evidence: 'it has the fields that the recipe names' };
    const found =
      hasFields && before && (await recognise(asItWas, () => [...before.keys()], old, before, past, context));
    // A name that has passed to another field shows as a match under the wrong name.
    if (found && [...found.matches].every(([field, names]) => names.includes(field)))
      return { recipe: asItWas, moved: [], evidence: evidenceOf(found) };
  }
  if (!before) return 'there is no earlier run to compare the new list with; give the same --state or -o as then';
  if (old.records.explode || old.records.regex)
    return 'its fields have changed, and "explode" or "regex" hides which is which';
  const { records: raw } = await sampleOf(
    { ...learned, records: { ...learned.records, pick: old.records.pick } },
    context,
    FIRST_SAMPLE,
  );
  const base = {
    ...learned.records,
    pick: old.records.pick,
    rest: undefined,
    optional: undefined,
    fallback: undefined,
  };
  const candidates = candidatesFor(old.records, learned.records, raw).filter(({ expression }) =>
    compiles({ ...base, fields: { one: expression } }),
  );
  // A field's type changes its values, so each candidate is tried with each type that the recipe uses.
  const types = ['', ...new Set(Object.values(old.records.types ?? {}))];
  const fields = candidates.flatMap(({ expression }, index) =>
    types.flatMap((type) =>
      type && typeof expression !== 'string'
        ? []
        : [[`${index} ${type}`.replaceAll('.', ''), type ? `${expression} |> ${type}` : expression] as const],
    ),
  );
  const trial = { ...learned, records: { ...base, fields: Object.fromEntries(fields) } };
  const found = await recognise(trial, () => fields.map(([name]) => name), old, before, past, context);
  if (!found) return 'the list that the page shows now is not recognisably the same';
  const indexOf = (name: string): string => name.split(' ')[0] as string;
  const filled = new Set(
    [...found.now].filter(([, values]) => values.some(Boolean)).map(([name]) => Number(indexOf(name))),
  );
  const matches = new Map([...found.matches].map(([field, names]) => [field, names.map(indexOf)]));
  const names = old.records.fields ? Object.keys(old.records.fields) : [...before.keys()];
  const { records, moved, lost } = refit(old.records, learned.records, names, candidates, filled, {
    ...found,
    matches,
  });
  const missed = lost.filter(
    (name) =>
      old.records.fields ||
      [...past.thinned, ...(old.expect?.fields ?? []), ...(old.expect?.required ?? [])].includes(name),
  );
  if (missed.length > 0)
    return `nothing in the list holds the values of ${missed.join(', ')} any more; if that is right, take it out of the recipe`;
  return { recipe: { ...learned, records: records as Recipe['records'] }, moved, evidence: evidenceOf(found) };
}

/** The new request with the old one's filters, which the user may have edited. */
function withOldFilters(learned: Recipe, old: Recipe): Recipe | undefined {
  if (!learned.request || !old.request || learned.browser || old.fingerprint?.query === queryPrintOf(old))
    return undefined;
  const filters = new Map(Object.entries(scopeOf(old)).map(([name, value]) => [labelOf(name), value]));
  const edits = leavesOf({ ...learned.request, headers: {} }).flatMap(({ at, value }): [string, string][] => {
    const filter = filters.get(labelOf(at));
    return filter !== undefined && filter !== asText(value) ? [[at, filter]] : [];
  });
  return edits.length > 0 && !learned.first ? { ...learned, request: withValues(learned.request, edits) } : undefined;
}

/** Learns a recipe's page again. Gives the cure, or why there is none. */
export async function relearn(old: Recipe, past: LastRun, context: Context): Promise<Healed | string> {
  const title = Object.values(past.isVariant ? {} : (past.records[0] ?? {})).find(
    (value) => typeof value === 'string' && /^\p{L}.{5,80}$/u.test(value) && !value.includes('://'),
  );
  let cause: string | undefined;
  // The list may not be the page's main one.
  for (const want of [undefined, ...(typeof title === 'string' ? [title] : [])]) {
    try {
      const { plan } = await learn(
        old.page,
        { ...context, pages: undefined },
        new Choice(want, {}, { markupOnly: old.source === 'dom', one: old.one }),
      );
      if (!plan) throw new DowserError('the page says that its list is empty');
      const edited = withOldFilters(plan.recipe, old);
      for (const learned of edited ? [edited, plan.recipe] : [plan.recipe]) {
        const healed = await healedFrom(learned, old, past, context);
        if (typeof healed !== 'string') return healed;
        cause ??= healed;
      }
    } catch (error) {
      if (!(error instanceof DowserError) || context.gate.signal.aborted) throw error;
      return cause ?? error.message.replace(/\.$/, '');
    }
  }
  return cause as string;
}
