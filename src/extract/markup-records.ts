import type { Json } from '../model/json.ts';
import { entriesOf, type JsonObject, objectFrom, stringifyJson } from '../model/json.ts';
import type { Row } from '../model/row.ts';
import { PART_FIELD, tagged } from '../model/row.ts';
import { LINK_CONTEXT } from '../model/words/request-names.ts';
import { type Dom, DomNode, fold, isShownText, readText, within } from './formats/dom.ts';
import { standInsAfter } from './items/notices.ts';
import { isTemplateText } from './lists/dom-fields.ts';
import { labelsAbove } from './lists/headed-groups.ts';
import { shownItems } from './lists/list-xpath.ts';
import { recordsAround } from './lists/neighbours.ts';
import { openPanels, panelOf } from './lists/panels.ts';
import { asUnits, rowsAround } from './lists/siblings.ts';
import { ownParts } from './lists/threads.ts';
import { PageText, SURROUNDINGS } from './page-text.ts';
import { compileCss } from './selectors/css.ts';
import { compileField, type Field, type FieldInput, type FieldScope } from './selectors/fields.ts';
import { compileTableSelector, readRecordsOfTable, readTable } from './selectors/html-table.ts';
import type { XPath } from './selectors/xpath.ts';
import { compileXPath } from './selectors/xpath.ts';
import type { RecordsSpec } from './spec.ts';

/** Something that the selector matched. */
interface Selected {
  /** What its fields are relative to. */
  item: FieldInput;
  /** The part of the page that it alone stands in. */
  row: DomNode;
  /** The fields that it has by itself, as a table's row has. */
  own?: JsonObject;
}

/** Leaves out look-alikes in a side column or under "You may also like", unless that is where the list is. */
function inMainPart(all: DomNode[]): DomNode[] {
  const end = (all[0] && standInsAfter(all[0].dom)?.order) ?? Infinity;
  const nodes = all.filter(({ order }) => order < end);
  if (new Set(nodes.map(({ parentNode }) => parentNode)).size < 2) return nodes;
  const text = new PageText((nodes[0] as DomNode).dom);
  const main = nodes.filter((node) => text.prominenceOf(node) > SURROUNDINGS);
  return main.length > 0 ? main : nodes;
}

/** A link without the parameters that only say where it was clicked. */
function untracked(text: string): string {
  return /^https?:\S+$/.test(text) ? text.replace(LINK_CONTEXT, '') : text;
}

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
  readonly #fields: Map<string, Field>;
  readonly #headings: XPath | undefined;
  #hasSeenAPage = false;

  constructor(spec: RecordsSpec) {
    this.#headings = spec.part === undefined ? undefined : compileXPath(spec.part);
    this.#spec = spec;
    this.#select = this.#selectorFor(spec);
    // Where Dowser found the list and the user wrote the fields, those may be in either language.
    const language =
      spec.css !== undefined ? 'css' : spec.xpath !== undefined && !(spec.visible && !spec.rest) ? 'xpath' : undefined;
    const fields = spec.fields ?? (spec.table === undefined ? { text: '.' } : {});
    this.#fields = new Map(
      Object.entries(fields).map(([name, field]) => [name, compileField(name, field, language, spec)]),
    );
  }

  /** The parts of a page that hold a record each. */
  rowsIn(dom: Dom): DomNode[] {
    return [...new Set(this.#matchesIn(dom).map(({ row }) => row))];
  }

  /** The records of a page, or only of some of its rows. */
  read(dom: Dom, only?: DomNode[]): { rows: Row[]; items: DomNode[] } {
    const wanted = only && new Set(only);
    const isFilled = ({ record }: Row): boolean =>
      Object.values(record).some((value) => value !== null && value !== '');
    const read = this.#matchesIn(dom)
      .filter(({ row }) => wanted?.has(row) ?? true)
      .map((match) => ({ item: match.row, row: this.#rowOf(match) }))
      .filter(({ row }) => !this.#spec.visible || isFilled(row));
    const kept = this.#spec.panels ? inOnePanelEach(read) : read;
    const parts = this.#partsOf(
      kept.map(({ item }) => item),
      dom,
    );
    return {
      rows: kept.map(({ row }, index) => (parts ? tagged(row, [[PART_FIELD, parts[index] ?? null]]) : row)),
      items: [...new Set(kept.map(({ item }) => item))],
    };
  }

  #selectorFor({
    xpath,
    css,
    table,
    namespaces,
    visible,
    siblings,
    neighbours,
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
      const shown = visible ? inMainPart(found.filter(({ hidden }) => !hidden)) : found;
      const nodes = neighbours ? recordsAround(shown, siblings) : shown;
      const items = siblings ? asUnits(nodes) : neighbours ? ownParts(nodes) : nodes;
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
    if (this.#hasSeenAPage || !this.#spec.fallback) return this.#select(dom);
    const matches = this.#fallBack(dom, this.#select(dom));
    this.#hasSeenAPage = matches.length > 0;
    return matches;
  }

  /** Only the first page decides: a later one that matches nothing is empty, not redesigned. */
  #fallBack(dom: Dom, found: Selected[]): Selected[] {
    const { xpath, fields = {} } = this.#spec.fallback ?? {};
    let matches = found;
    if (matches.length === 0 && xpath) {
      const select = this.#selectorFor({ ...this.#spec, xpath });
      const text = new PageText(dom);
      const others = select(dom);
      if (others.every(({ row }) => text.prominenceOf(row) > SURROUNDINGS)) matches = others;
      if (matches.length > 0) this.#select = select;
    }
    for (const [name, expression] of Object.entries(matches.length > 0 ? fields : {})) {
      const field = this.#fields.get(name);
      const isLost = field && matches.every(({ item }) => field(item, { base: '', taken: [], misfits: [] }) === null);
      if (isLost) this.#fields.set(name, compileField(name, expression, 'xpath', this.#spec));
    }
    return matches;
  }

  #rowOf({ item, row, own = {} }: Selected): Row {
    const scope: FieldScope = { base: row.dom.base, taken: [], misfits: [], own };
    const entries = [
      ...entriesOf(own),
      ...[...this.#fields].map(([name, field]): [string, ReturnType<Field>] => [name, field(item, scope)]),
    ];
    const unit = (this.#spec.siblings || this.#spec.neighbours) && item instanceof DomNode ? item : row;
    const inside = within(unit.dom, unit);
    if (this.#spec.rest) {
      const left = inside.filter(
        (node) =>
          isShownText(node) &&
          !isTemplateText(node) &&
          !scope.taken.some((field) => field.dom === node.dom && field.contains(node)),
      );
      if (left.length) entries.push([this.#spec.rest, left.map((node) => readText(unit.dom, node)).join('\n')]);
    }
    const record = objectFrom(entries);
    // With `rest`, the fields already hold all that the element says.
    const links = (): string[] => [unit, ...inside].flatMap(({ attribs }) => attribs.href ?? []);
    const plain = (): JsonObject =>
      objectFrom(entries.map(([name, value]) => [name, typeof value === 'string' ? untracked(value) : value]));
    const whole = this.#spec.rest ? plain() : { record, text: readText(unit.dom, unit), links: links() };
    return { record, whole, base: scope.base, misfits: scope.misfits };
  }
}
