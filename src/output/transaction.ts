// All of a run's files are put in place together, or none is.

import { existsSync, realpathSync } from 'node:fs';
import { copyFile, link, realpath, rename, rm } from 'node:fs/promises';
import { resolve } from 'node:path';
import { dayOf } from '../model/moments.ts';
import { FileDestination, isDevice, type Move, markedName, type Placing, partialName } from './destination.ts';

/** What is changed in place, as a database is. It is committed last, since it cannot be taken back. */
export interface Change {
  commit(): void;
  close(): void;
}

const realPathOf = (path: string): string => (existsSync(path) ? realpathSync(path) : resolve(path));

export class Transaction {
  readonly #files: FileDestination[] = [];
  readonly #moves: Move[] = [];
  readonly #removals: string[] = [];
  readonly #copies = new Map<string, string>();
  readonly #locks = new Map<string, () => Promise<void>>();
  #change: Change | undefined;

  /** A file that is removed again unless it is `put` and the transaction is committed. */
  async open(path: string): Promise<FileDestination> {
    const file = await FileDestination.open(path);
    this.#files.push(file);
    return file;
  }

  /** Keeps other runs from a file until the transaction is closed. */
  async lock(path: string): Promise<void> {
    const real = await realpath(path).catch(() => path);
    if (isDevice(real) || this.#locks.has(real)) return;
    this.#locks.set(real, await (await import('./lock.ts')).lockBeside(real));
  }

  /** Gives the path that the file will have. */
  async put(file: FileDestination, placing: Placing = 'over'): Promise<string> {
    const { path, move } = await file.stage(placing);
    await file.pack();
    if (move) this.#moves.push(move);
    return path;
  }

  /** Keeps a file as it is now, under a name with today's date, and gives that. */
  async keepCopy(path: string): Promise<string> {
    const known = this.#copies.get(path);
    if (known) return known;
    const today = dayOf(new Date());
    let name = markedName(path, today);
    for (let turn = 2; existsSync(name); turn++) name = markedName(path, `${today}-${turn}`);
    const file = await this.open(name);
    await copyFile(path, file.workingPath);
    this.#copies.set(path, await this.put(file));
    return name;
  }

  /** Gives a file that was put in another's place a partial name after all, and gives that. */
  setAside(path: string): string {
    const move = this.#moves.find(({ to }) => resolve(to) === realPathOf(path));
    if (move) move.to = partialName(path);
    return move?.to ?? path;
  }

  remove(path: string): void {
    this.#removals.push(path);
  }

  include(change: Change): void {
    this.#change = change;
  }

  /** The file that was put first is the baseline of the others, and goes last: after a kill a change comes twice, and is not lost. */
  async commit(): Promise<void> {
    const moves = this.#moves.splice(0).reverse();
    const undoing: (() => Promise<void>)[] = [];
    const spareOf = ({ from }: Move): string => `${from}-old`;
    try {
      for (const move of moves) {
        const isNew = !existsSync(move.to);
        // A file system with no links cannot give the old file back.
        if (!isNew) await link(move.to, spareOf(move)).catch(() => undefined);
        await rename(move.from, move.to);
        undoing.unshift(() => (isNew ? rm(move.to) : rename(spareOf(move), move.to)));
      }
      this.#change?.commit();
    } catch (error) {
      for (const undo of undoing) await undo().catch(() => undefined);
      throw error;
    } finally {
      for (const move of moves) await rm(spareOf(move), { force: true });
    }
    for (const path of this.#removals) await rm(path, { force: true }).catch(() => undefined);
  }

  /** Drops what was not committed. */
  async close(): Promise<void> {
    this.#change?.close();
    // What Windows will not remove yet, the next run does.
    for (const file of this.#files) await file.discard().catch(() => undefined);
    for (const release of this.#locks.values()) await release().catch(() => undefined);
  }
}
