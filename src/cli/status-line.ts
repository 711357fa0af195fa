import type { WriteStream } from 'node:tty';
import type { Progress } from '../run/options/option-table.ts';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const BAR_WIDTH = 24;
const FRAME = 100;

function duration(milliseconds: number): string {
  const seconds = Math.ceil(milliseconds / 1000);
  if (seconds < 90) return `${seconds} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** The terminal's last line: what the run is doing, then a progress bar. Anything else is written above it. */
export class StatusLine {
  readonly #stream: WriteStream;
  #timer: NodeJS.Timeout | undefined;
  #isDrawn = false;
  #frames = 0;
  /** The last few counts, from which the rate is taken. */
  #history: { at: number; records: number }[] = [];
  #expected: number | null = null;

  constructor(stream: WriteStream) {
    this.#stream = stream;
  }

  start(): void {
    this.#timer = setInterval(() => this.#draw(), FRAME).unref();
  }

  update({ records, expected }: Progress): void {
    const at = performance.now();
    // Pages that were already in hand arrive all at once, and say nothing about the rate.
    const earlier = this.#history.length === 1 && at - (this.#history[0]?.at ?? 0) < FRAME ? [] : this.#history;
    this.#history = [...earlier.slice(-50), { at, records }];
    this.#expected = expected;
  }

  erase(): void {
    if (this.#isDrawn) this.#stream.write('\r\x1b[2K');
    this.#isDrawn = false;
  }

  stop(): void {
    clearInterval(this.#timer);
    this.erase();
  }

  #text(): string {
    const spinner = SPINNER[this.#frames++ % SPINNER.length];
    const first = this.#history[0];
    const last = this.#history.at(-1);
    if (!first || !last) return `${spinner} Finding the list and how it pages, ${duration(this.#frames * FRAME)}`;
    if (!this.#expected) return `${spinner} ${last.records} records; the site gives no total`;
    const filled = Math.round(Math.min(1, last.records / this.#expected) * BAR_WIDTH);
    const left = (Math.max(0, this.#expected - last.records) * (last.at - first.at)) / (last.records - first.records);
    const bar = '█'.repeat(filled) + '░'.repeat(BAR_WIDTH - filled);
    return `${bar} ${last.records}/${this.#expected} records, ${Number.isFinite(left) ? duration(left) : '…'} left`;
  }

  #draw(): void {
    this.#stream.write(`\r\x1b[2K${this.#text().slice(0, (this.#stream.columns || 80) - 1)}`);
    this.#isDrawn = true;
  }
}
