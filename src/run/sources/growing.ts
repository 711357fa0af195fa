// What learning leaves for later, so that it holds up no record: larger pages, and the least credentials.

import type { Plan } from '../../harvest/harvest.ts';
import { orNothing } from '../../model/errors.ts';
import { nextPage, type Rows, STOPPED } from '../../model/evidence.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { savable } from '../contexts.ts';
import type { Table } from '../table.ts';
import { describeRecipe } from './describe-recipe.ts';

/** Gives the first page, and goes on in larger ones if the site has them. `read` must give no row twice. */
export async function* readGrowing(plan: Plan, table: Table, read: (plan: Plan) => Rows): Rows {
  const { later, recipe } = plan;
  let rows = read(plan);
  if (!later) return yield* rows;
  const amend = (settings: Partial<Recipe>): void =>
    table.recipe.amend(savable(Object.assign(recipe, settings), table.context));
  try {
    const first = await nextPage(rows);
    if (first.done) return first.value;
    yield first.value;
    const larger = await later.largerPages();
    if (larger) {
      await rows.return(STOPPED);
      amend(larger);
      table.note({ paging: describeRecipe(recipe, table.runtime.secrets).paging });
      rows = read(plan);
    }
    const ending = yield* rows;
    const isWanted = recipe.credentials && table.runtime.keepsRecipe;
    const least = isWanted && (await orNothing(later.leastCredentials().then((credentials) => ({ credentials }))));
    if (least) amend(least);
    return ending;
  } finally {
    await rows.return(STOPPED);
  }
}
