// Every option, once. The flags, the help, the checks, the library's types and docs/options.md all come from here.

import type { Writable } from 'node:stream';
import type { BrowserOptions } from '../../browser/launch.ts';
import { DOCUMENT_TYPES, type DocumentType } from '../../extract/formats/payload.ts';
import type { Clock } from '../../model/clock.ts';
import { ACCEPTABLE } from '../../model/evidence.ts';
import type { JsonObject } from '../../model/json.ts';
import type { Kind } from '../../model/kinds.ts';
import { KINDS } from '../../model/kinds.ts';
import type { Log } from '../../model/log.ts';
import type { Format } from '../../output/formats.ts';
import { FORMATS } from '../../output/formats.ts';
import type { Resolver } from '../../politeness/address-guard.ts';
import type { PaceStore } from '../../politeness/pace.ts';
import type { Value } from './option-values.ts';
import * as value from './option-values.ts';

export type CommandName =
  | (typeof RUNS)[number]
  | 'preview'
  | 'open'
  | 'discover'
  | 'extract'
  | 'demo'
  | 'login'
  | 'worker'
  | 'mcp'
  | 'check'
  | 'status'
  | 'init-ci'
  | 'install-browser';

export type FunctionName = (typeof FETCHING)[number] | 'work' | 'parse' | 'deliver';

export interface OptionSpec {
  /** As Commander takes it. Undefined for an option of the library alone. */
  flag?: string;
  help: string;
  value: Value<unknown>;
  /** Default: those of its group. */
  commands?: readonly CommandName[];
}

export interface OptionGroup {
  title: string;
  commands: readonly CommandName[];
  /** The library's functions that take its options. */
  functions: readonly FunctionName[];
  options: Record<string, OptionSpec>;
}

const RUNS = ['scrape', 'run', 'crawl'] as const;
const WRITERS = [...RUNS, 'extract', 'demo'] as const;
const VISITORS = [...WRITERS, 'preview', 'open', 'discover', 'login', 'mcp'] as const;
const CHOOSERS = ['scrape', 'preview', 'crawl', 'extract'] as const;

/** One object of options may be given to each of the functions that learn a page. */
const LEARNING = ['scrape', 'recipesFor', 'preview', 'discover', 'login'] as const;
const JOBS = [...LEARNING, 'run', 'crawl'] as const;
const FETCHING = [...JOBS, 'extract', 'fetchDocument'] as const;

const LIST = 'Choosing the list';
const PAGES = "Each record's own page (see docs/child-tables.md)";
const MANY = 'Many inputs';
const OUTPUT = 'Output';
const SCHEDULED = 'Scheduled runs (see docs/scheduling.md)';
const DOCUMENTS = 'Documents';
const PROGRAMS = 'For programs';

export const STEP_FLAGS = {
  '--fill <target=text>': 'type into a field',
  '--select <target=option>': 'choose from a menu, by value or label',
  '--click <target>': 'click',
  '--press <key>': 'press a key, such as Enter',
  '--goto <url>': 'open another address, as after signing in',
  '--wait <target|seconds>': 'wait for an element, or for a time',
};

export const GROUPS = [
  {
    title: LIST,
    commands: ['scrape', 'preview', 'extract'],
    functions: [...LEARNING, 'extract'],
    options: {
      want: {
        flag: '--want <text>',
        help: 'take the list that holds this text, or has it as its heading; give it twice to name two rows',
        value: value.textOrTexts,
        commands: ['scrape', 'preview', 'extract', 'discover'],
      },
      one: { flag: '--one', help: 'the page is about one thing: take that one record', value: value.on },
    },
  },
  {
    title: LIST,
    commands: ['scrape', 'preview'],
    functions: LEARNING,
    options: {
      next: {
        flag: '--next <target>',
        help: 'the control that turns the page: its label or a selector; you vouch that it only reads',
        value: value.text,
      },
      allParts: {
        flag: '--all-parts',
        help: 'take every year, category or status that the page offers',
        value: value.on,
      },
      endpoint: {
        flag: '--endpoint <n>',
        help: 'take the list that "dowser discover" gives this number',
        value: value.number('a number that "dowser discover" shows', (one) => Number.isInteger(one) && one >= 1),
      },
    },
  },
  {
    title: LIST,
    commands: ['scrape'],
    functions: [],
    options: {
      all: {
        flag: '--all',
        help: "write each of the page's data sets to a file of its own, in the folder that -o names",
        value: value.on,
      },
    },
  },
  {
    title: LIST,
    commands: [...RUNS, 'extract'],
    functions: [...JOBS, 'extract'],
    options: {
      accept: {
        flag: '--accept <kind>',
        help: `take this kind of doubt as no fault: ${ACCEPTABLE.join(', ')}`,
        value: value.doubtKinds,
      },
    },
  },
  {
    title: 'Which pages (see docs/crawling.md)',
    commands: ['crawl'],
    functions: ['crawl'],
    options: {
      match: {
        flag: '--match <glob>',
        help: "the paths of the pages that become records, such as '/item/*'",
        value: value.textOrTexts,
      },
      include: {
        flag: '--include <glob>',
        help: 'follow only links to these, and to matching pages',
        value: value.texts,
      },
      exclude: { flag: '--exclude <glob>', help: 'never visit these', value: value.texts },
      hosts: { flag: '--host <glob>', help: "another host to go to, such as '*.example.org'", value: value.texts },
      depth: { flag: '--depth <n>', help: 'the most links to follow from a start page', value: value.whole(0) },
      maxPages: { flag: '--max-pages <n>', help: 'stop after visiting this many pages', value: value.whole(1) },
      sitemaps: { flag: '--sitemap <url>', help: 'a sitemap, beside those in robots.txt', value: value.texts },
      robotsSitemaps: { flag: '--no-sitemaps', help: 'leave out the sitemaps in robots.txt', value: value.on },
    },
  },
  {
    title: DOCUMENTS,
    commands: ['extract'],
    functions: ['extract', 'fetchDocument', 'parse'],
    options: {
      type: {
        flag: '--as <type>',
        help: `${DOCUMENT_TYPES.join(', ')} (default: by the content)`,
        value: value.oneText<DocumentType>(),
      },
      baseUrl: { flag: '--base-url <url>', help: "what a file's links are relative to", value: value.text },
    },
  },
  {
    title: DOCUMENTS,
    commands: ['extract'],
    functions: ['extract', 'fetchDocument'],
    options: { followRedirects: { flag: '--no-redirects', help: 'do not follow redirects', value: value.on } },
  },
  {
    title: DOCUMENTS,
    commands: ['extract'],
    functions: ['extract'],
    options: {
      response: {
        flag: '--response',
        help: "write each URL's status, headers, redirects and final URL instead",
        value: value.on,
      },
    },
  },
  {
    title: DOCUMENTS,
    commands: ['extract'],
    functions: [],
    options: {
      urls: {
        flag: '--urls <file>',
        help: 'a file of URLs, one on each line; - for standard input',
        value: value.text,
      },
    },
  },
  {
    title: 'Choosing records and fields (see docs/selectors.md)',
    commands: CHOOSERS,
    functions: [...LEARNING, 'crawl', 'extract'],
    options: {
      kind: {
        flag: '--kind <kind>',
        help: `write exactly the standard fields of a ${KINDS.join(', ').replace(/, (?=\w+$)/, ' or ')}`,
        value: value.oneText<Kind>(KINDS),
      },
      markdown: {
        help: "give a page's main content as `text`, in Markdown, as --format markdown does",
        value: value.on,
      },
      xpath: { flag: '--xpath <expression>', help: 'each match is a record', value: value.text },
      css: { flag: '--css <selector>', help: 'each match is a record', value: value.text },
      path: { flag: '--jsonpath <path>', help: 'each match is a record', value: value.text },
      regex: {
        flag: '--regex <pattern>',
        help: 'each match is a record, with named groups as fields',
        value: value.text,
      },
      table: {
        flag: '--table <selector|n>',
        help: 'each row of this table is a record',
        value: value.text as Value<string | number>,
      },
      fields: {
        flag: '--field <name=expression>',
        help: "a field's name, or a selector within the record; stages follow |>. For a recipe it names a column",
        value: value.fields,
        commands: [...CHOOSERS, 'run'],
      },
      namespaces: {
        flag: '--namespace <prefix=uri>',
        help: 'a prefix for XPath on XML',
        value: value.pairs('PREFIX=URI'),
      },
    },
  },
  {
    title: 'Shaping the records (see docs/columns.md)',
    commands: [...CHOOSERS, 'run'],
    functions: [...JOBS, 'extract'],
    options: {
      columns: {
        flag: '--columns <names>',
        help: "pick, order and rename, as in 'name=title,price,url'",
        value: value.columns,
      },
      types: {
        flag: '--type <name=type>',
        help: 'number, date, boolean, url or scale:FACTOR; number-or-null for the like of "n/a"',
        value: value.pairs('NAME=TYPE'),
      },
      keep: {
        flag: '--keep <condition>',
        help: "keep only the records that meet it: NAME=PATTERN, or a comparison such as 'price<40'",
        value: value.filters,
      },
      explode: {
        flag: '--explode <name>',
        help: "a row for each member of this field, with the record's others repeated",
        value: value.text,
      },
      ignoreCase: { flag: '--ignore-case', help: 'in every pattern', value: value.on },
      literal: { flag: '--literal', help: 'every pattern is plain text', value: value.on },
    },
  },
  {
    title: PAGES,
    commands: ['scrape', 'preview'],
    functions: LEARNING,
    options: {
      details: {
        flag: '--details [pattern]',
        help: "merge in each record's own page; a pattern such as '/item/{id}' says where that is",
        value: value.onOrText,
      },
      detailFields: {
        flag: '--detail-field <name=expression>',
        help: "take this field from each record's own page",
        value: value.fields,
      },
      detailRows: {
        flag: '--detail-rows <selector>',
        help: "write a row for each match on a record's own page",
        value: value.text,
      },
    },
  },
  {
    title: PAGES,
    commands: RUNS,
    functions: JOBS,
    options: {
      child: {
        flag: '--child <name[=what]>',
        help: "a table of that list's rows on each record's own page; 'products.reviews' goes a level deeper",
        value: value.textOrTexts,
        commands: [...RUNS, 'preview'],
      },
      download: {
        flag: '--download <field>',
        help: 'fetch the files that this field links to',
        value: value.textOrTexts,
      },
      files: {
        flag: '--files <dir>',
        help: "where they go (default: files); may end in a pattern, as in 'papers/{date}-{title}'",
        value: value.text,
      },
      reuseDetails: {
        flag: '--reuse-details',
        help: 'with --state: fetch only the pages of new and changed records, and only new files',
        value: value.on,
        commands: ['scrape', 'run'],
      },
      allDetails: {
        flag: '--all-details',
        help: "fetch every record's page in this run, even if details are reused",
        value: value.on,
        commands: ['scrape', 'run'],
      },
    },
  },
  {
    title: 'Steps, taken in order before the list is read (a target is CSS, xpath:… or a label)',
    commands: ['scrape', 'preview', 'discover', 'login'],
    functions: LEARNING,
    options: {
      steps: {
        help: "an array such as [{ fill: 'Keywords', value: 'nurse' }, { press: 'Enter' }]",
        value: value.steps,
      },
    },
  },
  {
    title: MANY,
    commands: ['scrape', 'run'],
    functions: [],
    options: {
      eachFiles: {
        flag: '--each <name=file>',
        help: 'repeat for each value of an input: one a line, or the columns of a CSV',
        value: value.texts,
      },
    },
  },
  {
    title: MANY,
    commands: ['scrape', 'run'],
    functions: [...LEARNING, 'run'],
    options: {
      each: {
        help: "the values of --each themselves, such as { q: ['Acer', 'clay'] }",
        value: value.inputValues,
      },
      perInput: {
        flag: '--per-input',
        help: 'write a record for each input that finds it, not only the first',
        value: value.on,
      },
    },
  },
  {
    title: MANY,
    commands: ['scrape'],
    functions: LEARNING,
    options: {
      area: {
        flag: '--area <w,s,e,n>',
        help: 'cover this region, for a list that is asked for by place',
        value: value.region,
      },
    },
  },
  {
    title: MANY,
    commands: ['run', 'preview'],
    functions: ['run', 'preview'],
    options: {
      inputs: {
        flag: '--input <name=value>',
        help: "another value for one of the recipe's inputs",
        value: value.secretPairs('=', 'An --input has no equals sign; write it as NAME=VALUE.'),
      },
    },
  },
  {
    title: OUTPUT,
    commands: WRITERS,
    functions: ['deliver'],
    options: {
      output: {
        flag: '-o, --output <file>',
        help: 'write the records here, in the format of its extension; the name may hold {date} and end in .gz (default: stdout)',
        value: value.text as Value<string | Writable>,
      },
      format: {
        flag: '--format <format>',
        help: `${FORMATS.join(', ')} (default: jsonl)`,
        value: value.oneText<Format>(FORMATS),
        commands: [...WRITERS, 'init-ci'],
      },
      append: {
        flag: '--append',
        help: 'add the records to the file, each with scraped_at (jsonl, csv, sqlite)',
        value: value.on,
      },
      report: {
        flag: '--report <file>',
        help: "write the run's report as JSON, whatever the outcome",
        value: value.text,
      },
      saveRecipe: {
        flag: '--save-recipe <file>',
        help: 'write a recipe that "dowser run" can repeat',
        value: value.text,
        commands: ['scrape', 'crawl', 'discover', 'demo'],
      },
      changes: {
        flag: '--changes <file>',
        help: 'write what was added, changed or removed: JSON Lines, or a digest as .md or .html',
        value: value.textOrTexts,
        commands: RUNS,
      },
      updateRecipe: {
        help: "the recipe's own file, to be brought up to date if a complete run has healed it",
        value: value.given<string>(),
      },
      recipeName: {
        help: 'write into a table that other recipes share, with this name as _recipe',
        value: value.given<string>(),
      },
      batchStart: {
        help: 'when the first of the recipes began that share a file of changes',
        value: value.given<string>(),
      },
    },
  },
  {
    title: OUTPUT,
    commands: WRITERS,
    functions: [...JOBS, 'extract', 'deliver'],
    options: {
      lat: {
        flag: '--lat <field>',
        help: "for GeoJSON and --area: a record's latitude, where it cannot be found",
        value: value.text,
      },
      lon: { flag: '--lon <field>', help: 'its longitude', value: value.text },
      key: {
        flag: '--key <fields>',
        help: 'the fields that tell records apart (default: inferred)',
        value: value.names,
      },
      ignore: {
        flag: '--ignore <fields>',
        help: 'fields whose changes do not count',
        value: value.names,
        commands: RUNS,
      },
      acceptCount: {
        flag: '--accept-count',
        help: 'take a count or a fill rate that has collapsed as right',
        value: value.on,
        commands: [...RUNS, 'extract'],
      },
    },
  },
  {
    title: OUTPUT,
    commands: WRITERS,
    functions: [...JOBS, 'extract'],
    options: { limit: { flag: '--limit <n>', help: 'stop after this many records', value: value.whole(1) } },
  },
  {
    title: OUTPUT,
    commands: ['discover'],
    functions: [],
    options: {
      updatesRecipe: {
        flag: '--update-recipe',
        help: 'write a healed recipe back, keeping your comments and edits',
        value: value.on,
        commands: ['run'],
      },
      signInFile: {
        flag: '-o, --output <file>',
        help: 'where to save the sign-in, readable by you alone (default: storage-state.json)',
        value: value.text,
        commands: ['login'],
      },
      json: {
        flag: '--json',
        help: 'print all of it, as JSON',
        value: value.on,
        commands: ['discover', 'preview', 'status'],
      },
      html: {
        flag: '--html <file>',
        help: 'write a page to explore it in',
        value: value.text,
        commands: ['discover', 'preview', 'status'],
      },
      openapi: { flag: '--openapi <file>', help: 'write OpenAPI 3.1', value: value.text },
      har: { flag: '--har <file>', help: 'write the traffic, as HAR 1.2', value: value.text },
      typesFile: { flag: '--types <file>', help: 'write TypeScript types for the records', value: value.text },
    },
  },
  {
    title: SCHEDULED,
    commands: RUNS,
    functions: JOBS,
    options: {
      since: {
        flag: '--since <date|30d>',
        help: 'take only records this recent, and add them to the file',
        value: value.text as Value<string | Date>,
      },
      newOnly: {
        flag: '--new-only',
        help: 'take only records that the last run did not have, and add them to the file',
        value: value.on,
      },
      state: {
        flag: '--state <dir>',
        help: 'remember runs here: resume an unfinished one, and compare with the last',
        value: value.text,
        commands: [...RUNS, 'status'],
      },
      alert: {
        flag: '--alert <condition>',
        help: "single out the changes that meet it, such as 'price<-10%' or 'added'",
        value: value.textOrTexts,
      },
      jobName: { help: "what a state's history calls the job (default: its URL)", value: value.given<string>() },
      maxTime: {
        flag: '--max-time <seconds>',
        help: 'stop cleanly after this long, with exit code 3',
        value: value.number('a number of seconds, more than 0', (one) => one > 0 && one < 2e6),
      },
      heal: {
        flag: '--no-heal',
        help: 'fail if the recipe no longer fits, instead of learning it again',
        value: value.on,
      },
      debugDir: {
        flag: '--debug-dir <dir>',
        help: 'on failure, keep a screenshot and the redacted traffic here',
        value: value.text,
      },
      queue: {
        flag: '--queue <redis-url>',
        help: 'the Redis through which workers read the tasks of a run',
        value: value.text,
        commands: [...RUNS, 'worker'],
      },
    },
  },
  {
    title: SCHEDULED,
    commands: RUNS,
    functions: [],
    options: {
      onAlert: {
        flag: '--on-alert <command>',
        help: 'run this shell command if there are alerts, with them as JSON Lines on its standard input',
        value: value.text,
      },
    },
  },
  {
    title: 'The cache (see docs/cache.md)',
    commands: [...RUNS, 'preview'],
    functions: JOBS,
    options: {
      cache: {
        flag: '--cache <dir>',
        help: 'keep every answer here, and use those that are kept',
        value: value.text,
        commands: [...RUNS, 'preview', 'check', 'init-ci'],
      },
      offline: { flag: '--offline', help: 'send nothing; what the cache lacks is an error', value: value.on },
    },
  },
  {
    title: 'The app',
    commands: ['open'],
    functions: [],
    options: {
      port: {
        flag: '--port <n>',
        help: 'its port on this machine (default: a free one)',
        value: value.whole(0, 65_535),
      },
    },
  },
  {
    title: 'Workers',
    commands: ['worker'],
    functions: ['work'],
    options: {
      once: { flag: '--once', help: 'end when a run has ended and no other is waiting', value: value.on },
      origin: {
        flag: '--origin <url>',
        help: 'the site that --header, --storage-state and DOWSER_ variables are for',
        value: value.origin,
        commands: ['worker', 'mcp'],
      },
    },
  },
  {
    title: 'Agents',
    commands: ['mcp'],
    functions: [],
    options: {
      folder: {
        flag: '--dir <dir>',
        help: 'the only folder whose files the server reads and writes (default: this one)',
        value: value.text,
      },
      variables: {
        flag: '--variable <name=origin>',
        help: 'a DOWSER_ variable that calls may use, and an origin that may get it',
        value: value.originsByName,
      },
    },
  },
  {
    title: 'The scheduled job',
    commands: ['init-ci'],
    functions: [],
    options: {
      provider: {
        flag: '--provider <name>',
        help: 'github or gitlab (default: github)',
        value: value.oneOf(['github', 'gitlab']),
      },
      dataFile: {
        flag: '-o, --output <file>',
        help: "each recipe's file, such as 'data/{name}/{date}.parquet' (default: data/{name}.jsonl)",
        value: value.text,
      },
      cron: { flag: '--cron <schedule>', help: 'when it runs, in UTC (default: nightly)', value: value.text },
      upload: { flag: '--upload', help: 'keep the data as an artifact, instead of committing it', value: value.on },
      from: {
        flag: '--from <package>',
        help: 'what npm installs Dowser from (default: where this copy came from)',
        value: value.text,
      },
      force: { flag: '--force', help: 'replace a workflow that is there', value: value.on },
    },
  },
  {
    title: 'Politeness',
    commands: VISITORS,
    functions: [...FETCHING, 'work'],
    options: {
      delay: {
        flag: '--delay <seconds>',
        help: 'between requests to a host, plus up to half again (default: 1)',
        value: value.seconds,
      },
      concurrency: {
        flag: '--concurrency <n>',
        help: 'requests at a time for each host, 1 to 64 (default: 1)',
        value: value.whole(1, 64),
      },
      retryFor: {
        flag: '--retry-for <seconds>',
        help: 'how long a failing request is tried (default: 60)',
        value: value.seconds,
      },
      contact: {
        flag: '--contact <address>',
        help: 'your e-mail address or URL, for the user agent',
        value: value.headerText,
        commands: [...VISITORS, 'init-ci'],
      },
      userAgent: {
        flag: '--user-agent <text>',
        help: 'text to put before dowser/VERSION in the user agent',
        value: value.headerText,
      },
      headers: {
        flag: '--header <"Name: value">',
        help: "a header for the page's own origin; never saved, logged or queued",
        value: value.headers,
        commands: [...VISITORS, 'worker'],
      },
      storageState: {
        flag: '--storage-state <file>',
        help: 'be signed in, with a file that "dowser login" saved',
        value: value.text,
        commands: [...VISITORS, 'worker'],
      },
      ignoreRobots: {
        flag: '--ignore-robots <origin>',
        help: 'for a site that you run or have leave to scrape; a recipe cannot set it',
        value: value.origins,
      },
      allowPrivate: {
        flag: '--allow-private',
        help: 'let a public site lead to private addresses; a recipe cannot set it',
        value: value.on,
      },
    },
  },
  {
    title: 'Politeness',
    commands: VISITORS,
    functions: [...FETCHING, 'work', 'parse'],
    options: {
      encoding: {
        flag: '--encoding <charset>',
        help: 'instead of the one that the site or the document declares',
        value: value.charset,
      },
    },
  },
  {
    title: 'Browser',
    commands: [...VISITORS, 'worker'],
    functions: [...FETCHING, 'work'],
    options: {
      sandbox: {
        flag: '--no-sandbox',
        help: "turn off Chromium's sandbox, where it cannot start; it is always off for root",
        value: value.on,
        commands: [...VISITORS, 'worker', 'check'],
      },
      headed: {
        flag: '--headed',
        help: 'a browser with a window; discover records while you use the page',
        value: value.on,
        commands: ['discover', 'install-browser'],
      },
      browser: {
        help: 'the path of a Chromium or Chrome (default: DOWSER_BROWSER, then one that is installed)',
        value: value.given<string>(),
      },
    },
  },
  {
    title: 'Messages',
    commands: [...VISITORS, 'worker', 'init-ci', 'install-browser'],
    functions: [],
    options: {
      verbose: { flag: '-v, --verbose', help: 'log every request and decision', value: value.on },
      quiet: { flag: '-q, --quiet', help: 'log only what went wrong', value: value.on },
      logFormat: {
        flag: '--log-format <format>',
        help: 'text, or json for an object on each line',
        value: value.oneOf(['text', 'json']),
      },
    },
  },
  {
    title: PROGRAMS,
    commands: [],
    functions: [...FETCHING, 'work'],
    options: {
      signal: { help: 'an AbortSignal that stops the run and closes the browser', value: value.given<AbortSignal>() },
      log: {
        help: 'an object with debug, info and warn, such as a winston logger (default: silence)',
        value: value.given<Log>(),
      },
      paceStore: {
        help: 'runs that share one new MemoryPaceStore() keep one pace, and ask for robots.txt once',
        value: value.given<PaceStore>(),
      },
      publicOnly: { help: 'refuse a private address even as the start, for URLs from other people', value: value.on },
      confined: {
        help: 'for each secret value, the only origins that it may be sent to or typed at',
        value: value.given<Record<string, string[]>>(),
      },
      resolver: {
        help: 'replaces the DNS look-up: async (hostname) => [{ address, isPrivate }]',
        value: value.given<Resolver>(),
      },
      clock: { help: 'replaces the clock that waits are measured by, for tests', value: value.given<Clock>() },
    },
  },
  {
    title: PROGRAMS,
    commands: [],
    functions: [...JOBS, 'extract'],
    options: {
      transform: {
        help: 'gets each final record, and gives a record, an array, or null for none',
        value: value.hook<Transform>(),
      },
      onProgress: {
        help: 'called after each page with { records, expected }',
        value: value.hook<(progress: Progress) => void>(),
      },
    },
  },
  {
    title: PROGRAMS,
    commands: [],
    functions: JOBS,
    options: {
      onPage: {
        help: 'gets the Playwright page of each render, after it loads and before any steps',
        value: value.hook<NonNullable<BrowserOptions['onPage']>>(),
      },
    },
  },
  {
    title: PROGRAMS,
    commands: [],
    functions: ['discover', 'login'],
    options: {
      until: {
        help: 'an AbortSignal that ends the visit, as closing the window does',
        value: value.given<AbortSignal>(),
      },
    },
  },
  {
    title: PROGRAMS,
    commands: [],
    functions: ['preview'],
    options: {
      file: { help: "a recipe's file, for the command that the preview names", value: value.given<string>() },
      picture: { help: "render a recipe's page for the screenshot", value: value.given<boolean>() },
    },
  },
] as const satisfies OptionGroup[];

export interface Progress {
  records: number;
  /** The site's own total, or the limit if that is lower. */
  expected: number | null;
}

export type Transform<T extends object = JsonObject> = (record: JsonObject) => T | T[] | null | Promise<T | T[] | null>;
