import { IN_STOCK, OUT_OF_STOCK, PRE_ORDER } from '../../model/words/vocabulary.ts';

const STATES = [
  'InStock',
  'OutOfStock',
  'SoldOut',
  'PreOrder',
  'PreSale',
  'BackOrder',
  'Discontinued',
  'LimitedAvailability',
  'OnlineOnly',
  'InStoreOnly',
  'MadeToOrder',
  'Reserved',
];

/** schema.org's word for one of its addresses, for a page's words, or for a flag or a count in data. */
export function availabilityOf(value: string): string | undefined {
  const text = value.trim().toLowerCase();
  const named = STATES.find((state) => state.toLowerCase() === text.replace(/^\S*\/|[_-]/g, ''));
  if (named) return named;
  if (OUT_OF_STOCK.test(text) || /^(?:false|0|oos)$/.test(text)) return 'OutOfStock';
  return PRE_ORDER.test(text) ? 'PreOrder' : IN_STOCK.test(text) || /^(?:true|\d+)$/.test(text) ? 'InStock' : undefined;
}
