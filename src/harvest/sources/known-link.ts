// Finding a pager takes a quarter of a page's time. One that looks as it did on the page before need not be found again.

import { absolute, type Dom, type DomNode, readText } from '../../extract/formats/dom.ts';
import { type AddressSeries, addressSeriesOf, type Position } from '../position.ts';

/** All that shows whether a link is a pager's and in working order. */
function lookOf(link: DomNode): string {
  const boxes = [link, link.parentNode, link.parentNode?.parentNode];
  const marks = boxes.map((box) => [box?.nodeName, box?.hidden, { ...box?.attribs, href: undefined }]);
  return JSON.stringify([readText(link.dom, link), marks]).replace(/\d+/g, '0');
}

function lookOfLinksTo(url: string, { nodes, base }: Dom): string {
  const leadsThere = ({ nodeName, attribs: { href } }: DomNode): boolean =>
    nodeName === 'a' && href !== undefined && url.endsWith(href.slice(-3)) && absolute(href, base) === url;
  return nodes.filter(leadsThere).map(lookOf).join();
}

export class KnownLink {
  #series: AddressSeries | undefined;
  #look = '';

  /** The next address of the series, if the page links to it just as the last one did to its own next. */
  onwardFrom({ page }: Position, dom: Dom): Position | undefined {
    const next = this.#look ? this.#series?.positionAt(page + 1) : undefined;
    return next && lookOfLinksTo(next.url as string, dom) === this.#look ? next : undefined;
  }

  /** Notes the way on that a whole search has found. */
  note(position: Position, next: Position | undefined, dom: Dom): void {
    this.#series = next && addressSeriesOf(position, next);
    this.#look = this.#series ? lookOfLinksTo(next?.url as string, dom) : '';
  }
}
