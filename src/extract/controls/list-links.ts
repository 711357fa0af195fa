// The controls that lead from a record's own page to all of one of its lists.

import { comparable, wordsOf } from '../../model/names.ts';
import { filled, patternsFor } from '../../model/patterns.ts';
import { canonicalUrl, partsOf } from '../../model/urls.ts';
import { tokenIn } from '../../model/words/secret-names.ts';
import { ALL_WORD } from '../../model/words/vocabulary.ts';
import { type DomNode, within } from '../formats/dom.ts';
import { isJust, mentions } from '../lists/named-lists.ts';
import type { PageText } from '../page-text.ts';
import { type Control, controlsOf } from './controls.ts';
import { ADJOINING, gapTo } from './near.ts';
import { clarity, isHarmful, mentionsMore, SAYS_MORE } from './pager-words.ts';

const lastPartOf = ({ pathname }: URL): string =>
  pathname
    .replace(/\.\w+$|\/$/, '')
    .split('/')
    .at(-1) ?? '';

/** Whether a link stands in a bar that has one to this page too, as "Overview" and "Officers" do. */
function isTab({ node }: Control): boolean {
  const { dom } = node;
  const bar = node.closest((one) => one.children.length > 1 && one !== node);
  const leadsHere = ({ attribs: { href } }: DomNode): boolean =>
    href !== undefined && !href.startsWith('#') && canonicalUrl(href, dom.base) === canonicalUrl(dom.url);
  return bar !== undefined && bar.end - bar.order < 100 && within(dom, bar).some(leadsHere);
}

/**
 * A link to a page of the list's own, below this page: "See all 23 reviews", a tab, or any link that follows the rows
 * and offers more. `items` are the rows on this page, and `count` have been read.
 */
export function linkToAll(text: PageText, name: string, items: DomNode[], count = items.length): Control | undefined {
  const here = new URL(text.dom.url);
  const own = lastPartOf(here);
  const isBelow = ({ origin, pathname, search }: URL): boolean =>
    origin === here.origin &&
    (pathname !== here.pathname || (count === 0 && here.search === '' && search !== '')) &&
    `${pathname}${search}`.split(/[/=&.?]/).includes(own);
  const saysAll = ({ label }: Control): boolean =>
    wordsOf(label)
      .split(' ')
      .some((word) => ALL_WORD.test(word));
  const byName = (link: Control): boolean =>
    mentions(link.label, name) &&
    (Number(/\d+/.exec(comparable(link.label))?.[0]) > count ||
      saysAll(link) ||
      (count === 0 && (isJust(link.label, name) || (isTab(link) && !isHarmful(link)))));
  const byPlace = (link: Control, url: URL): boolean => {
    const { gap, isAfter } = gapTo(text, items, link.node);
    const follows = isAfter && gap <= ADJOINING && !items.some((item) => item.contains(link.node));
    // A plain "More", or an address with a position in it, turns the page.
    const mayTurn =
      clarity(link) >= SAYS_MORE ||
      [lastPartOf(url), ...url.searchParams.values()].some((part) => part !== own && /\d/.test(part));
    const offers = saysAll(link) || mentionsMore(link) || wordsOf(lastPartOf(url)) === wordsOf(name);
    return follows && offers && !mayTurn && !isHarmful(link);
  };
  return controlsOf(text.dom, ({ nodeName }) => nodeName === 'a').find((link) => {
    const url = link.url && URL.parse(link.url);
    return url && isBelow(url) && !tokenIn(url.href) && (byName(link) || byPlace(link, url));
  });
}

/** How the address of a list's own page follows from its record's, as far as these pairs of them show. */
export function patternOfLinks(pairs: [record: string, link: string][]): string | undefined {
  const patterns = pairs.flatMap(([record, link]) => {
    // The host is never made of a record's id, though a number in it may equal that.
    const { origin } = new URL(link);
    const rests = patternsFor(link.slice(origin.length), [...partsOf(record)], ['', 'stem'], encodeURIComponent);
    return rests.map((rest) => origin + rest);
  });
  const fitsOf = (pattern: string): number =>
    pairs.filter(([record, link]) => filled(pattern, (at) => partsOf(record).get(at), encodeURIComponent) === link)
      .length;
  return patterns.sort((a, b) => fitsOf(b) - fitsOf(a))[0];
}

/** The tab or button that shows a list which is loaded only on demand. */
export function openerOf(text: PageText, name: string): Control | undefined {
  const isOpener = ({ url, label, form }: Control): boolean =>
    !url && !form && isJust(label.replace(/\d|^(?:show|view|see|read|load) /gi, ''), name);
  return controlsOf(text.dom, () => true).find(isOpener);
}
