// A file that keeps rows of earlier runs: those that a run for what is new adds to, and those of other recipes.

import { type Json, type JsonObject, numberFrom, parseJson, stringifyJson } from '../model/json.ts';
import { plainMoment } from '../model/moments.ts';
import { FileDestination, holdsData } from './destination.ts';
import { type Format, type Writer, writerFor } from './formats.ts';
import type { Output, OutputOptions, RunOutcome } from './output.ts';
import { type CellReader, RECIPE_FIELD, readBack } from './read-back.ts';
import { Spool } from './spool.ts';

const BATCH = 500;
/** With this for a model, a GeoJSON file gives its features as they are. */
const FEATURE = { type: 'Feature', geometry: null, properties: {} };

/** Gives each cell the type that it was written with, and notes the columns that hold dates. */
function typedCells(dates: Set<string>): CellReader {
  return (cell, column, isZoned) => {
    if (typeof cell === 'bigint') return numberFrom(`${cell}`) as Json;
    if (!(cell instanceof Date)) return cell as Json;
    dates.add(column);
    return isZoned ? cell.toISOString() : plainMoment(cell);
  };
}

export class MergingOutput implements Output {
  readonly #path: string;
  readonly #format: Exclude<Format, 'sqlite'>;
  readonly #options: OutputOptions;
  readonly #own = new Spool();
  #file: FileDestination;
  #writer: Writer | undefined;
  #count = 0;

  private constructor(path: string, format: Exclude<Format, 'sqlite'>, options: OutputOptions, file: FileDestination) {
    [this.#path, this.#format, this.#options, this.#file] = [path, format, options, file];
  }

  static async open(path: string, format: Exclude<Format, 'sqlite'>, options: OutputOptions): Promise<MergingOutput> {
    return new MergingOutput(path, format, options, await FileDestination.open(path));
  }

  add(records: JsonObject[]): Promise<void> {
    this.#count += records.length;
    return this.#own.add(records.map(stringifyJson));
  }

  async keep({ placing, dates = [], replaces }: RunOutcome): Promise<string> {
    const { recipeName } = this.#options;
    const hasEarlier = placing === 'over' && (await holdsData(this.#path));
    if (hasEarlier && replaces && this.#count === 0) return this.#path;
    if (placing !== 'over') this.#file = await this.#file.forRecipe(recipeName);
    const [writer, dated] = [writerFor(this.#format, this.#file, this.#options), new Set(dates)];
    this.#writer = writer;
    const batch: JsonObject[] = [];
    const flush = (): Promise<void> => (writer.addFlat ?? writer.add)(batch.splice(0));
    let isWritten = false;
    const writeOwn = async (): Promise<void> => {
      await flush();
      for await (const lines of isWritten ? [] : this.#own.batches())
        await writer.add(lines.map((line) => parseJson(line) as JsonObject));
      isWritten = true;
    };
    // The new rows take the place of the first of their recipe, so a list stays newest first.
    for await (const row of hasEarlier
      ? readBack({ path: this.#path, format: this.#format }, FEATURE, typedCells(dated))
      : []) {
      const record = this.#format === 'geojson' ? { ...row, ...(row.properties as JsonObject) } : row;
      const isOwn = recipeName === undefined || record[RECIPE_FIELD] === recipeName;
      if (isOwn && !isWritten) await writeOwn();
      if ((!isOwn || replaces?.(record) === false) && batch.push(row) === BATCH) await flush();
    }
    await writeOwn();
    await writer.finish([...dated]);
    return this.#file.commit(placing === 'over' ? 'over' : 'aside');
  }

  async close(): Promise<void> {
    await Promise.all([this.#writer?.dispose?.(), this.#file.discard(), this.#own.close()]);
  }
}
