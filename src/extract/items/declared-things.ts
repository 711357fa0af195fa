import type { JsonObject } from '../../model/json.ts';
import type { Kind } from '../../model/kinds.ts';
import type { Dom } from '../formats/dom.ts';
import { dateWithin } from '../shape/dates.ts';
import { statedAmount } from '../shape/money.ts';
import { declaredIn, textsAt } from './declared.ts';
import { DECLARED_TYPES } from './subject.ts';

/** Where schema.org has each standard field. */
const PATHS: Record<string, string[]> = {
  name: ['name'],
  title: ['title', 'headline', 'name'],
  price: ['offers.price'],
  currency: ['offers.priceCurrency'],
  sku: ['sku'],
  brand: ['brand'],
  author: ['author'],
  company: ['hiringOrganization'],
  location: ['jobLocation.address.addressLocality', 'jobLocation', 'location'],
  date: ['datePosted', 'datePublished'],
  start: ['startDate'],
  end: ['endDate'],
};

/** The things of a kind that a list's page declares, with the standard fields that tell its columns apart. */
export function declaredThings(dom: Dom, kind: Kind): JsonObject[] {
  const things = declaredIn(dom).entities.filter(({ types }) => types.some((type) => DECLARED_TYPES[kind].test(type)));
  return things.map(({ fields }) =>
    Object.fromEntries(
      Object.entries(PATHS).map(([name, paths]) => {
        const [text = ''] = paths.flatMap((path) => textsAt(fields, ...path.split('.')));
        const value =
          name === 'price' ? statedAmount(text) : /^(?:date|start|end)$/.test(name) ? dateWithin(text) : text;
        return [name, value || null];
      }),
    ),
  );
}
