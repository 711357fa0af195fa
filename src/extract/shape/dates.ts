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
const ISO =
  /^(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)(?:[T ](?<hour>\d\d):(?<minute>\d\d)(?::(?<second>\d\d(?:\.\d+)?))? ?(?<zone>Z|[+-]\d\d:?\d\d)?)?$/;
const NAME = String.raw`(?<name>[\p{L}\p{M}]+)\.?`;
const DAY = String.raw`(?<day>\d\d?)(?:st|nd|rd|th|er|º)?`;
const ZONE = String.raw`(?<zone>Z|GMT|UTC?|[+-]\d\d:?\d\d)`;
const TIME = String.raw`(?:,? (?:at )?(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d))?(?: ?(?<half>[ap])\.?m\.?)? ?${ZONE}?)?`;
const WEEKDAY = String.raw`(?:\p{L}+\.?,? )?`;
// With no format, only spellings that can mean one day are read.
const UNAMBIGUOUS = [
  ISO,
  `^${WEEKDAY}${DAY}\\.?[ -](?:de )?${NAME},?[ -](?:de )?(?<year>\\d{4})${TIME}$`,
  `^${WEEKDAY}${NAME} ${DAY},? (?<year>\\d{4})${TIME}$`,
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
  [['%S', 'ss'], String.raw`(?<second>\d\d(?:\.\d+)?)`],
  [['%p', 'A'], String.raw`(?<half>[ap])\.?m\.?`],
  [['%z', '%Z', 'Z'], ZONE],
];

function monthsByName(): Map<string, number> {
  const months = new Map<string, number>([
    ['sept', 9],
    ['sep', 9],
  ]);
  for (const language of LANGUAGES) {
    for (const style of [{ month: 'long' }, { month: 'short' }, { month: 'long', day: 'numeric' }] as const) {
      const format = new Intl.DateTimeFormat(language, { ...style, timeZone: 'UTC' });
      for (let month = 1; month <= 12; month++) {
        const name =
          format
            .formatToParts(Date.UTC(2001, month - 1, 15))
            .find(({ type }) => type === 'month')
            ?.value.toLowerCase()
            .replace(/\.$/, '') ?? '';
        // The earlier language keeps a name that two of them share.
        if (!months.has(name)) months.set(name, month);
      }
    }
  }
  return months;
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
  const offset = zone.toUpperCase().replace(/GMT|UTC?/, 'Z');
  return `${two(hours)}:${minute}:${second}${offset.replace(/(\d\d):?(\d\d)/, '$1:$2')}`;
}

/** Seconds, milliseconds or microseconds since 1970, told apart by their size. */
function fromEpoch(text: string): string | undefined {
  const number = /^-?\d{1,17}(?:\.\d+)?$/.test(text) ? Number(text) : Number.NaN;
  const size = Math.abs(number);
  return new Date(size < 1e11 ? number * 1000 : size < 1e14 ? number : number / 1000).toJSON()?.replace('.000', '');
}

/** Reads dates in a format, and gives them in ISO 8601; undefined for text that is no such date. */
export function dateReader(format: string): (text: string) => string | undefined {
  if (format === 'epoch') return fromEpoch;
  const read = calendarReader(format ? [compileFormat(format), UNAMBIGUOUS[0] as RegExp] : UNAMBIGUOUS);
  const now = new Date();
  if (format) return read;
  return (text) =>
    read(text) ?? (/^\d{10}(?:\d{3})?$/.test(text) ? fromEpoch(text) : fromRelative(text, now, LANGUAGES));
}

function calendarReader(patterns: RegExp[]): (text: string) => string | undefined {
  let months: Map<string, number> | undefined;
  return (text) => {
    const parts = patterns.map((pattern) => pattern.exec(text)?.groups).find(Boolean);
    if (!parts) return undefined;
    const { name, shortYear, day, hour } = parts;
    if (name) months ??= monthsByName();
    // As strptime has it, 69 is 1969 and 68 is 2068.
    const year = parts.year ?? `${Number(shortYear) >= 69 ? 19 : 20}${shortYear}`;
    const month = name ? (months?.get(name.toLowerCase()) ?? 0) : Number(parts.month);
    const date = `${year}-${two(month)}-${two(day ?? 1)}`;
    if (new Date(date).toJSON()?.slice(0, 10) !== date) return undefined;
    if (hour === undefined) return day === undefined ? date.slice(0, 7) : date;
    const time = isoTime(parts);
    return time && `${date}T${time}`;
  };
}

let readAny: ((text: string) => string | undefined) | undefined;

/** Whether a language writes the day before the month; undefined if its regions differ, as those of English do. */
export function isDayFirst(language: string | undefined): boolean | undefined {
  const [tag] = /^(?!en$)[a-z]{2,3}(?:-[a-z]{2}\b)?/i.exec(language?.replace('_', '-') ?? '') ?? [];
  const parts = tag ? new Intl.DateTimeFormat(tag).formatToParts(0).map(({ type }) => type) : undefined;
  return parts && parts.indexOf('day') < parts.indexOf('month');
}

/** The first date in a text that can mean only one day, in ISO 8601. A phrase such as "3 days ago" is none, as it would move. */
export function dateWithin(given: string, language?: string): string | undefined {
  readAny ??= calendarReader(UNAMBIGUOUS);
  const text = given
    .replace(/\s+/g, ' ')
    .replace(/(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]/, '$1-$2-$3')
    .trim();
  const [, one, mark, other, year] = /\b(\d\d?)([./-])(\d\d?)\2(\d{4})\b/.exec(text) ?? [];
  const dayFirst =
    Number(one) > 12 || mark === '.' || one === other ? true : Number(other) > 12 ? false : isDayFirst(language);
  const spelt =
    /\d{4}-\d\d?-\d\d?|\d\d?(?:st|nd|rd|th|er|\.)? (?:de )?\p{L}{3,}\.?,? (?:de )?\d{4}|\p{L}{3,}\.? \d\d?(?:st|nd|rd|th)?,? \d{4}/gu;
  const numeric = year && dayFirst !== undefined ? `${year}-${dayFirst ? `${other}-${one}` : `${one}-${other}`}` : [];
  const read = (part: string): string | undefined => (/\d.*\D\d/.test(part) ? readAny?.(part) : undefined);
  return read(text) || [...(text.match(spelt) ?? []), numeric].flat().map(read).find(Boolean);
}
