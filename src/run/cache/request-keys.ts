// What makes two requests the same to the cache, in spite of clocks, nonces and credentials.

import { hash } from 'node:crypto';
import { unescape as percentDecode } from 'node:querystring';
import { asText } from '../../model/json.ts';
import type { HttpRequest, HttpResponse } from '../../model/observation.ts';
import { labelOf, leavesOf } from '../../model/request-tree.ts';
import { parametersOf, piecesOf, type Secrets } from '../../model/secrets.ts';
import { isOnlySecretName, isSecretName, looksRandom } from '../../model/words/secret-names.ts';
import { clocksIn } from '../../network-sniffer/paging/clocks.ts';
import type { StoredAnswer } from './cache-files.ts';
import { hasPlaceholder } from './cache-files.ts';

/** The browser and the client differ in these, and neither chooses what it gets by them. */
const IDLE_HEADER =
  /^(?:accept(?:-.*)?|content-(?:type|length)|origin|referer|user-agent|sec-.*|cookie|cache-control|pragma|priority|if-.*|upgrade-insecure-requests|x-requested-with|access-control-request-headers)$/;
/** A shorter piece of a nonce may well stand in some answer by chance. */
const TELLING_LENGTH = 8;

export interface Description {
  /** The request's method, origin and values, with a mark for each value that is made anew. */
  parts: string[];
  /** The same with its clocks as they are, since a date that is fixed may look like one for a day. */
  literal: string[];
  nonces: string[];
}

/**
 * A request's credentials and nonces are no part of its key, and only choose among its answers. `stored` gives a credential
 * as a replay would have it. Both marks are undefined for a request that has none, which is the same for every job.
 */
export function credentialMarks(
  { headers, url }: HttpRequest,
  nonces: string[],
  stored: (text: string, isCookie: boolean) => string,
): Pick<StoredAnswer, 'sentWith' | 'values'> {
  const cookies = (headers.cookie?.split(/; */) ?? []).map((pair) => [
    pair.split('=')[0] as string,
    stored(pair, true),
  ]);
  const named = [
    ...Object.entries(headers).filter(([name]) => isSecretName(name)),
    ...parametersOf(url).filter(([name]) => isOnlySecretName(name)),
  ];
  const all = [...cookies, ...named.map(([name, value]) => [name, stored(value, false)])].sort();
  return {
    // A cookie's name may end in a value of its own.
    sentWith: all.map(([name]) => name?.slice(0, 12)).join(' ') || undefined,
    values: all.length + nonces.length > 0 ? hash('sha1', `${all} ${nonces}`).slice(0, 8) : undefined,
  };
}

/** Describes the requests of one run. A value that the site or the user gave is never taken for a nonce. */
export class RequestKeys {
  readonly #typed: string;
  readonly #secrets: Secrets;
  readonly #given = new Set<string>();
  /** The pieces that a page made up. They stay so, even if an answer repeats them. */
  readonly #made = new Set<string>();

  /** `typed` is all that the user has said: the addresses, the inputs and the recipe. */
  constructor(typed: string, secrets: Secrets) {
    this.#typed = typed;
    this.#secrets = secrets;
    this.#note(`${typed} ${percentDecode(typed)}`);
  }

  noteAnswer({ headers, body }: HttpResponse): void {
    this.#note(`${Object.values(headers).join(' ')} ${body.toString('latin1')}`);
  }

  describe({ method, url, headers, body }: HttpRequest): Description {
    this.#note(headers.cookie ?? '');
    const telling = Object.entries(headers).filter(([name]) => !IDLE_HEADER.test(name) && !isSecretName(name));
    const type = headers['content-type'];
    const request = {
      method,
      url: url.split('#')[0] as string,
      headers: { ...Object.fromEntries(telling), ...(type && { 'content-type': type }) },
      body,
    };
    const clocks = new Map(clocksIn(request, this.#typed).map(({ at, now, ago = 0 }) => [at, { now, ago }]));
    const head = [method, new URL(url).origin];
    const description: Description = { parts: [...head], literal: [...head], nonces: [] };
    const leaves = leavesOf(request).filter(({ at }) => !at.startsWith('header.content-type'));
    for (const { at, value } of leaves.sort((a, b) => a.at.localeCompare(b.at, 'en'))) {
      const text = isOnlySecretName(labelOf(at)) ? '{secret}' : this.#secrets.sealed(asText(value));
      const clock = clocks.get(at);
      // A cursor may be the time of a record that has just been written.
      const isClock = clock && (clock.now === 'date' || !this.#isGiven(text));
      const steady = clock ? text : this.#withoutNonces(text);
      description.parts.push(`${at}=${isClock ? `{clock ${clock.ago}}` : steady}`);
      description.literal.push(`${at}=${steady}`);
      if (steady !== text) description.nonces.push(text);
    }
    return description;
  }

  #note(text: string): void {
    for (const piece of piecesOf(text.toLowerCase()))
      if ((piece.length >= TELLING_LENGTH || /\d|^[a-f]+$/i.test(piece)) && !this.#made.has(piece))
        this.#given.add(piece);
  }

  #isGiven(text: string): boolean {
    return piecesOf(text.toLowerCase()).every(
      (piece) => this.#given.has(piece) || (piece.length < TELLING_LENGTH && !/\d/.test(piece)),
    );
  }

  #withoutNonces(text: string): string {
    const long = piecesOf(text.toLowerCase()).filter(({ length }) => length >= TELLING_LENGTH);
    const mayBeMade = looksRandom(text) || (/^\w+$/.test(text) && long.some((piece) => /\D/.test(piece)));
    if (!mayBeMade || text.includes('\x1a') || hasPlaceholder(text) || this.#isGiven(text)) return text;
    for (const piece of long) if (!this.#given.has(piece)) this.#made.add(piece);
    return ['{nonce}', ...long.filter((piece) => this.#given.has(piece))].join(' ');
  }
}
