import { extname, join } from 'node:path';
import { recipesFor, run, scrape } from '../index.ts';
import { DowserError, UsageError } from '../model/errors.ts';
import { formatFor } from '../output/formats.ts';
import { MemoryPaceStore } from '../politeness/pace.ts';
import type { Each } from '../recipe/each.ts';
import { inputNamesOf } from '../recipe/page-inputs.ts';
import { withOwnPaths } from '../run/delivery/paths.ts';
import { optionsTakenBy } from '../run/options/options.ts';
import { carryOut, guarded, worstOf } from './carry-out.ts';
import type { Flags } from './flags.ts';

/** The values of each `--each NAME=FILE`. `known` are the inputs that a file's other columns may set. */
export async function eachFrom(given: string[] | undefined, known: string[]): Promise<Each | undefined> {
  if (!given) return undefined;
  const [{ crossed, parseEachFile }, { readDocument }] = await Promise.all([
    import('./each-file.ts'),
    import('../run/documents/document.ts'),
  ]);
  let each: Each = {};
  for (const text of given) {
    const [, name, file = text] = /^([^=/\\]+)=(.+)$/.exec(text) ?? [];
    const document = await readDocument(file, { type: 'text' }).catch(({ message }: Error) =>
      Promise.reject(new UsageError(message)),
    );
    const others = known.filter((one) => !given.some((other) => other !== text && other.startsWith(`${one}=`)));
    each = crossed(each, parseEachFile(document, file, name?.trim(), others));
  }
  return each;
}

export const filesOf = (each: string[] = []): string[] => each.map((text) => text.replace(/^[^=/\\]+=/, ''));

/** `data.csv` gives `data-NAME.csv`, and a folder `NAME.jsonl` in it, unless the path says where the name goes. */
function pathFor(given: string, name: string, extension: string): string {
  if (given.includes('{name}')) return given.replaceAll('{name}', () => name);
  return extname(given)
    ? `${given.slice(0, -extname(given).length)}-${name}${extname(given)}`
    : join(given, `${name}.${extension}`);
}

const CHOOSING = [
  'want',
  'one',
  'next',
  'endpoint',
  'kind',
  'xpath',
  'css',
  'path',
  'regex',
  'table',
  'fields',
  'columns',
  'types',
  'keep',
  'explode',
  'eachFiles',
  'area',
  'details',
  'detailFields',
  'detailRows',
  'child',
] as const;

function scrapeAll([url, ...others]: string[], flags: Flags): Promise<number> {
  return guarded(flags, async ({ log }, signal) => {
    if (others.length > 0 || CHOOSING.some((name) => flags[name] !== undefined))
      throw new UsageError(
        '--all takes every data set of one page as it is; leave out the options that choose or repeat one.',
      );
    const own: Flags = { ...flags, output: flags.output ?? '.', paceStore: new MemoryPaceStore() };
    const format = formatFor(own.output, flags.format);
    const codes: number[] = [];
    for (const { name, recipe, fault } of await recipesFor(
      url as string,
      optionsTakenBy('recipesFor', { ...own, log, signal }),
    )) {
      const extensions = { output: format, report: 'report.json', saveRecipe: 'yaml', changes: 'changes.jsonl' };
      const files = await withOwnPaths(own, (path, flag) => pathFor(path, name, extensions[flag]));
      if (signal.aborted) throw new DowserError('The run was interrupted.');
      log.info(`Writing ${files.output}`);
      codes.push(
        await carryOut(files, (options) =>
          recipe
            ? run(recipe, optionsTakenBy('run', options))
            : Promise.reject(fault ?? new DowserError(`The list of ${name} is empty.`)),
        ),
      );
    }
    // Some of the page's data is not all of it.
    return codes.includes(0) && worstOf(codes) !== 0 ? 3 : worstOf(codes);
  });
}

export function scrapeCommand(urls: string[], flags: Flags): Promise<number> {
  if (flags.all) return scrapeAll(urls, flags);
  return carryOut(
    flags,
    async (options) => {
      const each = await eachFrom(
        flags.eachFiles,
        URL.canParse(urls[0] as string) ? inputNamesOf(urls[0] as string, flags.steps) : [],
      );
      return scrape(urls, optionsTakenBy('scrape', { ...options, each }));
    },
    { reads: filesOf(flags.eachFiles) },
  );
}
