// Every option, once. The flags, the help, the checks, the library's types, the tools' schemas and docs/options.md come from here.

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
  /** These two default to those of its group. */
  commands?: readonly CommandName[];
  task?: keyof typeof TASKS;
}

export interface OptionGroup {
  task: keyof typeof TASKS;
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

/** What people come to do. The help and the reference have the options in this order. */
export const TASKS = {
  output: 'Writing the result',
  list: 'If it got the wrong list',
  pages: 'Which pages to crawl',
  documents: 'Reading documents',
  shape: 'Choosing columns and rows',
  ownPage: "Each record's own page, and its files",
  steps: 'Searching or signing in first',
  many: 'Many searches',
  selectors: 'Your own selectors',
  nightly: 'Running every night',
  job: 'The CI job',
  cache: 'Working offline',
  servers: 'The app, agents and workers',
  politeness: 'Politeness',
  machine: 'The browser and the log',
  programs: 'Only in the library',
};

export const STEP_FLAGS = {
  '--fill <target=text>': 'type into a field; a target is a label, a CSS selector or xpath:…',
  '--select <target=option>': 'choose from a menu, by value or label',
  '--click <target>': 'click a button or a link; steps are taken in the order given',
  '--press <key>': 'press a key, such as Enter',
  '--goto <url>': 'open another address',
  '--wait <target|seconds>': 'wait for an element, or for a time',
};

export const GROUPS = [
  {
    task: 'list',
    commands: ['scrape', 'preview', 'extract'],
    functions: [...LEARNING, 'extract'],
    options: {
      want: {
        flag: '--want <text>',
        help: 'take the list that has this text in a row or as its heading; two texts name two rows',
        value: value.textOrTexts,
        commands: ['scrape', 'preview', 'extract', 'discover'],
      },
      one: { flag: '--one', help: 'take the page as one record', value: value.on },
    },
  },
  {
    task: 'list',
    commands: ['scrape', 'preview'],
    functions: LEARNING,
    options: {
      next: {
        flag: '--next <target>',
        help: 'the label or selector of the control that turns the page; you vouch that it only reads',
        value: value.text,
      },
      allParts: {
        flag: '--all-parts',
        help: 'take every year, category or status that the page offers',
        value: value.on,
      },
      endpoint: {
        flag: '--endpoint <n>',
        help: 'take the list that has this number in "dowser discover"',
        value: value.number('a number that "dowser discover" shows', (one) => Number.isInteger(one) && one >= 1),
      },
    },
  },
  {
    task: 'list',
    commands: ['scrape'],
    functions: [],
    options: {
      all: {
        flag: '--all',
        help: "write each of the page's data sets to its own file, in the folder that -o names",
        value: value.on,
      },
    },
  },
  {
    task: 'list',
    commands: [...RUNS, 'extract'],
    functions: [...JOBS, 'extract'],
    options: {
      accept: {
        flag: '--accept <kind>',
        help: `accept a doubt that you have checked: ${ACCEPTABLE.join(', ')}`,
        value: value.doubtKinds,
      },
    },
  },
  {
    task: 'pages',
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
    task: 'documents',
    commands: ['extract'],
    functions: ['extract', 'fetchDocument', 'parse'],
    options: {
      type: {
        flag: '--as <type>',
        help: `read it as ${DOCUMENT_TYPES.join(', ')} (default: by its content)`,
        value: value.oneText<DocumentType>(),
      },
      baseUrl: { flag: '--base-url <url>', help: "the address that a file's links are relative to", value: value.text },
    },
  },
  {
    task: 'documents',
    commands: ['extract'],
    functions: ['extract', 'fetchDocument'],
    options: { followRedirects: { flag: '--no-redirects', help: 'do not follow redirects', value: value.on } },
  },
  {
    task: 'documents',
    commands: ['extract'],
    functions: ['extract'],
    options: {
      response: {
        flag: '--response',
        help: "write each URL's status, headers and redirects in place of records",
        value: value.on,
      },
    },
  },
  {
    task: 'documents',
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
    task: 'selectors',
    commands: CHOOSERS,
    functions: [...LEARNING, 'crawl', 'extract'],
    options: {
      kind: {
        task: 'shape',
        flag: '--kind <kind>',
        help: `write exactly the standard fields of a ${KINDS.join(', ').replace(/, (?=\w+$)/, ' or ')}`,
        value: value.oneText<Kind>(KINDS),
      },
      markdown: {
        task: 'programs',
        help: "give a page's main content as `text`, in Markdown, as that format does",
        value: value.on,
      },
      xpath: { flag: '--xpath <expression>', help: 'take each match of this XPath as a record', value: value.text },
      css: { flag: '--css <selector>', help: 'take each match of this CSS selector as a record', value: value.text },
      path: { flag: '--jsonpath <path>', help: 'take each match of this JSONPath as a record', value: value.text },
      regex: {
        flag: '--regex <pattern>',
        help: 'take each match as a record, with its named groups as fields',
        value: value.text,
      },
      table: {
        flag: '--table <selector|n>',
        help: 'take each row of this table as a record',
        value: value.text as Value<string | number>,
      },
      fields: {
        task: 'shape',
        flag: '--field <name=expression>',
        help: "a field, by a column's name, a selector within the record, or like:EXAMPLE",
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
    task: 'shape',
    commands: [...CHOOSERS, 'run'],
    functions: [...JOBS, 'extract'],
    options: {
      columns: {
        flag: '--columns <names>',
        help: "pick, order and rename columns, as in 'name=title,price,url'",
        value: value.columns,
      },
      types: {
        flag: '--type <name=type>',
        help: 'give a column a type: number, date, boolean, url or scale:FACTOR',
        value: value.pairs('NAME=TYPE'),
      },
      keep: {
        flag: '--keep <condition>',
        help: "keep only the records that meet a condition, such as 'title=fern' or 'price<40'",
        value: value.filters,
      },
      explode: {
        flag: '--explode <name>',
        help: 'write a row for each member of this field',
        value: value.text,
      },
      ignoreCase: { flag: '--ignore-case', help: 'ignore letter case in every pattern', value: value.on },
      literal: { flag: '--literal', help: 'take every pattern as plain text', value: value.on },
    },
  },
  {
    task: 'ownPage',
    commands: ['scrape', 'preview'],
    functions: LEARNING,
    options: {
      details: {
        flag: '--details [pattern]',
        help: "add the fields of each record's own page; a pattern such as '/item/{id}' gives its address",
        value: value.onOrText,
      },
      detailFields: {
        flag: '--detail-field <name=expression>',
        help: "take only this field from each record's own page",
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
    task: 'ownPage',
    commands: RUNS,
    functions: JOBS,
    options: {
      child: {
        flag: '--child <name[=what]>',
        help: "add a table of this list's rows on each record's own page; 'products.reviews' goes a level deeper",
        value: value.textOrTexts,
        commands: [...RUNS, 'preview'],
      },
      download: {
        flag: '--download <field>',
        help: 'download the files that this field links to',
        value: value.textOrTexts,
      },
      files: {
        flag: '--files <dir>',
        help: "the folder for downloads (default: files); may end in a pattern, as in 'papers/{date}-{title}'",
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
        help: "fetch every record's page in this run, whatever the recipe says",
        value: value.on,
        commands: ['scrape', 'run'],
      },
    },
  },
  {
    task: 'steps',
    commands: ['scrape', 'preview', 'discover', 'login'],
    functions: LEARNING,
    options: {
      steps: {
        help: "what to do before the list appears, such as [{ fill: 'Keywords', value: 'nurse' }, { press: 'Enter' }]",
        value: value.steps,
      },
    },
  },
  {
    task: 'many',
    commands: ['scrape', 'run'],
    functions: [],
    options: {
      eachFiles: {
        flag: '--each <name=file>',
        help: 'repeat the search for each value in this file',
        value: value.texts,
      },
    },
  },
  {
    task: 'many',
    commands: ['scrape', 'run'],
    functions: [...LEARNING, 'run'],
    options: {
      each: {
        help: "repeat the search for each value of an input, such as { q: ['Acer', 'clay'] }",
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
    task: 'many',
    commands: ['scrape'],
    functions: LEARNING,
    options: {
      area: {
        flag: '--area <w,s,e,n>',
        help: 'cover this region, for a list that is searched by place',
        value: value.region,
      },
    },
  },
  {
    task: 'many',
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
    task: 'output',
    commands: WRITERS,
    functions: ['deliver'],
    options: {
      output: {
        flag: '-o, --output <file>',
        help: 'write to this file, in the format of its extension (default: standard output)',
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
        help: 'save a recipe, which "dowser run" repeats',
        value: value.text,
        commands: ['scrape', 'crawl', 'discover', 'demo'],
      },
      changes: {
        task: 'nightly',
        flag: '--changes <file>',
        help: 'write what was added, changed or removed: JSON Lines, or a digest as .md or .html',
        value: value.textOrTexts,
        commands: RUNS,
      },
      updateRecipe: {
        task: 'programs',
        help: "the recipe's own file, to update if a complete run has healed it",
        value: value.given<string>(),
      },
      recipeName: {
        task: 'programs',
        help: 'write into a table that other recipes share, with this name as _recipe',
        value: value.given<string>(),
      },
      batchStart: {
        task: 'programs',
        help: 'the start time of recipes that share a file of changes',
        value: value.given<string>(),
      },
    },
  },
  {
    task: 'output',
    commands: WRITERS,
    functions: [...JOBS, 'extract', 'deliver'],
    options: {
      lat: {
        flag: '--lat <field>',
        help: 'the field with the latitude, for GeoJSON and --area',
        value: value.text,
      },
      lon: { flag: '--lon <field>', help: 'the field with the longitude', value: value.text },
      key: {
        task: 'nightly',
        flag: '--key <fields>',
        help: 'the fields that tell records apart (default: inferred)',
        value: value.names,
      },
      ignore: {
        task: 'nightly',
        flag: '--ignore <fields>',
        help: 'fields whose changes do not count',
        value: value.names,
        commands: RUNS,
      },
      acceptCount: {
        task: 'nightly',
        flag: '--accept-count',
        help: 'accept far fewer records or values than the last run had',
        value: value.on,
        commands: [...RUNS, 'extract'],
      },
    },
  },
  {
    task: 'output',
    commands: WRITERS,
    functions: [...JOBS, 'extract'],
    options: { limit: { flag: '--limit <n>', help: 'stop after this many records', value: value.whole(1) } },
  },
  {
    task: 'output',
    commands: ['discover'],
    functions: [],
    options: {
      updatesRecipe: {
        task: 'nightly',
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
        help: 'print it as JSON',
        value: value.on,
        commands: ['discover', 'preview', 'status'],
      },
      html: {
        flag: '--html <file>',
        help: 'write it as one web page',
        value: value.text,
        commands: ['discover', 'preview', 'status'],
      },
      openapi: { flag: '--openapi <file>', help: 'write OpenAPI 3.1', value: value.text },
      har: { flag: '--har <file>', help: 'write the traffic, as HAR 1.2', value: value.text },
      typesFile: { flag: '--types <file>', help: 'write TypeScript types for the records', value: value.text },
    },
  },
  {
    task: 'nightly',
    commands: RUNS,
    functions: JOBS,
    options: {
      since: {
        flag: '--since <date|30d>',
        help: 'take only records since a date, or of the last 30d, 2w or 12h, and add them to the file',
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
      jobName: {
        task: 'programs',
        help: "what a state's history calls the job (default: its URL)",
        value: value.given<string>(),
      },
      maxTime: {
        flag: '--max-time <seconds>',
        help: 'stop after this many seconds, as a partial run',
        value: value.number('a number of seconds, more than 0', (one) => one > 0 && one < 2e6),
      },
      heal: {
        flag: '--no-heal',
        help: 'fail if the recipe no longer fits, instead of learning it again',
        value: value.on,
      },
      debugDir: {
        flag: '--debug-dir <dir>',
        help: 'on failure, keep a screenshot, the traffic and a cache here',
        value: value.text,
      },
      queue: {
        flag: '--queue <redis-url>',
        help: "share the run's tasks with workers, through this Redis",
        value: value.text,
        commands: [...RUNS, 'worker'],
      },
    },
  },
  {
    task: 'nightly',
    commands: RUNS,
    functions: [],
    options: {
      onAlert: {
        flag: '--on-alert <command>',
        help: 'run this shell command if there are alerts, with them on its standard input',
        value: value.text,
      },
    },
  },
  {
    task: 'cache',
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
    task: 'servers',
    commands: ['open'],
    functions: [],
    options: {
      port: {
        flag: '--port <n>',
        help: "the app's port (default: a free one)",
        value: value.whole(0, 65_535),
      },
    },
  },
  {
    task: 'servers',
    commands: ['worker'],
    functions: ['work'],
    options: {
      once: { flag: '--once', help: 'end the worker when no run is left', value: value.on },
      origin: {
        flag: '--origin <url>',
        help: "the site that --header, --storage-state and a worker's variables are for",
        value: value.origin,
        commands: ['worker', 'mcp'],
      },
    },
  },
  {
    task: 'servers',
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
    task: 'job',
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
    task: 'politeness',
    commands: VISITORS,
    functions: [...FETCHING, 'work'],
    options: {
      delay: {
        flag: '--delay <seconds>',
        help: 'wait this long between requests to a host, plus up to half again (default: 1)',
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
        help: "give the site's owner your e-mail address or URL, in the user agent",
        value: value.headerText,
        commands: [...VISITORS, 'init-ci'],
      },
      userAgent: {
        flag: '--user-agent <text>',
        help: 'text to put before dowser/VERSION in the user agent',
        value: value.headerText,
      },
      headers: {
        task: 'steps',
        flag: '--header <"Name: value">',
        help: "send a header to the page's own origin; it is never saved or logged",
        value: value.headers,
        commands: [...VISITORS, 'worker'],
      },
      storageState: {
        task: 'steps',
        flag: '--storage-state <file>',
        help: 'be signed in, with a file that "dowser login" saved',
        value: value.text,
        commands: [...VISITORS, 'worker'],
      },
      ignoreRobots: {
        flag: '--ignore-robots <origin>',
        help: "ignore this origin's robots.txt, with its owner's permission",
        value: value.origins,
      },
      allowPrivate: {
        flag: '--allow-private',
        help: 'allow requests to private addresses',
        value: value.on,
      },
    },
  },
  {
    task: 'politeness',
    commands: VISITORS,
    functions: [...FETCHING, 'work', 'parse'],
    options: {
      encoding: {
        task: 'list',
        flag: '--encoding <charset>',
        help: 'read the site in this charset, whatever it declares',
        value: value.charset,
      },
    },
  },
  {
    task: 'machine',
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
        help: 'use a browser with a window',
        value: value.on,
        commands: ['discover', 'install-browser'],
      },
      browser: {
        task: 'programs',
        help: 'the path of a Chromium or Chrome (default: DOWSER_BROWSER, then one that is installed)',
        value: value.given<string>(),
      },
    },
  },
  {
    task: 'machine',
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
    task: 'programs',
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
    task: 'programs',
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
    task: 'programs',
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
    task: 'programs',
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
    task: 'programs',
    commands: [],
    functions: ['preview'],
    options: {
      file: { help: "the recipe's file, for the preview's command", value: value.given<string>() },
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
