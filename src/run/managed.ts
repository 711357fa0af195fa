import type { Context } from '../harvest/context.ts';
import { type Batches, type Ending, failed, stuck } from '../harvest/ending.ts';
import { DowserError, isFault, isRefusal, orNothing, UsageError } from '../model/errors.ts';
import { counted } from '../model/log.ts';
import type { AnyRecipe, Expectations, Recipe } from '../recipe/schema.ts';
import type { Identity } from '../state/store.ts';
import { closeContext, openContext } from './contexts.ts';
import { FieldStats, isCollapse } from './expectations.ts';
import { earlierRecords } from './last-run.ts';
import type { RunOptions } from './options.ts';
import type { Job, JobContext } from './run.ts';
import { fillsInSecret, judgeSignIn } from './sign-in.ts';

/** Something that gives records, and is held to what earlier runs of it gave. */
export interface Work {
  /** Where it starts. */
  urls: [string, ...string[]];
  identity: Identity;
  /** It has other inputs than the recipe's own, so it may have other records and fields. */
  isVariant?: boolean;
  /** It keeps its progress in SQLite even with no state. */
  needsStore?: boolean;
  batches(context: Context, job: JobContext): Batches;
}

const ACCEPT = 'if that is right, run once with --accept-count';

export function expectationsOf(recipe: AnyRecipe | undefined, isVariant = false): Expectations | undefined {
  return isVariant ? { required: recipe?.expect?.required } : recipe?.expect;
}

async function judgeCount(
  count: number,
  expected: Expectations | undefined,
  { run, report }: JobContext,
): Promise<string | undefined> {
  const filter = count === 0 && run.recipe?.records?.keep;
  // A file that cannot be read as records is not to be emptied either.
  if (filter && (await orNothing(earlierRecords(run, 1)))?.length !== 0)
    return `nothing matches ${Object.values(filter).join(' and ')}, and the last run had records; check the pattern, or ${ACCEPT}`;
  if (report.limited && !run.isCutByDepth) return undefined;
  const earlier = await run.memory?.earlierCount();
  if (earlier !== undefined && isCollapse(count, earlier))
    return `the last complete run had ${counted(earlier, 'record')}; ${ACCEPT}`;
  const least = expected?.atLeast ?? 0;
  // A baseline below the least count shows that the user has accepted one.
  return count < least && (earlier ?? least) >= least
    ? `the recipe expects at least ${counted(least, 'record')}; ${ACCEPT}`
    : undefined;
}

async function* watched(work: Work, context: Context, job: JobContext, options: RunOptions): Batches {
  const { run } = job;
  let stats: FieldStats | undefined;
  let ending: Ending;
  const batches = work.batches(context, job);
  const thinning = (isPart: boolean): string | undefined => {
    const finding = stats?.thinning(isPart);
    return finding && `${finding}; ${ACCEPT}`;
  };
  run.shortfallSoFar = () => thinning(true);
  try {
    for (;;) {
      const { done, value } = await batches.next();
      // The recipe is known only once the first records are.
      stats ??= new FieldStats({
        ...expectationsOf(run.recipe, work.isVariant),
        filled: options.acceptCount ? undefined : await run.usualRates(work.isVariant),
      });
      if (run.memory) Object.assign(run.memory, { tracking: run.tracking, likelyKey: run.likelyKey });
      if (done) {
        ending = value;
        break;
      }
      stats.add(value);
      run.memory?.add(value);
      yield value;
    }
  } catch (error) {
    if (!(error instanceof DowserError) || error instanceof UsageError || job.signal.aborted) throw error;
    ending = failed(error);
  } finally {
    await batches.return(stuck('stopped'));
  }
  const count = stats?.count ?? 0;
  const signsIn = context.hasStorageState || (run.recipe as Recipe | undefined)?.steps?.some(fillsInSecret);
  if (signsIn) ending = await judgeSignIn(ending, count === 0 && !options.acceptCount, work.urls[0], context);
  if (!ending.isEnd) return ending;
  const shortfall =
    stats?.shortfall ??
    thinning(job.report.limited && !run.isCutByDepth) ??
    (options.acceptCount ? undefined : await judgeCount(count, expectationsOf(run.recipe, work.isVariant), job));
  if (shortfall) return { ...stuck(shortfall), isPartial: true };
  const isUsual = !job.report.limited || run.isCutByDepth;
  if (isUsual && run.memory) run.memory.rates = stats?.rates ?? {};
  run.noteComplete(work.isVariant || !isUsual ? undefined : stats, options.acceptCount ?? false);
  return ending;
}

/** Gives work its gate, browser and state, and judges what comes of it. */
export function managed(work: Work, options: RunOptions): Job {
  return async function* batches(job) {
    const { run, report, secrets, signal } = job;
    const context = openContext(work.urls, options, job);
    try {
      if (options.state !== undefined || run.delivery?.tracksChanges || work.needsStore) {
        const { History } = await import('../state/history.ts');
        const isCompared = options.state !== undefined || run.delivery?.tracksChanges;
        run.memory = new History(options.state, work.identity, secrets, isCompared ? run.delivery?.output : undefined);
        context.pages = run.memory.pages;
        report.resumedFrom =
          run.memory.resumedFrom === undefined ? null : new Date(run.memory.resumedFrom).toISOString();
      }
      const ending = yield* watched(work, context, job, options);
      const mayPass =
        isFault(ending.error, 'outage') || isRefusal(ending.error) || (ending.status ?? 0) >= 500 || ending.mayResume;
      if (run.memory && !signal.aborted) run.memory.stop = mayPass ? 'fault' : undefined;
      if (options.debugDir !== undefined && !ending.isEnd && !signal.aborted) {
        const { writeDebugFiles } = await import('./debug-files.ts');
        await writeDebugFiles(options.debugDir, work.urls[0], context, !isFault(ending.error, 'rate-limit', 'robots'));
      }
      return ending;
    } finally {
      Object.assign(report, await closeContext(context));
    }
  };
}
