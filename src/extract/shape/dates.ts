import { UsageError } from '../../model/errors.ts';
import { fromRelative } from './relative-dates.ts';

const LANGUAGES = [
  'en',
  'de',
  'fr',
  'es',
  'pt',
  'it',
  'nl',
  'sv',
  'da',
  'nb',
  'fi',
  'pl',
  'cs',
  'ro',
  'hu',
  'tr',
  'ru',
  'uk',
  'el',
  'id',
];
/** The zones that RFC 822 names, and Europe's, in hours from UTC. */
const ZONES: Record<string, number> = {
  EST: -5,
  EDT: -4,
  CST: -6,
  CDT: -5,
  MST: -7,
  MDT: -6,
  PST: -8,
  PDT: -7,
  CET: 1,
  CEST: 2,
  EET: 2,
  EEST: 3,
};
const ZONE = String.raw`(?<zone>(?:GMT|UTC)?[+-]\d\d(?::?\d\d)?|Z|GMT|UTC?|${Object.keys(ZONES).join('|')})`;
/** "10:00-12:00" is how long something lasts. An offset follows seconds, a space or ISO's `T`. */
const NO_SPAN = String.raw`(?!(?<= \d\d?:\d\d(?: ?[ap]\.?m\.?)?)-\d\d(?::\d\d)?$)`;
const SECOND = String.raw`(?<second>\d\d(?:[.,]\d+)?)`;
/** RFC 9557 adds the zone's name, and JavaScript its own. */
const NOTE = String.raw`(?:(?:\[[^\]]+\])+| \([\p{L} ]+\))?`;
const ISO = String.raw`^(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)(?:[T ](?<hour>\d\d?):(?<minute>\d\d)(?::${SECOND})?${NO_SPAN} ?${ZONE}?${NOTE})?$`;
const NAME = String.raw`(?<name>[\p{L}\p{M}]+)\.?`;
const DAY = String.raw`(?<day>\d\d?)(?:st|nd|rd|th|er|º)?`;
const CLOCK = String.raw`(?<hour>\d\d?):(?<minute>\d\d)(?::${SECOND})?(?: ?(?<half>[ap])\.?m\.?)?`;
const TIME = `(?:,? (?:at )?${CLOCK}${NO_SPAN} ?${ZONE}?${NOTE})?`;
const WEEKDAY = String.raw`(?:\p{L}+\.?,? )?`;
// With no format, only spellings that can mean one day are read.
const UNAMBIGUOUS = [
  ISO,
  `^${WEEKDAY}${DAY}\\.?[ -](?:de )?${NAME},?[ -](?:de )?(?<year>\\d{4})${TIME}$`,
  `^${WEEKDAY}${NAME} ${DAY},? (?<year>\\d{4})${TIME}$`,
  `^${CLOCK},? ${WEEKDAY}${DAY}\\.? ${NAME},? (?<year>\\d{4})(?: \\(${ZONE}\\))?$`,
  String.raw`^(?<year>\d{4})(?<month>\d\d)(?<day>\d\d)T(?<hour>\d\d)(?<minute>\d\d)${SECOND}?${ZONE}?$`,
  `^${NAME} (?<year>\\d{4})$`,
].map((source) => new RegExp(source, 'iu'));

const TOKENS: [spellings: string[], pattern: string][] = [
  [['%Y', 'YYYY', 'yyyy'], String.raw`(?<year>\d{4})`],
  [['%y', 'YY', 'yy'], String.raw`(?<shortYear>\d\d)`],
  [['%B', '%b', 'MMMM', 'MMM'], NAME],
  [['%m', 'MM', 'M'], String.raw`(?<month>\d\d?)`],
  [['%A', '%a', 'dddd', 'ddd'], String.raw`\p{L}+\.?`],
  [['%d', '%e', 'DD', 'dd', 'D', 'd'], DAY],
  [['%H', '%I', 'HH', 'hh', 'H', 'h'], String.raw`(?<hour>\d\d?)`],
  [['%M', 'mm'], String.raw`(?<minute>\d\d)`],
  [['%S', 'ss'], SECOND],
  [['%p', 'A'], String.raw`(?<half>[ap])\.?m\.?`],
  [['%z', '%Z', 'Z'], ZONE],
];

const monthsByLanguage = new Map<string, Map<string, number>>();

function monthsOf(language: string): Map<string, number> {
  const known = monthsByLanguage.get(language);
  if (known) return known;
  const months = new Map(language === 'en' ? [['sept', 9]] : []);
  for (const style of [{ month: 'long' }, { month: 'short' }, { month: 'long', day: 'numeric' }] as const) {
    const format = new Intl.DateTimeFormat(language, { ...style, timeZone: 'UTC', calendar: 'gregory' });
    for (let month = 1; month <= 12; month++) {
      const name =
        format.formatToParts(Date.UTC(2001, month - 1, 15)).find(({ type }) => type === 'month')?.value ?? '';
      months.set(name.toLowerCase().replace(/\.$/, ''), month);
    }
  }
  monthsByLanguage.set(language, months);
  return months;
}

/** The page's own language comes first, as "listopad" is October in Croatian and November in Polish. */
function monthNamed(name: string, language: string | undefined): number {
  const own = /^[a-z]{2,3}\b/i.exec(language?.replace('_', '-') ?? '')?.[0].toLowerCase();
  const holder = [own ?? [], LANGUAGES].flat().find((one) => monthsOf(one).has(name));
  return (holder && monthsOf(holder).get(name)) || 0;
}

function compileFormat(format: string): RegExp {
  const spellings = TOKENS.flatMap(([all]) => all).filter((token) => token.startsWith('%') === format.includes('%'));
  const token = new RegExp(`${spellings.sort((a, b) => b.length - a.length).join('|')}|\\s+|\\[.*?\\]|.`, 'gsu');
  const source = format
    .replace('%F', '%Y-%m-%d')
    .replace('%T', '%H:%M:%S')
    .replace(token, (text) => {
      const pattern = spellings.includes(text) ? TOKENS.find(([all]) => all.includes(text))?.[1] : undefined;
      return pattern ?? (text.trim() ? text.replace(/^\[|\]$/g, '').replace(/[.*+?^${}()|[\]\\/]/g, '\\$&') : '\\s*');
    });
  const groups = source.match(/\?<\w+>/g) ?? [];
  if (/%\w/.test(source))
    throw new UsageError(`The date format ${format} has a code that Dowser does not know; see docs/columns.md.`);
  if (/[yY]ear>/.test(source) && /<(?:month|name)>/.test(source) && new Set(groups).size === groups.length)
    return new RegExp(`^${source}$`, 'iu');
  throw new UsageError(
    `The date format ${format} must name the year and the month once each; write it like %d.%m.%Y or DD.MM.YYYY.`,
  );
}

const two = (value: string | number): string => `${value}`.padStart(2, '0');

/** Undefined for parts that are no time of day. */
function isoTime({ hour, minute = '00', second = '00', half, zone = '' }: Record<string, string>): string | undefined {
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hour);
  if (!(hours < 24 && Number(minute) < 60 && Number(second) < 61) || (half && Number(hour) > 12)) return undefined;
  return `${two(hours)}:${minute}:${second.replace(',', '.')}${offsetOf(zone.toUpperCase())}`;
}

function offsetOf(zone: string): string {
  const named = ZONES[zone];
  if (named !== undefined) return `${named < 0 ? '-' : '+'}${two(Math.abs(named))}:00`;
  const [, hours, minutes = '00'] = /([+-]\d\d):?(\d\d)?/.exec(zone) ?? [];
  return hours ? `${hours}:${minutes}` : zone && 'Z';
}

/** Seconds, milliseconds or microseconds since 1970, told apart by their size. */
function fromEpoch(text: string): string | undefined {
  const number = /^-?\d{1,17}(?:\.\d+)?$/.test(text) ? Number(text) : Number.NaN;
  const size = Math.abs(number);
  return new Date(size < 1e11 ? number * 1000 : size < 1e14 ? number : number / 1000).toJSON()?.replace('.000', '');
}

type DateReader = (text: string, language?: string) => string | undefined;

/** Reads dates in a format, and gives them in ISO 8601; undefined for text that is no such date. */
export function dateReader(format: string): DateReader {
  if (format === 'epoch') return fromEpoch;
  if (format) return calendarReader([compileFormat(format), UNAMBIGUOUS[0] as RegExp]);
  const now = new Date();
  return (text, language) => {
    const [, epoch, ofDotNet] = /^(\d{10}(?:\d{3})?|1\d{15})$|^\/Date\((-?\d+)(?:[+-]\d{4})?\)\/$/.exec(text) ?? [];
    if (ofDotNet) return new Date(Number(ofDotNet)).toJSON()?.replace('.000', '');
    return readAny(text, language) ?? (epoch ? fromEpoch(epoch) : fromRelative(text, now, LANGUAGES));
  };
}

function calendarReader(patterns: RegExp[]): DateReader {
  return (text, language) => {
    const parts = patterns.map((pattern) => pattern.exec(text)?.groups).find(Boolean);
    if (!parts) return undefined;
    const { name, shortYear, day, hour } = parts;
    // As strptime has it, 69 is 1969 and 68 is 2068.
    const year = parts.year ?? `${Number(shortYear) >= 69 ? 19 : 20}${shortYear}`;
    const month = name ? monthNamed(name.toLowerCase(), language) : Number(parts.month);
    const date = `${year}-${two(month)}-${two(day ?? 1)}`;
    if (new Date(date).toJSON()?.slice(0, 10) !== date) return undefined;
    if (hour === undefined) return day === undefined ? date.slice(0, 7) : date;
    const time = isoTime(parts);
    return time && `${date}T${time}`;
  };
}

const readAny = calendarReader(UNAMBIGUOUS);

/** Whether a language writes the day before the month; undefined if its regions differ, as those of English do. */
export function isDayFirst(language: string | undefined): boolean | undefined {
  const [tag] = /^(?!en$)[a-z]{2,3}(?:-[a-z]{2}\b)?/i.exec(language?.replace('_', '-') ?? '') ?? [];
  const parts = tag ? new Intl.DateTimeFormat(tag).formatToParts(0).map(({ type }) => type) : undefined;
  return parts && parts.indexOf('day') < parts.indexOf('month');
}

/** The first date in a text that can mean only one day, in ISO 8601. A phrase such as "3 days ago" is none, as it would move. */
export function dateWithin(given: string, language?: string, ofOrder = language): string | undefined {
  const text = given
    .replace(/\s+/g, ' ')
    .replace(/(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]/, '$1-$2-$3')
    .trim();
  const [, one, mark, other, year] = /\b(\d\d?)([./-])(\d\d?)\2(\d{4})\b/.exec(text) ?? [];
  const dayFirst =
    Number(one) > 12 || mark === '.' || one === other ? true : Number(other) > 12 ? false : isDayFirst(ofOrder);
  const spelt =
    /\d{4}-\d\d?-\d\d?|\d\d?(?:st|nd|rd|th|er|\.)? (?:de )?\p{L}{3,}\.?,? (?:de )?\d{4}|\p{L}{3,}\.? \d\d?(?:st|nd|rd|th)?,? \d{4}/gu;
  const numeric = year && dayFirst !== undefined ? `${year}-${dayFirst ? `${other}-${one}` : `${one}-${other}`}` : [];
  const read = (part: string): string | undefined => (/\d.*\D\d/.test(part) ? readAny(part, language) : undefined);
  return read(text) || [...(text.match(spelt) ?? []), numeric].flat().map(read).find(Boolean);
}
