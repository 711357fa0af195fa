import { zipped } from '../../extract/data-records.ts';
import { besideSeries, rowsOfSeries } from '../../extract/formats/chart-series.ts';
import { parseHtml } from '../../extract/formats/dom.ts';
import { Payload } from '../../extract/formats/payload.ts';
import { elementsWithAttributes } from '../../extract/formats/xml-text.ts';
import { findLists } from '../../extract/lists/find-lists.ts';
import { specOfList } from '../../extract/lists/list-spec.ts';
import { textOfPage } from '../../extract/page-text.ts';
import type { Reading } from '../../extract/records.ts';
import { RecordReader } from '../../extract/records.ts';
import type { RecordsSpec } from '../../extract/spec.ts';
import {
  asText,
  entriesOf,
  isObject,
  isScalar,
  type Json,
  type JsonObject,
  objectFrom,
  structureIn,
} from '../../model/json.ts';
import { type Answered, type Exchange, type HttpResponse, wasAnswered } from '../../model/observation.ts';
import { EVERY, formatPath, isListOfOne, membersOf, type Path, parsePath, type Where } from '../../model/path.ts';
import { ENVELOPE_KEY, KIND_KEY } from '../../model/words/field-names.ts';

/** Records that one response holds. */
export interface Collection extends Pick<Reading, 'rows' | 'records'> {
  exchange: Answered;
  spec: RecordsSpec;
  /** It is one object, not a list. */
  isSingle: boolean;
}

const MAX_DEPTH = 24;
const MAX_FOUND = 400;
/** Arrays up to this length may be envelopes (batches, sections), whose members are looked into one by one. */
const SHORT = 12;

const MOST_CHART_PARTS = 60;

const holdsRecords = (value: Json): boolean => Array.isArray(value) && value.length > 1 && value.some(isObject);

const leadsToRecords = (value: Json): boolean =>
  holdsRecords(value) || (isObject(value) && Object.values(value).some(leadsToRecords));

function isMarkup(value: Json): value is string {
  return typeof value === 'string' && /^\s*<[a-z!][\s\S]*<\/[a-z]/i.test(value);
}

/** The key under which each member wraps its record, as in `edges[].node`. */
function wrapperKey(members: Json[]): string | undefined {
  const keys = members.map((member) => {
    const content = isObject(member) ? entriesOf(member).filter(([key]) => !ENVELOPE_KEY.test(key)) : [];
    return content.length === 1 && isObject(content[0]?.[1]) ? content[0][0] : undefined;
  });
  const kinds = new Set(members.map((member) => isObject(member) && member.type));
  return new Set(keys).size === 1 && kinds.size === 1 ? keys[0] : undefined;
}

/** Whether an object is a list in disguise: its values are records, and its keys their ids. */
function isKeyedList(object: JsonObject): boolean {
  const entries = entriesOf(object);
  if (entries.length === 0 || !entries.every(([, value]) => isObject(value))) return false;
  if (entries.every(([key]) => /\d/.test(key))) return true;
  const [first, ...others] = entries.map(([, value]) => Object.keys(value as JsonObject));
  return (
    entries.length >= 3 && others.every((keys) => keys.filter((key) => first?.includes(key)).length * 2 > keys.length)
  );
}

/** Whether an object is one list in sections, such as the days of a week. Two named lists are more likely two things. */
function holdsSections(object: JsonObject): boolean {
  const sections = entriesOf(object);
  const firsts = sections.flatMap(([, value]) => (Array.isArray(value) ? value.slice(0, 1) : null));
  const areMany = firsts.length >= (sections.every(([key]) => /\d/.test(key)) ? 2 : 3);
  return areMany && firsts.every(isObject) && new Set(firsts.map((one) => Object.keys(one).join())).size === 1;
}

function isParallel(value: Json): boolean {
  const rows = zipped(value);
  return (
    rows.length >= 3 &&
    Object.keys(rows[0] as JsonObject).length >= 2 &&
    rows.every((row) => Object.values(row).every(isScalar))
  );
}

/** A list may begin or end with a line about itself, such as `{"next": …}`. */
function fieldThatNotesLack(members: Json[]): string | undefined {
  const inner = members.slice(1, -1);
  if (inner.length < 2 || !members.every(isObject)) return undefined;
  const common = Object.keys(inner[0] as JsonObject).filter((key) =>
    inner.every((member) => key in (member as JsonObject)),
  );
  const notes = [members[0], members.at(-1)].filter(
    (edge) => common.filter((key) => key in (edge as JsonObject)).length * 3 <= common.length - 1,
  );
  return notes.length > 0 ? common.find((key) => notes.every((note) => !(key in (note as JsonObject)))) : undefined;
}

/** A page's blocks may come and go, so one is known by its kind rather than by its place. */
function kindStep(member: Json, all: Json[], key: string | number): Where | undefined {
  if (typeof key !== 'number' || !isObject(member) || all.length > SHORT) return undefined;
  const field = Object.keys(member).find(
    (name) => KIND_KEY.test(name) && /^[A-Za-z][\w .:-]*$/.test(`${member[name]}`) && typeof member[name] === 'string',
  );
  const isOnly = field && all.filter((other) => isObject(other) && other[field] === member[field]).length === 1;
  return isOnly ? { field, equals: member[field] as string } : undefined;
}

function specOfMembers(container: JsonObject | Json[], members: Json[], path: Path): RecordsSpec {
  const wrapper = members.length > 0 ? wrapperKey(members) : undefined;
  const spec: RecordsSpec = { path: formatPath([...path, EVERY, ...(wrapper ? [wrapper] : [])]) };
  const having = fieldThatNotesLack(members);
  if (having) spec.having = having;
  if (isObject(container) && !wrapper) {
    const repeatsKey = ([key, member]: [string, Json]): boolean =>
      membersOf(member).some(([, one]) => `${one}` === key);
    const taken = new Set(members.flatMap((member) => Object.keys(member as JsonObject)));
    if (!entriesOf(container).every(repeatsKey)) spec.keyAs = ['id', 'key', '_key'].find((name) => !taken.has(name));
  }
  return spec;
}

class SpecFinder {
  readonly specs: { spec: RecordsSpec; isSingle: boolean }[] = [];
  readonly #url: string;
  readonly #maps: [Path, JsonObject][] = [];
  readonly #idLists: [Path, string[]][] = [];

  constructor(url: string) {
    this.#url = url;
  }

  visit(raw: Json, path: Path): void {
    if (path.length > MAX_DEPTH || this.specs.length >= MAX_FOUND) return;
    const value = structureIn(raw) ?? raw;
    if (isMarkup(value)) this.addMarkup(value, path);
    if (isScalar(value)) return;
    const members = membersOf(value);
    const values = members.map(([, member]) => member).filter((member) => member !== null);
    if (this.#addChart(value, values, path)) {
      const others = besideSeries(value).filter(([, member]) => leadsToRecords(member));
      for (const [key, member] of others) this.visit(member, [...path, key]);
      return;
    }
    this.#noteNormalised(value, values, path);
    const isList = Array.isArray(value) || (!isListOfOne(value) && isKeyedList(value));
    if (isList) {
      this.#addList(value, values, path);
      if (!path.includes(EVERY)) this.#addGrouped(values, path);
      if (members.length > SHORT && values.every(isObject)) return;
    } else this.#addObject(value, values, path);
    for (const [key, member] of members.slice(0, MAX_FOUND))
      this.visit(member, [...path, kindStep(member, values, key) ?? key]);
  }

  #noteNormalised(value: JsonObject | Json[], values: Json[], path: Path): void {
    if (values.length < 2) return;
    if (isObject(value)) {
      if (values.filter(isObject).length > 1) this.#maps.push([path, value]);
      return;
    }
    // A cache refers to each record by an object that has only its key.
    const [key, other] = isObject(values[0]) ? Object.keys(values[0]) : [];
    const ids = values.map((one) => (key !== undefined && !other && isObject(one) ? one[key] : one));
    if (ids.every(isScalar))
      this.#idLists.push([[...path, EVERY, ...(key === undefined ? [] : [key])], ids.map(asText)]);
  }

  /** A map of records may hold other things too, and a list of ids then says which are meant, and in what order. */
  addOrdered(): void {
    for (const [order, ids] of this.#idLists)
      for (const [path, map] of this.#maps) {
        if (!ids.every((id) => Object.hasOwn(map, id) && isObject(map[id])) || ids.join() === Object.keys(map).join())
          continue;
        const members = ids.map((id) => map[id] as Json);
        const spec = specOfMembers(objectFrom(ids.map((id, at) => [id, members[at] as Json])), members, path);
        this.specs.unshift({ spec: { ...spec, order: formatPath(order) }, isSingle: false });
      }
  }

  /** Gives true if the value is nothing but a chart, whose own labels and series are no lists. */
  #addChart(value: JsonObject | Json[], values: Json[], path: Path): boolean {
    const isChart =
      membersOf(value).length <= MOST_CHART_PARTS &&
      rowsOfSeries(value) &&
      (Array.isArray(value) || values.filter(holdsRecords).length <= 1);
    if (isChart) this.specs.push({ spec: { path: formatPath(path), series: 'labelled' }, isSingle: false });
    // A thing with a chart among many fields is still a thing.
    return Boolean(isChart) && values.filter(isScalar).length < 5;
  }

  #addObject(value: JsonObject, values: Json[], path: Path): void {
    const isRecord = values.filter(isScalar).length >= 2;
    if (isRecord) this.specs.push({ spec: { path: formatPath(path) }, isSingle: true });
    if (isParallel(value)) this.specs.push({ spec: { path: formatPath(path), parallel: true }, isSingle: false });
    if (holdsSections(value) && !path.includes(EVERY))
      this.specs.push({ spec: { path: formatPath([...path, EVERY, EVERY]) }, isSingle: false });
    if (isRecord && isListOfOne(value) && path.length > 1) this.#addList([value], [value], path);
  }

  addMarkup(html: string, path?: Path): void {
    const dom = parseHtml(html, this.#url);
    const text = textOfPage(dom);
    const [list] = findLists(text, 1);
    if (!list) return;
    const spec = specOfList(list);
    this.specs.push({ spec: { ...(path && { path: formatPath(path) }), ...spec }, isSingle: false });
  }

  #addList(container: JsonObject | Json[], members: Json[], path: Path): void {
    if (members.length > 0 && members.every(isMarkup)) {
      this.addMarkup(members.join(''), [...path, EVERY]);
      return;
    }
    this.specs.push({ spec: specOfMembers(container, members, path), isSingle: false });
  }

  /** A list that comes in sections, such as the events of each day. */
  #addGrouped(groups: Json[], path: Path): void {
    if (groups.length < 2 || !groups.every(isObject)) return;
    for (const [key, inner] of entriesOf(groups[0] as JsonObject)) {
      if (!Array.isArray(inner) || !inner.some(isObject)) continue;
      this.specs.push({ spec: { path: formatPath([...path, EVERY, key, EVERY]) }, isSingle: false });
    }
  }
}

const found = new WeakMap<HttpResponse, Collection[]>();

/** A snapshot may come in several messages, so a list in one is taken from all of that name. */
function acrossMessages({ path, ...spec }: RecordsSpec): RecordsSpec {
  const steps = parsePath(path ?? '$');
  return {
    ...spec,
    path: formatPath(typeof steps[1] === 'number' && steps.includes(EVERY) ? steps.with(1, EVERY) : steps),
  };
}

/** Every list and lone object in a response. For a page, those of the state that it embeds. */
export function collectionsOf(exchange: Exchange): Collection[] {
  if (!wasAnswered(exchange) || exchange.isSuperseded || exchange.response.body.length === 0) return [];
  const known = found.get(exchange.response);
  if (known) return known;
  const payload = Payload.of(exchange.response);
  const finder = new SpecFinder(exchange.response.url);
  const json = exchange.kind === 'script' ? payload.data : payload.json;
  if (json !== undefined) finder.visit(json, []);
  finder.addOrdered();
  if (exchange.kind === 'data' && payload.isHtml) finder.addMarkup(payload.text);
  const collections = finder.specs.flatMap(({ spec: own, isSingle }) => {
    const spec = payload.contentType.includes('event-stream') ? acrossMessages(own) : own;
    return readLike({ spec, isSingle }, exchange) ?? [];
  });
  found.set(exchange.response, collections);
  return collections;
}

/** The same list in another response, if that has it. */
export function readLike(
  { spec, isSingle }: Pick<Collection, 'spec' | 'isSingle'>,
  exchange: Answered,
): Collection | undefined {
  const payload = Payload.of(exchange.response);
  const reading = new RecordReader(spec).read(payload);
  // The first page that is seen settles the columns of XML, for all later pages and runs.
  if (reading && payload.isXml && !reading.dom && !spec.withAttributes)
    return readLike({ spec: { ...spec, withAttributes: elementsWithAttributes(reading.records) }, isSingle }, exchange);
  return reading && { exchange, spec, rows: reading.rows, records: reading.records, isSingle };
}

export function isEmbedded({ exchange }: Collection): boolean {
  return exchange.kind === 'document' && Payload.of(exchange.response).isHtml;
}
