import { decodeBuffer } from 'encoding-sniffer';
import type { Json } from '../../model/json.ts';
import type { HttpResponse } from '../../model/observation.ts';
import { remembered } from '../../model/remembered.ts';
import { embeddedState } from '../embedded/state.ts';
import { decodeData } from './decoders.ts';
import { type Dom, type DomNode, parseHtml, parseXml } from './dom.ts';
import { looksLikeXml } from './xml.ts';

const readingOf = remembered((_: HttpResponse): { payload?: Payload } => ({}));

/** A response's body as text, as data and as a document, each worked out once and only when asked for. */
export class Payload {
  readonly response: HttpResponse;
  /** It is to be taken as text, whatever it looks like. */
  isPlainText = false;
  readonly #encoding: HttpResponse['encoding'];
  #text: string | undefined;
  #data: { value: Json | undefined } | undefined;
  #state: Json | undefined;
  #dom: Dom | undefined;

  private constructor(response: HttpResponse) {
    this.response = response;
    this.#encoding = response.encoding;
  }

  static of(response: HttpResponse): Payload {
    const reading = readingOf(response);
    // A page's encoding may be learned after its first reading.
    if (!reading.payload || reading.payload.#encoding !== response.encoding) reading.payload = new Payload(response);
    return reading.payload;
  }

  get contentType(): string {
    return this.response.headers['content-type']?.toLowerCase() ?? '';
  }

  get text(): string {
    if (this.#text !== undefined) return this.#text;
    const label = this.#encoding?.given ?? this.#label;
    this.#text = decodeBuffer(this.response.body, {
      transportLayerEncodingLabel: label,
      defaultEncoding: this.#encoding?.usual ?? 'utf-8',
      // Only a byte order mark overrides a label, and the search for more is slow.
      maxBytes: label === 'utf-8' ? 4 : 65_536,
    });
    return this.#text;
  }

  /** JSON is UTF-8 under any label, as fetch reads it. Only markup may name a charset within itself. */
  get #label(): string | undefined {
    if (/^\s*[[{]/.test(this.response.body.toString('latin1', 0, 64)) || this.contentType.includes('json'))
      return 'utf-8';
    return (
      /charset="?([\w-]+)/.exec(this.contentType)?.[1] ?? (/html|xml|^$/.test(this.contentType) ? undefined : 'utf-8')
    );
  }

  /** The body in one of the formats that APIs answer in; undefined for HTML and for what cannot be read. */
  get data(): Json | undefined {
    this.#data ??= {
      value: this.isPlainText ? undefined : decodeData(this.text, this.contentType, this.response.body),
    };
    return this.#data.value;
  }

  get isHtml(): boolean {
    return (
      !this.isPlainText && !this.isXml && this.data === undefined && /^\s*(?:[^<{[]{0,200})<[a-z!?]/i.test(this.text)
    );
  }

  get isXml(): boolean {
    return looksLikeXml(this.text, this.contentType);
  }

  /** What paths select in: an API's data, or the state that a page embeds. */
  get json(): Json | undefined {
    if (!this.isHtml) return this.data;
    this.#state ??= embeddedState(this.dom);
    return this.#state;
  }

  get dom(): Dom {
    this.#dom ??= (this.isXml ? parseXml : parseHtml)(this.text, this.response.url);
    return this.#dom;
  }
}

/** A site may show its sign-in form with a status that refuses. */
export function isSignInForm(response: HttpResponse): boolean {
  const payload = Payload.of(response);
  const isField = ({ nodeName, attribs }: DomNode): boolean => nodeName === 'input' && attribs.type !== 'hidden';
  return (response.status === 401 || response.status === 403) && payload.isHtml && payload.dom.nodes.some(isField);
}

export const CONTENT_TYPES = {
  html: 'text/html',
  xml: 'application/xml',
  json: 'application/json',
  har: 'application/json',
  jsonl: 'application/x-ndjson',
  csv: 'text/csv',
  text: 'text/plain',
};

export type DocumentType = keyof typeof CONTENT_TYPES;

export const DOCUMENT_TYPES = Object.keys(CONTENT_TYPES) as DocumentType[];
