/** Records as the prints of their values: a column for each field. */
export type Columns = Map<string, (string | undefined)[]>;

export interface Alignment {
  /** For each old field, the new columns that hold the same values, best first. */
  matches: Map<string, string[]>;
  /** How many records both have. */
  shared: number;
}

const LEAST_AGREEMENT = 0.6;
const LEAST_OVERLAP = 0.3;
const LEAST_SHARED = 3;
const MOST_JOINS = 6;

const heightOf = (columns: Columns): number => [...columns.values()][0]?.length ?? 0;
const distinctIn = (values: (string | undefined)[]): number => new Set(values.filter(Boolean)).size;

/** The records that two columns show to be the same, as pairs of row numbers. */
function pairsBy(old: (string | undefined)[], now: (string | undefined)[]): [number, number][] {
  const rows = new Map(old.map((value, row) => [value, row]));
  return now.flatMap((value, row): [number, number][] => {
    const earlier = value && rows.get(value);
    rows.delete(value);
    return typeof earlier === 'number' ? [[earlier, row]] : [];
  });
}

function matchesBy(pairs: [number, number][], old: Columns, now: Columns): Alignment['matches'] {
  const matches: Alignment['matches'] = new Map();
  for (const [field, values] of old) {
    const filled = pairs.filter(([row]) => values[row] !== undefined).slice(0, 300);
    const agreeing = [...now]
      .map(([name, others]) => ({
        name,
        share: filled.filter(([one, other]) => values[one] === others[other]).length / filled.length,
      }))
      .filter(({ share }) => share >= LEAST_AGREEMENT);
    const best = Math.max(...agreeing.map(({ share }) => share));
    if (agreeing.length > 0)
      matches.set(
        field,
        agreeing.filter(({ share }) => share >= best - 0.02).map(({ name }) => name),
      );
  }
  return matches;
}

/**
 * Finds an old list's records and fields among new ones by their values. Undefined if it is not recognisably the same
 * list. `isSubset` says that the old records are only those that a filter kept.
 */
export function align(old: Columns, now: Columns, isSubset: boolean): Alignment | undefined {
  const smaller = Math.min(heightOf(old), heightOf(now));
  const least = Math.max(Math.min(LEAST_SHARED, smaller), isSubset ? 1 : smaller * LEAST_OVERLAP, 1);
  const joins = [...old.values()]
    .filter((values) => distinctIn(values) >= values.length * 0.9)
    .flatMap((values) => [...now.values()].map((others) => pairsBy(values, others)))
    .filter(({ length }) => length >= least)
    .sort((a, b) => b.length - a.length);
  // Two lists that both count from 1 share their ids, so most of what varies must agree as well.
  const varying = [...old]
    .filter(([, values]) => distinctIn(values) > Math.min(1, values.length - 1))
    .map(([name]) => name);
  const score = ({ matches }: Alignment): number => varying.filter((name) => matches.has(name)).length;
  const [best] = joins
    .slice(0, MOST_JOINS)
    .map((pairs) => ({ matches: matchesBy(pairs, old, now), shared: pairs.length }))
    .sort((a, b) => score(b) - score(a));
  return best && score(best) >= Math.max(varying.length / 2, Math.min(2, varying.length)) ? best : undefined;
}
