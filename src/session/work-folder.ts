// A session reads and writes only under the folder in which it was started.

import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { UsageError } from '../model/errors.ts';

/** Where a path leads once links are followed, though its end may not exist yet. Undefined for a link to nothing. */
function realPathOf(path: string): string | undefined {
  if (existsSync(path)) return realpathSync(path);
  const above = lstatSync(path, { throwIfNoEntry: false }) ? undefined : realPathOf(dirname(path));
  return above && join(above, basename(path));
}

/** A path as the working folder has it. */
export function inWorkFolder(typed: string): string {
  const name = typed.trim();
  const real = name.includes('\0') ? undefined : realPathOf(resolve(name));
  const path = real && relative(realpathSync('.'), real);
  if (path && path !== '-' && !isAbsolute(path) && path.split(sep)[0] !== '..') return path;
  throw new UsageError(`"${name}" is not a file under ${process.cwd()}; give a name in that folder.`);
}

const hasFiles = (stem: string): boolean => existsSync(`${stem}.csv`) || existsSync(`${stem}.yaml`);

/** A name for a site's files that no earlier file has. */
export function freeStemFor(url: string, isTaken = hasFiles): string {
  const host = URL.canParse(url) ? new URL(url).hostname : '';
  const stem =
    /[a-z]/.test(host) && !host.includes(':') ? host.replace(/^www\.|\.\w+$/g, '').replaceAll('.', '-') : 'data';
  let name = stem;
  for (let number = 2; isTaken(name); number++) name = `${stem}-${number}`;
  return name;
}
