// What a draft becomes when a person points at its page or edits its table. Nothing here opens a page or sends a request.

import type { DomNode } from '../extract/formats/dom.ts';
import { nodesOf } from '../extract/lists/dom-list.ts';
import { xpathOfList } from '../extract/lists/list-xpath.ts';
import type { PageText } from '../extract/page-text.ts';
import { patternLike } from '../extract/selectors/pattern-like.ts';
import { Shaper } from '../extract/shape/shaper.ts';
import { DowserError, UsageError } from '../model/errors.ts';
import { quotedAll, unusedName, wordsOf } from '../model/names.ts';
import { rowsNamed } from '../network-sniffer/ranking/list-name.ts';
import { type ChosenColumn, type ColumnEdit, edited, faultIn, optionsOfColumns } from './column-edits.ts';
import { type Draft, type Rows, relearned } from './draft.ts';
import { exampleFor, sourcesFor, type Value } from './pointed-value.ts';
import type { SampleTable } from './sample-table.ts';
import type { ActionOf } from './user-actions.ts';
import { expressionFor, nameOfValue } from './value-selectors.ts';

/** A new draft, if anything has changed, and what the person should hear of it. */
export interface Outcome {
  draft?: Draft;
  said?: string;
}

const LONGEST_TABLE_NAME = 24;

function withColumns(draft: Draft, columns: ChosenColumn[]): Draft {
  const fault = faultIn(columns);
  if (fault) throw new UsageError(fault);
  return { ...draft, columns };
}

export function withColumnEdit({ draft, columns }: SampleTable, edit: ColumnEdit): Outcome {
  const all = edited(columns, edit);
  const { types, keep } = optionsOfColumns(all, []);
  // It throws for a filter or a type that is no such thing.
  new Shaper({ types, keep });
  return { draft: withColumns(draft, all) };
}

/** Makes an edit to a table, or to the child table of that name. */
export function inTable(table: SampleTable, name: string | undefined, edit: (table: SampleTable) => Outcome): Outcome {
  const child = name === undefined ? undefined : table.children.get(name);
  if (name === undefined) return edit(table);
  if (!child) throw new DowserError(`There is no table "${name}" any more.`);
  const { draft, said } = edit(child);
  return { draft: draft && { ...table.draft, tables: { ...table.draft.tables, [name]: draft.columns } }, said };
}

/** A recipe that is being mended keeps its columns. Any other draft starts anew with another list. */
export function withRows(draft: Draft, rows: Rows): Draft {
  const kept = draft.opened ? { ...draft.options, next: undefined } : {};
  return relearned(draft, {
    rows,
    options: kept,
    columns: draft.opened && draft.columns,
    tables: draft.opened && draft.tables,
    record: undefined,
  });
}

export function withSetting(draft: Draft, { type: _, accept, one, ...options }: ActionOf<'set'>): Draft {
  if (one) return withRows(draft, { one });
  if (accept) return { ...draft, options: { ...draft.options, accept: [...(draft.options.accept ?? []), accept] } };
  const detailFields = options.details ? undefined : draft.options.detailFields;
  return relearned(draft, { options: { ...draft.options, ...options, detailFields } });
}

function newColumn(columns: ChosenColumn[], name: string, source: string): ChosenColumn {
  const free = unusedName(name, new Set(columns.flatMap((one) => [one.id, one.name, one.source])));
  return { id: free, name: free, source, isWritten: true };
}

export interface Pointing {
  value: Value;
  text: PageText;
  isFile?: boolean;
  /** The column that is to have the value, if not a new one. */
  column?: string;
}

/** The columns with one for a source: that which was named, one that has it already, or a new one. */
function placed(columns: ChosenColumn[], source: string, pointing: Pointing): [ChosenColumn[], ChosenColumn] {
  const old = columns.find((one) =>
    pointing.column === undefined ? one.source === source : one.id === pointing.column,
  );
  const own = old ?? newColumn(columns, nameOfValue(pointing.value), source);
  const isTaken = !own.isWritten && columns.some(({ name, isWritten }) => isWritten && name === own.name);
  const name = isTaken ? newColumn(columns, own.name, source).name : own.name;
  const column = { ...own, name, source, isWritten: true, isDownloaded: pointing.isFile || own.isDownloaded };
  const others = columns.filter((one) => one === old || one.isWritten || one.source !== source);
  return [
    old?.isWritten
      ? others.map((one) => (one === old ? column : one))
      : [...others.filter((one) => one !== old), column],
    column,
  ];
}

/** A field of a record's own page, or of a page about one thing, is taken by a selector. */
function withField(draft: Draft, { columns }: SampleTable, pointing: Pointing): Outcome {
  const { expression, isByPlace } = expressionFor(pointing.value);
  const known = (draft.record ? draft.options.detailFields : draft.rows.fields) ?? {};
  const { name: free } = newColumn(columns, nameOfValue(pointing.value).replace(/[=.]/g, ' ').trim(), '');
  const field = Object.keys(known).find((name) => known[name] === expression) ?? free;
  const [all, { name }] = placed(columns, field, pointing);
  const change = { columns: all };
  const said = `Added "${name}".${isByPlace ? ' It is known only by its place, so it is empty where a page is laid out otherwise.' : ''}`;
  const added = { ...known, [field]: expression };
  if (draft.record) {
    const options = { ...draft.options, details: draft.options.details === true ? undefined : draft.options.details };
    return {
      draft: relearned(draft, { ...change, options: { ...options, detailFields: added } }),
      said,
    };
  }
  // With fields of its own a record has no others, so those that it had are named too.
  const had = columns
    .filter(({ isWritten, source }) => isWritten && !source.includes('|>'))
    .map(({ source }) => [source, source]);
  const fields = { ...Object.fromEntries(had), ...added };
  return {
    draft: relearned(draft, { ...change, rows: { ...draft.rows, one: true, fields } }),
    said,
  };
}

export function withValue(draft: Draft, table: SampleTable, pointing: Pointing): Outcome {
  const { value, text } = pointing;
  const { sample, columns, records } = table;
  const { one, source: from } = sample.plan?.recipe ?? {};
  const items = draft.record || one ? [] : sample.itemsIn(text);
  const isWholePage = draft.record !== undefined || one === true;
  const rows = isWholePage ? [text.dom.root] : nodesOf({ items, siblings: sample.plan?.seen?.[0]?.siblings });
  if (!rows.some((row) => row.contains(value.node)))
    throw new DowserError('That is not in the list. To take another list, choose "Rows" and click two of its rows.');
  const mayBeKnown = !draft.record || draft.options.details === true;
  const found = mayBeKnown ? sourcesFor(value, rows, records, from !== 'dom' && !isWholePage) : [];
  if (found.length === 0 && isWholePage) return withField(draft, table, pointing);
  const sources = found.length > 0 ? found.slice(0, pointing.column ? 1 : undefined) : [exampleFor(value, rows)];
  const all = sources.reduce((now, source) => placed(now, source, pointing)[0], columns);
  const names = quotedAll(sources.map((source) => placed(all, source, pointing)[1].name));
  if (JSON.stringify(all) === JSON.stringify(columns)) return { said: `The table has that, as ${names}.` };
  const said = pointing.isFile ? `A run downloads the files of ${names}.` : `Added ${names}.`;
  if (found.length > 0) return { draft: withColumns(draft, all), said };
  const note =
    from === 'dom' ? '' : " If the site's data lacks it, the list is read from the page, with other columns.";
  return { draft: relearned(draft, { columns: all }), said: said + note };
}

/** Adds a column that has the same part of each of another's values. */
export function withSplit(table: SampleTable, { column, row, text }: ActionOf<'split-column'>): Outcome {
  const { draft, columns } = table;
  const at = columns.findIndex(({ id }) => id === column);
  const [whole, texts, part] = [columns[at], table.textsOf(column), text.trim()];
  const shown = table.show().columns[at]?.values[row];
  const holders = texts.filter((one) => one.includes(part));
  const holder = holders.find((one) => one === shown) ?? holders[0];
  const pattern = part && holder ? patternLike(part, holder, texts) : undefined;
  if (!whole || !pattern)
    throw new DowserError(`"${part}" cannot be cut from its value; select whole words or numbers.`);
  const added = newColumn(columns, `${whole.name}_part`, `${whole.source} |> regex:${pattern}`);
  return { draft: withColumns(draft, columns.toSpliced(at + 1, 0, added)), said: `Added "${added.name}".` };
}

export const tableNameOf = (option: string): string => option.replace(/=.*/s, '');

/** A child table is known by its heading if that finds these very rows. */
export function withTable(draft: Draft, text: PageText, items: DomNode[], heading = ''): Outcome {
  const known = [draft.options.child ?? []].flat();
  const words = wordsOf(heading)
    .replace(/\s*\d+/g, '')
    .trim();
  const named = words ? rowsNamed(text, { name: words })?.items : undefined;
  const what =
    named?.[0] === items[0] && named?.length === items.length ? words : `xpath:${xpathOfList(text.dom, items)}`;
  const same = known.find((one) => one === what || one.endsWith(`=${what}`));
  if (same) return { said: `That is the table "${tableNameOf(same)}".` };
  const base = words.slice(0, LONGEST_TABLE_NAME).trim().replaceAll(' ', '_') || 'rows';
  const name = unusedName(base, new Set(['records', ...known.map(tableNameOf)]));
  const child = [...known, name === what ? name : `${name}=${what}`];
  return { draft: relearned(draft, { options: { ...draft.options, child } }), said: `Added the table "${name}".` };
}

export function withoutTable(draft: Draft, name: string): Draft {
  const child = [draft.options.child ?? []].flat().filter((one) => !tableNameOf(one).split('.').includes(name));
  return relearned(draft, { options: { ...draft.options, child: child.length > 0 ? child : undefined } });
}
