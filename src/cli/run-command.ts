import { join } from 'node:path';
import { run } from '../index.ts';
import { UsageError, withoutAdvice } from '../model/errors.ts';
import { counted } from '../model/log.ts';
import { dayOf } from '../model/moments.ts';
import { formatFor } from '../output/formats.ts';
import { isShared } from '../output/read-back.ts';
import { MemoryPaceStore } from '../politeness/pace.ts';
import { inputNamesOf } from '../recipe/page-inputs.ts';
import { isPrivate } from '../recipe/private.ts';
import type { AnyRecipe } from '../recipe/schema.ts';
import { loadRecipe } from '../run/commands/run-recipe.ts';
import { writeReport } from '../run/delivery/deliver.ts';
import { withPathsFilled } from '../run/delivery/paths.ts';
import { optionsTakenBy } from '../run/options/options.ts';
import type { Report } from '../run/report.ts';
import { reportOfTable } from '../run/report.ts';
import type { Run } from '../run/run.ts';
import type { JobStatus } from '../state/runs.ts';
import { carryOut, EXIT, worstOf } from './carry-out.ts';
import type { Flags } from './flags.ts';
import { withFieldsAsColumns } from './flags.ts';
import { Messages } from './messages.ts';
import { nameOfRecipe, recipeFiles, withCredentials } from './recipe-files.ts';
import { eachFrom, filesOf } from './scrape-command.ts';
import { changesInBrief, verdictOf } from './summary.ts';
import { textTable } from './text-table.ts';
import { lanesOf, timeFor } from './turns.ts';

/** A recipe needs as long as the slowest of so many of its runs. */
const RECENT_RUNS = 5;
const LONGEST_NOTE = 100;

const isForEach = (path: string): boolean => path.includes('{name}');

/** Whether the recipes write one table: because several name one file, or because the file is such a table already. */
async function sharesTable(isMany: boolean, { output = '-', format }: Flags): Promise<boolean> {
  if (output === '-' || isForEach(output)) return false;
  return isMany || (await isShared({ path: output, format: formatFor(output, format) })) === true;
}

function checkFiles(names: string[], flags: Flags, isTable: boolean): void {
  const twice = names.find((name, index) => names.indexOf(name) < index);
  if (twice) throw new UsageError(`Two recipes are named ${twice}; rename one.`);
  if (names.length === 1 || isTable) return;
  const shared = !(flags.changes ?? []).every(isForEach);
  if (shared)
    throw new UsageError(
      'Recipes that share no -o need a file each; put {name} into --changes, as in changes/{name}.jsonl.',
    );
  if ((flags.output ?? '-') === '-' && (flags.format ?? 'jsonl') !== 'jsonl')
    throw new UsageError(
      `Several recipes cannot share one ${flags.format} document on standard output; add -o all.${flags.format}.`,
    );
}

/** One of a command's recipes. */
interface Turn {
  file: string;
  name: string;
  host: string;
  /** Undefined if it cannot be read, which its own run then tells. */
  recipe: AnyRecipe | undefined;
}

async function turnOf(file: string): Promise<Turn> {
  const recipe = await loadRecipe(file).catch(() => undefined);
  return { file, name: nameOfRecipe(file), host: URL.parse(recipe?.page ?? '')?.hostname ?? '', recipe };
}

/** By name, the seconds that each job has needed of late. */
async function lastTimes({ state, maxTime }: Flags): Promise<Map<string, number | undefined>> {
  if (state === undefined || maxTime === undefined) return new Map();
  const jobs = await import('../state/runs.ts').then(({ jobsIn }) => jobsIn(state)).catch(() => []);
  const timeOf = ({ runs }: JobStatus): number | undefined =>
    Math.max(...runs.slice(0, RECENT_RUNS).flatMap(({ limited, seconds }) => (limited ? [] : seconds)), 0) || undefined;
  return new Map(jobs.map((job) => [job.name, timeOf(job)]));
}

/** The recipes of one command. They keep one pace, and one that fails does not stop the others. */
class Batch {
  readonly codes: number[] = [];
  readonly reports = new Map<string, Report>();
  readonly #turns: Turn[];
  readonly #flags: Flags;
  readonly #isMany: boolean;
  readonly #isTable: boolean;
  readonly #began = new Date();
  readonly #signals: AbortSignal[] = [];

  /** `flags` has no report if that is one for all. */
  constructor(turns: Turn[], flags: Flags, isMany: boolean, isTable: boolean) {
    this.#isMany = isMany;
    this.#turns = turns;
    this.#flags = { ...flags, paceStore: new MemoryPaceStore() };
    this.#isTable = isTable;
  }

  async run(): Promise<void> {
    const { output = '-', maxTime } = this.#flags;
    // Recipes that share a file or a stream go in turn, so that their rows keep one order.
    const lanes = isForEach(output) ? lanesOf(this.#turns) : [this.#turns];
    const times = this.#turns.length > 1 ? await lastTimes(this.#flags) : new Map();
    const follow = async (lane: Turn[]): Promise<void> => {
      for (const [index, turn] of lane.entries()) {
        if (this.#signals.some(({ aborted }) => aborted)) return void this.codes.push(EXIT.partial);
        const later = lane.slice(index + 1).map(({ name }) => times.get(name));
        const own = maxTime && timeFor(maxTime - (Date.now() - this.#began.getTime()) / 1000, later);
        const flags = { ...(await this.#flagsFor(turn)), maxTime: own ?? maxTime, isAmongOthers: lanes.length > 1 };
        this.codes.push(await withCredentials(turn.file, turn.recipe ?? {}, flags, (all) => this.#runOne(turn, all)));
      }
    };
    await Promise.all(lanes.map(follow));
  }

  async #flagsFor({ name, recipe }: Turn): Promise<Flags> {
    const { debugDir } = this.#flags;
    const own = await withPathsFilled(this.#flags, { name, date: dayOf(this.#began) });
    Object.assign(own, { jobName: name, isOneOfMany: this.#isMany });
    own.onReport = (report) => this.reports.set(name, report);
    if (this.#isTable) Object.assign(own, { recipeName: name, batchStart: this.#began.toISOString() });
    // The evidence of many recipes is what a CI job publishes.
    if (this.#isMany && debugDir !== undefined)
      own.debugDir = recipe && !isPrivate(recipe) ? join(debugDir, name) : undefined;
    return own;
  }

  #runOne({ file, recipe: loaded }: Turn, flags: Flags): Promise<number> {
    const start = async (options: Flags): Promise<Run> => {
      if (options.signal) this.#signals.push(options.signal);
      if (this.#turns.length > 1) options.log?.info(`Running ${file}`);
      const recipe = loaded ?? (await loadRecipe(file));
      const known =
        'crawl' in recipe ? [] : [...Object.keys(recipe.inputs ?? {}), ...inputNamesOf(recipe.page, recipe.steps)];
      const each = await eachFrom(flags.eachFiles, [...new Set(known)]);
      return run(recipe, optionsTakenBy('run', { ...withFieldsAsColumns(options), each }));
    };
    const reads = [...this.#turns.map((turn) => turn.file), ...filesOf(flags.eachFiles)];
    return carryOut(flags, start, { reads, recipe: file });
  }
}

export async function runCommand(paths: string[], flags: Flags): Promise<number> {
  const files = await recipeFiles(paths);
  const names = files.map(nameOfRecipe);
  // A folder of one recipe is treated as it will be when it has more.
  const isMany = files.length > 1 || files[0] !== paths[0];
  const isTable = await sharesTable(isMany, flags);
  checkFiles(names, flags, isTable);
  const { report } = await withPathsFilled({ report: flags.report }, { date: dayOf(new Date()) });
  const sharedReport = isMany && report !== undefined && !isForEach(report) ? report : undefined;
  const own = sharedReport ? { ...flags, report: undefined } : flags;
  const batch = new Batch(await Promise.all(files.map(turnOf)), own, isMany, isTable);
  await batch.run();
  const { codes, reports } = batch;
  if (!isMany) return worstOf(codes);
  const all = reportOfTable(names, new Map([...reports].sort(([a], [b]) => names.indexOf(a) - names.indexOf(b))));
  const messages = new Messages(flags);
  if (sharedReport) await writeReport(sharedReport, all);
  const isWhole = all.status === 'complete';
  if (isTable && isWhole)
    messages.log.info(`${flags.output} has ${counted(all.records, 'record')} from these ${codes.length} recipes`);
  else if (isTable)
    messages.fail(`${all.reason} In ${flags.output}, their rows are as they were.`, undefined, all.doubts[0]);
  for (const line of textTable(resultsOf(names, reports))) messages.log.info(line);
  // Some of a table is not all of it.
  return isTable && !isWhole && codes.includes(EXIT.complete) ? EXIT.partial : worstOf(codes);
}

function resultsOf(names: string[], reports: Map<string, Report>): string[][] {
  const rows = names.map((name) => {
    const report = reports.get(name);
    if (!report) return [name, 'Not run'];
    const { status, records, seconds, changes, alerts, healed, reason } = report;
    const note = status === 'complete' ? (healed ? 'Healed' : '') : withoutAdvice(reason).slice(0, LONGEST_NOTE);
    return [name, verdictOf(report), `${records}`, `${seconds} s`, changesInBrief(changes, alerts?.count), note];
  });
  return [['Recipe', 'Verdict', 'Records', 'Time', 'Changes', 'Note'], ...rows];
}
