import { existsSync } from 'node:fs';
import { preview } from '../index.ts';
import { UsageError } from '../model/errors.ts';
import { checkDistinct, FileDestination, StreamDestination } from '../output/destination.ts';
import { withoutCommands } from '../output/printable.ts';
import { loadRecipe } from '../run/commands/run-recipe.ts';
import { optionsTakenBy } from '../run/options/options.ts';
import { IncompleteError } from '../run/run.ts';
import type { Preview } from '../session/preview/preview-facts.ts';
import { EXIT, guarded } from './carry-out.ts';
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

async function show(found: Preview): Promise<void> {
  const { previewText } = await import('./preview-view.ts');
  const screen = new StreamDestination(process.stdout);
  await screen.write(withoutCommands(previewText(found, process.stdout.columns || 160)));
  // Whoever closed the pipe has all that they asked for.
  await screen.flush().catch(() => undefined);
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
      await show(found);
      return EXIT[found.report.status];
    } catch (error) {
      if (!(error instanceof IncompleteError)) throw error;
      messages.fail(error.report.reason, error.cause);
      return EXIT[error.report.status];
    } finally {
      await file?.discard();
    }
  });
}
