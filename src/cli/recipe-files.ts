// The recipes that a command is given as files or folders, and the credentials that CI holds for them.

import { mkdtemp, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, parse } from 'node:path';
import { UsageError } from '../model/errors.ts';
import type { AnyRecipe } from '../recipe/schema.ts';
import type { Flags } from './flags.ts';

export const SIGN_IN_VARIABLE = 'DOWSER_STORAGE_STATE';

export const nameOfRecipe = (file: string): string => parse(file).name;
export const isFolder = async (path: string): Promise<boolean> =>
  (await stat(path).catch(() => undefined))?.isDirectory() === true;

/** The YAML files of a folder, without those that Dowser has put beside a recipe. */
export async function yamlFilesIn(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch(() => []);
  return names
    .filter((name) => /^[^.].*(?<!\.partial|\.new)\.ya?ml$/i.test(name))
    .sort()
    .map((name) => join(folder, name));
}

/** Every YAML file in a folder counts, so that one with a mistake is told of, and not passed over. */
export async function recipeFiles(paths: string[]): Promise<string[]> {
  const files: string[] = [];
  for (const path of paths) {
    const own = (await isFolder(path)) ? await yamlFilesIn(path) : [path];
    if (own.length === 0)
      throw new UsageError(`${path} holds no recipe; save one there with --save-recipe ${join(path, 'NAME.yaml')}.`);
    files.push(...own);
  }
  return files;
}

/** A header is bound to one site, so each recipe has variables of its own. */
export const variableOfHeader = (file: string, header: string): string =>
  `DOWSER_${nameOfRecipe(file)}_${header}`.toUpperCase().replace(/\W/g, '_');

/** Does some work with the headers and the sign-in that a recipe needs, from the environment where no flag gives them. */
export async function withCredentials<T>(
  file: string,
  { needsHeaders = [], needsSignIn }: Partial<AnyRecipe>,
  flags: Flags,
  work: (flags: Flags) => Promise<T>,
): Promise<T> {
  const given = Object.keys(flags.headers ?? {}).map((name) => name.toLowerCase());
  const added = needsHeaders.flatMap((name) => {
    const value = process.env[variableOfHeader(file, name)]?.trim();
    return value && !given.includes(name) ? [[name, value]] : [];
  });
  const own = added.length > 0 ? { ...flags, headers: { ...flags.headers, ...Object.fromEntries(added) } } : flags;
  const signIn = needsSignIn && flags.storageState === undefined && process.env[SIGN_IN_VARIABLE];
  if (!signIn) return work(own);
  const folder = await mkdtemp(join(tmpdir(), 'dowser-'));
  try {
    const storageState = join(folder, SIGN_IN_VARIABLE);
    await writeFile(storageState, signIn);
    return await work({ ...own, storageState });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
