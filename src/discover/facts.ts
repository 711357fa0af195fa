import { counted } from '../model/log.ts';
import type { ApiMap, EndpointSummary, RecordsSummary } from './map.ts';

export function amountOf(records: RecordsSummary | null): string {
  if (!records) return 'no records';
  return records.total !== null && records.total !== records.count
    ? `${records.count} of ${records.total} records`
    : counted(records.count, 'record');
}

export function listNameOf({ source }: ApiMap): string {
  return source === 'dom' ? "The page's HTML" : 'State embedded in the page';
}

/** An endpoint's path, with its host where that is not the page's. */
export function shortNameOf({ template, operation }: EndpointSummary, pageUrl: string): string {
  const { origin } = new URL(pageUrl);
  const path = template.startsWith(`${origin}/`) ? template.slice(origin.length) : template.replace(/^\w+:\/\//, '');
  return operation ? `${path} ${operation}` : path;
}

/** What is known of an endpoint or a list, as labelled sentences. */
export function factsAbout({
  feeds,
  records,
  paging,
  credentials,
  robots,
  minimal,
}: Partial<EndpointSummary>): [string, string][] {
  const needed = credentials?.filter((one) => one.needed !== false) ?? [];
  const facts: [string, string | null | undefined][] = [
    ['Feeds', feeds?.part],
    ['Evidence', feeds?.evidence],
    ['Records', records ? `${amountOf(records)} seen at ${records.path}` : 'none seen'],
    ['Paging', paging ? `${paging.proved ? 'proved' : 'not proved'}: ${paging.description}` : records && 'none seen'],
    ['Position', paging?.position.join(', ')],
    [
      'Page size',
      paging?.size && `${paging.size}${paging.largestSize ? `; the server also takes ${paging.largestSize}` : ''}`,
    ],
    ...needed.map(({ at, from, needed: isSure }): [string, string] => [
      isSure ? 'Needs' : 'Sends',
      `${at}, from: ${from}`,
    ]),
    ['Needs', credentials && needed.length === 0 ? 'no credentials' : undefined],
    ['Can omit', minimal?.dropped.join(', ')],
    ['robots.txt', robots],
  ];
  return facts.filter((fact): fact is [string, string] => Boolean(fact[1]));
}
