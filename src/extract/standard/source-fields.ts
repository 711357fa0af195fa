// The fields of a site's records, as a mapping may name them.

import { groupBy } from '../../model/groups.ts';
import { isObject, type Json, type JsonObject } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';
import { EVERY, formatPath, type Path } from '../../model/path.ts';
import { WRAPPER_KEY } from '../../model/words/standard-names.ts';

export interface SourceField {
  path: Path;
  /** What an expression begins with to read it. */
  head: string;
  /** The words of its name, without those of keys that only wrap. */
  words: string;
  /** It has several values in a record. */
  isList: boolean;
  values: Json[];
}

const DEEPEST = 6;
const MOST_FIELDS = 300;

function headOf(path: Path): string {
  const isName = path.every((step) => typeof step === 'string' && /^[\p{L}_][\p{L}\p{N}_ -]*$/u.test(step));
  return isName ? path.join('.') : formatPath(path);
}

function scalarsIn(value: Json, path: Path = []): [Path, Json][] {
  if (path.length > DEEPEST) return [];
  if (Array.isArray(value)) return value.slice(0, 20).flatMap((member) => scalarsIn(member, [...path, EVERY]));
  return isObject(value)
    ? Object.entries(value).flatMap(([key, member]) => scalarsIn(member, [...path, key]))
    : [[path, value]];
}

export function sourceFieldsOf(records: JsonObject[]): SourceField[] {
  const byHead = groupBy(
    records.flatMap((record) => scalarsIn(record)),
    ([path]) => headOf(path),
  );
  return [...byHead].slice(0, MOST_FIELDS).map(([head, found]) => {
    const [path] = found[0] as [Path, Json];
    const keys = path.filter((step) => typeof step === 'string').map(wordsOf);
    const own = keys.filter((key) => !WRAPPER_KEY.test(key));
    return {
      path,
      head,
      words: (own.length > 0 ? own : keys.slice(-1)).join(' '),
      isList: path.includes(EVERY),
      values: found.map(([, value]) => value).filter((value) => value !== null && value !== ''),
    };
  });
}
