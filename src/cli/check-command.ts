// `dowser check`: validates recipes with no request, and with a cache runs them and compares their records.

import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { deliver, run } from '../index.ts';
import { asDowserError, orFault, UsageError } from '../model/errors.ts';
import type { JsonObject } from '../model/json.ts';
import { asMarkdown, printable, withoutCommands } from '../output/printable.ts';
import { variablesOf } from '../recipe/private.ts';
import type { AnyRecipe } from '../recipe/schema.ts';
import { CacheFolder } from '../run/cache/cache-files.ts';
import { STAND_IN } from '../run/cache/cache-settings.ts';
import { loadRecipe } from '../run/commands/run-recipe.ts';
import type { RecipeOptions } from '../run/options/options.ts';
import { IncompleteError } from '../run/run.ts';
import { EXIT, guarded, worstOf } from './carry-out.ts';
import type { Flags } from './flags.ts';
import { annotate, appendToStepSummary } from './github.ts';
import { nameOfRecipe, recipeFiles } from './recipe-files.ts';
import { markdownTable, textTable } from './text-table.ts';

interface Checked {
  code: number;
  result: string;
  records?: number;
  /** What is wrong. */
  fault?: string;
  /** How the records differ, in Markdown. */
  digest?: string;
}

/** A pull request has no secrets, and the cache knows each only by its name. */
async function withStandIns<T>(
  recipe: AnyRecipe,
  scratch: string,
  work: (options: RecipeOptions) => Promise<T>,
): Promise<T> {
  const unset = variablesOf(recipe).filter((name) => !process.env[name]);
  const headers = Object.fromEntries((recipe.needsHeaders ?? []).map((name) => [name, `${STAND_IN}-for-${name}`]));
  const storageState = recipe.needsSignIn ? join(scratch, 'sign-in.json') : undefined;
  if (storageState)
    await writeFile(
      storageState,
      JSON.stringify({
        cookies: [{ name: STAND_IN, value: STAND_IN, domain: 'invalid', path: '/', expires: -1 }],
        origins: [],
      }),
    );
  for (const name of unset) process.env[name] = `${STAND_IN}-for-${name}`;
  try {
    return await work({ headers, storageState });
  } finally {
    for (const name of unset) delete process.env[name];
  }
}

/** `lines` are the records of the cached run. */
async function compare(
  records: JsonObject[],
  lines: string[],
  { changes }: AnyRecipe,
  scratch: string,
): Promise<Checked> {
  const output = join(scratch, 'records.jsonl');
  await writeFile(output, lines.join('\n'));
  const tracking = { key: changes?.key, ignore: changes?.ignore };
  const { report, digest = '' } = await deliver(records, {
    output,
    changes: join(scratch, 'changes.jsonl'),
    acceptCount: true,
    ...tracking,
  });
  const { added = 0, changed = 0, removed = 0 } = report.changes ?? {};
  const counts = Object.entries({ added, changed, removed }).flatMap(([kind, count]) =>
    count ? `${count} ${kind}` : [],
  );
  const differs = counts.length > 0;
  const result = differs ? `Differs: ${counts.join(', ')}` : 'Same records';
  return {
    code: EXIT.complete,
    result,
    records: records.length,
    digest: differs ? digest.replace(/^## .*\n\n.*\n\n/, '') : undefined,
  };
}

async function check(file: string, { cache, sandbox, signal }: Flags, scratch: string): Promise<Checked> {
  const recipe = await loadRecipe(file);
  const earlier = cache === undefined ? undefined : new CacheFolder(cache).recordsOf(nameOfRecipe(file));
  return withStandIns(recipe, scratch, async (options) => {
    // Starting a run checks every expression, and sends nothing until it is iterated.
    run(recipe, options);
    if (!earlier || !existsSync(earlier))
      return { code: EXIT.complete, result: earlier ? 'Valid; not in the cache' : 'Valid' };
    const [head = '{}', ...lines] = (await readFile(earlier, 'utf8')).split('\n');
    const { limit } = JSON.parse(head);
    const offline = run(
      { ...recipe, download: undefined },
      { ...options, cache, offline: true, heal: false, limit, sandbox, signal },
    );
    const records: JsonObject[] = [];
    const shortfall = await orFault(
      (async () => {
        for await (const record of offline) records.push(record);
      })(),
    );
    const { secrets } = offline.engine;
    const compared = await compare(
      records,
      lines.map((line) => secrets.unsealed(line.replaceAll('\\u001a', '\x1a'))),
      recipe,
      scratch,
    );
    if (!shortfall) return compared;
    if (!(shortfall instanceof IncompleteError) || shortfall.report.status !== 'partial') throw shortfall;
    return { ...compared, code: EXIT.partial, result: `Falls short. ${compared.result}`, fault: shortfall.message };
  });
}

async function checkOne(file: string, flags: Flags): Promise<Checked> {
  const scratch = await mkdtemp(join(tmpdir(), 'dowser-'));
  try {
    return await check(file, flags, scratch);
  } catch (error) {
    if (error instanceof IncompleteError)
      return {
        code: EXIT[error.report.status],
        result: 'Does not run',
        records: error.report.records,
        fault: error.message,
      };
    return {
      code: error instanceof UsageError ? EXIT.usage : EXIT.failed,
      result: 'Not valid',
      fault: asDowserError(error).message,
    };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

export function checkCommand(paths: string[], flags: Flags): Promise<number> {
  return guarded(flags, async (_, signal) => {
    const all: [string, Checked][] = [];
    const files = await recipeFiles(paths);
    const twin = files.find((file, index) => files.slice(0, index).map(nameOfRecipe).includes(nameOfRecipe(file)));
    if (twin && flags.cache !== undefined)
      throw new UsageError(`A cache knows a recipe by its name, and two are called ${nameOfRecipe(twin)}; rename one.`);
    for (const file of files) if (!signal.aborted) all.push([file, await checkOne(file, { ...flags, signal })]);
    const rows = [
      ['Recipe', 'Result', 'Records'],
      ...all.map(([file, { result, records = '' }]) => [file, result, `${records}`]),
    ];
    const told = all.filter(([, { fault, digest }]) => fault ?? digest);
    const details = (text: (fault: string) => string): string =>
      told
        .map(([file, { fault, digest }]) => `## ${text(file)}\n\n${fault ? `${text(fault)}\n\n` : ''}${digest ?? ''}`)
        .join('');
    for (const [file, { fault }] of told) if (fault) annotate('error', fault, file);
    process.stdout.write(withoutCommands(`${details(printable)}${textTable(rows).join('\n')}\n`));
    await appendToStepSummary(`${markdownTable(rows)}\n${details(asMarkdown)}`);
    return signal.aborted ? EXIT.partial : worstOf(all.map(([, { code }]) => code));
  });
}
