import type { Ending } from '../model/evidence.ts';
import { doubt, evidence } from '../model/evidence.ts';
import type { JsonObject } from '../model/json.ts';
import { counted } from '../model/log.ts';
import type {} from '../model/secrets.ts';
import { Secrets } from '../model/secrets.ts';
import { sum } from '../model/statistics.ts';
import type { Recipe } from '../recipe/schema.ts';
import type { ChangeCounts } from '../state/history.ts';
import type { RunOptions } from './options/options.ts';
import type { Status, Verdict } from './verdict.ts';
import { verdict } from './verdict.ts';

export interface Problem {
  source: string;
  reason: string;
}

const MOST_PROBLEMS = 10_000;

/** What a run got, and how far that can be trusted. */
export interface Report extends Verdict {
  records: number;
  /** The site's own total. */
  expected: number | null;
  /** The run stopped early because a limit asked for that. */
  limited: boolean;
  url: string | null;
  source: Recipe['source'] | null;
  endpoint: string | null;
  paging: string | null;
  /** The filters in force: the verdict holds for this query. */
  scope: Record<string, string>;
  /** How to get what lies outside the scope: other places, years or categories. */
  advice: string | null;
  /** For a sweep: the verdict for each input, with how many of its records an earlier one had found. */
  inputs: { input: Record<string, string>; status: Status; records: number; repeats: number; reason: string }[] | null;
  /** Text that `want` can take to pick another list that was about as likely. */
  alternative: string | null;
  /** The sources or pages that could not be read, those that are gone, and those that were left out on purpose. */
  failures: Problem[];
  gone: Problem[];
  skipped: Problem[];
  /** For a crawl: how many pages gave records, were gone, were skipped, failed, and were not visited. */
  pages: Record<'taken' | 'gone' | 'skipped' | 'failed' | 'left', number> | null;
  /** For `extract`: the next page of a list that goes on. */
  next: string | null;
  /** The names of the first records' fields, as a table has them. */
  columns: string[];
  /** Examples of values that did not fit their type. */
  misfits: string[];
  /** The columns that the recipe's schema lacks, and those with a value that their type there does not hold. */
  schemaChanges: string[];
  requests: number;
  pagesRendered: number;
  /** The recipe no longer fitted and was learned again; what changed; or why that did not work. */
  healed: boolean;
  healing: string[];
  notHealed: string | null;
  /** When the unfinished run began that this one took up. */
  resumedFrom: string | null;
  /** For each child table, by the name that it is written under: how far its rows can be trusted. */
  tables: Record<string, TableReport> | null;
  /** Null without a changes file. With child tables, the counts are of all tables. */
  changes: ChangeCounts | null;
  /** How many changes met an alert, and the first of them. Null if no alert was looked for. */
  alerts: { count: number; changes: JsonObject[] } | null;
  /** How many answers came from a cache, and when the oldest was recorded. Null if none did. */
  cache: { answers: number; recordedAt: string | null } | null;
  ignoredRobots: string[];
  allowPrivate: boolean;
  startedAt: string;
  seconds: number;
}

export type TableReport = Verdict & Pick<Report, 'records' | 'source' | 'endpoint' | 'paging' | 'columns' | 'changes'>;

/** What a source or a stage has found out. */
export interface Facts extends Partial<Pick<Report, Stated>> {
  /** For a limited run: the count of records or pages that it stopped at, or the depth of a crawl. */
  cut?: number | 'depth';
  /** For `extract`: the `text` of every record is Markdown. */
  isMarkdown?: boolean;
  /** Evidence and doubts about rows that have been written. Unlike those about rows that are missing, they outlast a limit. */
  endings?: Ending[];
}

type Stated =
  | 'expected'
  | 'source'
  | 'endpoint'
  | 'paging'
  | 'scope'
  | 'advice'
  | 'inputs'
  | 'alternative'
  | 'failures'
  | 'gone'
  | 'skipped'
  | 'pages'
  | 'next'
  | 'misfits'
  | 'schemaChanges'
  | 'alerts'
  | 'cache'
  | 'requests'
  | 'healing'
  | 'notHealed'
  | 'changes';

/** What a run has used. */
export type Usage = Pick<Report, 'requests' | 'pagesRendered' | 'seconds'>;

type RunFacts = Usage &
  Pick<Report, 'url' | 'startedAt'> &
  Pick<RunOptions, 'ignoreRobots' | 'allowPrivate'> & { endings: Ending[]; hasList?: boolean };

interface TableFacts {
  name?: string;
  facts: Facts;
  count: number;
  columns: string[];
  endings?: Ending[];
  history?: { resumedFrom: number | undefined };
  all?: TableFacts[];
}

/** Lists grow, the first advice stands, and of anything else the latest word holds. */
export function withFacts(known: Facts, added: Facts): Facts {
  const all = { ...known, ...added, scope: { ...known.scope, ...added.scope }, advice: known.advice ?? added.advice };
  for (const list of ['failures', 'gone', 'skipped', 'misfits', 'schemaChanges', 'healing', 'endings'] as const)
    Object.assign(all, { [list]: added[list] ? [...new Set([known[list] ?? [], added[list]].flat())] : known[list] });
  return all;
}

/** Notes a page or a file that could not be read, is gone, or was left out. */
export function noteProblem(facts: Facts, list: 'failures' | 'gone' | 'skipped', source: string, reason: string): void {
  facts[list] ??= [];
  if (facts[list].length < MOST_PROBLEMS) facts[list].push({ source, reason });
}

function sumOfChanges(given: (ChangeCounts | null | undefined)[], key: string[] | null = null): ChangeCounts | null {
  const all = given.flatMap((changes) => changes ?? []);
  const total = (kind: 'added' | 'changed' | 'removed'): number => sum(all.map((changes) => changes[kind]));
  const baseline = all.find((changes) => changes.baseline)?.baseline ?? null;
  const counts = { added: total('added'), changed: total('changed'), removed: total('removed') };
  return all.length > 0 ? { firstRun: all.every(({ firstRun }) => firstRun), baseline, key, ...counts } : null;
}

/** The one place that makes a run's report. Learning may show late that a value is a secret, so all is masked here. */
export function reportOf(run: RunFacts, table: TableFacts, secrets: Secrets): Report {
  const { facts, count, columns, history } = table;
  const below = table.all?.slice(1) ?? [];
  const ofChild = (child: TableFacts): [string, TableReport] => {
    const { status, reason, evidence, doubts, records, source, endpoint, paging, columns, changes } = reportOf(
      { ...run, endings: child.endings ?? [], hasList: true },
      { name: child.name, facts: child.facts, count: child.count, columns: child.columns },
      secrets,
    );
    return [
      child.name as string,
      { status, reason, evidence, doubts, records, source, endpoint, paging, columns, changes },
    ];
  };
  const masked = (text: string | null | undefined): string | null => (text ? secrets.mask(text) : null);
  const problems = (list: Problem[] = []): Problem[] =>
    list.map(({ source, reason }) => ({ source: secrets.mask(source), reason: secrets.mask(reason) }));
  const endings = run.endings.map((one) => ({ ...one, reason: secrets.mask(one.reason) }));
  const { expected = null, healing = [] } = facts;
  const notHealed = masked(facts.notHealed);
  return {
    ...secrets.maskAll(verdict({ endings, records: count, expected, notHealed, hasList: run.hasList })),
    records: count,
    expected,
    limited: facts.cut !== undefined,
    url: masked(run.url),
    source: facts.source ?? null,
    endpoint: masked(facts.endpoint),
    paging: facts.paging ?? null,
    scope: Object.fromEntries(Object.entries(facts.scope ?? {}).map(([name, value]) => [name, secrets.mask(value)])),
    advice: masked(facts.advice),
    inputs: facts.inputs?.map((one) => ({ ...one, reason: secrets.mask(one.reason) })) ?? null,
    alternative: facts.alternative ?? null,
    failures: problems(facts.failures),
    gone: problems(facts.gone),
    skipped: problems(facts.skipped),
    pages: facts.pages ?? null,
    next: facts.next ?? null,
    columns,
    misfits: facts.misfits ?? [],
    schemaChanges: facts.schemaChanges ?? [],
    requests: facts.requests ?? run.requests,
    pagesRendered: run.pagesRendered,
    healed: healing.length > 0,
    healing: healing.map((change) => secrets.mask(change)),
    notHealed,
    resumedFrom: history?.resumedFrom === undefined ? null : new Date(history.resumedFrom).toISOString(),
    tables: below.length > 0 ? Object.fromEntries(below.map(ofChild)) : null,
    changes: sumOfChanges(
      [table, ...below].map((one) => one.facts.changes),
      facts.changes?.key,
    ),
    alerts: facts.alerts ?? null,
    cache: facts.cache ?? null,
    ignoredRobots: run.ignoreRobots ?? [],
    allowPrivate: run.allowPrivate ?? false,
    startedAt: run.startedAt,
    seconds: run.seconds,
  };
}

/** The report of a run that has read nothing. */
export function blankReport(endings: Ending[] = []): Report {
  const run = { url: null, startedAt: new Date().toISOString(), requests: 0, pagesRendered: 0, seconds: 0, endings };
  return reportOf(run, { facts: {}, count: 0, columns: [] }, new Secrets());
}

/** One report for the recipes that share a table, with each one's own under its name. */
export function reportOfTable(
  names: string[],
  reports: Map<string, Report>,
): Report & { recipes: Record<string, Report> } {
  const all = [...reports.values()];
  const sum = (of: (report: Report) => number | undefined): number =>
    all.reduce((total, one) => total + (of(one) ?? 0), 0);
  const short = names.filter((name) => reports.get(name)?.status !== 'complete');
  const records = sum((one) => (one.status === 'complete' ? one.records : 0));
  const ending =
    short.length > 0
      ? doubt('tasks', `${short.length} of ${counted(names.length, 'recipe')} fell short: ${short.join(', ')}`)
      : evidence('parts', `each of the ${counted(names.length, 'recipe')} was complete`);
  return {
    ...blankReport(),
    ...verdict({ endings: [ending], records }),
    records,
    limited: all.some(({ limited }) => limited),
    changes: sumOfChanges(all.map(({ changes }) => changes)),
    alerts: all.some(({ alerts }) => alerts) ? { count: sum(({ alerts }) => alerts?.count), changes: [] } : null,
    requests: sum(({ requests }) => requests),
    pagesRendered: sum(({ pagesRendered }) => pagesRendered),
    startedAt: all[0]?.startedAt ?? new Date().toISOString(),
    seconds: Math.round(sum(({ seconds }) => seconds) * 10) / 10,
    recipes: Object.fromEntries(reports),
  };
}
