import type { BrowserOptions } from '../browser/launch.ts';
import type { Selection, Shape } from '../extract/spec.ts';
import { checkEncoding } from '../model/encodings.ts';
import { UsageError } from '../model/errors.ts';
import type { AcceptableKind } from '../model/evidence.ts';
import { ACCEPTABLE } from '../model/evidence.ts';
import type { PlaceFields } from '../model/geo.ts';
import type { JsonObject } from '../model/json.ts';
import type { Log } from '../model/log.ts';
import type { Step } from '../model/step.ts';
import type { PolitenessOptions } from '../politeness/gate.ts';
import type { DetailOptions } from './children/detail-choice.ts';

export interface Progress {
  records: number;
  /** The site's own total, or the limit if that is lower. */
  expected: number | null;
}

export type Transform<T extends object = JsonObject> = (record: JsonObject) => T | T[] | null | Promise<T | T[] | null>;

export interface RunOptions extends PolitenessOptions, BrowserOptions, PlaceFields, Shape {
  /** Read the list once for each row of these columns of values. */
  each?: Record<string, string[]>;
  /** Write a record once for each input that finds it, and not only with the first. */
  perInput?: boolean;
  /** Take only the records of this date or later: a day, a span such as `30d`, or `FIELD=` and either. */
  since?: string | Date;
  /** Take only the records that the state or the output file does not have. */
  newOnly?: boolean;
  /** Tables of the rows on each record's own page, each as `NAME` or `NAME=WHAT`. `products.reviews` goes a level deeper. */
  child?: string | string[];
  /** The fields whose links are fetched as files. */
  download?: string | string[];
  /** The folder for those, which may end in a pattern such as `{date}-{title|slug}`. Default: `files`. */
  files?: string;
  /** Gets each final record, and gives what is written for it: a record, several, or null for none. */
  transform?: Transform;
  /** Stop after this many records. */
  limit?: number;
  /** A folder in which runs are remembered: an unfinished one is resumed, and a complete one is the next one's baseline. */
  state?: string;
  /** Seconds after which the run stops as partial. */
  maxTime?: number;
  /** The fields that tell records apart, for changes and SQLite. Default: inferred. */
  key?: string[];
  /** Fields whose changes are not reported. */
  ignore?: string[];
  /** Take a count or a fill rate that has collapsed as the new normal. */
  acceptCount?: boolean;
  /** Kinds of doubt that are no fault on this site. A recipe that is saved keeps them. */
  accept?: AcceptableKind[];
  /** With false, a recipe that no longer fits fails. */
  heal?: boolean;
  /** With a state: fetch only the pages of new and changed records. */
  reuseDetails?: boolean;
  /** Fetch every record's page, whatever `reuseDetails` or the recipe says. */
  allDetails?: boolean;
  /** The URL of a Redis, on which workers then read a crawl's pages, a sweep's queries or a list's details. */
  queue?: string;
  /** A folder for a screenshot and the redacted traffic of a run that is not complete. */
  debugDir?: string;
  /** Stops the run, closes the browser and ends the iteration with an error. */
  signal?: AbortSignal;
  /** Gets the run's messages, with secrets masked. Default: silence. */
  log?: Log;
  onProgress?: (progress: Progress) => void;
}

export interface ScrapeOptions extends RunOptions, Selection, DetailOptions {
  /** Choose the list that holds this text. */
  want?: string | string[];
  /** The control that turns the page: its label, or a selector. */
  next?: string;
  /** What the browser does first, for a list that appears only after a search form. */
  steps?: Step[];
  /** The page is about one thing. */
  one?: boolean;
  /** Take every year, category or status that the page offers, and not only the one that it shows. */
  allParts?: boolean;
  /** Take the list that `discover` gives this number. */
  endpoint?: number;
  /** Cover this region: west, south, east and north, in degrees. */
  area?: [number, number, number, number];
}

export interface RecipeOptions extends RunOptions {
  /** Other values for the recipe's inputs. */
  inputs?: Record<string, string>;
}

const MOST_CONCURRENCY = 64;
const HEADER_TEXT = /^[\t -~]*$/;

/** Checks the address that a user typed, and gives it in its standard form. */
export function checkUrl(text: string): string {
  const typed = text.trim();
  if (!/^https?:\/\//i.test(typed) || !URL.canParse(typed)) {
    const lacksScheme = /^[\w-]+(?:\.[\w-]+)+(?:[:/?#]|$)|^localhost\b/.test(typed);
    const advice = lacksScheme ? `write it as https://${typed}` : 'give one such as https://example.org/list';
    throw new UsageError(`"${typed}" is no http or https URL; ${advice}.`);
  }
  const url = new URL(typed);
  if (url.username || url.password) {
    throw new UsageError(
      'The URL holds a user name or password; take it out and pass --header "Authorization: Basic …".',
    );
  }
  return url.href;
}

function checkNumber(
  name: string,
  value: number | undefined,
  wanted: string,
  isValid: (value: number) => boolean,
): void {
  if (value === undefined || (Number.isFinite(value) && isValid(value))) return;
  throw new UsageError(`--${name} cannot be ${value}; give ${wanted}.`);
}

/** Checks options before any request is made, and gives them in their standard form. */
export function checkOptions<T extends RunOptions>(options: T): T {
  checkNumber('delay', options.delay, 'a number of seconds, 0 or more', (value) => value >= 0);
  checkNumber('retry-for', options.retryFor, 'a number of seconds, 0 or more', (value) => value >= 0);
  checkNumber('max-time', options.maxTime, 'a number of seconds, more than 0', (value) => value > 0 && value < 2e6);
  checkNumber('limit', options.limit, 'a whole number, 1 or more', (value) => Number.isInteger(value) && value >= 1);
  checkNumber(
    'concurrency',
    options.concurrency,
    `a whole number from 1 to ${MOST_CONCURRENCY}`,
    (value) => Number.isInteger(value) && value >= 1 && value <= MOST_CONCURRENCY,
  );
  checkEncoding(options.encoding);
  const notCallable = (['transform', 'onPage', 'onProgress'] as const).find(
    (name) => options[name] !== undefined && typeof options[name] !== 'function',
  );
  if (notCallable) throw new UsageError(`The option ${notCallable} must be a function; correct it.`);
  const unknown = options.accept?.find((kind) => !ACCEPTABLE.includes(kind));
  if (unknown !== undefined)
    throw new UsageError(`--accept cannot be "${unknown}"; give one of ${ACCEPTABLE.join(', ')}.`);
  for (const [name, text = ''] of Object.entries({ contact: options.contact, 'user-agent': options.userAgent })) {
    if (!HEADER_TEXT.test(text))
      throw new UsageError(`--${name} goes into a header; write it in plain ASCII, on one line.`);
  }
  const headers = Object.entries(options.headers ?? {}).map(([name, value]) => {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name) || !HEADER_TEXT.test(value)) {
      throw new UsageError('A --header has characters that no header may; write it as "Name: value", in plain ASCII.');
    }
    if (/^(?:user-agent|host|content-length|transfer-encoding|connection)$/i.test(name)) {
      throw new UsageError(
        `Dowser sets the ${name} header itself; leave it out${/agent/i.test(name) ? ', or use --user-agent' : ''}.`,
      );
    }
    return [name.toLowerCase(), value];
  });
  const ignoreRobots = options.ignoreRobots?.map((origin) => new URL(checkUrl(origin)).origin);
  return { ...options, headers: Object.fromEntries(headers), ignoreRobots };
}
