import { learnAll } from '../../learn/choose/data-set.ts';
import { DowserError } from '../../model/errors.ts';
import { Secrets } from '../../model/secrets.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { withEnvironment } from '../../recipe/values.ts';
import { checkSteps } from '../../recipe/yaml.ts';
import { closeContext, maskedLog, openContext, savable } from '../contexts.ts';
import { checkUrl } from '../options/option-values.ts';
import { checkOptions, type ScrapeOptions } from '../options/options.ts';

/** One of a page's data sets: its recipe, or why it has none. */
export interface DataSetRecipe {
  /** Fit for a file. */
  name: string;
  recipe?: Recipe;
  fault?: DowserError;
}

/** Learns each data set that a page shows or draws. */
export async function recipesFor(url: string, options: ScrapeOptions = {}): Promise<DataSetRecipe[]> {
  const address = checkUrl(url);
  const checked = checkOptions(options);
  const secrets = new Secrets();
  const { signal = new AbortController().signal } = options;
  secrets.addFromPaths([address]);
  const steps = withEnvironment(checkSteps(checked.steps ?? []), process.env, secrets);
  const context = openContext([address], checked, { secrets, signal, steps, log: maskedLog(options.log, secrets) });
  const sets: DataSetRecipe[] = [];
  try {
    for await (const [name, plan] of learnAll(address, context))
      sets.push(
        plan instanceof DowserError ? { name, fault: plan } : { name, recipe: plan && savable(plan.recipe, context) },
      );
    return sets;
  } catch (error) {
    throw signal.aborted ? new DowserError('The run was interrupted.') : error;
  } finally {
    await closeContext(context);
  }
}
