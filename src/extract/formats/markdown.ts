import { onDemand } from '../../model/on-demand.ts';
import { most } from '../../model/statistics.ts';
import { childNodesOf } from '../selectors/node-values.ts';
import { ATTRIBUTE, absolute, type DomNode, ELEMENT, parseHtml, TEXT } from './dom.ts';
import { formulasIn } from './formulas.ts';
import { linesOf } from './table-lines.ts';

type Turndown = typeof import('turndown');
const turndown = onDemand<Turndown>('turndown');

/** Markdown has no spans, so a cell is repeated in each place that it covers. */
function tableOf(html: string, base: string): string {
  const table = parseHtml(html, base, true).nodes.find(({ nodeName }) => nodeName === 'table') as DomNode;
  const textOf = (cell: DomNode | undefined): string =>
    cell
      ? markdownOf(cell)
          .replaceAll('|', '\\|')
          .replace(/\s*\n\s*/g, ' ')
      : '';
  const lines = linesOf(table).filter(({ cells }) => cells.length > 0);
  const width = most(lines.map(({ cells }) => cells.length));
  const [header, ...rows] = lines.map(
    ({ cells }) => `|${Array.from({ length: width }, (_, at) => ` ${textOf(cells[at])} |`).join('')}`,
  );
  const caption = textOf(table.children.find(({ nodeName }) => nodeName === 'caption'));
  return `\n\n${caption}\n\n${header ? [header, `|${' --- |'.repeat(width)}`, ...rows].join('\n') : ''}\n\n`;
}

const escaped = (text: string): string => text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);

/** From our own tree, since an article's lacks some of what its page has. */
function markupOf(node: DomNode): string {
  const tex = formulasIn(node.dom).get(node);
  if (tex) return `<tex>$${escaped(tex)}$</tex>`;
  if (node.nodeType === TEXT) return escaped(node.nodeValue ?? '');
  if (node.nodeType === ATTRIBUTE) return node.nodeValue ?? '';
  const content = childNodesOf(node).map(markupOf).join('');
  if (node.nodeType !== ELEMENT) return content;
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
    .addRule('table', { filter: 'table', replacement: (_, table) => tableOf(table.outerHTML, node.dom.base) })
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
