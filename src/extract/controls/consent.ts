import { CONSENT, OFFER, REFUSAL } from '../../model/words/vocabulary.ts';
import { type Dom, type DomNode, readText } from '../formats/dom.ts';
import { controlsOf } from './controls.ts';

const MOST_TEXT = 6000;

/** The notices about cookies that lie over a page. */
export function consentOverlays(dom: Dom): DomNode[] {
  const overlays: DomNode[] = [];
  for (const node of dom.nodes) {
    const floats =
      node.layout.includes('fixed') || node.nodeName === 'dialog' || /dialog/.test(node.attribs.role ?? '');
    if (!floats || node.hidden || /^(?:html|body|main)$/.test(node.nodeName) || overlays.at(-1)?.contains(node))
      continue;
    // A whole app may be fixed to the window, with a link to its privacy page somewhere in it.
    const text = node.end - node.order < 400 ? readText(dom, node) : '';
    const isNotice =
      text.split('\n').some((line) => CONSENT.test(line) && line.length > 12) ||
      CONSENT.test(`${node.attribs.id} ${node.attribs.class}`);
    if (isNotice && text.length < MOST_TEXT && text.split('\n').length <= 30) overlays.push(node);
  }
  return overlays;
}

/** The control that refuses a notice, and does nothing else. */
export function refusalIn(overlay: DomNode): DomNode | undefined {
  return controlsOf(overlay.dom, (node) => overlay.contains(node)).find(
    ({ label, spoken }) => REFUSAL.test(label || spoken) && !OFFER.test(label || spoken),
  )?.node;
}
