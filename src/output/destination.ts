import { randomBytes } from 'node:crypto';
import { access, constants, type FileHandle, open, realpath, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, extname, join, resolve as resolvePath } from 'node:path';
import type { Writable } from 'node:stream';
import { UsageError } from '../model/errors.ts';
import { describeFileError } from './file-errors.ts';

const CHUNK = 64 * 1024;

export function checkDistinct(paths: (string | undefined)[]): void {
  const whole = paths.map((path) => path && resolvePath(path));
  const twice = paths.find((path, index) => path && whole.indexOf(whole[index]) < index);
  if (twice) throw new UsageError(`${twice} is named for two different things; give each a file of its own.`);
}

/** Where text goes. Small writes are gathered, and a slow reader slows the writer. */
export abstract class Destination {
  /** A terminal would act on control codes. */
  isTerminal = false;
  #pending = '';
  #sending: Promise<void> = Promise.resolve();
  #timer: NodeJS.Immediate | undefined;

  protected abstract send(text: string): Promise<void>;

  async write(text: string): Promise<void> {
    this.#pending += text;
    if (this.#pending.length >= CHUNK) return this.flush();
    // The first write after a pause finds out how the last flush went.
    if (this.#timer) return;
    this.#timer = setImmediate(() => this.flush().catch(() => undefined));
    await this.#sending;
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

  protected send(text: string): Promise<void> {
    return new Promise((resolve, reject) => {
      // A failed write is also emitted as an event, which would otherwise end the process.
      this.#stream.once('error', reject);
      this.#stream.write(text, (error) => {
        if (error) return reject(error);
        this.#stream.off('error', reject);
        resolve();
      });
    });
  }
}

/** A file that is written under another name, and takes its own only when it is committed. */
export class FileDestination extends Destination {
  readonly #given: string;
  readonly #target: string;
  readonly #handle: FileHandle;
  /** Undefined for a device or a pipe, which is written directly. */
  readonly #temporary: string | undefined;

  private constructor(given: string, target: string, handle: FileHandle, temporary?: string) {
    super();
    this.#given = given;
    this.#target = target;
    this.#handle = handle;
    this.#temporary = temporary;
  }

  static async open(path: string): Promise<FileDestination> {
    try {
      const existing = await stat(path).catch(() => undefined);
      if (existing?.isDirectory() || /[/\\]$|^$/.test(path)) throw new Error('it is a folder');
      if ((existing && !existing.isFile()) || path.startsWith('/dev/std'))
        return new FileDestination(path, path, await open(path, 'a'));
      if (existing) await access(path, constants.W_OK);
      const target = existing ? await realpath(path) : path;
      const temporary = join(
        dirname(target),
        `.${basename(target).slice(0, 100)}.${randomBytes(4).toString('hex')}.tmp`,
      );
      return new FileDestination(path, target, await open(temporary, 'wx', existing?.mode), temporary);
    } catch (error) {
      throw new UsageError(
        `Cannot write ${path} (${describeFileError(error)}); name a file in a folder that exists and is yours.`,
      );
    }
  }

  protected send(text: string): Promise<void> {
    return this.#handle.appendFile(text);
  }

  /** Puts the file in its place, and gives its path. */
  async commit(path = this.#target): Promise<string> {
    await this.flush();
    if (this.#temporary) await this.#handle.sync();
    await this.#handle.close();
    if (this.#temporary) await rename(this.#temporary, path);
    return path === this.#target ? this.#given : path;
  }

  /** As `commit`, but an existing file stays, and this one goes beside it. */
  async commitBeside(): Promise<string> {
    const existing = await stat(this.#target).catch(() => undefined);
    if (!this.#temporary || !existing?.size) return this.commit();
    const extension = extname(this.#given);
    return this.commit(`${this.#given.slice(0, this.#given.length - extension.length)}.partial${extension}`);
  }

  /** Removes what was not committed. */
  async discard(): Promise<void> {
    await this.flush().catch(() => undefined);
    await this.#handle.close();
    if (this.#temporary) await rm(this.#temporary, { force: true });
  }
}
