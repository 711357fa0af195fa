import type { HttpResponse } from '../../model/observation.ts';
import { canonicalUrl } from '../../model/urls.ts';
import { type Dom, type DomNode, within } from '../formats/dom.ts';

/** Whether a page's robots meta tags or X-Robots-Tag header ask Dowser not to follow its links. */
export function saysNofollow(dom: Dom, { headers }: Pick<HttpResponse, 'headers'>): boolean {
  const tags = dom.nodes.filter(
    ({ nodeName, attribs }) => nodeName === 'meta' && /^(?:robots|dowser)$/i.test(attribs.name ?? ''),
  );
  // In the header, a robot's name holds for all that follows it.
  const header = (headers['x-robots-tag'] ?? '')
    .split(/(?=\b(?!max-|unavailable_after)(?<![\w-])[\w-]+:)/)
    .filter((part) => !/^(?!dowser:|max-|unavailable)[\w-]+:/i.test(part));
  const words = [...tags.map(({ attribs }) => attribs.content ?? ''), ...header]
    .join()
    .replace(/[\w-]+: ?none/gi, (text) => (/^dowser/i.test(text) ? text : ''));
  return /\b(?:nofollow|none)\b/i.test(words);
}

/** The pages that a document, or some parts of it, link to, but for links marked nofollow. */
export function linksIn(dom: Dom, parts?: DomNode[]): string[] {
  const nodes = parts?.flatMap((part) => [part, ...within(dom, part)]) ?? dom.nodes;
  const links = nodes.flatMap(({ nodeName, attribs: { href, rel = '' } }) => {
    const isLink = /^(?:a|area)$/.test(nodeName) || (nodeName === 'link' && /\b(?:next|prev)\b/i.test(rel));
    return (isLink && href !== undefined && !/\bnofollow\b/i.test(rel) && canonicalUrl(href, dom.base)) || [];
  });
  return [...new Set(links)];
}

/** The address that a page names as its own. */
export function canonicalOf(dom: Dom): string | undefined {
  const href = dom.nodes.find(
    ({ nodeName, attribs }) => nodeName === 'link' && /\bcanonical\b/i.test(attribs.rel ?? ''),
  )?.attribs.href;
  return href ? canonicalUrl(href, dom.base) : undefined;
}

/** Whether a browser could make something else of a page than its HTML says. */
export function runsScripts({ nodes }: Dom): boolean {
  return nodes.some(
    ({ nodeName, attribs }) =>
      (nodeName === 'script' && !/json|template|importmap/i.test(attribs.type ?? '')) ||
      /^i?frame$/.test(nodeName) ||
      'onload' in attribs ||
      /^refresh$/i.test(attribs['http-equiv'] ?? ''),
  );
}
