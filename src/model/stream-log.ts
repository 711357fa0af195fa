/** Milliseconds without news after which a stream's snapshot is taken to be whole. */
const STREAM_QUIET = 1200;
const LONGEST_SNAPSHOT = 12_000;
// After a snapshot come updates, which are much smaller.
const UPDATE_RATIO = 5;

/** The messages of a stream that never ends, kept as an event stream, and whether they still bring news. */
export class StreamLog {
  /** News was still coming when the time for a snapshot ran out. */
  isUnfinished = false;
  lastNews = performance.now();
  readonly #began = performance.now();
  readonly #chunks: Buffer[] = [];
  #largest = 0;

  get body(): Buffer {
    return Buffer.concat(this.#chunks);
  }

  /** Adds bytes of an event stream. Gives true if they are news, and not a heartbeat or an update. */
  add(chunk: Buffer): boolean {
    if (this.isUnfinished) return false;
    this.#chunks.push(chunk);
    const endsMessage = /\n\r?\n$/.test(chunk.toString('latin1', Math.max(0, chunk.length - 3)));
    const isNews =
      !endsMessage ||
      (chunk.includes('{') &&
        chunk.length * UPDATE_RATIO > this.#largest &&
        !/^.{0,40}(?:ping|pong|heartbeat|keep-?alive)/is.test(chunk.toString('latin1', 0, 60)));
    // Many small messages that arrive together are not one large one.
    this.#largest = Math.max(
      this.#largest,
      ...chunk
        .toString('latin1')
        .split(/\n\r?\n/)
        .slice(0, 1000)
        .map(({ length }) => length),
    );
    if (isNews) this.lastNews = performance.now();
    this.isUnfinished = isNews && this.lastNews - this.#began > LONGEST_SNAPSHOT;
    return isNews;
  }

  /** Reads until the stream ends, falls quiet or has had its time. */
  async readFrom(next: () => Promise<Buffer | undefined>): Promise<void> {
    while (!this.isUnfinished) {
      let timer: NodeJS.Timeout | undefined;
      // The first message may take as long as any answer.
      const patience = this.#largest < 100 ? STREAM_QUIET * 3 : STREAM_QUIET;
      const quiet = new Promise<undefined>((resolve) => {
        timer = setTimeout(() => resolve(undefined), this.lastNews + patience - performance.now());
      });
      const chunk = await Promise.race([next(), quiet]).finally(() => clearTimeout(timer));
      if (!chunk) return;
      this.add(chunk);
    }
  }
}
