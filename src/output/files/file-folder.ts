// The folder of downloaded files. Its index says which link each file is from, so that names hold from run to run.

import { createHash, hash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { appendFile, link, mkdir, readFile, rename, rm } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import PQueue from 'p-queue';
import { UsageError } from '../../model/errors.ts';
import { tryParseJson } from '../../model/json.ts';
import { FileDestination, markedName } from '../destination.ts';
import { describeFileError } from '../file-errors.ts';

export interface StoredFile {
  /** A hash of its link, which may hold a key, and of the name that a pattern asked for. */
  id: string;
  /** Within the folder: as it was wanted, and as it is. */
  name: string;
  path: string;
  size: number;
  sha256: string;
  /** `etag` and `last-modified`, if the server gave them. */
  headers: Record<string, string>;
  /** Where the link redirects: a hash of the address that gave them. */
  source?: string;
}

const OWN = '.dowser';

export const fileIdOf = (url: string, wanted: string): string => hash('sha256', `${url} ${wanted}`).slice(0, 32);

async function sha256Of(path: string): Promise<string | undefined> {
  const sum = createHash('sha256');
  try {
    for await (const chunk of createReadStream(path)) sum.update(chunk);
    return sum.digest('hex');
  } catch {
    return undefined;
  }
}

export class FileFolder {
  readonly #root: string;
  readonly #byId = new Map<string, StoredFile>();
  /** The ids that share each path. It is in lower case, as some systems tell no more apart. */
  readonly #owners = new Map<string, Set<string>>();
  readonly #byContent = new Map<string, string>();
  readonly #replaced = new Map<string, StoredFile>();
  readonly #turns = new PQueue({ concurrency: 1 });

  private constructor(root: string) {
    this.#root = root;
  }

  static async open(root: string): Promise<FileFolder> {
    const folder = new FileFolder(root);
    try {
      await mkdir(join(root, OWN), { recursive: true });
      await appendFile(folder.#index, '');
      for (const line of (await readFile(folder.#index, 'utf8')).split('\n')) {
        const file = tryParseJson(line) as StoredFile | undefined;
        // The index may have come with a repository, and must not lead out of the folder.
        if (typeof file?.path === 'string' && !/(?:^|\/)\.|\\/.test(file.path)) folder.#note(file);
      }
    } catch (error) {
      throw new UsageError(
        `Cannot keep files in ${root} (${describeFileError(error)}); name a folder that you can write to.`,
      );
    }
    return folder;
  }

  get hasFiles(): boolean {
    return this.#byId.size > 0;
  }

  /** As a record has it. */
  pathOf({ path }: StoredFile): string {
    return posix.join(this.#root.replaceAll('\\', '/'), path);
  }

  /** The file of an earlier run, if it is still as that left it. */
  async intact(id: string): Promise<StoredFile | undefined> {
    const file = this.#byId.get(id);
    return file && (await this.#holds(file.path, file.sha256)) ? file : undefined;
  }

  /** A file that has no name in the folder until it is kept. */
  begin(): Promise<FileDestination> {
    return FileDestination.open(join(this.#root, OWN, 'download'));
  }

  keep(received: FileDestination, file: Omit<StoredFile, 'path'>): Promise<StoredFile> {
    return this.#turns.add(async () => {
      const { path, isThere } = await this.#placeFor(file);
      const stored = { ...file, path };
      if (!isThere) {
        await mkdir(dirname(join(this.#root, path)), { recursive: true });
        await this.#spare(file.id, path);
        await received.commit(join(this.#root, path));
      }
      await this.#record(stored);
      return stored;
    });
  }

  /** Takes back a file that has turned out to be a placeholder, if it replaced one in this run. */
  restore(id: string): Promise<void> {
    return this.#turns.add(async () => {
      const earlier = this.#replaced.get(id);
      if (!earlier || !this.#replaced.delete(id)) return;
      await rename(this.#spareOf(id), join(this.#root, earlier.path));
      await this.#record(earlier);
    });
  }

  async close(): Promise<void> {
    for (const id of this.#replaced.keys()) await rm(this.#spareOf(id), { force: true });
  }

  #spareOf(id: string): string {
    return join(this.#root, OWN, `replaced-${id}`);
  }

  /** Keeps a link's earlier file until the run ends. A file system with no links cannot. */
  async #spare(id: string, path: string): Promise<void> {
    const earlier = this.#byId.get(id);
    if (earlier?.path !== path) return;
    await rm(this.#spareOf(id), { force: true });
    await link(join(this.#root, path), this.#spareOf(id)).then(
      () => this.#replaced.set(id, earlier),
      () => undefined,
    );
  }

  async #record(file: StoredFile): Promise<void> {
    // A line of its own even after one that a kill has cut.
    if (JSON.stringify(file) !== JSON.stringify(this.#byId.get(file.id)))
      await appendFile(this.#index, `\n${JSON.stringify(file)}`);
    this.#note(file);
  }

  get #index(): string {
    return join(this.#root, OWN, 'files.jsonl');
  }

  async #holds(path: string, sha256: string): Promise<boolean> {
    return (await sha256Of(join(this.#root, path))) === sha256;
  }

  /** A file replaces only an earlier version of itself that nobody has changed. Links that give the same bytes under one name share a file. */
  async #placeFor({ id, name, sha256 }: Omit<StoredFile, 'path'>): Promise<{ path: string; isThere: boolean }> {
    const earlier = this.#byId.get(id);
    const twin = this.#byContent.get(`${sha256} ${name}`);
    const ownersOf = (path: string): number => this.#owners.get(path.toLowerCase())?.size ?? 0;
    const isSameKind = earlier && posix.extname(earlier.path) === posix.extname(name);
    if (isSameKind && (ownersOf(earlier.path) === 1 || earlier.sha256 === sha256)) {
      const held = await sha256Of(join(this.#root, earlier.path));
      if ([undefined, sha256, earlier.sha256].includes(held)) return { path: earlier.path, isThere: held === sha256 };
    }
    if (twin && (await this.#holds(twin, sha256))) return { path: twin, isThere: true };
    for (let turn = 0; ; turn++) {
      const path = turn === 0 ? name : markedName(name, hash('sha256', id + turn).slice(0, 8));
      if (ownersOf(path) > 0) continue;
      const isThere = existsSync(join(this.#root, path));
      if (!isThere || (await this.#holds(path, sha256))) return { path, isThere };
    }
  }

  #note(file: StoredFile): void {
    const place = file.path.toLowerCase();
    this.#owners.get(this.#byId.get(file.id)?.path.toLowerCase() ?? '')?.delete(file.id);
    this.#owners.set(place, (this.#owners.get(place) ?? new Set<string>()).add(file.id));
    this.#byContent.set(`${file.sha256} ${file.name}`, file.path);
    this.#byId.set(file.id, file);
  }
}
