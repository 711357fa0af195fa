import { asCount } from '../extract/formats/envelope.ts';
import { readReference } from '../extract/formats/reference.ts';
import type { Context, Plan } from '../harvest/context.ts';
import { Credentials } from '../harvest/credentials.ts';
import { type Batches, ended, failed, type PageSource } from '../harvest/ending.ts';
import { harvest } from '../harvest/harvest.ts';
import { withParts } from '../harvest/items/also.ts';
import { numberedPosition } from '../harvest/position.ts';
import { isMiss, PageFetcher } from '../harvest/sources/fetcher.ts';
import { HttpWalk } from '../harvest/sources/http-source.ts';
import { walkByIds } from '../harvest/sources/id-source.ts';
import type { Tally } from '../harvest/tally.ts';
import type { Recipe } from '../recipe/schema.ts';
import { beyondCap } from './branches/cap.ts';

const ONE_THING = 'the page is about one thing';

async function* withItsParts(recipe: Recipe, fetcher: PageFetcher): Batches {
  const page = await fetcher.fetch(recipe, numberedPosition(recipe, 0));
  if (isMiss(page)) return failed(page.error, page.status);
  for (const record of page.records)
    yield [await withParts(record, recipe.also, page.payload, (request) => fetcher.ask(recipe, request))];
  return ended(ONE_THING);
}

async function* overHttp(plan: Plan, context: Context, tally: Tally, statedTotal?: number): Batches {
  const { recipe } = plan;
  const { gate, secrets, renderer } = context;
  const onPage = recipe.totalOnPage
    ? await (await import('../learn/list/page-total.ts')).totalOnPage(recipe.page, context)
    : statedTotal;
  // It closes while the first pages are fetched.
  if (!context.keepsBrowser || !(recipe.totalOnPage || recipe.credentials?.perInput)) void renderer.close();
  const fetcher = plan.fetcher ?? new PageFetcher(gate, new Credentials(gate, recipe.credentials, secrets));
  fetcher.memory = context.pages;
  fetcher.credentials.render = async () =>
    (await import('../learn/list/least-credentials.ts')).renderGrant(recipe, context);
  const source: PageSource = async function* walk(pass) {
    if (recipe.paging?.ids) return yield* walkByIds(recipe, recipe.paging.ids, fetcher, pass);
    if (!recipe.total) pass.noteTotal(onPage);
    else if (recipe.totalRequest)
      pass.noteTotal(asCount(readReference(recipe.total, await fetcher.ask(recipe, recipe.totalRequest))));
    return yield* new HttpWalk(recipe, fetcher, pass).records();
  };
  if (recipe.also) return yield* withItsParts(recipe, fetcher);
  return yield* beyondCap(plan, fetcher, context, tally, yield* harvest(source, tally, gate.log));
}

async function* inBrowser({ recipe }: Plan, context: Context, tally: Tally): Batches {
  if (recipe.one && recipe.source === 'dom') {
    yield await (await import('../learn/item/item-plan.ts')).renderOneThing(recipe, context);
    return ended(ONE_THING);
  }
  const { walkInBrowser } = await import('../harvest/sources/browser-source.ts');
  return yield* harvest((pass) => walkInBrowser(recipe, context, pass), tally, context.gate.log);
}

/** Follows a plan to its end. `statedTotal` is the count that the page showed, for a source that gives none. */
export function follow(plan: Plan, context: Context, tally: Tally, statedTotal?: number): Batches {
  return plan.recipe.browser ? inBrowser(plan, context, tally) : overHttp(plan, context, tally, statedTotal);
}
