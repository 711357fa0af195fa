// The names of a run's files may hold `{date}`, and for one of several recipes `{name}`.

import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';

const FILE_OPTIONS = ['output', 'report', 'saveRecipe', 'changes'] as const;

type FileOption = (typeof FILE_OPTIONS)[number];

/** Options with each file's path changed. The folders of new paths are made. */
export async function withOwnPaths<T extends Partial<Record<FileOption, unknown>>>(
  options: T,
  own: (path: string, option: FileOption) => string,
): Promise<T> {
  const result = { ...options };
  for (const option of FILE_OPTIONS) {
    const given = [options[option]].flat().filter((path) => typeof path === 'string');
    const paths = given.map((path) => own(path, option));
    for (const path of paths)
      if (!given.includes(path as never)) await mkdir(dirname(path), { recursive: true }).catch(() => undefined);
    if (paths.length > 0) Object.assign(result, { [option]: Array.isArray(options[option]) ? paths : paths[0] });
  }
  return result;
}

export function withPathsFilled<T extends Partial<Record<FileOption, unknown>>>(
  options: T,
  values: { date?: string; name?: string },
): Promise<T> {
  return withOwnPaths(options, (path) =>
    path.replace(/\{(date|name)\}/g, (place, key: 'date') => values[key] ?? place),
  );
}
