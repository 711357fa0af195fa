// Turns a labelled page into its candidates' features, and how right each of them is.

import { copyOf, type Dom, type DomNode, parseHtml } from '../src/extract/formats/dom.ts';
import { proseOf } from '../src/extract/items/own-prose.ts';
import { PAGE_FEATURES, viewOf } from '../src/extract/items/page-features.ts';
import { subjectOf } from '../src/extract/items/subject.ts';
import { nodesOf } from '../src/extract/lists/dom-list.ts';
import { chancesAmong, isList, ranked } from '../src/extract/lists/find-lists.ts';
import { candidatesIn, closedCandidatesIn } from '../src/extract/lists/list-candidates.ts';
import { LIST_FEATURES } from '../src/extract/lists/list-features.ts';
import { shownRecords } from '../src/extract/lists/neighbours.ts';
import { openPanels } from '../src/extract/lists/panels.ts';
import type { RowMeasures } from '../src/extract/lists/row-measures.ts';
import { type PageText, textOfPage } from '../src/extract/page-text.ts';
import { type Model, valuesOf } from '../src/model/network.ts';
import { least, median, most } from '../src/model/statistics.ts';
import { chanceOf } from '../src/network-sniffer/ranking/unsure.ts';
import { Judge } from './judge.ts';
import type { LabelledPage, PathLabel, ValueLabel } from './sets.ts';
import {
  inWrappers,
  type Variant,
  withAdvert,
  withFewRows,
  withoutClasses,
  withoutNumbers,
  withPlainHeader,
  withSparseRows,
} from './variants.ts';

export interface Example {
  values: Float32Array[];
  /** For each candidate, the lower of its precision and its recall. */
  agreements: number[];
  gains: number[];
}

export interface Examples {
  whole: Example;
  changed: Example[];
  none?: Example;
}

/** A page with its likeliest list. */
export interface PageExample {
  values: number[];
  /** The list's place among the candidates, and its chance if the page is about any list. */
  best: number;
  chance: number;
  isList: boolean;
}

export const PAGE_NAMES = Object.keys(PAGE_FEATURES);
export const LIST_NAMES = Object.keys(LIST_FEATURES);
export const WHOLE = 0.95;
/** The gain of rows that are nearly the right ones. */
const NEARLY = 0.05;
/** A page whose best candidate agrees less than this teaches nothing. */
const LEAST_USEFUL = 0.85;

export function candidatesOf(dom: Dom): { text: PageText; all: RowMeasures[] } {
  const text = textOfPage(dom);
  return { text, all: [...candidatesIn(text), ...closedCandidatesIn(text)] };
}

/** Labels name a value or two of each row, so of the candidates that hold them, the one with the fullest rows is meant. */
function byValues(all: RowMeasures[], label: ValueLabel): Omit<Example, 'values'> {
  const judges = new Map(
    [...new Set(all.map(({ outline }) => outline))].map((one) => [one, new Judge(one.text.dom, label)]),
  );
  const judged = all.map((rows) => {
    const { spans } = rows.set;
    const isNear = spans.length * 2 >= label.rows.length && rows.total('chars') + rows.total('links') > 0;
    const { precision = 0, recall = 0, values = 0 } = (isNear && judges.get(rows.outline)?.agreementOf(spans)) || {};
    const { siblings, items } = rows.set;
    const oddness =
      Number(siblings ?? false) +
      Number(rows.closed > 0) +
      Number(items.some(({ nodeName }) => nodeName !== items[0]?.nodeName));
    return { agreement: Math.min(precision, recall), values, atoms: median(rows.each('atoms')), oddness };
  });
  const best = most(judged.map(({ agreement }) => agreement));
  const near = judged.filter(({ agreement }) => best >= LEAST_USEFUL && agreement >= Math.min(best, WHOLE));
  const apt = near.filter(({ values }) => values >= most(near.map((one) => one.values)) - 0.05);
  const full = apt.filter(({ atoms }) => atoms >= most(apt.map((one) => one.atoms)) * 0.75);
  const plain = full.filter(({ oddness }) => oddness === least(full.map((one) => one.oddness)));
  const fullest = most(plain.map(({ atoms }) => atoms));
  const top = most(plain.filter(({ atoms }) => atoms === fullest).map(({ agreement }) => agreement));
  return {
    agreements: judged.map(({ agreement }) => agreement),
    gains: judged.map((one) =>
      plain.includes(one)
        ? one.agreement === top && one.atoms === fullest
          ? 1
          : 0.25
        : near.includes(one)
          ? NEARLY
          : 0,
    ),
  };
}

/** A row is known by the texts and pictures that it begins and ends with. */
function byNodes(all: RowMeasures[], rows: DomNode[][]): Omit<Example, 'values'> {
  const isAtom = ({ hidden, nodeName, nodeValue }: DomNode): boolean =>
    !hidden && (nodeName === 'img' || (nodeName === '#text' && /\S/.test(nodeValue ?? '')));
  const endsOf = (nodes: DomNode[], from: number, to: number): unknown[] => {
    const atoms = nodes.slice(from, to + 1).filter(isAtom);
    return [atoms[0]?.source, atoms.at(-1)?.source];
  };
  const due = new Map(
    rows.map((row) => endsOf(row[0]?.dom.nodes ?? [], row[0]?.order ?? 0, row.at(-1)?.end ?? 0) as [unknown, unknown]),
  );
  const agreements = all.map(({ set: { spans }, outline }) => {
    if (spans.length * 2 < rows.length || spans.length > rows.length * 2) return 0;
    const ends = spans.map(({ from, to }) => endsOf(outline.text.dom.nodes, from, to));
    return ends.filter(([first, last]) => due.get(first) === last).length / Math.max(spans.length, due.size);
  });
  const best = most(agreements);
  return { agreements, gains: agreements.map((one) => Number(one === best && best >= LEAST_USEFUL)) };
}

const runsOf = (items: DomNode[], siblings: boolean | undefined): DomNode[][] => {
  const nodes = nodesOf({ items, siblings });
  return items.map((item, at) =>
    siblings ? nodes.slice(nodes.indexOf(item), items[at + 1] && nodes.indexOf(items[at + 1] as DomNode)) : [item],
  );
};

function rowsAt(dom: Dom, { xpath, siblings, neighbours = true, panels }: PathLabel): DomNode[][] {
  const opened = panels ? copyOf(dom) : dom;
  if (panels) openPanels(opened);
  return runsOf(shownRecords({ xpath, siblings, neighbours }, opened), siblings);
}

const exampleOf = (all: RowMeasures[], judged: Omit<Example, 'values'>): Example => ({
  ...judged,
  values: all.map((rows) => Float32Array.from(valuesOf(LIST_NAMES, LIST_FEATURES, rows))),
});

const withNoList = (all: RowMeasures[]): Example =>
  exampleOf(all, { agreements: all.map(() => 0), gains: all.map(() => 0) });

function exampleOfVariant({ dom, rows }: Variant): Example {
  const { all } = candidatesOf(dom);
  const sources = new Set(rows.map(({ source }) => source));
  const own = dom.nodes.filter(({ source }) => sources.has(source));
  return own.length > 0
    ? exampleOf(
        all,
        byNodes(
          all,
          own.map((row) => [row]),
        ),
      )
    : withNoList(all);
}

/** The same page with only a few of its rows, with none, and with other markup. */
function variantsOf(dom: Dom, all: RowMeasures[], { gains, agreements }: Example): Omit<Examples, 'whole'> {
  const { items: rows, siblings } = all[gains.indexOf(1)]?.set ?? {};
  if (!rows || siblings || rows[0]?.dom !== dom) return { changed: [] };
  const others = all.flatMap(({ set }, at) => ((agreements[at] ?? 0) >= WHOLE && !set.siblings ? set.items : []));
  const seed = dom.nodes.length;
  const mayWrap =
    rows.length >= 6 && !/^t[rd]$/.test(rows[0].nodeName) && new Set(rows.map((row) => row.parentNode)).size === 1;
  const none = exampleOfVariant(withFewRows(dom, rows, others, 0));
  const few = rows.length > 5 ? [exampleOfVariant(withFewRows(dom, rows, others, 2 + (seed % 4)))] : [];
  const sparse = rows.length > 3 ? [exampleOfVariant(withSparseRows(dom, rows, seed >> 1))] : [];
  const headed = rows[0].nodeName === 'tr' ? [exampleOfVariant(withPlainHeader(dom, rows, seed))] : [];
  const changes = [
    withoutClasses,
    withoutNumbers,
    withAdvert,
    ...(mayWrap ? [inWrappers, inWrappers, inWrappers] : []),
  ];
  const last = (changes[(seed >> 2) % changes.length] as typeof inWrappers)(dom, rows, seed);
  return { none, changed: [...few, ...sparse, ...headed, exampleOfVariant(last)] };
}

/** A page about one thing may have real lists, such as its comments. The paragraphs and sections of its own text are none. */
function isOfProse(text: PageText): (rows: RowMeasures) => boolean {
  const prose = proseOf(subjectOf(text));
  return (rows) =>
    rows.outline.text === text &&
    rows.shareWith('linkedHeadings') < 0.5 &&
    prose.filter(({ node }) => rows.holds(node.order)).length * 3 > prose.length;
}

export function examplesOf({ url, html, about, label, isMadeUp }: LabelledPage): Examples {
  const dom = parseHtml(html(), url);
  const { text, all } = candidatesOf(dom);
  if (about === 'one') return { whole: withNoList(all.filter(isOfProse(text))), changed: [] };
  if (!label) return { whole: withNoList(all), changed: [] };
  const whole = exampleOf(all, 'xpath' in label ? byNodes(all, rowsAt(dom, label)) : byValues(all, label));
  return { whole, ...(isMadeUp ? { changed: [] } : variantsOf(dom, all, whole)) };
}

export function pageExampleOf({ url, html }: LabelledPage, model: Model): PageExample {
  const { text, all } = candidatesOf(parseHtml(html(), url));
  const readings = ranked(all, model);
  const [best] = readings;
  return {
    values: valuesOf(PAGE_NAMES, PAGE_FEATURES, viewOf(text, best)),
    best: best ? all.indexOf(best.rows) : -1,
    chance: best ? chanceOf(best, readings, 0, {}, chancesAmong(readings, model)) : 0,
    isList: best !== undefined && isList(best),
  };
}
