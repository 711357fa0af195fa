// Which options each function of the library takes. A misspelt one would otherwise change nothing, and say nothing.

import { UsageError } from '../model/errors.ts';

/** One object of these may be given to every function that reaches a site. */
const ACCESS = [
  'delay',
  'concurrency',
  'retryFor',
  'contact',
  'userAgent',
  'headers',
  'ignoreRobots',
  'allowPrivate',
  'encoding',
  'resolver',
  'paceStore',
  'clock',
  'browser',
  'sandbox',
  'headed',
  'storageState',
  'signal',
  'log',
] as const;
const SHAPE = ['columns', 'types', 'keep', 'explode', 'ignoreCase', 'literal'] as const;
const SELECTION = ['xpath', 'css', 'table', 'path', 'regex', 'fields', 'kind', 'namespaces', 'orBlank'] as const;
const PARSING = ['type', 'encoding', 'baseUrl'] as const;
const WRITING = ['limit', 'lat', 'lon', 'key', 'ignore', 'transform', 'onProgress'] as const;
const JOB = [
  ...ACCESS,
  ...SHAPE,
  ...WRITING,
  'since',
  'newOnly',
  'child',
  'download',
  'files',
  'state',
  'maxTime',
  'acceptCount',
  'accept',
  'heal',
  'reuseDetails',
  'allDetails',
  'queue',
  'debugDir',
  'onPage',
] as const;
const SWEEP = ['each', 'perInput'] as const;
const SCRAPE = [
  ...JOB,
  ...SWEEP,
  ...SELECTION,
  'want',
  'next',
  'steps',
  'details',
  'detailFields',
  'detailRows',
  'one',
  'allParts',
  'endpoint',
  'area',
] as const;

const NAMES = {
  scrape: SCRAPE,
  recipesFor: SCRAPE,
  run: [...JOB, ...SWEEP, 'inputs'],
  crawl: [
    ...JOB,
    ...SELECTION,
    'match',
    'include',
    'exclude',
    'hosts',
    'depth',
    'maxPages',
    'sitemaps',
    'robotsSitemaps',
  ],
  extract: [
    ...ACCESS,
    ...SHAPE,
    ...SELECTION,
    ...PARSING,
    ...WRITING,
    'want',
    'one',
    'accept',
    'response',
    'followRedirects',
    'acceptCount',
  ],
  preview: [...SCRAPE, 'inputs', 'file', 'picture'],
  discover: [...SCRAPE, 'until'],
  login: [...SCRAPE, 'until'],
  work: [...ACCESS, 'origin', 'once'],
  fetchDocument: [...ACCESS, ...PARSING, 'followRedirects'],
  parse: PARSING,
  readDocument: PARSING,
  deliver: [
    'output',
    'format',
    'append',
    'lat',
    'lon',
    'report',
    'saveRecipe',
    'updateRecipe',
    'changes',
    'recipeName',
    'batchStart',
    'acceptCount',
    'key',
    'ignore',
  ],
} as const;

type Taker = keyof typeof NAMES;
/** Does not compile for a type that has an option which is not listed here. */
type Listed<F extends Taker, T> = { [K in keyof T]: K extends (typeof NAMES)[F][number] ? unknown : never };

const loosely = (name: string): string => name.toLowerCase().replace(/[-_]|s$/g, '');

function adviceFor(name: string, taker: Taker): string {
  const meant = NAMES[taker].find((one) => loosely(one) === loosely(name));
  const other = Object.entries(NAMES).find(([, names]) => (names as readonly string[]).includes(name))?.[0];
  return meant ? `write "${meant}"` : other ? `it is one of ${other}'s` : 'see docs/library.md';
}

export function known<F extends Taker, T extends object & Listed<F, T>>(taker: F, options: T): T {
  if (typeof options !== 'object' || options === null)
    throw new UsageError(`The options of ${taker} must be an object; correct them.`);
  const names: readonly string[] = NAMES[taker];
  const [unknown] = Object.entries(options).find(([name, value]) => value !== undefined && !names.includes(name)) ?? [];
  if (unknown !== undefined) throw new UsageError(`${taker} has no option "${unknown}"; ${adviceFor(unknown, taker)}.`);
  return options;
}

/** Of a command's flags, those that are options of a function. */
export function optionsTakenBy<T extends object>(taker: Taker, flags: T): T {
  const names: readonly string[] = NAMES[taker];
  return Object.fromEntries(Object.entries(flags).filter(([name]) => names.includes(name))) as T;
}
