// "3 days ago" and "gestern", in the words that Intl has for them.

const UNITS = ['second', 'minute', 'hour', 'day', 'week', 'month', 'year'] as const;
type Unit = (typeof UNITS)[number];

/** For each phrase, with # for its number: its unit, and its sign or its whole amount. */
let phrases: Map<string, [unit: Unit, amount: number]> | undefined;

const formOf = (text: string): string => text.toLowerCase().replace(/\d+/, '#').replace(/[\s.]/g, '');

function phrasesIn(languages: string[]): Map<string, [Unit, number]> {
  const formats = languages.flatMap((language) =>
    (['long', 'short', 'narrow'] as const).flatMap((style) =>
      (['auto', 'always'] as const).map((numeric) => new Intl.RelativeTimeFormat(language, { style, numeric })),
    ),
  );
  // These amounts meet each plural form.
  const spans = UNITS.flatMap((unit) => [-21, -5, -2, -1, 0, 1, 2, 5, 21].map((amount) => [unit, amount] as const));
  const found = formats.flatMap((format) =>
    spans.map(([unit, amount]): [string, [Unit, number]] => {
      const form = formOf(format.format(amount, unit));
      return [form, [unit, form.includes('#') ? Math.sign(amount) : amount]];
    }),
  );
  // The earlier language keeps a phrase that two of them share.
  return new Map([['justnow', ['second', 0]], ...found.filter(([form]) => !/^[-+−]/.test(form)).reverse()]);
}

const SECONDS = { second: 1, minute: 60, hour: 3600, day: 86_400, week: 604_800 };
/** A phrase says no more than its unit, so the date is cut there. */
const LENGTHS = { second: 19, minute: 16, hour: 16, day: 10, week: 10, month: 7, year: 4 };

/** The date in ISO 8601, counted from `now` in UTC; undefined for text that is no such phrase. */
export function fromRelative(text: string, now: Date, languages: string[]): string | undefined {
  const plain = text
    .replace(/^(?:about|over|almost) /i, '')
    .replace(/^an? /i, '1 ')
    .replace(/\b(min|sec|hr)s\b/i, '$1');
  phrases ??= phrasesIn(languages);
  const [unit, sign] = phrases.get(formOf(plain)) ?? [];
  if (!unit || sign === undefined) return undefined;
  const amount = sign * Number(/\d+/.exec(plain)?.[0] ?? 1);
  const date =
    unit === 'month' || unit === 'year'
      ? new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + amount * (unit === 'year' ? 12 : 1)))
      : new Date(now.getTime() + amount * SECONDS[unit] * 1000);
  const iso = date.toJSON()?.slice(0, LENGTHS[unit]);
  return iso && iso.length > 10 ? `${iso.padEnd(19, ':00')}Z` : iso;
}
