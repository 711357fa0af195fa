import type { Options } from 'css-select';
import { isTraversal, parse, type Selector, SelectorType } from 'css-what';
import nthCheck from 'nth-check';
import { messageOf } from '../../model/errors.ts';
import { onDemand } from '../../model/on-demand.ts';
import { DOCUMENT, type Dom, DomNode, ELEMENT, TEXT, within } from '../formats/dom.ts';
import { badExpression, placeOfError } from './bad-expression.ts';
import { childNodesOf, rawText } from './node-values.ts';

const cssSelect = onDemand<typeof import('css-select')>('css-select');

export type Css = (context: DomNode) => DomNode[];

export interface CssOptions {
  /** The search may stop at the first match. */
  onlyFirst?: boolean;
  namespaces?: Record<string, string>;
}

// As in parsel.
const EXTRACTOR = /::(?:(text)|attr\(\s*["']?([^)\s"']+)["']?\s*\))\s*$/;
const isElement = (node: DomNode): node is DomNode => node.nodeType === ELEMENT;

/** The library counts an element's siblings anew for each one, which makes a long table quadratic. */
const PLACES: Record<string, (node: DomNode) => number> = {
  'nth-child': (node) => node.place,
  'nth-last-child': (node) => (node.parentNode?.children.length ?? 1) - 1 - node.place,
};

function fasterForm(token: Selector): Selector {
  if (token.type !== SelectorType.Pseudo) return token;
  if (token.name in PLACES) return { ...token, name: `fast-${token.name}` };
  if (!Array.isArray(token.data)) return token;
  // For `:has(+ p)` it searches all the later siblings, though only the next can match.
  const [[first, ...rest] = [], ...others] = token.data;
  const asksForNext = token.name === 'has' && first?.type === SelectorType.Adjacent && others.length === 0;
  return asksForNext && rest.length > 0 && !rest.some(isTraversal)
    ? { ...token, name: 'next-is', data: JSON.stringify(rest) }
    : { ...token, data: withFasterForms(token.data) };
}

function withFasterForms(selectors: Selector[][]): Selector[][] {
  return selectors.map((selector) => selector.map(fasterForm));
}

/** Stands in for `prefix|name`, which the library does not know. */
function isNamed(node: DomNode, coded: string): boolean {
  const [given, prefix, name]: [string | null, string, string] = JSON.parse(decodeURIComponent(coded));
  const uri = given ?? node.dom.namespaces?.[prefix];
  return (
    (name === '*' || node.localName === name) &&
    (prefix === '*' || (uri ? node.namespaceURI === uri : node.prefix === prefix))
  );
}

function optionsFor(isXml: boolean, scope: DomNode[]): Options<DomNode, DomNode> {
  const descendants = (nodes: DomNode[]): DomNode[] =>
    nodes.flatMap((node) => [node, ...within(node.dom, node)]).filter(isElement);
  // HTML's names are compared in lower case, though those of SVG are not written so.
  const attribute = (node: DomNode, name: string): string | undefined =>
    node.attribs[isXml ? name : (Object.keys(node.attribs).find((key) => key.toLowerCase() === name) ?? name)];
  const pseudos = Object.entries(PLACES).map(([name, placeOf]) => {
    const checks = new Map<string, (index: number) => boolean>();
    const test = (node: DomNode, formula: string): boolean => {
      if (!checks.has(formula)) checks.set(formula, nthCheck(formula));
      return checks.get(formula)?.(placeOf(node)) ?? false;
    };
    return [`fast-${name}`, test];
  });
  const nextTests = new Map<string, (node: DomNode) => boolean>();
  const nextIs = (node: DomNode, coded: string): boolean => {
    if (!nextTests.has(coded))
      nextTests.set(
        coded,
        cssSelect().compile<DomNode, DomNode>(withFasterForms([JSON.parse(coded)]), optionsFor(isXml, scope)),
      );
    const next = node.parentNode?.children[node.place + 1];
    return next !== undefined && (nextTests.get(coded)?.(next) ?? false);
  };
  return {
    xmlMode: isXml,
    cacheResults: false,
    relativeSelector: false,
    pseudos: { ...Object.fromEntries(pseudos), named: isNamed, 'next-is': nextIs },
    adapter: {
      isTag: isElement,
      getName: (node) => (isXml ? node.nodeName : node.nodeName.toLowerCase()),
      getAttributeValue: attribute,
      hasAttrib: (node, name) => attribute(node, name) !== undefined,
      getText: rawText,
      getChildren: childNodesOf,
      // A selector within a record sees nothing above it.
      getParent: (node) => (node === scope[0] ? null : node.parentNode),
      getSiblings: (node) => node.parentNode?.children ?? [node],
      prevElementSibling: (node) => node.parentNode?.children[node.place - 1] ?? null,
      existsOne: (test, nodes) => descendants(nodes).some(test),
      findAll: (test, nodes) => descendants(nodes).filter(test),
      findOne: (test, nodes) => descendants(nodes).find(test) ?? null,
      removeSubsets: (nodes) => nodes,
    },
  };
}

function compileFor(selector: string, isXml: boolean, scope: DomNode[]): (node: DomNode) => boolean {
  const anchored = parse(selector).map((tokens): Selector[] =>
    /child|adjacent|sibling/.test(tokens[0]?.type ?? '')
      ? [{ type: SelectorType.Pseudo, name: 'scope', data: null }, ...tokens]
      : tokens,
  );
  const isBad =
    anchored.length === 0 || anchored.some((tokens) => /child|adjacent|sibling|parent/.test(tokens.at(-1)?.type ?? ''));
  if (isBad) throw new Error('it lacks an element');
  // The names of attributes hold their prefix.
  const named = anchored.map((tokens) =>
    tokens.map((token) =>
      'namespace' in token && 'name' in token && token.namespace
        ? { ...token, name: `${token.namespace}:${token.name}`, namespace: null }
        : token,
    ),
  );
  // The faster forms are read only when used, which is too late to report a mistake in them.
  cssSelect().compile<DomNode, DomNode>(structuredClone(named), optionsFor(isXml, scope), scope);
  return cssSelect().compile<DomNode, DomNode>(withFasterForms(named), optionsFor(isXml, scope), scope);
}

function compileOne(source: string, whole: string, onlyFirst: boolean): Css {
  const [suffix = '', wantsText, attribute] = EXTRACTOR.exec(source) ?? [];
  const written = source.slice(0, source.length - suffix.length);
  const selector =
    written.trim() === '' && suffix ? ':scope' : /\S\s+$/.test(written) && suffix ? `${written}*, ${written}` : written;
  // The library looks at the scope while compiling, and again at each test, by when it is the real one.
  const scope = [new DomNode(DOCUMENT, '#document', {} as Dom)];
  let tests: Record<'html' | 'xml', (node: DomNode) => boolean>;
  try {
    tests = { html: compileFor(selector, false, scope), xml: compileFor(selector, true, scope) };
  } catch (error) {
    const place = whole.indexOf(source) + placeOfError(selector, (text) => compileFor(text, false, scope), ['x', '=x']);
    throw badExpression(
      'CSS selector',
      whole,
      place,
      /^\s*[/(]/.test(source) ? 'it looks like XPath' : messageOf(error),
    );
  }
  const reachesSiblings = /(?:^|,|:scope)\s*[+~]/.test(selector);
  // As in parsel, `a::attr(href)` may mean the record itself.
  const takesSelf = suffix !== '' || /:scope\s*$/.test(selector);
  const extracted = (node: DomNode): DomNode[] =>
    wantsText
      ? childNodesOf(node).filter(({ nodeType }) => nodeType === TEXT)
      : attribute
        ? node.attributes.filter(({ nodeName }) => nodeName === attribute)
        : [node];
  return (context) => {
    scope[0] = context;
    const test = tests[context.dom.namespaces ? 'xml' : 'html'];
    const nearest = selector.includes('~')
      ? undefined
      : context.parentNode?.children[context.place + selector.split('+').length - 1];
    const { end } = (reachesSiblings && (nearest ?? context.parentNode)) || context;
    const found: DomNode[] = [];
    for (let at = context.order + 1; at <= end && !(onlyFirst && !wantsText && found.length > 0); at++) {
      const node = context.dom.nodes[at] as DomNode;
      if (isElement(node) && test(node)) found.push(...extracted(node));
    }
    return found.length === 0 && takesSelf && context.nodeType !== DOCUMENT && test(context)
      ? extracted(context)
      : found;
  };
}

/** Selects among a node's descendants, or after `+` and `~` among its siblings. */
export function compileCss(source: string, { onlyFirst = false, namespaces = {} }: CssOptions = {}): Css {
  const resolved = source.replace(
    /(\*|[\w-]+)\|(?!=)([\w.-]+|\*)(?![^[]*\])/g,
    (_, prefix: string, name: string) =>
      `:named(${encodeURIComponent(JSON.stringify([namespaces[prefix], prefix, name]))})`,
  );
  const parts = source.includes('::') ? resolved.split(/(?<=::text|::attr\([^)]*\))\s*,/) : [resolved];
  const selectors = parts.map((part) => compileOne(part, resolved, onlyFirst));
  return (context) => [...new Set(selectors.flatMap((select) => select(context)))].sort((a, b) => a.order - b.order);
}
