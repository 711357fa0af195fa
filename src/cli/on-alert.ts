// Hands a run's alerts to the user's command. They hold a site's text, so they go to its standard input and nowhere else.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { DowserError } from '../model/errors.ts';
import type { JsonObject } from '../model/json.ts';
import { jsonLine } from '../output/formats.ts';

/** `job` is the recipe's name or the page. What the command prints goes to stderr, as stdout may have the records. */
export async function handAlerts(command: string, alerts: JsonObject[], job: string | null): Promise<void> {
  const child = spawn(command, { shell: true, stdio: ['pipe', 2, 2] });
  // A command need not read them all.
  child.stdin?.on('error', () => undefined).end(alerts.map((alert) => `${jsonLine({ job, ...alert })}\n`).join(''));
  const [code, signal] = await once(child, 'close');
  if (code !== 0)
    throw new DowserError(
      `The records are written, but the command of --on-alert ended with ${signal ?? `exit ${code}`}. The next run will not repeat these alerts; the report and the digest have them.`,
    );
}
