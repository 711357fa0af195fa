import { asCount, factsOf, totalFacts } from '../../extract/formats/envelope.ts';
import { isBlank } from '../../extract/formats/reference.ts';
import type { FetchedPage } from '../../harvest/position.ts';
import { copiesOf, countersOf, isCounter, isNumbered, keyOf, numberedPosition } from '../../harvest/position.ts';
import type { PageFetcher } from '../../harvest/sources/fetcher.ts';
import { shareNew } from '../../model/identity.ts';
import { asInteger, type Json } from '../../model/json.ts';
import { getRequest } from '../../model/observation.ts';
import { type Address, changedLeaves, differences, valueAt, withValues } from '../../model/request-tree.ts';
import type { Row } from '../../model/row.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';
import type { Opening } from './opening.ts';
import type { PositionedPage } from './prove.ts';
import { Unworkable } from './unworkable.ts';

/** A recipe and the pages in hand for it, from its first page on, though perhaps with gaps. */
export interface Draft {
  recipe: Recipe;
  pages: PositionedPage[];
}

type Edits = [Address, Json | undefined][];

/** The places that say where in the list a request is, each with its value and, if it counts, its step. */
function placesOf(recipe: Recipe, [first, second]: PositionedPage[]): { at: Address; value: Json; step?: number }[] {
  const request = requestOf(recipe);
  const size = recipe.paging?.size ?? 1;
  const urlChanges = second?.position.url
    ? changedLeaves(differences(getRequest(request.url), getRequest(second.position.url)))
    : [];
  const copied = copiesOf(recipe).map(({ at, from }) => ({
    at,
    after: from.includes('[-1]') ? undefined : second?.position.values[at],
  }));
  const followed = [...urlChanges, ...copied].map(({ at, after }) => {
    const value = valueAt(request, at) ?? null;
    const step = (asInteger(after) ?? NaN) - (asInteger(value) ?? NaN);
    return { at, value, step: step === 1 || step === first?.page.records.length ? step : undefined };
  });
  const counted = countersOf(recipe).map(({ at, step }) => ({
    at,
    value: valueAt(request, at) ?? null,
    step: step === 'records' ? size : step,
  }));
  return [...counted, ...followed].filter(({ value }) => !isBlank(value));
}

/** Edits that could make a request the list's first, the nearest first. */
function candidates(recipe: Recipe, pages: PositionedPage[]): Edits[] {
  if (recipe.paging?.cumulative) return [];
  const places = placesOf(recipe, pages);
  const counting = places
    .filter(({ step }) => step !== undefined)
    .map((place) => ({ ...place, value: asInteger(place.value) as number, step: place.step as number }));
  const cursors = places.filter(({ step, at }) => step === undefined && !recipe.fresh?.some((rule) => rule.at === at));
  const back = (pagesBack: number): Edits =>
    counting.map(({ at, value, step }) => [at, Math.max(0, Math.round(value - pagesBack * step))]);
  const [offset] = counting.filter(({ step }) => step > 1).sort((a, b) => a.value - b.value);
  const lowest = Math.min(...counting.map(({ value }) => value));
  const distances = offset
    ? [(offset.value - (offset.value % offset.step === 1 ? 1 : 0)) / offset.step]
    : counting.length
      ? [lowest - 1, lowest]
      : [];
  if (cursors.length === 0) return distances.filter((distance) => distance > 0).map(back);
  const blanks = cursors.some(({ at }) => at.startsWith('body')) ? [null, undefined, ''] : [undefined, '', 0];
  return blanks.map((blank) => [
    ...back(Math.max(0, distances[0] ?? 0)),
    ...cursors.map(({ at }): Edits[number] => [at, blank]),
  ]);
}

function edited(recipe: Recipe, edits: Edits): Recipe {
  const request = withValues(requestOf(recipe), edits);
  const set = recipe.paging?.set?.map((rule) =>
    isCounter(rule) ? { ...rule, start: asInteger(valueAt(request, rule.at)) ?? rule.start } : rule,
  );
  return { ...recipe, request, paging: { ...recipe.paging, set } };
}

/** Whether the pages from 1 on hold just the site's total. What a server then answers for page 0 is no part of the list. */
async function isWholeFromPageOne(recipe: Recipe, zero: FetchedPage, fetcher: PageFetcher): Promise<boolean> {
  const [stated] = totalFacts(factsOf(zero.payload, recipe.records));
  const total = asCount(stated?.value);
  if (!total || !isNumbered(recipe)) return false;
  const size = zero.rows.length;
  const last = Math.ceil(total / size);
  const rowsOf = async (page: number): Promise<Row[]> =>
    (await fetcher.tryPage(recipe, numberedPosition(recipe, page)))?.rows ?? [];
  const tail = await rowsOf(last);
  if (tail.length !== total - (last - 1) * size) return false;
  // Past its end, a server may give its first page or its last again.
  const known = [...zero.rows, ...(await rowsOf(last - 1))];
  if (shareNew(tail, known) < 1) return false;
  const beyond = await rowsOf(last + 1);
  return beyond.length === 0 || shareNew(beyond, [...known, ...tail]) === 0;
}

/** A draft that begins at an earlier page, if these edits lead to one. Undefined if they lead to no page at all. */
async function tryEarlier(
  start: Draft,
  best: Draft,
  edits: Edits,
  isPageZero: boolean,
  fetcher: PageFetcher,
): Promise<[Draft, FetchedPage] | undefined> {
  const recipe = edited(start.recipe, edits);
  const position = numberedPosition(recipe, 0);
  const page = await fetcher.tryPage(recipe, position);
  if (!page?.rows.length) return undefined;
  // Some servers answer page 0 with page 1, and some with the last.
  const mayBeLast = isPageZero && page.rows.length < (start.pages[0] as PositionedPage).page.rows.length;
  if (
    mayBeLast ||
    shareNew(
      page.rows,
      best.pages.flatMap((one) => one.page.rows),
    ) < 0.5 ||
    (isPageZero && (await isWholeFromPageOne(recipe, page, fetcher)))
  )
    return [best, page];
  const kept = best.pages.slice(isNumbered(recipe) ? 0 : 1).filter((one) => keyOf(one.position) !== keyOf(position));
  return [{ recipe, pages: [{ position, page }, ...kept] }, page];
}

/** Moves a recipe back to the list's first page. Gives undefined if no request brings what the page opened with. */
export async function rewind(start: Draft, opening: Opening, fetcher: PageFetcher): Promise<Draft | undefined> {
  const isOpening = ({ records }: FetchedPage): boolean => opening.looksFirst && opening.beganWith(records);
  if (isOpening((start.pages[0] as PositionedPage).page)) return start;
  const all = start.recipe.first ? [] : candidates(start.recipe, start.pages);
  const steps = placesOf(start.recipe, start.pages).map(({ step }) => step);
  const isPageZero = (edits: Edits): boolean =>
    edits === all.at(-1) && edits.every(([, value]) => value === 0) && steps.every((step) => step === 1);
  let best = start;
  // Page 0 need not exist.
  let answered = !all[0] || isPageZero(all[0]);
  for (const edits of all) {
    const found = await tryEarlier(start, best, edits, isPageZero(edits), fetcher);
    if (!found) continue;
    best = found[0];
    answered = true;
    if (steps.includes(undefined) || isOpening(found[1])) break;
  }
  if (opening.looksFirst) return isOpening((best.pages[0] as PositionedPage).page) ? best : undefined;
  if (!answered) throw new Unworkable('its first page could not be asked for');
  // Wherever in its list the page opened, no earlier page has been found to hold what it showed.
  return best !== start || start.pages.some(({ page }) => opening.beganWith(page.records)) ? best : undefined;
}
