import { unescape as percentDecode } from 'node:querystring';
import { groupBy } from './groups.ts';
import { type Json, withEachText } from './json.ts';
import { unusedName } from './names.ts';
import {
  holdsSecret,
  isOnlySecretName,
  isSecretName,
  looksRandom,
  mayNameSecret,
  suspectsInPath,
} from './words/secret-names.ts';

const SHORTEST_MASKED = 6;
export const MASK = '***';

function variableFor(name: string): string {
  return `DOWSER_${name
    .toUpperCase()
    .replace(/^DOWSER_/, '')
    .replace(/\W/g, '_')}`;
}

/** The parameters of an address, those of a hash route included. */
export function parametersOf(url: string): [name: string, value: string][] {
  return [...url.matchAll(/[?&#]([^=&?#]+)=([^&#]+)/g)].map(([, name = '', value = '']) => [
    name,
    percentDecode(value),
  ]);
}

function maskParameters(text: string, isSecret: (name: string, value: string) => boolean): string {
  return text.replace(/([?&;#])([^=&;?#\s]+)=([^&?#\s]+)/g, (pair, mark: string, name: string, value: string) =>
    isSecret(name, percentDecode(value)) ? `${mark}${name}=${MASK}` : pair,
  );
}

/** An address without the credentials that can be told by looking at it. */
export function withoutTokens(url: string): string {
  return maskParameters(url, holdsSecret);
}

/** Whether an address has lost a secret, and so no longer leads anywhere. */
export function isMasked(url: string): boolean {
  return url.includes(`=${MASK}`) || url.includes(`/${MASK}`);
}

/** The runs of letters and digits in a value: a session may be only one part of it, as in `100:1:4738291056473`. */
export function piecesOf(text: string): string[] {
  return text.match(/[a-z\d]{4,}/gi) ?? [];
}

/** The spellings by which a secret is known in a text. A short one would be found by chance. */
export function formsOf(value: string): string[] {
  const inForm = new URLSearchParams({ a: value }).toString().slice(2);
  // An error page may echo the token without its "Bearer".
  const forms = [value, encodeURIComponent(value), inForm, value.replace(/^\w+ /, '')];
  return forms.filter(({ length }) => length >= SHORTEST_MASKED);
}

/** The secrets that a run has met, so that no message or report repeats one. */
export class Secrets {
  /** Those that the user gave, each with the name of the environment variable that stands for it. */
  readonly given = new Map<string, string>();
  /** Segments of the user's addresses that may be keys. Messages leave them out until the site has shown that they are none. */
  readonly suspects = new Set<string>();
  readonly #values = new Set<string>();
  /** The parameters that the user varies, which are therefore data. */
  readonly #inputs = new Set<string>();
  readonly #ofVisit = new Set<string>();

  /** Every secret, in each of its forms. */
  get known(): Iterable<string> {
    return this.#values;
  }

  add(value: string): void {
    for (const form of formsOf(value)) this.#values.add(form);
  }

  /** Notes the keys in the addresses that the user gave. A value that differs among those of one site names a page. */
  addFromUrls(urls: string[], inputs: string[] = []): void {
    const firsts = new Map<string, [name: string, value: string]>();
    for (const name of inputs) this.#inputs.add(name);
    for (const url of urls) {
      for (const [name, value] of parametersOf(url)) {
        const place = `${new URL(url).origin} ${name}`;
        if (isOnlySecretName(name)) this.addGiven(value, name);
        else if (!firsts.has(place)) firsts.set(place, [name, value]);
        else if (firsts.get(place)?.[1] !== value) this.#inputs.add(name);
      }
    }
    for (const [name, value] of firsts.values()) if (this.#isSecret(name, value)) this.addGiven(value, name);
  }

  /** Notes the keys in the paths of addresses that the user typed. A segment that only some of them have names a page. */
  addFromPaths(urls: string[]): void {
    for (const [origin, own] of groupBy(urls, (url) => new URL(url).origin))
      for (const value of suspectsInPath(own[0] as string).filter((one) => own.every((url) => url.includes(one)))) {
        const [, name = ''] = /([^/]+)\/?$/.exec(own[0]?.slice(origin.length).split(value)[0] ?? '') ?? [];
        if (isOnlySecretName(name) || /^(?:key|token)$/.test(name)) this.addGiven(value, name);
        else this.suspects.add(value);
      }
  }

  /** Notes what a value has that the same value of another visit lacks. It is a credential, whatever it looks like. */
  addDifference(value: string, other: string): void {
    const steady = new Set(piecesOf(other));
    for (const piece of piecesOf(value).filter((one) => !steady.has(one))) {
      this.#ofVisit.add(piece);
      this.add(piece);
    }
  }

  /** Whether a text holds a value that belongs to one visit. */
  isOfVisit(text: string): boolean {
    return this.#ofVisit.size > 0 && piecesOf(percentDecode(text)).some((piece) => this.#ofVisit.has(piece));
  }

  /** Notes a header of the user's. One such as `Accept-Language: en` must not make a secret of every "en". */
  addHeader(name: string, value: string): void {
    if (value.length >= SHORTEST_MASKED || isSecretName(name)) this.addGiven(value, name);
  }

  /** Notes a secret of the user's own, such as a password that a step typed, or an environment variable. */
  addGiven(value: string, name: string): void {
    if (!this.given.has(value)) this.given.set(value, unusedName(variableFor(name), new Set(this.given.values())));
    this.add(value);
  }

  /** Text that can be stored: each of the user's secrets is replaced by a mark, which `unsealed` turns back. */
  sealed(text: string): string {
    return this.#marks().reduce((result, [value, mark]) => result.replaceAll(value, () => mark), text);
  }

  unsealed(text: string): string {
    return this.#marks().reduce((result, [value, mark]) => result.replaceAll(mark, () => value), text);
  }

  /** Whether a text holds one of the user's secrets. */
  isIn(text: string): boolean {
    return this.sealed(text) !== text;
  }

  #marks(): [value: string, mark: string][] {
    return [...this.given].flatMap(([value, name]) =>
      [value, encodeURIComponent(value), value.replace(/^\w+ /, '')].flatMap((form, index): [string, string][] =>
        form.length >= SHORTEST_MASKED ? [[form, `\x1a${name}.${index}\x1a`]] : [],
      ),
    );
  }

  /** For a message or a report. */
  mask(text: string): string {
    let masked = maskParameters(text, (name, value) => this.#isSecret(name, value) || this.#isGiven(name, value));
    for (const value of [...this.#values, ...this.suspects]) masked = masked.replaceAll(value, MASK);
    return masked;
  }

  /** A copy of some plain data, with each of its texts masked. */
  maskAll<T extends object>(data: T): T {
    return withEachText(data as Json, (text) => this.mask(text)) as T;
  }

  maskValue(name: string, value: string): string {
    return this.#isSecret(name, value) || this.#isGiven(name, value) ? MASK : this.mask(value);
  }

  /** For an address in a record. It loses the user's own keys, and nothing for merely looking like one. */
  inRecord(url: string): string {
    if (this.given.size === 0) return url;
    return maskParameters(url, (name, value) => this.#isGiven(name, value)).replace(/(?<=\/)[^/?#.]+/g, (segment) =>
      this.given.has(segment) && looksRandom(segment) ? MASK : segment,
    );
  }

  #isSecret(name: string, value: string): boolean {
    return holdsSecret(name, value) && (!this.#inputs.has(name) || isOnlySecretName(name));
  }

  /** A header's value may be a plain word, which an address can hold by chance. */
  #isGiven(name: string, value: string): boolean {
    const variable = this.given.get(value);
    return variable !== undefined && (variable === variableFor(name) || mayNameSecret(name) || looksRandom(value));
  }
}
