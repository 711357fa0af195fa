// How many records a whole run would give, and how long it would take.

import { controlsNear } from '../../extract/controls/near.ts';
import { numberRows } from '../../extract/controls/page-numbers.ts';
import { statedPages } from '../../extract/lists/stated-total.ts';
import type { Plan } from '../../harvest/harvest.ts';
import { isPaged } from '../../harvest/position.ts';
import type { ListView } from '../../network-sniffer/ranking/list-view.ts';
import type { Report } from '../../run/report.ts';

export interface Estimate {
  /** Null if nothing tells. */
  total: number | null;
  /** What the total rests on: the whole list, the site's own count, or the highest page number that it shows. */
  basis: 'read' | 'stated' | 'pages' | null;
  seconds: number | null;
  /** What each further request takes. */
  secondsEach: number;
}

/** A request takes at least this long, and a turn in the browser that. */
const LEAST_REQUEST = 0.1;
const LEAST_TURN = 0.5;
/** Up to half the delay is added at random. */
const JITTER = 1.25;

function fromPageNumbers({ text, items }: ListView): number | undefined {
  const rows = numberRows(
    text,
    controlsNear(text, items).map(({ control }) => control),
  );
  const last = Math.max(
    statedPages(text, items) ?? 0,
    // A row of page sizes has no two numbers that follow one another.
    ...rows
      .map(({ numbers }) => numbers.map(({ number }) => number))
      .flatMap((all) => (all.some((one) => all.includes(one + 1)) ? all : [])),
  );
  return last > 2 ? last * items.length : undefined;
}

function totalOf({ expected }: Report, plan: Plan | undefined): Pick<Estimate, 'total' | 'basis'> {
  // What one query counts says nothing of the others.
  if (!plan || plan.recipe.each || plan.recipe.area || plan.recipe.parts) return { total: null, basis: null };
  const stated = expected ?? plan.statedTotal;
  if (stated !== undefined) return { total: stated, basis: 'stated' };
  const inHand = isPaged(plan.recipe) ? undefined : (plan.anchor?.records ?? plan.seen?.[0]?.items)?.length;
  if (inHand) return { total: inHand, basis: 'read' };
  const total = plan.seen?.[0] && fromPageNumbers(plan.seen[0]);
  return total ? { total, basis: 'pages' } : { total: null, basis: null };
}

/** `delay` is in seconds, by the options or robots.txt. */
export function estimate(report: Report, plan: Plan | undefined, delay: number): Estimate {
  const { browser, paging, details } = plan?.recipe ?? {};
  const secondsEach = Math.max(delay * JITTER, browser ? LEAST_TURN : LEAST_REQUEST);
  if (report.status === 'complete' && !report.limited && !report.tables)
    return { total: report.records, basis: 'read', seconds: Math.ceil(report.seconds), secondsEach };
  const { total, basis } = totalOf(report, plan);
  // The first records say little of how long the lists on the others' pages are.
  if (total === null || report.tables) return { total, basis, seconds: null, secondsEach };
  const requests =
    Math.max(0, Math.ceil(total / (paging?.size ?? Infinity)) - 2) +
    (details ? Math.max(0, total - report.records) : 0);
  return { total, basis, seconds: Math.ceil(report.seconds + requests * secondsEach), secondsEach };
}
