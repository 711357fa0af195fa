// What follows from the table of options: their types, and the checks that come before any request.

import { UsageError } from '../../model/errors.ts';
import type { FunctionName, OptionGroup } from './option-table.ts';
import { GROUPS, TASKS } from './option-table.ts';
import type { Value } from './option-values.ts';

type Group = (typeof GROUPS)[number];
type ValuesOf<Specs> = { -readonly [Name in keyof Specs]?: Specs[Name] extends { value: Value<infer T> } ? T : never };
type Joined<Union> = (Union extends unknown ? (one: Union) => void : never) extends (all: infer All) => void
  ? All
  : never;
type Taken<One extends Group, F> = One extends unknown
  ? F extends One['functions'][number]
    ? ValuesOf<One['options']>
    : never
  : never;

/** The options that one of the library's functions takes. docs/options.md has them all. */
export type OptionsOf<F extends FunctionName> = Joined<Taken<Group, F>>;

export type AllOptions = Joined<
  Group extends infer One ? (One extends Group ? ValuesOf<One['options']> : never) : never
>;

export type ScrapeOptions = OptionsOf<'scrape'>;
export type RecipeOptions = OptionsOf<'run'>;
export type RunOptions = Omit<RecipeOptions, 'inputs'>;

export const OPTIONS = (GROUPS as OptionGroup[]).flatMap(({ options, ...group }) =>
  Object.entries(options).map(([name, spec]) => ({
    ...group,
    ...spec,
    name,
    long: /--[\w-]+/.exec(spec.flag ?? '')?.[0],
  })),
);

export type TableOption = (typeof OPTIONS)[number];

/** In the order of the tasks. Within one, `-o` comes first. */
export function byTask(options: TableOption[]): TableOption[] {
  const placeOf = ({ task, long }: TableOption): number =>
    Object.keys(TASKS).indexOf(task) - Number(long === '--output') / 2;
  return options.toSorted((a, b) => placeOf(a) - placeOf(b));
}

const optionsOf = (taker: FunctionName): TableOption[] => OPTIONS.filter(({ functions }) => functions.includes(taker));

/** Checks options before any request is made, and gives them in their standard form. */
export function checkOptions<T extends object>(options: T): T {
  const checked = { ...options } as Record<string, unknown>;
  for (const { name, long = name, value } of OPTIONS)
    if (value.check && checked[name] !== undefined) checked[name] = value.check(checked[name], long);
  if (checked.offline && checked.cache === undefined)
    throw new UsageError('--offline takes every answer from a cache; add --cache with its folder.');
  if (checked.offline && checked.download !== undefined)
    throw new UsageError('A cache holds no files; leave out --download or --offline.');
  if (checked.cache !== undefined && checked.queue !== undefined)
    throw new UsageError('Workers share no cache; leave out --cache or --queue.');
  return checked as T;
}

function adviceFor(unknown: string, taker: FunctionName): string {
  const loosely = (name: string): string => name.toLowerCase().replace(/[-_]|ren$|s$/g, '');
  const meant = optionsOf(taker).find(({ name }) => loosely(name) === loosely(unknown));
  const other = OPTIONS.find(({ name }) => name === unknown)?.functions[0];
  return meant ? `write "${meant.name}"` : other ? `it is one of ${other}'s` : 'see docs/options.md';
}

/** A misspelt option would otherwise change nothing, and say nothing. `caller` is for messages. */
export function known<T extends object>(taker: FunctionName, options: T, caller: string = taker): T {
  if (typeof options !== 'object' || options === null)
    throw new UsageError(`The options of ${caller} must be an object; correct them.`);
  const names = optionsOf(taker).map(({ name }) => name);
  const [unknown] = Object.entries(options).find(([name, value]) => value !== undefined && !names.includes(name)) ?? [];
  if (unknown !== undefined)
    throw new UsageError(`${caller} has no option "${unknown}"; ${adviceFor(unknown, taker)}.`);
  return options;
}

/** Of a command's flags, those that are options of a function. */
export function optionsTakenBy<F extends FunctionName>(taker: F, flags: AllOptions): OptionsOf<F> {
  return Object.fromEntries(
    optionsOf(taker).map(({ name }) => [name, flags[name as keyof AllOptions]]),
  ) as OptionsOf<F>;
}

/** The words of a command that give these options. */
export function wordsFor(options: AllOptions, names: (keyof AllOptions)[]): string[] {
  return names.flatMap((wanted) => {
    const { long = '', value } = OPTIONS.find(({ name }) => name === wanted) as TableOption;
    const given = options[wanted];
    if (given === undefined || typeof given === 'boolean') return given === !long.startsWith('--no-') ? long : [];
    return (value.write?.(given) ?? [given].flat()).flatMap((text) => [long, `${text}`]);
  });
}
