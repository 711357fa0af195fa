import { createHash } from 'node:crypto';
import { Client, conditional, itemError, PAGE_RETRIES } from '../../harvest/client.ts';
import { DowserError } from '../../model/errors.ts';
import { evidence } from '../../model/evidence.ts';
import { LARGEST_FILE, MIB } from '../../model/limits.ts';
import { getRequest, type HttpResponse, nameOf } from '../../model/observation.ts';
import type { Row } from '../../model/row.ts';
import { rowOf } from '../../model/row.ts';
import { describeFileError } from '../../output/file-errors.ts';
import type { FileFolder, StoredFile } from '../../output/files/file-folder.ts';
import { pathFor } from '../../output/files/file-names.ts';
import { isCutShort, standInFor } from '../../output/files/stand-ins.ts';
import type { Receiver } from '../../politeness/transport.ts';
import { requestOf } from '../../recipe/values.ts';
import type { Result, Task } from '../../state/ledger.ts';
import type { Engine } from '../engine.ts';
import { HostHealth } from '../host-health.ts';
import type { TaskSource } from '../tasks.ts';

/** A file that a record links to. */
export interface LinkedFile extends Task {
  /** Its name by the user's pattern; empty if there is none. */
  wanted: string;
}

/** So much of a file's start and of its end shows what it is. */
const TELLING_BYTES = 2048;

/** A full disk is no fault of one file's. */
const onDisk = <T>(work: Promise<T>): Promise<T> =>
  work.catch((error: unknown) => {
    const message = `A file could not be written (${describeFileError(error)}); make room, or name another folder with --files.`;
    throw new DowserError(message, { kind: 'storage', cause: error });
  });

function checkSize(url: string, size: number): void {
  if (size > LARGEST_FILE)
    throw new DowserError(
      `${nameOf(getRequest(url))} is larger than the ${LARGEST_FILE / MIB / 1024} GiB that a file may have; leave its record out with --keep.`,
    );
}

/** Streams linked files to disk. Each result's one row has the file's path, size and SHA-256. */
export class FileSource implements TaskSource<LinkedFile> {
  readonly #engine: Engine;
  readonly #folder: FileFolder;
  readonly #health: HostHealth;
  #plain: Client | undefined;

  constructor(folder: FileFolder, engine: Engine) {
    this.#engine = engine;
    this.#folder = folder;
    this.#health = new HostHealth(engine.context);
  }

  async read(task: LinkedFile): Promise<Result> {
    if (!/^https?:/.test(task.url))
      throw new DowserError(
        `${task.url.slice(0, 80)} is a script or the like, and no address; name a field that has one.`,
      );
    const earlier = await this.#folder.intact(task.id);
    const file =
      (this.#engine.reusesDetails && earlier) ||
      (await this.#health.watch(task.url, task.tries === 0, () => this.#fetch(task, earlier)));
    return { rows: this.#rowsOf(file), ending: evidence('taken', '') };
  }

  /** A file that the site no longer has keeps the copy of an earlier run. */
  async excuse({ id }: LinkedFile, fault: DowserError): Promise<Result | undefined> {
    if (fault.kind !== 'gone') return undefined;
    return { rows: this.#rowsOf(await this.#folder.intact(id)), ending: evidence('gone', fault.message) };
  }

  mayRetry(fault: DowserError): boolean {
    return fault.kind !== 'other' && this.#health.mayRetry(fault);
  }

  #rowsOf(file: StoredFile | undefined): Row[] {
    return file ? [rowOf({ path: this.#folder.pathOf(file), size: file.size, sha256: file.sha256 })] : [];
  }

  /** The list's own client for the origin that its credentials belong to; for any other, one with the visit's cookies. */
  #clientFor(url: string): { client: Client; origin?: string } {
    const {
      context,
      recipe: { ofList },
    } = this.#engine;
    const { origin } = new URL(url);
    const isOwn =
      ofList &&
      new URL(requestOf(ofList).url).origin === origin &&
      (ofList.credentials || context.stepCookies.length === 0);
    this.#plain ??= new Client(context);
    return isOwn && context.session.client ? { client: context.session.client, origin } : { client: this.#plain };
  }

  async #fetch(task: LinkedFile, earlier: StoredFile | undefined): Promise<StoredFile> {
    const { client, origin } = this.#clientFor(task.url);
    const request = { ...getRequest(task.url), headers: { 'accept-encoding': 'identity' } };
    let received: StoredFile | undefined;
    const receive: Receiver = async (head, chunks) => {
      received = await this.#receive(task, head, chunks);
    };
    const isValidated = earlier && Object.keys(earlier.headers).length > 0;
    const { response } = await client.send(isValidated ? conditional(request, earlier) : request, {
      origin,
      takes: (at) => at.startsWith('header'),
      mostRetries: PAGE_RETRIES,
      receive,
    });
    const file = response.status === 304 ? earlier : received;
    if (!file) throw itemError('GET', response);
    client.noteAccepted();
    return file;
  }

  async #receive(
    { id, url, wanted }: LinkedFile,
    head: HttpResponse,
    chunks: AsyncIterable<Uint8Array>,
  ): Promise<StoredFile> {
    checkSize(url, Number(head.headers['content-length']));
    const [destination, sum, name] = [
      await onDisk(this.#folder.begin()),
      createHash('sha256'),
      nameOf(getRequest(url)),
    ];
    let [size, start, end] = [0, Buffer.alloc(0), Buffer.alloc(0)];
    try {
      for await (const chunk of chunks) {
        if (size < TELLING_BYTES) start = Buffer.concat([start, chunk]).subarray(0, TELLING_BYTES);
        end = Buffer.concat([end, chunk.subarray(-TELLING_BYTES)]).subarray(-TELLING_BYTES);
        size += chunk.length;
        checkSize(url, size);
        sum.update(chunk);
        await onDisk(destination.writeBytes(chunk));
      }
      const standIn = standInFor(url, head, start);
      if (standIn) throw new DowserError(`${name} gives ${standIn} in place of a file; check the link in a browser.`);
      if (isCutShort(head, start, end))
        throw new DowserError(`${name} breaks off; try again later.`, { kind: 'outage' });
      const headers = Object.entries(head.headers).filter(([header]) => /^(?:etag|last-modified)$/.test(header));
      const file = {
        id,
        name: pathFor(wanted, url, head),
        size,
        sha256: sum.digest('hex'),
        headers: Object.fromEntries(headers),
      };
      return await onDisk(this.#folder.keep(destination, file));
    } finally {
      await destination.discard();
    }
  }
}
