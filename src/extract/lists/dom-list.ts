import type { DomNode } from '../formats/dom.ts';
import type { PageText } from '../page-text.ts';
import { outermost } from './likeness.ts';
import { runsFrom } from './siblings.ts';

/** Elements that repeat one structure. */
export interface DomList {
  items: DomNode[];
  /** Each item only begins a record, which goes on in its siblings. */
  siblings?: boolean;
}

/** All the nodes of a list's records. */
export function nodesOf({ items, siblings }: DomList): DomNode[] {
  return siblings ? runsFrom(items).flat() : outermost(items);
}

export function textOfItem(text: PageText, item: DomNode): string {
  return text
    .piecesIn(item)
    .map((piece) => piece.text)
    .join(' ');
}

/** A list with the page that it is on. */
export type ShownList = DomList & { text: PageText };
