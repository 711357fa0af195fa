import { randomUUID } from 'node:crypto';
import { appendFile } from 'node:fs/promises';
import { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { counted } from '../model/log.ts';
import type { Format } from '../output/formats.ts';
import { asMarkdown, printable, withoutCommands } from '../output/printable.ts';
import type { Delivery } from '../run/delivery/keep-records.ts';
import { summaryOf } from './summary.ts';

const RUNNER_LAG = 1000;

const isOnGitHub = (): boolean => process.env.GITHUB_ACTIONS === 'true';

/** Shows a message on the workflow run's page. */
export function annotate(level: 'error' | 'warning' | 'notice', message: string, file?: string): void {
  if (!isOnGitHub()) return;
  const where = file === undefined ? '' : `,file=${printable(file).replace(/[%:,]/g, encodeURIComponent)}`;
  process.stderr.write(
    `::${level} title=Dowser${where}::${withoutCommands(printable(message)).replaceAll('%', '%25')}\n`,
  );
}

/** Does work that prints records, and keeps the runner from obeying what a site has put in them. */
export async function printingRecords<T>(
  stdout: Writable,
  format: Format,
  work: (stdout: Writable) => Promise<T>,
): Promise<T> {
  if (!isOnGitHub()) return work(stdout);
  if (format.includes('json')) {
    // The writer hears of a closed pipe through the callback.
    stdout.on('error', () => undefined);
    return work(
      new Writable({
        decodeStrings: false,
        write: (text: string, _, done) => void stdout.write(withoutCommands(text), done),
      }),
    );
  }
  // CSV has no escapes, so the runner is told to obey nothing until it hears a word that no site knows.
  const word = randomUUID();
  process.stderr.write(`::stop-commands::${word}\n`);
  try {
    return await work(stdout);
  } finally {
    // The runner reads the two streams apart, and must have read the records first.
    await sleep(RUNNER_LAG);
    process.stderr.write(`::${word}::\n`);
  }
}

export async function appendToStepSummary(markdown: string): Promise<void> {
  const path = isOnGitHub() ? process.env.GITHUB_STEP_SUMMARY : undefined;
  // A summary that cannot be written must not change the run's verdict.
  if (path) await appendFile(path, markdown).catch(() => undefined);
}

export function addToStepSummary(title: string, lines: [string, string][], digest = ''): Promise<void> {
  const rows = lines.map(([label, text]) => `- **${label}:** ${asMarkdown(text)}\n`);
  const changes = digest.replace(/^## [^\n]*\n\n.*\n\n/, '').replace(/^###/gm, '####');
  return appendToStepSummary(`### ${asMarkdown(title)}\n\n${rows.join('')}\n${changes}`);
}

/** Under GitHub Actions, writes a run's step summary and annotations. `file` is its recipe. */
export async function tellGitHub(delivery: Delivery, file?: string): Promise<void> {
  const { status, reason, healing, schemaChanges, alerts, url } = delivery.report;
  const { headline, lines } = summaryOf(delivery);
  if (status !== 'complete') annotate('error', reason, file);
  if (healing.length > 0) annotate('warning', `The recipe was healed: ${healing.join('; ')}`, file);
  if (schemaChanges.length > 0) annotate('warning', `The columns have changed: ${schemaChanges.join('; ')}`, file);
  if (alerts?.count) annotate('notice', `${counted(alerts.count, 'change')} met an alert`, file);
  await addToStepSummary(
    `${file ?? url ?? 'Dowser'} · ${headline}`,
    status === 'complete' ? lines : [['Why', reason], ...lines],
    delivery.digest,
  );
}
