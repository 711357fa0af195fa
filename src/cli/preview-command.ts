import { existsSync } from 'node:fs';
import { preview } from '../index.ts';
import { UsageError } from '../model/errors.ts';
import { indentJson, type JsonObject } from '../model/json.ts';
import { checkDistinct, FileDestination } from '../output/destination.ts';
import { printable } from '../output/printable.ts';
import { loadRecipe } from '../run/commands/run-recipe.ts';
import { optionsTakenBy } from '../run/options/options.ts';
import type { Preview } from '../session/preview/preview-facts.ts';
import { EXIT, guarded, show } from './carry-out.ts';
import { type Flags, withFieldsAsColumns } from './flags.ts';

const FOR_A_PAGE = [
  'want',
  'xpath',
  'css',
  'path',
  'regex',
  'table',
  'one',
  'details',
  'detailFields',
  'detailRows',
  'endpoint',
  'allParts',
  'next',
  'steps',
] as const;

async function textOf({ html: _, ...found }: Preview, { json }: Flags): Promise<string> {
  if (json) return printable(`${indentJson(found as unknown as JsonObject)}\n`, '\n');
  return (await import('./preview-view.ts')).previewText(found, process.stdout.columns || 160);
}

async function start(source: string, flags: Flags): Promise<Preview> {
  const isRecipe = !/^https?:/i.test(source.trim()) && (existsSync(source) || /\.ya?ml$/i.test(source));
  if (!isRecipe) return preview(source, optionsTakenBy('preview', flags));
  if (FOR_A_PAGE.some((name) => flags[name] !== undefined))
    throw new UsageError('A recipe has chosen its list; leave out the steps and the options that choose one.');
  const options = { ...withFieldsAsColumns(flags), file: source, picture: flags.html !== undefined };
  return preview(await loadRecipe(source), optionsTakenBy('preview', options));
}

export function previewCommand(source: string, flags: Flags): Promise<number> {
  return guarded(flags, async (messages, signal) => {
    checkDistinct([source, flags.html]);
    const file = flags.html === undefined ? undefined : await FileDestination.open(flags.html);
    try {
      const found = await start(source, { ...flags, log: messages.log, signal });
      if (file) messages.log.info(`Wrote ${await file.write(found.html()).then(() => file.commit())}`);
      await show(await textOf(found, flags));
      return EXIT[found.report.status];
    } finally {
      await file?.discard();
    }
  });
}
