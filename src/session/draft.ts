// What a person has chosen so far. It is plain data, from which come the table, the command, the recipe and the run.

import { partsOfKey } from '../extract/shape/comparisons.ts';
import { Columns } from '../extract/shape/picking.ts';
import { UsageError } from '../model/errors.ts';
import { flatNames } from '../model/json.ts';
import type { Step } from '../model/step.ts';
import { URL_COLUMN } from '../recipe/each.ts';
import type { AnyRecipe, Child, Recipe } from '../recipe/schema.ts';
import { pathsOf, writtenName } from '../run/children/child-options.ts';
import { fileColumnsOf } from '../run/job.ts';
import { checkUrl, flatFields } from '../run/options/option-values.ts';
import type { ScrapeOptions } from '../run/options/options.ts';
import type { ChosenColumn } from './column-edits.ts';

/** The options that say which rows are meant. Another list replaces them all. */
export type Rows = Pick<ScrapeOptions, 'want' | 'xpath' | 'one' | 'fields' | 'endpoint' | 'kind'>;

export interface Draft {
  url: string;
  /** A password stands in them as its variable. */
  steps: Step[];
  rows: Rows;
  /** The other options, such as the pager and the child tables. */
  options: ScrapeOptions;
  /** Default: those that are found. */
  columns?: ChosenColumn[];
  /** The same for each child table, by the name that it is written under. */
  tables?: Record<string, ChosenColumn[] | undefined>;
  /** The recipe that was opened. It is followed until something is chosen that it does not hold. */
  opened?: { file: string; recipe: Recipe; isFollowed: boolean };
  /** The record whose own page is shown in place of the list's. */
  record?: string;
}

/** What a recipe, or one of its children, says of its table. */
type Written = Partial<Pick<Recipe, 'shape' | 'schema' | 'download' | 'records' | 'expect'>>;

const childOption = (path: string[], { what }: Pick<Child, 'what'>): string =>
  [path.join('.'), what ?? []].flat().join('=');

/** The names of the columns that a recipe is known to write. One from before schemas tells only of its fields. */
function namesOfColumns({ shape = {}, schema, download, records = {}, expect }: Written, picked: Columns): string[] {
  const ofFiles = download?.fields.flatMap(fileColumnsOf) ?? [];
  if (schema) return flatNames(schema).filter((name) => !ofFiles.includes(name));
  const mentioned = [...Object.keys({ ...shape.types, ...shape.keep }), ...(download?.fields ?? [])];
  const fields = [
    ...(records.fields ? Object.keys(records.fields) : (expect?.fields ?? [])),
    ...mentioned.map((key) => picked.sourceOf(partsOfKey(key)[0])).filter((name) => name !== '*'),
  ];
  return Object.keys(picked.pick(Object.fromEntries(fields.map((name) => [name, null])), () => null));
}

function columnsOfRecipe(recipe: Written): ChosenColumn[] {
  const { shape = {}, download } = recipe;
  const picked = new Columns(shape.columns, shape);
  const entriesFor = (name: string, all: Record<string, string> = {}): [operator: string, value: string][] =>
    Object.entries(all).flatMap(([key, value]): [string, string][] =>
      picked.sourceOf(partsOfKey(key)[0]) === picked.sourceOf(name) ? [[partsOfKey(key)[1], value]] : [],
    );
  return namesOfColumns(recipe, picked).map((name) => ({
    id: name,
    name,
    source: picked.computed.find((column) => column.name === name)?.expression ?? picked.sourceOf(name),
    isWritten: true,
    type: entriesFor(name, shape.types)[0]?.[1],
    filter: entriesFor(name, shape.keep)
      .sort(([a], [b]) => b.length - a.length)
      .map(([operator, value]) => (operator ? operator + value : `/${value}/`))
      .join(' '),
    isDownloaded: download?.fields.includes(name),
  }));
}

export function draftOfAddress(typed: string): Draft {
  const lacksScheme = /^[\w.-]+\.[a-z]+(?:[/?#]|$)/i.test(typed);
  return { url: checkUrl(lacksScheme ? `https://${typed}` : typed), steps: [], rows: {}, options: {} };
}

export function draftOfRecipe(file: string, recipe: AnyRecipe): Draft {
  if ('crawl' in recipe || recipe.each?.[URL_COLUMN])
    throw new UsageError(`${file} reads many addresses, so it has no one page to show; open one of them instead.`);
  const { page, steps = [], details, children, shape, changes, records, download } = recipe;
  const columns = columnsOfRecipe(recipe);
  const picked = new Columns(shape?.columns, shape);
  const isOfColumn = (key: string): boolean =>
    columns.some(({ name }) => picked.sourceOf(name) === picked.sourceOf(partsOfKey(key)[0]));
  const keep = Object.entries(shape?.keep ?? {}).filter(([key]) => !isOfColumn(key));
  const detailFields = flatFields(details?.records?.fields ?? {}).map((entry) => entry.split(/=(.*)/s, 2));
  const options: ScrapeOptions = {
    ...{ accept: recipe.accept, each: recipe.each, area: recipe.area?.bounds, encoding: recipe.encoding },
    ...{ since: recipe.since, newOnly: recipe.newOnly, perInput: recipe.perInput, files: download?.files },
    ...{ explode: shape?.explode, ignoreCase: shape?.ignoreCase, literal: shape?.literal, ...changes },
    keep: keep.length > 0 ? Object.fromEntries(keep) : undefined,
    allParts: recipe.parts?.of === 'filters' || undefined,
    details: details && (details.url || true),
    detailFields: detailFields.length > 0 ? Object.fromEntries(detailFields) : undefined,
    detailRows: details?.records?.css ?? details?.records?.xpath ?? details?.records?.path,
    child: children && pathsOf(children).map(({ child, path }) => childOption(path, child)),
  };
  const rows = { one: recipe.one, kind: records.kind };
  const opened = { file, recipe, isFollowed: true };
  const tables = pathsOf(children).map(({ child, path }) => [
    writtenName(path, children ?? []),
    columnsOfRecipe(child),
  ]);
  return {
    url: page,
    steps,
    rows,
    options,
    columns: columns.length > 0 ? columns : undefined,
    tables: Object.fromEntries(tables),
    opened,
  };
}

/** A child table as a draft of its own, for what shapes its rows. */
export function draftOfChild({ url, tables, opened }: Draft, name: string): Draft {
  const all = opened?.recipe.children ?? [];
  const { child } = pathsOf(all).find(({ path }) => writtenName(path, all) === name) ?? {};
  const own = opened && child && { ...opened, recipe: { ...opened.recipe, shape: child.shape } };
  return {
    url,
    steps: [],
    rows: {},
    options: {},
    columns: tables?.[name]?.length ? tables[name] : undefined,
    opened: own,
  };
}

/** A draft with a change that only learning the page again can carry out. */
export const relearned = (draft: Draft, change: Partial<Draft>): Draft => ({
  ...draft,
  ...change,
  opened: draft.opened && { ...draft.opened, isFollowed: false },
});
