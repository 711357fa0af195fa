// turbo-stream 3: JSON with a letter before each value that JSON lacks, and then a line for each promise.

import { asText, type Json, numberFrom, objectFrom } from '../../model/json.ts';
import { mapMembers, orNothing, Unfolder } from './tree.ts';

const TOKEN = /"(?:[^"\\]|\\.)*"|-?\d[\d.e+-]*|true|false|null|NaN|[@$*R]\d+|b-?\d+|[\s\S]/y;
const CONSTANTS: Record<string, Json> = {
  true: true,
  false: false,
  null: null,
  u: null,
  NaN: null,
  I: null,
  i: null,
  z: 0,
};
/** Dates, URLs and binary data, which are text after their letter. */
const OF_TEXT = /^[DUAOoCLlGgHhJjV]$/;
/** Errors, forms, blobs and files, which wrap a value that is counted too. */
const OF_VALUE = /^[EFKk]$/;

/** A value that stands elsewhere: the object of this number, or what the promise of this number gives. */
const POINTER = Symbol('pointer');
type Pointer = { [POINTER]: string };

class Reader {
  /** Every object, in the order in which they begin, and what each promise or stream has given. */
  readonly objects: Json[] = [];
  readonly settled = new Map<string, Json[]>();
  readonly #text: string;
  #at = 0;

  constructor(text: string) {
    this.#text = text;
  }

  all(): Json {
    const root = this.#value(this.#next());
    for (this.#expect('\n'); this.#at < this.#text.length; this.#expect('\n')) {
      const id = this.#next();
      if (this.#text[this.#at] === '\n') continue;
      const outcome = this.#next();
      const value = this.#value(this.#next());
      if (outcome === ':') this.settled.set(id, [...(this.settled.get(id) ?? []), value]);
    }
    return root;
  }

  #next(): string {
    TOKEN.lastIndex = this.#at;
    const [token] = TOKEN.exec(this.#text) ?? [];
    if (token === undefined) throw new SyntaxError('It breaks off.');
    this.#at += token.length;
    return token;
  }

  #expect(wanted: string): void {
    if (this.#next() !== wanted) throw new SyntaxError(`It lacks a ${wanted}.`);
  }

  #counted(read: () => Json): Json {
    const place = this.objects.push(null) - 1;
    this.objects[place] = read();
    return this.objects[place];
  }

  #members<T>(end: string, read: (token: string) => T): T[] {
    const members: T[] = [];
    for (let token = this.#next(); token !== end; token = this.#next())
      members.push(read(token === ',' ? this.#next() : token));
    return members;
  }

  #list(): Json[] {
    return this.#members(']', (token) => this.#value(token));
  }

  #entry(key: string): [string, Json] {
    this.#expect(':');
    return [JSON.parse(key), this.#value(this.#next())];
  }

  #value(token: string): Json {
    if (token.startsWith('"')) return JSON.parse(token);
    if (Object.hasOwn(CONSTANTS, token)) return CONSTANTS[token] as Json;
    if (/^b?-?\d/.test(token)) return numberFrom(token.replace('b', '')) ?? null;
    if (/^[@$*R]\d/.test(token)) return { [POINTER]: token } as Pointer as unknown as Json;
    if (token === '[') return this.#counted(() => this.#list());
    if (token === '{') return this.#counted(() => objectFrom(this.#members('}', (key) => this.#entry(key))));
    if (token === 's' || token === 'P') return this.#value(this.#next());
    if (OF_TEXT.test(token) || OF_VALUE.test(token)) return this.#counted(() => this.#value(this.#next()));
    if (!/^[SMr]$/.test(token)) throw new SyntaxError(`It has a ${token}.`);
    this.#expect('[');
    return this.#counted(() =>
      token === 'M'
        ? objectFrom((this.#list() as [Json, Json][]).map(([key, value]) => [asText(key), value]))
        : this.#list(),
    );
  }
}

export function decodeTurboStreamThree(text: string): Json | undefined {
  const reader = new Reader(text);
  const unfolder = new Unfolder<string>();
  const resolved = (value: Json): Json => {
    const pointer = (value as unknown as Pointer | null)?.[POINTER];
    if (!pointer) return mapMembers(value, resolved);
    const kind = pointer[0];
    const id = pointer.slice(1);
    const given = reader.settled.get(id) ?? [];
    return unfolder.enter(pointer, () =>
      resolved((kind === '@' ? reader.objects[Number(id)] : kind === '$' ? given[0] : given) ?? null),
    );
  };
  return orNothing(() => resolved(reader.all()));
}
