import { isObject, isScalar, type Json, type JsonObject } from '../../model/json.ts';
import { comparable } from '../../model/names.ts';
import { membersOf } from '../../model/path.ts';
import { embeddedState } from '../embedded/state.ts';
import type { Dom } from '../formats/dom.ts';

const DEEPEST = 10;

/** The object in a page's scripts that has this name or title. */
export function stateRecordOf(dom: Dom, name: string): JsonObject | undefined {
  const wanted = comparable(name);
  const isNamed = (one: JsonObject): boolean =>
    [one.name, one.title].some((own) => typeof own === 'string' && comparable(own) === wanted);
  const namedIn = (value: Json, depth: number): JsonObject[] => {
    if (isScalar(value) || depth > DEEPEST) return [];
    return isObject(value) && isNamed(value)
      ? [value]
      : membersOf(value).flatMap(([, member]) => namedIn(member, depth + 1));
  };
  return namedIn(embeddedState(dom), 0).sort((a, b) => Object.keys(b).length - Object.keys(a).length)[0];
}
