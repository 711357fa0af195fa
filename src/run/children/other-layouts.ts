// A record's page with no match for `--detail-rows` may have no rows, or have them in another layout.

import type { Dom, DomNode } from '../../extract/formats/dom.ts';
import { within } from '../../extract/formats/dom.ts';
import type { Doubt } from '../../model/evidence.ts';
import { doubt } from '../../model/evidence.ts';
import { groupBy } from '../../model/groups.ts';
import { counted } from '../../model/log.ts';
import type { Layout } from '../../state/ledger.ts';

const ROW = /^(?:li|tr|dt|article|section|details)$/;
const MOST_LISTS = 100;

/** Numbers in a class tell one page from another, and not one layout. */
const markOf = ({ nodeName, classes: [name] }: DomNode): string =>
  name ? `${nodeName}.${name.replace(/\d+/g, '')}` : nodeName;
const boxOf = ({ parentNode: parent }: DomNode): DomNode | undefined =>
  (parent?.nodeName === 'tbody' ? parent.parentNode : parent) ?? undefined;
const placesOf = (box: DomNode | undefined): string[] =>
  [box, box?.parentNode].flatMap((node) => (node ? markOf(node) : []));

/** `rows` are the elements that the user's selector matches. */
export function layoutOf(dom: Dom, rows: DomNode[]): Layout {
  const candidates = within(dom, dom.root).filter(
    (node) => ROW.test(node.nodeName) || (node.nodeName === 'div' && node.classes.length > 0),
  );
  const lists = [...groupBy(candidates, boxOf)].flatMap(([box, own]) =>
    [...groupBy(own, markOf)].flatMap(([mark, same]) => (same.length > 1 ? [...placesOf(box), mark].join(' ') : [])),
  );
  return { lists: [...new Set(lists)].slice(0, MOST_LISTS), places: [...new Set(rows.map(boxOf))].flatMap(placesOf) };
}

export class OtherLayouts {
  readonly #places = new Set<string>();
  /** The lists that pages with rows have too. */
  readonly #usual = new Set<string>();
  readonly #blank = new Map<string, string[]>();

  /** How many pages have no match. */
  get blank(): number {
    return this.#blank.size;
  }

  note(url: string, { lists, places }: Layout): void {
    if (places.length === 0) this.#blank.set(url, lists);
    for (const place of places) this.#places.add(place);
    for (const list of places.length > 0 ? lists : []) this.#usual.add(list);
  }

  /** Pages that have a list where the others have their rows, and of a kind that those lack. */
  doubt(selector: string): Doubt | undefined {
    const isOdd = (list: string): boolean => !this.#usual.has(list) && this.#places.has(list.split(' ')[1] as string);
    const odd = [...this.#blank].filter(([, lists]) => lists.some(isOdd));
    const [url, lists] = odd[0] ?? [];
    const [box, , row] = lists?.find(isOdd)?.split(' ') ?? [];
    return url === undefined
      ? undefined
      : doubt(
          'coverage',
          `on ${counted(odd.length, 'page')}, --detail-rows ${selector} matches nothing and another list stands in its place, such as "${box} ${row}" in ${url}; add that to the selector`,
        );
  }
}
