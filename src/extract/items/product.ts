import type { Json, JsonObject } from '../../model/json.ts';
import { isObject, isScalar } from '../../model/json.ts';
import { comparable } from '../../model/names.ts';
import { membersOf } from '../../model/path.ts';
import { FACT_LABELS, TO_CART } from '../../model/words/vocabulary.ts';
import { embeddedState } from '../embedded/state.ts';
import type { Dom } from '../formats/dom.ts';
import { type DomNode, readText, within } from '../formats/dom.ts';
import { SURROUNDINGS } from '../page-text.ts';
import { imageOf } from '../selectors/shown-values.ts';
import { availabilityOf } from '../shape/availability.ts';
import { currencyOf, decimalsOf, mayMean, statedAmount } from '../shape/money.ts';
import { textsAt, valuesAt } from './declared.ts';
import { descriptionOf } from './description.ts';
import { offersOf, type StatedPrice, statedPrices } from './offers.ts';
import { skuOf } from './product-code.ts';
import { ownPrice } from './shown-prices.ts';
import { BUYING_BOX, marksOn, type Subject } from './subject.ts';

/** The buttons that put the page's own thing in the cart. */
export function cartButtonsOf({ dom, text }: Subject): DomNode[] {
  const isButton = ({ nodeName, hidden }: DomNode): boolean => /^(?:button|a|input)$/.test(nodeName) && !hidden;
  const says = (node: DomNode): boolean =>
    TO_CART.test(node.attribs.value ?? '') ||
    (text.countIn(node) <= 4 && TO_CART.test(readText(dom, node))) ||
    /\badd ?to ?(?:cart|basket|bag)\b/.test(marksOn(node));
  return dom.nodes.filter((node) => isButton(node) && text.prominenceOf(node) > SURROUNDINGS && says(node));
}

function priceFields(subject: Subject, offers: Json[], state: JsonObject | undefined): JsonObject {
  const { prices: all, currency: declared } = statedPrices(offers, subject);
  const stated = all.filter(({ kind }) => kind === 'own');
  const { price: shown, former } = ownPrice(
    subject,
    stated.map(({ amount }) => amount),
  );
  const fitsSign = ({ currency }: Pick<StatedPrice, 'currency'>): boolean =>
    !!currency && (!shown?.sign || mayMean(shown.sign, currency));
  const same = stated.filter(({ amount }) => shown && [shown.amount, Math.round(shown.amount * 100)].includes(amount));
  // Where a currency has three decimals, "129,000" is no thousands.
  const misread = stated.find(
    ({ amount, currency = '' }) => decimalsOf(currency) === 3 && Math.round(amount * 1000) === shown?.amount,
  );
  // Scripts may draw the price, and then what the page shows is some other amount.
  const price = shown && !misread && (same.length > 0 || stated.length === 0 || shown.score >= 3.5) ? shown : undefined;
  const own = misread ?? stated[0];
  const amount =
    price?.amount ??
    own?.amount ??
    (typeof state?.price === 'string' && /\D/.test(state.price) ? statedAmount(state.price) : undefined);
  const currency = price
    ? ([...same, ...all, { currency: declared }].find(fitsSign)?.currency ?? currencyOf(price.sign, subject.locale))
    : ((own ?? all[0])?.currency ?? declared);
  const listed = all.find(
    (one) => one.kind === 'list' && amount && one.amount > amount && one.currency === (currency ?? one.currency),
  );
  return {
    price: amount ?? null,
    currency: (amount !== undefined && currency) || null,
    old_price: (price && former?.amount) ?? listed?.amount ?? null,
  };
}

/** The words near the heading that say whether the thing is to be had. */
export function stockNoteOf(subject: Subject): DomNode | undefined {
  const { text } = subject;
  // A size that is sold out stands in a list or a menu of sizes.
  const isOfVariant = (node: DomNode): boolean =>
    node.closest(
      ({ nodeName }) =>
        /^(?:li|option|label|select)$/.test(nodeName) &&
        !(subject.heading && node.closest((one) => one.nodeName === nodeName)?.contains(subject.heading)),
    ) !== undefined;
  const said = text.pieces.filter(
    (piece) =>
      piece.text.length <= 50 &&
      /\p{L}{2}/u.test(piece.text) &&
      availabilityOf(piece.text) &&
      piece.text.length > 3 &&
      !/^(?:true|false)$/.test(piece.text) &&
      !isOfVariant(piece.node) &&
      text.prominenceOf(piece.node) > SURROUNDINGS,
  );
  return subject.nearest(
    said.map(({ node }) => node),
    BUYING_BOX,
  );
}

function availability(subject: Subject, offers: Json[]): string | undefined {
  const stated = [
    ...textsAt(offers, 'availability'),
    ...['product:availability', 'og:availability'].flatMap((name) => subject.declared.metas(name)),
  ].flatMap((one) => availabilityOf(one) ?? []);
  const node = stockNoteOf(subject);
  const shown =
    availabilityOf(subject.fact(FACT_LABELS.availability) ?? '') ?? (node && availabilityOf(node.nodeValue ?? ''));
  const canBeBought = cartButtonsOf(subject).some(
    (button) => !('disabled' in button.attribs) && subject.gapTo(button) <= BUYING_BOX * 2,
  );
  // Any variant that is to be had makes the product so.
  const declaredState = stated.find((one) => one !== 'OutOfStock') ?? stated[0];
  return shown === 'OutOfStock' ? (canBeBought ? declaredState : shown) : (declaredState ?? shown);
}

function shownImages({ heading, dom, text }: Subject): string[] {
  const box = heading?.closest((node) => within(dom, node).some((one) => one.nodeName === 'img' && !one.hidden));
  const images =
    box && box.nodeName !== 'body'
      ? within(dom, box).filter(
          (node) => node.nodeName === 'img' && !node.hidden && text.prominenceOf(node) > SURROUNDINGS * 2,
        )
      : [];
  return images.slice(0, 1).flatMap((image) => imageOf(image) ?? []);
}

export function readProduct(subject: Subject): JsonObject {
  const fields = subject.fieldsOf('product');
  const { declared } = subject;
  const { offers, variant } = offersOf(fields, subject);
  const name = subject.nameAmong(textsAt(fields, 'name'));
  const state = fields.length === 0 && name ? stateRecordOf(subject.dom, name) : undefined;
  const first = (...names: string[]): string | undefined =>
    names.flatMap((one) => textsAt([...variant, ...fields, ...offers], one))[0];
  const sku = skuOf(subject, first('sku'), [
    declared.meta('product:retailer_item_id', 'sku'),
    first('productID', 'productId'),
    textsAt(state, 'sku')[0],
  ]);
  const gtin = [
    first('gtin', 'gtin13', 'gtin14', 'gtin12', 'gtin8', 'isbn'),
    subject.fact(FACT_LABELS.gtin),
    declared.meta('product:ean', 'product:upc'),
  ].map((one) => one?.replace(/[ -]/g, ''));
  const images = subject.images(valuesAt([...variant, ...fields], 'image'));
  return {
    name: name ?? null,
    ...priceFields(subject, offers, state),
    sku: sku ?? null,
    gtin: gtin.find((one) => /^(?:\d{8}|\d{12,14})$/.test(one ?? '')) ?? null,
    brand:
      first('brand', 'manufacturer') ??
      subject.fact(FACT_LABELS.brand) ??
      declared.meta('product:brand', 'og:brand') ??
      [textsAt(state, 'brand'), textsAt(state, 'vendor')].flat()[0] ??
      null,
    availability: availability(subject, offers) ?? null,
    description: descriptionOf(subject, textsAt(fields, 'description')) ?? null,
    images: images.length > 0 ? images : shownImages(subject).length > 0 ? shownImages(subject) : null,
    url: subject.url ?? null,
  };
}

const DEEPEST = 10;

/** The object in a page's scripts that has this name or title. */
export function stateRecordOf(dom: Dom, name: string): JsonObject | undefined {
  const wanted = comparable(name);
  const isNamed = (one: JsonObject): boolean =>
    [one.name, one.title].some((own) => typeof own === 'string' && comparable(own) === wanted);
  const namedIn = (value: Json, depth: number): JsonObject[] => {
    if (isScalar(value) || depth > DEEPEST) return [];
    return isObject(value) && isNamed(value)
      ? [value]
      : membersOf(value).flatMap(([, member]) => namedIn(member, depth + 1));
  };
  return namedIn(embeddedState(dom), 0).sort((a, b) => Object.keys(b).length - Object.keys(a).length)[0];
}
