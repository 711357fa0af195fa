import { asText, type Json } from '../../model/json.ts';
import type { HttpRequest } from '../../model/observation.ts';
import { leavesOf } from '../../model/request-tree.ts';
import type { Fresh } from '../../recipe/schema.ts';

const NEAR = 5 * 60_000;

/** How a value spells the present moment, if it does. */
export function clockFormatOf(value: Json | undefined): Extract<Fresh, { now: string }>['now'] | undefined {
  const text = asText(value ?? '');
  const isNow = (time: number): boolean => Math.abs(time - Date.now()) < NEAR;
  if (/^\d+$/.test(text))
    return isNow(Number(text)) ? 'milliseconds' : isNow(Number(text) * 1000) ? 'seconds' : undefined;
  if (text === new Date().toISOString().slice(0, 10)) return 'date';
  return /^\d{4}-\d\d-\d\dT.*Z$/.test(text) && isNow(Date.parse(text)) ? 'iso' : undefined;
}

/** The places where a request says "now" or "today". Replayed as they are, they would ask for the past. */
export function clocksIn(request: HttpRequest, pageUrl: string): Fresh[] {
  return leavesOf(request).flatMap(({ at, value }) => {
    const now = clockFormatOf(value);
    const wasTyped = pageUrl.includes(asText(value)) || pageUrl.includes(encodeURIComponent(asText(value)));
    return now && !wasTyped ? [{ at, now, once: true }] : [];
  });
}
