// The offers that a page declares for its product, and the variant that its address names.

import { isObject, isScalar, type Json, type JsonObject } from '../../model/json.ts';
import { currencyOf, statedAmount } from '../shape/money.ts';
import { textsAt, valuesAt } from './declared.ts';
import type { Subject } from './subject.ts';

export interface StatedPrice {
  amount: number;
  currency: string | undefined;
  /** `other` is a member's price, or that of a kilo. */
  kind: 'own' | 'list' | 'other';
}

const offersIn = (thing: Json): Json[] =>
  valuesAt(thing, 'offers').flatMap((offer) => [offer, ...valuesAt(offer, 'offers')]);

/** How many of an address's parameters name a variant or an offer; 0 if it is another's. */
function fitOf(thing: Json, page: URL): number {
  const values = [...page.searchParams.values()];
  const byUrl = [thing, ...offersIn(thing)]
    .flatMap((one) => textsAt(one, 'url'))
    .map((url) => {
      const own = [...(URL.parse(url, page.href)?.searchParams ?? [])];
      return own.every(([name, value]) => page.searchParams.get(name) === value) ? own.length : 0;
    });
  return Math.max(...byUrl, Number(textsAt(thing, 'sku').some((sku) => sku.length > 3 && values.includes(sku))));
}

/** `variant` is the one that the address names, or its offer. Then only its offers count. */
export function offersOf(fields: JsonObject[], { dom }: Subject): { offers: Json[]; variant: Json[] } {
  const page = URL.parse(dom.url);
  const variants = valuesAt(fields, 'hasVariant');
  const choices = [...variants, ...offersIn(fields)].map((thing) => ({ thing, fit: page ? fitOf(thing, page) : 0 }));
  const [best] = choices.sort((a, b) => b.fit - a.fit);
  if (!best?.fit) return { offers: [...offersIn([...fields, ...variants]), ...fields], variant: [] };
  return { offers: [...offersIn(best.thing), best.thing], variant: [best.thing] };
}

function kindOf(price: Json): StatedPrice['kind'] {
  if (/list|strikethrough|m?srp|regular/i.test(textsAt(price, 'priceType').join())) return 'list';
  const isOther =
    isObject(price) && ['validForMemberTier', 'referenceQuantity', 'billingDuration'].some((name) => name in price);
  return isOther ? 'other' : 'own';
}

/** Each amount with the currency of its own offer, in the order of the offers. A `currency` may be declared with no amount. */
export function statedPrices(
  offers: Json[],
  { declared, locale }: Subject,
): { prices: StatedPrice[]; currency: string | undefined } {
  const tagged = declared.meta('product:price:currency', 'og:price:currency', 'pricecurrency') ?? [];
  const ownCode = (things: Json[]): string | undefined =>
    textsAt(things, 'priceCurrency').flatMap((one) => currencyOf(one, locale) ?? [])[0];
  const anyCode = ownCode([...offers, ...valuesAt(offers, 'priceSpecification'), { priceCurrency: tagged }]);
  const codeIn = (...things: Json[]): string | undefined => ownCode(things) ?? anyCode;
  const pricesOf = (amounts: Json[], currency: string | undefined, kind: StatedPrice['kind']): StatedPrice[] =>
    amounts.flatMap((one) => (isScalar(one) && statedAmount(one)) || []).map((amount) => ({ amount, currency, kind }));
  const ofOffers = offers.flatMap((offer) => [
    ...pricesOf(valuesAt(offer, 'price'), codeIn(offer), kindOf(offer)),
    ...valuesAt(offer, 'priceSpecification').flatMap((one) =>
      pricesOf(valuesAt(one, 'price'), codeIn(one, offer), kindOf(one)),
    ),
    ...pricesOf(valuesAt(offer, 'lowPrice'), codeIn(offer), 'own'),
  ]);
  const metas = ['product:sale_price:amount', 'product:price:amount', 'og:price:amount', 'price'].flatMap((name) =>
    declared.metas(name),
  );
  return { prices: [...ofOffers, ...pricesOf(metas, codeIn({ priceCurrency: tagged }), 'own')], currency: anyCode };
}
