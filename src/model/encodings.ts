// What a run knows of how a site's bytes become text.

import { isUtf8 } from 'node:buffer';
import { UsageError } from './errors.ts';
import type { HttpResponse } from './observation.ts';

export class Encodings {
  /** The user's, which overrides all that a site declares. */
  readonly given: string | undefined;
  /** Some answer may have had bytes that its encoding does not allow. */
  mayHaveFailed = false;
  readonly #ofPages = new Map<string, string>();
  #kept: string | undefined;

  constructor(given?: string) {
    this.given = given;
  }

  /** Notes what the browser read a page as. It then holds for the pages of that origin that declare nothing. */
  note(url: string, charset: string | undefined): void {
    if (charset) this.#ofPages.set(new URL(url).origin, charset.toLowerCase());
  }

  /** What a recipe keeps: that of the first page that was rendered, unless it is UTF-8. */
  get kept(): string | undefined {
    const [origin] = this.#ofPages.keys();
    return origin === undefined ? this.#kept : this.of(origin);
  }

  /** A recipe's holds for every origin that the browser has not seen in this run. */
  set kept(charset: string | undefined) {
    this.#kept = charset ?? this.#kept;
  }

  hasSeen(url: string): boolean {
    return this.#ofPages.has(new URL(url).origin);
  }

  /** Undefined for UTF-8, which is the default. */
  of(url: string): string | undefined {
    const charset = this.#ofPages.get(new URL(url).origin) ?? this.#kept;
    return charset === 'utf-8' ? undefined : charset;
  }

  /** Says in an answer how it is to be decoded. A page's script reads a call's answer as UTF-8, whatever the page is in. */
  stamp(response: HttpResponse, isPage: boolean): HttpResponse {
    const usual = isPage ? this.of(response.url) : undefined;
    this.mayHaveFailed ||= usual !== undefined || !isUtf8(response.body);
    const { given } = this;
    if (response.encoding?.given !== given || response.encoding?.usual !== usual) response.encoding = { given, usual };
    return response;
  }
}

/** A doubt's reason, for records that hold the character that stands for bytes which did not decode. */
export const UNDECODED =
  'some bytes are not in the encoding that the source declares, or UTF-8 if it declares none; name its own with --encoding, or take them as "\uFFFD" with --encoding utf-8';

export function checkEncoding(name: string | undefined): void {
  try {
    new TextDecoder(name);
  } catch {
    throw new UsageError(`There is no encoding "${name}"; give one such as utf-8, windows-1252 or shift_jis.`);
  }
}
