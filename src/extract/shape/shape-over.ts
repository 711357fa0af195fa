import { escapedName } from '../../model/names.ts';
import { partsOfExpression } from '../selectors/fields.ts';
import type { Shape } from '../spec.ts';
import { partsOfKey } from './comparisons.ts';
import { Columns, parseColumn } from './picking.ts';

/** A recipe's shape with what one run adds to it. The run names the columns as the recipe writes them. */
export function shapeOver(saved: Shape = {}, given: Shape = {}): Shape {
  const written = (saved.columns ?? []).map(parseColumn);
  const resolved = (entry: string): string[] => {
    const { name, expression } = parseColumn(entry);
    const [head, ...stages] = partsOfExpression(expression);
    const source = written.find((column) => column.name === head)?.expression;
    if (entry === '*' && saved.columns) return saved.columns.filter((one) => !isNamed(parseColumn(one).name));
    return [source === undefined ? entry : [`${escapedName(name)}=${source}`, ...stages].join(' |> ')];
  };
  const isNamed = (name: string): boolean =>
    (given.columns ?? []).some((entry) =>
      [name, `-${name}`].includes(partsOfExpression(parseColumn(entry).expression)[0]),
    );
  const entries = given.columns?.every((entry) => entry.startsWith('-')) ? ['*', ...given.columns] : given.columns;
  const isOwn = (entry: string): boolean => !written.some(({ name }) => entry === `-${name}`);
  const columns = entries?.filter(isOwn).flatMap(resolved) ?? saved.columns;
  const before = new Columns(saved.columns);
  const now = new Columns(columns);
  const renamed = (named: Record<string, string> = {}, rename: (name: string) => string): [string, string][] =>
    Object.entries(named).map(([key, value]) => [rename(partsOfKey(key)[0]) + partsOfKey(key)[1], value]);
  // The run may name a column of the recipe's that it does not write itself.
  const known = (name: string): string =>
    now.sourceOf(name) === name && !now.computed.some((one) => one.name === name) ? before.sourceOf(name) : name;
  const merged = (key: 'types' | 'keep'): Record<string, string> | undefined =>
    (saved[key] ?? given[key]) && {
      ...Object.fromEntries(renamed(saved[key], (name) => now.namesOf(before.sourceOf(name))[0] as string)),
      ...Object.fromEntries(renamed(given[key], known)),
    };
  return {
    ...saved,
    ...given,
    columns,
    explode: given.explode ? known(given.explode) : saved.explode && now.namesOf(before.sourceOf(saved.explode))[0],
    types: merged('types'),
    keep: merged('keep'),
  };
}
