// Reads `--child`, and gives each child table the options that begin with its name, as `--type reviews.stars=number` does.

import { RecordReader } from '../../extract/records.ts';
import { shapeOver } from '../../extract/shape/shape-over.ts';
import { Shaper } from '../../extract/shape/shaper.ts';
import type { Shape } from '../../extract/spec.ts';
import { UsageError } from '../../model/errors.ts';
import { shellWord } from '../../model/shell.ts';
import { parseListName } from '../../network-sniffer/ranking/list-name.ts';
import type { Child } from '../../recipe/schema.ts';
import { checkShape } from '../../recipe/yaml.ts';
import type { RunOptions } from '../options/options.ts';

const TABLE_NAME = /^\p{L}[\p{L}\p{N}_ -]{0,30}$/u;

type Tracked = Pick<RunOptions, 'key' | 'ignore' | 'child'> & Shape;

function withChild(children: Child[], [table, ...below]: string[], what: string | undefined): Child[] {
  const known = children.find((child) => child.table === table) ?? { table: table as string };
  const isOtherList = below.length === 0 && what !== undefined && what !== known.what;
  const child =
    below.length > 0
      ? { ...known, children: withChild(known.children ?? [], below, what) }
      : isOtherList
        ? { ...known, what, recipes: undefined, proved: undefined, expect: undefined, schema: undefined }
        : known;
  return children.includes(known) ? children.map((one) => (one === known ? child : one)) : [...children, child];
}

/** Every table, with the names that lead to it. */
export function pathsOf(children: Child[] = [], above: string[] = []): { child: Child; path: string[] }[] {
  return children.flatMap((child) => {
    const path = [...above, child.table];
    return [{ child, path }, ...pathsOf(child.children, path)];
  });
}

/** A table is written under its own name; if another has that too, under its whole path. */
export function writtenName(path: string[], all: Child[]): string {
  const twins = pathsOf(all).filter(({ child }) => child.table.toLowerCase() === path.at(-1)?.toLowerCase());
  return twins.length > 1 ? path.join('_') : (path.at(-1) as string);
}

function checkChildren(children: Child[]): void {
  const names = pathsOf(children).map(({ path }) => writtenName(path, children).toLowerCase());
  for (const [index, { child, path }] of pathsOf(children).entries()) {
    const name = names[index] as string;
    if (!TABLE_NAME.test(child.table) || name.length > 31)
      throw new UsageError(
        `--child cannot be "${path.join('.')}"; give a table a name of up to 31 letters, digits, spaces, - and _.`,
      );
    if (/^(?:records$|dowser_|sqlite_)/.test(name) || names.indexOf(name) < index)
      throw new UsageError(
        `The name "${child.table}" is taken; give the table another, as in --child items=${shellWord(child.table)}.`,
      );
    const { rows } = parseListName(child.what ?? '');
    if (rows) new RecordReader(rows);
    new Shaper(child.shape);
  }
}

/** The part of some options that begins with a table's name, without that name; and the rest. */
function split(options: Tracked, prefixes: string[]): [own: Tracked, rest: Tracked] {
  const within = (name: string): string | undefined => {
    const prefix = prefixes.find((one) => name.startsWith(`${one}.`));
    return prefix && name.slice(prefix.length + 1);
  };
  const column = (entry: string): string | undefined => {
    const [, head = '', source = ''] = /^(-|(?:\\.|[^=|\\])*=)?(.*)$/s.exec(entry) ?? [];
    return within(source.trim()) && head + within(source.trim());
  };
  const orNone = <T>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);
  const parts = [{ ignoreCase: options.ignoreCase, literal: options.literal }, { ...options }] as [Tracked, Tracked];
  for (const name of ['columns', 'key', 'ignore'] as const) {
    const own = name === 'columns' ? column : within;
    const entries = name === 'columns' ? checkShape(options)?.columns : options[name];
    parts[0][name] = orNone(entries?.flatMap((entry) => own(entry) ?? []) ?? []);
    parts[1][name] = orNone(entries?.filter((entry) => !own(entry)) ?? []);
  }
  for (const name of ['types', 'keep'] as const) {
    const entries = Object.entries(options[name] ?? {});
    const own = orNone(entries.flatMap(([field, value]) => (within(field) ? [[within(field), value]] : [])));
    const rest = orNone(entries.filter(([field]) => !within(field)));
    parts[0][name] = own && Object.fromEntries(own);
    parts[1][name] = rest && Object.fromEntries(rest);
  }
  return parts;
}

/** The child tables of a recipe with those that the options add, and the options that are left for the records. */
export function withChildrenApart<T extends Tracked>(given: T, saved?: Child[]): { children?: Child[]; options: T } {
  let all = saved ?? [];
  for (const text of [given.child ?? []].flat()) {
    const [, path = '', what] = /^([^=]*)(?:=(.*))?$/s.exec(`${text}`) ?? [];
    all = withChild(
      all,
      path.split('.').map((name) => name.trim()),
      what?.trim() || undefined,
    );
  }
  if (all.length === 0) return { options: given };
  let rest: Tracked = given;
  const routed = (child: Child, above: string[]): Child => {
    const path = [...above, child.table];
    // The deepest table takes its options first, as its path begins with those of the others.
    const children = child.children?.map((one) => routed(one, path));
    const [own, others] = split(rest, [path.join('.'), writtenName(path, all)]);
    const { key = child.changes?.key, ignore = child.changes?.ignore } = own;
    const added = checkShape(own);
    rest = others;
    return {
      ...child,
      shape: added ? shapeOver(child.shape, added) : child.shape,
      changes: key || ignore ? { key, ignore } : undefined,
      children,
    };
  };
  const children: Child[] = JSON.parse(JSON.stringify(all.map((child) => routed(child, []))));
  checkChildren(children);
  return { children, options: rest as T };
}

/** What the user has said of some child tables, without what was learned. It is part of a job's name. */
export function askedOf(children: Child[] | undefined): unknown {
  return children?.map(({ table, what, shape, children: own }) => ({ table, what, shape, children: askedOf(own) }));
}

/** The same of a run whose options add to its recipe's children; nothing for one that follows the recipe. */
export function addedTo(saved: Child[] | undefined, children: Child[] | undefined): unknown[] {
  return JSON.stringify(askedOf(saved)) === JSON.stringify(askedOf(children)) ? [] : [askedOf(children)];
}
