import { statedAmount } from '../../extract/shape/money.ts';
import { entriesOf, type Json, type JsonObject, objectFrom, stringifyJson } from '../../model/json.ts';
import type { Kind } from '../../model/kinds.ts';
import { unusedName } from '../../model/names.ts';

/** Whether a page's field says only what its row has said, in the standard form or under the standard name. */
function isRepeated(name: string, value: Json, row: JsonObject, url: string | undefined): boolean {
  if (name === 'url' && value === url) return true;
  if (name === 'name' && !(name in row)) return value === row.title;
  const isPrice = /price$/.test(name) && typeof value === 'number';
  return isPrice ? value === statedAmount(row[name]) : stringifyJson(value) === stringifyJson(row[name] ?? null);
}

/**
 * The row, then what only its page says. Where the two disagree, the page's value gets a name of its own.
 * Both have the same fields for a `kind`, and then the page's value wins, as it is the fuller.
 */
export function merged(row: JsonObject, url: string | undefined, detail: JsonObject = {}, kind?: Kind): JsonObject {
  const entries: [string, Json][] = [...entriesOf(row), ['_url', url ?? null]];
  if (kind)
    return objectFrom([...entries, ...entriesOf(detail).filter(([name, value]) => value !== null || !(name in row))]);
  for (const [name, value] of entriesOf(detail)) {
    const isNew = (row[name] ?? null) === null;
    if (value === null ? name in row : isRepeated(name, value, row, url)) continue;
    entries.push([isNew ? name : unusedName(`${name}_detail`, new Set(entries.map(([one]) => one))), value]);
  }
  return objectFrom(entries);
}
