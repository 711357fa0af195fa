import { createReadStream } from 'node:fs';
import { asItemError, Client, PAGE_RETRIES } from '../../harvest/client.ts';
import { DowserError } from '../../model/errors.ts';
import { evidence } from '../../model/evidence.ts';
import { getRequest, type HttpResponse, nameOf } from '../../model/observation.ts';
import type { Row } from '../../model/row.ts';
import { rowOf } from '../../model/row.ts';
import type { FileDestination } from '../../output/destination.ts';
import { type FileFolder, fileIdOf, type StoredFile } from '../../output/files/file-folder.ts';
import { pathFor } from '../../output/files/file-names.ts';
import { checkSize, codingsOf, decoded, onDisk, type Received, receiveInto } from '../../output/files/received-file.ts';
import { isCutShort, isText, lacksEnd, standInFor, TELLING_BYTES } from '../../output/files/stand-ins.ts';
import { statusError } from '../../politeness/status.ts';
import type { Receiver } from '../../politeness/transport.ts';
import { requestOf } from '../../recipe/values.ts';
import type { Result, Task } from '../../state/ledger.ts';
import type { TableState } from '../stages/table-state.ts';
import { HostHealth } from '../tasks/host-health.ts';
import type { TaskSource } from '../tasks/task-source.ts';

/** A file that a record links to. */
export interface LinkedFile extends Task {
  /** Its name by the user's pattern; empty if there is none. */
  wanted: string;
  referer?: string;
}

/** A file that shrinks to less than this share is no new version of itself. */
const LEAST_SHARE = 0.1;

/** A table keeps its header as it shrinks. */
const firstWordOf = (start: Buffer): string | undefined => /\w+/.exec(start.toString('latin1'))?.[0];
const sourceOf = (url: string): string => fileIdOf(url, '').slice(0, 16);

/** Streams linked files to disk. Each result's one row has the file's path, size and SHA-256. */
export class FileSource implements TaskSource<LinkedFile> {
  readonly #table: TableState;
  readonly #folder: FileFolder;
  readonly #health: HostHealth;
  /** By their new checksums, the first file that this run has found changed. */
  readonly #changes = new Map<string, StoredFile>();
  #plain: Client | undefined;

  constructor(folder: FileFolder, table: TableState) {
    this.#table = table;
    this.#folder = folder;
    this.#health = new HostHealth(table.context);
  }

  async read(task: LinkedFile): Promise<Result> {
    if (!/^https?:/.test(task.url))
      throw new DowserError(
        `${task.url.slice(0, 80)} is not an http or https address; name a field that has one, or leave its record out with --keep.`,
      );
    const earlier = await this.#folder.intact(task.id);
    const file =
      (this.#table.reusesDetails && earlier) ||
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
    } = this.#table;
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
    const { url, referer } = task;
    const request = { ...getRequest(url), headers: { 'accept-encoding': 'identity', ...(referer && { referer }) } };
    let received: StoredFile | undefined;
    const receive: Receiver = async (head, chunks) => {
      received = await this.#receive(task, head, chunks, earlier);
    };
    const { response } = await client.send(request, {
      origin,
      takes: (at) => at.startsWith('header'),
      mostRetries: PAGE_RETRIES,
      receive,
      validatorsFor: (at) => ((earlier?.source ?? sourceOf(url)) === sourceOf(at) ? earlier?.headers : undefined),
    });
    const file = response.status === 304 ? earlier : received;
    if (!file) throw asItemError(statusError('GET', response));
    client.noteAccepted();
    return file;
  }

  async #receive(
    { id, url, wanted }: LinkedFile,
    head: HttpResponse,
    chunks: AsyncIterable<Uint8Array>,
    earlier: StoredFile | undefined,
  ): Promise<StoredFile> {
    const asked = nameOf(getRequest(url));
    const name = pathFor(wanted, url, head);
    const codings = codingsOf(head);
    checkSize(asked, Number(head.headers['content-length']));
    const opened: FileDestination[] = [];
    const write = async (bytes: AsyncIterable<Uint8Array>): Promise<Received> => {
      opened.unshift(await onDisk(this.#folder.begin()));
      return receiveInto(opened[0] as FileDestination, bytes, asked);
    };
    try {
      const sent = await write(chunks);
      const plain =
        codings.length > 0 ? await write(decoded(createReadStream(sent.file.workingPath), codings, asked)) : sent;
      // Many a server calls a packed file's own packing its coding. Its name and its checksum are those of the packed bytes.
      const isPacked = ({ start }: Received): boolean => start[0] === 0x1f && start[1] === 0x8b;
      const { file, size, sha256, start, end } =
        /\.(?:t?gz|svgz)$/i.test(name) && isPacked(sent) && !isPacked(plain) ? sent : plain;
      const standIn = standInFor(url, head, start);
      if (standIn) throw new DowserError(`${asked} gives ${standIn} in place of a file; check the link in a browser.`);
      if (isCutShort(head, start, end))
        throw new DowserError(`${asked} breaks off; try again later.`, { kind: 'outage' });
      const oddity = earlier && (await this.#unlikeEarlier(earlier, { size, sha256, start, end }));
      if (oddity)
        throw new DowserError(`${asked} now gives ${oddity}; if that is right, run once with --accept-count.`);
      const headers = Object.entries(head.headers).filter(([header]) => /^(?:etag|last-modified)$/.test(header));
      const facts = { id, name, size, sha256, headers: Object.fromEntries(headers) };
      return await onDisk(this.#folder.keep(file, head.url === url ? facts : { ...facts, source: sourceOf(head.url) }));
    } finally {
      for (const file of opened) await file.discard();
    }
  }

  /** What came, if it can hardly be a new version of the file that it would replace. */
  async #unlikeEarlier(
    earlier: StoredFile,
    { size, sha256, start, end }: Omit<Received, 'file'>,
  ): Promise<string | undefined> {
    if (earlier.sha256 === sha256 || this.#table.options.acceptCount) return undefined;
    const first = this.#changes.get(sha256) ?? earlier;
    this.#changes.set(sha256, first);
    // Files that differed do not turn into one.
    if (first.sha256 !== earlier.sha256) {
      await onDisk(this.#folder.restore(first.id));
      return 'the same bytes as another link';
    }
    if (size < earlier.size && lacksEnd(start, end)) return 'a file that breaks off';
    if (!isText(start) || size >= earlier.size / 2) return undefined;
    const [before] = await createReadStream(this.#folder.pathOf(earlier), { end: TELLING_BYTES }).toArray();
    const isMessage =
      size < earlier.size * LEAST_SHARE || (size < TELLING_BYTES && firstWordOf(start) !== firstWordOf(before));
    return isMessage ? `${size} bytes of text, where the file had ${earlier.size}` : undefined;
  }
}
