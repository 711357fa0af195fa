import { statedAmount } from '../../extract/shape/money.ts';
import { entriesOf, type Json, type JsonObject, objectFrom, stringifyJson } from '../../model/json.ts';
import type { Kind } from '../../model/kinds.ts';
import { STANDARD_FIELDS } from '../../model/kinds.ts';
import { unusedName } from '../../model/names.ts';

const isStandard = (detail: JsonObject): boolean =>
  Object.values(STANDARD_FIELDS).some((names) => Object.keys(detail).slice(0, names.length).join() === names.join());

/** Whether a standard field says only what its row has said, in another form or under another name. */
function isRepeated(name: string, value: Json, row: JsonObject, url: string | undefined): boolean {
  if (value === null) return name in row;
  if (name === 'name') return value === row.title;
  return name === 'url' ? value === url : typeof value === 'number' && value === statedAmount(row[name]);
}

/**
 * The row, then what only its page says. Where the two disagree, the page's value gets a name of its own.
 * Both have the same fields for a `kind`, and then the page's value wins, as it is the fuller.
 * `chosen` has the names for the fields that the user chose, which every row gets.
 */
export function merged(
  row: JsonObject,
  url: string | undefined,
  detail: JsonObject,
  kind: Kind | undefined,
  chosen: Map<string, string>,
): JsonObject {
  const entries: [string, Json][] = [...entriesOf(row), ['_url', url ?? null]];
  const named = [...chosen].map(([name, as]): [string, Json] => [as, detail[name] ?? row[as] ?? null]);
  const others = entriesOf(detail).filter(([name]) => !chosen.has(name));
  if (kind)
    return objectFrom([...entries, ...others.filter(([name, value]) => value !== null || !(name in row)), ...named]);
  const said = isStandard(detail) ? others.filter(([name, value]) => !isRepeated(name, value, row, url)) : others;
  for (const [name, value] of said) {
    const isNew = !(name in row) || row[name] === null;
    if (isNew || stringifyJson(value) !== stringifyJson(row[name] ?? null))
      entries.push([isNew ? name : unusedName(`${name}_detail`, new Set(entries.map(([one]) => one))), value]);
  }
  return objectFrom([...entries, ...named]);
}
