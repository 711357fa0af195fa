// Moving the edges between pages, to reach records that the usual edges hide.
import type { Recipe } from '../recipe/schema.ts';
import { countedOn, isNumbered, numberedPosition, type Position } from './position.ts';

const SMALLEST_PAGE = 10;

/** A later pass uses another page size, since an unstable sort hides the same records at the same edges. */
export function startOf(recipe: Recipe, round: number): Position {
  const { size, sizeAt } = recipe.paging ?? {};
  if (!size || !sizeAt || round === 0) return numberedPosition(recipe, 0);
  return numberedPosition(recipe, 0, Math.max(1, Math.ceil(size * (1 - round * 0.07)) - 1));
}

/** Where the size is fixed, a later pass makes its pages overlap instead. */
export function overlapping(recipe: Recipe, position: Position, received: number, round: number): Position | undefined {
  const isPossible = round > 0 && position.size === undefined && isNumbered(recipe);
  return isPossible ? countedOn(recipe, position, Math.ceil(received * (0.9 - round * 0.08))) : undefined;
}

/** The same place in smaller pages, for a page that fails whole because it reaches across a cap. */
export function inSmallerPages(recipe: Recipe, position: Position, recordsBefore: number): Position | undefined {
  const size = position.size ?? recipe.paging?.size ?? 0;
  const parts = [2, 5].find((divisor) => size % divisor === 0 && size / divisor >= SMALLEST_PAGE);
  const isPossible = parts && recipe.paging?.sizeAt && isNumbered(recipe) && recordsBefore === position.page * size;
  return isPossible ? numberedPosition(recipe, position.page * parts, size / parts) : undefined;
}
