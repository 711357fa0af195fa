import { hash } from 'node:crypto';
import { LATITUDE } from '../model/geo.ts';
import { asText } from '../model/json.ts';
import { counted } from '../model/log.ts';
import { SIZE_NAME, wordsOf } from '../model/names.ts';
import { getRequest, nameOf } from '../model/observation.ts';
import { isWithin, keysOf, labelOf, leavesOf } from '../model/request-tree.ts';
import { holdsSecret, isSecretName } from '../model/secret-names.ts';
import type { Secrets } from '../model/secrets.ts';
import { managedPlaces } from '../network-sniffer/paging/filters.ts';
import { placeOf } from '../recipe/inputs.ts';
import type { Recipe } from '../recipe/schema.ts';
import { requestOf } from '../recipe/values.ts';

export type Status = 'complete' | 'partial' | 'refused' | 'failed';

export interface Problem {
  source: string;
  reason: string;
}

const MOST_PROBLEMS = 10_000;

/** What a run got, and how far that can be trusted. */
export interface Report {
  status: Status;
  /** The evidence for the end of the list, or the cause of the shortfall. */
  reason: string;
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
  /** How to get what lies outside the scope, where that is a place. */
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
  /** With a changes file: what the records were compared with, by which key, and what was found. */
  changes: {
    firstRun: boolean;
    baseline: 'state' | 'output' | null;
    key: string[] | null;
    added: number;
    changed: number;
    removed: number;
  } | null;
  ignoredRobots: string[];
  allowPrivate: boolean;
  startedAt: string;
  seconds: number;
}

export function blankReport(): Report {
  return {
    status: 'failed',
    reason: 'The run has not finished.',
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

export function noteProblem(
  report: Report,
  list: 'failures' | 'gone' | 'skipped',
  source: string,
  reason: string,
  secrets: Secrets,
): void {
  if (report[list].length < MOST_PROBLEMS)
    report[list].push({ source: secrets.mask(source), reason: secrets.mask(reason) });
}

export function describePaging({ paging }: Recipe): string {
  const rules = (paging?.set ?? []).map((rule) => {
    if ('from' in rule) return `${rule.at} is copied from ${rule.from}`;
    return rule.step === 'records'
      ? `${rule.at} advances by the records received`
      : `${rule.at} counts up by ${rule.step}`;
  });
  const ways = [
    ...rules,
    paging?.next && `the next address is at ${paging.next}`,
    paging?.link !== undefined && `the "${paging.link}" link is followed`,
    paging?.press && `the browser presses "${paging.press}"`,
    paging?.ids && `${paging.ids.at} takes the ids in batches`,
    paging?.scroll && 'the browser scrolls',
  ].filter(Boolean);
  if (ways.length === 0) return 'one page';
  return [...ways, paging?.size && `${paging.size} records a page`].filter(Boolean).join(', ');
}

const LONGEST_FILTER = 120;
const NO_FILTER = /^(?:operation name|query id|sha256 hash|version|callback|format|f|fields?|out fields|draw)$/;

export function scopeOf(recipe: Recipe, except: string[] = []): Record<string, string> {
  const { paging } = recipe;
  const others = [...managedPlaces(recipe), ...except, 'path'];
  const request =
    recipe.source === 'api' ? requestOf(recipe) : getRequest(recipe.browser ? recipe.page : requestOf(recipe).url);
  const filters = leavesOf(request).filter(({ at, value }) => {
    const [name, text] = [wordsOf(labelOf(at)), asText(value ?? '')];
    const isPlumbing =
      NO_FILTER.test(name) ||
      (isSecretName(name) && holdsSecret(name, text)) ||
      (SIZE_NAME.test(name) && text === `${paging?.size}`) ||
      /^body\.columns/.test(at);
    return (
      text !== '' &&
      text.length <= LONGEST_FILTER &&
      !text.includes('{') &&
      !isPlumbing &&
      !others.some((place) => isWithin(at, place))
    );
  });
  return Object.fromEntries(filters.map(({ at, value }) => [keysOf(at).slice(1).join('.') || at, asText(value)]));
}

/** Changes when the user edits a recipe's filters, after which its fingerprint is that of another list. */
export function queryPrintOf(recipe: Recipe): string {
  return hash('sha1', JSON.stringify(Object.entries(scopeOf(recipe)).sort()), 'base64url').slice(0, 8);
}

const POSTCODE = /\b(?:zip|zipcode|post ?code|postal|plz|near|address|city|town)\b/;

function adviceFor(scope: Record<string, string>, { each, area, page }: Recipe): string | null {
  const names = Object.keys(scope);
  const hasPoint = names.some(
    (name) => LATITUDE.test(wordsOf(name)) || /\b(?:bbox|bounds|north|ymin|latlng|ll)\b/.test(wordsOf(name)),
  );
  const isNear =
    hasPoint || names.some((name) => /\b(?:zip|zipcode|post ?code|postal|plz|near|radius)\b/.test(wordsOf(name)));
  if (!isNear || each || area) return null;
  const place = [...new URL(page).searchParams.keys(), ...names].find((name) => POSTCODE.test(wordsOf(name)));
  const ways = [
    hasPoint && '--area WEST,SOUTH,EAST,NORTH to cover a region',
    (place || !hasPoint) && `--each ${place ?? 'NAME'}=FILE to sweep a list of places`,
  ];
  return `This is only what the site gives for one place. For the rest, add ${ways.filter(Boolean).join(', or ')}.`;
}

/** The part of a report that the recipe decides. */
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
  ).map(([name, value]) => [name, secrets.maskValue(labelOf(name), value)]);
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
