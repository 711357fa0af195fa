import { appendFile } from 'node:fs/promises';
import { printable } from '../output/printable.ts';
import type { Delivery } from '../run/deliver.ts';
import { summaryOf } from './summary.ts';

const isOnGitHub = (): boolean => process.env.GITHUB_ACTIONS === 'true';
const asMarkdown = (text: string): string => printable(text).replace(/[!-/:-@[-`{-~]/g, '\\$&');

/** Shows a message on the workflow run's page. */
export function annotate(level: 'error' | 'warning' | 'notice', message: string, file?: string): void {
  if (!isOnGitHub()) return;
  const where = file === undefined ? '' : `,file=${printable(file).replace(/[%:,]/g, encodeURIComponent)}`;
  process.stderr.write(`::${level} title=Dowser${where}::${printable(message).replaceAll('%', '%25')}\n`);
}

export async function addToStepSummary(title: string, lines: [string, string][]): Promise<void> {
  const path = isOnGitHub() ? process.env.GITHUB_STEP_SUMMARY : undefined;
  const rows = lines.map(([label, text]) => `- **${label}:** ${asMarkdown(text)}\n`);
  // A summary that cannot be written must not change the run's verdict.
  if (path) await appendFile(path, `### ${asMarkdown(title)}\n\n${rows.join('')}\n`).catch(() => undefined);
}

/** Under GitHub Actions, writes a run's step summary and annotations. `file` is its recipe. */
export async function tellGitHub(delivery: Delivery, file?: string): Promise<void> {
  const { status, reason, healing, url } = delivery.report;
  const { headline, lines } = summaryOf(delivery);
  if (status !== 'complete') annotate('error', reason, file);
  if (healing.length > 0) annotate('warning', `The recipe was healed: ${healing.join('; ')}`, file);
  await addToStepSummary(
    `${file ?? url ?? 'Dowser'} · ${headline}`,
    status === 'complete' ? lines : [['Why', reason], ...lines],
  );
}
