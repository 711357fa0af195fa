import { existsSync } from 'node:fs';
import { Writable } from 'node:stream';
import winston from 'winston';
import { codeOf, DowserError, type Remedy } from '../model/errors.ts';
import type { JsonObject } from '../model/json.ts';
import type { Log } from '../model/log.ts';
import { Secrets } from '../model/secrets.ts';
import { printable, withoutCommands } from '../output/printable.ts';
import type { Delivery } from '../run/delivery/keep-records.ts';
import type { Progress } from '../run/options/option-table.ts';
import { type AllOptions, wordsFor } from '../run/options/options.ts';
import { doubtOfError, type ListedDoubt } from '../run/remedies.ts';
import type { Flags } from './flags.ts';
import { StatusLine } from './status-line.ts';
import { summaryOf } from './summary.ts';

const PROGRESS_LOG_INTERVAL = 10_000;

/** An error's kind and its remedies, each with the flags for its options. */
export function errorForPrograms(found: ListedDoubt): JsonObject {
  const { kind, fault = kind, remedies } = new Secrets().maskAll(found);
  const flagsOf = ({ options }: Remedy): string[] | null =>
    options && wordsFor(options as AllOptions, Object.keys(options) as (keyof AllOptions)[]);
  return { kind: fault, remedies: remedies.map((one) => ({ ...one, flags: flagsOf(one) })) };
}

/** All that the command says on stderr: a progress bar and a summary on a terminal, plain logs elsewhere. */
export class Messages {
  readonly log: Log;
  /** Standard output, which on a terminal makes way for the progress bar. */
  readonly stdout: Writable = process.stdout;
  readonly #logger: winston.Logger;
  readonly #status: StatusLine | undefined;
  #lastProgressLog = performance.now();

  constructor({ verbose, quiet, logFormat, jobName, isAmongOthers }: Flags) {
    const isTerminal = process.stderr.isTTY && logFormat !== 'json' && process.env.TERM !== 'dumb';
    this.#status = isTerminal && !quiet && !isAmongOthers ? new StatusLine(process.stderr) : undefined;
    const { combine, json, printf, timestamp } = winston.format;
    const plain = printf(({ level, message: text, timestamp: time, job }) => {
      const message = job === undefined ? text : `[${job}] ${text}`;
      if (!isTerminal) return `${time} ${level}: ${message}`;
      return level === 'error' || level === 'warn' ? `${level}: ${message}` : `${message}`;
    });
    const stream = this.#above(process.stderr, (text) =>
      withoutCommands(printable(text.replace(/\n$/, ''))).concat('\n'),
    );
    this.#logger = winston.createLogger({
      defaultMeta: isAmongOthers ? { job: jobName } : undefined,
      level: verbose ? 'debug' : quiet ? 'error' : 'info',
      format: combine(timestamp(), logFormat === 'json' ? json() : plain),
      transports: [new winston.transports.Stream({ stream, eol: '\n' })],
    });
    this.log = this.#logger;
    if (this.#status && process.stdout.isTTY)
      this.stdout = Object.assign(
        this.#above(process.stdout, (text) => text),
        { isTTY: true },
      );
  }

  begin(): void {
    this.#status?.start();
  }

  progress(progress: Progress): void {
    this.#status?.update(progress);
    if (this.#status || performance.now() - this.#lastProgressLog < PROGRESS_LOG_INTERVAL) return;
    this.#lastProgressLog = performance.now();
    this.#logger.info(
      `${progress.records}${progress.expected ? ` of about ${progress.expected}` : ''} records so far`,
      progress,
    );
  }

  fail(reason: string, cause: unknown, found = doubtOfError(cause)): void {
    this.#status?.stop();
    const isBug = cause instanceof Error && !(cause instanceof DowserError) && !codeOf(cause);
    for (const line of isBug ? (cause.stack?.match(/^\s+at .*/gm) ?? []) : []) this.#logger.debug(line);
    this.#logger.error(reason, errorForPrograms(found));
  }

  conclude(delivery: Delivery, flags: Flags): void {
    this.#status?.stop();
    const { report, outputFile, recipeFile } = delivery;
    if (delivery.readerLeft) return;
    if (report.status === 'complete' || report.status === 'partial') this.#summarise(delivery);
    if (report.status === 'complete' && flags.saveRecipe && !recipeFile)
      this.#logger.warn(
        `No recipe was saved: ${report.inputs ? 'the pages are of different kinds' : 'an empty page does not show where its records would be'}`,
      );
    if (report.advice) this.#logger.warn(report.advice);
    if (report.status === 'complete' && report.schemaChanges.length > 0)
      this.#logger.warn(`The columns differ from the recipe's schema: ${report.schemaChanges.join('; ')}`);
    for (const note of delivery.notes) this.#logger.warn(note);
    const beside =
      outputFile && outputFile !== flags.output
        ? ` The records are in ${outputFile}, and ${flags.output} ${existsSync(flags.output ?? '') ? 'is as it was' : 'waits for a complete run'}.`
        : '';
    if (report.status !== 'complete') this.fail(report.reason + beside, delivery.cause, report.doubts[0]);
  }

  #summarise(delivery: Delivery): void {
    const { headline, lines } = summaryOf(delivery);
    if (!this.#status) {
      const { status, records, expected } = delivery.report;
      this.#logger.info(
        [
          `${headline}.`,
          ...lines
            .filter(([label]) => /^(?:Why|Changes|Alerts|Cache|Scope|Columns|Table)$/.test(label))
            .map(([label, text]) =>
              label === 'Scope'
                ? `It is ${status} for ${text}.`
                : label === 'Columns'
                  ? `Columns: ${text}.`
                  : label === 'Table'
                    ? `Table ${text}.`
                    : text,
            ),
        ].join(' '),
        { status, records, expected },
      );
      return;
    }
    for (const line of ['', headline, ...lines.map(([label, text]) => `  ${label.padEnd(8)} ${text}`)])
      this.#logger.info(line);
  }

  #above(target: Writable, change: (text: string) => string): Writable {
    return new Writable({
      decodeStrings: false,
      write: (text: string, _, done) => {
        this.#status?.erase();
        target.write(change(text));
        done();
      },
    });
  }
}
