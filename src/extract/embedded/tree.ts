import { entriesOf, isObject, type Json, objectFrom } from '../../model/json.ts';

// Values that refer to each other can spell out a tree far larger than their text.
const MAX_NODES = 2_000_000;
const MAX_DEPTH = 200;

/** Spells out values that refer to each other as a tree. A reference to an enclosing value becomes null. */
export class Unfolder<Key> {
  readonly #open = new Set<Key>();
  #nodes = 0;

  enter(key: Key, build: () => Json): Json {
    if (this.#nodes++ > MAX_NODES) throw new RangeError("The page's embedded state is too large to read.");
    if (this.#open.has(key) || this.#open.size > MAX_DEPTH) return null;
    this.#open.add(key);
    try {
      return build();
    } finally {
      this.#open.delete(key);
    }
  }
}

export function mapMembers(value: Json, change: (member: Json) => Json): Json {
  if (Array.isArray(value)) return value.map(change);
  return isObject(value) ? objectFrom(entriesOf(value).map(([key, member]) => [key, change(member)])) : value;
}

/** State that cannot be read is no reason to give up on the rest of a page. */
export function orNothing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
