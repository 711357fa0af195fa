// A run's records in a file of any format but SQLite. They are written on their own first, and merged only if need be.

import { readFile } from 'node:fs/promises';
import type { ColumnType } from '../model/column-types.ts';
import { DowserError } from '../model/errors.ts';
import { isObject, type JsonObject, tryParseJson } from '../model/json.ts';
import { type Destination, type FileDestination, holdsData, markedName } from './destination.ts';
import { type FileFormat, type Writer, writerFor } from './formats.ts';
import type { Kept, Output, OutputOptions, RunOutcome } from './output.ts';
import { bytesOf, withoutExtension } from './packing.ts';
import { TooLarge } from './spooled-table.ts';
import type { Transaction } from './transaction.ts';

/** Adding lines needs no more than their bytes, which keeps a long history quick. */
async function copyLines(path: string, to: Destination): Promise<void> {
  let tail = '';
  for await (const chunk of bytesOf(path)) {
    await to.writeBytes(chunk);
    tail = (tail + chunk.toString('latin1')).replace(/^.*\n(?=.*\S)/s, '');
  }
  if (tail.trim() !== '' && !isObject(tryParseJson(tail.replace(/^\xef\xbb\xbf/, ''))))
    throw new DowserError(`${path} does not end with a line of JSON; correct it or move it away.`);
  if (tail && !tail.endsWith('\n')) await to.write('\n');
}

/** The child tables of a workbook are written as workbooks of their own, and become its sheets when its records are kept. */
export interface Sheets {
  files: Map<string, FileDestination>;
  /** Undefined for the records themselves. */
  own?: string;
}

export class FileOutput implements Output {
  readonly #sheets: Sheets;
  readonly #path: string;
  readonly #format: FileFormat;
  readonly #options: OutputOptions;
  readonly #files: Transaction;
  readonly #file: FileDestination;
  readonly #writer: Writer;
  readonly #names = new Set<string>();
  #count = 0;

  constructor(
    path: string,
    format: FileFormat,
    options: OutputOptions,
    files: Transaction,
    file: FileDestination,
    sheets: Sheets,
  ) {
    this.#sheets = sheets;
    this.#path = path;
    this.#format = format;
    this.#options = options;
    this.#files = files;
    this.#file = file;
    this.#writer = writerFor(format, file, options);
  }

  get columns(): string[] {
    return this.#writer.table?.columns.map(({ name }) => name) ?? [...this.#names];
  }

  add(records: JsonObject[]): Promise<void> {
    this.#count += records.length;
    for (const record of this.#writer.table ? [] : records) for (const name in record) this.#names.add(name);
    return this.#writer.add(records);
  }

  declare(columns: Map<string, ColumnType>): void {
    if (this.#writer.table) this.#writer.table.declared = columns;
  }

  async keep(outcome: RunOutcome): Promise<Kept> {
    const { placing, addition } = outcome;
    const { append, recipeName } = this.#options;
    const hasOld = placing === 'over' && (await holdsData(this.#path));
    if (hasOld && (addition || append) && this.#count === 0 && this.#sheets.files.size === 0)
      return { path: this.#path };
    try {
      await this.#writer.finish(outcome);
      await this.#file.flush();
    } catch (error) {
      if (!(error instanceof TooLarge)) throw error;
      return { path: await this.#asCsv(), obstacle: error.message };
    }
    const keepsRows = append || addition || recipeName !== undefined;
    if (!hasOld) return { path: await this.#putOwn(keepsRows && placing === 'beside' ? 'aside' : placing) };
    try {
      const { file, lost } =
        keepsRows || outcome.carried || outcome.uncertain ? await this.#merged(outcome) : { file: this.#file };
      if (this.#sheets.own !== undefined) return { lost, path: this.#asSheet(file) };
      return { path: await this.#files.put(await this.#inWorkbook(file, outcome.hasSheets)), lost };
    } catch (error) {
      if (!(error instanceof DowserError)) throw error;
      return { path: await this.#putOwn('aside'), obstacle: error.message };
    }
  }

  async close(): Promise<void> {
    await this.#writer.dispose?.();
  }

  /** Of a file that recipes share, each that falls short has a partial one of its own. */
  async #putOwn(placing: RunOutcome['placing']): Promise<string> {
    if (this.#sheets.own !== undefined) return this.#asSheet(this.#file);
    const file = await this.#inWorkbook(this.#file);
    return this.#files.put(file.forRecipe(placing === 'over' ? undefined : this.#options.recipeName), placing);
  }

  #asSheet(file: FileDestination): string {
    this.#sheets.files.set(this.#sheets.own as string, file);
    return this.#path;
  }

  async #merged(outcome: RunOutcome): Promise<{ file: FileDestination; lost?: string[] }> {
    const old = this.#path;
    const own = this.#file.workingPath;
    const format = this.#format;
    const options = this.#options;
    const file = await this.#files.open(old);
    if (options.append && format === 'jsonl') {
      for (const path of [old, own]) await copyLines(path, file);
      return { file };
    }
    const emptyColumns = this.#writer.table?.columns.flatMap(({ name, kinds }) => (kinds.size === 0 ? name : []));
    const { merge } = await import('./merging.ts');
    const lost = await merge(
      {
        format,
        old,
        own,
        sheet: this.#sheets.own,
        options,
        outcome: { ...outcome, emptyColumns },
        types: this.#writer.table?.declared,
      },
      file,
    );
    return { file, lost };
  }

  /** With `inOld`, the old workbook's other sheets stay. */
  async #inWorkbook(fresh: FileDestination, inOld = false): Promise<FileDestination> {
    if (!inOld && this.#sheets.files.size === 0) return fresh;
    const { withRecordsOf } = await import('./workbook.ts');
    const written = (file: FileDestination): Promise<Uint8Array> => file.flush().then(() => readFile(file.workingPath));
    let book = await written(fresh);
    if (inOld) book = withRecordsOf(book, await readFile(this.#path), this.#path);
    for (const [name, sheet] of [...this.#sheets.files].reverse())
      book = withRecordsOf(await written(sheet), book, this.#path, name);
    const file = await this.#files.open(this.#path);
    await file.writeBytes(book);
    return file;
  }

  /** CSV has no limits. */
  async #asCsv(): Promise<string> {
    const { recipeName } = this.#options;
    const { own } = this.#sheets;
    const path = `${withoutExtension(this.#path)}${own === undefined ? '' : `-${own}`}.csv`;
    const file = await this.#files.open(recipeName === undefined ? path : markedName(path, recipeName));
    if (this.#writer.table) await (await import('./csv.ts')).writeCsv(this.#writer.table, file);
    return this.#files.put(file, 'aside');
  }
}
