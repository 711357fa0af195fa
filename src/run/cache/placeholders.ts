// Takes the credentials out of a run's answers. Each gets a placeholder, which a replay sends back as it would the credential.

import { hash } from 'node:crypto';
import type { HttpRequest, HttpResponse } from '../../model/observation.ts';
import { piecesOf, type Secrets } from '../../model/secrets.ts';
import { looksRandom } from '../../model/words/secret-names.ts';
import { Redactor, spellingsOf } from '../../network-sniffer/traffic/redactor.ts';
import { hasPlaceholder, PLACEHOLDER } from './cache-files.ts';

/** With more, a text is searched only for those that have a piece in it. */
const MOST_SEARCHED = 300;

const longestPieceOf = (value: string): string => piecesOf(value).reduce((a, b) => (b.length > a.length ? b : a), '');

/** A number stays one, for the sake of JSON. `visit` counts the values that the place has had before. */
function placeholderFor(value: string, place: string, visit: number): string {
  const code = hash('sha1', place);
  if (/^\d+$/.test(value)) return `9${BigInt(`0x${code}`)}`.slice(0, value.length);
  return `${PLACEHOLDER}${code.slice(0, 12)}${visit > 0 ? `v${visit}v` : ''}`;
}

export class Placeholders {
  readonly #secrets: Secrets;
  readonly #data: Set<string>;
  readonly #values = new Set<string>();
  readonly #byPiece = new Map<string, string[]>();
  readonly #names = new Map<string, string>();
  readonly #visits = new Map<string, number>();

  /** `data` has the pieces of the run's records. What is in those is data, whatever it looks like. */
  constructor(secrets: Secrets, data: Set<string>) {
    this.#secrets = secrets;
    this.#data = data;
    for (const value of secrets.known) this.#add(value);
  }

  /** Every exchange is to be shown before any is redacted, since a later one may give a value away. */
  find(request: HttpRequest, whole: HttpResponse): void {
    // What a script holds is a credential only if it is then sent.
    const response = /script/.test(whole.headers['content-type'] ?? '') ? { ...whole, body: Buffer.alloc(0) } : whole;
    const exchange = { request, response, kind: 'script', action: 0, background: false } as const;
    for (const value of new Redactor([exchange], request.url, this.#secrets).values) this.#add(value);
  }

  /**
   * An answer's text, in Latin-1. A placeholder stands for a place in the answer to `source`, so that two
   * recordings get the same. In a cookie, even data is replaced.
   */
  inAnswer(text: string, source: string, isCookie = false): string {
    const sealed = this.#secrets.sealed(text);
    const found = this.#valuesIn(sealed).filter((value) => isCookie || this.#isToken(value));
    const ordered = found.toSorted((a, b) => sealed.indexOf(a) - sealed.indexOf(b));
    for (const [index, value] of ordered.entries()) {
      if (this.#names.has(value)) continue;
      const place = `${source} ${isCookie} ${index}`;
      const visit = this.#visits.get(place) ?? 0;
      this.#visits.set(place, visit + 1);
      this.#names.set(value, placeholderFor(value, place, visit));
    }
    return this.#replaced(sealed, found);
  }

  /** A part of a request, as a replay would have it. */
  inRequest(text: string, isCookie = false): string {
    const found = this.#valuesIn(text).filter((value) => this.#names.has(value) && (isCookie || this.#isToken(value)));
    return this.#replaced(text, found);
  }

  #add(value: string): void {
    if (this.#values.has(value) || this.#secrets.isIn(value) || hasPlaceholder(value)) return;
    const piece = longestPieceOf(value);
    this.#values.add(value);
    this.#byPiece.set(piece, [...(this.#byPiece.get(piece) ?? []), value]);
  }

  /** A word, or a piece of a script, may stand where a token does. It would be replaced all over the site's code. */
  #isToken(value: string): boolean {
    const isMadeUp = /^[\w+/=.~:%|!$*@-]+$/.test(value) && (/\d/.test(value) || looksRandom(value));
    return isMadeUp && !piecesOf(value).every((piece) => this.#data.has(piece));
  }

  #valuesIn(text: string): string[] {
    // After a percent sign, two digits belong to the sign.
    const likely =
      this.#values.size <= MOST_SEARCHED
        ? [...this.#values]
        : [...new Set(piecesOf(`${text} ${text.replace(/%[\da-f]{2}/gi, ' ')}`))].flatMap(
            (piece) => this.#byPiece.get(piece) ?? [],
          );
    return likely.filter((value) => spellingsOf(value).some((spelling) => text.includes(spelling)));
  }

  #replaced(text: string, values: string[]): string {
    return values
      .toSorted((a, b) => b.length - a.length)
      .reduce(
        (all, value) =>
          spellingsOf(value).reduce((one, spelling) => one.replaceAll(spelling, this.#names.get(value) as string), all),
        text,
      );
  }
}
