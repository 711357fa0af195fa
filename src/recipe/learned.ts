// In a recipe's file, what Dowser has learned for itself stands last, under `learned`, where a reviewer can pass it over.

import { isObject } from '../model/json.ts';

type Settings = Record<string, unknown>;

/** By setting, the members that are Dowser's own. */
const OWN: Record<string, string[]> = {
  records: ['known', 'header', 'skip', 'fallback', 'unmapped'],
  details: ['templates', 'recipes', 'proved'],
};
const OWN_OF_CHILD = ['recipes', 'proved'];

const orNone = (entries: [string, unknown][]): Settings | undefined => {
  const some = entries.filter(([, value]) => value !== undefined);
  return some.length > 0 ? Object.fromEntries(some) : undefined;
};

function split(settings: Settings, own: string[]): [shown: Settings, learned: Settings | undefined] {
  const parts = Object.entries(settings).map(([name, value]): [string, unknown, unknown] => {
    if (own.includes(name)) return [name, undefined, value];
    if (name in OWN && isObject(value)) return [name, ...split(value, OWN[name] as string[])];
    if (name !== 'children' || !Array.isArray(value)) return [name, value, undefined];
    // By their names, as a person may reorder or remove them.
    const children = value.map((child) => split(child, OWN_OF_CHILD));
    return [
      name,
      children.map(([shown]) => shown),
      orNone(children.map(([{ table }, learned]) => [`${table}`, learned])),
    ];
  });
  return [
    orNone(parts.map(([name, shown]) => [name, shown])) ?? {},
    orNone(parts.map(([name, , learned]) => [name, learned])),
  ];
}

export function withLearnedApart(recipe: object): Settings {
  const [shown, learned] = split(recipe as Settings, []);
  return learned ? { ...shown, learned } : shown;
}

/** What was learned of a setting that a person has since removed is dropped with it. */
function joined(shown: Settings, learned: unknown): Settings {
  const parts = Object.entries(isObject(learned) ? learned : {}).map(([name, value]): [string, unknown] => {
    const own = shown[name];
    if (name === 'children')
      return [
        name,
        Array.isArray(own)
          ? own.map((child) => (isObject(child) ? joined(child, (value as Settings)?.[`${child.table}`]) : child))
          : own,
      ];
    return [name, name in OWN ? (isObject(own) ? joined(own, value) : own) : value];
  });
  return { ...shown, ...orNone(parts) };
}

export function withLearnedJoined(data: unknown): unknown {
  if (!isObject(data)) return data;
  const { learned, ...shown } = data;
  return joined(shown, learned);
}
