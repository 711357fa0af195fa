import { wordsOf } from '../../model/names.ts';
import { isOtherRecord } from '../../model/urls.ts';
import { absolute, type Dom, type DomNode, ELEMENT, perView, readText, within } from '../formats/dom.ts';
import { formSentBy } from './forms.ts';

/** Something on a page that can be pressed. */
export interface Control {
  node: DomNode;
  /** What it shows. */
  label: string;
  /** What it is called for those who cannot see it. */
  spoken: string;
  /** Words from its own, its icon's and its wrapper's class names and ids. */
  marks: string;
  /** Where it leads, if it is a link to another address. */
  url?: string;
  /** For a menu, the value to choose. */
  option?: string;
  disabled: boolean;
  /** The form that pressing it would send. */
  form?: DomNode;
}

const MAX_LABEL = 60;

export function isPressable({ nodeName, attribs, layout }: DomNode): boolean {
  if (nodeName === 'input') return /^(?:button|submit|image)$/i.test(attribs.type ?? '');
  const hasHandler = 'onclick' in attribs || 'hx-get' in attribs || layout.includes('pointer');
  return /^(?:a|button|summary)$/.test(nodeName) || /^(?:button|link|tab)$/.test(attribs.role ?? '') || hasHandler;
}

function isDisabled({ attribs, layout }: DomNode): boolean {
  const byClass = /(?:^|[\s_-])disabled(?:$|\s)|\binactive\b/i.test(attribs.class ?? '');
  return 'disabled' in attribs || attribs['aria-disabled'] === 'true' || layout.includes('inert') || byClass;
}

export function describeControl(node: DomNode): Control {
  const { dom } = node;
  const parts = [node, ...within(dom, node)];
  const wrapper = node.parentNode?.children.length === 1 ? [node.parentNode] : [];
  const values = (nodes: DomNode[], names: string[]): string =>
    nodes.flatMap(({ attribs }) => names.flatMap((name) => attribs[name] ?? [])).join(' ');
  const iconTitles = parts.filter((part) => part.nodeName === 'title').map((part) => readText(dom, part));
  const href = node.nodeName === 'a' ? node.attribs.href?.trim() : undefined;
  const leadsAway = href && !/^(?:#[\w-]*$|javascript:)/i.test(href);
  const markNames = ['class', 'id', 'rel', 'name', 'data-testid', 'data-icon', 'data-action', 'xlink:href', 'icon'];
  return {
    node,
    label: node.nodeName === 'input' ? (node.attribs.value ?? '') : readText(dom, node),
    spoken: [values(parts, ['aria-label']) || values([...parts, ...wrapper], ['title', 'alt']), ...iconTitles]
      .join(' ')
      .trim(),
    marks: wordsOf(values([...parts, ...wrapper], markNames)),
    url: leadsAway ? absolute(href, dom.base) : undefined,
    disabled: [node, ...wrapper].some(isDisabled),
    form: formSentBy(node),
  };
}

/** On a record's own page, a link to another record is no control of its lists. */
export const leavesRecord = ({ recordUrl }: Dom, link: string | undefined): boolean =>
  recordUrl !== undefined && link !== undefined && isOtherRecord(recordUrl, link);

/** Many checks look at a page's controls, so each is described once. */
const pressableIn = perView((dom) => {
  const all = dom.nodes.filter((node) => node.nodeType === ELEMENT && !node.hidden && isPressable(node));
  const known = new Map<DomNode, Control>();
  const controlAt = (node: DomNode): Control =>
    known.get(node) ?? (known.set(node, describeControl(node)).get(node) as Control);
  return {
    nodes: all.filter((node, index) => !(all[index + 1] && node.contains(all[index + 1] as DomNode))),
    controlAt,
  };
});

/** The page's visible controls with short labels, in document order. */
export function controlsOf(dom: Dom, isWanted: (node: DomNode) => boolean): Control[] {
  const { nodes, controlAt } = pressableIn(dom);
  return nodes
    .filter(isWanted)
    .map(controlAt)
    .filter(({ label, url }) => label.length <= MAX_LABEL && !leavesRecord(dom, url));
}
