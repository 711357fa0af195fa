/** What `Map.groupBy` does from Node 21 on. */
export function groupBy<T, Key = string>(members: T[], keyOf: (member: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const member of members) {
    const key = keyOf(member);
    const group = groups.get(key);
    if (group) group.push(member);
    else groups.set(key, [member]);
  }
  return groups;
}

/** As `flatMap`, which V8 runs several times as slowly, for code that runs for every field of every row. */
export function gather<T, U>(items: T[], each: (item: T) => U[]): U[] {
  if (items.length === 1) return each(items[0] as T);
  const all: U[] = [];
  for (const item of items) for (const one of each(item)) all.push(one);
  return all;
}
