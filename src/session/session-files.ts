// A session's whole runs and saved recipes.

import { asDowserError, UsageError } from '../model/errors.ts';
import { formatFor } from '../output/formats.ts';
import { Transaction } from '../output/transaction.ts';
import { deliver } from '../run/delivery/deliver.ts';
import { saveRecipe } from '../run/delivery/save-recipe.ts';
import type { Progress } from '../run/options/option-table.ts';
import type { RunOptions } from '../run/options/options.ts';
import { scopeInWords } from '../run/plain-words.ts';
import type { Status } from '../run/verdict.ts';
import type { Button } from './doubt-buttons.ts';
import { withButtons } from './doubt-buttons.ts';
import { recipeOf, runOf } from './draft-runs.ts';
import type { SessionOptions } from './draft-samples.ts';
import type { SampleTable } from './sample-table.ts';
import { inWorkFolder } from './work-folder.ts';

export interface RunState extends Progress {
  /** Undefined while it runs. */
  status?: Status;
  reason?: string;
  buttons: Button[];
  files: string[];
  notes: string[];
}

/** A run of all the records into a file. */
export class WholeRun {
  readonly state: RunState = { records: 0, expected: null, buttons: [], files: [], notes: [] };
  readonly done: Promise<void>;
  readonly #stopping = new AbortController();

  constructor(table: SampleTable, file: string, access: SessionOptions, onChange: () => void) {
    const output = inWorkFolder(file);
    formatFor(output, undefined);
    if (table.options.download) inWorkFolder(table.draft.options.files ?? 'files');
    const onProgress = (progress: Progress): void => {
      Object.assign(this.state, progress);
      onChange();
    };
    const run = runOf(table, {
      ...access,
      onProgress,
      signal: AbortSignal.any([access.signal, this.#stopping.signal]),
    });
    this.done = deliver(run, { output, acceptCount: access.acceptCount })
      .then(
        ({ report: { status, reason, records, doubts }, outputFile, tableFiles = {}, notes }): Partial<RunState> => {
          const files = [...new Set([outputFile ?? [], Object.values(tableFiles)].flat())];
          const scope = scopeInWords(run.report);
          const all = scope && status === 'complete' ? [`It is complete for ${scope}.`, ...notes] : notes;
          const [first] = doubts;
          return { status, records, files, notes: all, ...(first ? withButtons({ ...first, reason }) : { reason }) };
        },
        (error: unknown): Partial<RunState> => ({ status: 'failed', reason: asDowserError(error).message }),
      )
      .then((outcome) => {
        Object.assign(this.state, outcome);
        onChange();
      });
  }

  stop(): Promise<void> {
    this.#stopping.abort();
    return this.done;
  }
}

/** Gives the recipe's path, and what to tell of it. It goes beside a file that a person has edited. */
export async function saveRecipeOf(
  table: SampleTable,
  file: string,
  access: RunOptions,
): Promise<[path: string, said: string]> {
  const path = inWorkFolder(file);
  if (!/\.ya?ml$/i.test(path)) throw new UsageError(`A recipe is a YAML file; end its name with .yaml.`);
  const files = new Transaction();
  try {
    const { recipe, doubt } = await recipeOf(table, access);
    const saved = await saveRecipe(recipe, path, files);
    await files.commit();
    const why = saved === path ? '' : `, since ${path} has been edited by hand`;
    return [saved, `Saved ${saved}${why}.${doubt ? ` Its trial had a doubt: ${doubt}` : ''}`];
  } finally {
    await files.close();
  }
}
