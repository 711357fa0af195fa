import { counted } from '../model/log.ts';
import type { Delivery } from '../run/deliver.ts';

const SOURCES = { api: "the site's API", embedded: 'state embedded in the page', dom: "the page's HTML" };

/** How a run went: a headline, then labelled lines. */
export function summaryOf({ report, outputFile, recipeFile }: Delivery): {
  headline: string;
  lines: [string, string][];
} {
  const count =
    report.expected !== null && report.expected !== report.records
      ? `${report.records} of ${report.expected} records`
      : counted(report.records, 'record');
  const verdict = report.limited ? 'Stopped' : report.status.charAt(0).toUpperCase() + report.status.slice(1);
  const { changes } = report;
  const scope = Object.entries(report.scope).map(([name, value]) => `${name}=${value}`);
  const lines: [string, string | null | undefined][] = [
    ['Source', report.source && report.endpoint && `${SOURCES[report.source]}, ${report.endpoint}`],
    ['Paging', report.paging],
    ['Scope', scope.slice(0, 8).join(', ') + (scope.length > 8 ? ', …' : '')],
    ['Why', report.status === 'complete' ? report.reason : undefined],
    ['Healed', report.healing.join('; ')],
    [
      'Changes',
      changes &&
        (changes.firstRun
          ? `This is a first run, so all ${changes.added} count as added.`
          : `${changes.added} added, ${changes.changed} changed, ${changes.removed} removed.`),
    ],
    ['Records', outputFile],
    ['Recipe', recipeFile],
  ];
  return {
    headline: `${verdict}: ${count} in ${report.seconds} s, with ${counted(report.requests, 'request')}`,
    lines: lines.filter((line): line is [string, string] => Boolean(line[1])),
  };
}
