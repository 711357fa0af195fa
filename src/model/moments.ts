// Dates in ISO 8601, as the type `date` gives them and as XLSX and Parquet hold them.

import type { Json } from './json.ts';

export interface Moment {
  /** A time with no zone is taken as UTC, which leaves its digits as they are. */
  date: Date;
  form: 'day' | 'local' | 'zoned';
}

export function momentOf(value: Json | undefined): Moment | undefined {
  const [text, time, zone] =
    (typeof value === 'string' && /^\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d(?:\.\d{1,9})?(Z|[+-]\d\d:\d\d)?)?$/.exec(value)) ||
    [];
  const date = text ? new Date(time && !zone ? `${text}Z` : text) : undefined;
  return date && !Number.isNaN(date.getTime()) ? { date, form: zone ? 'zoned' : time ? 'local' : 'day' } : undefined;
}

/** A date as it is read back from a file, which keeps neither its zone nor its form, and may be a hair off. */
export function plainMoment(date: Date): string {
  return new Date(Math.round(date.getTime() / 1000) * 1000).toISOString().replace(/(?:T00:00:00)?\.000Z$/, '');
}

/** A time that is finer than a Date. `text` is all of it in ISO 8601, with no zone. */
export class FineDate extends Date {
  readonly text: string;

  /** `count` is of the units since 1970, of which a second has ten to the power of `digits`. */
  constructor(count: bigint, digits: number) {
    const unit = 10n ** BigInt(digits);
    const fraction = ((count % unit) + unit) % unit;
    super(Number(((count - fraction) * 1000n) / unit + (fraction * 1000n) / unit));
    this.text = `${this.toISOString().slice(0, -5)}.${`${fraction}`.padStart(digits, '0')}`.replace(/\.?0*$/, '');
  }
}

/** By this machine's clock, as its user counts days. */
export const dayOf = (date: Date): string =>
  new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
