// A spreadsheet that saves a table respells its dates, numbers and flags. Cells are compared in one spelling.

import { dateReader } from '../extract/shape/dates.ts';
import { momentOf } from '../model/moments.ts';
import { fromCell } from '../output/csv.ts';

export type Spelling = (cell: string) => string;

const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');
const SHORT_DATE = /^(\d\d?)[./-](\d\d?|\p{L}{3,}\.?)[./-](\d{4}|\d\d)(,? \d\d?:\d\d.*)?$/u;
const LONGEST_DATE = 45;
const NUMBER = /^([+-]?)0*(\d+?)(?:\.(\d*?)0*)?$/;
const SCIENTIFIC = /^-?\d+(?:[.,]\d+)?e[+-]?\d+$/i;
const TELLING_CELLS = 300;
/** A date that has lost its format is a count of days, in which 1970 begins at 25,569. */
const SERIAL = /^\d{5}(?:[.,]\d+)?$/;
const DAYS_BEFORE_1970 = 25_569;

const readDate = dateReader('');

function dateIn(cell: string, isDayFirst: boolean): string | undefined {
  if (cell.length > LONGEST_DATE || cell.length < 6) return undefined;
  if (momentOf(cell)) return cell;
  const [, one, other = '', year = '', time = ''] = SHORT_DATE.exec(cell) ?? [];
  // Neither an id nor "3 days ago" is a date here.
  if (!one) return /\d{4}/.test(cell) && /\D/.test(cell) ? readDate(cell.replace(/^(\S+) (\d:)/, '$1 0$2')) : undefined;
  const isSwapped = Number(one) <= 12 && (Number(other) > 12 || (!isDayFirst && /\d/.test(other)));
  const [day, month] = isSwapped ? [other, one] : [one, other];
  const century = year.length === 4 ? '' : Number(year) >= 69 ? '19' : '20';
  return readDate(`${day} ${MONTHS[Number(month) - 1] ?? month} ${century}${year}${time}`);
}

const fromSerial = (cell: string): string =>
  SERIAL.test(cell) ? new Date((Number(cell.replace(',', '.')) - DAYS_BEFORE_1970) * 86_400_000).toISOString() : cell;

/** A spreadsheet's times are a hair off. */
function secondOf(date: string): string {
  const moment = momentOf(date);
  return moment ? `@${Math.round(moment.date.getTime() / 1000)}` : date;
}

function numberIn(given: string, hasDecimalComma: boolean, digits: number | undefined): string | undefined {
  const cell = given.replace(/(?<=\d)\s(?=\d{3}(?!\d))/g, '');
  if (!/^[+-]?\d[\d.,]*(?:e[+-]?\d+)?$/i.test(cell)) return undefined;
  const plain = hasDecimalComma
    ? cell.replace(/\.(?=(?:\d{3}\.?)+,)/g, '').replace(',', '.')
    : cell.replace(/,(?=\d{3}(?!\d))/g, '');
  if (digits && plain.length > digits && Number.isFinite(Number(plain))) return Number(plain).toPrecision(digits);
  const [, sign, whole, fraction] = NUMBER.exec(SCIENTIFIC.test(plain) ? `${Number(plain)}` : plain) ?? [];
  return whole ? `${sign === '-' ? sign : ''}${whole}${fraction ? `.${fraction}` : ''}` : plain.toLowerCase();
}

/** The spelling for one column, from some of its cells in the file and in this run. */
export function spellingFor(earlier: string[], now: string[]): Spelling {
  const cells = [...new Set(earlier)].filter(Boolean).slice(0, TELLING_CELLS);
  const isSerial = (cell: string): boolean => SERIAL.test(cell);
  const hasSerials = cells.some(isSerial) && !now.some(isSerial) && now.some((cell) => dateIn(cell, true));
  const hasDates = hasSerials || cells.some((cell) => dateIn(cell, true));
  const formatted: Spelling = hasSerials ? fromSerial : (cell) => cell;
  const times = hasDates ? cells.filter((cell) => /\d:\d\d/.test(cell)) : [];
  const lacksSeconds = times.length > 0 && !times.some((cell) => /:\d\d:\d\d/.test(cell));
  const hasDecimalComma = cells.some((cell) => /^-?[\d.\s]+,(?:\d\d?|\d{4,})(?:e\+\d+)?$/i.test(cell));
  // Excel keeps six digits of a long id.
  const digits = cells.some((cell) => /^\d(?:[.,]\d{1,5})?E\+\d\d$/.test(cell)) ? 6 : undefined;
  const spelling =
    (isDayFirst: boolean): Spelling =>
    (cell) => {
      const date = hasDates ? dateIn(formatted(cell), isDayFirst) : undefined;
      if (date) return secondOf(lacksSeconds ? date.replace(/(T\d\d:\d\d):[\d.]+/, '$1:00') : date);
      if (/^(?:true|false)$/i.test(cell)) return cell.length === 4 ? '1' : '0';
      return numberIn(cell, hasDecimalComma, digits) ?? fromCell(cell);
    };
  if (!cells.some((cell) => SHORT_DATE.test(cell))) return spelling(true);
  // A day past the 12th shows which comes first. With none, this run's dates do.
  const scoreOf = (isDayFirst: boolean): number => {
    const own = new Set(now.map(spelling(isDayFirst)));
    const shows = (cell: string): boolean => Number(SHORT_DATE.exec(cell)?.[isDayFirst ? 1 : 2]) > 12;
    return (
      cells.filter(shows).length * TELLING_CELLS + cells.map(spelling(isDayFirst)).filter((one) => own.has(one)).length
    );
  };
  return spelling(scoreOf(true) >= scoreOf(false));
}
