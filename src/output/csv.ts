import { createReadStream } from 'node:fs';
import { appendFile, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { stringify } from 'csv-stringify/sync';
import { asText, entriesOf, isObject, type Json, type JsonObject } from '../model/json.ts';
import { unusedName } from '../model/names.ts';
import type { Destination } from './destination.ts';
import type { Writer } from './formats.ts';
import { printable } from './printable.ts';

const SPOOL_CHUNK = 1 << 20;
const FORMULA = /^(?:[\t\r]|\s*[=+\-@＝＋－＠])/;
const PLAIN_NUMBER = /^[+-]?\d+(?:[.,]\d+)?$/;

/** A leading apostrophe keeps a spreadsheet from running text as a formula. */
function asCell(value: Json): string {
  if (value === null) return '';
  return typeof value === 'string' && FORMULA.test(value) && !PLAIN_NUMBER.test(value) ? `'${value}` : asText(value);
}

/** The columns are the union of all records' fields, so the rows wait on disk until the last is known. */
export class CsvWriter implements Writer {
  readonly #destination: Destination;
  /** By the JSON of their path, since `a.b` may be a key as well as a nesting. */
  readonly #columns = new Map<string, { path: string[]; index: number; isEverSet: boolean }>();
  #folder: string | undefined;
  #pending = '';

  constructor(destination: Destination) {
    this.#destination = destination;
  }

  async add(record: JsonObject): Promise<void> {
    const row: string[] = [];
    this.#fill(row, record, []);
    // The line reader would also break at the Unicode separators, which JSON leaves as they are.
    this.#pending += `${printable(JSON.stringify(row))}\n`;
    if (this.#pending.length < SPOOL_CHUNK) return;
    this.#folder ??= await mkdtemp(join(tmpdir(), 'dowser-'));
    await appendFile(join(this.#folder, 'rows'), this.#pending);
    this.#pending = '';
  }

  async finish(): Promise<void> {
    const all = [...this.#columns.values()];
    // An object that is null in some records needs no column beside those of its fields.
    const columns = all.filter(
      ({ path, isEverSet }) =>
        isEverSet ||
        !all.some((other) => other.path.length > path.length && path.every((key, at) => other.path[at] === key)),
    );
    if (columns.length === 0) return;
    const names = new Set<string>();
    for (const { path } of columns) names.add(unusedName(asCell(path.join('.')), names));
    await this.#writeRow([...names]);
    const spooled = this.#folder ? createInterface({ input: createReadStream(join(this.#folder, 'rows')) }) : [];
    for (const lines of [spooled, this.#pending.split('\n').slice(0, -1)]) {
      for await (const line of lines) {
        const row: (string | null)[] = JSON.parse(line);
        await this.#writeRow(columns.map(({ index }) => row[index] ?? ''));
      }
    }
  }

  async dispose(): Promise<void> {
    if (this.#folder) await rm(this.#folder, { recursive: true, force: true });
  }

  #fill(row: string[], object: JsonObject, parent: string[]): void {
    for (const [key, value] of entriesOf(object)) {
      const path = [...parent, key];
      if (isObject(value) && Object.keys(value).length > 0) {
        this.#fill(row, value, path);
        continue;
      }
      const id = JSON.stringify(path);
      const column = this.#columns.get(id) ?? { path, index: this.#columns.size, isEverSet: false };
      this.#columns.set(id, column);
      column.isEverSet ||= value !== null;
      row[column.index] = asCell(value);
    }
  }

  #writeRow(cells: string[]): Promise<void> {
    // Readers skip a blank line, and some split a line at a semicolon or a lone carriage return.
    const text = cells.length === 1 && cells[0] === '' ? '""\n' : stringify([cells], { quoted_match: /[;\r\t]/ });
    return this.#destination.write(this.#destination.isTerminal ? printable(text, '\n') : text);
  }
}
