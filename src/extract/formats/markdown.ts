import { groupBy } from '../../model/groups.ts';
import { asInteger } from '../../model/json.ts';
import { onDemand } from '../../model/on-demand.ts';
import { most } from '../../model/statistics.ts';
import { childNodesOf } from '../selectors/node-values.ts';
import { ATTRIBUTE, absolute, type DomNode, ELEMENT, isBlock, isShownText, TEXT, within } from './dom.ts';
import { formulasIn } from './formulas.ts';
import { linesOf } from './table-lines.ts';

type Turndown = typeof import('turndown');
const turndown = onDemand<Turndown>('turndown');

const CELL_ROLE = /^(?:(?:grid)?cell|(?:column|row)header)$/;
const PLAIN_BLOCK = /^(?:details|summary|table|caption|t(?:head|body|foot|[rdh]))$/i;

type Cells = (DomNode | undefined)[];

/** A grid may draw its pinned columns apart from the others, as rows with the same index. */
function rowsOfGrid(grid: DomNode): Cells[] | undefined {
  const nodes = within(grid.dom, grid);
  const isCell = ({ attribs }: DomNode): boolean => CELL_ROLE.test(attribs.role ?? '');
  if (!nodes.filter(isShownText).every((text) => text.closest(isCell))) return undefined;
  const rowOf = (cell: DomNode): DomNode => cell.closest(({ attribs }) => attribs.role === 'row') ?? grid;
  const placeOf = (node: DomNode, name: string): number => Number(node.attribs[name] ?? node.order);
  const rows = groupBy(nodes.filter(isCell), (cell) => placeOf(rowOf(cell), 'aria-rowindex'));
  return [...rows]
    .sort(([a], [b]) => a - b)
    .map(([, cells]) => cells.sort((a, b) => placeOf(a, 'aria-colindex') - placeOf(b, 'aria-colindex')));
}

/** The cells of a table of data. Markdown's cells hold one line, so a table that lays out a page or code is none. */
function rowsOf(node: DomNode): Cells[] | undefined {
  const isGrid = /^(?:(?:tree)?grid|table)$/.test(node.attribs.role ?? '');
  if (node.nodeName !== 'table' && !isGrid) return undefined;
  if (within(node.dom, node).some(({ nodeName }) => /^(?:table|pre|h[12])$/.test(nodeName))) return undefined;
  const rows = node.nodeName === 'table' ? linesOf(node).map(({ cells }) => cells) : rowsOfGrid(node);
  const isOneColumn = rows?.every(({ length }) => length < 2);
  return isOneColumn || node.attribs.role === 'presentation' ? undefined : rows?.filter(({ length }) => length > 0);
}

/** Markdown has no spans, so a cell is repeated in each place that it covers, unless it heads the rows below it. */
function tableOf(table: DomNode, rows: Cells[]): string {
  const textOf = (cell: DomNode | undefined): string =>
    cell
      ? markdownOf(cell)
          .replaceAll('|', '\\|')
          .replace(/\s*\n\s*/g, ' ')
      : '';
  const width = most(rows.map(({ length }) => length));
  const [header, ...body] = rows
    .map((cells, at) => (at > 0 && new Set(cells).size === 1 ? cells.slice(0, 1) : cells))
    .map((cells) => `|${Array.from({ length: width }, (_, at) => ` ${textOf(cells[at])} |`).join('')}`);
  const caption = textOf(table.children.find(({ nodeName }) => nodeName === 'caption'));
  return `${caption}\n\n${[header, `|${' --- |'.repeat(width)}`, ...body].join('\n')}`;
}

const escaped = (text: string): string => text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);

/** The element that says what a block of code is. Other preformatted text keeps its links, which a fence would lose. */
function codeIn(node: DomNode): DomNode | undefined {
  if (node.nodeName !== 'pre') return undefined;
  const parts = within(node.dom, node);
  const first = (name: string): DomNode | undefined => parts.find(({ nodeName }) => nodeName === name);
  return first('code') ?? (first('a') ? undefined : node);
}

/** A highlighter may make an element of each line. */
function linesIn(node: DomNode): string {
  const text = node.nodeType === TEXT ? (node.nodeValue ?? '') : childNodesOf(node).map(linesIn).join('');
  return isBlock(node) && !text.endsWith('\n') ? `${text}\n` : text;
}

const isCountedUp = ({ attribs, children }: DomNode): boolean =>
  !('reversed' in attribs) && !children.some((item) => 'value' in item.attribs);

/** The converter only counts up, so each item of a countdown or of tied ranks becomes a list that starts at its number. */
function numbered({ attribs, children }: DomNode): string {
  const step = 'reversed' in attribs ? -1 : 1;
  const items = children.filter(({ nodeName }) => nodeName === 'li');
  let number = (asInteger(attribs.start) ?? (step < 0 ? items.length : 1)) - step;
  const lists = children.map((item) => {
    if (item.nodeName !== 'li') return markupOf(item);
    number = asInteger(item.attribs.value) ?? number + step;
    return `<ol start="${number}">${markupOf(item)}</ol>`;
  });
  return lists.join('');
}

/** From our own tree, since an article's lacks some of what its page has. */
function markupOf(node: DomNode): string {
  const tex = formulasIn(node.dom).get(node);
  if (tex) return `<tex>$${escaped(tex)}$</tex>`;
  if (node.nodeType === TEXT) return escaped(node.nodeValue ?? '');
  if (node.nodeType === ATTRIBUTE) return node.nodeValue ?? '';
  const rows = rowsOf(node);
  if (rows) return `<table data-markdown="${escaped(tableOf(node, rows))}"></table>`;
  const code = codeIn(node);
  if (code) return `<pre><code class="${escaped(code.attribs.class ?? '')}">${escaped(linesIn(node))}</code></pre>`;
  if (node.nodeName === 'ol' && !isCountedUp(node)) return numbered(node);
  const own = childNodesOf(node).map(markupOf).join('');
  const content = node.layout.includes('struck') && !/^(?:del|s)$/.test(node.nodeName) ? `<del>${own}</del>` : own;
  if (node.nodeType !== ELEMENT) return content;
  if (PLAIN_BLOCK.test(node.nodeName)) return `<div>${content}</div>`;
  const attributes = Object.entries(node.attribs).map(([name, value]) => ` ${name}="${escaped(value)}"`);
  // A browser takes `</br>` for one more break.
  return `<${node.nodeName}${attributes.join('')}>${node.nodeName === 'br' ? '' : `${content}</${node.nodeName}>`}`;
}

/** An element's content as Markdown, with absolute links. */
export function markdownOf(node: DomNode): string {
  const service = new (turndown())({ headingStyle: 'atx', codeBlockStyle: 'fenced', bulletListMarker: '-' });
  const plain = service.escape.bind(service);
  // A site's text must not turn into a tag.
  service.escape = (text) => plain(text).replaceAll('<', '\\<');
  const target = (element: HTMLElement, ...names: string[]): string => {
    const url = absolute(names.map((name) => element.getAttribute(name)).find(Boolean) ?? '', node.dom.base);
    return /^(?:javascript|data):/i.test(url)
      ? ''
      : url.replace(/[()\s]/g, (mark) => `%${mark.charCodeAt(0).toString(16).padStart(2, '0')}`);
  };
  return service
    .remove(['script', 'style', 'noscript'])
    .addRule('link', {
      filter: 'a',
      replacement: (text, link) =>
        text.trim() && link.getAttribute('href') && target(link, 'href') ? `[${text}](${target(link, 'href')})` : text,
    })
    .addRule('image', {
      filter: 'img',
      replacement: (_, image) =>
        target(image, 'data-src', 'src') &&
        `![${service.escape(image.getAttribute('alt') ?? '')}](${target(image, 'data-src', 'src')})`,
    })
    .addRule('table', { filter: 'table', replacement: (_, table) => `\n\n${table.getAttribute('data-markdown')}\n\n` })
    .addRule('script', {
      filter: ['sup', 'sub'],
      replacement: (text, { localName }) => text && `<${localName}>${text}</${localName}>`,
    })
    .addRule('formula', {
      filter: ({ nodeName }) => nodeName === 'TEX',
      replacement: (_, { textContent }) => (textContent ?? '').replaceAll('<', '\\lt ').replaceAll('](', '] ('),
    })
    .addRule('struck', { filter: ['del', 's'], replacement: (text) => text && `~~${text}~~` })
    .turndown(markupOf(node));
}
