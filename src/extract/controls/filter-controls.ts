import { absolute, type Dom, type DomNode, readText, within } from '../formats/dom.ts';

/** A choice that a page offers for its list: a menu, a set of boxes or a set of links. */
export interface FilterMenu {
  name: string;
  options: { value: string; label: string; node: DomNode }[];
  /** The menu, if it is one. Otherwise each option is pressed. */
  menu?: DomNode;
}

/** Two fields that bound a range. */
export interface RangeFields {
  low: DomNode;
  high: DomNode;
  of: 'numbers' | 'dates';
}

function menus(dom: Dom): FilterMenu[] {
  return dom.nodes
    .filter(({ nodeName }) => nodeName === 'select')
    .map((menu) => ({
      menu,
      name: menu.attribs.name ?? menu.attribs.id ?? '',
      options: within(dom, menu)
        .filter(({ nodeName }) => nodeName === 'option')
        .map((node) => ({ node, label: readText(dom, node), value: node.attribs.value ?? readText(dom, node) })),
    }));
}

function grouped(dom: Dom): FilterMenu[] {
  const here = new URL(dom.url);
  const groups = new Map<string, FilterMenu>();
  const add = (name: string, value: string, node: DomNode): void => {
    const choice = groups.get(`${node.nodeName} ${name}`) ?? { name, options: [] };
    if (!choice.options.some((option) => option.value === value))
      choice.options.push({ value, node, label: readText(dom, node) });
    groups.set(`${node.nodeName} ${name}`, choice);
  };
  for (const node of dom.nodes) {
    const { type = '', name = '', value, href } = node.attribs;
    if (/^(?:radio|checkbox)$/.test(type) && value) add(name, value, node);
    const target =
      node.nodeName === 'a' && href && URL.canParse(href, dom.base) ? new URL(absolute(href, dom.base)) : undefined;
    if (target?.origin !== here.origin || target.pathname !== here.pathname) continue;
    const [added, ...others] = [...target.searchParams].filter(([key, text]) => here.searchParams.get(key) !== text);
    if (added && others.length === 0) add(added[0], added[1], node);
  }
  return [...groups.values()];
}

export function filterMenusOf(dom: Dom): FilterMenu[] {
  return [...menus(dom), ...grouped(dom)]
    .map((choice) => ({ ...choice, options: choice.options.filter(({ value }) => value !== '') }))
    .filter(
      ({ name, options }) =>
        options.length >= 2 && !/page|size|limit|lang|locale|currency|theme|consent|cookie/i.test(name),
    );
}

export function rangeFieldsOf(dom: Dom): RangeFields[] {
  const fields = dom.nodes.filter(
    ({ nodeName, attribs }) =>
      nodeName === 'input' &&
      (/^(?:number|range|date)$/.test(attribs.type ?? '') || /min|max/i.test(attribs.name ?? '')),
  );
  return fields.flatMap((low, index) => {
    const high = fields[index + 1];
    const isPair = index % 2 === 0 && high && high.attribs.type === low.attribs.type;
    return isPair ? [{ low, high, of: low.attribs.type === 'date' ? 'dates' : 'numbers' }] : [];
  });
}
