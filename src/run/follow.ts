import { Credentials } from '../harvest/credentials.ts';
import { type Ending, type PageSource, stuck } from '../harvest/ending.ts';
import { PageFetcher } from '../harvest/fetcher.ts';
import { harvest } from '../harvest/harvest.ts';
import { HttpWalk } from '../harvest/http-walk.ts';
import type { Tally } from '../harvest/tally.ts';
import type { Context, Plan } from '../learn/context.ts';
import type { JsonObject } from '../model/json.ts';

async function sourceFor({ recipe, fetcher: live }: Plan, context: Context): Promise<PageSource> {
  if (recipe.browser) {
    const { walkInBrowser } = await import('../learn/browser-walk.ts');
    return (pass) => walkInBrowser(recipe, context, pass);
  }
  await context.renderer.close();
  const fetcher =
    live ?? new PageFetcher(context.gate, new Credentials(context.gate, recipe.credentials, context.secrets));
  fetcher.credentials.render = async () => (await import('../learn/access.ts')).renderGrant(recipe, context);
  return (pass) => new HttpWalk(recipe, fetcher, pass).records();
}

/** Follows a plan to its end. `statedTotal` is the count that the page showed, for a source that gives none. */
export async function* follow(
  plan: Plan,
  context: Context,
  tally: Tally,
  statedTotal?: number,
): AsyncGenerator<JsonObject[], Ending> {
  const { records, total } = plan.recipe;
  const source = await sourceFor(plan, context);
  const unmatched = new Set(Object.keys(records.fields ?? {}).filter((name) => !records.optional?.includes(name)));
  const watched: PageSource = (pass) => {
    if (!total) pass.noteTotal(statedTotal);
    return source(pass);
  };
  const batches = harvest(watched, tally, context.gate.log);
  try {
    for (;;) {
      const { done, value } = await batches.next();
      if (!done) {
        for (const name of unmatched) if (value.some((record) => record[name] !== null)) unmatched.delete(name);
        yield value;
      } else if (value.isEnd && tally.count > 0 && unmatched.size > 0) {
        return stuck(`no record has the field "${[...unmatched].join('" or "')}", so the site may have changed`);
      } else return value;
    }
  } finally {
    await batches.return(stuck('stopped'));
  }
}
