import { mkdir, readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { asDowserError, isRefusal, orFault, orNothing, UsageError } from '../model/errors.ts';
import type { Doubt } from '../model/evidence.ts';
import { doubt } from '../model/evidence.ts';
import { dayOf } from '../model/moments.ts';
import { Secrets } from '../model/secrets.ts';
import { checkDistinct, holdsData, StreamDestination } from '../output/destination.ts';
import { formatFor, jsonLine, wantsMarkdown } from '../output/formats.ts';
import { withoutCommands } from '../output/printable.ts';
import { deliver, writeReport } from '../run/delivery/deliver.ts';
import type { Delivery, DeliveryOptions } from '../run/delivery/keep-records.ts';
import { withPathsFilled } from '../run/delivery/paths.ts';
import { doubtOfError } from '../run/remedies.ts';
import type { Report } from '../run/report.ts';
import { blankReport } from '../run/report.ts';
import { IncompleteError, type Run } from '../run/run.ts';
import type { Flags } from './flags.ts';
import { addToStepSummary, annotate, printingRecords, tellGitHub } from './github.ts';
import { errorForPrograms, Messages } from './messages.ts';
import { handAlerts } from './on-alert.ts';

export const EXIT = { complete: 0, failed: 1, usage: 2, partial: 3, refused: 4 } as const;

/** One exit code for several runs. */
export function worstOf(codes: number[]): number {
  return [EXIT.usage, EXIT.failed, EXIT.refused, EXIT.partial].find((code) => codes.includes(code)) ?? EXIT.complete;
}

/** The report of a command that never became a run. */
const reportOf = (ending: Doubt): Report => ({ ...blankReport([ending]), reason: ending.reason });

/** A mistyped command may have named any file for its report, but yesterday's report must not stand for today's. */
async function replaceReport(path: string, ending: Doubt): Promise<void> {
  if ((await holdsData(path)) && !(await readFile(path, 'utf8')).includes('"pagesRendered"')) return;
  await writeReport(path, reportOf(ending));
}

async function noteUnstarted(state: string, report: Report, name: string): Promise<void> {
  await mkdir(state, { recursive: true, mode: 0o700 }).catch(() => undefined);
  (await import('../state/runs.ts')).noteRun(state, report, name);
}

/** Prints a command's one result. */
export async function show(text: string): Promise<void> {
  const screen = new StreamDestination(process.stdout);
  await screen.write(withoutCommands(text));
  // Whoever closed the pipe has all that they asked for.
  await screen.flush().catch(() => undefined);
}

/** Ends a command that never became a run. */
export async function giveUp(error: unknown, flags: Flags, messages: Messages): Promise<number> {
  const fault = asDowserError(error);
  const reason = new Secrets().mask(fault.message);
  messages.fail(reason, error);
  if (flags.json) await show(`${jsonLine({ error: { ...errorForPrograms(doubtOfError(error)), message: reason } })}\n`);
  annotate('error', reason);
  await addToStepSummary('Dowser could not run', [['Why', reason]]);
  const report = reportOf(doubt('fault', reason, fault));
  flags.onReport?.(report);
  // A recipe that cannot even start must not look as healthy as its last run was.
  if (flags.state !== undefined && flags.jobName !== undefined)
    await orNothing(noteUnstarted(flags.state, report, flags.jobName));
  if (flags.report) await replaceReport(flags.report, doubt('fault', reason, fault)).catch(() => undefined);
  if (error instanceof IncompleteError) return EXIT[error.report.status];
  return error instanceof UsageError ? EXIT.usage : isRefusal(fault) ? EXIT.refused : EXIT.failed;
}

/** Does a command's work, which a signal to the process interrupts, and tells of any fault. Gives the exit code. */
export async function guarded(
  flags: Flags,
  work: (messages: Messages, signal: AbortSignal) => Promise<number>,
): Promise<number> {
  const messages = new Messages(flags);
  const interruption = new AbortController();
  // Each handler runs once, so a second Ctrl-C ends the process at once.
  const interrupt = (): void => interruption.abort();
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'];
  for (const signal of signals) process.once(signal, interrupt);
  try {
    return await work(messages, interruption.signal);
  } catch (error) {
    return await giveUp(error, flags, messages);
  } finally {
    for (const signal of signals) process.off(signal, interrupt);
  }
}

/** Does some work, and tells it when the user presses Enter. */
export async function untilEnter<T>(work: (until: AbortSignal) => Promise<T>): Promise<T> {
  const pressed = new AbortController();
  process.stdin.once('data', () => pressed.abort());
  return work(pressed.signal).finally(() => process.stdin.destroy());
}

/** Starts a run, delivers it and tells how it went. `reads` are files that the run must not write over. */
export async function carryOut(
  given: Flags,
  start: (options: Flags) => Run | Promise<Run>,
  { reads = [], recipe }: { reads?: string[]; recipe?: string } = {},
): Promise<number> {
  const flags = await withPathsFilled(given, { date: dayOf(new Date()) });
  return guarded(flags, async (messages, signal) => {
    const input = reads.find(
      (one) =>
        one !== '-' &&
        [flags.output, flags.report, ...(flags.changes ?? [])].some((path) => path && resolve(path) === resolve(one)),
    );
    if (input) throw new UsageError(`${input} is an input of this run; write to another file.`);
    checkDistinct([flags.output ?? '-', flags.report, flags.saveRecipe, ...(flags.changes ?? [])]);
    const run = await start({
      ...flags,
      markdown: wantsMarkdown(flags),
      log: messages.log,
      signal,
      onProgress: (progress) => messages.progress(progress),
    });
    if (flags.onAlert !== undefined && run.engine.alerts.length === 0 && !flags.isOneOfMany)
      throw new UsageError('--on-alert runs only if a change meets an alert; add --alert, as in --alert added.');
    messages.begin();
    const deliverTo = (output: DeliveryOptions['output']): Promise<Delivery> =>
      deliver(run, { ...flags, output, updateRecipe: flags.updatesRecipe ? recipe : undefined });
    const isPrinted = flags.output === undefined || flags.output === '-';
    const delivery = await (isPrinted
      ? printingRecords(messages.stdout, formatFor(undefined, flags.format), deliverTo)
      : deliverTo(flags.output));
    flags.onReport?.(delivery.report);
    messages.conclude(delivery, flags);
    await tellGitHub(delivery, recipe);
    const fault =
      flags.onAlert !== undefined && delivery.alerts?.length
        ? await orFault(handAlerts(flags.onAlert, delivery.alerts, flags.jobName ?? delivery.report.url))
        : undefined;
    if (fault) {
      messages.fail(fault.message, fault);
      annotate('error', fault.message, recipe);
      return EXIT.failed;
    }
    // Whoever closed the pipe has all that they asked for.
    return delivery.readerLeft ? EXIT.complete : EXIT[delivery.report.status];
  });
}
