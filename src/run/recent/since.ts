import { dateWithin } from '../../extract/shape/dates.ts';
import { UsageError } from '../../model/errors.ts';

export interface Since {
  /** The field that has the records' dates, if the user named it. */
  field?: string;
  /** In ISO 8601. */
  from: string;
}

/** All the moments that a date may mean, in milliseconds; or a number, as the span up to the next. */
export interface Span {
  from: number;
  to: number;
}

const HOURS: Record<string, number> = { h: 1, d: 24, w: 168 };
const ZONE = /(?<=T.*)(?:Z|[+-]\d\d:\d\d)$/;

/** A span of days begins at the start of a day, so that a record with no time is wholly in or out. */
export function parseSince(text: string, now = Date.now()): Since {
  const [, field, when = ''] = /^(?:(.+)=)?(.*)$/s.exec(text.trim()) ?? [];
  const [, count, unit = ''] =
    /^(\d{1,5}) ?(?:(h)(?:ours?)?|(d)(?:ays?)?|(w)(?:eeks?)?)$/.exec(when.trim().toLowerCase())?.filter(Boolean) ?? [];
  const start = count && new Date(now - Number(count) * (HOURS[unit] as number) * 3_600_000).toISOString();
  const from = start
    ? unit === 'h'
      ? `${start.slice(0, 19)}Z`
      : start.slice(0, 10)
    : dateWithin(when.replace(/^\d{4}-\d\d$/, '$&-01'));
  if (from) return { field: field?.trim(), from };
  throw new UsageError(`--since cannot be "${text}"; give a day such as 2026-12-01, or a span such as 30d, 2w or 12h.`);
}

export function spanOf(iso: string): Span {
  const from = Date.parse(iso.length > 10 && !ZONE.test(iso) ? `${iso}Z` : iso);
  const end = new Date(from);
  if (iso.length <= 7) return { from, to: end.setUTCMonth(end.getUTCMonth() + (iso.length === 4 ? 12 : 1)) };
  return { from, to: from + (iso.length === 10 ? 86_400_000 : 1000) };
}

/** Against a day, a record's date is that of its own zone, as its readers see it. */
export function isBefore(date: string, from: string): boolean {
  return spanOf(from.length > 10 ? date : date.slice(0, 10)).to <= spanOf(from).from;
}
