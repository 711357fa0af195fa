import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { withExamplesAsColumns } from '../../extract/column-examples.ts';
import type { DomNode } from '../../extract/formats/dom.ts';
import { CONTENT_TYPES, DOCUMENT_TYPES, type DocumentType, Payload } from '../../extract/formats/payload.ts';
import { compileCss } from '../../extract/selectors/css.ts';
import { compileField, type FieldScope, type FieldSpec } from '../../extract/selectors/fields.ts';
import { compileJsonPath } from '../../extract/selectors/jsonpath.ts';
import { attributeOf, attributesOf, htmlOf, rawText, textOf, treeOf } from '../../extract/selectors/node-values.ts';
import { compileXPath } from '../../extract/selectors/xpath.ts';
import { Refiner } from '../../extract/shape/refine.ts';
import { Shaper } from '../../extract/shape/shaper.ts';
import type { Selection, Shape } from '../../extract/spec.ts';
import { type Finding, findRecords } from '../../learn/choose/offline.ts';
import { checkEncoding } from '../../model/encodings.ts';
import { DowserError, UsageError } from '../../model/errors.ts';
import type { Json, JsonObject } from '../../model/json.ts';
import { type Answered, getRequest, type HttpResponse } from '../../model/observation.ts';
import { exchangesIn, isHar } from '../../network-sniffer/traffic/har.ts';
import { describeFileError } from '../../output/file-errors.ts';
import type { OptionsOf } from '../options/options.ts';
import { askedShape } from '../stages/shaping.ts';

const EXTENSIONS: Record<string, DocumentType> = {
  htm: 'html',
  rss: 'xml',
  atom: 'xml',
  svg: 'xml',
  kml: 'xml',
  gpx: 'xml',
  geojson: 'json',
  ndjson: 'jsonl',
  tsv: 'csv',
  txt: 'text',
};

const HTML_START =
  /^(?:html|head|body|meta|link|base|title|script|style|main|nav|header|footer|section|article|aside|div|span|p|a|b|i|u|em|strong|h\d|[oud]l|li|d[td]|table|t[rdh]|thead|tbody|form|input|button|select|label|img|br|hr|pre|code|figure|details|blockquote|center|font|time|noscript|template|iframe|picture|small|sup)$/i;

export type ParseOptions = OptionsOf<'parse'>;

export interface ExtractChoice extends Selection, Shape {
  /** With no selector: choose the list that holds this text. */
  want?: string | string[];
  /** Read the page as one record, whatever lists it has. */
  one?: boolean;
}

export function checkParseOptions({ type, encoding, baseUrl }: ParseOptions): void {
  if (type !== undefined && !DOCUMENT_TYPES.includes(type))
    throw new UsageError(`There is no document type "${type}"; choose one of ${DOCUMENT_TYPES.join(', ')}.`);
  if (baseUrl !== undefined && !URL.canParse(baseUrl))
    throw new UsageError(`--base-url cannot be "${baseUrl}"; give a whole URL.`);
  checkEncoding(encoding);
}

/** An element, attribute or text of a document. Selectors on it are relative to it. */
export class PageNode {
  readonly #node: () => DomNode;

  constructor(node: () => DomNode) {
    this.#node = node;
  }

  css(selector: string): PageNode[] {
    return compileCss(selector)(this.#node()).map(wrap);
  }

  /** For an expression that selects nodes; `get` takes any. */
  xpath(expression: string, namespaces?: Record<string, string>): PageNode[] {
    const found = compileXPath(expression, namespaces)(this.#node());
    if (Array.isArray(found)) return found.map(wrap);
    throw new UsageError(`The XPath ${expression} gives a value and no nodes; read it with get().`);
  }

  /** The value of a field expression, such as `.price |> number` or `count(.//li)`. */
  get(field: FieldSpec): Json {
    const scope: FieldScope = { base: this.#node().dom.base, taken: [], misfits: [] };
    const value = compileField('value', field, undefined, {})(this.#node(), scope);
    if (scope.misfits.length > 0) throw new DowserError(`The ${scope.misfits[0]}; correct the type, or leave it off.`);
    return value;
  }

  attr(name: string): string | undefined {
    return attributeOf(this.#node(), name);
  }

  get attrs(): Record<string, string> {
    return attributesOf(this.#node());
  }

  get text(): string {
    return textOf(this.#node());
  }

  get rawText(): string {
    return rawText(this.#node());
  }

  get tag(): string {
    return this.#node().nodeName;
  }

  get children(): PageNode[] {
    return this.#node().children.map(wrap);
  }

  get html(): string {
    return htmlOf([this.#node()]);
  }

  get tree(): JsonObject {
    return treeOf(this.#node());
  }
}

function wrap(node: DomNode): PageNode {
  return new PageNode(() => node);
}

/** A page, feed, data file or recording. It is parsed only when something is asked of it. */
export class Document extends PageNode {
  /** The final URL, after redirects; empty for a file or string with no `baseUrl`. */
  readonly url: string;
  readonly status: number;
  readonly headers: Record<string, string>;
  /** The hops that led here, each with its URL and status. */
  readonly redirects: { url: string; status: number }[];
  /** The bytes as they came. */
  readonly body: Buffer;
  readonly #payload: Payload;
  readonly #type: DocumentType | undefined;

  constructor(response: HttpResponse, { type, encoding, baseUrl }: ParseOptions) {
    const sent = response.headers['content-type'] ?? '';
    const charset = /charset="?([\w-]+)/i.exec(sent)?.[1];
    const contentType = `${type ? CONTENT_TYPES[type] : sent.split(';')[0]}${charset ? `; charset=${charset}` : ''}`;
    const payload = Payload.of({
      ...response,
      url: baseUrl ?? response.url,
      encoding: encoding === undefined ? undefined : { given: encoding },
      headers: { ...response.headers, 'content-type': contentType },
    });
    payload.isPlainText = type === 'text';
    super(() => payload.dom.root);
    this.#payload = payload;
    this.#type = type;
    this.url = payload.response.url;
    this.status = response.status;
    this.headers = response.headers;
    this.redirects = response.redirects ?? [];
    this.body = response.body;
  }

  /** The whole document as text. */
  get source(): string {
    return this.#payload.text;
  }

  /** Applies to data, or to the state that a page embeds. */
  jsonpath(path: string): Json[] {
    return compileJsonPath(path)(this.#payload.json ?? null);
  }

  /** A table's rows, by XPath, CSS or its place from 1. */
  table(table: string | number = 1): JsonObject[] {
    return this.records({ table });
  }

  /** Records as `dowser extract` gives them. Throws if nothing matches, or a value does not fit its type. */
  records(given: ExtractChoice = {}): JsonObject[] {
    const choice = withExamplesAsColumns(given);
    const { rows, spec, source, shape } = this.find(choice);
    const refiner = new Refiner(spec);
    const shaper = new Shaper(askedShape({ ...choice, ...shape }), {
      fields: spec.fields,
      page: this.url,
      isData: source !== 'dom',
    });
    const records = shaper.add(refiner.refine(rows, this.url), 0).map(({ record }) => record);
    const fault = refiner.unmatched() ?? shaper.unmatched() ?? shaper.misfit();
    if (fault) throw fault;
    return records;
  }

  /** @internal */
  find({ want, one, columns, types, keep, explode, ...selection }: ExtractChoice): Finding {
    const { response, data, text } = this.#payload;
    if (text.trim() === '') throw new DowserError('The source is empty; check where it came from.');
    const looksLikeJson = this.#type === 'json' || this.#type === 'har';
    if (looksLikeJson && data === undefined && selection.regex === undefined)
      throw new DowserError(`The source is not valid JSON (${whyNotJson(text)}); correct it.`);
    if (this.#payload.isXml && data === undefined && !this.#payload.isPlainText)
      throw new DowserError('The source is XML that breaks off before its end; get it again.');
    if (this.#type === 'har' && !isHar(data))
      throw new DowserError(
        'The source is not a HAR file, as it has no log.entries; export it again from the network tab.',
      );
    const alone: Answered = {
      request: getRequest(this.url || 'about:blank'),
      response,
      kind: this.#payload.isHtml ? 'document' : 'data',
      action: 0,
      background: false,
    };
    return findRecords(
      isHar(data) && !/^\$?\.?log\b/.test(selection.path ?? '') ? exchangesIn(data) : [alone],
      selection,
      { want, one, shape: columns && { columns } },
    );
  }
}

function whyNotJson(text: string): string {
  try {
    JSON.parse(text);
    return 'it is a lone value';
  } catch (error) {
    return (error as Error).message.replace(/, ".*/s, '');
  }
}

/** Makes a document of a string or of bytes. */
export function parse(content: string | Uint8Array, options: ParseOptions = {}): Document {
  checkParseOptions(options);
  // Only markup may declare its own charset, so unknown bytes are offered as HTML; their content still decides.
  const root = /^\W{0,3}\s*<([\w:.]+)[\s>]/.exec(Buffer.from(content.slice(0, 200)).toString())?.[1];
  const headers = { 'content-type': root && !HTML_START.test(root) ? 'application/xml' : 'text/html' };
  const encoding = typeof content === 'string' ? 'utf-8' : options.encoding;
  return new Document({ url: '', status: 200, headers, body: Buffer.from(content) }, { ...options, encoding });
}

export async function readDocument(path: string, options: ParseOptions = {}): Promise<Document> {
  const bytes = await readFile(path).catch((error: unknown) => {
    const advice = /^[\w-]+(?:\.[\w-]+)+\/|^www\./.test(path) ? `for a URL, write https://${path}` : 'check the path';
    throw new DowserError(`Cannot read ${path} (${describeFileError(error)}); ${advice}.`);
  });
  const extension = extname(path).slice(1).toLowerCase();
  const named = DOCUMENT_TYPES.find((type) => type === extension) ?? EXTENSIONS[extension];
  // People save anything as .txt, so that name alone does not rule out markup or data.
  return parse(bytes, { ...options, type: options.type ?? (named === 'text' ? undefined : named) });
}
