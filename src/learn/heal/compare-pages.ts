// Holds a kind of page, as it is now, against the values that some of its pages had.

import type { Dom } from '../../extract/formats/dom.ts';
import { ELEMENT } from '../../extract/formats/dom.ts';
import { fieldsOf } from '../../extract/lists/fields/learn-fields.ts';
import { findLists } from '../../extract/lists/find-lists.ts';
import { looseXPath, xpathOfList } from '../../extract/lists/list-xpath.ts';
import { RecordReader } from '../../extract/records.ts';
import type { FieldScope, FieldSpec } from '../../extract/selectors/fields.ts';
import { compileField } from '../../extract/selectors/fields.ts';
import { selectNodes } from '../../extract/selectors/xpath.ts';
import { refinedRows } from '../../extract/shape/refine.ts';
import { fullRecordsOf } from '../../extract/shape/shaper.ts';
import type { RecordsSpec, Selection } from '../../extract/spec.ts';
import { markupSelectorOf, selectorOf } from '../../extract/spec.ts';
import type { PageSample } from '../../harvest/items/page-sample.ts';
import { printOf } from '../../model/identity.ts';
import type { JsonObject } from '../../model/json.ts';
import { flatEntries } from '../../model/json.ts';
import { nameOf } from '../../model/observation.ts';
import { formatPath } from '../../model/path.ts';
import { rowOf } from '../../model/row.ts';
import { collectionsOf } from '../../network-sniffer/ranking/collections.ts';
import type { Template } from '../../recipe/schema.ts';
import type { NewField, PrintedFields, PrintedValues, RowPairs } from './match-fields.ts';
import { columnsIn, describeMove, findFields, movedIn, UNRECOGNISED } from './match-fields.ts';
import type { FieldOption } from './refit.ts';
import { namingItsLanguage, optionsFor, renameFor, specOfOptions, stagesOf, withValuesOf } from './refit.ts';

export type Prints = Record<string, string>;

/** An example page: the prints of its first record when the template was learned, and the page today. */
export type Comparison = [then: Prints, now: PageSample];

export interface HealedTemplate {
  /** The names that the fields keep, if any has moved. */
  rename?: Record<string, string>;
  /** The user's selectors, as they must now be written. */
  selection?: Selection;
  changes: string[];
}

/** The user's selectors as found again; a text if their fields are there but not proved; undefined if none is there. */
type Search = Selection | string | undefined;

const MOST_PRINTS = 40;
/** Fewer pages than this, such as a template's two examples, prove only what is plain. */
const ENOUGH_PAGES = 5;
const TOO_FEW_PAGES = 'without the --state or -o of the last run, too few pages are known to show';

/** The prints of a record's values, under the names that are written. */
export function printsOf(record: JsonObject, { rename, fields }: RecordsSpec = {}): Prints {
  const [named] = fullRecordsOf(refinedRows({ rename }, [rowOf(record)], ''), undefined, { fields });
  const prints = flatEntries(named ?? record).flatMap(([name, value]) =>
    printOf(value) ? [[name, printOf(value)]] : [],
  );
  return Object.fromEntries(prints.slice(0, MOST_PRINTS));
}

function columnsOf(pages: Comparison[]): PrintedFields {
  const names = new Set(pages.flatMap(([then]) => Object.keys(then)));
  return new Map([...names].map((name) => [name, pages.map(([then]) => then[name])]));
}

const pairsOf = (pages: Comparison[]): RowPairs => pages.map((_, page) => [page, page]);

/** Where the old fields are in some records, one for each page. Half must be proved, and none lost that every page had. */
function findAgain(pages: Comparison[], records: JsonObject[]): Map<string, NewField> | string {
  const old = columnsOf(pages);
  const needed = [...old].flatMap(([name, values]) => (values.every(Boolean) ? name : []));
  return findFields(old, columnsIn(records), pairsOf(pages), { needed, leastProved: old.size / 2 });
}

/**
 * Why the pages do not prove that a field of the user's is now this element; undefined if they do.
 * A list price and a selling price are equal on most pages, so agreeing on most is not enough.
 */
function whyUnproved(
  name: string,
  old: PrintedValues,
  chosen: NewField & FieldOption,
  now: NewField[],
): string | undefined {
  const isMisread = (print: string | undefined, page: number): boolean =>
    print !== undefined && print !== chosen.values[page] && now.some(({ values }) => values[page] === print);
  if (old.some(isMisread)) return `the values of ${name} stand in different places on different pages`;
  if (old.length >= ENOUGH_PAGES || (chosen.name === name && !`${chosen.expression}`.startsWith('xpath:')))
    return undefined;
  const hasRival = now.some(
    (other) => other.name !== chosen.name && old.every((print, page) => print === other.values[page]),
  );
  const isMarked = /has-class|@itemprop|\bh\d/.test(`${chosen.expression}`);
  return hasRival || !isMarked ? `${TOO_FEW_PAGES} where ${name} has gone` : undefined;
}

/**
 * Where each of the user's fields is now; undefined if none is here, and a text if one is not proved.
 * After a redesign an old class may hold something else, so only values count.
 */
function findChosen<T extends NewField & FieldOption>(
  names: string[],
  pages: Comparison[],
  now: T[],
): Map<string, T> | string | undefined {
  const old = new Map([...columnsOf(pages)].filter(([name]) => names.includes(name)));
  const found = findFields(old, now, pairsOf(pages), {
    needed: names,
    leastProved: 1,
    mayShare: true,
    namesakesOf: () => [],
    doubtOf: (name, chosen) => whyUnproved(name, old.get(name) ?? [], chosen, now),
  });
  if (found === UNRECOGNISED) return undefined;
  const unseen = pages.length < ENOUGH_PAGES && names.find((name) => !old.has(name));
  return unseen ? `${TOO_FEW_PAGES} whether ${unseen} has moved` : found;
}

/** For pages whose record Dowser chose. Gives a text for why they cannot be healed. */
export function healFields(template: Template, pages: Comparison[]): HealedTemplate | string {
  const found = findAgain(
    pages,
    pages.map(([, { records }]) => records[0] ?? {}),
  );
  if (typeof found === 'string') return found;
  const [, { source, thing }] = pages[0] as Comparison;
  const was = template.request ? nameOf(template.request) : template.source;
  const is = thing && source === 'api' ? nameOf(thing.main.exchange.request) : source;
  const change = was === is ? 'are built differently' : `were read from ${was}, are read from ${is}`;
  return {
    rename: renameFor(found),
    changes: [`pages like ${template.page}: ${change}`, ...movedIn(found).map(describeMove)],
  };
}

/** The user's fields, within the rows that a selector finds on each page. */
function fieldsWithin(rows: Selection, old: Selection, pages: Comparison[]): Search {
  const doms = pages.map(([, { text }]) => text.dom);
  const whole = markupSelectorOf(rows) === undefined;
  const list = whole ? { xpath: '/*', visible: true } : rows;
  const samples = doms.map((dom) => ({
    items: whole ? selectNodes('//body', dom.root) : new RecordReader(rows).rowsIn(dom),
  }));
  if (samples.some(({ items }) => items.length === 0)) return undefined;
  const learned = Object.entries(fieldsOf(samples.map(({ items }) => items)).fields).map(([name, xpath]) => [
    name,
    `xpath:${whole ? xpath.replace(/^[^>]*?(?= \|>|$)/, (head) => head.replace(/^| \| /g, '$&body/')) : xpath}`,
  ]);
  const isSameRows = markupSelectorOf(rows) === markupSelectorOf(old);
  const kept = Object.entries(old.fields ?? {}).map(([name, field]) => [
    name,
    isSameRows ? field : namingItsLanguage(field, old),
  ]);
  const own = { ...list, fields: old.fields && Object.fromEntries(kept), css: undefined, xpath: '.' };
  const options = old.fields
    ? optionsFor(own, { ...list, fields: Object.fromEntries(learned) }, [])
    : [{ name: 'text', expression: '.' }];
  const reader = new RecordReader(specOfOptions({ ...old, ...NO_ROWS, ...list }, options));
  const now = withValuesOf(
    options,
    doms.map((dom) => fullRecordsOf(reader.readDom(dom).rows.slice(0, 1), undefined, reader.spec)[0] ?? {}),
  );
  // A nested field is kept as it is written.
  const names = Object.entries(old.fields ?? { text: '.' }).flatMap(([name, field]) =>
    typeof field === 'string' ? name : [],
  );
  const found = findChosen(names, pages, now);
  if (typeof found !== 'object') return found;
  const fields = kept.map(([name, field]) => [name, found.get(name as string)?.expression ?? field]);
  return { ...old, ...NO_ROWS, ...rows, fields: old.fields && Object.fromEntries(fields) };
}

const NO_ROWS = { css: undefined, xpath: undefined, table: undefined };

/** The kind of element that holds all of a record's fields, so that a page with several such gives them all. */
function holderOf({ fields = {} }: Selection, dom: Dom): Selection | undefined {
  const scope: FieldScope = { base: dom.base, taken: [], misfits: [] };
  for (const [name, field] of Object.entries(fields))
    compileField(name, field, undefined, {})(dom.root.children[0] ?? dom.root, scope);
  const parts = scope.taken.map((node) => node.closest(({ nodeType }) => nodeType === ELEMENT) ?? node);
  const holder = parts[0]?.parentNode?.closest((node) => parts.every((part) => node.contains(part)));
  return holder && { xpath: looseXPath([holder]) };
}

function healMarkupSelection(old: Selection, pages: Comparison[]): Search {
  const { css, xpath, table } = old;
  const [, { text }] = pages[0] as Comparison;
  const inPlace = fieldsWithin({ css, xpath, table }, old, pages);
  if (inPlace || markupSelectorOf(old) === undefined) return inPlace;
  for (const { items } of findLists(text)) {
    const healed = fieldsWithin({ xpath: xpathOfList(text.dom, items) }, old, pages);
    if (typeof healed === 'object') return healed;
  }
  const anywhere = fieldsWithin({}, old, pages);
  if (typeof anywhere !== 'object') return anywhere;
  const holder = holderOf(anywhere, text.dom);
  return holder && fieldsWithin(holder, old, pages);
}

/** The user's JSONPaths, led to where the values that they named have moved. */
function healDataSelection(old: Selection, pages: Comparison[]): Selection | undefined {
  const collections = pages.map(([, { traffic, thing }]) =>
    old.path === undefined ? [thing?.main ?? []].flat() : traffic.flatMap(collectionsOf),
  );
  const isList = (path = ''): boolean => path.includes('[*]');
  for (const { spec } of collections[0]?.filter(
    (one) => old.path === undefined || isList(one.spec.path) === isList(old.path),
  ) ?? []) {
    const records = collections.map((all) => all.find((one) => one.spec.path === spec.path)?.records[0] ?? {});
    const found = findAgain(pages, records);
    if (typeof found === 'string') continue;
    const fields = Object.entries(old.fields ?? {}).map(([name, field]) => {
      const head =
        typeof field === 'string' ? field.slice(0, field.length - stagesOf(field).length).replace(/^\$\./, '') : '';
      const now = found.get(head)?.name ?? head;
      return [name, now === head ? field : formatPath(now.split('.')) + stagesOf(field)];
    });
    return { ...old, path: old.path && spec.path, fields: old.fields && Object.fromEntries(fields) };
  }
  return undefined;
}

/** For pages whose records or fields the user chose. Undefined if the selectors are right; a text if they cannot be healed. */
export function healSelection(
  old: Selection,
  template: Template,
  pages: Comparison[],
): HealedTemplate | string | undefined {
  if (old.regex !== undefined) return '"regex" hides where its fields come from';
  const healed = (template.source === 'dom' ? healMarkupSelection : healDataSelection)(old, pages);
  if (typeof healed !== 'object') return healed ?? UNRECOGNISED;
  const selection: Selection = JSON.parse(JSON.stringify(healed));
  const [was, is] = [old, selection].map(selectorOf);
  const textOf = (field: FieldSpec | undefined): string =>
    typeof field === 'string' ? field.replace(/^css:/, '') : '';
  const moved = Object.entries(selection.fields ?? {}).filter(
    ([name, field]) => textOf(field) !== textOf(old.fields?.[name]),
  );
  const changes = [
    ...(was === is ? [] : [`records: was ${was}, is ${is}`]),
    ...moved.map(([name, field]) => describeMove([name, textOf(field)])),
  ];
  return changes.length > 0 ? { selection, changes } : undefined;
}
