import { STATE_CLASS } from '../../model/words/markup-names.ts';
import { type Dom, type DomNode, ELEMENT, isHeading, within } from '../formats/dom.ts';
import { quoted, selectNodes } from '../selectors/xpath.ts';
import { outermost } from './likeness.ts';

/** Whether a name was given by a person. One that a bundler made changes with each deploy. */
export function isMeaningful(name: string): boolean {
  return /^[a-z]{2,}(?:[-_]{1,2}[a-z]{2,}|[A-Z][a-z]{2,})*$/i.test(name) && !/^(?:css|sc|jsx|ng)-/.test(name);
}

export function classTest(name: string): string {
  return `[has-class(${quoted(name)})]`;
}

export function tagOf(node: DomNode): string {
  return /^[a-z][\w-]*$/.test(node.nodeName) && !node.namespaceURI
    ? node.nodeName
    : `*[name()=${quoted(node.nodeName)}]`;
}

/** The best mark that all these elements share, as a predicate. */
export function sharedMark(nodes: DomNode[]): string {
  const [first] = nodes as [DomNode];
  for (const name of ['id', 'itemtype', 'data-testid']) {
    const value = first.attribs[name];
    const isSteady = value && (name !== 'id' || isMeaningful(value));
    if (isSteady && nodes.every((node) => node.attribs[name] === value)) return `[@${name}=${quoted(value)}]`;
  }
  const shared = first.classes.filter(
    (name) => !STATE_CLASS.test(name) && nodes.every((node) => node.classes.includes(name)),
  );
  const name = shared.find(isMeaningful) ?? shared[0];
  return name ? classTest(name) : '';
}

/** Predicates that could tell the items from their neighbours, those that assume least first. */
function refinements(items: DomNode[]): string[] {
  const [first] = items as [DomNode];
  const ours = new Set(items.flatMap((item) => item.classes));
  const neighbours = [...new Set(items.map(({ parentNode }) => parentNode as DomNode))].flatMap(
    ({ children }) => children,
  );
  const foreign = [
    ...new Set(neighbours.filter(({ nodeName }) => nodeName === first.nodeName).flatMap((node) => node.classes)),
  ].filter((name) => !ours.has(name) && !/\d/.test(name));
  const classes = first.classes.filter((name) => items.every((item) => item.classes.includes(name)));
  const parts = [...new Set(first.children.map(tagOf))].filter((tag) =>
    items.every((item) => item.children.some((child) => tagOf(child) === tag)),
  );
  const classesIn = (node: DomNode): string[] => within(node.dom, node).flatMap((one) => one.classes);
  const ourParts = new Set(items.slice(0, 60).flatMap(classesIn));
  const inner = [...new Set(neighbours.slice(0, 60).flatMap(classesIn))].filter((name) => !ourParts.has(name));
  const fewest = items.reduce((least, item) => Math.min(least, item.children.length), Infinity);
  const tests = [
    ...foreign.slice(0, 6).map((name) => `[not(has-class(${quoted(name)}))]`),
    ...classes.map(classTest),
    ...(items.every(({ attribs }) => attribs.colspan) ? ['[@colspan]'] : []),
    ...parts.map((tag) => `[${tag}]`),
    ...inner.slice(0, 4).map((name) => `[not(.//*${classTest(name)})]`),
    `[count(*) > ${Math.floor(fewest / 2)}]`,
    '[position() mod 2 = 1]',
  ];
  const own = first.nodeName === 'tr' ? '[td]' : '';
  return [own, ...tests.map((test) => own + test)];
}

/** Steps from the items' parents up to the root: each as its marks describe it, and by its position. */
function stepsUp(items: DomNode[]): { marked: string; placed: string }[] {
  const steps = [];
  for (let level = items; ; ) {
    level = [...new Set(level.map((node) => node.parentNode as DomNode))];
    const [first] = level as [DomNode];
    if (level.some((node) => node.nodeType !== ELEMENT)) return steps;
    const tag = level.every((node) => node.nodeName === first.nodeName) ? tagOf(first) : '*';
    const marked = tag + (/^(?:html|body)$/.test(tag) ? '' : sharedMark(level));
    const twins = selectNodes(marked, first.parentNode as DomNode);
    steps.push({
      marked,
      placed: level.length === 1 && twins.length > 1 ? `${marked}[${twins.indexOf(first) + 1}]` : marked,
    });
  }
}

/** The elements that an XPath selects as records: those that a person can see. */
export function shownItems(xpath: Parameters<typeof selectNodes>[0], dom: Dom): DomNode[] {
  return selectNodes(xpath, dom.root).filter((node) => !node.hidden);
}

/** A short XPath that selects these items and as little else as can be, but would also take their kin on a later page. */
export function xpathOfList(dom: Dom, all: DomNode[]): string {
  const [items, wanted] = [outermost(all), new Set(all)];
  const narrow = narrowXPath(dom, items);
  const [first] = items as [DomNode];
  const mark = sharedMark(items);
  const isExact = (xpath: string): boolean =>
    shownItems(xpath, dom).every((node) => wanted.has(node) || !node.firstChild);
  const at = narrow.lastIndexOf(`/${tagOf(first)}${mark}`);
  if (!mark || at <= 0 || first.nodeName === 'tr') return narrow;
  // A later page may put some records in a box of their own, or give the sold-out ones another class.
  const refinement = narrow.slice(at + 1 + tagOf(first).length + mark.length);
  const anywhere = `${first.closest(({ nodeName }) => nodeName === 'main') ? '//main' : ''}/${narrow.slice(at)}`;
  const heading = within(dom, first).find(isHeading)?.nodeName;
  const parts = first.children.map((child) => items.map((item) => item.children[child.place] ?? item));
  const part = parts.find(
    (nodes) => nodes.every(({ nodeName }) => nodeName === nodes[0]?.nodeName) && sharedMark(nodes),
  );
  const telling = heading ? `.//${heading}` : part && tagOf(part[0] as DomNode) + sharedMark(part);
  const alike = telling && `${narrow.slice(0, at)}/${tagOf(first)}[${telling}]${refinement}`;
  const isDistinctive = !/^\[has-class\('(?:row|col|flex|grid|item|box)'/.test(mark);
  return [isDistinctive && isExact(anywhere) ? anywhere : narrow, alike && isExact(alike) && alike]
    .filter(Boolean)
    .join(' | ');
}

/** An XPath for elements like these, wherever they stand. */
export function looseXPath(items: DomNode[]): string {
  return `//${tagOf(items[0] as DomNode)}${sharedMark(items)}`;
}

function narrowXPath(dom: Dom, items: DomNode[]): string {
  const own = tagOf(items[0] as DomNode) + sharedMark(items);
  const steps = stepsUp(items);
  // A path begins at an element that has a name, so that look-alikes elsewhere on a later page stay out.
  const anchor = Math.max(
    0,
    steps.findIndex(({ marked }) => /\[|^(?:main|table|body)$/.test(marked)),
  );
  const wanted = new Set(items);
  const lengths = steps.length ? [anchor + 1, anchor + 2, anchor + 4, steps.length] : [0];
  const paths = (['marked', 'placed'] as const).flatMap((way) =>
    lengths.map((length) =>
      steps
        .slice(0, length)
        .map((step) => step[way])
        .reverse(),
    ),
  );
  const homes = new Set(items.map(({ parentNode }) => parentNode));
  const isHiddenElsewhere = ({ parentNode }: DomNode): boolean => !homes.has(parentNode);
  const needed = items.filter(
    (item) => item.firstChild && (item.nodeName !== 'tr' || item.children.some(({ nodeName }) => nodeName === 'td')),
  ).length;
  let best = { xpath: `//${own}`, faults: Infinity };
  for (const refinement of refinements(items)) {
    for (const path of new Set(paths.map((path) => [...path, own].join('/')))) {
      const xpath = `${steps.length ? '//' : '/'}${path}${refinement}`;
      // Spacers and placeholders hold nothing, and give no record.
      const found = selectNodes(xpath, dom.root).filter(({ firstChild }) => firstChild);
      const extras = found.filter((node) => !wanted.has(node));
      const missed = needed - (found.length - extras.length);
      // What only a style sheet hides is there to be taken when the page is read with no browser.
      const faults =
        missed + extras.reduce((sum, node) => sum + (node.hidden ? Number(isHiddenElsewhere(node)) / 100 : 1), 0);
      if (faults <= 0) return xpath;
      if (faults < best.faults) best = { xpath, faults };
    }
  }
  return best.xpath;
}

/** An XPath for the same items that needs no class of a bundler's, and minds no added wrapper; undefined if none is exact. */
export function lastingXPath(dom: Dom, items: DomNode[]): string | undefined {
  const [first] = items as [DomNode];
  const lasts = (step: string): boolean =>
    [...step.matchAll(/has-class\('(.*?)'\)/g)].every(([, name]) => isMeaningful(name ?? ''));
  const mark = lasts(sharedMark(items)) ? sharedMark(items) : '';
  const anchors = stepsUp(items)
    .map(({ marked }) => (lasts(marked) ? marked : marked.replace(/\[.*/, '')))
    .filter((step) => /\[|^(?:main|table|body|[oud]l|section)$/.test(step));
  const sample = items.slice(0, 60);
  const inAll = (tags: (item: DomNode) => string[]): string[] =>
    [...new Set(tags(first))].filter((tag) => sample.every((item) => tags(item).includes(tag)));
  const parts = inAll((item) =>
    within(dom, item)
      .filter(({ nodeType }) => nodeType === ELEMENT)
      .map(tagOf),
  );
  const telling = parts.find((tag) => /^h\d$/.test(tag)) ?? parts.find((tag) => !/^(?:div|span)$/.test(tag));
  const children = inAll((item) => item.children.map(tagOf))
    .slice(0, 3)
    .map((tag) => `[${tag}]`);
  // Among nested `div`s, the item is the outermost that holds just one heading.
  const outermost = telling
    ? [`[.//${telling}]`, `[count(.//${telling}) = 1][not(parent::*[count(*[.//${telling}]) = 1])]`]
    : [];
  const tests =
    first.nodeName === 'tr'
      ? ['[td]']
      : [
          ...(mark ? [''] : []),
          ...outermost.slice(0, 1),
          children.join(''),
          ...(items.length <= 500 ? outermost.slice(1) : []),
        ];
  const choices = tests.flatMap((test) =>
    anchors.slice(0, 4).map((anchor) => `//${anchor}//${tagOf(first)}${mark}${test}`),
  );
  return choices.find((xpath) => {
    const found = shownItems(xpath, dom).filter(({ firstChild }) => firstChild);
    return found.length === items.length && found.every((node, index) => node === items[index]);
  });
}
