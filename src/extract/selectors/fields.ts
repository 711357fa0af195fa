import { UsageError } from '../../model/errors.ts';
import { asText, type Json, type JsonObject, objectFrom, structureIn } from '../../model/json.ts';
import { DomNode, ELEMENT, parseHtml } from '../formats/dom.ts';
import { converterFor, isTypeName } from '../shape/types.ts';
import { compileCss } from './css.ts';
import { compileJsonPath } from './jsonpath.ts';
import { attributeOf, attributesOf, childNodesOf, htmlOf, rawText, sectionOf, textOf, treeOf } from './node-values.ts';
import { Pattern, type PatternOptions } from './pattern.ts';
import { compileXPath } from './xpath.ts';

/** A selector and the stages after it, joined by `|>`; or fields within what `select` finds. */
export type FieldSpec = string | { select?: string; fields: FieldSpecs };
export type FieldSpecs = { [name: string]: FieldSpec };
export type Language = 'xpath' | 'css' | 'jsonpath' | 'regex';
export type FieldInput = DomNode | Json;

export interface ExpressionOptions extends PatternOptions {
  /** Prefixes for XPath on XML, beside those that the document declares. */
  namespaces?: Record<string, string>;
}

/** What reading one record notes on the side. */
export interface FieldScope {
  base: string;
  /** The nodes whose text a field took. */
  taken: DomNode[];
  misfits: string[];
  /** The columns or named groups that the record has by itself, which a field may name. */
  own?: JsonObject;
}

type Stage = (items: FieldInput[], scope: FieldScope) => FieldInput[];
export type Field = (item: FieldInput, scope: FieldScope) => Json;

const asValue = (item: FieldInput): Json => (item instanceof DomNode ? textOf(item) : item);
const asString = (item: FieldInput): string => asText(asValue(item) ?? '');
const each =
  (change: (item: FieldInput, scope: FieldScope) => FieldInput[]): Stage =>
  (items, scope) =>
    items.flatMap((item) => change(item, scope));

/** Text is parsed, so that a selector can go on into the HTML that a JSON value or an XML element holds. */
const onNodes = (change: (node: DomNode) => (FieldInput | undefined)[]): Stage =>
  each((item, { base }) =>
    change(item instanceof DomNode ? item : parseHtml(asString(item), base, true).root).filter(
      (one) => one !== undefined,
    ),
  );

export function groupsOf(match: RegExpMatchArray): JsonObject | undefined {
  return match.groups && objectFrom(Object.entries(match.groups).map(([name, text]) => [name, text ?? null]));
}

const STAGES: Record<string, (argument: string, options: ExpressionOptions & { onlyFirst: boolean }) => Stage> = {
  xpath(source, { namespaces, onlyFirst }) {
    // Without these two, a field that looks along the whole list would be quadratic.
    const isAlongList = onlyFirst && /^\s*(?:\.\/)?following(?:-sibling)?::[\w*]+\s*$/.test(source);
    const xpath = compileXPath(isAlongList ? `${source}[1]` : source, namespaces);
    const isSameEverywhere = /^\s*\//.test(source) && !source.includes('|');
    const found = new WeakMap<object, FieldInput[]>();
    return onNodes((node) => {
      const items =
        (isSameEverywhere && found.get(node.dom)) || [xpath(node)].flat().slice(0, onlyFirst ? 1 : undefined);
      if (isSameEverywhere) found.set(node.dom, items);
      return items;
    });
  },
  css: (source, options) => onNodes(compileCss(source, options)),
  jsonpath(source) {
    const path = compileJsonPath(source);
    return each((item) =>
      path(item instanceof DomNode ? (structureIn(rawText(item)) ?? null) : (structureIn(item) ?? item)),
    );
  },
  regex(source, options) {
    const pattern = new Pattern(source, options);
    const plain = ([whole, ...groups]: RegExpMatchArray): Json =>
      groups.length > 1 ? groups.map((text) => text ?? null) : groups.length ? (groups[0] ?? null) : whole;
    return each((item) => pattern.matches(asString(item)).map((match) => groupsOf(match) ?? plain(match)));
  },
  replace(argument, options) {
    const [, source = argument, replacement = ''] = /^(.*?) ?=> ?(.*)$/s.exec(argument) ?? [];
    const pattern = new Pattern(source, options);
    return each((item) => [pattern.replace(asString(item), replacement)]);
  },
  split(source, options) {
    const pattern = new Pattern(source, options);
    return each((item) => pattern.split(asString(item)).map((part) => part.trim()));
  },
  keep(source, options) {
    const pattern = new Pattern(source, options);
    return (items) => items.filter((item) => pattern.test(asString(item)));
  },
  join: (separator) => (items) =>
    items.length ? [items.map(asString).join(separator.replaceAll('\\n', '\n').replaceAll('\\s', ' '))] : [],
  first: () => (items) => items.slice(0, 1),
  last: () => (items) => items.slice(-1),
  text: () => each((item) => [asString(item)]),
  raw: () => onNodes((node) => [rawText(node)]),
  attr: (name) => onNodes((node) => [attributeOf(node, name)]),
  attrs: () => onNodes((node) => [objectFrom(Object.entries(attributesOf(node)))]),
  tag: () => onNodes((node) => [node.nodeName]),
  children: () => onNodes((node) => node.children),
  html: () => onNodes((node) => [htmlOf([node])]),
  'inner-html': () => onNodes((node) => [htmlOf(childNodesOf(node))]),
  tree: () => onNodes((node) => [treeOf(node.nodeType === ELEMENT ? node : (node.children[0] ?? node))]),
  section: () => onNodes(sectionOf),
};
const GIVES_A_LIST = /^(?:all|split|children)\b/;
const KEEPS_ORDER = /^(?:text|raw|tag|html|optional|number|date|boolean|url|replace)\b/;
const GIVES_ONE = /^(?:first|last|join)\b/;

/** A value that does not fit stays as it was, and is noted. */
export function typed(name: string, type: string): (value: Json, scope: FieldScope) => Json {
  const convert = converterFor(type);
  return function apply(value, scope): Json {
    if (Array.isArray(value)) return value.map((member) => apply(member, scope));
    const converted = convert(value, scope.base);
    if (converted === undefined)
      scope.misfits.push(`${name}: ${JSON.stringify(asText(value).slice(0, 60))} is no ${type}`);
    return converted === undefined ? value : converted;
  };
}

/** The language of a selector that may be either. */
export function markupLanguageOf(selector: string): 'xpath' | 'css' {
  return /^(?:\.{0,2}\/|\(|@|\.\.?$)|\/@|\[(?:@|[\w-]+\()|::(?!text|attr)|\w\(\)|^[\w-]+(?:\[\d+\])?\/|^[\w*]+\[\d+\]$|^(?:string|count|normalize-space|concat)\(/.test(
    selector,
  )
    ? 'xpath'
    : 'css';
}

/** Everything that an expression finds from an item, and whether it asks for a list or only for the first. */
function compilePipeline(
  name: string,
  expression: string,
  language: Language | undefined,
  options: ExpressionOptions,
): { find: (item: FieldInput, scope: FieldScope) => FieldInput[]; isList: boolean } {
  const [head = '', ...rest] = expression.split(/\s+\|>\s*/);
  const isNamed = /^(?:xpath|css|jsonpath|regex|replace|split|keep|attr):(?!:)/.test(head);
  const texts = [
    head.trim() === '.' ? 'first' : isNamed ? head : `${language ?? markupLanguageOf(head)}:${head}`,
    ...rest,
  ];
  const isList = GIVES_A_LIST.test(texts.findLast((text) => GIVES_A_LIST.test(text) || GIVES_ONE.test(text)) ?? '');
  const onlyFirst = !isList && texts.slice(1).every((text) => KEEPS_ORDER.test(text));
  const stages = texts
    .filter((text) => !/^(?:all|optional)$/.test(text.trim()))
    .map((text): Stage => {
      const [, verb = '', argument = ''] = /^([^:]*):?(.*)$/s.exec(text) ?? [];
      if (isTypeName(verb.trim())) {
        const convert = typed(name, text.trim());
        return (items, scope) => (isList ? items : items.slice(0, 1)).map((item) => convert(asValue(item), scope));
      }
      const stage = Object.hasOwn(STAGES, verb.trim()) ? STAGES[verb.trim()] : undefined;
      if (stage) return stage(argument, { ...options, onlyFirst });
      throw new UsageError(
        `The field ${name} has no stage "${verb}"; choose one of ${Object.keys(STAGES).join(', ')}, all, optional, number, date, boolean or url.`,
      );
    });
  const find = (item: FieldInput, scope: FieldScope): FieldInput[] =>
    stages.reduce(
      (items: FieldInput[], stage, index) => {
        const isOwn = index === 0 && scope.own && Object.hasOwn(scope.own, head.trim());
        const found = isOwn ? [scope.own?.[head.trim()] ?? null] : stage(items, scope);
        if (index === 0) scope.taken.push(...found.slice(0, isList ? 1000 : 1).filter((one) => one instanceof DomNode));
        return found;
      },
      [item],
    );
  return { find, isList };
}

export function compileField(
  name: string,
  spec: FieldSpec,
  language: Language | undefined,
  options: ExpressionOptions,
): Field {
  const { find, isList } = compilePipeline(
    name,
    typeof spec === 'string' ? spec : (spec.select ?? '.'),
    language,
    options,
  );
  const inner = typeof spec === 'string' ? undefined : compileFields(spec.fields, language, options, `${name}.`);
  return (item, scope) => {
    const found = find(item, scope);
    const values = (isList ? found : found.slice(0, 1)).map((one) => (inner ? inner(one, scope) : asValue(one)));
    return isList ? values : (values[0] ?? null);
  };
}

export function compileFields(
  specs: FieldSpecs,
  language: Language | undefined,
  options: ExpressionOptions,
  prefix = '',
): (item: FieldInput, scope: FieldScope) => JsonObject {
  const fields = Object.entries(specs).map(
    ([name, spec]) => [name, compileField(prefix + name, spec, language, options)] as const,
  );
  return (item, scope) => objectFrom(fields.map(([name, field]) => [name, field(item, scope)]));
}
