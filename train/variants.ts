// Changes to a real page that leave its answer known. Each is another page to learn from.

import { type ChildNode, Element, type ParentNode, Text } from 'domhandler';
import { type Dom, type DomNode, isolate, readText, within } from '../src/extract/formats/dom.ts';

/** A page, and its rows by the nodes that they were made from. */
export interface Variant {
  dom: Dom;
  rows: DomNode[];
}

/** `others` may be taken for rows or left. */
export function withFewRows(dom: Dom, rows: DomNode[], others: DomNode[], count: number): Variant {
  const kept = rows.slice(0, count);
  const dropped = others.filter((row) => !kept.some((one) => one.contains(row) || row.contains(one)));
  return { dom: isolate(dom.root.children, dropped), rows: kept };
}

/** Some rows lack a small part, as a product may lack its picture or its rating; or most parts, as a stub does. */
export function withSparseRows(dom: Dom, rows: DomNode[], seed: number): Variant {
  const sparse = [0, seed % rows.length, rows.length - 1].slice(seed % 2, 2 + (seed % 2));
  const isStub = seed % 3 > 0;
  const dropped = sparse.flatMap((at) => {
    const row = rows[at] as DomNode;
    const titles = within(dom, row).filter(({ nodeName }) => /^(?:a|h\d)$/.test(nodeName));
    const parts = within(dom, row).filter(
      (part) =>
        !/^(?:#|t[dh]$)/.test(part.nodeName) &&
        (part.end - part.order) * 3 < row.end - row.order &&
        !titles.some((title) => part.contains(title) || title.contains(part)),
    );
    return parts.filter((_, place) => (place + seed) % 4 === 0 || (isStub && at === sparse[1]));
  });
  return { dom: isolate(dom.root.children, dropped), rows };
}

/** Many tables have a header that no tag marks as one. */
export function withPlainHeader(dom: Dom, rows: DomNode[], seed: number): Variant {
  const table = rows[0]?.closest(({ nodeName }) => nodeName === 'table') as DomNode;
  const header = within(dom, table).findLast(({ nodeName, end }) => nodeName === 'tr' && end < (rows[0]?.order ?? 0));
  if (!header) return { dom, rows };
  const cells = header.children.map((cell) => {
    const words = new Text(readText(dom, cell));
    return new Element('td', {}, [seed % 2 ? new Element('strong', {}, [words]) : words]);
  });
  const parent = rows[0]?.parentNode?.source as ParentNode;
  const at = parent.children.indexOf(rows[0]?.source as ChildNode);
  parent.children.splice(at, 0, new Element('tr', {}, cells));
  const changed = isolate(dom.root.children, [header]);
  parent.children.splice(at, 1);
  return { dom: changed, rows };
}

/** The rest change the markup itself, so they come last. */
export function inWrappers(dom: Dom, rows: DomNode[], seed: number): Variant {
  const parent = rows[0]?.parentNode?.source as ParentNode;
  const indexOf = (row: DomNode | undefined): number => parent.children.indexOf(row?.source as ChildNode);
  const third = Math.ceil(rows.length / 3);
  const starts = (seed % 3 === 0 ? [1] : [0, third, third * 2 - (seed % 2)]).map((at) => indexOf(rows[at]));
  const end = indexOf(rows.at(-1)) + 1;
  const wrappers = starts.map((start, at) => {
    const heading = seed % 3 === 1 ? [new Element('h3', {}, [new Text(`${['May', 'Others', 'Part C'][at]}`)])] : [];
    return new Element('div', {}, [...heading, ...parent.children.slice(start, starts[at + 1] ?? end)]);
  });
  parent.children.splice(starts[0] as number, end - (starts[0] as number), ...wrappers);
  return { dom: isolate(dom.root.children), rows };
}

/** A copy of a row, which the site marks as an advert; or a slot for one, with a row's class and nothing of a row in it. */
export function withAdvert(dom: Dom, rows: DomNode[], seed: number): Variant {
  const { source, parentNode } = rows[seed % rows.length] as DomNode;
  const [advert, parent] = [(source as Element).cloneNode(true), parentNode?.source as ParentNode];
  if (seed % 3 === 0) advert.children = [new Text('Advertisement')];
  else advert.attribs.class = `${advert.attribs.class ?? ''} ${seed % 2 ? 'ad' : 'sponsored'}`;
  parent.children.splice(parent.children.indexOf(source as ChildNode), 0, advert);
  return { dom: isolate(dom.root.children), rows };
}

/** Nearly every real list has numbers, and a list of names is a list too. */
export function withoutNumbers(dom: Dom, rows: DomNode[]): Variant {
  for (const { source } of dom.nodes)
    if (source instanceof Text)
      source.data = source.data.replace(/\d/g, (digit) => 'aeiousnrtl'[Number(digit)] as string);
  return { dom: isolate(dom.root.children), rows };
}

export function withoutClasses(dom: Dom, rows: DomNode[]): Variant {
  for (const { source } of dom.nodes)
    if (source instanceof Element) source.attribs = { ...source.attribs, class: '', id: '' };
  return { dom: isolate(dom.root.children), rows };
}
