// The stages that turn a site's way of writing a value into the standard one. Each gives nothing for a value that is none.

import { UsageError } from '../../model/errors.ts';
import { asText, type Json } from '../../model/json.ts';
import { availabilityOf } from '../shape/availability.ts';
import { dateReader, dateWithin } from '../shape/dates.ts';
import { currencyOf, decimalsOf, type Locale, moneyIn, statedAmount } from '../shape/money.ts';

type Conversion = (text: string, scope: Locale & { named?(name: string): Json | undefined }) => Json | undefined;

function option(stage: string, argument: string, ...allowed: string[]): string {
  if (argument.trim() === '' || allowed.includes(argument.trim())) return argument.trim();
  throw new UsageError(
    `The stage ${stage} takes no "${argument}"; write it alone, or as ${stage}:${allowed.join(' or ')}.`,
  );
}

/** Languages that stand for each order of a date's numbers. */
const ORDERS: Record<string, string> = { 'day-first': 'en-GB', 'month-first': 'en-US' };

export const CONVERSIONS: Record<string, (argument: string) => Conversion> = {
  amount(argument) {
    const [, field] = /^\s*minor=(.+)$/.exec(argument) ?? [];
    const usual = field || option('amount', argument, 'cents', 'minor=FIELD') ? 2 : 0;
    return (text, { named }) => {
      const amount = statedAmount(text);
      const given = field && asText(named?.(field.trim()) ?? '');
      const decimals = given ? (/^\d$/.test(given) ? Number(given) : decimalsOf(given.toUpperCase())) : usual;
      return amount && amount / 10 ** decimals;
    };
  },
  currency: () => (text, locale) => currencyOf(moneyIn(text)[0]?.sign ?? text.trim(), locale),
  availability(argument) {
    const flags: Record<string, string> = option('availability', argument, 'sold-out')
      ? { true: 'false', 1: 'false', false: 'true', 0: 'true' }
      : {};
    return (text) => availabilityOf(Object.hasOwn(flags, text) ? (flags[text] as string) : text);
  },
  'find-date'(argument) {
    const order = ORDERS[option('find-date', argument, ...Object.keys(ORDERS))];
    const read = dateReader('');
    return (text, { language }) =>
      dateWithin(text, language, order ?? language) ?? read(text.trim().replace(/^(\d{10})\.\d+$/, '$1'), language);
  },
};
