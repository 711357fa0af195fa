import { onDemand } from '../../model/on-demand.ts';
import { htmlOf } from '../selectors/node-values.ts';
import { absolute, type DomNode } from './dom.ts';

type Turndown = typeof import('turndown');
const turndown = onDemand<Turndown>('turndown');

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
  const cellsOf = (row: Node): number =>
    Array.from(row.childNodes).filter(({ nodeName }) => /^T[DH]$/.test(nodeName)).length;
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
    .addRule('cell', {
      filter: ['td', 'th'],
      replacement: (text) =>
        ` ${text
          .trim()
          .replaceAll('|', '\\|')
          .replace(/\s*\n\s*/g, ' ')} |`,
    })
    .addRule('row', {
      filter: 'tr',
      replacement: (text, row) =>
        `|${text}\n${row.closest('table')?.querySelector('tr') === row ? `|${' --- |'.repeat(cellsOf(row))}\n` : ''}`,
    })
    .addRule('rows', { filter: ['thead', 'tbody', 'tfoot'], replacement: (text) => `${text}\n` })
    .turndown(htmlOf(node.parentNode ? [node] : node.children));
}
