import { randomUUID } from 'node:crypto';
import { type FileHandle, open, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const CHUNK = 1 << 18;

/** Lines that wait on disk until they can be written. */
export class Spool {
  #file: FileHandle | undefined;
  readonly #sizes: number[] = [];
  #pending = '';

  async add(lines: string[]): Promise<void> {
    this.#pending += lines.map((line) => `${line}\n`).join('');
    if (this.#pending.length < CHUNK) return;
    const bytes = Buffer.from(this.#pending);
    this.#pending = '';
    this.#file ??= await namelessFile();
    await this.#file.appendFile(bytes);
    this.#sizes.push(bytes.length);
  }

  /** All the lines, some at a time. */
  async *batches(): AsyncGenerator<string[]> {
    let position = 0;
    for (const size of this.#sizes) {
      const { buffer } = await (this.#file as FileHandle).read(Buffer.allocUnsafe(size), 0, size, position);
      position += size;
      yield buffer.toString().split('\n').slice(0, -1);
    }
    yield this.#pending.split('\n').slice(0, -1);
  }

  async close(): Promise<void> {
    await this.#file?.close();
  }
}

/** With no name, it is gone even if the process is killed. */
async function namelessFile(): Promise<FileHandle> {
  const path = join(tmpdir(), `dowser-${randomUUID()}`);
  const file = await open(path, 'wx+', 0o600);
  await rm(path);
  return file;
}
