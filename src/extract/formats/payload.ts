import { decodeBuffer } from 'encoding-sniffer';
import type { Json } from '../../model/json.ts';
import type { HttpResponse } from '../../model/observation.ts';
import { embeddedState } from '../embedded/state.ts';
import { decodeData } from './decoders.ts';
import { type Dom, type DomNode, parseHtml, parseXml } from './dom.ts';
import { looksLikeXml } from './xml.ts';

const payloads = new WeakMap<HttpResponse, Payload>();

/** A response's body as text, as data and as a document, each worked out once and only when asked for. */
export class Payload {
  readonly response: HttpResponse;
  /** It is to be taken as text, whatever it looks like. */
  isPlainText = false;
  #text: string | undefined;
  #data: { value: Json | undefined } | undefined;
  #state: Json | undefined;
  #dom: Dom | undefined;

  private constructor(response: HttpResponse) {
    this.response = response;
  }

  static of(response: HttpResponse): Payload {
    const payload = payloads.get(response) ?? new Payload(response);
    payloads.set(response, payload);
    return payload;
  }

  get contentType(): string {
    return this.response.headers['content-type']?.toLowerCase() ?? '';
  }

  get text(): string {
    const declared = /charset="?([\w-]+)/.exec(this.contentType)?.[1];
    // Only markup may name its own charset; in JSON such a tag would be a value.
    const label = declared ?? (/html|xml/.test(this.contentType) ? undefined : 'utf-8');
    this.#text ??= decodeBuffer(this.response.body, {
      defaultEncoding: 'utf-8',
      transportLayerEncodingLabel: label,
      maxBytes: 65_536,
    });
    return this.#text;
  }

  /** The body in one of the formats that APIs answer in; undefined for HTML and for what cannot be read. */
  get data(): Json | undefined {
    this.#data ??= { value: this.isPlainText ? undefined : decodeData(this.text, this.contentType) };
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
