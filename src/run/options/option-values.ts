// The kinds of value that options have: how one is read from the command line, checked, and written back.

import * as z from 'zod';
import type { FieldSpecs } from '../../extract/selectors/fields.ts';
import { nestedFields } from '../../extract/selectors/fields.ts';
import { typedComparison, typedFilters } from '../../extract/shape/comparisons.ts';
import { checkEncoding } from '../../model/encodings.ts';
import { UsageError } from '../../model/errors.ts';
import type { AcceptableKind } from '../../model/evidence.ts';
import { ACCEPTABLE } from '../../model/evidence.ts';
import { groupBy } from '../../model/groups.ts';
import { splitColumns } from '../../model/names.ts';
import type { Step } from '../../model/step.ts';
import { stepSchema } from '../../recipe/schema.ts';

export interface Value<T> {
  /** From the texts that were typed for its flag, in their order. `flag` is for messages. */
  read?(texts: string[], flag: string): T;
  /** Throws for a value that will not do, and gives it in its standard form. */
  check?(value: T, flag: string): T;
  /** The texts that would give it. Default: itself, or each of its members. */
  write?(value: T): string[];
  /** How it is given in JSON, as an argument of a tool. */
  schema?: z.ZodType;
}

const HEADER_TEXT = /^[\t -~]*$/;

const TEXTS = z.preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(z.string()));
const PAIRS = z.record(z.string(), z.string());

const last = (texts: string[]): string => texts.at(-1) as string;

/** A value that only a program can give. */
export const given = <T>(): Value<T> => ({});
export const on: Value<boolean> = { schema: z.boolean() };
export const oneText = <T extends string = string>(usual?: readonly T[]): Value<T> => ({
  read: (texts) => last(texts) as T,
  schema: usual ? z.enum(usual) : z.string(),
});
export const text = oneText();
export const texts: Value<string[]> = { read: (all) => all, schema: TEXTS };
export const textOrTexts: Value<string | string[]> = texts;

export const names: Value<string[]> = {
  read: (all) => all.flatMap((one) => one.split(',').map((name) => name.trim())).filter(Boolean),
  schema: TEXTS,
};

export const columns: Value<string[]> = {
  read: (all) => all.flatMap(splitColumns),
  write: (all) => [[all].flat().join()],
  schema: z
    .preprocess((value) => (typeof value === 'string' ? splitColumns(value) : value), z.array(z.string()))
    .describe('Give one entry for each column'),
};

export const onOrText: Value<boolean | string> = { ...text, schema: z.union([z.boolean(), z.string()]) };

export const hook = <T>(): Value<T> => ({
  check(value, flag) {
    if (typeof value === 'function') return value;
    throw new UsageError(`The option ${flag} must be a function; correct it.`);
  },
});

export const oneOf = <const T extends string>(choices: readonly T[]): Value<T> => ({
  read(all, flag) {
    const choice = choices.find((one) => one === last(all).toLowerCase());
    if (choice) return choice;
    throw new UsageError(`${flag} cannot be "${last(all)}"; give one of ${choices.join(', ')}.`);
  },
});

function numberIn(typed: string, flag: string): number {
  if (/^-?(?:\d+\.?\d*|\.\d+)$/.test(typed.trim())) return Number(typed);
  throw new UsageError(`${flag} cannot be "${typed}"; give a plain number, such as 2.`);
}

export const number = (wanted: string, isValid: (value: number) => boolean): Value<number> => ({
  read: (all, flag) => numberIn(last(all), flag),
  schema: z.number(),
  check(value, flag) {
    if (Number.isFinite(value) && isValid(value)) return value;
    throw new UsageError(`${flag} cannot be ${value}; give ${wanted}.`);
  },
});

export const seconds = number('a number of seconds, 0 or more', (value) => value >= 0);

export const whole = (least: number, most = Infinity): Value<number> =>
  number(
    most < Infinity ? `a whole number from ${least} to ${most}` : `a whole number, ${least} or more`,
    (value) => Number.isInteger(value) && value >= least && value <= most,
  );

export const headerText: Value<string> = {
  ...text,
  check(value, flag) {
    if (HEADER_TEXT.test(value)) return value;
    throw new UsageError(`${flag} goes into a header; write it in plain ASCII, on one line.`);
  },
};

/** Pairs whose values may be secrets, so a message does not quote them. */
export const secretPairs = (separator: string, complaint: string): Value<Record<string, string>> => ({
  read: (all) =>
    Object.fromEntries(
      all.map((one) => {
        const at = one.indexOf(separator);
        if (at < 1) throw new UsageError(complaint);
        return [one.slice(0, at).trim(), one.slice(at + 1).trim()];
      }),
    ),
  write: (value) => Object.entries(value).map((pair) => pair.join(separator === ':' ? ': ' : separator)),
  schema: PAIRS,
});

function checkHeader([name, value]: [string, string]): [string, string] {
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name) || !HEADER_TEXT.test(value))
    throw new UsageError('A --header has characters that no header may; write it as "Name: value", in plain ASCII.');
  if (/^(?:user-agent|host|content-length|transfer-encoding|connection)$/i.test(name))
    throw new UsageError(
      `Dowser sets the ${name} header itself; leave it out${/agent/i.test(name) ? ', or use --user-agent' : ''}.`,
    );
  return [name.toLowerCase(), value];
}

export const headers: Value<Record<string, string>> = {
  ...secretPairs(':', 'A --header has no colon after its name; write it as "Name: value".'),
  check: (value) => Object.fromEntries(Object.entries(value).map(checkHeader)),
};

/** Checks the address that a user typed, and gives it in its standard form. */
export function checkUrl(address: string): string {
  const typed = address.trim();
  if (!/^https?:\/\//i.test(typed) || !URL.canParse(typed)) {
    const lacksScheme = /^[\w-]+(?:\.[\w-]+)+(?:[:/?#]|$)|^localhost\b/.test(typed);
    const advice = lacksScheme ? `write it as https://${typed}` : 'give one such as https://example.org/list';
    throw new UsageError(`"${typed}" is not an http or https URL; ${advice}.`);
  }
  const url = new URL(typed);
  if (url.username || url.password)
    throw new UsageError(
      'The URL holds a user name or password; take it out and pass --header "Authorization: Basic …".',
    );
  return url.href;
}

export const inputValues: Value<Record<string, string[]>> = { schema: z.record(z.string(), z.array(z.string())) };

/** Each name with the origins that are given for it. */
export const originsByName: Value<Record<string, string[]>> = {
  read(all, flag) {
    const pairs = all.flatMap((one) => namedIn([one], flag, 'NAME=ORIGIN'));
    const originsOf = (own: [string, string][]): string[] => own.map(([, url]) => new URL(checkUrl(url)).origin);
    return Object.fromEntries([...groupBy(pairs, ([name]) => name)].map(([name, own]) => [name, originsOf(own)]));
  },
};

export const origin: Value<string> = { ...text, check: (value) => new URL(checkUrl(value)).origin };
export const origins: Value<string[]> = { ...texts, check: (all) => all.map((one) => new URL(checkUrl(one)).origin) };

export const charset: Value<string> = {
  ...text,
  check(value) {
    checkEncoding(value);
    return value;
  },
};

export const doubtKinds: Value<AcceptableKind[]> = {
  read: (all, flag) => names.read?.(all, flag).map((kind) => kind.toLowerCase()) as AcceptableKind[],
  schema: z.array(z.enum(ACCEPTABLE)),
  check(kinds, flag) {
    const unknown = kinds.find((kind) => !ACCEPTABLE.includes(kind));
    if (unknown === undefined) return kinds;
    throw new UsageError(`${flag} cannot be "${unknown}"; give one of ${ACCEPTABLE.join(', ')}.`);
  },
};

export const region: Value<[west: number, south: number, east: number, north: number]> = {
  read: (all, flag) =>
    last(all)
      .split(/\s*[,;]\s*|\s+/)
      .map((one) => numberIn(one, flag)) as [number, number, number, number],
  schema: z.array(z.number()).length(4),
  check(area, flag) {
    const [west, south, east, north] = area;
    const isOnEarth = -90 <= south && north <= 90 && Math.abs(west) <= 180 && Math.abs(east) <= 180;
    if (area.length === 4 && isOnEarth && south < north && west !== east) return area;
    throw new UsageError(
      `${flag} cannot be ${area}; give WEST,SOUTH,EAST,NORTH in degrees, such as -88.3,41.5,-87.3,42.2.`,
    );
  },
};

function namedIn(all: string[], flag: string, form: string): [string, string][] {
  const entries = all.map((one): [string, string] => {
    // A type has no equals sign, and a heading may.
    const [, name, value] = (form.endsWith('TYPE') ? /^(.+)=(.+)$/s : /^([^=]+)=(.+)$/s).exec(one) ?? [];
    if (!name || !value) throw new UsageError(`${flag} ${one} is not of the form ${form}; correct it.`);
    return [name.trim(), value];
  });
  return onceEach(entries, flag);
}

function onceEach(entries: [string, string][], flag: string): [string, string][] {
  const twice = entries.find(([name], index) => entries.findIndex(([other]) => other === name) < index);
  if (twice) throw new UsageError(`${flag} names "${twice[0]}" twice; give it once.`);
  return entries;
}

export const pairs = (form: string): Value<Record<string, string>> => ({
  read: (all, flag) => Object.fromEntries(namedIn(all, flag, form)),
  write: (value) => Object.entries(value).map((pair) => pair.join('=')),
  schema: PAIRS,
});

/** A pattern with no name before it is for any field. */
export const filters: Value<Record<string, string>> = {
  write: typedFilters,
  schema: z
    .record(z.string(), z.union([z.string(), z.number()]))
    .describe('Write those as {"title": "fern", "price<": 40}'),
  read(all, flag) {
    const isNamed = (one: string): boolean => /^[\p{L}\p{N}_][\p{L}\p{N}_. -]*=./u.test(one) || one.startsWith('*=');
    const comparisons = all.map(typedComparison);
    const named = all.flatMap((one, at) => (comparisons[at] ? [] : isNamed(one) ? one : `*=${one}`));
    const entries = [...namedIn(named, flag, 'NAME=PATTERN'), ...comparisons.filter((one) => one !== undefined)];
    return Object.fromEntries(onceEach(entries, flag));
  },
};

export function flatFields(specs: FieldSpecs, prefix = ''): string[] {
  return Object.entries(specs).flatMap(([name, field]) =>
    typeof field === 'string'
      ? `${prefix}${name}=${field}`
      : [
          ...(field.select ? [`${prefix}${name}=${field.select}`] : []),
          ...flatFields(field.fields, `${prefix}${name}.`),
        ],
  );
}

export const fields: Value<FieldSpecs> = {
  read: (all, flag) => nestedFields(namedIn(all, flag, 'NAME=EXPRESSION')),
  write: (value) => flatFields(value),
  schema: PAIRS,
};

/** Splits `input[name=q]=a=b` at the first equals sign outside brackets and quotes. */
function targetAndValue(typed: string, name: string): [string, string] {
  const [, target, value] = /^((?:\[(?:"[^"]*"|'[^']*'|[^\]"'])*\]|[^=[])+)=(.*)$/s.exec(typed) ?? [];
  if (!target || value === undefined) throw new UsageError(`A --${name} has no equals sign; write it as TARGET=VALUE.`);
  return [target.trim(), value];
}

/** The steps' flags share one list, in which each text begins with its flag's name. */
export const steps: Value<Step[]> = {
  schema: z.array(stepSchema),
  read: (all) =>
    all.map((one) => {
      const [, name = '', typed = ''] = /^(\w+) (.*)$/s.exec(one) ?? [];
      if (name !== 'fill' && name !== 'select')
        return { [name]: name === 'wait' && /^[\d.]+$/.test(typed) ? Number(typed) : typed } as Step;
      const [target, value] = targetAndValue(typed, name);
      return { [name]: target, value } as Step;
    }),
};
