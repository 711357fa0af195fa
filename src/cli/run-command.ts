import { join, parse } from 'node:path';
import { run } from '../index.ts';
import { UsageError } from '../model/errors.ts';
import { counted } from '../model/log.ts';
import { formatFor } from '../output/formats.ts';
import { isShared } from '../output/read-back.ts';
import { MemoryPaceStore } from '../politeness/pace.ts';
import { inputNamesOf } from '../recipe/page-inputs.ts';
import { loadRecipe } from '../run/commands/run-recipe.ts';
import { writeReport } from '../run/delivery/deliver.ts';
import { optionsTakenBy } from '../run/options/options.ts';
import type { Report } from '../run/report.ts';
import { reportOfTable } from '../run/report.ts';
import { carryOut, EXIT, withOwnPaths, worstOf } from './carry-out.ts';
import type { Flags } from './flags.ts';
import { withFieldsAsColumns } from './flags.ts';
import { Messages } from './messages.ts';
import { eachFrom, filesOf } from './scrape-command.ts';

const isForEach = (path: string): boolean => path.includes('{name}');

/** Whether the recipes write one table: because several name one file, or because the file is such a table already. */
async function sharesTable(files: string[], { output = '-', format }: Flags): Promise<boolean> {
  if (output === '-' || isForEach(output)) return false;
  return files.length > 1 || (await isShared({ path: output, format: formatFor(output, format) })) === true;
}

function checkFiles(names: string[], flags: Flags, isTable: boolean): void {
  const twice = names.find((name, index) => names.indexOf(name) < index);
  if (twice) throw new UsageError(`Two recipes are named ${twice}; rename one.`);
  if (names.length === 1 || isTable) return;
  const shared = (['report', 'changes'] as const).find((flag) => ![flags[flag] ?? []].flat().every(isForEach));
  if (shared)
    throw new UsageError(
      `Recipes that share no -o need a file each; put {name} into --${shared}, as in data/{name}.jsonl.`,
    );
  if ((flags.output ?? '-') === '-' && (flags.format ?? 'jsonl') !== 'jsonl')
    throw new UsageError(
      `Several recipes cannot share one ${flags.format} document on standard output; add -o all.${flags.format}.`,
    );
}

/** Runs recipes one after another at one pace. One that fails does not stop the next. */
export async function runCommand(files: string[], flags: Flags): Promise<number> {
  const names = files.map((file) => parse(file).name);
  const isMany = files.length > 1;
  const isTable = await sharesTable(files, flags);
  checkFiles(names, flags, isTable);
  const paceStore = new MemoryPaceStore();
  const began = new Date();
  const codes = [] as number[];
  const reports = new Map<string, Report>();
  const sharedReport = isMany && flags.report !== undefined && !isForEach(flags.report) ? flags.report : undefined;
  let signal: AbortSignal | undefined;
  for (const [index, file] of files.entries()) {
    const name = names[index] as string;
    const own = await withOwnPaths({ ...flags, paceStore }, (path) => path.replaceAll('{name}', () => name));
    if (isTable)
      Object.assign(own, {
        recipeName: name,
        batchStart: began.toISOString(),
        onReport: (report: Report) => reports.set(name, report),
      });
    if (sharedReport) own.report = undefined;
    if (isMany && flags.debugDir !== undefined) own.debugDir = join(flags.debugDir, name);
    if (flags.maxTime) own.maxTime = Math.max(flags.maxTime - (Date.now() - began.getTime()) / 1000, 0.001);
    const start: Parameters<typeof carryOut>[1] = async (options) => {
      signal = options.signal;
      if (isMany) options.log?.info(`Running ${file}`);
      const recipe = await loadRecipe(file);
      const known =
        'crawl' in recipe ? [] : [...Object.keys(recipe.inputs ?? {}), ...inputNamesOf(recipe.page, recipe.steps)];
      return run(
        recipe,
        optionsTakenBy('run', {
          ...withFieldsAsColumns(options),
          each: await eachFrom(flags.eachFiles, [...new Set(known)]),
        }),
      );
    };
    codes.push(await carryOut(own, start, { reads: [...files, ...filesOf(flags.eachFiles)], recipe: file }));
    if (signal?.aborted) break;
  }
  if (codes.length < files.length) codes.push(EXIT.partial);
  return isTable && isMany
    ? concludeTable(reportOfTable(names, reports), codes, { ...flags, report: sharedReport })
    : worstOf(codes);
}

async function concludeTable(report: Report, codes: number[], flags: Flags): Promise<number> {
  if (flags.report !== undefined) await writeReport(flags.report, report);
  if (report.status === 'complete') {
    new Messages(flags).log.info(
      `${flags.output} has ${counted(report.records, 'record')} from these ${codes.length} recipes`,
    );
    return EXIT.complete;
  }
  new Messages(flags).fail(`${report.reason} In ${flags.output}, their rows are as they were.`, undefined);
  // Some of the table is not all of it.
  return codes.includes(EXIT.complete) ? EXIT.partial : worstOf(codes);
}
