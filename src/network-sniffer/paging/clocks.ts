// The places where a request says "now", or names a window such as the last hour. Replayed, they would ask for the past.

import { unescape as percentDecode } from 'node:querystring';
import type { Json } from '../../model/json.ts';
import { asText } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';
import type { HttpRequest } from '../../model/observation.ts';
import { labelOf, leavesOf } from '../../model/request-tree.ts';
import { PLAIN_CURSOR } from '../../model/words/position-names.ts';
import type { ClockRule } from '../../recipe/schema.ts';
import { type SpeltTime, timesIn } from './spelt-times.ts';

const MINUTE = 60;
const HOUR = 3600;
const DAY = 86_400;
/** In seconds: how far a page's clock may be from ours, and how long learning may have taken since its call. */
const NEAR = 5 * MINUTE;
const LONGEST_LAG = 2 * MINUTE;
const FURTHEST = 400 * DAY;
const FURTHEST_ZONE = 14 * HOUR;
/** The windows that a page offers by itself, in days. A fixed date seldom happens to be one of them. */
const USUAL_DAYS = [1, 7, 14, 28, 30, 60, 90, 180, 365];
/** The formats that a recipe has a name for. */
const NAMES: [RegExp, string][] = [
  [/^%Q$/, 'milliseconds'],
  [/^%s$/, 'seconds'],
  [/^%s\.\d+$/, 'fractional'],
  [/^%Y-%m-%dT%H:%M:%S\.%LZ$/, 'iso'],
  [/^%Y-%m-%d$/, 'date'],
];

type Clock = Omit<ClockRule, 'at'>;

/** How long ago a window begins, if its length is a round one. `now` is the request's own present, if it has one. */
function windowOf({ isDay, age, offset }: SpeltTime, now: SpeltTime | undefined): number | undefined {
  if (Math.abs(age) > FURTHEST) return undefined;
  if (isDay) return age === 0 || USUAL_DAYS.includes(Math.abs(age / DAY)) ? age : undefined;
  const span = age - (now ? now.age : Math.min(LONGEST_LAG / 2, Math.abs(age)));
  const slack = now ? 2 : LONGEST_LAG / 2 + 2;
  // A time with no zone may be the present in the site's own.
  const hours = offset === undefined && Math.abs(span) <= FURTHEST_ZONE ? HOUR / 2 : HOUR;
  const unit = Math.abs(span) > 3 * DAY ? DAY : Math.abs(span) > 2 * HOUR ? hours : now ? MINUTE : 5 * MINUTE;
  const round = Math.round(span / unit) * unit;
  if (round !== 0 && Math.abs(span - round) <= slack) return round;
  return Math.abs(age) < NEAR ? 0 : undefined;
}

/** The rule that writes a text anew, with those of its times that move. */
function clockFor(text: string, moving: [SpeltTime, ago: number][]): Clock | undefined {
  const [[first, ago] = []] = moving;
  if (!first || ago === undefined) return undefined;
  const literal = (from: number, to?: number): string => text.slice(from, to).replaceAll('%', '%%');
  let format = '';
  let done = 0;
  let shift = 0;
  for (const [{ start, end, offset = 0, format: own }, before] of moving) {
    const moved = ago - before + offset;
    format += literal(done, start) + (moved === shift ? '' : `%(${moved})`) + own;
    done = end;
    shift = moved;
  }
  format += literal(done);
  const zone = moving.find(([time]) => time.zone)?.[0].zone;
  const now = NAMES.find(([pattern]) => pattern.test(format))?.[1] ?? format;
  return { now, ...(zone && { zone }), ...(ago !== 0 && { ago }) };
}

/** How a value spells the present moment, if it does. */
export function clockOf(value: Json | undefined): Clock | undefined {
  const text = asText(value ?? '');
  const times = timesIn(text);
  return times.length === 1 && times.every(({ age }) => Math.abs(age) < NEAR)
    ? clockFor(text, [[times[0] as SpeltTime, 0]])
    : undefined;
}

/** `typed` is what the user gave, whose times are meant as they stand. */
export function clocksIn(request: HttpRequest, typed: string): ClockRule[] {
  const given = percentDecode(`${typed} ${typed.replaceAll('+', ' ')}`);
  const places = leavesOf(request).flatMap(({ at, value }) => {
    const text = asText(value);
    const wasTyped = ({ start, end }: SpeltTime): boolean => given.includes(text.slice(start, end));
    return at === 'header.referer' ? [] : { at, text, times: timesIn(text).filter((time) => !wasTyped(time)) };
  });
  const [now] = places
    .flatMap(({ times }) => times.filter(({ age, isDay }) => !isDay && Math.abs(age) < NEAR))
    .sort((a, b) => Math.abs(a.age) - Math.abs(b.age));
  return places.flatMap(({ at, text, times }) => {
    const moving = times.flatMap((time): [SpeltTime, number][] => {
      const ago = windowOf(time, now);
      // A cursor is the time of a record, however round its age.
      return ago === undefined || (ago !== 0 && PLAIN_CURSOR.test(wordsOf(labelOf(at)))) ? [] : [[time, ago]];
    });
    const clock = clockFor(text, moving);
    return clock ? { at, ...clock, once: true } : [];
  });
}
