const KEY_WORDS = 3;
const SLOT = KEY_WORDS + 1;
const MOST_FULL = 0.7;

const wordOf = (digest: string, at: number): number =>
  digest.charCodeAt(at) |
  (digest.charCodeAt(at + 1) << 8) |
  (digest.charCodeAt(at + 2) << 16) |
  (digest.charCodeAt(at + 3) << 24);

/**
 * A positive number for each binary digest, told apart by 96 bits. It lives outside the JavaScript heap: a Map of a
 * million strings makes the collector keep four times their size, and ends at 16 million.
 */
export class DigestMap {
  size = 0;
  #slots = new Int32Array(256 * SLOT);

  /** 0 if the digest has none. */
  get(digest: string): number {
    return this.#slots[this.#find(wordOf(digest, 0), wordOf(digest, 4), wordOf(digest, 8)) + KEY_WORDS] as number;
  }

  /** Gives the number that it had before. */
  set(digest: string, value: number): number {
    if (this.size * SLOT > this.#slots.length * MOST_FULL) this.#grow();
    const before = this.#put(wordOf(digest, 0), wordOf(digest, 4), wordOf(digest, 8), value);
    if (before === 0) this.size++;
    return before;
  }

  least(): number {
    return this.#slots.reduce(
      (least, value, at) => (at % SLOT === KEY_WORDS && value ? Math.min(least, value) : least),
      Infinity,
    );
  }

  #find(a: number, b: number, c: number): number {
    const slots = this.#slots;
    for (let at = (a * SLOT) & (slots.length - 1); ; at = (at + SLOT) & (slots.length - 1))
      if (slots[at + KEY_WORDS] === 0 || (slots[at] === a && slots[at + 1] === b && slots[at + 2] === c)) return at;
  }

  #put(a: number, b: number, c: number, value: number): number {
    const at = this.#find(a, b, c);
    const before = this.#slots[at + KEY_WORDS] as number;
    this.#slots[at] = a;
    this.#slots[at + 1] = b;
    this.#slots[at + 2] = c;
    this.#slots[at + KEY_WORDS] = value;
    return before;
  }

  #grow(): void {
    const old = this.#slots;
    this.#slots = new Int32Array(old.length * 2);
    for (let at = 0; at < old.length; at += SLOT)
      if (old[at + KEY_WORDS] !== 0)
        this.#put(old[at] as number, old[at + 1] as number, old[at + 2] as number, old[at + KEY_WORDS] as number);
  }
}
