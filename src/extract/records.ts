import { asText, type Json, type JsonObject, objectFrom } from '../model/json.ts';
import { DataReader } from './data-records.ts';
import { type Dom, type DomNode, parseHtml, readText } from './formats/dom.ts';
import type { Payload } from './formats/payload.ts';
import { readItemPage } from './items/item-page.ts';
import { wallIn } from './items/walls.ts';
import { lineageOf, wholeOf, withLineage } from './lineage.ts';
import { MarkupReader } from './markup-records.ts';
import { PageText } from './page-text.ts';
import { compileFields, type FieldInput, type FieldScope, groupsOf } from './selectors/fields.ts';
import { Pattern } from './selectors/pattern.ts';
import { markupSelectorOf, type RecordsSpec } from './spec.ts';

/** The records of one page. For markup, also the document and the parts of it that they came from. */
export interface Reading {
  records: JsonObject[];
  dom?: Dom;
  items?: DomNode[];
}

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
      ? new MarkupReader(this.#pattern ? { ...spec, fields: undefined, rest: undefined } : spec)
      : undefined;
    this.#fields = fields && this.#pattern ? compileFields(fields, 'regex', spec) : undefined;
  }

  /** Undefined if the body has another shape, which is not the same as an empty list. */
  read(payload: Payload): Reading | undefined {
    const { url } = payload.response;
    if (this.spec.thing) {
      const { records = [] } = payload.isHtml && !wallIn(payload.dom) ? this.readDom(payload.dom) : {};
      return records.length > 0 ? { records } : undefined;
    }
    if (this.#markup && !this.#data)
      return payload.data === undefined || payload.isXml ? this.readDom(payload.dom) : undefined;
    if (this.#markup) {
      const markup = this.#data?.valuesIn(payload);
      return markup?.every((value) => typeof value === 'string')
        ? this.readDom(parseHtml(markup.join(''), url))
        : undefined;
    }
    const records = this.#data
      ? this.#data.read(payload)
      : [{ text: payload.isHtml ? readText(payload.dom, payload.dom.root) : payload.text }];
    return records && { records: this.#matchesIn(records, url) };
  }

  /** The records of a document, or only of some of its rows. */
  readDom(dom: Dom, only?: DomNode[]): Reading {
    if (this.spec.thing) return { records: [readItemPage(new PageText(dom)) ?? []].flat() };
    const { records = [], items } =
      this.#markup?.read(dom, only) ??
      (this.#pattern && { records: [{ text: readText(dom, dom.root) }], items: undefined }) ??
      {};
    return { dom, items, records: this.#pattern ? this.#matchesIn(records, dom.base) : records };
  }

  /** The parts of a document that hold a record each. */
  rowsIn(dom: Dom): DomNode[] {
    return this.#markup?.rowsIn(dom) ?? [];
  }

  #matchesIn(records: JsonObject[], base: string): JsonObject[] {
    const shaped = (item: Json, own: JsonObject, whole: JsonObject): JsonObject => {
      const scope: FieldScope = { base, taken: [], misfits: [], own };
      return withLineage({ ...own, ...this.#fields?.(item, scope) }, { whole, base, misfits: scope.misfits });
    };
    const pattern = this.#pattern;
    if (!pattern) return records;
    return records.flatMap((record) =>
      pattern.matches(Object.values(record).map(asText).join('\n')).map((match) => {
        const numbered = match.slice(1).map((text, index): [string, Json] => [`group_${index + 1}`, text ?? null]);
        const own = groupsOf(match) ?? (this.#fields ? {} : objectFrom([['text', match[0]], ...numbered]));
        // Two matches are one record only if they stand in the same place of the same element.
        const context = lineageOf(record)
          ? wholeOf(record)
          : (match.input?.slice(Math.max(0, (match.index ?? 0) - 80), (match.index ?? 0) + 80) ?? '');
        return shaped(match[0], own, { own, context });
      }),
    );
  }
}
