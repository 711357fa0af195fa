// What a preview says, in the terminal and on its page alike.

import type { JsonObject } from '../../model/json.ts';
import { counted } from '../../model/log.ts';
import type { Box } from '../../model/observation.ts';
import { SOURCES, scopeInWords } from '../../run/plain-words.ts';
import type { Report } from '../../run/report.ts';
import type { Estimate } from './estimate.ts';
import type { PreviewColumn } from './preview-columns.ts';

const MOST_PARTS = 8;

function durationOf(seconds: number): string {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

function expectationOf({ total, basis, seconds, secondsEach }: Estimate): string {
  if (total === null)
    return `The site states no total. Each further page takes about ${Number(secondsEach.toFixed(2))} s.`;
  const count = counted(total, 'record');
  const amount = {
    read: `${count}, all read`,
    stated: `${count}, by the site's count`,
    pages: `About ${count}, by the page numbers that it shows`,
  };
  return `${amount[basis ?? 'read']}${seconds === null ? '' : `, in about ${durationOf(seconds)}`}.`;
}

export function factsOf({
  report,
  paging,
  estimate,
  parts,
  mapping,
  command,
}: Omit<Preview, 'title' | 'lists' | 'html'>): [label: string, text: string][] {
  const ofParts = parts.map(({ name, shown, all, option }): [string, string] => {
    const labels = all.slice(0, MOST_PARTS).join(', ') + (all.length > MOST_PARTS ? ', …' : '');
    return [
      'Parts',
      `${name}: ${labels}. ${option ? `Only "${shown}" is taken; ${option} takes them all.` : 'All are taken.'}`,
    ];
  });
  const variables = [...new Set(command.match(/(?<="\$\{)DOWSER_\w+/g))];
  const facts: [string, string | null | false][] = [
    ['Source', report.source && [SOURCES[report.source], report.endpoint].filter(Boolean).join(', ')],
    ['Paging', paging],
    ['Scope', scopeInWords(report)],
    ['Expected', expectationOf(estimate)],
    ...ofParts,
    ...Object.entries(mapping ?? {}).map(([name, source]): [string, string] => ['Field', `${name} ← ${source}`]),
    ['Advice', !parts.some(({ option }) => option) && report.advice],
    ['Healed', report.healed && 'The recipe no longer fitted, and was learned again.'],
    ...report.doubts.map(({ reason }): [string, string] => ['Doubt', reason]),
    ['Secrets', variables.length > 0 && `Set ${variables.join(' and ')} before you run the command.`],
  ];
  return facts.filter((fact): fact is [string, string] => Boolean(fact[1]));
}

export interface PreviewList {
  /** The heading that it stands under. */
  name: string | null;
  /** The options that pick it, as words for a shell. */
  options: string;
  /** For another list than a run would take: the `want` that picks it. */
  want: string[] | null;
  /** How many records were read of it, and the first of them. */
  records: number;
  rows: JsonObject[];
  columns: PreviewColumn[];
  box: Box | null;
}

export interface Preview {
  title: string;
  /** Of the run as far as it went. */
  report: Report;
  paging: string | null;
  estimate: Estimate;
  /** The one that a run would take comes first. */
  lists: PreviewList[];
  /** The child tables, as far as the first records have them. */
  tables: Pick<PreviewList, 'name' | 'records' | 'rows' | 'columns'>[];
  /** The letters, ranges, years or categories beside it. `option` takes those that a run would leave. */
  parts: { name: string; shown: string | null; all: string[]; option: string | null }[];
  /** For a `kind`: the expression that gives each standard field. */
  mapping: Record<string, string> | null;
  /** The command for a run, without any list's options. */
  command: string;
  html(): string;
}
