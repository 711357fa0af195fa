import { type Batches, type Ending, failed, stuck } from '../harvest/ending.ts';
import { DowserError, isFault, isRefusal, UsageError } from '../model/errors.ts';
import type { JsonObject } from '../model/json.ts';
import type { Expectations, Recipe } from '../recipe/schema.ts';
import { requestOf } from '../recipe/values.ts';
import { FieldStats } from './expectations.ts';

/** The first pages of a run, which are held back, since no healing may change the shape of records that have been written. */
export interface Trial {
  held: JsonObject[];
  /** How it ended, if it has. */
  ending?: Ending;
  /** What suggests that the recipe no longer fits the site. */
  symptom?: string;
  /** The records that came are as they should be. */
  stillReads: boolean;
  /** The fields that far fewer of them have than usual. */
  thinned: string[];
}

// The second page is the first to show whether the paging works.
const PAGES_HELD = 2;

/** An outage, a rate limit and a rule are no change of the site's. A host that has gone may be, if it is not the page's. */
function isOutOfReach({ error, status = 0 }: Ending, recipe: Recipe): boolean {
  if (isFault(error, 'gone') && recipe.one) return true;
  if (isRefusal(error))
    return ![401, 403].includes(error?.status ?? 0) || Boolean(recipe.needsSignIn || recipe.needsHeaders);
  const isPageHost = new URL(requestOf(recipe).url).origin === new URL(recipe.page).origin;
  return status > 500 || (isFault(error, 'outage', 'unresolved') && error.status !== 500 && isPageHost);
}

export async function tryFirstPages(
  batches: Batches,
  recipe: Recipe,
  expected: Expectations | undefined,
  signal: AbortSignal,
  limit = Infinity,
): Promise<Trial> {
  const named = Object.entries(recipe.records.fields ?? {}).filter(
    ([name, field]) => !recipe.records.optional?.includes(name) && !/\|>\s*optional/.test(JSON.stringify(field)),
  );
  const stats = new FieldStats({
    ...expected,
    fields: [...(expected?.fields ?? []), ...(recipe.records.explode ? [] : named.map(([name]) => name))],
  });
  const held: JsonObject[] = [];
  let ending: Ending | undefined;
  for (let pages = 0; pages < PAGES_HELD && held.length < limit && !ending; ) {
    const step = await batches.next().catch((error: unknown) => {
      if (error instanceof DowserError && !(error instanceof UsageError))
        return { done: true as const, value: failed(error) };
      if (signal.aborted) return { done: true as const, value: stuck('stopped') };
      throw error;
    });
    if (step.done) ending = step.value;
    else for (const record of step.value) held.push(record);
    pages += Number(!step.done && step.value.length > 0);
  }
  stats.add(held);
  const isShort = ending?.isEnd && held.length < (expected?.atLeast ?? 0) && `it gives only ${held.length} records`;
  const hasFailed = ending && !ending.isEnd && !isOutOfReach(ending, recipe) && ending.reason;
  const hasLost =
    stats.vanished.length > 0 ? `no record has ${stats.vanished.join(', ')} any more` : stats.thinning(true);
  return {
    held,
    ending,
    symptom: hasLost || hasFailed || isShort || undefined,
    stillReads: held.length > 0 && !hasLost,
    thinned: stats.thinned(true),
  };
}

/** The records that were held back, and then the rest. */
export async function* release({ held, ending }: Pick<Trial, 'held' | 'ending'>, batches: Batches): Batches {
  try {
    yield held;
    return ending ?? (yield* batches);
  } finally {
    await batches.return(stuck('stopped'));
  }
}
