// A shop's front page and a tree of categories only point to the records, which a crawl would reach.

import { CATEGORY_PATH } from '../../model/words/request-names.ts';
import { STAND_INS } from '../../model/words/vocabulary.ts';
import { linksIn } from '../controls/links.ts';
import { type DomNode, within } from '../formats/dom.ts';
import { shareOf, valueTypeOf } from '../lists/fields/value-types.ts';
import { linkIn } from '../lists/likeness.ts';
import type { PageText } from '../page-text.ts';

const LEAST_CATEGORIES = 3;
const COUNT = /\(\d[\d,.]*\)$|^\d[\d,.]* (?:items|products|articles|artikel|produ\p{L}+)$/u;

const leadsToCategory = (url: string | undefined): boolean =>
  CATEGORY_PATH.test(url?.replace(/^\w+:\/\/[^/]+/, '') ?? '');

export const offersCategories = ({ dom }: PageText): boolean =>
  new Set(linksIn(dom).filter(leadsToCategory)).size >= LEAST_CATEGORIES;

/** What a page with no pager is, if its list is not what a person is after. */
export function signpostKind(text: PageText, items: DomNode[]): 'front' | 'tree' | undefined {
  const sample = items.slice(0, 200);
  const says = (item: DomNode, test: (words: string) => boolean): boolean =>
    text.piecesIn(item).some((piece) => test(piece.text));
  if (shareOf(sample, linkIn) < 0.8) return undefined;
  if (shareOf(sample, (item) => says(item, (words) => valueTypeOf(words) === 'price')) > 0.5) {
    const isRoot = /^\w+:\/\/[^/]+\/(?:[a-z]{2}(?:[-_][a-z]{2})?\/?)?(?:index\.\w+)?$/i.test(text.dom.url);
    const isSelection = text.piecesBefore(items[0] as DomNode, 3).some((piece) => STAND_INS.test(piece.text));
    return isRoot && (isSelection || offersCategories(text)) ? 'front' : undefined;
  }
  const isBranch = (item: DomNode): boolean =>
    leadsToCategory(linkIn(item)) ||
    (text.countIn(item) <= 3 &&
      says(item, (words) => COUNT.test(words)) &&
      !within(item.dom, item).some(({ nodeName }) => nodeName === 'time'));
  const isDated = shareOf(sample, (item) => says(item, (words) => valueTypeOf(words) === 'date')) > 0.5;
  return !isDated && shareOf(sample, isBranch) >= 0.7 ? 'tree' : undefined;
}

/** A glob for the pages that these items lead to. */
export function globOf(items: DomNode[]): string | undefined {
  const folders = items.map(
    (item) => /^\w+:\/\/[^/]+(\/.+\/)[^/]+\/?$/.exec(linkIn(item)?.replace(/[?#].*/, '') ?? '')?.[1],
  );
  return folders[0] && folders.every((folder) => folder === folders[0]) ? `${folders[0]}*` : undefined;
}
