import { type Command, Option } from 'commander';
import type { Selection, Shape } from '../extract/spec.ts';
import { UsageError } from '../model/errors.ts';
import { ACCEPTABLE } from '../model/evidence.ts';
import type { Step } from '../model/step.ts';
import { FORMATS, type Format } from '../output/formats.ts';
import type { OutputOptions } from '../output/output.ts';
import type { RecipeOptions, ScrapeOptions } from '../run/options.ts';
import type { Report } from '../run/report.ts';
import type { SelectionFlags } from './selection.ts';

export interface LogFlags {
  verbose?: boolean;
  quiet?: boolean;
  logFormat?: 'text' | 'json';
}

export interface Flags
  extends LogFlags,
    SelectionFlags,
    OutputOptions,
    Omit<ScrapeOptions, 'headers' | 'each' | keyof Selection | keyof Shape> {
  each?: string[];
  output?: string;
  format?: Format;
  report?: string;
  saveRecipe?: string;
  updateRecipe?: boolean;
  changes?: string[];
  /** For one of several recipes that share their files: when the first began, and what gathers their reports. */
  batchStart?: string;
  onReport?: (report: Report) => void;
  header?: string[];
  input?: string[];
}

export const SAVE_RECIPE = ['--save-recipe <file>', 'write a recipe that "dowser run" can repeat'] as const;
export const EACH = [
  '--each <name=file>',
  'repeat for each value of an input: one a line, or the columns of a CSV',
] as const;
export const CHILD = [
  '--child <name[=what]>',
  "a table of that list's rows on each record's own page; 'products.reviews' goes deeper",
] as const;
export const NEXT = ['--next <target>', 'the control that turns the page: its label or a selector'] as const;
export const PER_INPUT = ['--per-input', 'write a record for each input that finds it, not only the first'] as const;
export const QUEUE = [
  '--queue <redis-url>',
  'let workers read the pages of a crawl, a sweep or --details, through this Redis',
] as const;

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

const listed = (value: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...value
    .split(',')
    .map((name) => name.trim())
    .filter(Boolean),
];

export function numberFor(flag: string): (text: string) => number {
  return (text) => {
    if (/^-?(?:\d+\.?\d*|\.\d+)$/.test(text.trim())) return Number(text);
    throw new UsageError(`--${flag} cannot be "${text}"; give a plain number, such as 2.`);
  };
}

export function withLogFlags(command: Command): Command {
  return command
    .optionsGroup('Messages:')
    .addOption(new Option('-v, --verbose', 'log every request and decision').conflicts('quiet'))
    .option('-q, --quiet', 'log only what went wrong')
    .addOption(new Option('--log-format <format>', 'how messages are written').choices(['text', 'json']));
}

export function withRunFlags(command: Command): Command {
  return withAccessFlags(
    command
      .optionsGroup('Output:')
      .option('-o, --output <file>', 'write the records here, in the format of its extension (default: stdout)')
      .option('--format <format>', `${FORMATS.join(', ')} (default: jsonl)`)
      .option('--append', 'add the records to the file, each with scraped_at (jsonl, csv, sqlite)')
      .option('--lat <field>', 'for GeoJSON: the latitude, where it cannot be found')
      .option('--lon <field>', 'for GeoJSON: the longitude')
      .option('--key <fields>', 'the fields that tell records apart (default: inferred)', listed)
      .option('--report <file>', "write the run's report, as JSON")
      .option('--limit <n>', 'stop after this many records', numberFor('limit')),
  );
}

/** For the commands that read a list. */
export function withListFlags(command: Command): Command {
  return command
    .option(
      '--accept <kind>',
      `take this kind of doubt as no fault: ${ACCEPTABLE.join(', ')}`,
      (text: string, earlier?: string[]) => listed(text.toLowerCase(), earlier),
    )
    .option('--reuse-details', 'with --state: fetch only the pages of new and changed records, and only new files')
    .option('--all-details', "fetch every record's page in this run, even if details are reused");
}

export function withScheduleFlags(command: Command): Command {
  return command
    .optionsGroup('Child tables and files:')
    .option(...CHILD, repeated)
    .option('--download <field>', 'fetch the files that this field links to', repeated)
    .option('--files <dir>', "where they go (default: files); may end in a pattern, as in 'papers/{date}-{title}'")
    .optionsGroup('Scheduled runs (see docs/scheduling.md):')
    .option('--since <date|30d>', 'take only records this recent, and add them to the file')
    .option('--new-only', 'take only records that the last run did not have, and add them to the file')
    .option('--state <dir>', 'remember runs here: resume an unfinished one, and compare with the last')
    .option(
      '--changes <file>',
      'write what was added, changed or removed: JSON Lines, or a digest as .md or .html',
      repeated,
    )
    .option('--ignore <fields>', 'fields whose changes do not count', listed)
    .option('--accept-count', 'take a count or a fill rate that has collapsed as right')
    .option('--max-time <seconds>', 'stop cleanly after this long, with exit code 3', numberFor('max-time'))
    .option('--no-heal', 'fail if the recipe no longer fits, instead of learning it again')
    .option('--debug-dir <dir>', 'on failure, keep a screenshot and the redacted traffic here');
}

export function withAccessFlags(command: Command): Command {
  return withLogFlags(
    command
      .optionsGroup('Politeness:')
      .option('--delay <seconds>', 'between requests to a host, plus up to half again (default: 1)', numberFor('delay'))
      .option('--concurrency <n>', 'requests at a time for each host (default: 1)', numberFor('concurrency'))
      .option('--retry-for <seconds>', 'how long a failing request is tried (default: 60)', numberFor('retry-for'))
      .option('--contact <address>', 'your e-mail address or URL, for the user agent')
      .option('--user-agent <text>', 'text to put before dowser/VERSION in the user agent')
      .option('--header <"Name: value">', "a header for the page's own origin; never saved or logged", repeated)
      .option('--storage-state <file>', 'be signed in, with a file that "dowser login" saved')
      .option('--ignore-robots <origin>', 'for a site that you run or have leave to scrape', repeated)
      .option('--encoding <charset>', 'instead of the one that the site or the document declares')
      .option('--allow-private', 'let a public site lead to private addresses')
      .optionsGroup('Browser:')
      .option('--no-sandbox', "turn off Chromium's sandbox, where it cannot start"),
  );
}

function pairs(texts: string[] | undefined, separator: string, complaint: string): Record<string, string> {
  const entries = (texts ?? []).map((text) => {
    const at = text.indexOf(separator);
    // The text is not quoted, since it may be a secret.
    if (at < 1) throw new UsageError(complaint);
    return [text.slice(0, at).trim(), text.slice(at + 1).trim()];
  });
  return Object.fromEntries(entries);
}

export function optionsFrom({ keep: _, each: __, ...flags }: Flags): ScrapeOptions & RecipeOptions {
  return {
    ...flags,
    sandbox: flags.sandbox === false ? false : undefined,
    headers: pairs(flags.header, ':', 'A --header has no colon after its name; write it as "Name: value".'),
    inputs: pairs(flags.input, '=', 'An --input has no equals sign; write it as NAME=VALUE.'),
  };
}

/** Splits `input[name=q]=a=b` at the first equals sign outside brackets and quotes. */
function targetAndValue(flag: string, text: string): [string, string] {
  const [, target, value] = /^((?:\[(?:"[^"]*"|'[^']*'|[^\]"'])*\]|[^=[])+)=(.*)$/s.exec(text) ?? [];
  if (!target || value === undefined) throw new UsageError(`A --${flag} has no equals sign; write it as TARGET=VALUE.`);
  return [target.trim(), value];
}

/** Adds the flags for steps, which are gathered in `steps` in the order in which they were typed. */
export function withStepFlags(command: Command, steps: Step[]): Command {
  const setting = (flag: 'fill' | 'select') => (text: string) => {
    const [target, value] = targetAndValue(flag, text);
    return steps.push(flag === 'fill' ? { fill: target, value } : { select: target, value });
  };
  return command
    .optionsGroup('Steps, taken in order before the list is read (a target is CSS, xpath:… or a label):')
    .option('--fill <target=text>', 'type into a field', setting('fill'))
    .option('--select <target=option>', 'choose from a menu', setting('select'))
    .option('--click <target>', 'click', (click: string) => steps.push({ click }))
    .option('--press <key>', 'press a key, such as Enter', (press: string) => steps.push({ press }))
    .option('--goto <url>', 'open another address, as after signing in', (goto: string) => steps.push({ goto }))
    .option('--wait <target|seconds>', 'wait', (wait: string) =>
      steps.push({ wait: /^[\d.]+$/.test(wait) ? Number(wait) : wait }),
    );
}
