// `like:TEXT`: a column that is given by its value in one of the first rows.

import { DowserError, UsageError } from '../model/errors.ts';
import { asText, isScalar, type Json, type JsonObject } from '../model/json.ts';
import { comparable, escapedForRegExp, escapedName, unusedName } from '../model/names.ts';
import { fieldAt, membersOf } from '../model/path.ts';
import { type DomNode, ELEMENT, fold, readText, within } from './formats/dom.ts';
import type { DomList } from './lists/dom-list.ts';
import { pathToPart } from './lists/fields/learn-fields.ts';
import { asUnits } from './lists/siblings.ts';
import { type FieldSpecs, partsOfExpression } from './selectors/fields.ts';
import { patternLike } from './selectors/pattern-like.ts';
import { selectNodes } from './selectors/xpath.ts';
import { parseColumn } from './shape/picking.ts';
import { markupSelectorOf, type RecordsSpec, type Shape } from './spec.ts';

const LIKE = 'like:';
const FIRST_ROWS = 200;

const isExample = (expression: unknown): expression is string =>
  typeof expression === 'string' && expression.trimStart().startsWith(LIKE);
const textOfExample = (expression: string): string => partsOfExpression(expression)[0].slice(LIKE.length).trim();

/** The values that stand for columns. */
export function examplesIn({ columns = [] }: Shape = {}): string[] {
  return columns.map(parseColumn).flatMap(({ expression }) => (isExample(expression) ? textOfExample(expression) : []));
}

/** A field that is given by an example is a column. Examples alone are added to the other columns. */
export function withExamplesAsColumns<T extends { fields?: FieldSpecs; columns?: string[] }>(options: T): T {
  const entries = Object.entries(options.fields ?? {});
  const added = entries.flatMap(([name, field]) =>
    isExample(field) ? { name, entry: `${escapedName(name)}=${field.replaceAll('\\', '\\\\')}` } : [],
  );
  const given = Array.isArray(options.columns) ? options.columns : [];
  const isLike = (entry: string): boolean => isExample(parseColumn(entry).expression);
  if (added.length === 0 && !given.some(isLike)) return options;
  const nameless = given.map(parseColumn).find(({ name }) => isExample(name));
  if (nameless) throw new UsageError(`The column "${nameless.name}" has no name; write it as NAME=${nameless.name}.`);
  const placed = given.map((entry) => added.find(({ name }) => name === entry)?.entry ?? entry);
  const columns = [...placed, ...added.flatMap(({ entry }) => (placed.includes(entry) ? [] : entry))];
  const others = entries.filter(([, field]) => !isExample(field));
  return {
    ...options,
    fields: others.length > 0 ? Object.fromEntries(others) : undefined,
    columns: columns.every((entry) => isLike(entry) || entry.startsWith('-')) ? ['*', ...columns] : columns,
  };
}

/** For the commands that have no first rows to look for an example in. */
export function refuseExamples(options: { fields?: FieldSpecs; columns?: string[] }): void {
  if (examplesIn(withExamplesAsColumns(options)).length > 0)
    throw new UsageError('like: is for scrape, preview and extract; name a column or write a selector instead.');
}

/** The example as a text spells it, if the text holds it. */
function spellingIn(text: string, example: string): string | undefined {
  const pattern = example.split(/\s+/).map(escapedForRegExp).join('\\s+');
  const edges = /\p{Lo}/u.test(example) ? pattern : `(?<![\\p{L}\\d])${pattern}(?!\\d)`;
  return new RegExp(edges, 'iu').exec(text)?.[0];
}

/** Where an example was found: how to get there, and the text at that place in its row and in all. */
interface Place {
  expression: string;
  text: string;
  texts: () => string[];
  isInMarkup?: boolean;
}

function scalarsIn(value: Json, name = ''): [name: string, text: string][] {
  if (isScalar(value)) return [[name, asText(value ?? '')]];
  const nameOf = (key: string | number): string => (typeof key === 'number' ? name : name ? `${name}.${key}` : key);
  return membersOf(value).flatMap(([key, member]) => scalarsIn(member, nameOf(key)));
}

function placesInRecords(records: JsonObject[], example: string): Place[] {
  const scalars = records.flatMap((record) => scalarsIn(record));
  return scalars
    .filter(([, text]) => spellingIn(text, example))
    .map(([expression, text]) => ({
      expression,
      text,
      texts: () => scalars.flatMap(([name, other]) => (name === expression && other ? other : [])),
    }));
}

function placesInMarkup({ items: all, siblings }: DomList, example: string): Place[] {
  const items = siblings ? asUnits(all.slice(0, FIRST_ROWS)) : all.slice(0, FIRST_ROWS);
  const textOf = (node: DomNode): string => readText(node.dom, node);
  const holds = (node: DomNode): boolean =>
    node.nodeType === ELEMENT && !node.hidden && !!spellingIn(textOf(node), example);
  const placeAt = (node: DomNode, attribute?: string): Place[] => {
    const path = pathToPart(items, node);
    const xpath = attribute ? `${path}/@${attribute}` : path;
    const texts = (): string[] =>
      items.flatMap((item) =>
        selectNodes(xpath as string, item)
          .slice(0, 1)
          .map(textOf),
      );
    const text = attribute ? fold(node.attribs[attribute] ?? '').trim() : textOf(node);
    return path ? [{ expression: `xpath:${xpath}`, text, texts, isInMarkup: true }] : [];
  };
  const nodes = items.flatMap((item) => [item, ...within(item.dom, item)]);
  const shown = nodes.find((node) => holds(node) && !node.children.some(holds));
  const attributeOf = ({ attribs }: DomNode): string | undefined =>
    Object.keys(attribs).find((name) => /^[\w-]+$/.test(name) && spellingIn(attribs[name] ?? '', example));
  const marked = shown ? undefined : nodes.find(attributeOf);
  return shown ? placeAt(shown) : marked ? placeAt(marked, attributeOf(marked)) : [];
}

/** The place whose text is the example, or else the shortest that holds it, with the pattern that cuts it out. */
function bestOf(places: Place[], example: string): Place | undefined {
  const isWhole = ({ text }: Place): boolean => comparable(text) === comparable(example);
  for (const place of places.toSorted((a, b) => a.text.length - b.text.length).slice(0, 20)) {
    if (isWhole(place)) return place;
    const pattern = patternLike(spellingIn(place.text, example) as string, place.text, place.texts());
    if (pattern) return { ...place, expression: `${place.expression} |> regex:${pattern}` };
  }
  return undefined;
}

/** The first rows of a list, and its elements if it is read from markup. */
export interface FirstRows {
  records: JsonObject[];
  list?: DomList;
}

function placeOf(example: string, spec: RecordsSpec, { records, list }: FirstRows): Place {
  const takesFields = list && markupSelectorOf(spec) !== undefined && !spec.thing && !spec.kind && !spec.regex;
  const places = [
    ...placesInRecords(records.slice(0, FIRST_ROWS), example),
    ...(takesFields ? placesInMarkup(list, example) : []),
  ];
  const place = example === '' ? undefined : bestOf(places, example);
  if (place) return place;
  throw new DowserError(
    `None of the first rows holds "${example}"; give like: a value as the list shows it, with \\, for a comma in --columns.`,
  );
}

/** The spec and the shape with each example replaced by the place where it was found. */
export function withExamplesFound<Spec extends RecordsSpec>(
  spec: Spec,
  shape: Shape | undefined,
  first: FirstRows,
): { spec: Spec; shape: Shape | undefined } {
  if (!shape?.columns || examplesIn(shape).length === 0) return { spec, shape };
  const added: FieldSpecs = {};
  const columns = shape.columns.map((entry) => {
    const { name, expression } = parseColumn(entry);
    if (!isExample(expression)) return entry;
    const place = placeOf(textOfExample(expression), spec, first);
    // Under a name of its own, the new field takes no other's place.
    const field = unusedName(name, new Set(Object.keys({ ...first.records[0], ...spec.fields })));
    if (place.isInMarkup) added[field] = place.expression;
    const [head, ...cuts] = partsOfExpression(place.isInMarkup ? field : place.expression);
    const isList = first.records.some((record) => Array.isArray(fieldAt(record, head)));
    // A column that is only another's name would rename it.
    const copy = place.isInMarkup || head === name || cuts.length > 0 ? [] : [isList ? 'all' : 'first'];
    const stages = partsOfExpression(expression).slice(1);
    return [`${escapedName(name)}=${escapedName(head)}`, ...cuts, ...copy, ...stages].join(' |> ');
  });
  const own = spec.fields ?? (spec.table === undefined ? { text: '.' } : {});
  return {
    spec: Object.keys(added).length > 0 ? { ...spec, fields: { ...own, ...added } } : spec,
    shape: { ...shape, columns },
  };
}

/** Whether some records hold every example. */
export const holdsExamples = (records: JsonObject[], examples: string[]): boolean =>
  examples.every((example) => placesInRecords(records.slice(0, FIRST_ROWS), example).length > 0);
