import { DENIAL, IN_STOCK, LATER, OUT_OF_STOCK, PRE_ORDER, STOCK_LEAD } from '../../model/words/vocabulary.ts';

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

/** Words around "in stock" can deny it or put it off, so it counts only with none before it, or with a count. */
function stockIn(text: string): string | undefined {
  const found = IN_STOCK.exec(text);
  if (!found) return undefined;
  const before = text
    .slice(0, found.index)
    .replace(/^.*[:|,.!–—]|^\P{L}*?(?=[\p{L}\d]|$)/su, '')
    .trim();
  const after = text.slice(found.index + found[0].length).replace(/^[\s:(]+/, '');
  if ([...before.split(' '), after.replace(/[).]$/, '')].some((word) => word === '0' || DENIAL.test(word)))
    return 'OutOfStock';
  return STOCK_LEAD.test(before) && !LATER.test(after) ? 'InStock' : undefined;
}

/** schema.org's word for one of its addresses, for a page's words, or for a flag or a count in data. */
export function availabilityOf(value: string): string | undefined {
  const text = value.trim().toLowerCase().replaceAll('_', ' ');
  const isWords = /^\p{L}+ \p{L}+$/u.test(value.trim());
  const named = !isWords && STATES.find((state) => state.toLowerCase() === text.replace(/^\S*[/:](?=\S)|[ -]/g, ''));
  if (named) return named;
  if (OUT_OF_STOCK.test(text) || /^(?:false|0+|oos)$/.test(text)) return 'OutOfStock';
  return PRE_ORDER.test(text) ? 'PreOrder' : /^(?:true|\d+)$/.test(text) ? 'InStock' : stockIn(text);
}
