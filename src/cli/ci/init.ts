import { randomInt } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, isAbsolute, join, parse, relative, sep } from 'node:path';
import { parseDocument } from 'yaml';
import { UsageError } from '../../model/errors.ts';
import type { Log } from '../../model/log.ts';
import { splitFiles } from '../../output/files/file-names.ts';
import { formatFor } from '../../output/formats.ts';
import { isPrivate, variablesOf } from '../../recipe/private.ts';
import { loadRecipe, readRecipeText } from '../../run/commands/run-recipe.ts';
import type { Flags } from '../flags.ts';
import { originOfThisCopy, PACKED, packThisCopy } from './origin.ts';
import { type Schedule, WORK } from './scripts.ts';
import { PROVIDERS, QUIET_REPOSITORY } from './workflows.ts';

type CiFlags = Flags & Required<Pick<Flags, 'provider'>>;

const GITLAB_MAIN = '.gitlab-ci.yml';

/** A job must be in one of the stages that the repository's own pipeline lists, if it lists any. */
async function stageHere(): Promise<string> {
  const stages: unknown = parseDocument(await readFile(GITLAB_MAIN, 'utf8').catch(() => '')).toJS()?.stages;
  const own = Array.isArray(stages)
    ? stages.flat().filter((stage) => typeof stage === 'string' && !stage.startsWith('.'))
    : [];
  return own.includes('test') ? 'test' : (own[0] ?? 'test');
}

async function recipesHere(): Promise<string[]> {
  const found: string[] = [];
  for (const folder of ['.', 'recipes']) {
    for (const name of (await readdir(folder).catch(() => []))
      .filter((one) => /^[^.].*(?<!\.partial|\.new)\.ya?ml$/.test(one))
      .sort())
      if (/^page:/m.test(await readRecipeText(join(folder, name)))) found.push(join(folder, name));
  }
  return found;
}

/** A job keeps only what lies within its repository, and commits all of the folder. */
function folderFor(files: string, recipe: string): string {
  const folder = relative('.', splitFiles(files).folder).replaceAll(sep, '/');
  if (folder !== '' && !isAbsolute(files) && !/^\.\.(?:\/|$)|\$\{\{/.test(folder)) return folder;
  throw new UsageError(`${recipe} keeps its downloads in ${files}; name a folder within this one, such as files.`);
}

async function needsOf(
  recipes: string[],
): Promise<Pick<Schedule, 'variables' | 'headers' | 'needsSignIn' | 'privateRecipes' | 'folders'>> {
  const needs: Awaited<ReturnType<typeof needsOf>> = {
    variables: [],
    headers: new Map(),
    needsSignIn: [],
    privateRecipes: [],
    folders: [],
  };
  for (const file of recipes) {
    const recipe = await loadRecipe(file);
    const variableFor = (name: string): string =>
      `DOWSER_${parse(file).name}_${name}`.toUpperCase().replace(/\W/g, '_');
    const headers = new Map(recipe.needsHeaders?.map((name) => [name, variableFor(name)]));
    needs.headers.set(file, headers);
    needs.variables.push(
      ...variablesOf(recipe),
      ...headers.values(),
      ...(recipe.needsSignIn ? ['DOWSER_STORAGE_STATE'] : []),
    );
    if (recipe.needsSignIn) needs.needsSignIn.push(file);
    if (recipe.download) needs.folders.push(folderFor(recipe.download.files, file));
    if (isPrivate(recipe)) needs.privateRecipes.push(file);
  }
  return { ...needs, variables: [...new Set(needs.variables)] };
}

/** Writes a scheduled job for the repository in the current folder. */
export async function initCi(given: string[], flags: CiFlags, log: Log): Promise<void> {
  // Sites and CI services are both busiest on the hour.
  const { provider, cron = `${randomInt(5, 55)} ${randomInt(1, 6)} * * *`, upload = false, contact } = flags;
  const { path, write } = PROVIDERS[provider];
  const recipes = (given.length > 0 ? given : await recipesHere()).map((file) =>
    relative('.', file).replaceAll(sep, '/'),
  );
  if (recipes.length === 0)
    throw new UsageError('There is no recipe here; make one with "dowser scrape URL --save-recipe FILE", or name one.');
  const outside = recipes.find((file) => file.startsWith('../'));
  if (outside)
    throw new UsageError(`${outside} is outside this folder; run init-ci at the root of the repository that holds it.`);
  if (!/^[\w*,/-]+(?: [\w*,/-]+){4}$/.test(cron))
    throw new UsageError(`--cron cannot be "${cron}"; give five fields, such as "17 3 * * *".`);
  const expanded = [...recipes, contact, flags.from].find((text) => text?.includes('${{'));
  if (expanded) throw new UsageError(`The CI service would take ${expanded} for an expression; rename it.`);
  if (existsSync(path) && !flags.force) throw new UsageError(`${path} exists; add --force to replace it.`);
  const format = formatFor(undefined, flags.format);
  const needs = await needsOf(recipes);
  const from = flags.from ?? originOfThisCopy() ?? (await packThisCopy());

  await Promise.all([dirname(path), WORK].map((folder) => mkdir(folder, { recursive: true })));
  await writeFile(path, write({ recipes, from, cron, format, upload, contact, stage: await stageHere(), ...needs }));
  await writeFile(join(WORK, '.gitignore'), '/*/\n');
  log.info(`Wrote ${path}, which runs ${recipes.join(', ')}`);
  if (from.endsWith(PACKED))
    log.info(`CI cannot fetch this copy of Dowser from anywhere, so it is packed as ${PACKED}; commit that too`);
  if (provider === 'gitlab' && !existsSync(GITLAB_MAIN)) await writeFile(GITLAB_MAIN, `include:\n  - local: ${path}\n`);
  else if (provider === 'gitlab') log.info(`Add "- local: ${path}" under "include" in ${GITLAB_MAIN}`);
  log.info(provider === 'gitlab' ? `Add a pipeline schedule, such as "${cron}"` : QUIET_REPOSITORY);
  const secrets = [
    ...needs.variables,
    ...(provider === 'gitlab' && !upload ? ['DOWSER_PUSH_TOKEN (may write to the repository)'] : []),
  ];
  if (secrets.length > 0) log.info(`Set these secrets in the repository's settings: ${secrets.join(', ')}`);
}
