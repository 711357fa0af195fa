import { mkdir } from 'node:fs/promises';
import { dirname, join, parse } from 'node:path';
import { run } from '../index.ts';
import { UsageError } from '../model/errors.ts';
import { MemoryPaceStore } from '../politeness/pace.ts';
import { inputNamesOf } from '../recipe/page-inputs.ts';
import { loadRecipe } from '../run/run-recipe.ts';
import type { Flags } from './flags.ts';
import { carryOut, EXIT, worstOf } from './job.ts';
import { eachFrom, filesOf } from './scrape-command.ts';
import { shapeFrom } from './selection.ts';

const PER_RECIPE = ['output', 'report', 'changes'] as const;

/** Runs recipes one after another at one pace. One that fails does not stop the next. */
export async function runCommand(files: string[], flags: Flags): Promise<number> {
  const names = files.map((file) => parse(file).name);
  const isMany = files.length > 1;
  const shared = PER_RECIPE.find(
    (flag) => isMany && ![undefined, '-'].includes(flags[flag]) && !flags[flag]?.includes('{name}'),
  );
  if (shared)
    throw new UsageError(`Several recipes need a file each; put {name} into --${shared}, as in data/{name}.jsonl.`);
  if (isMany && (flags.output ?? '-') === '-' && (flags.format ?? 'jsonl') !== 'jsonl')
    throw new UsageError(
      `Several recipes cannot share one ${flags.format} document; add -o 'data/{name}.${flags.format}'.`,
    );
  const twice = names.find((name, index) => names.indexOf(name) < index);
  if (twice) throw new UsageError(`Two recipes are named ${twice}; rename one.`);

  const [paceStore, began, codes] = [new MemoryPaceStore(), performance.now(), [] as number[]];
  let signal: AbortSignal | undefined;
  for (const [index, file] of files.entries()) {
    const own: Flags = { ...flags, paceStore };
    const name = names[index] as string;
    for (const flag of PER_RECIPE) {
      own[flag] = flags[flag]?.replaceAll('{name}', () => name);
      if (own[flag] !== flags[flag])
        await mkdir(dirname(own[flag] as string), { recursive: true }).catch(() => undefined);
    }
    if (isMany && flags.debugDir !== undefined) own.debugDir = join(flags.debugDir, name);
    if (flags.maxTime) own.maxTime = Math.max(flags.maxTime - (performance.now() - began) / 1000, 0.001);
    const start: Parameters<typeof carryOut>[1] = async (options) => {
      signal = options.signal;
      if (isMany) options.log?.info(`Running ${file}`);
      const recipe = await loadRecipe(file);
      const known =
        'crawl' in recipe ? [] : [...Object.keys(recipe.inputs ?? {}), ...inputNamesOf(recipe.page, recipe.steps)];
      return run(recipe, { ...options, ...shapeFrom(flags), each: await eachFrom(flags.each, [...new Set(known)]) });
    };
    codes.push(await carryOut(own, start, { reads: [...files, ...filesOf(flags.each)], recipe: file }));
    if (signal?.aborted && index < files.length - 1) return worstOf([...codes, EXIT.partial]);
  }
  return worstOf(codes);
}
