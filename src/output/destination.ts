import { randomBytes } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { access, constants, open, readdir, realpath, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve as resolvePath } from 'node:path';
import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { codeOf, UsageError } from '../model/errors.ts';
import { describeFileError } from './file-errors.ts';
import { extensionOf, isPacked, isPackedName, withoutExtension } from './packing.ts';
import { withoutCommands } from './printable.ts';

interface Handle {
  appendFile(content: string | Uint8Array): Promise<void>;
  sync(): Promise<void>;
  close(): Promise<void>;
}

const CHUNK = 64 * 1024;

/** Where a finished file goes: `over` the old one; `beside` it, if there is one; or `aside`, even if there is none. */
export type Placing = 'over' | 'beside' | 'aside';

/** A finished file's way from its temporary name to its own. */
export interface Move {
  from: string;
  to: string;
}

/** `-` is standard output. */
export const isDevice = (path: string): boolean => path === '-' || /^\/dev\/(?!shm\/)/.test(path);

export async function holdsData(path: string): Promise<boolean> {
  const existing = isDevice(path) ? undefined : await stat(path).catch(() => undefined);
  return existing?.isFile() === true && existing.size > 0;
}

/** The name for a partial run's file. */
export function partialName(path: string): string {
  return markedName(path, 'partial');
}

/** `shop.new.yaml` for `shop.yaml`. */
export function markedName(path: string, mark: string): string {
  return `${withoutExtension(path)}.${mark}${extensionOf(path)}`;
}

/** Removes what a process that was killed left of this file. */
async function removeLeftovers(folder: string, prefix: string): Promise<void> {
  for (const name of await readdir(folder).catch(() => [])) {
    const owner =
      name.startsWith(prefix) &&
      /^(\d+)-[\da-f]{8}\.tmp(?:-journal|-old|-plain)?$/.exec(name.slice(prefix.length))?.[1];
    try {
      if (owner) process.kill(Number(owner), 0);
    } catch (error) {
      if (codeOf(error) === 'ESRCH') await rm(join(folder, name), { force: true });
    }
  }
}

export function checkDistinct(paths: (string | undefined)[]): void {
  const whole = paths.map((path) => path && resolvePath(path));
  const twice = paths.find((path, index) => path && whole.indexOf(whole[index]) < index);
  if (twice === '-') throw new UsageError('Only one thing can go to standard output; give the records a file with -o.');
  if (twice) throw new UsageError(`${twice} is named for two different things; give each a file of its own.`);
}

/** Where text goes. Small writes are gathered, and a slow reader slows the writer. */
export abstract class Destination {
  /** A terminal would act on control codes. */
  isTerminal = false;
  #pending = '';
  #sending: Promise<void> = Promise.resolve();
  #timer: NodeJS.Immediate | undefined;

  protected abstract send(content: string | Uint8Array): Promise<void>;

  async write(text: string): Promise<void> {
    this.#pending += text;
    if (this.#pending.length >= CHUNK) return this.flush();
    // The first write after a pause finds out how the last flush went.
    if (this.#timer) return;
    this.#timer = setImmediate(() => this.flush().catch(() => undefined));
    await this.#sending;
  }

  writeBytes(bytes: Uint8Array): Promise<void> {
    this.#sending = this.flush().then(() => this.send(bytes));
    return this.#sending;
  }

  flush(): Promise<void> {
    clearImmediate(this.#timer);
    this.#timer = undefined;
    const text = this.#pending;
    this.#pending = '';
    this.#sending = this.#sending.then(() => (text ? this.send(text) : undefined));
    return this.#sending;
  }
}

export class StreamDestination extends Destination {
  readonly #stream: Writable;

  constructor(stream: Writable) {
    super();
    this.#stream = stream;
    this.isTerminal = 'isTTY' in stream && stream.isTTY === true;
  }

  protected send(content: string | Uint8Array): Promise<void> {
    return new Promise((resolve, reject) => {
      // A failed write is also emitted as an event, which would otherwise end the process.
      this.#stream.once('error', reject);
      this.#stream.write(content, (error) => {
        if (error) return reject(error);
        this.#stream.off('error', reject);
        resolve();
      });
    });
  }
}

/** Standard output, as a file that is never closed. */
const standardOutput = (): Handle => {
  const stream = new StreamDestination(process.stdout);
  const plain = (text: string): string => (process.env.GITHUB_ACTIONS ? withoutCommands(text) : text);
  return {
    appendFile: (content) => stream.writeBytes(typeof content === 'string' ? Buffer.from(plain(content)) : content),
    sync: async () => undefined,
    close: async () => undefined,
  };
};

/** A file that is written under another name, and takes its own only when it is committed. */
export class FileDestination extends Destination {
  #given: string;
  readonly #target: string;
  readonly #handle: Handle;
  /** Undefined for a device or a pipe, which is written directly. */
  readonly #temporary: string | undefined;

  private constructor(given: string, target: string, handle: Handle, temporary?: string) {
    super();
    this.#given = given;
    this.#target = target;
    this.#handle = handle;
    this.#temporary = temporary;
  }

  static async open(path: string, mode?: number): Promise<FileDestination> {
    if (path === '-') return new FileDestination(path, path, standardOutput());
    try {
      const existing = await stat(path).catch(() => undefined);
      if (existing?.isDirectory() || /[/\\]$|^$/.test(path)) throw new Error('it is a folder');
      if ((existing && !existing.isFile()) || path.startsWith('/dev/std'))
        return new FileDestination(path, path, await open(path, 'a'));
      if (existing) await access(path, constants.W_OK);
      const target = existing ? await realpath(path) : path;
      const prefix = `.${basename(target).slice(0, 100)}.`;
      await removeLeftovers(dirname(target), prefix);
      const temporary = join(dirname(target), `${prefix}${process.pid}-${randomBytes(4).toString('hex')}.tmp`);
      return new FileDestination(path, target, await open(temporary, 'wx', mode ?? existing?.mode), temporary);
    } catch (error) {
      throw new UsageError(
        `Cannot write ${path} (${describeFileError(error)}); name a file in a folder that exists and that you can write to.`,
      );
    }
  }

  /** Writes a whole file at once. */
  static async replace(path: string, content: string): Promise<void> {
    const file = await FileDestination.open(path);
    try {
      await file.write(content);
      await file.commit();
    } finally {
      await file.discard();
    }
  }

  /** Of a file that recipes share, each that falls short has a partial one of its own. */
  forRecipe(name: string | undefined): FileDestination {
    if (name !== undefined && this.#temporary) this.#given = markedName(this.#given, name);
    return this;
  }

  /** Where it is until it is committed, for a writer that opens it itself. */
  get workingPath(): string {
    return this.#temporary ?? this.#target;
  }

  protected send(content: string | Uint8Array): Promise<void> {
    return this.#handle.appendFile(content);
  }

  /** Finishes the file, and gives the path that it is to have and the move that takes it there. */
  async stage(placing: Placing = 'over'): Promise<{ path: string; move?: Move }> {
    await this.flush();
    if (this.#temporary) await this.#handle.sync();
    await this.#handle.close();
    if (!this.#temporary) return { path: this.#given };
    const goesAside = placing === 'aside' || (placing === 'beside' && (await holdsData(this.#target)));
    const path = goesAside ? partialName(this.#given) : this.#given;
    return { path, move: { from: this.#temporary, to: goesAside ? path : this.#target } };
  }

  /** Packs a finished file whose name asks for that. A copy of an earlier file is packed already. */
  async pack(): Promise<void> {
    const packed = this.#temporary;
    if (!packed || !isPackedName(this.#given) || (await isPacked(packed))) return;
    const plain = `${packed}-plain`;
    const { mode } = await stat(packed);
    await rename(packed, plain);
    const writing = pipeline(createReadStream(plain), createGzip(), createWriteStream(packed, { mode, flush: true }));
    await writing.finally(() => rm(plain));
  }

  /** Puts the file in its place, or in one that was not known when it was opened, and gives its path. */
  async commit(other?: string): Promise<string> {
    const { path, move } = await this.stage();
    if (move) await rename(move.from, other ?? move.to);
    return other ?? path;
  }

  /** Removes what was not committed. */
  async discard(): Promise<void> {
    await this.flush().catch(() => undefined);
    await this.#handle.close();
    if (this.#temporary) await rm(this.#temporary, { force: true });
  }
}
