// What a preview says, in the terminal and on its page alike.

import { counted } from '../../model/log.ts';
import { SOURCES, scopeInWords } from '../../run/plain-words.ts';
import type { Estimate } from './estimate.ts';
import type { Preview } from './preview.ts';

export type PreviewFacts = Omit<Preview, 'html'>;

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
    pages: `About ${count} or more, by its page numbers`,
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
}: PreviewFacts): [label: string, text: string][] {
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
