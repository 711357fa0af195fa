// Takes records from a document or from data, by a spec. Nothing in this folder does any I/O.

import { asText, type Json, type JsonObject, objectFrom } from '../model/json.ts';
import type { Row } from '../model/row.ts';
import { recordsIn, rowOf } from '../model/row.ts';
import { DataReader } from './data-records.ts';
import { type Dom, type DomNode, languageOf, parseHtml, readText } from './formats/dom.ts';
import type { Payload } from './formats/payload.ts';
import { mainContentOf } from './items/main-content.ts';
import { readThing } from './items/read-thing.ts';
import { wallIn } from './items/walls.ts';
import { MarkupReader } from './markup-records.ts';
import { textOfPage } from './page-text.ts';
import { compileFields, type FieldInput, type FieldScope, groupsOf } from './selectors/fields.ts';
import { Pattern } from './selectors/pattern.ts';
import { markupSelectorOf, type RecordsSpec } from './spec.ts';

/** How many characters on each side of a match tell it from an equal one. */
const CONTEXT = 80;

/** The records of one page. For markup, also the document and the parts of it that they came from. */
export interface Reading {
  rows: Row[];
  /** The rows' records, which is all that most of learning looks at. */
  records: JsonObject[];
  dom?: Dom;
  items?: DomNode[];
}

export const readingOf = (rows: Row[]): Reading => ({ rows, records: recordsIn(rows) });

/** Takes records from page after page by one spec. A bad expression throws when the reader is made. */
export class RecordReader {
  readonly spec: RecordsSpec;
  readonly #data: DataReader | undefined;
  readonly #markup: MarkupReader | undefined;
  readonly #pattern: Pattern | undefined;
  /** The fields of a pattern's matches. */
  readonly #fields: ((item: FieldInput, scope: FieldScope) => JsonObject) | undefined;

  constructor(spec: RecordsSpec) {
    const { path, regex, fields } = spec;
    const isMarkup = markupSelectorOf(spec) !== undefined;
    this.spec = spec;
    this.#data = path === undefined ? undefined : new DataReader(spec, path);
    this.#pattern = regex === undefined ? undefined : new Pattern(regex, spec);
    this.#markup = isMarkup
      ? new MarkupReader(this.#pattern ? { ...spec, fields: undefined, rest: undefined, known: undefined } : spec)
      : undefined;
    this.#fields = fields && this.#pattern ? compileFields(fields, 'regex', spec) : undefined;
  }

  /** Undefined if the body has another shape, which is not the same as an empty list. */
  read(payload: Payload): Reading | undefined {
    if (this.spec.thing) {
      const reading = payload.isHtml && !wallIn(payload.dom) ? this.readDom(payload.dom) : undefined;
      return reading?.rows.length ? reading : undefined;
    }
    if (this.#markup) {
      const dom = this.#domOf(payload);
      return dom && !(this.spec.orBlank && wallIn(dom)) ? this.readDom(dom) : undefined;
    }
    const rows = this.#data
      ? this.#data.read(payload)
      : [rowOf({ text: payload.isHtml ? readText(payload.dom, payload.dom.root) : payload.text })];
    if (rows?.length === 0 && this.spec.orBlank) return readingOf([rowOf({})]);
    return rows && readingOf(this.#matchesIn(rows, payload.response.url));
  }

  /** The rows that a response adds to its list from outside the paging, such as featured ones. */
  pinnedIn(payload: Payload): Row[] {
    const { spec } = this;
    return (spec.pinned ?? []).flatMap((path) => new RecordReader({ ...spec, path }).read(payload)?.rows ?? []);
  }

  /** The records of a document, or only of some of its rows. */
  readDom(dom: Dom, only?: DomNode[]): Reading {
    const language = languageOf(dom);
    const spoken = (rows: Row[]): Row[] => (language ? rows.map((row) => ({ ...row, language })) : rows);
    if (this.spec.thing) {
      const text = textOfPage(dom);
      const thing = readThing(text, this.spec.thing);
      const record = thing && this.spec.markdown ? { ...thing, text: mainContentOf(text) } : thing;
      return readingOf(spoken(record ? [rowOf(record)] : []));
    }
    const wholeText = (): Row[] => (this.#pattern ? [rowOf({ text: readText(dom, dom.root) })] : []);
    const { rows, items } = this.#markup?.read(dom, only) ?? { rows: wholeText(), items: undefined };
    return { ...readingOf(spoken(this.#matchesIn(rows, dom.base))), dom, items };
  }

  /** The parts of a document that hold a record each. */
  rowsIn(dom: Dom): DomNode[] {
    return this.#markup?.rowsIn(dom) ?? [];
  }

  /** The document itself, or the HTML that the spec's path finds within data. */
  #domOf(payload: Payload): Dom | undefined {
    if (!this.#data) return payload.data === undefined || payload.isXml ? payload.dom : undefined;
    const markup = this.#data.valuesIn(payload);
    const isText = markup?.every((value) => typeof value === 'string');
    return markup && isText ? parseHtml(markup.join(''), payload.response.url) : undefined;
  }

  #matchesIn(rows: Row[], base: string): Row[] {
    const pattern = this.#pattern;
    if (!pattern) return rows;
    return rows.flatMap(({ record, whole }) =>
      pattern.matches(Object.values(record).map(asText).join('\n')).map((match) => {
        const { input = '', index = 0 } = match;
        const numbered = match.slice(1).map((text, place): [string, Json] => [`group_${place + 1}`, text ?? null]);
        const own = groupsOf(match) ?? (this.#fields ? {} : objectFrom([['text', match[0]], ...numbered]));
        // Two matches are one record only if they stand in the same element, or amid the same text.
        const context = whole === record ? input.slice(Math.max(0, index - CONTEXT), index + CONTEXT) : whole;
        const scope: FieldScope = {
          base,
          taken: [],
          misfits: [],
          named: (name) => (Object.hasOwn(own, name) ? own[name] : undefined),
        };
        const shaped = { ...own, ...this.#fields?.(match[0], scope) };
        return { record: shaped, whole: { own, context }, base, misfits: scope.misfits };
      }),
    );
  }
}
