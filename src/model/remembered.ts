/** Its constructor gives back the object that it is given, so a subclass adds its private fields to that object. */
const Given = function (this: unknown, object: object): object {
  return object;
} as unknown as new (
  object: object,
) => object;

/**
 * A function that works its answer out once for each object, and keeps it for as long as that lives. The answer is a
 * private field of the object, since a WeakMap would carry every page that it has met into the old generation.
 */
export function remembered<Key extends object, Value>(make: (key: Key) => Value): (key: Key) => Value {
  class Known extends Given {
    #value: Value | undefined;

    static of(key: Key): Value {
      if (#value in key) return key.#value as Value;
      const value = make(key);
      // `make` may have asked for the same object.
      (#value in key ? key : new Known(key)).#value = value;
      return value;
    }
  }
  return Known.of;
}

const MOST_TEXTS = 2000;

/** The same for the last texts, such as the addresses in a menu that every page has. */
export function rememberedByText<Value>(make: (text: string) => Value): (text: string) => Value {
  const known = new Map<string, Value>();
  return (text) => {
    if (known.size >= MOST_TEXTS) known.clear();
    if (!known.has(text)) known.set(text, make(text));
    return known.get(text) as Value;
  };
}
