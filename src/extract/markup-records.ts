import type { Json } from '../model/json.ts';
import { entriesOf, objectFrom, stringifyJson } from '../model/json.ts';
import type { Row } from '../model/row.ts';
import { filledNamesOf, PART_FIELD, rowOf, tagged } from '../model/row.ts';
import { type Dom, type DomNode, fold, readText } from './formats/dom.ts';
import type { Selected } from './item-fields.ts';
import { ItemFields } from './item-fields.ts';
import { labelsAbove } from './lists/headed-groups.ts';
import { revealContent } from './lists/hidden-content.ts';
import { shownItems } from './lists/list-xpath.ts';
import { inMainPart, recordsAround } from './lists/neighbours.ts';
import { openPanels, panelOf } from './lists/panels.ts';
import { asUnits, rowsAround } from './lists/siblings.ts';
import { ownParts } from './lists/threads.ts';
import { headingsOfCells, withColumnsMoved } from './moved-columns.ts';
import { OtherRows } from './other-rows.ts';
import { SURROUNDINGS, textOfPage } from './page-text.ts';
import { compileCss } from './selectors/css.ts';
import { isOfWholePage } from './selectors/fields.ts';
import { compileTableSelector, readRecordsOfTable, readTable } from './selectors/html-table.ts';
import type { XPath } from './selectors/xpath.ts';
import { compileXPath } from './selectors/xpath.ts';
import type { RecordsSpec } from './spec.ts';

/** A tab for "All" holds the records of the others again. */
function inOnePanelEach<T extends { item: DomNode; row: Row }>(read: T[]): T[] {
  const homes = new Map<string, DomNode | undefined>();
  return read.filter(({ item, row }) => {
    const content = stringifyJson(row.whole);
    if (!homes.has(content)) homes.set(content, panelOf(item));
    return homes.get(content) === panelOf(item);
  });
}

/** Takes records from HTML or XML by XPath, CSS or a table's layout. */
export class MarkupReader {
  readonly #spec: RecordsSpec;
  #select: (dom: Dom) => Selected[];
  readonly #fields: ItemFields;
  readonly #headings: XPath | undefined;
  readonly #others: OtherRows | undefined;
  /** By the body of a table, how its rows are read. */
  readonly #ofTables = new WeakMap<DomNode, ItemFields>();
  #hasSeenAPage = false;

  constructor(spec: RecordsSpec) {
    this.#headings = spec.part === undefined ? undefined : compileXPath(spec.part);
    this.#spec = spec;
    this.#select = this.#selectorFor(spec);
    this.#fields = new ItemFields(spec);
    const isLearnedList = spec.neighbours && spec.known && !spec.siblings && !spec.orBlank;
    this.#others = isLearnedList ? new OtherRows(this.#fields) : undefined;
  }

  /** The parts of a page that hold a record each. */
  rowsIn(dom: Dom): DomNode[] {
    return [...new Set(this.#matchesIn(dom).map(({ row }) => row))];
  }

  /** The records of a page, or only of some of its rows. */
  read(dom: Dom, only?: DomNode[]): { rows: Row[]; items: DomNode[] } {
    const wanted = only && new Set(only);
    const isFilled = ({ record }: Row): boolean =>
      Object.values(record).some((value) =>
        Array.isArray(value) ? value.some((one) => one !== '') : (value ?? '') !== '',
      );
    const read = this.#matchesIn(dom)
      .filter(({ row }) => wanted?.has(row) ?? true)
      .map((match) => ({ item: match.row, row: this.#rowOf(match) }))
      .filter(({ row }) => !this.#spec.visible || isFilled(row));
    if (this.#spec.orBlank && !only) return this.#orBlank(read, dom);
    const kept = this.#spec.panels ? inOnePanelEach(read) : (this.#others?.withoutContinued(read) ?? read);
    const parts = this.#partsOf(
      kept.map(({ item }) => item),
      dom,
    );
    return {
      rows: kept.map(({ row }, index) => (parts ? tagged(row, [[PART_FIELD, parts[index] ?? null]]) : row)),
      items: [...new Set(kept.map(({ item }) => item))],
    };
  }

  #rowOf(match: Selected): Row {
    const row = this.#fieldsFor(match.row).rowOf(match);
    return this.#others?.identified(row, match) ?? row;
  }

  #fieldsFor(row: DomNode): ItemFields {
    const { header } = this.#spec;
    const body = row.parentNode;
    if (!header || !body) return this.#fields;
    const headings = this.#ofTables.has(body) ? undefined : headingsOfCells(row);
    const moved = headings && withColumnsMoved(this.#spec, headings, row.dom.recordUrl !== undefined);
    const fields = this.#ofTables.get(body) ?? (moved ? new ItemFields(moved) : this.#fields);
    this.#ofTables.set(body, fields);
    return fields;
  }

  /** The matches that say something of their own, as a table's header does not; failing those, the page's one record. */
  #orBlank(read: { item: DomNode; row: Row }[], dom: Dom): { rows: Row[]; items: DomNode[] } {
    const { fields = {} } = this.#spec;
    const isShared = (name: string): boolean => isOfWholePage(fields[name] ?? '');
    const own = read.filter(({ row }) => filledNamesOf(row.record).some((name) => !isShared(name)));
    if (own.length > 0) return { rows: own.map(({ row }) => row), items: own.map(({ item }) => item) };
    const page = dom.root.children[0] ?? dom.root;
    const { record } = this.#fields.rowOf({ item: page, row: page });
    const blank = entriesOf(record).map(([name, value]): [string, Json] => [name, isShared(name) ? value : null]);
    return { rows: [rowOf(objectFrom(blank))], items: [] };
  }

  #selectorFor({
    xpath,
    css,
    table,
    namespaces,
    visible,
    siblings,
    linesBefore,
    neighbours,
    anywhere,
  }: RecordsSpec): (dom: Dom) => Selected[] {
    if (table !== undefined) {
      const tablesIn = compileTableSelector(table);
      return (dom) =>
        tablesIn(dom)
          .flatMap(visible ? readRecordsOfTable : readTable)
          .map(({ row, record }) => ({ item: row, row, own: record }));
    }
    const select = css === undefined ? compileXPath(xpath ?? '/', namespaces) : compileCss(css, { namespaces });
    return ({ root }) => {
      const found = select(root);
      if (!Array.isArray(found)) return found === '' ? [] : [{ item: found, row: root }];
      const unhidden = visible ? found.filter(({ hidden }) => !hidden) : found;
      const shown = visible && !anywhere ? inMainPart(unhidden) : unhidden;
      const nodes = neighbours ? recordsAround(shown, siblings) : shown;
      const items = siblings ? asUnits(nodes, linesBefore) : neighbours ? ownParts(nodes) : nodes;
      const rows = visible ? nodes : rowsAround(nodes);
      return items.map((item, index) => ({ item, row: rows[index] as DomNode }));
    };
  }

  /** The heading or the tab that each row stands under; undefined for a list that has neither. */
  #partsOf(rows: DomNode[], dom: Dom): Json[] | undefined {
    if (this.#headings) return labelsAbove(rows, shownItems(this.#headings, dom)).map((label) => label ?? null);
    const tabs = this.#spec.panels ? rows.map(panelOf) : undefined;
    return tabs?.some(Boolean) ? tabs.map((tab) => (tab ? fold(readText(dom, tab)) : null)) : undefined;
  }

  #matchesIn(dom: Dom): Selected[] {
    if (this.#spec.panels) openPanels(dom);
    if (this.#spec.revealed) revealContent(dom);
    const found = this.#select(dom);
    // A selector may match the rows of a closed tab, which has their pager and their count too.
    if (found.length > 0 && found.every(({ row }) => row?.hidden)) openPanels(dom);
    const matches = this.#hasSeenAPage || !this.#spec.fallback ? found : this.#fallBack(dom, found);
    this.#hasSeenAPage ||= matches.length > 0;
    return this.#others?.with(matches, dom) ?? matches;
  }

  /** Only the first page decides: a later one that matches nothing is empty, not redesigned. */
  #fallBack(dom: Dom, found: Selected[]): Selected[] {
    const { xpath, fields = {} } = this.#spec.fallback ?? {};
    let matches = found;
    if (matches.length === 0 && xpath) {
      const select = this.#selectorFor({ ...this.#spec, xpath });
      const text = textOfPage(dom);
      const others = select(dom);
      if (others.every(({ row }) => text.prominenceOf(row) > SURROUNDINGS)) matches = others;
      if (matches.length > 0) this.#select = select;
    }
    if (matches.length > 0) this.#fields.fallBack(fields, matches);
    return matches;
  }
}
