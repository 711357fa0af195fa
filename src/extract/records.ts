import { asText, entriesOf, isObject, type Json, type JsonObject, objectFrom, structureIn } from '../model/json.ts';
import { containerOf, EVERY, membersOf, type Path, parsePath, selectAll, selectOne } from '../model/path.ts';
import { ATTRIBUTE, absolute, type Dom, type DomNode, isShownText, parseHtml, readText, within } from './dom.ts';
import { isTemplateText } from './dom-fields.ts';
import { shownItems } from './list-xpath.ts';
import type { Payload } from './payload.ts';
import { compileXPath, type XPath } from './xpath.ts';

/** Where the records are. With both `path` and `xpath`, the path leads to HTML within the data. */
export interface RecordsSpec {
  path?: string;
  /** Names for the cells of records that are arrays. */
  columns?: string[];
  /** The field that gets each record's key, where the records are the values of an object. */
  keyAs?: string;
  /** The path leads to parallel arrays, and each index across them is a record. */
  parallel?: boolean;
  /** A first or last member that lacks this field is a note about the list, and no record. */
  having?: string;
  xpath?: string;
  fields?: Record<string, string>;
  /** Fields that may match nothing in a whole run. */
  optional?: string[];
  /** The field that gets a record's text that no other field took. */
  rest?: string;
}

/** The records of one page. For HTML, also the document and the elements that they came from. */
export interface Reading {
  records: JsonObject[];
  dom?: Dom;
  items?: DomNode[];
}

const LINK_ATTRIBUTE = /^(?:href|src|data-src|poster|action)$/;

/** The rows of an object's longest arrays. */
export function zipped(holder: Json): JsonObject[] {
  const arrays = membersOf(holder).filter((entry): entry is [string, Json[]] => Array.isArray(entry[1]));
  const length = Math.max(0, ...arrays.map(([, items]) => items.length));
  const columns = arrays.filter(([, items]) => items.length === length);
  return Array.from({ length }, (_, row) =>
    objectFrom(columns.map(([name, items]) => [`${name}`, items[row] ?? null])),
  );
}

/** A stream sends a record again whenever it changes; the snapshot is each one's first version. */
function firstVersions(records: JsonObject[]): JsonObject[] {
  const seen = new Set<string>();
  return records.filter((record) => {
    const identity = asText(record.id ?? record._id ?? record);
    return !seen.has(identity) && seen.add(identity);
  });
}

/** Takes records from page after page by one spec. */
export class RecordReader {
  readonly spec: RecordsSpec;
  readonly path: Path | undefined;
  readonly #xpath: XPath | undefined;
  readonly #fields: [string, XPath][];

  constructor(spec: RecordsSpec) {
    this.spec = spec;
    this.path = spec.path === undefined ? undefined : parsePath(spec.path);
    this.#xpath = spec.xpath === undefined ? undefined : compileXPath(spec.xpath);
    this.#fields = Object.entries(spec.fields ?? { text: '.' }).map(([name, xpath]) => [name, compileXPath(xpath)]);
  }

  /** Undefined if the body has another shape, which is not the same as an empty list. */
  read(payload: Payload): Reading | undefined {
    if (!this.path) return payload.data === undefined ? this.readDom(payload.dom) : undefined;
    if (!this.#xpath) return this.#readData(payload, this.path);
    const markup = selectAll(payload.json, this.path).filter((value) => typeof value === 'string');
    const isEmptyList = this.path.includes(EVERY) && Array.isArray(selectOne(payload.json, containerOf(this.path)));
    return markup.length || isEmptyList ? this.readDom(parseHtml(markup.join(''), payload.response.url)) : undefined;
  }

  readDom(dom: Dom): Reading {
    return this.readItems(dom, this.#xpath ? shownItems(this.#xpath, dom) : []);
  }

  readItems(dom: Dom, items: DomNode[]): Reading {
    const read = items
      .map((item) => ({ item, record: this.#readItem(dom, item) }))
      .filter(({ record }) => Object.values(record).some((value) => value !== null && value !== ''));
    return { dom, records: read.map(({ record }) => record), items: read.map(({ item }) => item) };
  }

  #readItem(dom: Dom, item: DomNode): JsonObject {
    const taken: DomNode[] = [];
    const entries = this.#fields.map(([name, xpath]): [string, Json] => {
      const found = xpath(item);
      if (typeof found === 'string') return [name, found];
      const [node] = found;
      if (!node) return [name, null];
      if (node.nodeType !== ATTRIBUTE) taken.push(node);
      const isLink = node.nodeType === ATTRIBUTE && LINK_ATTRIBUTE.test(node.nodeName);
      return [name, isLink ? absolute(node.nodeValue ?? '', dom.base) : readText(dom, node)];
    });
    if (this.spec.rest) {
      const left = within(dom, item).filter(
        (node) => isShownText(node) && !isTemplateText(node) && !taken.some((field) => field.contains(node)),
      );
      if (left.length) entries.push([this.spec.rest, left.map((node) => readText(dom, node)).join('\n')]);
    }
    return objectFrom(entries);
  }

  #readData({ json, contentType }: Payload, path: Path): Reading | undefined {
    const found = selectOne(json, containerOf(path));
    const container = structureIn(found) ?? found;
    if (!Array.isArray(container) && !isObject(container)) {
      // XML has no way to write an empty list but to leave its elements out.
      const isEmptyXml =
        contentType.includes('xml') && path.length > 2 && selectOne(json, containerOf(path).slice(0, -1)) !== undefined;
      return isEmptyXml ? { records: [] } : undefined;
    }
    const members = this.#membersOf(
      container,
      path.includes(EVERY) ? path.slice(containerOf(path).length) : Array.isArray(container) ? [EVERY] : [],
    );
    if (
      members.length === 0 &&
      membersOf(container).length > 0 &&
      typeof path.at(-1) === 'string' &&
      !this.spec.parallel
    )
      return undefined;
    const { having, columns } = this.spec;
    const isNote = (member: Json, index: number): boolean =>
      (having !== undefined &&
        (index === 0 || index === members.length - 1) &&
        !(isObject(member) && having in member)) ||
      (index === 0 && columns !== undefined && asText(member) === asText(columns));
    const records = members
      .filter((member, index) => member !== null && !isNote(member, index))
      .map((member) => this.#asRecord(member));
    return { records: contentType.includes('event-stream') ? firstVersions(records) : records };
  }

  #membersOf(container: JsonObject | Json[], rest: Path): Json[] {
    const { keyAs, parallel } = this.spec;
    if (parallel) return zipped(container);
    if (!keyAs) return selectAll(container, rest);
    return membersOf(container).map(([key, value]) =>
      objectFrom([[keyAs, asText(key)], ...entriesOf(this.#asRecord(value))]),
    );
  }

  #asRecord(value: Json): JsonObject {
    if (isObject(value)) return value;
    if (!Array.isArray(value)) return { value };
    return objectFrom(value.map((cell, index) => [this.spec.columns?.[index] ?? `column_${index + 1}`, cell]));
  }
}
