// Locks that the system lets go of when their process ends, however it ends. SQLite has them on every system.

import { rm, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'libsql';
import { codeOf, DowserError, messageOf } from '../model/errors.ts';

const LONGEST_WAIT = 600_000;

/** Holds a file against other runs until the function that it gives is called. Undefined if it is held. */
export function tryLock(path: string, patience = 300): (() => void) | undefined {
  let database: Database.Database | undefined;
  try {
    database = new Database(path);
    database.exec(`PRAGMA busy_timeout = ${patience}; PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE`);
  } catch (error) {
    database?.close();
    if (codeOf(error) === 'SQLITE_BUSY') return undefined;
    throw new DowserError(`Cannot lock ${path} (${messageOf(error)}); name another folder.`);
  }
  return () => {
    database.exec('ROLLBACK');
    database.close();
  };
}

/** Waits for the turn at a file, by a lock beside it that is there only while it is held. */
export async function lockBeside(path: string): Promise<() => Promise<void>> {
  const lock = join(dirname(path), `.${basename(path).slice(0, 100)}.lock`);
  const identify = (): Promise<string | undefined> =>
    stat(lock).then(
      ({ ino, birthtimeMs }) => `${ino} ${birthtimeMs}`,
      () => undefined,
    );
  const remove = (): Promise<void> => rm(lock, { force: true });
  for (const began = Date.now(); Date.now() - began < LONGEST_WAIT; await sleep(20 + Math.random() * 60)) {
    await writeFile(lock, '', { flag: 'wx' }).catch(() => undefined);
    const before = await identify();
    const release = tryLock(lock, 0);
    // The last holder may have removed the file between our opening it and locking it.
    if (release && before !== undefined && before === (await identify()))
      // Windows removes no file that is open.
      return () => remove().finally(release).catch(remove);
    release?.();
  }
  throw new DowserError(`Another run keeps ${path} locked; let it end, and run again.`);
}
