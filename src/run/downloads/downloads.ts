import { changed } from '../../extract/shape/dotted-names.ts';
import type { Shaped } from '../../extract/shape/shaper.ts';
import { UsageError } from '../../model/errors.ts';
import type { Ending } from '../../model/evidence.ts';
import { doubt, evidence } from '../../model/evidence.ts';
import {
  asText,
  entriesOf,
  flatNames,
  isObject,
  isScalar,
  type Json,
  type JsonObject,
  objectFrom,
} from '../../model/json.ts';
import { counted } from '../../model/log.ts';
import { fieldAt } from '../../model/path.ts';
import { isMasked } from '../../model/secrets.ts';
import { FileFolder, fileIdOf } from '../../output/files/file-folder.ts';
import { fieldsInPattern, nameByPattern, splitFiles } from '../../output/files/file-names.ts';
import type { Download } from '../../recipe/schema.ts';
import type { Result } from '../../state/ledger.ts';
import { taskAt } from '../../state/ledger.ts';
import { Unread } from '../children/unread.ts';
import { FILE_FACTS, fileColumnsOf } from '../job.ts';
import type { Facts } from '../report.ts';
import { noteProblem, withFacts } from '../report.ts';
import type { Batches, Stage } from '../stages/stage.ts';
import type { TableState } from '../stages/table-state.ts';
import type { Work } from '../tasks/runner.ts';
import { isLinkText, refererFor } from './file-links.ts';
import type { LinkedFile } from './file-source.ts';
import { FileSource } from './file-source.ts';

const LEAST_ALIKE = 3;

/** A field's links, and whether it holds a list of them. */
interface Links {
  files: (LinkedFile | undefined)[];
  isList: boolean;
}

function valuesAt(record: JsonObject, name: string): { values: Json[]; isList: boolean } {
  const found: Json[] = [];
  changed(record, name, (value) => found.push(value));
  return { values: found.flat(), isList: found.length > 0 && !isScalar(fieldAt(record, name)) };
}

/** Fetches the files that the final records link to, each once, and adds to the records where they are. */
export class Downloads implements Stage {
  readonly #work: Work<LinkedFile>;
  readonly #table: TableState;
  readonly #download: Download;
  readonly #pattern: string;
  readonly #unread: Unread;
  /** By task, the file's facts; empty for one that could not be had. */
  readonly #files = new Map<string, JsonObject>();
  /** The fields that no record has had a link in. */
  readonly #linkless: Set<string>;
  /** The values that are no links, though they are not empty. */
  readonly #passedOver = new Set<string>();
  /** The first few addresses. */
  readonly #urls = new Set<string>();
  readonly #folder: FileFolder;
  readonly #facts: Facts = {};
  #names: string[] | undefined;

  private constructor(download: Download, folder: FileFolder, table: TableState) {
    this.#work = { source: new FileSource(folder, table), width: table.context.gate.concurrency };
    this.#table = table;
    this.#download = download;
    this.#folder = folder;
    this.#pattern = splitFiles(download.files).pattern;
    this.#unread = new Unread('file', table.runtime.log);
    this.#linkless = new Set(download.fields);
  }

  static async open(download: Download, table: TableState): Promise<Downloads> {
    return new Downloads(download, await FileFolder.open(splitFiles(download.files).folder), table);
  }

  get facts(): Facts {
    return withFacts(this.#unread.facts, this.#facts);
  }

  async *pass(batches: Batches): AsyncGenerator<Shaped[]> {
    for await (const batch of batches) yield* this.#withFiles(batch);
  }

  /** Each record, as soon as its files are there. */
  async *#withFiles(shaped: Shaped[]): AsyncGenerator<Shaped[]> {
    if (shaped.length > 0 && !this.#names) this.#checkPattern(shaped);
    const links = shaped.map((one) => this.#download.fields.map((field) => this.#linksOf(one, field)));
    const filesIn = (some: Links[]): LinkedFile[] => some.flatMap(({ files }) => files.flatMap((file) => file ?? []));
    const open = links.flatMap(filesIn).filter(({ id }) => !this.#files.has(id));
    const runner = await this.#table.runtime.scheduler.open(this.#work);
    const reading = runner.results([...new Map(open.map((task) => [task.id, task])).values()]);
    for (const [index, one] of shaped.entries()) {
      const own = links[index] as Links[];
      for (const { id } of filesIn(own))
        while (!this.#files.has(id)) this.#note(...((await reading.next()).value as [LinkedFile, Result]));
      const columns = own.flatMap((some, at) => this.#columnsFor(some, at));
      yield [{ ...one, record: objectFrom([...entriesOf(one.record), ...columns]) }];
    }
  }

  #note({ id, url }: LinkedFile, { rows: [file], ending }: Result): void {
    if (ending.kind !== 'taken') this.#unread.note(url, ending);
    this.#files.set(id, file?.record ?? {});
  }

  endings(): Ending[] {
    return [this.#ending()];
  }

  #ending(): Ending {
    const [linkless] = this.#linkless;
    const { adding, isLimited, options } = this.#table;
    const { gone } = this.#unread;
    if (linkless !== undefined && this.#names && !adding?.hasEarlier && !isLimited)
      return doubt(
        'fields',
        `no record has a link in "${linkless}" to download; name one of ${this.#names.slice(0, 30).join(', ')}`,
      );
    const sums = [...this.#files.values()].flatMap(({ sha256 }) => sha256 ?? []);
    const isMostlyGone = (gone > 0 && sums.length === 0) || this.#unread.isMostlyGone(this.#files.size);
    // A few new records may be ahead of their files, which the next run asks for again.
    if (isMostlyGone && !(adding?.hasEarlier && this.#folder.hasFiles))
      return doubt(
        'inputs',
        `the site does not have ${gone} of the ${counted(this.#files.size, 'file')}, so those are probably not their addresses; check --download`,
      );
    if (Math.min(sums.length, this.#urls.size) >= LEAST_ALIKE && new Set(sums).size === 1 && !options.acceptCount)
      return doubt(
        'inputs',
        `all ${sums.length} links gave the same file, which is probably a placeholder; if that is right, add --accept-count`,
      );
    const [word] = this.#passedOver;
    const asides = [
      gone > 0 && `${gone} that the site does not have`,
      word !== undefined &&
        `none for ${counted(this.#passedOver.size, 'value')} such as "${word.slice(0, 40)}", which is no link`,
    ];
    const there = `${counted(this.#files.size - gone, 'file')} in ${splitFiles(this.#download.files).folder}`;
    return evidence(gone > 0 ? 'gone' : 'parts', [there, ...asides.filter(Boolean)].join(', and '));
  }

  close(): Promise<void> {
    return this.#folder.close();
  }

  #checkPattern(shaped: Shaped[]): void {
    this.#names = flatNames(shaped[0]?.record);
    const isUnknown = (name: string): boolean =>
      shaped.every(({ record, full }) => fieldAt(record, name) === undefined && fieldAt(full, name) === undefined);
    const unknown = fieldsInPattern(this.#pattern).find(isUnknown);
    if (unknown !== undefined)
      throw new UsageError(
        `The records have no field "${unknown}" for --files; name one of ${this.#names.slice(0, 30).join(', ')}.`,
      );
  }

  #linksOf({ record, full, base }: Shaped, field: string): Links {
    // A table's cell has its text under the column's name, and its link beside that.
    const found = [`${field} url`, field].flatMap((name) => [record, full].map((one) => valuesAt(one, name)));
    const { values = [], isList = false } = found.find((one) => one.values.length > 0 || one.isList) ?? {};
    const wanted = nameByPattern(this.#pattern, record, full);
    const page = typeof full._url === 'string' && !isMasked(full._url) ? full._url : base;
    const files = values.map((value): LinkedFile | undefined => {
      const url = this.#addressOf(value, field, base);
      if (url === undefined) return undefined;
      if (this.#urls.size < LEAST_ALIKE) this.#urls.add(url);
      return { ...taskAt(url, fileIdOf(url, wanted)), wanted, referer: refererFor(url, page) };
    });
    if (files.some(Boolean)) this.#linkless.delete(field);
    return { files, isList };
  }

  /** No value is passed over in silence: a word is listed, and anything else is a doubt. */
  #addressOf(value: Json, field: string, base: string): string | undefined {
    const text = typeof value === 'boolean' || value === 0 ? '' : asText(value ?? '').trim();
    if (!/[\p{L}\p{N}]/u.test(text)) return undefined;
    const isLink = isObject(value) || isLinkText(text);
    if (isLink && !isObject(value) && URL.canParse(text, base)) return new URL(text, base).href.split('#')[0];
    if (this.#passedOver.has(text)) return undefined;
    this.#passedOver.add(text);
    const advice = isObject(value)
      ? `name the member that has one, as in ${field}.${Object.keys(value).at(-1)}`
      : 'correct it';
    const reason = `"${text.slice(0, 80)}" in "${field}" is no address`;
    noteProblem(this.#facts, isLink ? 'failures' : 'skipped', text.slice(0, 200), `${reason}.`);
    if (isLink) this.#facts.endings = [doubt('fields', `${reason}; ${advice}`)];
    return undefined;
  }

  /** Where `--columns` names none of a file's facts, all are written. */
  #columnsFor({ files, isList }: Links, at: number): [string, Json][] {
    const { columns } = this.#table.shaping;
    const names = fileColumnsOf(this.#download.fields[at] as string);
    const isChosen = names.some((name) => columns.needed.includes(name));
    return FILE_FACTS.flatMap((fact, index) => {
      const name = names[index] as string;
      const values = files.map((file) => (file && this.#files.get(file.id)?.[fact]) ?? null);
      const written = isChosen && !columns.uses(name) ? [] : columns.namesOf(name);
      return written.map((as): [string, Json] => [as, isList ? values : (values[0] ?? null)]);
    });
  }
}
