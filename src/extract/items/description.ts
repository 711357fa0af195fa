import { DESCRIPTION_HEADING } from '../../model/words/vocabulary.ts';
import { type DomNode, isHeading, readText } from '../formats/dom.ts';
import { sectionOf } from '../selectors/node-values.ts';
import { seenText } from '../selectors/shown-values.ts';
import { ownPieces } from './item-page.ts';
import type { Subject } from './subject.ts';

const LEAST_PARAGRAPH = 40;
/** A page with no more runs of text than this has no paragraph but its thing's. */
const SMALL_PAGE = 80;

/** What stands under the first heading with such words. */
export function sectionUnder({ dom, text }: Subject, words: RegExp): DomNode | undefined {
  const headings = dom.nodes.filter(
    (node) => isHeading(node) && text.countIn(node) > 0 && words.test(readText(dom, node)),
  );
  return headings.flatMap(sectionOf).find((section) => seenText(section) !== '');
}

function paragraphsOf({ text, dom, heading }: Subject): string | undefined {
  const pieces = ownPieces(text).filter(({ node }) => node.order > (heading?.end ?? 0));
  const blocks = new Set(
    pieces.flatMap(({ node }) => node.closest(({ nodeName }) => /^(?:p|li|div|dd|td)$/.test(nodeName)) ?? []),
  );
  const isProse = (block: DomNode): boolean =>
    /^(?:p|div)$/.test(block.nodeName) &&
    text.countIn(block) < 12 &&
    !block.children.some(({ nodeName }) => /^(?:p|div|h\d)$/.test(nodeName)) &&
    // A paragraph in a row of some list, such as a review, is that row's.
    !block.parentNode?.closest((node) => node.nodeName === 'li' && !(heading && node.contains(heading)));
  const lines = [...blocks]
    .filter(isProse)
    .map((block) => readText(dom, block))
    .filter(({ length }) => length >= LEAST_PARAGRAPH);
  return pieces.length <= SMALL_PAGE && lines.length > 0 ? lines.join('\n') : undefined;
}

/** The fuller of the description that a page shows and the one that it declares. */
export function descriptionOf(subject: Subject, declared: string[]): string | undefined {
  const marked = subject
    .marked(/\bdescription\b/, 50_000)
    .filter((node) => !node.closest(({ nodeName }) => nodeName === 'li' || nodeName === 'a'));
  const nodes = [sectionUnder(subject, DESCRIPTION_HEADING) ?? [], marked.slice(0, 3)].flat();
  const shown = nodes
    .map((node) => seenText(node))
    .map((text) => text.replace(/^[^\n]{1,30}\n/, (line) => (DESCRIPTION_HEADING.test(line) ? '' : line)));
  const [fullest] = [...shown.filter((text) => !DESCRIPTION_HEADING.test(text) || text.length > 30), ...declared].sort(
    (a, b) => b.length - a.length,
  );
  return fullest || paragraphsOf(subject) || subject.declared.meta('og:description', 'description');
}
