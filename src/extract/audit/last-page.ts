// What a list's last page shows of further ones.

import type { Doubt } from '../../model/evidence.ts';
import { doubt } from '../../model/evidence.ts';
import type { Control } from '../controls/controls.ts';
import { isOfLaterSection } from '../controls/near.ts';
import { NUMBERS } from '../controls/page-numbers.ts';
import type { Pager } from '../controls/pager.ts';
import { findPagers } from '../controls/pager.ts';
import { staysOnList } from '../controls/pager-links.ts';
import type { DomNode } from '../formats/dom.ts';
import { statedPages } from '../lists/stated-total.ts';
import type { PageText } from '../page-text.ts';
import { countBeside, looksFull } from './list-end.ts';

const leadsOnIn = ({ dom }: PageText, { url }: Control): boolean => url !== undefined && staysOnList(dom.url, url);

/** The name of a pager whose address, if it has one, says nothing, where the page looks full or numbers its pages. */
export function unusedPagerIn(text: PageText, items: DomNode[]): string | undefined {
  const isLive = ({ sure, control, form }: Pager): boolean =>
    sure && !control.disabled && !leadsOnIn(text, control) && (form === 'numbers' || looksFull(items.length));
  return items.length > 0 ? findPagers(text, items).find(isLive)?.name : undefined;
}

/** Why the page on which no way on was found may not be the last. `count` is how many pages have been read. */
export function signOfLaterPages(text: PageText, items: DomNode[], count: number, isPaged: boolean): Doubt | undefined {
  const pages = statedPages(text, items) ?? 0;
  if (pages > count)
    return doubt('more', `the page says that there are ${pages} pages, and no way to the rest is known`);
  // Learning has followed such a pager, and found that it leaves this list as it is.
  const isForeign = (control: Control): boolean => !isPaged && isOfLaterSection(text, items, control);
  const pagers = findPagers(text, items).filter(
    ({ sure, control }) => sure && !control.disabled && !isForeign(control),
  );
  const row = pagers.find(({ name, form }) => name === NUMBERS && form === 'numbers');
  const isOn = isPaged
    ? Number(/\d+/.exec(row?.control.label ?? '')?.[0]) > count
    : pagers.some(({ control }) => leadsOnIn(text, control));
  if (isOn) return doubt('more', 'the page shows that another follows, and no way to it is known');
  if (isPaged) return undefined;
  const unused = unusedPagerIn(text, items);
  return unused === undefined
    ? countBeside({ text, items })
    : doubt('pager', `the page has a "${unused}" pager that the recipe does not use`);
}
