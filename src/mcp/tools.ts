// The tools. Each takes some of the table's options, and calls the library.

import { writeFileSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import * as z from 'zod';
import type { RecordsSummary } from '../discover/map.ts';
import { type Delivery, deliver, discover, loadRecipe, preview, run, scrape } from '../index.ts';
import { codeOf, UsageError } from '../model/errors.ts';
import type { JsonObject } from '../model/json.ts';
import { describeFileError } from '../output/file-errors.ts';
import { splitFiles } from '../output/files/file-names.ts';
import { FORMATS, wantsMarkdown } from '../output/formats.ts';
import { formatExtensionOf } from '../output/packing.ts';
import { checkUrl } from '../run/options/option-values.ts';
import { type AllOptions, OPTIONS, optionsTakenBy, type TableOption } from '../run/options/options.ts';
import { listedDoubt } from '../run/remedies.ts';
import type { Run } from '../run/run.ts';
import type { Table } from '../run/table.ts';
import type { Preview } from '../session/preview/preview-facts.ts';
import { readPage } from '../session/read-page.ts';
import { freeStemFor } from '../session/work-folder.ts';
import type { Watching } from './jobs.ts';
import { ownFile, type Permissions } from './permissions.ts';
import { argumentsWith, type Call, inArguments, type Outcome } from './tool-answers.ts';

export type Arguments = Omit<AllOptions, 'output'> & {
  url: string;
  recipe: string;
  output?: string;
  rows?: number;
  whole?: boolean;
};

interface Work {
  call: Call;
  permissions: Permissions;
  watching: Watching;
}

export interface Tool {
  description: string;
  /** It takes no steps, and writes no file. */
  onlyReads?: boolean;
  /** Its own arguments, and those from the table. A call can set no other option. */
  own: Record<string, z.ZodType>;
  options: (keyof AllOptions)[];
  work(args: Arguments, work: Work): Promise<Outcome>;
}

const SAMPLE_ROWS = 5;
const CHOOSING = [
  'want',
  'one',
  'next',
  'allParts',
  'endpoint',
  'steps',
  'css',
  'xpath',
  'path',
  'fields',
  'kind',
  'details',
] as const;
const SHAPING = ['columns', 'types', 'keep', 'explode', 'child', 'accept', 'encoding'] as const;
const WRITING = [
  'limit',
  'since',
  'newOnly',
  'each',
  'download',
  'format',
  'append',
  'acceptCount',
  'maxTime',
] as const;

const url = z.string().describe('the address of the page');
const rows = z.int().min(0).max(200).optional().describe(`how many records to show (default: ${SAMPLE_ROWS})`);
const output = z
  .string()
  .optional()
  .describe("a file in the server's folder, in the format of its extension (default: a new .jsonl)");

/** The files that running jobs will write. */
const inUse = new Set<string>();

/** An empty file holds the name, since another server may share the folder. */
function newFileFor(page: string, { format = 'jsonl' }: Arguments): string {
  const isTaken = (stem: string): boolean => {
    try {
      writeFileSync(`${stem}.${format}`, '', { flag: 'wx' });
      return false;
    } catch (error) {
      if (codeOf(error) === 'EEXIST') return true;
      throw new UsageError(`Cannot write in the server's folder (${describeFileError(error)}); ask its owner.`);
    }
  };
  return `${freeStemFor(page, isTaken)}.${format}`;
}

/** A site's text must not land in a file that a program runs, or in a `.md` that an agent reads as its instructions. */
function checkedOutput(name: string, { format }: Arguments): string {
  const path = ownFile(name);
  const extension = formatExtensionOf(path).slice(1).toLowerCase();
  if (!FORMATS.some((one) => one === extension && one === (format ?? one)))
    throw new UsageError(`The extension of ${path} must be its format; end it with .${format ?? FORMATS.join(', .')}.`);
  if (inUse.has(path)) throw new UsageError(`Another job is writing ${path}; wait for it, or name another file.`);
  return path;
}

type Start = (markdown?: true) => Run;

async function write(page: string, start: Start, args: Arguments, call: Call): Promise<Outcome> {
  const saveRecipe = args.saveRecipe === undefined ? undefined : ownFile(args.saveRecipe);
  if (saveRecipe && !/\.ya?ml$/i.test(saveRecipe))
    throw new UsageError("A recipe's name must end in .yaml; correct it.");
  const path = args.output === undefined ? newFileFor(page, args) : checkedOutput(args.output, args);
  let delivery: Delivery | undefined;
  inUse.add(path);
  try {
    const started = start(wantsMarkdown({ output: path }));
    for (const file of [path, saveRecipe ?? []].flat()) await mkdir(dirname(file), { recursive: true });
    delivery = await deliver(started, { output: path, saveRecipe, append: args.append, acceptCount: args.acceptCount });
    return outcomeOfRun(started, delivery, args, call);
  } finally {
    inUse.delete(path);
    if (args.output === undefined && delivery?.outputFile !== path) await rm(path, { force: true });
  }
}

function outcomeOfRun(started: Run, delivery: Delivery, { rows: shown = SAMPLE_ROWS }: Arguments, call: Call): Outcome {
  const { report, outputFile, tableFiles = {}, recipeFile: recipe } = delivery;
  const { status, reason, doubts, records, expected, limited, source, seconds, advice, healed, columns, scope } =
    report;
  const sampleOf = ({ sample }: Table): JsonObject[] => sample.slice(0, shown).map(({ record }) => record);
  const whole = (path: string | undefined): string | null => (path ? resolve(path) : null);
  const { table } = started.engine;
  const tables = table.all.slice(1).map((child) => ({
    name: child.name,
    records: child.count,
    file: whole(tableFiles[child.name as string]),
    sample: sampleOf(child),
  }));
  const notes = [advice ?? [], delivery.notes, healed ? 'The recipe no longer fitted, and was learned again.' : []]
    .flat()
    .map((note) => inArguments(note, call));
  return {
    status,
    reason,
    doubts,
    facts: { records, expected, limited, file: whole(outputFile), recipe, source, seconds, notes },
    data: records > 0 ? { columns, sample: sampleOf(table), scope, ...(tables.length > 0 && { tables }) } : undefined,
    files: [...new Set([outputFile ?? [], Object.values(tableFiles)].flat())],
  };
}

function optionsFor(page: string, args: Arguments, { permissions, watching }: Work, recipe?: object): Arguments {
  return { ...permissions.optionsFor(page, args, recipe), ...args, ...watching };
}

function outcomeOfPreview(found: Preview, { rows: shown = SAMPLE_ROWS }: Arguments, call: Call): Outcome {
  const { report, title, lists, tables, estimate, paging, parts } = found;
  const brief = ({ name, records, columns, rows: first }: Preview['tables'][number], most = shown): object => ({
    name,
    read: records,
    columns: columns.filter(({ isWritten }) => isWritten).map((column) => column.name),
    rows: first.slice(0, most),
  });
  const isSample = report.status === 'complete' && report.limited;
  return {
    status: isSample ? 'sampled' : report.status,
    reason: isSample ? 'The first records raise no doubt. Only scrape shows whether all of them come.' : report.reason,
    doubts: report.doubts,
    facts: {
      expected: estimate.total,
      expectedSeconds: estimate.seconds,
      source: report.source,
      notes: report.advice ? [inArguments(report.advice, call)] : [],
    },
    data: {
      title,
      paging,
      scope: report.scope,
      lists: lists.map((list) => ({
        arguments: argumentsWith(call, list.want ? { want: list.want } : {}),
        ...brief(list, list.want ? Math.min(shown, 2) : shown),
      })),
      tables: tables.map((table) => brief(table)),
      parts: parts.map(({ option: _, ...part }) => part),
    },
  };
}

/** Two samples say as much as a schema, in fewer characters. */
function briefRecords({ path, count, total, samples }: RecordsSummary): object {
  return { path, count, total, samples: samples.slice(0, 2) };
}

export const TOOLS: Record<string, Tool> = {
  preview: {
    description:
      "Shows a page's lists, with their columns and first rows, the expected count and time, and any doubts. It reads a page or two, and writes nothing. Each list has the arguments with which scrape takes it.",
    own: { url, rows },
    options: [...CHOOSING, ...SHAPING],
    async work(args, work) {
      const found = await preview(args.url, optionsTakenBy('preview', optionsFor(args.url, args, work)));
      return outcomeOfPreview(found, args, work.call);
    },
  },
  scrape: {
    description:
      'Writes every record of the list on a page to a file, through all its pages, and answers with the count, a sample and the verdict. "complete" means that the end of the list was proved. A page about one product, article or job gives one record.',
    own: { url, output, rows },
    options: [...CHOOSING, ...SHAPING, ...WRITING, 'area', 'saveRecipe'],
    work(args, work) {
      const options = optionsTakenBy('scrape', optionsFor(args.url, args, work));
      if (args.download) ownFile('files');
      return write(args.url, (markdown) => scrape(args.url, { ...options, markdown }), args, work.call);
    },
  },
  read: {
    description:
      "Gives a page's main content as Markdown, after its scripts have run. A long page comes in pieces of maxChars: call again with the arguments in `again`. For all the records of a list, use scrape.",
    onlyReads: true,
    own: {
      url,
      whole: z.boolean().optional().describe("all that the page shows, such as an article's comments and side notes"),
      offset: z.int().min(0).optional().describe('the character at which the piece begins'),
    },
    options: ['encoding'],
    async work(args, work) {
      const { doubt, ...data } = await readPage(args.url, optionsFor(args.url, args, work));
      return { status: doubt ? 'partial' : 'done', reason: '', doubts: doubt && [listedDoubt(doubt)], data };
    },
  },
  discover: {
    description:
      'Shows the API calls that a page makes, best first: their requests, records, paging and credentials. scrape takes the list of one by its number, as `endpoint`.',
    own: { url },
    options: ['want', 'steps'],
    async work(args, work) {
      // Anything but a URL would be read as a file.
      const { map } = await discover(checkUrl(args.url), optionsTakenBy('discover', optionsFor(args.url, args, work)));
      const endpoints = map.endpoints.map(
        ({ number, operation, request, minimal, records, paging, credentials, robots }) => ({
          number,
          operation,
          request: minimal?.request ?? request,
          robots,
          paging,
          credentials,
          records: records && briefRecords(records),
        }),
      );
      const { title, summary, list, unseen, downloads, source } = map;
      const inPage = list && { ...briefRecords(list), paging: list.paging };
      return {
        status: 'done',
        reason: "The page's calls were recorded.",
        facts: { source },
        data: { title, summary, endpoints, list: inPage, unseen: unseen.map((one) => one.url), downloads },
      };
    },
  },
  run: {
    description: 'Runs a recipe that scrape has saved, or that a person wrote, and answers as scrape does.',
    own: { recipe: z.string().describe("a .yaml file in the server's folder"), output, rows },
    options: ['inputs', ...SHAPING, ...WRITING],
    async work(args, work) {
      const recipe = await loadRecipe(ownFile(args.recipe));
      const { folder } = splitFiles(recipe.download?.files ?? 'files');
      if (recipe.download ?? args.download) ownFile(`${folder}/file`);
      const options = optionsTakenBy('run', optionsFor(recipe.page, args, work, recipe));
      return write(recipe.page, () => run(recipe, options), args, work.call);
    },
  },
};

/** A tool's arguments: its own, and those of the table with their help. */
export function shapeOf({ own, options }: Tool): Record<string, z.ZodType> {
  const ofTable = options.map((wanted) => {
    const { value, help } = OPTIONS.find(({ name }) => name === wanted) as TableOption;
    const schema = value.schema as z.ZodType;
    return [wanted, schema.optional().describe([help, schema.description ?? []].flat().join('. '))];
  });
  return { ...own, ...Object.fromEntries(ofTable) };
}
