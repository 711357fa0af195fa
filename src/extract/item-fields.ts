// Reads the fields of one element that is a record.

import { entriesOf, type Json, type JsonObject, objectFrom } from '../model/json.ts';
import type { Row } from '../model/row.ts';
import { LINK_CONTEXT } from '../model/words/request-names.ts';
import type { Dom } from './formats/dom.ts';
import { DomNode, fold, isShownText, languageOf, readText, within } from './formats/dom.ts';
import { articleBodyOf } from './items/article-body.ts';
import { kindOf } from './items/page-kind.ts';
import { readThing } from './items/read-thing.ts';
import { subjectOf } from './items/subject.ts';
import type { Pattern } from './lists/fields/look-alikes.ts';
import { textOfPage } from './page-text.ts';
import {
  beginsWithName,
  compileField,
  type Field,
  type FieldInput,
  type FieldScope,
  type FieldSpec,
  partsOfExpression,
} from './selectors/fields.ts';
import { isControl, isForScreenReaders, isLigature, isTemplateText } from './selectors/shown-values.ts';
import { compileXPath, selectNodes, type XPath } from './selectors/xpath.ts';
import type { RecordsSpec } from './spec.ts';

/** Something that the selector matched. */
export interface Selected {
  /** What its fields are relative to. */
  item: FieldInput;
  /** The part of the page that it alone stands in. */
  row: DomNode;
  /** The fields that it has by itself, as a table's row has. */
  own?: JsonObject;
  /** For a row that is built unlike the others: the element that holds each learned field. */
  places?: Map<string, DomNode>;
  isLead?: boolean;
}

interface Compiled {
  expression: FieldSpec;
  read: Field;
  /** Dowser wrote its selector, so it reads only what a person sees. */
  isLearned: boolean;
}

/** A link without the parameters that only say where it was clicked. */
const untracked = (value: Json): Json =>
  typeof value === 'string' && /^https?:\S+$/.test(value) ? value.replace(LINK_CONTEXT, '') : value;

/** One path from the top of the page, which nothing in a row can change. */
const isAbsolute = (head: string): boolean => /^(?:xpath:)?\/[^\s|]*$/.test(head.replace(/\[[^\]]*\]/g, ''));

function oncePerPage(read: Field): Field {
  const values = new WeakMap<Dom, Json>();
  return (item, scope) => {
    if (!(item instanceof DomNode)) return read(item, scope);
    if (!values.has(item.dom)) values.set(item.dom, read(item, scope));
    return values.get(item.dom) as Json;
  };
}

export class ItemFields {
  readonly #spec: RecordsSpec;
  readonly #fields: Map<string, Compiled>;
  readonly #known: Map<string, Compiled>;
  readonly #skips: XPath[];
  readonly #skippedWords: Set<string>;

  constructor(spec: RecordsSpec) {
    const { known = {}, skip = [], fields = spec.table === undefined ? { text: '.' } : {} } = spec;
    this.#spec = spec;
    this.#known = new Map(Object.entries(known).map(([name, field]) => [name, this.#compile(name, field, true)]));
    this.#fields = new Map(Object.entries(fields).map(([name, field]) => [name, this.#compile(name, field)]));
    this.#skips = skip.filter((one) => !one.startsWith('text:')).map((one) => compileXPath(one));
    this.#skippedWords = new Set(skip.filter((one) => one.startsWith('text:')).map((one) => one.slice(5)));
  }

  /** Swaps the fields that match nothing on a page for these. */
  fallBack(others: Record<string, string>, matches: Selected[]): void {
    for (const [name, expression] of Object.entries(others)) {
      const lost = this.#known.get(name) ?? this.#fields.get(name);
      if (!lost || matches.some(({ item }) => lost.read(item, { base: '', taken: [], misfits: [] }) !== null)) continue;
      for (const fields of [this.#fields, this.#known])
        for (const [own, field] of fields)
          if (field.expression === lost.expression)
            fields.set(own, this.#compile(own, expression, this.#known.size > 0));
    }
  }

  /** No field has a selector of the user's, which would find nothing in other markup. */
  get areLearned(): boolean {
    const isNamed = (field: FieldSpec): boolean =>
      typeof field === 'string' && this.#known.has(partsOfExpression(field)[0]);
    return [...this.#fields.values()].every(
      ({ expression }) => isNamed(expression) || [...this.#known.values()].some((one) => one.expression === expression),
    );
  }

  /** What the learned fields hold in these rows. */
  patternsIn(models: Selected[]): Pattern[] {
    const scope = (): FieldScope => ({
      base: models[0]?.row.dom.base ?? '',
      taken: [],
      misfits: [],
      skipped: new Set(),
    });
    return [...this.#known].flatMap(([name, { expression, read }]) => {
      const select = compileXPath(partsOfExpression(`${expression}`)[0]);
      const examples = models.flatMap(({ item }) => {
        const value = read(item, scope());
        const [node] = item instanceof DomNode ? selectNodes(select, item) : [];
        return typeof value === 'string' && value && node ? { value, node: node.ownerElement ?? node } : [];
      });
      const isInEveryRow = examples.length === models.length;
      const readAt = this.#readerAt(name);
      return examples.length > 0
        ? { name, examples, isInEveryRow, read: (node: DomNode) => readAt(node, scope()) }
        : [];
    });
  }

  rowOf({ item, row, own = {}, places }: Selected): Row {
    const { siblings, neighbours, rest } = this.#spec;
    const skipped = new Set(item instanceof DomNode ? this.#skips.flatMap((xpath) => selectNodes(xpath, item)) : []);
    const notes = {
      base: row.dom.base,
      taken: [] as DomNode[],
      misfits: [] as string[],
      language: languageOf(row.dom),
    };
    const [values, learned]: [Map<FieldSpec, Json>, FieldScope] = [new Map(), Object.assign({ skipped }, notes)];
    const readOnce = ({ expression, read, isLearned }: Compiled): Json => {
      if (!values.has(expression))
        values.set(expression, read(item, isLearned ? learned : { ...notes, named, markupOf }));
      return values.get(expression) as Json;
    };
    for (const [name, { expression }] of places ? this.#known : []) {
      const place = places?.get(name);
      values.set(expression, place ? this.#readerAt(name)(place, learned) : null);
    }
    const named = this.#namesIn(own, row, readOnce);
    const markupOf = (name: string): DomNode | undefined =>
      name === 'text' && this.#isWholePage ? articleBodyOf(subjectOf(textOfPage(row.dom)))?.root : undefined;
    const read = (fields: Map<string, Compiled>): [string, Json][] =>
      [...fields].map(([name, field]) => [name, readOnce(field)]);
    const known = read(this.#known);
    const entries = [...entriesOf(own), ...read(this.#fields)];
    const unit = (siblings || neighbours) && item instanceof DomNode ? item : row;
    const left = rest ? this.#textLeftIn(unit, [...notes.taken, ...skipped]) : '';
    if (rest && left) entries.push([rest, left]);
    const record = objectFrom(entries);
    const links = (): string[] => [unit, ...within(unit.dom, unit)].flatMap(({ attribs }) => attribs.href ?? []);
    // With `rest`, the fields already hold all that the element says.
    const said = objectFrom([...(rest ? entries : []), ...known].map(([name, value]) => [name, untracked(value)]));
    const whole = rest ? said : { ...said, record, text: readText(unit.dom, unit), links: links() };
    return { record, whole, base: notes.base, misfits: notes.misfits };
  }

  /** A learned field, for when its element is known. */
  #readerAt(name: string): Field {
    const [head, ...stages] = partsOfExpression(`${this.#known.get(name)?.expression}`);
    return compileField(name, [/@[\w-]+$/.exec(head)?.[0] ?? 'self::*', ...stages].join(' |> '), 'xpath', this.#spec);
  }

  get #isWholePage(): boolean {
    return this.#spec.known !== undefined && this.#spec.xpath === '/*';
  }

  #compile(name: string, expression: FieldSpec, isKnown = false): Compiled {
    const { css, xpath, visible, rest, known = {} } = this.#spec;
    const headOf = (field: FieldSpec): string | undefined =>
      typeof field === 'string' ? partsOfExpression(field)[0] : undefined;
    const isLearned = isKnown || Object.values(known).some((one) => headOf(one) === headOf(expression));
    // Where Dowser found the list and the user wrote the fields, those may be in either language.
    const language =
      isLearned || (xpath !== undefined && !(visible && !rest)) ? 'xpath' : css === undefined ? undefined : 'css';
    const isName = (head: string): boolean => !isLearned && Object.hasOwn(known, head);
    const read = compileField(name, expression, language, { ...this.#spec, isName });
    return { expression, isLearned, read: isAbsolute(headOf(expression) ?? '') && !rest ? oncePerPage(read) : read };
  }

  /** A page that is read whole has the names that its one record would have. */
  #namesIn(own: JsonObject, row: DomNode, readOnce: (field: Compiled) => Json): (name: string) => Json | undefined {
    const isWholePage = this.#isWholePage;
    let record = isWholePage ? undefined : own;
    return (name) => {
      const field = this.#known.get(name);
      if (field || (isWholePage && !beginsWithName(name))) return field && readOnce(field);
      record ??= readThing(textOfPage(row.dom), this.#spec.kind ?? kindOf(textOfPage(row.dom)) ?? 'page') ?? {};
      const known = isWholePage && name === 'title' && !('title' in record) ? 'name' : name;
      return Object.hasOwn(record, known) ? record[known] : undefined;
    };
  }

  /** The text that no field has, and that is no part of the template. */
  #textLeftIn(unit: DomNode, taken: DomNode[]): string {
    const isBoilerplate = (node: DomNode): boolean =>
      unit.contains(node) && node !== unit && (isControl(node) || isForScreenReaders(node) || isLigature(node));
    const isLeft = (node: DomNode): boolean =>
      isShownText(node) &&
      !taken.some((field) => field.dom === node.dom && field.contains(node)) &&
      !isTemplateText(node) &&
      !this.#skippedWords.has(fold(node.nodeValue ?? '').trim()) &&
      !(this.#spec.known && node.closest(isBoilerplate));
    return within(unit.dom, unit)
      .filter(isLeft)
      .map((node) => readText(unit.dom, node))
      .join('\n');
  }
}
