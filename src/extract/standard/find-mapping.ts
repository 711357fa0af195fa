// Finds which of a site's fields is which standard one: by what its page shows and declares, and else by their names.

import { asText, flatEntries, type Json, type JsonObject } from '../../model/json.ts';
import { type Kind, STANDARD_FIELDS } from '../../model/kinds.ts';
import { momentOf } from '../../model/moments.ts';
import { comparable } from '../../model/names.ts';
import { formatPath } from '../../model/path.ts';
import { most } from '../../model/statistics.ts';
import { namesFile } from '../../model/urls.ts';
import { FIELD_NAMES, SALARY_END_NAME } from '../../model/words/standard-names.ts';
import { linkPattern } from '../controls/record-links.ts';
import { partsOfExpression } from '../selectors/fields.ts';
import { dateWithin } from '../shape/dates.ts';
import type { Locale } from '../shape/money.ts';
import { compileMapped, compileMapping, type Mapping, readingsOf } from './readings.ts';
import { type SourceField, sourceFieldsOf } from './source-fields.ts';

const SAMPLE = 100;
/** A field that has this share of the examples' values is theirs. */
const LEAST_AGREEMENT = 0.6;
/** A page shows only the start of these, or a picture in another size. And a few values fit any field. */
const BY_NAME_FIRST = /^(?:description|text|images?|availability|currency)$/;

export const DATE_FIELD = /^(?:date|start|end)$/;
/** A page shows a time's day in its own zone. These are hours from UTC, the likeliest first. */
const ZONES = [0, 2, -5, -8, 5, 8, 11, 13, -10];

/** The month and the day, since a page may leave out the year. */
function dayOf(text: string, hours: number, language: string | undefined): string {
  const moment = momentOf(text);
  const shifted =
    moment?.form === 'zoned' && hours !== 0 && new Date(moment.date.getTime() + hours * 3_600_000).toJSON();
  // In a leap year, every day exists.
  const iso = shifted || (moment ? text : dateWithin(`${text} 2000`, language));
  return iso?.slice(5, 10) ?? text;
}

/** The examples' values for a field, or one reading's, in a form that is equal where they mean the same. */
function keysOf(name: string, values: Json[], { language }: Locale, hours = 0): Set<string> {
  const texts = values.flat().flatMap((value) => (value === null ? [] : asText(value)));
  return new Set(texts.map((text) => (DATE_FIELD.test(name) ? dayOf(text, hours, language) : comparable(text))));
}

class MappingFinder {
  readonly #records: JsonObject[];
  readonly #examples: JsonObject[];
  readonly #locale: Locale;
  readonly #fields: SourceField[];

  constructor(records: JsonObject[], examples: JsonObject[], locale: Locale) {
    this.#records = records.slice(0, SAMPLE);
    this.#examples = examples.slice(0, this.#records.length * 2);
    this.#locale = locale;
    this.#fields = sourceFieldsOf(this.#records);
  }

  /** Each field of the site's gives one standard field: the one that it fits best. */
  find(kind: Kind, chosen: string[]): Mapping {
    const names: readonly string[] = STANDARD_FIELDS[kind];
    const found = new Map<string, { field: SourceField; expression: string }>();
    const rated = names.flatMap((name) =>
      this.#rate(name).filter(({ field }) => !chosen.includes(name) || field.path[0] === name),
    );
    for (const one of rated.sort(
      (a, b) => Number(chosen.includes(b.name)) - Number(chosen.includes(a.name)) || b.score - a.score,
    ))
      if (
        !found.has(one.name) &&
        ![...found].some(([name, { field }]) => field === one.field && ![name, one.name].includes('currency'))
      )
        found.set(one.name, one);
    const others: Record<string, () => string | undefined> = {
      currency: () => this.#currency(found.get('price')?.field),
      salary: () => this.#salaryRange(),
      url: () => this.#linkOf(found.get(names[0] as string)?.field) ?? this.#link() ?? this.#onlyOwnLink(),
      language: () => this.#locale.language && `value:${this.#locale.language}`,
    };
    const entries = [...new Set([...names, ...chosen])].map((name) => [
      name,
      found.get(name)?.expression ?? (chosen.includes(name) ? name : others[name]?.()),
    ]);
    return Object.fromEntries(entries.filter(([, expression]) => expression));
  }

  #valuesOf(name: string, expression: string): Json[] {
    const read = compileMapped(name, expression);
    return this.#records.map((record) => read(record, this.#locale));
  }

  #expected(name: string): Set<string> {
    return keysOf(
      name,
      this.#examples.map((example) => example[name] ?? null),
      this.#locale,
    );
  }

  /** Days that agree only in another zone count a little less. */
  #countShared(name: string, values: Json[], expected: Set<string>): number {
    const counts = (DATE_FIELD.test(name) ? ZONES : [0]).map((hours) => {
      const own = keysOf(name, values, this.#locale, hours);
      return [...expected].filter((key) => own.has(key)).length * (hours === 0 ? 1 : 0.95);
    });
    return most(counts);
  }

  #rate(name: string): { name: string; field: SourceField; expression: string; score: number }[] {
    const expected = this.#expected(name);
    return this.#fields.flatMap((field) => {
      const rank = (FIELD_NAMES[name] ?? []).findIndex((pattern) => pattern.test(field.words));
      // With one value to go by, only the field's name rules out chance.
      const isTelling = expected.size > 1 || (name !== 'availability' && `${[...expected][0]}`.length > 1);
      if (rank < 0 && !(expected.size > 0 && isTelling)) return [];
      return readingsOf(name, field, this.#fields, this.#locale.language).flatMap((expression, place) => {
        const values = this.#valuesOf(name, expression);
        const own = keysOf(name, values, this.#locale);
        const shared = this.#countShared(name, values, expected);
        const agreement = shared / (Math.min(expected.size, Math.max(own.size, this.#records.length)) || 1);
        const isReadable = own.size > 0 || field.values.length === 0 || name === 'old_price';
        const byName =
          rank < 0 || !isReadable ? 0 : (BY_NAME_FIRST.test(name) ? 20 : 4) - rank - Number(own.size === 0) * 1.5;
        const score =
          byName + (agreement >= LEAST_AGREEMENT && (rank >= 0 || name !== 'availability') ? agreement * 10 : 0);
        return score > 0 ? { name, field, expression, score: score - place * 0.1 - field.path.length * 0.01 } : [];
      });
    });
  }

  #currency(price: SourceField | undefined): string | undefined {
    const ofPrice = price && `${price.head} |> currency`;
    if (ofPrice && this.#valuesOf('currency', ofPrice).some(Boolean)) return ofPrice;
    const [shown, ...others] = this.#expected('currency');
    return price && shown && others.length === 0 ? `value:${shown.toUpperCase()}` : undefined;
  }

  #salaryRange(): string | undefined {
    const ends = this.#fields.filter(({ words }) => SALARY_END_NAME.test(words));
    const isLower = ({ words }: SourceField): boolean => SALARY_END_NAME.exec(words)?.[1] !== undefined;
    const lower = ends.find(isLower);
    const upper = ends.find((end) => !isLower(end));
    if (!lower || !upper) return undefined;
    const keys = [lower, upper].map(({ path }) => JSON.stringify(path.at(-1)));
    const [box, other] = [lower, upper].map(({ path }) => formatPath(path.slice(0, -1)));
    return box === other ? `${box}[${keys.join(',')}] |> keep:[1-9] |> join:–` : undefined;
  }

  /** A cell's link has the name of its column. */
  #linkOf(title: SourceField | undefined): string | undefined {
    return title && this.#fields.find(({ words }) => words === `${title.words} url`)?.head;
  }

  /** The one column of links that leads each record to a page of its own. */
  #onlyOwnLink(): string | undefined {
    const isOwn = ({ words, values }: SourceField): boolean =>
      words.endsWith(' url') &&
      new Set(values).size === this.#records.length &&
      values.every((value) => /^https?:/.test(asText(value)) && !namesFile(asText(value)));
    const [only, other] = this.#fields.filter(isOwn);
    return other || this.#records.length < 2 ? undefined : only?.head;
  }

  #link(): string | undefined {
    const links = this.#examples.flatMap(({ url }) => (typeof url === 'string' && URL.canParse(url) ? url : []));
    const best = linkPattern(this.#records, links, this.#locale.base);
    const isMost = best && best.found.size >= Math.min(links.length, this.#records.length) * LEAST_AGREEMENT;
    return isMost ? `link:${best.pattern}` : undefined;
  }
}

/** `examples` are some of the same things with standard fields, in any order. `chosen` are the fields that the user has named. */
export function findMapping(
  kind: Kind,
  records: JsonObject[],
  examples: JsonObject[],
  locale: Locale,
  chosen: string[] = [],
): Mapping {
  return new MappingFinder(records, examples, locale).find(kind, chosen);
}

/** Gives records their standard fields. Those that had no source yet get one when a record first has it. */
export class GrowingMapping {
  readonly #kind: Kind;
  readonly #names = new Set<string>();
  #mapping: Mapping;
  #unmapped: string[];
  #read: ReturnType<typeof compileMapping>;

  constructor(kind: Kind, mapping: Mapping, unmapped: string[] = []) {
    this.#kind = kind;
    this.#mapping = mapping;
    this.#unmapped = unmapped.filter((name) => !mapping[name]);
    this.#read = compileMapping(kind, mapping);
  }

  read(record: JsonObject, locale: Locale): JsonObject {
    const filled = this.#unmapped.length > 0 ? flatEntries(record).filter(([, value]) => value !== null) : [];
    const count = this.#names.size;
    for (const [name] of filled) this.#names.add(name);
    if (this.#names.size > count) this.#grow(record, locale);
    return this.#read(record, locale);
  }

  #grow(record: JsonObject, locale: Locale): void {
    const taken = Object.values(this.#mapping).map((expression) => partsOfExpression(expression)[0]);
    const added = Object.entries(findMapping(this.#kind, [record], [], locale)).filter(
      ([name, expression]) => this.#unmapped.includes(name) && !taken.includes(partsOfExpression(expression)[0]),
    );
    if (added.length === 0) return;
    this.#mapping = { ...this.#mapping, ...Object.fromEntries(added) };
    this.#unmapped = this.#unmapped.filter((name) => !this.#mapping[name]);
    this.#read = compileMapping(this.#kind, this.#mapping);
  }
}
