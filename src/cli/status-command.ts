// `dowser status`: each job's recent runs, as a table, as JSON or as a page.

import { UsageError } from '../model/errors.ts';
import { FileDestination } from '../output/destination.ts';
import { html, type Markup } from '../output/markup.ts';
import { asMarkdown, printable } from '../output/printable.ts';
import { type JobStatus, jobsIn, type PastRun } from '../state/runs.ts';
import { show } from './carry-out.ts';
import type { Flags } from './flags.ts';
import { appendToStepSummary } from './github.ts';
import { changesInBrief, verdictOf } from './summary.ts';
import { markdownTable, textTable } from './text-table.ts';

const HEADER = ['Job', 'Last run (UTC)', 'Verdict', 'Records', 'Time', 'Changes', 'Recent runs'];
const NO_RUNS = 'The state has no history yet. Each run from now on adds to it.';
const MOST_MARKS = 14;
const BAR = 6;
const CHART_HEIGHT = 32;

const timeOf = ({ startedAt }: PastRun): string => startedAt.slice(0, 16).replace('T', ' ');
const markOf = ({ status, healing }: PastRun): string =>
  status === 'complete' ? (healing.length > 0 ? 'h' : '.') : 'X';

function cellsOf({ name, runs }: JobStatus): string[] {
  const last = runs[0] as PastRun;
  const marks = runs.slice(0, MOST_MARKS).map(markOf).reverse().join('');
  return [
    name,
    timeOf(last),
    verdictOf(last),
    `${last.records}`,
    `${last.seconds} s`,
    changesInBrief(last.changes, last.alerts),
    marks,
  ];
}

/** The last doubt and the last healing of a job, if it has had any. */
function notesOf({ runs }: JobStatus): string[] {
  const doubted = runs.find(({ doubt }) => doubt !== null);
  const healed = runs.find(({ healing }) => healing.length > 0);
  return [
    doubted ? `${verdictOf(doubted)} on ${timeOf(doubted)}: ${doubted.doubt}` : [],
    healed ? `Healed on ${timeOf(healed)}: ${healed.healing.join('; ')}` : [],
  ].flat();
}

/** A bar for each run's count, the latest on the right. */
function chartOf(runs: PastRun[]): Markup {
  const most = Math.max(1, ...runs.map(({ records }) => records));
  const bars = runs.toReversed().map((run, at) => {
    const height = Math.max(3, Math.round((run.records / most) * CHART_HEIGHT));
    const title = `${timeOf(run)}: ${verdictOf(run)}, ${run.records}`;
    return html`<rect class="${run.status}" x="${at * BAR}" y="${CHART_HEIGHT - height}" width="${BAR - 1}" height="${height}"><title>${title}</title></rect>`;
  });
  const label = `Records, from ${runs.at(-1)?.records} to ${runs[0]?.records}`;
  return html`<svg role="img" aria-label="${label}" width="${runs.length * BAR}" height="${CHART_HEIGHT}">${bars}</svg>`;
}

function pageOf(jobs: JobStatus[]): string {
  const rowsOf = (job: JobStatus): Markup => {
    const cells = cellsOf(job)
      .slice(0, -1)
      .map((cell) => html`<td>${printable(cell)}</td>`);
    const notes = notesOf(job).map(
      (note) => html`<tr><td class="note" colspan="${HEADER.length}">${printable(note)}</td></tr>`,
    );
    return html`<tbody class="${job.runs[0]?.status}"><tr>${cells}<td>${chartOf(job.runs)}</td></tr>${notes}</tbody>\n`;
  };
  const healthy = jobs.filter(({ runs }) => runs[0]?.status === 'complete').length;
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="content-security-policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Dowser status</title>
<style>
:root { color-scheme: light dark; --bad: #d9480f; --line: #8884 }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; width: 100% }
th, td { padding: .4rem .8rem .4rem 0; text-align: left }
td:first-child { overflow-wrap: anywhere }
tbody { border-top: 1px solid var(--line) }
tbody:not(.complete) td:nth-child(3) { color: var(--bad); font-weight: 600 }
.note { padding-top: 0; font-size: 13px; opacity: .75 }
svg { display: block } rect { fill: var(--bad) } rect.complete { fill: #4c8fb8 }
</style>
<h1>Dowser status</h1>
<p>${jobs.length > 0 ? `The last run was complete for ${healthy} of ${jobs.length} jobs.` : NO_RUNS}</p>
<div style="overflow-x: auto"><table><thead><tr>${HEADER.map((name) => html`<th>${name}</th>`)}</tr></thead>
${jobs.map(rowsOf)}</table></div>
`.text;
}

export async function statusCommand({ state, json, html: path }: Flags): Promise<void> {
  if (state === undefined) throw new UsageError('status reads a state; add --state with the folder that the runs use.');
  const jobs = jobsIn(state);
  const rows = [HEADER, ...jobs.map(cellsOf)];
  const notes = jobs.flatMap((job) => notesOf(job).map((note) => `${job.name}: ${note}`));
  const legend = 'Recent runs, the latest last: . complete, h healed, X not complete.';
  const lines = jobs.length > 0 ? [...textTable(rows), '', legend, ...notes.map((note) => printable(note))] : [NO_RUNS];
  if (path !== undefined) await FileDestination.replace(path, pageOf(jobs));
  if (path !== '-') await show(`${json ? printable(JSON.stringify({ jobs }, null, 2), '\n') : lines.join('\n')}\n`);
  const listed = notes.map((note) => `- ${asMarkdown(note)}\n`).join('');
  if (jobs.length > 0) await appendToStepSummary(`### Status\n\n${markdownTable(rows)}\n${legend}\n\n${listed}\n`);
}
