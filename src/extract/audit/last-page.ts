// What a list's last page shows of further ones. It takes every link as it is, so it sees what the finder of pagers passed over.

import { type Doubt, doubt } from '../../model/evidence.ts';
import { controlsOf } from '../controls/controls.ts';
import { gapTo, isOfLaterSection, NEAR } from '../controls/near.ts';
import { onlyTurnsPage } from '../controls/pager-links.ts';
import type { DomNode } from '../formats/dom.ts';
import { linkFormOf } from '../lists/likeness.ts';
import { statedPages } from '../lists/stated-total.ts';
import type { PageText } from '../page-text.ts';

/** Why the page on which no way on was found may not be the last. `count` pages have been read, at the addresses `read`. */
export function signOfLaterPages(
  text: PageText,
  items: DomNode[],
  count: number,
  read = new Set<string>(),
): Doubt | undefined {
  const pages = statedPages(text, items) ?? 0;
  if (pages > count)
    return doubt('more', `the page says that there are ${pages} pages, and Dowser cannot reach the rest`);
  // `/p/2` is no page number where it leads to a record, as the like links of the other rows do.
  const isRecords = (node: DomNode): boolean => {
    const own = items.find((item) => item.contains(node));
    const form = own && linkFormOf(own);
    return form === linkFormOf(node) && items.filter((item) => linkFormOf(item) === form).length * 2 > items.length;
  };
  const isBeside = (node: DomNode): boolean =>
    /\d/.test(node.attribs.href ?? '') && gapTo(text, items, node).gap <= NEAR;
  const link = controlsOf(text.dom, isBeside).find(
    (control) =>
      !control.disabled &&
      !read.has(control.url?.split('#')[0] ?? '') &&
      onlyTurnsPage(text.dom.url, control.url, items.length) &&
      !isOfLaterSection(text, items, control) &&
      !isRecords(control.node),
  );
  return link && items.length > 0
    ? doubt('more', `the page links to another, ${link.url}, and Dowser cannot reach it; name its pager with --next`)
    : undefined;
}
