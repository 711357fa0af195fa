// How several recipes take turns: which run side by side, and how they share a time limit.

import { groupBy } from '../model/groups.ts';
import { sum } from '../model/statistics.ts';

/** Each may have a browser open. */
const MOST_LANES = 4;
/** In seconds: what is set aside for a recipe that has no complete run to go by, and beyond what one has needed. */
const UNKNOWN_NEED = 60;
const SPARE = 10;

/** Lanes that run side by side. The recipes of one host stay in one, in their order. */
export function lanesOf<T extends { host: string }>(recipes: T[]): T[][] {
  const lanes = Array.from({ length: MOST_LANES }, (): T[] => []);
  for (const own of [...groupBy(recipes, ({ host }) => host).values()].sort((a, b) => b.length - a.length))
    lanes.reduce((shortest, lane) => (lane.length < shortest.length ? lane : shortest)).push(...own);
  return lanes.filter(({ length }) => length > 0);
}

/**
 * The seconds that the next recipe may take of those that are left. `later` has how long each recipe after it last
 * took. Each of those keeps what it needs, up to an equal share.
 */
export function timeFor(left: number, later: (number | undefined)[]): number {
  const share = left / (later.length + 1);
  const needs = later.map((seconds) => Math.min(share, seconds === undefined ? UNKNOWN_NEED : seconds * 2 + SPARE));
  return Math.max(left - sum(needs), 0.001);
}
