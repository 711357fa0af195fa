import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { loadRecipe, type Preview, type PreviewOptions, preview } from '../index.ts';
import { UsageError } from '../model/errors.ts';
import type { Step } from '../model/step.ts';
import { checkDistinct, FileDestination, StreamDestination } from '../output/destination.ts';
import { withoutCommands } from '../output/printable.ts';
import { optionsTakenBy } from '../run/option-names.ts';
import { IncompleteError } from '../run/run.ts';
import { EXIT, guarded } from './carry-out.ts';
import { CHILD, type Flags, NEXT, numberFor, optionsFrom, repeated } from './flags.ts';
import { detailFieldsFrom, selectionFrom, shapeFrom, withDetailFlags } from './selection.ts';

export type PreviewFlags = Flags & { html?: string };

const FOR_A_PAGE = [
  'want',
  'xpath',
  'css',
  'jsonpath',
  'regex',
  'table',
  'one',
  'details',
  'detailField',
  'detailRows',
  'endpoint',
  'allParts',
  'next',
] as const;

export function withPreviewFlags(command: Command): Command {
  return withDetailFlags(command)
    .option('--html <file>', 'write a page on which to choose the list and its columns')
    .option(...CHILD, repeated)
    .option(...NEXT)
    .option('--all-parts', 'take every year, category or status that the page offers')
    .option('--one', 'the page is about one thing')
    .option('--endpoint <n>', 'take the list that "dowser discover" gives this number', numberFor('endpoint'))

    .option('--input <name=value>', "another value for one of the recipe's inputs", repeated);
}

async function show(found: Preview): Promise<void> {
  const [{ previewText }, screen] = [await import('./preview-view.ts'), new StreamDestination(process.stdout)];
  await screen.write(withoutCommands(previewText(found, process.stdout.columns || 160)));
  // Whoever closed the pipe has all that they asked for.
  await screen.flush().catch(() => undefined);
}

async function start(source: string, flags: PreviewFlags, steps: Step[], options: PreviewOptions): Promise<Preview> {
  const isRecipe = !/^https?:/i.test(source.trim()) && (existsSync(source) || /\.ya?ml$/i.test(source));
  if (!isRecipe)
    return preview(source, { ...options, ...selectionFrom(flags), detailFields: detailFieldsFrom(flags), steps });
  if (steps.length > 0 || FOR_A_PAGE.some((name) => flags[name] !== undefined))
    throw new UsageError('A recipe has chosen its list; leave out the steps and the options that choose one.');
  return preview(await loadRecipe(source), {
    ...options,
    ...shapeFrom(flags),
    file: source,
    picture: flags.html !== undefined,
  });
}

export function previewCommand(source: string, flags: PreviewFlags, steps: Step[]): Promise<number> {
  return guarded(flags, async (messages, signal) => {
    checkDistinct([source, flags.html]);
    const file = flags.html === undefined ? undefined : await FileDestination.open(flags.html);
    try {
      const found = await start(
        source,
        flags,
        steps,
        optionsTakenBy('preview', { ...optionsFrom(flags), log: messages.log, signal }),
      );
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
