import { dateReader, dateWithin } from '../../extract/shape/dates.ts';
import { orderOf } from '../../extract/standard/readings.ts';
import { UsageError } from '../../model/errors.ts';
import { groupBy } from '../../model/groups.ts';
import { asText, flatEntries, flatNames, isScalar, type Json, type JsonObject } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';
import { fieldAt } from '../../model/path.ts';
import { formatTime, isTimeZone, wallTime } from '../../model/time-format.ts';
import { FIELD_NAMES } from '../../model/words/standard-names.ts';
import { spanOf, ZONE } from './since.ts';

/** With no date in so many records, the list has none. */
const ENOUGH_RECORDS = 500;
/** A longer text may mention a date without being one. */
const LONGEST_DATE = 45;
const OF_TIME = /\b(?:date|time|timestamp|ts|at|on|published|posted|created|updated|modified)\b/;
const EITHER_WAY = /\b(\d\d?)([/-])(?!\1\2)(\d\d?)\2\d{4}\b/;

const IN_UTC = /\b(?:gmt|utc)\b/;
const OF_A_TWIN = /\b(?:gmt|utc|local|iso|epoch|unix|ts|timestamp|ms)\b/g;

const readAny = dateReader('');

/** The lower, the likelier that a field says when its record appeared. */
function rankOf(name: string): number {
  const own = wordsOf(name.split('.').at(-1) as string);
  const rank = (FIELD_NAMES.date ?? []).findIndex((pattern) => pattern.test(own));
  // The date of an author or a category is not the record's.
  return rank < 0 ? Infinity : rank + name.split('.').length * 10;
}

function dateIn(value: Json | undefined, name: string, language: string | undefined): string | undefined {
  const text = isScalar(value) && value !== null ? asText(value).trim() : '';
  const isNamed = rankOf(name) < Infinity || OF_TIME.test(wordsOf(name));
  // An id may be as long as a count of seconds.
  if (!isNamed && (text.length > LONGEST_DATE || /^[\d.]+$(?<!\.\d{4})|^https?:|^\//.test(text))) return undefined;
  return dateWithin(text, language) ?? readAny(text.replace(/^(\d{10})\.\d+$/, '$1'));
}

/** The offset of a time with no zone: by its twin in UTC, such as WordPress's `date_gmt`, or by a zone that the record names. */
function zoneIn(record: JsonObject, field: string, date: string): string | undefined {
  if (IN_UTC.test(wordsOf(field))) return 'Z';
  const shown = spanOf(date).from;
  const stemOf = (name: string): string => wordsOf(name).replace(OF_A_TWIN, '').replaceAll(' ', '');
  for (const [name, value] of flatEntries(record)) {
    const twin = name !== field && stemOf(name) === stemOf(field) ? dateIn(value, 'date', undefined) : undefined;
    const isZone =
      /(?:^| )(?:tz|time ?zone)\b/.test(wordsOf(name)) && /^\w+\//.test(`${value}`) && isTimeZone(`${value}`);
    const isFixed = twin !== undefined && twin.length > 10 && (ZONE.test(twin) || IN_UTC.test(wordsOf(name)));
    const ahead = isFixed ? shown - spanOf(twin).from : isZone ? wallTime(shown, `${value}`) - shown : Number.NaN;
    const minutes = Math.round(Math.abs(ahead) / 900_000) * 15;
    if (minutes <= 14 * 60) return `${ahead < 0 ? '-' : '+'}${formatTime('%H:%M', minutes * 60_000)}`;
  }
  return undefined;
}

/** The field that says when a record appeared. `given` are the same records before they were typed, as "2 days ago" moves. */
export function appearanceField(records: JsonObject[], given: JsonObject[]): string | undefined {
  const dates = new RecordDates();
  dates.note(records, 'en-GB', true);
  const { field } = dates;
  if (field === undefined || /updat|modif|chang|edit/.test(wordsOf(field))) return undefined;
  const isFixed = (record: JsonObject): boolean =>
    /^$|\d{4}|\d[./-]\d\d?[./-]\d/.test(asText(fieldAt(record, field) ?? ''));
  return [...records, ...given].every(isFixed) ? field : undefined;
}

/** Finds which field has the records' dates, and how those are written. */
export class RecordDates {
  /** Undefined until the records have shown it, and for ever if they have no date. */
  field: string | undefined;
  /** Further records would change nothing. */
  isSettled = false;
  /** Several fields hold dates, and nothing says which counts; or their days and months could be swapped. */
  fault: UsageError | undefined;
  readonly #named: string | undefined;
  readonly #sample: JsonObject[] = [];
  #language: string | undefined;

  constructor(named?: string) {
    this.#named = named;
  }

  /** `isLast`: no more records will come. */
  note(records: JsonObject[], language: string | undefined, isLast = false): void {
    if (this.isSettled) return;
    for (const record of records) this.#sample.push(record);
    const isFinal = isLast || this.#sample.length >= ENOUGH_RECORDS;
    const field = this.#choose();
    const texts = field === undefined ? [] : this.#sample.map((record) => asText(fieldAt(record, field) ?? ''));
    // A date such as 25/03 says more of its column than the page's language does, so it is waited for.
    const isOpen = !orderOf(texts, undefined) && texts.some((text) => EITHER_WAY.test(text));
    if (!isFinal && (field === undefined ? !this.fault : isOpen)) return;
    const order = orderOf(texts, language);
    if (isOpen && !order)
      this.fault = new UsageError(
        `The dates in "${field}" may have the day or the month first; say which, as in --type '${field}=date:DD/MM/YYYY'.`,
      );
    this.field = this.fault ? undefined : field;
    this.isSettled = true;
    this.#language = { ':day-first': 'en-GB', ':month-first': 'en-US' }[order] ?? language;
  }

  /** In ISO 8601, with its zone if the record shows that; undefined for a date that is missing or cannot be read. */
  of(record: JsonObject): string | undefined {
    const { field } = this;
    if (field === undefined) return undefined;
    const date = dateIn(fieldAt(record, field), this.#named ? 'date' : field, this.#language);
    return date && date.length > 10 && !ZONE.test(date) ? date + (zoneIn(record, field, date) ?? '') : date;
  }

  /** The names of the fields that were looked at, for a message. */
  get names(): string[] {
    return flatNames(this.#sample[0]);
  }

  #choose(): string | undefined {
    const named = this.#named;
    const values = this.#sample.flatMap((record) => flatEntries(record)).filter(([name]) => name === (named ?? name));
    const holdsDates = ([name, all]: [string, [string, Json][]]): boolean => {
      const filled = all.filter(([, value]) => value !== null && value !== '');
      const isDate = ([, value]: [string, Json]): boolean =>
        ['en-GB', 'en-US'].some((language) => dateIn(value, named ? 'date' : name, language));
      const count = filled.filter(isDate).length;
      return count > filled.length / 2 && (named !== undefined || count >= this.#sample.length / 2);
    };
    const [best, rival] = [...groupBy(values, ([name]) => name)]
      .filter(holdsDates)
      .map(([name]) => name)
      .sort((a, b) => rankOf(a) - rankOf(b) || 0);
    if (best === undefined || rival === undefined || rankOf(best) < Infinity) return best;
    this.fault = new UsageError(
      `Both "${best}" and "${rival}" hold dates; say which counts, as in --since '${best}=30d'.`,
    );
    return undefined;
  }
}
