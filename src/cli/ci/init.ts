import { randomInt } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative, sep } from 'node:path';
import { parseDocument } from 'yaml';
import { UsageError } from '../../model/errors.ts';
import type { Log } from '../../model/log.ts';
import { splitFiles } from '../../output/files/file-names.ts';
import { formatFor } from '../../output/formats.ts';
import { isPrivate, variablesOf } from '../../recipe/private.ts';
import { loadRecipe, readRecipeText } from '../../run/commands/run-recipe.ts';
import type { Flags } from '../flags.ts';
import { isFolder, recipeFiles, SIGN_IN_VARIABLE, variableOfHeader, yamlFilesIn } from '../recipe-files.ts';
import { originOfThisCopy, PACKED, packThisCopy } from './origin.ts';
import { type Schedule, WORK } from './scripts.ts';
import { PROVIDERS, QUIET_REPOSITORY } from './workflows.ts';

type CiFlags = Flags & Required<Pick<Flags, 'provider'>>;

const FOLDER = 'recipes';
const GITLAB_MAIN = '.gitlab-ci.yml';

/** A job must be in one of the stages that the repository's own pipeline lists, if it lists any. */
async function stageHere(): Promise<string> {
  const stages: unknown = parseDocument(await readFile(GITLAB_MAIN, 'utf8').catch(() => '')).toJS()?.stages;
  const own = Array.isArray(stages)
    ? stages.flat().filter((stage) => typeof stage === 'string' && !stage.startsWith('.'))
    : [];
  return own.includes('test') ? 'test' : (own[0] ?? 'test');
}

/** The job takes recipes/ as a folder, so that a new recipe there runs with no edit. Other YAML files may lie in this one. */
async function recipesHere(): Promise<string[]> {
  const found: string[] = [];
  for (const file of await yamlFilesIn('.')) if (/^page:/m.test(await readRecipeText(file))) found.push(file);
  return (await yamlFilesIn(FOLDER)).length > 0 ? [...found, FOLDER] : found;
}

/** Each recipe's file, and the folder that holds them all. */
function outputOf({ dataFile, format }: Flags): { output: string; folder: string } {
  const output = dataFile ?? `data/{name}.${formatFor(undefined, format)}`;
  const [folder = '', ...rest] = output.replace(/^\.\//, '').split('/');
  if (format !== undefined && formatFor(output, undefined) !== formatFor(undefined, format))
    throw new UsageError(`${output} is not a ${format} file; leave out --format.`);
  if (!output.includes('{name}') || rest.length === 0 || !/^[^.{][^{]*$/.test(folder) || rest.includes('..'))
    throw new UsageError(`-o cannot be ${output}; give a file for each recipe in one folder, as in 'data/{name}.csv'.`);
  formatFor(output, undefined);
  return { output, folder };
}

/** A job keeps only what lies within its repository, and commits all of the folder. */
function folderFor(files: string, recipe: string): string {
  const folder = relative('.', splitFiles(files).folder).replaceAll(sep, '/');
  if (folder !== '' && !isAbsolute(files) && !/^\.\.(?:\/|$)|\$\{\{/.test(folder)) return folder;
  throw new UsageError(`${recipe} keeps its downloads in ${files}; name a folder within this one, such as files.`);
}

async function needsOf(paths: string[], data: string): Promise<Pick<Schedule, 'variables' | 'isPrivate' | 'folders'>> {
  const files = await recipeFiles(paths);
  const hasFolder = (await Promise.all(paths.map(isFolder))).includes(true);
  const variables: string[] = [];
  // A recipe that is added to a folder may download files.
  const folders = hasFolder ? [data, 'files'] : [data];
  let isLonePrivate = false;
  for (const file of files) {
    const recipe = await loadRecipe(file);
    const { needsHeaders = [], needsSignIn, download } = recipe;
    variables.push(...variablesOf(recipe), ...needsHeaders.map((name) => variableOfHeader(file, name)));
    if (needsSignIn) variables.push(SIGN_IN_VARIABLE);
    if (download) folders.push(folderFor(download.files, file));
    isLonePrivate = !hasFolder && files.length === 1 && isPrivate(recipe);
  }
  return { variables: [...new Set(variables)], isPrivate: isLonePrivate, folders };
}

/** Writes a scheduled job for the repository in the current folder. */
export async function initCi(given: string[], flags: CiFlags, log: Log): Promise<void> {
  // Sites and CI services are both busiest on the hour.
  const {
    provider,
    cron = `${randomInt(5, 55)} ${randomInt(1, 6)} * * *`,
    upload = false,
    contact,
    cache = 'cache',
  } = flags;
  const { path, write } = PROVIDERS[provider];
  const recipes = (given.length > 0 ? given : await recipesHere()).map(
    (file) => relative('.', file).replaceAll(sep, '/') || '.',
  );
  if (recipes.length === 0)
    throw new UsageError('There is no recipe here; make one with "dowser scrape URL --save-recipe FILE", or name one.');
  const outside = recipes.find((file) => file.startsWith('../'));
  if (outside)
    throw new UsageError(`${outside} is outside this folder; run init-ci at the root of the repository that holds it.`);
  if (!/^[\w*,/-]+(?: [\w*,/-]+){4}$/.test(cron))
    throw new UsageError(`--cron cannot be "${cron}"; give five fields, such as "17 3 * * *".`);
  const expanded = [...recipes, contact, flags.from, flags.dataFile, cache].find((text) => text?.includes('${{'));
  if (expanded) throw new UsageError(`The CI service would take ${expanded} for an expression; rename it.`);
  if (existsSync(path) && !flags.force) throw new UsageError(`${path} exists; add --force to replace it.`);
  const { output, folder } = outputOf(flags);
  const needs = await needsOf(recipes, folder);
  const from = flags.from ?? originOfThisCopy() ?? (await packThisCopy());

  await Promise.all([dirname(path), WORK].map((folder) => mkdir(folder, { recursive: true })));
  await writeFile(
    path,
    write({ recipes, from, cache, cron, output, upload, contact, stage: await stageHere(), ...needs }),
  );
  await writeFile(join(WORK, '.gitignore'), '/*/\n');
  log.info(`Wrote ${path}, which runs ${recipes.join(', ')}`);
  log.info(
    `Pull requests are checked against ${cache}; fill it with: dowser run ${recipes.join(' ')} --cache ${cache} --limit 50`,
  );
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
