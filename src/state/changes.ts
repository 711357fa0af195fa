import { keyText, keyValues, type Recognition } from '../model/identity.ts';
import {
  asText,
  flatEntries,
  type Json,
  type JsonObject,
  objectFrom,
  parseJson,
  stringifyJson,
} from '../model/json.ts';
import { ignoring } from '../model/names.ts';
import type { Format } from '../output/formats.ts';
import { heldIn } from '../output/held.ts';
import type { Sql } from './database.ts';
import { pairRows, type RowMatcher } from './matching.ts';

export interface Comparison extends Recognition {
  /** The format of the table that the baseline came from, which holds no nesting and no types. */
  table: Format | undefined;
  /** The run has every record, so one that it lacks has been removed. */
  isWhole: boolean;
  at: string;
}

/** The state's table of this run's records, or of the baseline's. */
type Stored = 'records' | 'baseline';

const batchesOf = (sql: Sql, table: Stored): Iterable<[seq: number, json: string][]> =>
  sql.batches<[number, string]>(`SELECT seq, json FROM ${table} WHERE seq > ? ORDER BY seq`, 0);

export function* storedRows(sql: Sql, table: Stored): Generator<[seq: number, json: string]> {
  for (const rows of batchesOf(sql, table)) yield* rows;
}

export function* storedRecords(sql: Sql, table: Stored): Generator<JsonObject> {
  for (const [, json] of storedRows(sql, table)) yield parseJson(json) as JsonObject;
}

/** Each of this run's records, with the baseline's that it is paired with. */
function* withEarlier(sql: Sql, pairs: number[]): Generator<[now: string, old: string | null]> {
  const places = sql.rows<[number]>('SELECT seq FROM baseline ORDER BY seq').map(([seq]) => seq);
  const query = 'SELECT (SELECT json FROM baseline WHERE seq = value) FROM json_each(?)';
  let count = 0;
  for (const rows of batchesOf(sql, 'records')) {
    const earlier = sql.rows<[string | null]>(query, JSON.stringify(rows.map(() => places[pairs[count++] as number])));
    for (const [at, [, json]] of rows.entries()) yield [json, earlier[at]?.[0] ?? null];
  }
}

/** While rows keep their order, a number that only counts them says nothing that the added and removed ones do not. */
function haveOnlyShifted({ pairs, size, numbers }: RowMatcher): boolean {
  const paired = pairs.filter((row) => row >= 0);
  const rises = (some: number[]): boolean => some.every((one, at) => at === 0 || one > (some[at - 1] as number));
  // A database has its rows in the order in which they came.
  const old = paired.map((row) => numbers[row] as number);
  return paired.length < Math.max(pairs.length, size) && [paired, old, old.toReversed()].some(rises);
}

function* linesFor(
  sql: Sql,
  matcher: RowMatcher,
  { ignore = [], table, isWhole, at }: Comparison,
): Generator<JsonObject> {
  const { key, pairs, counters } = matcher;
  const isIgnored = ignoring(ignore);
  const numbering = haveOnlyShifted(matcher) ? counters.filter((name) => !key?.includes(name)) : [];
  const lineFor = (change: string, record: JsonObject): JsonObject => {
    const values = key && keyValues(record, key);
    const named = values && (values.length > 1 ? values : (values[0] as Json));
    return { change, key: named ?? keyText(record, undefined, isIgnored), at, record };
  };
  const isSpeltAlike = (name: string, old: string, now: string): boolean =>
    old === now || matcher.spelt(name, old) === matcher.spelt(name, now);
  const isSame = (name: string, old: Json = null, now: Json = null): boolean =>
    table ? isSpeltAlike(name, asText(old ?? ''), asText(now ?? '')) : stringifyJson(old) === stringifyJson(now);
  const differences = (old: JsonObject, now: JsonObject): [string, Json][] => {
    const before = new Map(flatEntries(matcher.respelt(old)));
    const after = new Map(flatEntries(table ? heldIn(table, now) : now));
    return [...new Set([...after.keys(), ...before.keys()])]
      .filter(
        (name) => !isIgnored(name) && !numbering.includes(name) && !isSame(name, before.get(name), after.get(name)),
      )
      .map((name) => [name, { old: before.get(name) ?? null, new: after.get(name) ?? null }]);
  };
  for (const [json, old] of withEarlier(sql, pairs)) {
    if (old === json) continue;
    const record = parseJson(json) as JsonObject;
    const fields = old === null ? undefined : differences(parseJson(old) as JsonObject, record);
    if (!fields) yield lineFor('added', record);
    else if (fields.length > 0) yield { ...lineFor('changed', record), fields: objectFrom(fields) };
  }
  let count = 0;
  for (const [, json] of isWhole ? storedRows(sql, 'baseline') : [])
    if (!matcher.isPaired(count++)) yield lineFor('removed', parseJson(json) as JsonObject);
}

/** How the records of a run differ from the baseline: added and changed ones in their order, then the removed. */
export async function changesIn(
  sql: Sql,
  comparison: Comparison,
): Promise<{ key: string[] | undefined; lines: Iterable<JsonObject> }> {
  const { table } = comparison;
  function* now(): Generator<JsonObject> {
    for (const record of storedRecords(sql, 'records')) yield table ? heldIn(table, record) : record;
  }
  const how = { ...comparison, isTable: table !== undefined };
  const matcher = await pairRows(() => storedRecords(sql, 'baseline'), now, how);
  return { key: matcher.key, lines: linesFor(sql, matcher, comparison) };
}
