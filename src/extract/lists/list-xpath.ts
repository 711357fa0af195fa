import { groupBy } from '../../model/groups.ts';
import { most } from '../../model/statistics.ts';
import { STATE_CLASS } from '../../model/words/markup-names.ts';
import { type Dom, type DomNode, ELEMENT, isHeading, isShownText, within } from '../formats/dom.ts';
import { subtableOf } from '../selectors/html-table.ts';
import { normalized, rawText } from '../selectors/node-values.ts';
import { compileXPath, quoted, selectNodes } from '../selectors/xpath.ts';
import { outermost } from './likeness.ts';

/** So many elements that are no records may be left out one by one. */
const MOST_NAMED = 6;
const MOST_FAMILIES = 8;
/** Among lines of text, only a number or a date may tell a record from a heading. */
const DATED = ['\\d', '\\d\\D+\\d', '\\p{L}\\.? \\d'];

const isTable = ({ nodeName }: DomNode): boolean => nodeName === 'table';
const hasHeadings = ({ children }: DomNode): boolean =>
  children.some((row) => row.children.some(({ nodeName }) => nodeName === 'th'));

const holdsAnything = (node: DomNode): boolean =>
  [node, ...within(node.dom, node)].some((one) => isShownText(one) || /^(?:a|img)$/.test(one.nodeName));

/** Whether a name was given by a person. One that a bundler made changes with each deploy. */
export function isMeaningful(name: string): boolean {
  return /^[a-z]{2,}(?:[-_]{1,2}[a-z]{2,})*$/i.test(name) && !/^(?:css|sc|jsx|ng)-/.test(name);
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

/** The kinds of element that every item has somewhere within it. */
function marksWithin(items: DomNode[]): string[] {
  const marksIn = (item: DomNode): string[] =>
    within(item.dom, item)
      .filter(({ nodeType }) => nodeType === ELEMENT)
      .flatMap((node) => [tagOf(node), ...node.classes.slice(0, 1).map((name) => tagOf(node) + classTest(name))]);
  const each = items.slice(0, 60).map((item) => new Set(marksIn(item)));
  return [...(each[0] ?? [])].filter((mark) => each.every((marks) => marks.has(mark))).slice(0, 30);
}

/** Predicates that leave out a few others by the words that they begin with. Unlike a position, that can cost no record. */
function withoutTexts(others: DomNode[], items: DomNode[]): string | undefined {
  const texts = items.map(normalized);
  const starts = others.map((other) => {
    const text = normalized(other);
    const choices = [/^\D{6,30}/.exec(text)?.[0].trimEnd(), text.slice(0, 30).trimEnd(), text.slice(0, 80).trimEnd()];
    return choices.find((start) => start && !texts.some((own) => own.startsWith(start)));
  });
  const distinct = [...new Set(starts)];
  return distinct.length > MOST_NAMED || distinct.includes(undefined)
    ? undefined
    : distinct.map((start) => `[not(starts-with(normalize-space(), ${quoted(start as string)}))]`).join('');
}

/** Where a table holds several, the predicate for the rows under the same header as this one. */
function underOwnHeader(row: DomNode): string {
  if (subtableOf(row) === undefined) return '';
  const nearest = 'preceding-sibling::tr[th[2]][not(td)][1]';
  const [header] = selectNodes(nearest, row);
  return header ? `[${nearest}[normalize-space() = ${quoted(normalized(header))}]]` : `[not(${nearest})]`;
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
    ...(items.every((item) => item.closest(isTable)?.children.some(hasHeadings))
      ? ['[ancestor::table[1]/*/tr/th]']
      : []),
    `[count(*) <= ${most(items.map(({ children }) => children.length))}]`,
    '[position() mod 2 = 1]',
    ...marksWithin(items).map((mark) => `[.//${mark}]`),
    '[position() mod 2 = 0]',
    ...[1, 2, 0].map((rest) => `[position() mod 3 = ${rest}]`),
    ...(isLine(items) || first.nodeName === 'p' ? DATED : []).map((pattern) => `[matches(., '${pattern}')]`),
  ];
  const own = first.nodeName === 'tr' ? `[td]${underOwnHeader(first)}` : '';
  return [own, ...tests.map((test) => own + test)];
}

/** A predicate that tells a box from its twins by a word of the heading over this row. */
function byHeading(box: DomNode, twins: DomNode[], row: DomNode): string | undefined {
  const heading = row.dom.nodes.slice(0, row.order).findLast(isHeading);
  if (!heading) return undefined;
  const path = box.contains(heading) ? `.//${heading.nodeName}` : `preceding::${heading.nodeName}[1]`;
  // A count may change a word's ending.
  const tests = (rawText(heading).match(/\p{L}{2,}/gu) ?? []).map(
    (word) => `[${path}[contains(., ${quoted(word.slice(0, Math.max(4, word.length - 2)))})]]`,
  );
  return tests.find((test) =>
    twins.every((twin) => selectNodes(`self::*${test}`, twin).length === Number(twin === box)),
  );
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
    const isOneOfTwins = level.length === 1 && twins.length > 1;
    // Another record's page may lack any of the sections before this one.
    const headed = isOneOfTwins && first.dom.recordUrl && byHeading(first, twins, items[0] as DomNode);
    steps.push({ marked, placed: isOneOfTwins ? marked + (headed || `[${twins.indexOf(first) + 1}]`) : marked });
  }
}

/** The elements that an XPath selects as records: those that a person can see. */
export function shownItems(xpath: Parameters<typeof selectNodes>[0], dom: Dom): DomNode[] {
  return selectNodes(xpath, dom.root).filter((node) => !node.hidden);
}

/** A short XPath that selects these items and as little else as can be, but would also take their kin on a later page. */
export function xpathOfList(dom: Dom, all: DomNode[]): string {
  const items = outermost(all);
  const wanted = new Set(all);
  const { xpath: narrow, faults } = narrowXPath(dom, items);
  const families = faults >= 1 ? familiesOf(items) : [];
  if (families.length > 1)
    return [...new Set(families.map((family) => narrowXPath(dom, family, wanted).xpath))].join(' | ');
  const [first] = items as [DomNode];
  const mark = sharedMark(items);
  const isExact = (xpath: string): boolean =>
    shownItems(xpath, dom).every((node) => wanted.has(node) || !node.firstChild);
  const at = narrow.lastIndexOf(`/${tagOf(first)}${mark}`);
  if (!mark || at <= 0 || isLine(items) || first.nodeName === 'tr') return narrow;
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

/** Records that begin with bare text, or with elements of any kind, are the lines between breaks. */
const isLine = (items: DomNode[]): boolean => items.some(({ nodeType }) => nodeType !== ELEMENT);

function stepToLines(starts: DomNode[]): string {
  const tag = starts.at(-1)?.previousSibling?.nodeName === 'hr' ? 'hr' : 'br';
  return `node()[not(self::${tag})][not(preceding-sibling::node()[1][not(self::${tag})])]`;
}

/** Items that no one path leads to, by their tags and marks up to the root; and if those are all alike, by their parents. */
function familiesOf(items: DomNode[]): DomNode[][] {
  const pathOf = ({ nodeName, parentNode }: DomNode): string => (parentNode ? `${pathOf(parentNode)}/${nodeName}` : '');
  const keys = [
    (item: DomNode): string => (isLine(items) ? '' : item.nodeName),
    (item: DomNode): string => pathOf(isLine(items) ? (item.parentNode as DomNode) : item),
    ({ parentNode }: DomNode): string => `${parentNode?.order}`,
  ];
  const ways = keys.map((keyOf) => [...groupBy(items, keyOf).values()]);
  return ways.find(({ length }) => length > 1 && length <= MOST_FAMILIES) ?? [];
}

function pathsTo(items: DomNode[], own: string): string[] {
  const steps = stepsUp(items);
  // A path begins at an element that has a name, so that look-alikes elsewhere on a later page stay out.
  const anchor = Math.max(
    0,
    steps.findIndex(({ marked }) => /\[|^(?:main|table|body)$/.test(marked)),
  );
  const lengths = steps.length ? [anchor + 1, anchor + 2, anchor + 4, steps.length] : [0];
  const paths = (['marked', 'placed'] as const).flatMap((way) =>
    lengths.map((length) =>
      [
        ...steps
          .slice(0, length)
          .map((step) => step[way])
          .reverse(),
        own,
      ].join('/'),
    ),
  );
  return [...new Set(paths)].map((path) => (steps.length ? `//${path}` : `/${path}`));
}

/** `allowed` may be selected along with the items. */
function narrowXPath(dom: Dom, items: DomNode[], allowed = new Set(items)): { xpath: string; faults: number } {
  const own = isLine(items) ? stepToLines(items) : tagOf(items[0] as DomNode) + sharedMark(items);
  const homes = new Set(items.map(({ parentNode }) => parentNode));
  const needed = items.filter(
    (item) => item.nodeName !== 'tr' || item.children.some(({ nodeName }) => nodeName === 'td'),
  );
  // Spacers and placeholders hold nothing, and give no record.
  const isExtra = (node: DomNode): boolean => !allowed.has(node) && (node.firstChild !== null || isShownText(node));
  // What only a style sheet hides is there to be taken when the page is read with no browser.
  const costOf = (node: DomNode): number =>
    node.hidden ? Number(!homes.has(node.parentNode)) / 100 : holdsAnything(node) ? 1 : 0.001;
  const parents = new Map<string, DomNode[]>();
  let best = { xpath: `//${own}`, faults: Infinity, extras: [] as DomNode[], missed: 0 };
  const paths = pathsTo(items, own);
  for (const refinement of refinements(items)) {
    const step = compileXPath(own + refinement);
    for (const path of paths) {
      const boxes = parents.get(path) ?? [
        ...new Set(selectNodes(path, dom.root).map((node) => node.parentNode as DomNode)),
      ];
      parents.set(path, boxes);
      const found = new Set(boxes.flatMap((box) => selectNodes(step, box)));
      const extras = [...found].filter(isExtra);
      const missed = needed.filter((item) => !found.has(item)).length;
      const faults = missed * 2 + extras.reduce((sum, node) => sum + costOf(node), 0);
      if (faults <= 0) return { xpath: path + refinement, faults };
      if (faults < best.faults) best = { xpath: path + refinement, faults, extras, missed };
    }
  }
  const shown = best.extras.filter((node) => costOf(node) === 1);
  const named =
    best.missed === 0 && shown.every(({ parentNode }) => homes.has(parentNode)) && withoutTexts(shown, items);
  return named ? { xpath: best.xpath + named, faults: 0 } : best;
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
