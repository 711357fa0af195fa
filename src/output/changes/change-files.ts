// The files that `--changes` names. A later run on the same day, or another recipe's, wipes nothing that is in them.

import { existsSync } from 'node:fs';
import { orNothing } from '../../model/errors.ts';
import { isObject, type JsonObject } from '../../model/json.ts';
import { type FileDestination, holdsData, isDevice, markedName, type Placing } from '../destination.ts';
import { jsonLine } from '../formats.ts';
import { RECIPE_FIELD } from '../output.ts';
import { formatExtensionOf, textOfFile } from '../packing.ts';
import { readBack } from '../read-back.ts';
import { Spool } from '../spool.ts';
import type { Transaction } from '../transaction.ts';
import { Digest, type Subject } from './digest.ts';

export interface Sharing {
  recipeName?: string;
  /** When the command began that runs this recipe after others. Default: the start of the day. */
  batchStart?: string;
}

const PAGE_TOP = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="content-security-policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Changes</title>
<style>body{font:16px/1.5 system-ui,sans-serif;max-width:60rem;margin:2rem auto;padding:0 1rem;overflow-wrap:anywhere}li{margin:.3rem 0}</style>
`;
/** No site's text can hold this, as `<` is escaped in both forms. */
const SECTION = /^(?=<!-- run \S+(?: quiet)? -->$)/m;

const formOf = (path: string): 'markdown' | 'html' | 'lines' =>
  /^\.(?:md|markdown)$/i.test(formatExtensionOf(path))
    ? 'markdown'
    : /^\.html?$/i.test(formatExtensionOf(path))
      ? 'html'
      : 'lines';

/** By this machine's clock, as its user counts days. */
const startOfDay = (at: string): string => new Date(new Date(at).setHours(0, 0, 0, 0)).toISOString();

/** Those of an earlier file's lines that are of this time or later. A file that is no list of changes has none. */
async function* linesSince(path: string, since: string): AsyncGenerator<JsonObject> {
  if (!(await holdsData(path))) return;
  const lines = readBack({ path, format: 'jsonl' });
  for (let line = await orNothing(lines.next()); line?.value; line = await orNothing(lines.next()))
    if (typeof line.value.at === 'string' && line.value.at >= since) yield line.value;
}

export class ChangeFiles {
  readonly digest = new Digest();
  /** Where the day's earlier changes have been moved, if any have by this run. */
  earlierFile: string | undefined;
  readonly #files = new Map<string, FileDestination>();
  readonly #lines = new Spool();
  readonly #sharing: Sharing;
  readonly #transaction: Transaction;

  constructor(sharing: Sharing, transaction: Transaction) {
    this.#transaction = transaction;
    this.#sharing = sharing;
  }

  async open(paths: string[]): Promise<void> {
    for (const path of paths) this.#files.set(path, await this.#transaction.open(path));
  }

  /** `alert` is the condition that the change has met. */
  async add(line: JsonObject, alert?: string): Promise<void> {
    this.digest.add(line, alert);
    await this.#lines.add([jsonLine(line)]);
  }

  /** Gives the files that they will be in. An empty file of changes is a result too. */
  async keep(subject: Subject, replaces: boolean): Promise<string[]> {
    const written = [] as string[];
    const { recipeName } = this.#sharing;
    for (const [path, opened] of this.#files) {
      const file = opened.forRecipe(replaces ? undefined : recipeName);
      if (replaces) await this.#transaction.lock(path);
      const earlier = replaces ? path : undefined;
      await (formOf(path) === 'lines'
        ? this.#writeLines(file, subject, earlier)
        : this.#writeDigest(file, formOf(path), subject, earlier));
      const placing: Placing = replaces ? 'over' : existsSync(path) || recipeName !== undefined ? 'aside' : 'beside';
      written.push(await this.#transaction.put(file, placing));
    }
    return written;
  }

  /** In a digest of several recipes, one that is left out would seem to have no changes. */
  async noteFault(subject: Subject): Promise<void> {
    for (const path of [...this.#files.keys()].filter((one) => formOf(one) !== 'lines')) {
      const file = await this.#transaction.open(path);
      await this.#transaction.lock(path);
      await this.#writeDigest(file, formOf(path), subject, path, new Digest());
      await this.#transaction.put(file);
    }
  }

  close(): Promise<void> {
    return this.#lines.close();
  }

  /** A program may read the file after each run, so it holds only the last. The day's others go to a file beside it. */
  async #writeLines(file: FileDestination, { at }: Subject, path: string | undefined): Promise<void> {
    const today = startOfDay(at);
    const { recipeName, batchStart } = this.#sharing;
    const stays = ({ at: then, record }: JsonObject): boolean =>
      recipeName !== undefined &&
      isObject(record) &&
      record[RECIPE_FIELD] !== recipeName &&
      `${then}` >= (batchStart ?? today);
    const since = batchStart !== undefined && batchStart < today ? batchStart : today;
    const moved = new Spool();
    try {
      let count = 0;
      for await (const line of path === undefined ? [] : linesSince(path, since))
        if (stays(line)) await file.write(`${jsonLine(line)}\n`);
        else await moved.add([jsonLine(line)]).then(() => count++);
      if (path !== undefined && !isDevice(path))
        await this.#keepEarlier(markedName(path, 'earlier'), since, count > 0 ? moved : undefined);
    } finally {
      await moved.close();
    }
    for await (const lines of this.#lines.batches()) await file.write(lines.map((line) => `${line}\n`).join(''));
  }

  async #keepEarlier(path: string, since: string, moved: Spool | undefined): Promise<void> {
    if (!moved) {
      const isStale = (await linesSince(path, since).next()).done && !(await linesSince(path, '').next()).done;
      if (isStale) this.#transaction.remove(path);
      return;
    }
    const file = await this.#transaction.open(path);
    for await (const line of linesSince(path, since)) await file.write(`${jsonLine(line)}\n`);
    for await (const lines of moved.batches()) await file.write(lines.map((line) => `${line}\n`).join(''));
    this.earlierFile = await this.#transaction.put(file);
  }

  /** A person reads a digest when they like, so it has a section for each of the day's runs that found something. */
  async #writeDigest(
    file: FileDestination,
    form: string,
    subject: Subject,
    path: string | undefined,
    digest = this.digest,
  ): Promise<void> {
    const { batchStart = subject.at } = this.#sharing;
    const today = startOfDay(subject.at);
    const text = path !== undefined && (await holdsData(path)) ? await textOfFile(path) : '';
    const sections = text
      .replaceAll('\r\n', '\n')
      .split(SECTION)
      .flatMap((section) => {
        const [, at, quiet] = /^<!-- run (\S+)( quiet)? -->/.exec(section) ?? [];
        return at && (at >= batchStart || (at >= today && !quiet)) ? { at, section } : [];
      });
    const body = form === 'html' ? digest.html(subject) : digest.markdown(subject);
    const own = `<!-- run ${subject.at}${digest.isEmpty ? ' quiet' : ''} -->\n\n${body}`;
    const of = (isOfBatch: boolean): string[] =>
      sections.flatMap(({ at, section }) => (at >= batchStart === isOfBatch ? section : []));
    await file.write([form === 'html' ? PAGE_TOP : '', ...of(true), own, ...of(false)].join(''));
  }
}
