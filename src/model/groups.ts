/** What `Map.groupBy` does from Node 21 on. */
export function groupBy<T>(members: T[], keyOf: (member: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const member of members) {
    const key = keyOf(member);
    if (groups.has(key)) groups.get(key)?.push(member);
    else groups.set(key, [member]);
  }
  return groups;
}
