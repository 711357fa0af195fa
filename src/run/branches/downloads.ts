import { changed } from '../../extract/shape/dotted-names.ts';
import type { Shaped } from '../../extract/shape/shaper.ts';
import { UsageError } from '../../model/errors.ts';
import type { Ending } from '../../model/evidence.ts';
import { doubt, evidence, STOPPED } from '../../model/evidence.ts';
import { entriesOf, flatEntries, isScalar, type Json, type JsonObject, objectFrom } from '../../model/json.ts';
import { counted } from '../../model/log.ts';
import { fieldAt } from '../../model/path.ts';
import type { Row } from '../../model/row.ts';
import { FileFolder, fileIdOf } from '../../output/files/file-folder.ts';
import { fieldsInPattern, nameByPattern, splitFiles } from '../../output/files/file-names.ts';
import type { Download } from '../../recipe/schema.ts';
import type { Result } from '../../state/ledger.ts';
import { taskAt } from '../../state/ledger.ts';
import type { OrderedBranch } from '../branch.ts';
import type { Engine } from '../engine.ts';
import { FILE_FACTS, fileColumnsOf } from '../job-settings.ts';
import type { LinkedFile } from './file-source.ts';
import { FileSource } from './file-source.ts';
import { Unread } from './unread.ts';

/** A cell such as "None" or "n/a" is no link, though it would do as a relative one. */
const LINK = /^(?:https?:|javascript:|\.{0,2}\/|\S*\?\S|[^:]+\.[a-z]\w{1,4}$|[\w.-]{3,}\/\S+$)/i;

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
export class DownloadsBranch implements OrderedBranch<LinkedFile> {
  readonly source: FileSource;
  readonly width: number;
  readonly #engine: Engine;
  readonly #download: Download;
  readonly #pattern: string;
  readonly #unread: Unread;
  /** By task, the file's facts; empty for one that could not be had. */
  readonly #files = new Map<string, JsonObject>();
  /** The fields that no record has had a link in. */
  readonly #linkless: Set<string>;
  #tasks: LinkedFile[] = [];
  #names: string[] | undefined;

  private constructor(download: Download, folder: FileFolder, engine: Engine) {
    this.source = new FileSource(folder, engine);
    this.width = engine.context.gate.concurrency;
    this.#engine = engine;
    this.#download = download;
    this.#pattern = splitFiles(download.files).pattern;
    this.#unread = new Unread('file', engine);
    this.#linkless = new Set(download.fields);
  }

  static async open(download: Download, engine: Engine): Promise<DownloadsBranch> {
    return new DownloadsBranch(download, await FileFolder.open(splitFiles(download.files).folder), engine);
  }

  /** Each record, as soon as its files are there. */
  async *add(shaped: Shaped[]): AsyncGenerator<Shaped[]> {
    if (shaped.length > 0 && !this.#names) this.#checkPattern(shaped);
    const links = shaped.map((one) => this.#download.fields.map((field) => this.#linksOf(one, field)));
    const filesIn = (some: Links[]): LinkedFile[] => some.flatMap(({ files }) => files.flatMap((file) => file ?? []));
    const open = links.flatMap(filesIn).filter(({ id }) => !this.#files.has(id));
    this.#tasks = [...new Map(open.map((task) => [task.id, task])).values()];
    const reading = this.#engine.branch(this);
    try {
      for (const [index, one] of shaped.entries()) {
        const own = links[index] as Links[];
        for (const { id } of filesIn(own)) while (!this.#files.has(id)) await reading.next();
        yield [
          {
            ...one,
            record: objectFrom([...entriesOf(one.record), ...own.flatMap((some, at) => this.#columnsFor(some, at))]),
          },
        ];
      }
    } finally {
      await reading.return(STOPPED);
    }
  }

  expand(): LinkedFile[][] {
    return [this.#tasks];
  }

  merge({ id, url }: LinkedFile, { rows: [file], ending }: Result): Row[] {
    if (ending.kind !== 'taken') this.#unread.note(url, ending);
    this.#files.set(id, file?.record ?? {});
    return [];
  }

  covers(): Ending {
    const [[linkless], { increment, report }, { gone }] = [this.#linkless, this.#engine, this.#unread];
    if (linkless !== undefined && this.#names && !increment?.hasEarlier && !report.limited)
      return doubt(
        'fields',
        `no record has a link in "${linkless}" to download; name one of ${this.#names.slice(0, 30).join(', ')}`,
      );
    if (this.#unread.isMostlyGone(this.#files.size))
      return doubt(
        'inputs',
        `${gone} of the ${this.#files.size} files are gone, so those are probably not their addresses; check --download`,
      );
    const there = counted(this.#files.size - gone, 'file');
    return evidence(
      gone > 0 ? 'gone' : 'parts',
      `${there} in ${splitFiles(this.#download.files).folder}${gone > 0 ? `, and ${gone} that the site no longer has` : ''}`,
    );
  }

  #checkPattern(shaped: Shaped[]): void {
    this.#names = flatEntries(shaped[0]?.record ?? {}).map(([name]) => name);
    const isUnknown = (name: string): boolean =>
      shaped.every(({ record, full }) => fieldAt(record, name) === undefined && fieldAt(full, name) === undefined);
    const unknown = fieldsInPattern(this.#pattern).find(isUnknown);
    if (unknown !== undefined)
      throw new UsageError(
        `The records have no field "${unknown}" for --files; name one of ${this.#names.slice(0, 30).join(', ')}.`,
      );
  }

  #linksOf({ record, full, base }: Shaped, field: string): Links {
    const isLink = (value: Json): value is string =>
      typeof value === 'string' && LINK.test(value.trim()) && URL.canParse(value, base);
    // A table's cell has its text under the column's name, and its link beside that.
    const found = [`${field} url`, field].flatMap((name) => [record, full].map((one) => valuesAt(one, name)));
    const { values = [], isList = false } = found.find((one) => one.values.length > 0 || one.isList) ?? {};
    const wanted = nameByPattern(this.#pattern, record, full);
    const files = values.map((value) => {
      const url = isLink(value) ? (new URL(value, base).href.split('#')[0] as string) : undefined;
      return url === undefined ? undefined : { ...taskAt(url, fileIdOf(url, wanted)), wanted };
    });
    if (files.some(Boolean)) this.#linkless.delete(field);
    return { files, isList };
  }

  /** Where `--columns` names none of a file's facts, all are written. */
  #columnsFor({ files, isList }: Links, at: number): [string, Json][] {
    const [{ columns }, names] = [this.#engine.shaping, fileColumnsOf(this.#download.fields[at] as string)];
    const isChosen = names.some((name) => columns.needed.includes(name));
    return FILE_FACTS.flatMap((fact, index) => {
      const name = names[index] as string;
      const values = files.map((file) => (file && this.#files.get(file.id)?.[fact]) ?? null);
      const written = isChosen && !columns.uses(name) ? [] : columns.namesOf(name);
      return written.map((as): [string, Json] => [as, isList ? values : (values[0] ?? null)]);
    });
  }
}
