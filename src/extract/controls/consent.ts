import { type Dom, type DomNode, readText } from '../formats/dom.ts';

const CONSENT =
  /cookie|consent|gdpr|privacy|tracking|datenschutz|einwillig|confidentialit|privacidad|zgod|samtycke|evästee|куки|согласи|クッキー|쿠키/i;
const MOST_TEXT = 6000;

/** Labels that get past a consent notice without consenting. */
export const REFUSAL =
  /reject|declin|deny|refus|disagree|do not (?:accept|agree)|no,? thanks|(?:necessary|essential|required)(?: cookies)? only|only (?:\w+ )?(?:necessary|essential|required)|without (?:accept|agree|consent)|ablehnen|nur (?:\w+ )?(?:notwendig|erforderlich|essen)|sans accepter|rechaz|rejeit|recus|rifiut|solo (?:\w+ )?neces|weiger|alleen noodzakelijk|avvisa|avvis|afvis|neka|endast nödvändig|hylkää|odrzu|odmítn|reddet|отклон|отказ|拒否|拒绝|拒絕|거부/i;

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
