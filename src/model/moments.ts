// Dates in ISO 8601, as the type `date` gives them and as XLSX and Parquet hold them.

import type { Json } from './json.ts';

export interface Moment {
  /** A time with no zone is taken as UTC, which leaves its digits as they are. */
  date: Date;
  form: 'day' | 'local' | 'zoned';
}

export function momentOf(value: Json | undefined): Moment | undefined {
  const [text, time, zone] =
    (typeof value === 'string' && /^\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d(?:\.\d{1,3})?(Z|[+-]\d\d:\d\d)?)?$/.exec(value)) ||
    [];
  const date = text ? new Date(time && !zone ? `${text}Z` : text) : undefined;
  return date && !Number.isNaN(date.getTime()) ? { date, form: zone ? 'zoned' : time ? 'local' : 'day' } : undefined;
}

/** A date as it is read back from a file, which keeps neither its zone nor its form, and may be a hair off. */
export function plainMoment(date: Date): string {
  return new Date(Math.round(date.getTime() / 1000) * 1000).toISOString().replace(/(?:T00:00:00)?\.000Z$/, '');
}
