import { dateWithin } from '../../extract/shape/dates.ts';
import { UsageError } from '../../model/errors.ts';

export interface Since {
  /** The field that has the records' dates, if the user named it. */
  field?: string;
  /** In ISO 8601. */
  from: string;
  /** For a span of days, the moment that it reaches back to. West of Greenwich that may lie in the day before. */
  start?: number;
}

/** All the moments that a date may mean, in milliseconds; or a number, as the span up to the next. */
export interface Span {
  from: number;
  to: number;
}

const HOURS: Record<string, number> = { h: 1, d: 24, w: 168 };
const HOUR = 3_600_000;
/** How far the zones are ahead of UTC and behind it. */
const MOST_AHEAD = 14 * HOUR;
const MOST_BEHIND = 12 * HOUR;
export const ZONE = /(?<=T.*)(?:Z|[+-]\d\d:\d\d)$/;

/** A span of days begins at the start of a day, so that a record with no time is wholly in or out. */
export function parseSince(text: string, now = Date.now()): Since {
  const [, field, when = ''] = /^(?:(.+)=)?(.*)$/s.exec(text.trim()) ?? [];
  const [, count, unit = ''] =
    /^(\d{1,5}) ?(?:(h)(?:ours?)?|(d)(?:ays?)?|(w)(?:eeks?)?)$/.exec(when.trim().toLowerCase())?.filter(Boolean) ?? [];
  const start = count && new Date(now - Number(count) * (HOURS[unit] as number) * HOUR).toISOString();
  const from = start
    ? unit === 'h'
      ? `${start.slice(0, 19)}Z`
      : start.slice(0, 10)
    : dateWithin(when.replace(/^\d{4}-\d\d$/, '$&-01'));
  if (from) return { field: field?.trim(), from, ...(start && { start: Date.parse(start) }) };
  throw new UsageError(`--since cannot be "${text}"; give a day such as 2026-12-01, or a span such as 30d, 2w or 12h.`);
}

export function spanOf(iso: string): Span {
  const from = Date.parse(iso.length > 10 && !ZONE.test(iso) ? `${iso}Z` : iso);
  const end = new Date(from);
  if (iso.length <= 7) return { from, to: end.setUTCMonth(end.getUTCMonth() + (iso.length === 4 ? 12 : 1)) };
  return { from, to: from + (iso.length === 10 ? 86_400_000 : 1000) };
}

/** The last moment that a date may mean. With no zone, that is in the zone which is furthest behind. */
const latestOf = (date: string): number => spanOf(date).to + (ZONE.test(date) ? 0 : MOST_BEHIND);

/** Against a day or a time with no zone, a record's date is that of its own zone, as its readers see it. */
export function isBefore(date: string, { from, start = Infinity }: Since): boolean {
  if (ZONE.test(from)) return latestOf(date) <= spanOf(from).from;
  return spanOf(date.replace(ZONE, '')).to <= spanOf(from).from && (date.length <= 10 || latestOf(date) <= start);
}

/** The same for a sitemap's date, which is seldom in the zone of the page's own. */
export function wasChangedBefore(lastmod: string, { from }: Since): boolean {
  return ZONE.test(from)
    ? latestOf(lastmod) <= spanOf(from).from
    : spanOf(lastmod).to + MOST_AHEAD <= spanOf(from).from;
}
