// The places where a request says "now", or names a window such as the last hour. Replayed, they would ask for the past.

import type { Json } from '../../model/json.ts';
import { asText } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';
import type { HttpRequest } from '../../model/observation.ts';
import { labelOf, leavesOf } from '../../model/request-tree.ts';
import { PLAIN_CURSOR } from '../../model/words/position-names.ts';
import type { ClockRule, Fresh } from '../../recipe/schema.ts';

const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];
/** In seconds: how far a page's clock may be from ours, and how long learning may have taken since its call. */
const [NEAR, LONGEST_LAG] = [5 * MINUTE, 2 * MINUTE];
const FURTHEST = 400 * DAY;
/** The windows that a page offers by itself, in days. A fixed date seldom happens to be one of them. */
const USUAL_DAYS = [1, 7, 14, 28, 30, 60, 90, 180, 365];

interface Moment {
  format: ClockRule['now'];
  /** How many seconds before now. */
  age: number;
}

function momentOf(value: Json | undefined): Moment | undefined {
  const text = asText(value ?? '');
  const forms: [ClockRule['now'], RegExp, number][] = [
    ['milliseconds', /^\d{13}$/, Number(text)],
    ['seconds', /^\d{10}$/, Number(text) * 1000],
    ['fractional', /^\d{10}\.\d+$/, Number(text) * 1000],
    ['iso', /^\d{4}-\d\d-\d\dT.*Z$/, Date.parse(text)],
    ['date', /^\d{4}-\d\d-\d\d$/, Date.parse(text) + (Date.now() % (DAY * 1000))],
  ];
  const [format, , time = Number.NaN] = forms.find(([, pattern]) => pattern.test(text)) ?? [];
  const age = (Date.now() - time) / 1000;
  return format && Math.abs(age) < FURTHEST ? { format, age } : undefined;
}

/** How a value spells the present moment, if it does. */
export function clockFormatOf(value: Json | undefined): ClockRule['now'] | undefined {
  const moment = momentOf(value);
  return moment && Math.abs(moment.age) < NEAR ? moment.format : undefined;
}

/** How long ago a window begins, if its length is a round one. `now` is the request's own present, if it has one. */
function windowOf({ format, age }: Moment, now: Moment | undefined): number | undefined {
  if (format === 'date') {
    const days = Math.round(age / DAY);
    return days === 0 || USUAL_DAYS.includes(Math.abs(days)) ? days * DAY : undefined;
  }
  const span = age - (now && now.format !== 'date' ? now.age : Math.min(LONGEST_LAG / 2, Math.abs(age)));
  const slack = now && now.format !== 'date' ? 2 : LONGEST_LAG / 2 + 2;
  const unit = Math.abs(span) > 3 * DAY ? DAY : Math.abs(span) > 2 * HOUR ? HOUR : now ? MINUTE : 5 * MINUTE;
  const round = Math.round(span / unit) * unit;
  if (round !== 0 && Math.abs(span - round) <= slack) return round;
  return Math.abs(age) < NEAR ? 0 : undefined;
}

/** `typed` is what the user gave, whose times are meant as they stand. */
export function clocksIn(request: HttpRequest, typed: string): Fresh[] {
  const moments = leavesOf(request).flatMap(({ at, value }) => {
    const moment = momentOf(value);
    const wasTyped = typed.includes(asText(value)) || typed.includes(encodeURIComponent(asText(value)));
    return moment && !wasTyped ? [{ at, ...moment }] : [];
  });
  const [now] = moments.filter(({ age }) => Math.abs(age) < NEAR).sort((a, b) => Math.abs(a.age) - Math.abs(b.age));
  return moments.flatMap((moment) => {
    const ago = windowOf(moment, now);
    // A cursor is the time of a record, however round its age.
    const isCursor = ago !== 0 && PLAIN_CURSOR.test(wordsOf(labelOf(moment.at)));
    return ago === undefined || isCursor
      ? []
      : [{ at: moment.at, now: moment.format, ...(ago !== 0 && { ago }), once: true }];
  });
}
