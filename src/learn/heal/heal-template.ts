// Keeping the names of a page's fields when its template no longer fits.
import { Refiner } from '../../extract/shape/refine.ts';
import type { RecordsSpec } from '../../extract/spec.ts';
import type { PageSample } from '../../harvest/items/page-sample.ts';
import { flatEntries, type JsonObject } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';
import { nameOf } from '../../model/observation.ts';
import type { Template } from '../../recipe/schema.ts';
import { printOf } from '../../run/expectations.ts';

export type Prints = Record<string, string>;

export interface Mending {
  /** The names that the fields keep, if any has moved. */
  rename: Record<string, string> | undefined;
  changes: string[];
}

const MOST_PRINTS = 40;

/** The prints of a record's values, under the names that are written. */
export function printsOf(record: JsonObject, { rename }: RecordsSpec = {}): Prints {
  const [named = record] = new Refiner({ rename }).refine(record, '');
  const prints = flatEntries(named).flatMap(([name, value]) => (printOf(value) ? [[name, printOf(value)]] : []));
  return Object.fromEntries(prints.slice(0, MOST_PRINTS));
}

/** Finds a template's fields on pages as they are now, by their values then. Gives the cause if it cannot. */
export function mend(template: Template, pages: [then: Prints, now: PageSample][]): Mending | string {
  const news = pages.map(
    ([, { records }]) => new Map(flatEntries(records[0] ?? {}).map(([name, value]) => [name, printOf(value)])),
  );
  const olds = [...new Set(pages.flatMap(([then]) => Object.keys(then)))];
  const names = [...new Set(news.flatMap((prints) => [...prints.keys()]))];
  const agreement = (field: string, name: string): number =>
    pages.filter(([then], index) => then[field] && then[field] === news[index]?.get(name)).length;
  const likeness = (field: string, name: string): number =>
    field === name
      ? 5
      : wordsOf(name)
          .split(' ')
          .filter((word) => wordsOf(field).includes(word)).length;
  const pairs = olds
    .flatMap((field) =>
      names.map((name) => ({ field, name, agreed: agreement(field, name), like: likeness(field, name) })),
    )
    .filter(({ field, name, agreed }) => agreed > 0 || field === name)
    .sort((a, b) => b.agreed - a.agreed || b.like - a.like);
  const found = new Map<string, (typeof pairs)[number]>();
  for (const pair of pairs)
    if (!found.has(pair.field) && ![...found.values()].some(({ name }) => name === pair.name))
      found.set(pair.field, pair);
  if ([...found.values()].filter(({ agreed }) => agreed > 0).length < olds.length / 2)
    return 'those pages are not recognisably the same; start again with no recipe';
  const lost = olds.filter((field) => !found.has(field) && pages.every(([then]) => field in then));
  if (lost.length > 0)
    return `nothing on them holds the values of ${lost.join(', ')}; if that is right, take the template out of the recipe`;

  const kept = olds.flatMap((field): [string, string][] =>
    found.has(field) ? [[field, found.get(field)?.name as string]] : [],
  );
  const moved = kept.filter(([field, name]) => field !== name);
  const { source, thing } = (pages[0] as (typeof pages)[number])[1];
  const [was, is] = [
    template.request ? nameOf(template.request) : template.source,
    thing && source === 'api' ? nameOf(thing.main.exchange.request) : source,
  ];
  return {
    rename: moved.length > 0 ? Object.fromEntries(kept) : undefined,
    changes: [
      `pages like ${template.page}: ${was === is ? 'are built differently' : `were read from ${was}, are read from ${is}`}`,
      ...moved.map(([field, name]) => `field ${field}: is now taken from ${name}`),
    ],
  };
}
