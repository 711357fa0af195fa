import { describePaging, scopeOf } from '../harvest/query.ts';
import { doubt, evidence } from '../model/evidence.ts';
import type { Log } from '../model/log.ts';
import { counted } from '../model/log.ts';
import { wordsOf } from '../model/names.ts';
import { nameOf } from '../model/observation.ts';
import { labelOf } from '../model/request-tree.ts';
import type { Secrets } from '../model/secrets.ts';
import { LATITUDE } from '../model/words/field-names.ts';
import { isPageName, PLAIN_OFFSET } from '../model/words/position-names.ts';
import { OF_THE_CLIENT, PLACE_NAME } from '../model/words/request-names.ts';
import { placeOf } from '../recipe/inputs.ts';
import type { Recipe } from '../recipe/schema.ts';
import { requestOf } from '../recipe/values.ts';
import type { ChangeCounts } from '../state/history.ts';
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
  requests: number;
  pagesRendered: number;
  /** The recipe no longer fitted and was learned again; what changed; or why that did not work. */
  healed: boolean;
  healing: string[];
  notHealed: string | null;
  /** When the unfinished run began that this one took up. */
  resumedFrom: string | null;
  /** Null without a changes file. */
  changes: ChangeCounts | null;
  ignoredRobots: string[];
  allowPrivate: boolean;
  startedAt: string;
  seconds: number;
}

export function blankReport(): Report {
  return {
    ...verdict({ endings: [], records: 0 }),
    records: 0,
    expected: null,
    limited: false,
    url: null,
    source: null,
    endpoint: null,
    paging: null,
    scope: {},
    advice: null,
    inputs: null,
    alternative: null,
    failures: [],
    gone: [],
    skipped: [],
    pages: null,
    next: null,
    columns: [],
    misfits: [],
    requests: 0,
    pagesRendered: 0,
    healed: false,
    healing: [],
    notHealed: null,
    resumedFrom: null,
    changes: null,
    ignoredRobots: [],
    allowPrivate: false,
    startedAt: new Date().toISOString(),
    seconds: 0,
  };
}

interface Reporter {
  report: Report;
  secrets: Secrets;
  log: Log;
}

export function noteProblem(
  { report, secrets }: Reporter,
  list: 'failures' | 'gone' | 'skipped',
  source: string,
  reason: string,
): void {
  if (report[list].length < MOST_PROBLEMS)
    report[list].push({ source: secrets.mask(source), reason: secrets.mask(reason) });
}

export function noteHealing({ report, secrets, log }: Reporter, changes: string[] = []): void {
  for (const change of changes.map((one) => secrets.mask(one)).filter((one) => !report.healing.includes(one))) {
    log.warn(`Healed ${change}`);
    report.healing.push(change);
    report.healed = true;
  }
}

function adviceFor(scope: Record<string, string>, { each, area, page }: Recipe): string | null {
  const names = Object.keys(scope);
  const hasPoint = names.some(
    (name) => LATITUDE.test(wordsOf(name)) || /\b(?:bbox|bounds|north|ymin|latlng|ll)\b/.test(wordsOf(name)),
  );
  const isNear =
    hasPoint || names.some((name) => /\b(?:zip|zipcode|post ?code|postal|plz|near|radius)\b/.test(wordsOf(name)));
  if (!isNear || each || area) return null;
  const place = [...new URL(page).searchParams.keys(), ...names].find((name) => PLACE_NAME.test(wordsOf(name)));
  const ways = [
    hasPoint && '--area WEST,SOUTH,EAST,NORTH to cover a region',
    (place || !hasPoint) && `--each ${place ?? 'NAME'}=FILE to sweep a list of places`,
  ];
  return `This is only what the site gives for one place. For the rest, add ${ways.filter(Boolean).join(', or ')}.`;
}

/** The part of a report that the recipe decides. */
/** Nobody chooses a list's first position, what a client says of itself, or the other queries of a batch. */
function isChosen(name: string, { records }: Recipe): boolean {
  const [own, member] = [
    /\[(\d+)\]/.exec(records.path ?? '')?.[1],
    /^(?:requests\.|queries\.|searches\.)?(\d+)\./.exec(name)?.[1],
  ];
  const label = wordsOf(name.split('.').at(-1) ?? '');
  return (
    !isPageName(label) && !PLAIN_OFFSET.test(label) && !OF_THE_CLIENT.test(label) && (!own || !member || own === member)
  );
}

export function describeRecipe(
  recipe: Recipe,
  secrets: Secrets,
): Pick<Report, 'source' | 'endpoint' | 'paging' | 'scope' | 'advice'> {
  const { each = {}, inputs = {}, area } = recipe;
  const swept = [
    ...Object.entries(inputs).flatMap(([name, bindings]) =>
      name in each || '_url' in each ? bindings.map(placeOf) : [],
    ),
    ...Object.keys(area?.set ?? {}),
  ];
  const own = Object.entries(
    scopeOf(
      recipe,
      swept.map((at) => at.replace(/^page\./, '')),
    ),
  ).flatMap(([name, value]) => (isChosen(name, recipe) ? [[name, secrets.maskValue(labelOf(name), value)]] : []));
  const ranges = Object.entries(each).map(([name, values]) => [name, `(${counted(new Set(values).size, 'value')})`]);
  const scope = Object.fromEntries([...ranges, ...(area ? [['area', area.bounds.join()]] : []), ...own]);
  return {
    source: recipe.source,
    endpoint: secrets.mask(nameOf(requestOf(recipe))),
    paging: describePaging(recipe),
    scope,
    advice: adviceFor(scope, recipe),
  };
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
      ? doubt(
          'tasks',
          `${short.length} of ${counted(names.length, 'recipe')} did not come out whole: ${short.join(', ')}`,
        )
      : evidence('parts', `each of the ${counted(names.length, 'recipe')} came out whole`);
  const changes = all.some((one) => one.changes) && {
    firstRun: all.every((one) => one.changes?.firstRun !== false),
    baseline: all.find((one) => one.changes?.baseline)?.changes?.baseline ?? null,
    key: null,
    added: sum((one) => one.changes?.added),
    changed: sum((one) => one.changes?.changed),
    removed: sum((one) => one.changes?.removed),
  };
  return {
    ...blankReport(),
    ...verdict({ endings: [ending], records }),
    records,
    limited: all.some(({ limited }) => limited),
    changes: changes || null,
    requests: sum(({ requests }) => requests),
    pagesRendered: sum(({ pagesRendered }) => pagesRendered),
    startedAt: all[0]?.startedAt ?? new Date().toISOString(),
    seconds: Math.round(sum(({ seconds }) => seconds) * 10) / 10,
    recipes: Object.fromEntries(reports),
  };
}
