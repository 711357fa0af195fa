import { keyText, keyValues } from '../model/identity.ts';
import {
  asText,
  flatEntries,
  type Json,
  type JsonObject,
  objectFrom,
  parseJson,
  stringifyJson,
} from '../model/json.ts';
import { asHeld } from '../model/moments.ts';
import { ignoring } from '../model/names.ts';
import type { Format } from '../output/formats.ts';
import { heldIn } from '../output/held.ts';
import type { Sql } from './database.ts';

export interface Comparison {
  key: string[] | undefined;
  /** Dotted names, in which `*` stands for anything. A field's members are ignored with it. */
  ignore: string[];
  /** The format of the table that the baseline came from, which holds no nesting and no types. */
  table: Format | undefined;
  /** The run has every record, so one that it lacks has been removed. */
  isWhole: boolean;
  at: string;
}

function isSame(old: Json | undefined, now: Json | undefined, isFlat: boolean): boolean {
  if (!isFlat) return stringifyJson(old ?? null) === stringifyJson(now ?? null);
  const [before, after] = [asText(asHeld(old ?? '')), asText(asHeld(now ?? ''))];
  if (typeof now === 'boolean') return before.toLowerCase() === after || before === `${Number(now)}`;
  return before === after || (typeof now !== 'string' && /e/i.test(after) && Number(before) === Number(after));
}

/** How the records of a run differ from the baseline: added and changed ones in their order, then the removed. */
export function* changesIn(sql: Sql, { key, ignore, table, isWhole, at }: Comparison): Generator<JsonObject> {
  const isFlat = table !== undefined;
  const held = (record: JsonObject): JsonObject => (table ? heldIn(table, record) : record);
  const isIgnored = ignoring(ignore);
  const textOf = (record: JsonObject): string => keyText(record, key, isIgnored);
  const matchOf = (record: JsonObject): string =>
    JSON.stringify(
      textOf(isFlat ? objectFrom(flatEntries(record).map(([name, value]) => [name, asHeld(value)])) : record),
    );
  const lineFor = (change: string, record: JsonObject): JsonObject => {
    const values = key && keyValues(record, key);
    return { change, key: values ? (values.length > 1 ? values : (values[0] as Json)) : textOf(record), at, record };
  };
  const differences = (old: JsonObject, now: JsonObject): [string, Json][] => {
    const [before, after] = [old, now].map((record) => new Map(flatEntries(record))) as [
      Map<string, Json>,
      Map<string, Json>,
    ];
    return [...new Set([...after.keys(), ...before.keys()])]
      .filter((name) => !isIgnored(name) && !isSame(before.get(name), after.get(name), isFlat))
      .map((name) => [name, { old: before.get(name) ?? null, new: after.get(name) ?? null }]);
  };

  sql.exec(
    'DROP TABLE IF EXISTS unmet; CREATE TEMP TABLE unmet (seq INTEGER PRIMARY KEY, key TEXT); CREATE INDEX unmet_keys ON unmet (key)',
  );
  for (const rows of sql.batches<[number, string]>('SELECT seq, json FROM baseline WHERE seq > ? ORDER BY seq', 0)) {
    sql.transaction(() => {
      for (const [seq, json] of rows)
        sql.run('INSERT INTO unmet VALUES (?, ?)', seq, matchOf(parseJson(json) as JsonObject));
    });
  }
  const compare = ([, json]: [number, string]): JsonObject[] => {
    const record = parseJson(json) as JsonObject;
    const comparable = held(record);
    const twins = sql
      .rows<[number, string]>(
        'SELECT seq, json FROM unmet JOIN baseline USING (seq) WHERE key = ? ORDER BY seq LIMIT 20',
        matchOf(comparable),
      )
      .map(([seq, old]) => ({
        seq,
        fields: old === json ? [] : differences(parseJson(old) as JsonObject, comparable),
      }));
    const [closest] = twins.sort((a, b) => a.fields.length - b.fields.length);
    if (!closest) return [lineFor('added', record)];
    sql.run('DELETE FROM unmet WHERE seq = ?', closest.seq);
    return closest.fields.length > 0 ? [{ ...lineFor('changed', record), fields: objectFrom(closest.fields) }] : [];
  };
  for (const rows of sql.batches<[number, string]>('SELECT seq, json FROM records WHERE seq > ? ORDER BY seq', 0))
    yield* sql.transaction(() => rows.flatMap(compare));
  if (!isWhole) return;
  for (const rows of sql.batches<[number, string]>(
    'SELECT seq, json FROM unmet JOIN baseline USING (seq) WHERE seq > ? ORDER BY seq',
    0,
  ))
    for (const [, json] of rows) yield lineFor('removed', parseJson(json) as JsonObject);
}
