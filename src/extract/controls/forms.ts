// The request that a control makes by sending its form, as a browser with no scripts would make it.

import { absolute, type DomNode, fold, within } from '../formats/dom.ts';
import { rawText } from '../selectors/node-values.ts';

/** How WebForms makes a link send the form round the page. */
const POSTBACK = /^\s*(?:javascript:)?\s*__doPostBack\('([^']*)',\s*'([^']*)'\)/;
const UNTYPED = /^(?:hidden|submit|button|image|number)$/i;

/** An address, and the form that is posted to it if it is not simply fetched. */
export interface NextPage {
  url: string;
  body?: string;
}

const isForm = ({ nodeName }: DomNode): boolean => nodeName === 'form';

export function formSentBy(node: DomNode): DomNode | undefined {
  const { type = 'submit', form: id } = node.attribs;
  if (!/^(?:button|input)$/.test(node.nodeName) || !/^(?:submit|image)$/i.test(type)) return undefined;
  return id === undefined ? node.closest(isForm) : (node.getElementById(id) ?? undefined);
}

/** Whether a form asks a person for something, and is not just a link in another dress. */
export const takesInput = (form: DomNode): boolean =>
  within(form.dom, form).some(
    ({ nodeName, attribs }) => nodeName === 'textarea' || (nodeName === 'input' && !UNTYPED.test(attribs.type ?? '')),
  );

export function optionsOf(menu: DomNode): { node: DomNode; value: string; label: string; isChosen: boolean }[] {
  const nodes = within(menu.dom, menu).filter(({ nodeName }) => nodeName === 'option');
  const chosen =
    nodes.find(({ layout }) => layout.includes('chosen')) ??
    nodes.findLast(({ attribs }) => 'selected' in attribs) ??
    nodes[0];
  return nodes.map((node) => {
    const label = fold(rawText(node)).trim();
    return { node, label, value: node.attribs.value ?? label, isChosen: node === chosen };
  });
}

function valuesOf(field: DomNode, pressed: DomNode): [string, string][] {
  const { name, type = '', value } = field.attribs;
  if (!name || 'disabled' in field.attribs) return [];
  if (field.nodeName === 'select')
    return optionsOf(field).flatMap((option) => (option.isChosen ? [[name, option.value]] : []));
  if (field.nodeName === 'textarea') return [[name, rawText(field)]];
  if (/^(?:checkbox|radio)$/i.test(type)) return 'checked' in field.attribs ? [[name, value ?? 'on']] : [];
  const isButton = field.nodeName === 'button' || /^(?:submit|button|image|reset|file)$/i.test(type);
  return (isButton ? field === pressed : field.nodeName === 'input') ? [[name, value ?? '']] : [];
}

/** Undefined if the control sends no form, or one that is not plain text to its own origin. */
export function submissionOf(node: DomNode): NextPage | undefined {
  const [, target, argument = ''] = POSTBACK.exec(node.attribs.onclick ?? node.attribs.href ?? '') ?? [];
  const form = target === undefined ? formSentBy(node) : node.closest(isForm);
  return form && sending(form, node, target === undefined ? {} : { __EVENTTARGET: target, __EVENTARGUMENT: argument });
}

/** What the form round a field sends as it stands. */
export function submissionWith(field: DomNode): NextPage | undefined {
  const form = field.closest(isForm);
  return form && sending(form, field, {});
}

function sending(form: DomNode, node: DomNode, extra: Record<string, string>): NextPage | undefined {
  if (/multipart|plain/.test(form.attribs.enctype ?? '')) return undefined;
  const { dom } = node;
  const fields = new URLSearchParams(within(dom, form).flatMap((field) => valuesOf(field, node)));
  for (const [name, value] of Object.entries(extra)) fields.set(name, value);
  const action = absolute(node.attribs.formaction || form.attribs.action || dom.url, dom.base);
  if (!action.startsWith(`${new URL(dom.url).origin}/`)) return undefined;
  const url = Object.assign(new URL(action), { hash: '' });
  if (/^post$/i.test(node.attribs.formmethod ?? form.attribs.method ?? '')) return { url: url.href, body: `${fields}` };
  return { url: Object.assign(url, { search: `${fields}` }).href };
}
