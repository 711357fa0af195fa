import { amountOf, factsAbout, listNameOf, shortNameOf } from '../discover/facts.ts';
import type { ApiMap, EndpointSummary } from '../discover/map.ts';
import { stringifyJson } from '../model/json.ts';
import { counted } from '../model/log.ts';
import { printable } from '../output/printable.ts';

const MOST_FACTS = 8;
const SCREEN = 23;

/** The map as it fits a terminal of 24 lines. */
export function viewOf(map: ApiMap, columns: number): string {
  const { endpoints, list, unseen, downloads, analytics, traffic } = map;
  const titleOf = (one: EndpointSummary): string =>
    `${`${one.number}`.padStart(2)}  ${one.method} ${shortNameOf(one, map.url)}`;
  const [best] = endpoints;
  const main = list ? { ...list, records: list } : best;
  const sample = main?.records?.samples[0];
  const facts = [
    ...(main ? factsAbout(main) : []).slice(0, MOST_FACTS),
    ...(sample ? [['Sample', stringifyJson(sample)]] : []),
  ];
  const top = main
    ? [
        '',
        list ? `    ${listNameOf(map)}` : titleOf(best as EndpointSummary),
        ...facts.map(([label = '', text]) => `    ${label.padEnd(11)}${text}`),
      ]
    : [];
  const some = (label: string, urls: string[]): string | false =>
    urls.length > 0 &&
    `${label} (${urls.length}): ${urls.map((url) => url.replace(`${new URL(map.url).origin}/`, '/')).join(', ')}`;
  const assets = traffic.filter(({ kind }) => kind === 'asset').length;
  const foot = [
    '',
    some(
      'Unseen, named in scripts',
      unseen.map(({ url }) => url),
    ),
    some(
      'Downloads and feeds',
      downloads.map(({ url }) => url),
    ),
    `Set apart: ${counted(analytics.length, 'analytics endpoint')}, ${counted(assets, 'asset')}. --json or --html shows everything.`,
  ].filter((line) => line !== false);
  const others = endpoints.slice(list ? 0 : 1).map((one) => {
    const about =
      one.status === null ? one.robots : [amountOf(one.records), one.feeds?.part].filter(Boolean).join(', feeds ');
    return `${titleOf(one)}: ${about}`;
  });
  const summary = map.summary.match(new RegExp(`\\S.{0,${columns - 2}}(?=\\s|$)|\\S+`, 'g')) ?? [];
  const room = Math.max(1, SCREEN - summary.length - top.length - foot.length - 2);
  const fitting =
    others.length > room ? [...others.slice(0, room - 1), `    … and ${others.length - room + 1} more`] : others;
  const lines = [...summary, ...top, ...fitting, ...foot].map((line) => printable(line));
  const cut = lines.map((line) => (line.length > columns ? `${line.slice(0, columns - 1)}…` : line));
  return `${[...cut, ...(map.command ? ['', printable(map.command)] : [])].join('\n')}\n`;
}
