import { test as base } from '@playwright/test';
import { IncompleteError, type Run, stringifyJson } from 'dowser';
import { TAG } from '../../fixtures/plants.ts';
import { type Live, type Site, serve } from '../../fixtures/server.ts';

/** Gives tests `start(site)`, which serves a site until the test ends. */
export const test = base.extend<{ start: (site: Site) => Promise<Live> }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  async start({}, use) {
    const started: Live[] = [];
    await use(async (site) => started[started.push(await serve(site)) - 1]);
    for (const live of started) live.close();
  },
});

/** All that a run yields, whether or not it is complete. */
export async function drain(run: Run) {
  const records = [];
  try {
    for await (const record of run) records.push(record);
  } catch (error) {
    if (!(error instanceof IncompleteError)) throw error;
    if (error.message.includes('unexpected fault')) throw error.cause;
  }
  const lines = records.map(stringifyJson);
  return { records, lines, tags: lines.map((line) => [...new Set(line.match(TAG))].join()), report: run.report };
}

export const tagsOf = (list: { name: string }[]) => list.map(({ name }) => `${name.match(TAG) ?? ''}`);

export function logInto(lines: string[]) {
  const note = (message: string) => lines.push(message);
  return { debug: note, info: note, warn: note };
}
