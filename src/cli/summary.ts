import { counted } from '../model/log.ts';
import type { Delivery } from '../run/delivery/keep-records.ts';
import { pagingInWords, SOURCES, scopeInWords } from '../run/plain-words.ts';
import type { PastRun } from '../state/runs.ts';

const MOST_NAMED = 20;

const named = (columns: string[]): string =>
  columns.slice(0, MOST_NAMED).join(', ') +
  (columns.length > MOST_NAMED ? `, and ${columns.length - MOST_NAMED} more` : '');

export const verdictOf = ({ status, limited }: { status: string; limited: boolean }): string =>
  limited ? 'Stopped' : status.charAt(0).toUpperCase() + status.slice(1);

/** For a table's cell: added, changed and removed. */
export function changesInBrief(changes: PastRun['changes'], alerts = 0): string {
  const counts = changes ? `+${changes.added} ~${changes.changed} -${changes.removed}` : '';
  return alerts > 0 ? `${counts}, ${counted(alerts, 'alert')}` : counts;
}

function ageOf(recordedAt: string | null): string {
  const minutes = Math.floor((Date.now() - Date.parse(recordedAt ?? '')) / 60_000);
  const [count, unit] =
    minutes < 120 ? [minutes, 'minute'] : minutes < 2880 ? [minutes / 60, 'hour'] : [minutes / 1440, 'day'];
  return minutes >= 0 ? `, which is ${counted(Math.floor(count), unit)} old` : '';
}

/** How a run went: a headline, then labelled lines. */
export function summaryOf({ report, recipe, outputFile, tableFiles, recipeFile }: Delivery): {
  headline: string;
  lines: [string, string][];
} {
  const count =
    report.expected !== null && report.expected !== report.records
      ? `${report.records} of ${report.expected} records`
      : counted(report.records, 'record');
  const { changes } = report;

  const lines: [string, string | null | undefined][] = [
    ['Source', report.source && report.endpoint && `${SOURCES[report.source]}, ${report.endpoint}`],
    ['Paging', recipe && 'source' in recipe ? pagingInWords(recipe) : undefined],
    ['Scope', scopeInWords(report)],
    ['Columns', named(report.columns)],
    ...Object.entries(report.tables ?? {}).map(([name, { records, columns }]): [string, string] => {
      const file = tableFiles?.[name];
      return [
        'Table',
        `${name}: ${counted(records, 'row')}${file && file !== outputFile ? ` in ${file}` : ''}${records > 0 ? `, with ${named(columns)}` : ''}`,
      ];
    }),
    ['Why', report.status === 'complete' ? report.reason : undefined],
    [
      'Healed',
      [
        ...new Set(report.healing.map((change) => (/\/\/|\[|@/.test(change) ? change.replace(/: .*/s, '') : change))),
      ].join('; '),
    ],
    [
      'Changes',
      changes &&
        (changes.firstRun
          ? `This is a first run, so all ${changes.added} count as added.`
          : `${changes.added} added, ${changes.changed} changed, ${changes.removed} removed.`),
    ],
    ['Alerts', report.alerts?.count ? `${counted(report.alerts.count, 'change')} met an alert.` : undefined],
    [
      'Cache',
      report.cache &&
        `${counted(report.cache.answers, 'answer')} came from the cache${ageOf(report.cache.recordedAt)}.`,
    ],
    ['Records', outputFile],
    ['Recipe', recipeFile],
  ];
  return {
    headline: `${verdictOf(report)}: ${count} in ${report.seconds} s, with ${counted(report.requests, 'request')}`,
    lines: lines.filter((line): line is [string, string] => Boolean(line[1])),
  };
}
