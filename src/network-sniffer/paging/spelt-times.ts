// Finds the dates and times in a request's text, each with the format that would write another like it.

import { wallTime } from '../../model/time-format.ts';

export interface SpeltTime {
  start: number;
  end: number;
  format: string;
  /** How many seconds before now. */
  age: number;
  /** It names a day, or the first or last moment of one. */
  isDay: boolean;
  /** The seconds by which the offset that it states is ahead of UTC; undefined if it states none. */
  offset?: number;
  /** This machine's zone, if that makes it the present and UTC does not. */
  zone?: string;
}

type Parts = Record<string, string | undefined>;

const DAY = 86_400_000;
const MONTHS = 'JanFebMarAprMayJunJulAugSepOctNovDec';
const NAME = `(?<name>${MONTHS.replace(/...(?!$)/g, '$&[a-z]*|')}[a-z]*)`;
const WEEKDAY = '(?:(?<weekday>Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?';
const YEAR = String.raw`(?<year>20\d\d)`;
const [MONTH, DATE] = ['month', 'day'].map((name) => String.raw`(?<${name}>\d\d?)`);
const END = String.raw`(?:\.(?<fraction>\d{3})\d*|\.\d+)?(?:\s?(?<half>[AP]M))?(?: ?(?<offset>Z|(?:GMT|UTC)?[+-]\d\d(?::?\d\d)?|GMT|UTC))?`;
const TIME = String.raw`(?:(?:T|,? |[_+-])(?<hour>\d\d?)[:-](?<minute>\d\d)(?:[:-](?<second>\d\d))?${END})?`;
const SPELLINGS = [
  `${YEAR}[-/.]${MONTH}[-/.]${DATE}${TIME}`,
  `${DATE}[-.]${MONTH}[-.]${YEAR}${TIME}`,
  // Where the day and the month are equal, the first of these that fits decides. American dates seldom have leading zeros.
  String.raw`(?=\d\d/\d\d/(?!.{5,16}[AP]M))${DATE}/${MONTH}/${YEAR}${TIME}`,
  `${MONTH}[-/]${DATE}[-/]${YEAR}${TIME}`,
  `${DATE}/${MONTH}/${YEAR}${TIME}`,
  `${WEEKDAY}${DATE}[ -]${NAME}[ -]${YEAR}${TIME}`,
  `${WEEKDAY}${NAME} ${DATE},? ${YEAR}${TIME}`,
  String.raw`${YEAR}(?<month>\d\d)(?<day>\d\d)(?:[T_ -]?(?<hour>\d\d)(?<minute>\d\d)(?<second>\d\d)?${END})?`,
  String.raw`(?<milliseconds>\d{13})(?:\d{3}){0,2}`,
  String.raw`(?<seconds>\d{10})`,
  // A date within a word or a path is part of a name.
].map((source) => new RegExp(String.raw`(?<![\w/])(?<!\w-)${source}(?![\w/]|-\w)`, 'gd'));

function offsetOf(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const [, sign = '+', hours = 0, minutes = 0] = /([+-])(\d\d):?(\d\d)?/.exec(text) ?? [];
  return Number(`${sign}1`) * (Number(hours) * 3600 + Number(minutes) * 60);
}

/** NaN for parts that are no date. */
function timeOf({ year, month, name, day, hour = '0', minute = '0', second = '0', half }: Parts): number {
  const hours = half ? (Number(hour) % 12) + (half === 'PM' ? 12 : 0) : hour;
  const numbers = [name ? MONTHS.indexOf(name.slice(0, 3)) / 3 + 1 : month, day, hours, minute, second];
  const [mm, dd, ...clock] = numbers.map((number) => `${number}`.padStart(2, '0'));
  return Date.parse(`${year}-${mm}-${dd}T${clock.join(':')}Z`);
}

function formatOf(match: RegExpExecArray, isDay: boolean): string {
  const { name = '', month = '', day = '', hour = '', half } = match.groups as Parts;
  const pad = month.length === 1 || day.length === 1 ? '-' : '';
  const codes: Parts = {
    year: '%Y',
    month: `%${pad}m`,
    day: `%${pad}d`,
    name: name.length === 3 ? '%b' : '%B',
    weekday: '%a',
    milliseconds: '%Q',
    seconds: '%s',
    ...(!isDay && {
      hour: `%${hour.length === 1 || (half && pad) ? '-' : ''}${half ? 'I' : 'H'}`,
      minute: '%M',
      second: '%S',
      fraction: '%L',
      half: '%p',
    }),
  };
  const spans = Object.entries(match.indices?.groups ?? {}).filter(([part, span]) => span && codes[part]);
  return spans
    .sort(([, a], [, b]) => b[0] - a[0])
    .reduce(
      (text, [part, [from, to]]) => text.slice(0, from - match.index) + codes[part] + text.slice(to - match.index),
      match[0],
    );
}

function readingsOf(match: RegExpExecArray, now: number): SpeltTime[] {
  const parts = match.groups as Parts;
  const place = { start: match.index, end: match.index + match[0].length };
  const epoch = Number(parts.milliseconds ?? Number(parts.seconds) * 1000);
  if (epoch) return [{ ...place, format: formatOf(match, false), age: (now - epoch) / 1000, isDay: false, offset: 0 }];
  const time = timeOf(parts);
  const isDay = time % DAY === 0 || time % DAY === DAY - 1000;
  const offset = offsetOf(parts.offset);
  const format = formatOf(match, isDay);
  const zones = offset === undefined ? [undefined, new Intl.DateTimeFormat().resolvedOptions().timeZone] : [undefined];
  return zones.flatMap((zone) => {
    const shown = wallTime(now, zone) + (offset ?? 0) * 1000;
    const age = isDay ? (Math.floor(shown / DAY) - Math.floor(time / DAY)) * DAY : shown - time;
    const isPresent = Math.abs(age) < 300_000;
    return Number.isNaN(age) || (zone && !isPresent) ? [] : { ...place, format, age: age / 1000, isDay, offset, zone };
  });
}

/** In their order. Of several readings of one text, that nearest the present is taken. */
export function timesIn(text: string, now = Date.now()): SpeltTime[] {
  if (!/20\d\d|\d{10}/.test(text)) return [];
  const found: SpeltTime[] = [];
  const readings = SPELLINGS.flatMap((pattern) => [...text.matchAll(pattern)].flatMap((one) => readingsOf(one, now)));
  // Two readings that differ by the milliseconds between them are equally near.
  for (const one of readings.sort((a, b) => Math.round(Math.abs(a.age) - Math.abs(b.age))))
    if (!found.some(({ start, end }) => start < one.end && one.start < end)) found.push(one);
  return found.sort((a, b) => a.start - b.start);
}
