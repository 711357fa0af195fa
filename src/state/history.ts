import { resolve } from 'node:path';
import { orFault, UsageError } from '../model/errors.ts';
import type { Paired, Recognition, Records, Tracking } from '../model/identity.ts';
import { entriesOf, flatNames, type JsonObject, objectFrom, parseJson, stringifyJson } from '../model/json.ts';
import { fieldAt } from '../model/path.ts';
import type { Secrets } from '../model/secrets.ts';
import { holdsData } from '../output/destination.ts';
import type { Format } from '../output/formats.ts';
import type { Earlier } from '../output/output.ts';
import { isTabular, readBack } from '../output/read-back.ts';
import { changesIn, storedRecords, storedRows } from './changes.ts';
import { pairRows } from './matching.ts';
import { DetailCache, StoredPages } from './pages.ts';
import { noteRun } from './runs.ts';
import { SqliteLedger } from './sqlite-ledger.ts';
import type { JobIdentity } from './store.ts';
import { Store } from './store.ts';

/** How a run that can be resumed came to stop. One that was killed could not say. */
export type Stop = 'killed' | 'asked' | 'fault';

interface Unfinished {
  startedAt: number;
  touchedAt: number;
  stop: Stop;
}

/** How a run has ended, as its report says. */
interface RunEnd {
  status: string;
  limited: boolean;
  records: number;
  startedAt: string;
}

/** What the records were compared with, by which key, and what was found. */
export interface ChangeCounts {
  firstRun: boolean;
  baseline: 'state' | 'output' | null;
  key: string[] | null;
  added: number;
  changed: number;
  removed: number;
}

const HOUR = 3_600_000;
// After an outage the next night's run should not begin with last night's pages.
const RESUMABLE_FOR: Record<Stop, number> = { fault: HOUR, killed: 8 * 24 * HOUR, asked: 32 * 24 * HOUR };
const FEW_PAGES = 50;
/** The page that a stored record is from. */
const PAGE = "coalesce(json ->> '_parent', json ->> '_url')";

/** What a run knows of earlier ones: the unfinished one to resume, and the last complete one to compare with. */
export class History {
  readonly store: Store;
  readonly pages: StoredPages | undefined;
  /** When the run that this one resumes began. */
  readonly resumedFrom: number | undefined;
  /** Undefined if the run is not to be resumed. */
  stop: Stop | undefined = 'asked';
  /** The fill rates of this run, which are kept if it becomes the baseline. */
  rates: Record<string, number> | undefined;
  /** For a run that adds to the last: the date that it begins at, and which of that one's records it has written again. */
  #addition: { since: string | undefined; paired: Paired } | undefined;
  readonly details: DetailCache | undefined;
  readonly #folder: string | undefined;
  readonly #secrets: Secrets;
  readonly #output: Earlier | undefined;
  readonly #startedAt: number;
  #baseline: Promise<'state' | 'output' | null> | undefined;
  /** The format of the baseline, if it has been read from a table. */
  #table: Format | undefined;
  /** The output file, if a run into another place has since moved the baseline on. */
  #lagging: Earlier | undefined;
  #first: JsonObject | undefined;

  constructor(folder: string | undefined, identity: JobIdentity, secrets: Secrets, output: Earlier | undefined) {
    this.store = new Store(folder, identity);
    this.#folder = folder;
    this.#output = output;
    this.#secrets = secrets;
    const earlier = this.store.note<Unfinished>('unfinished');
    const unfinished = earlier && Date.now() - earlier.touchedAt < RESUMABLE_FOR[earlier.stop] ? earlier : undefined;
    const { sql } = this.store;
    this.resumedFrom = unfinished?.startedAt;
    this.#startedAt = unfinished?.startedAt ?? Date.now();
    sql.transaction(() => {
      if (earlier && !unfinished) this.#forgetProgress();
      sql.exec('DELETE FROM records');
      this.store.setNote('unfinished', { startedAt: this.#startedAt, touchedAt: Date.now(), stop: 'killed' });
    });
    const isShort = (sql.value<number>('SELECT count(*) FROM pages WHERE is_current') ?? 0) <= FEW_PAGES;
    const isStrict = unfinished?.stop === 'fault' || (unfinished?.stop === 'killed' && isShort);
    this.pages = folder === undefined ? undefined : new StoredPages(sql, secrets, this.#startedAt, isStrict);
    this.details = folder === undefined ? undefined : new DetailCache(sql, secrets);
  }

  /** With `reopensShallower`, a page that turns out to be nearer the start is visited again, for its links. */
  ledger(reopensShallower = false): SqliteLedger {
    return new SqliteLedger(this.store.sql, reopensShallower, this.#secrets);
  }

  forgetTasks(): void {
    this.store.sql.exec('DROP TABLE IF EXISTS frontier; DROP TABLE IF EXISTS frontier_notes');
  }

  add(records: JsonObject[], { key }: Tracking): void {
    if (
      !this.#first &&
      key &&
      records[0] &&
      !records.some((record) => key.every((name) => fieldAt(record, name) !== undefined))
    ) {
      const names = flatNames(records[0]);
      throw new UsageError(`The records have no key ${key.join(', ')}; name one of ${names.slice(0, 20).join(', ')}.`);
    }
    this.#first ??= records[0];
    this.#insert('records', records);
  }

  /** Whether there are earlier records to add to. The output file counts whoever wrote it, as it will be kept. */
  async hasEarlier(): Promise<boolean> {
    const source = await this.#loadBaseline(true);
    const output = this.#output;
    if (source === 'state' && output && this.ownsOutput && this.hasMovedOn && (await holdsData(output.path)))
      this.#lagging = output;
    return this.store.sql.value('SELECT 1 FROM baseline LIMIT 1') !== undefined;
  }

  /** The records that are added to. */
  async *earlier(): AsyncGenerator<JsonObject> {
    if (this.#lagging) yield* readBack(this.#lagging);
    else if (await this.#loadBaseline()) yield* storedRecords(this.store.sql, 'baseline');
  }

  /** They come from a table, and so are flat text. */
  get isTable(): boolean {
    return this.#lagging ? isTabular(this.#lagging.format) : this.#table !== undefined;
  }

  /** Runs for what is recent or new have added to the baseline, so it may hold more than the site has. */
  get isArchive(): boolean {
    return this.store.note('archive') === true;
  }

  /** The run's records are to be added to the baseline, and replace only those that they are. */
  async extend(how: Recognition, since: string | undefined): Promise<void> {
    const { sql, isLasting } = this.store;
    const earlier: Records = () => (isLasting && !this.#table ? storedRecords(sql, 'baseline') : []);
    this.#addition = { since, paired: await pairRows(earlier, () => storedRecords(sql, 'records'), how) };
  }

  /** How many records the last complete run had. */
  async earlierCount(): Promise<number | undefined> {
    if (!(await this.#loadBaseline())) return undefined;
    // The baseline of a crawl with a depth also has the pages of runs before the last.
    return this.store.note<number>('count') ?? this.store.sql.value<number>('SELECT count(*) FROM baseline');
  }

  /** Whether this very job, in a complete run, was the last to write the output file. */
  get ownsOutput(): boolean {
    return this.#output !== undefined && this.store.isOwn(placeOfOutput(this.#output));
  }

  /** Whether the last complete run wrote its records to another place. */
  get hasMovedOn(): boolean {
    const written = this.store.note<string>('output');
    return written !== undefined && written !== (this.#output && placeOfOutput(this.#output));
  }

  /** The `_url` of the last complete run's records, some at a time. */
  async *earlierAddresses(): AsyncGenerator<string[]> {
    if (!(await this.#loadBaseline())) return;
    const query = "SELECT seq, json ->> '_url' FROM baseline WHERE seq > ? ORDER BY seq";
    for (const rows of this.store.sql.batches<[number, string | null]>(query, 0))
      yield rows.flatMap(([, url]) => url ?? []);
  }

  /** What a crawl's page gave in the last complete run, without its address. */
  earlierRecordOf(url: string): JsonObject | undefined {
    const json = this.store.sql.value<string>("SELECT json FROM baseline WHERE json ->> '_url' = ?", url);
    return json === undefined ? undefined : objectFrom(entriesOf(parseJson(json) as JsonObject).slice(1));
  }

  /** The first records of the last complete run, if the state has it. */
  earlierRecords(most: number): JsonObject[] | undefined {
    return this.store.note('baseline') ? this.#sampleOf('baseline', most) : undefined;
  }

  /** The lines of a changes file, and their counts, which are whole once the lines have been read. */
  async changes(report: RunEnd, how: Recognition): Promise<{ counts: ChangeCounts; lines: Iterable<JsonObject> }> {
    const baseline = await this.#loadBaseline();
    const { sql } = this.store;
    sql.run('DELETE FROM records WHERE seq > ?', report.records);
    const { key, lines } = await changesIn(sql, {
      ...how,
      table: this.#table,
      isWhole: isWhole(report) && !this.#addition,
      at: report.startedAt,
    });
    const counts = { firstRun: baseline === null, baseline, key: key ?? null, added: 0, changed: 0, removed: 0 };
    function* counting(): Generator<JsonObject> {
      for (const line of lines) {
        counts[line.change as 'added' | 'changed' | 'removed']++;
        yield line;
      }
    }
    return { counts, lines: counting() };
  }

  /** To be called once the records are safe in their file: a complete run then becomes the baseline. */
  close(report: RunEnd, isCutByDepth: boolean, isInPlace: boolean): void {
    const { store } = this;
    const { sql } = store;
    const isBaseline = isWhole(report) || (isCutByDepth && report.status === 'complete');
    try {
      if (!store.isLasting) return;
      sql.transaction(() => {
        if (isBaseline && this.#addition) this.#extendBaseline(this.#addition, report);
        else if (isBaseline) this.#replaceBaseline(report);
        else sql.exec('DELETE FROM records');
        if (isBaseline) store.setNote('output', this.#output ? placeOfOutput(this.#output) : '');
        if (!store.note('baseline')) sql.exec('DELETE FROM baseline');
        if (report.status === 'complete' || !this.stop) this.#forgetProgress();
        else store.setNote('unfinished', { startedAt: this.#startedAt, touchedAt: Date.now(), stop: this.stop });
      });
      if (this.#output && report.status === 'complete' && isInPlace)
        store.noteOutput(placeOfOutput(this.#output), isBaseline);
    } finally {
      store.close();
    }
  }

  /** Adds a run to those that `dowser status` shows. One that `isNamed` is known by its name alone. */
  noteRun(report: Parameters<typeof noteRun>[1], name: string, isNamed: boolean): void {
    if (this.#folder !== undefined) noteRun(this.#folder, report, name, isNamed ? name : this.store.name);
  }

  #replaceBaseline(report: RunEnd): void {
    const { store } = this;
    // A page that lay beyond the depth this time has not been removed.
    if (report.limited)
      store.sql.exec(
        `INSERT INTO records (json) SELECT json FROM baseline WHERE ${PAGE} NOT IN (SELECT ${PAGE} FROM records)`,
      );
    store.sql.exec(
      'DROP TABLE baseline; ALTER TABLE records RENAME TO baseline; DELETE FROM pages WHERE NOT is_current; DELETE FROM details WHERE NOT is_current',
    );
    store.setNote('baseline', report.startedAt);
    store.setNote('filled', this.rates);
    store.setNote('count', report.limited ? report.records : undefined);
    store.setNote('since', undefined);
    store.setNote('archive', undefined);
  }

  /** Records that were read from a table do not mix with exact ones, so the file then stays the baseline. */
  #extendBaseline({ paired, since }: { paired: Paired; since: string | undefined }, report: RunEnd): void {
    const { store } = this;
    const { sql } = this.store;
    if (sql.value('SELECT 1 FROM baseline LIMIT 1') === undefined) store.setNote('since', since);
    if (this.#table) {
      sql.exec('DELETE FROM records');
      return;
    }
    let count = 0;
    for (const [seq] of storedRows(sql, 'baseline'))
      if (paired.isPaired(count++)) sql.run('DELETE FROM baseline WHERE seq = ?', seq);
    sql.exec(`INSERT INTO records (json) SELECT json FROM baseline ORDER BY seq;
      DROP TABLE baseline; ALTER TABLE records RENAME TO baseline`);
    store.setNote('baseline', report.startedAt);
    store.setNote('count', undefined);
    store.setNote('archive', true);
  }

  #insert(table: 'records' | 'baseline', records: JsonObject[]): void {
    if (records.length > 0)
      this.store.sql.run(
        `INSERT INTO ${table} (json) SELECT value FROM json_each(?)`,
        JSON.stringify(records.map(stringifyJson)),
      );
  }

  #forgetProgress(): void {
    this.forgetTasks();
    this.store.sql.exec(`
      DELETE FROM pages WHERE NOT can_validate OR turn > 0; UPDATE pages SET is_current = 0;
      UPDATE details SET is_current = 0;
      DELETE FROM notes WHERE name = 'unfinished' OR name LIKE 'run %'`);
  }

  #sampleOf(table: 'records' | 'baseline', most: number): JsonObject[] {
    return this.store.sql
      .rows<[string]>(`SELECT json FROM ${table} ORDER BY seq LIMIT ?`, most)
      .map(([json]) => parseJson(json) as JsonObject);
  }

  async #readIntoBaseline(output: Earlier): Promise<undefined> {
    const batch: JsonObject[] = [];
    for await (const record of readBack(output, this.#first))
      if (batch.push(record) === 1000) this.#insert('baseline', batch.splice(0));
    this.#insert('baseline', batch);
  }

  #loadBaseline(takesForeign = false): Promise<'state' | 'output' | null> {
    const load = async (): Promise<'state' | 'output' | null> => {
      const { store } = this;
      const output = this.#output;
      if (store.note('baseline')) return 'state';
      store.sql.exec('DELETE FROM baseline');
      if (!output || (store.isForeign(placeOfOutput(output)) && !takesForeign) || !(await holdsData(output.path)))
        return null;
      const fault = await orFault(this.#readIntoBaseline(output));
      // A run that needs no baseline goes on, and its records go beside the file.
      if (fault && takesForeign) throw fault;
      if (fault) {
        store.sql.exec('DELETE FROM baseline');
        return null;
      }
      // A table that other recipes have written is not yet this one's.
      if (output.recipe !== undefined && !store.sql.value('SELECT 1 FROM baseline LIMIT 1')) return null;
      this.#table = isTabular(output.format) ? output.format : undefined;
      return 'output';
    };
    this.#baseline ??= load();
    return this.#baseline;
  }
}

function placeOfOutput({ path, recipe, table }: Earlier): string {
  const place = table === undefined ? resolve(path) : `${resolve(path)}\t${table}`;
  return recipe === undefined ? place : `${place}\n${recipe}`;
}

function isWhole({ status, limited }: RunEnd): boolean {
  return status === 'complete' && !limited;
}
