import { UsageError } from '../../model/errors.ts';
import { gather } from '../../model/groups.ts';
import { asText, type Json, type JsonObject, objectFrom, structureIn } from '../../model/json.ts';
import { ELEMENT_NAME } from '../../model/words/markup-names.ts';
import { linkFor } from '../controls/record-links.ts';
import { ATTRIBUTE, DomNode, ELEMENT, isShownText, parseHtml, within } from '../formats/dom.ts';
import { markdownOf } from '../formats/markdown.ts';
import { FieldType, isType, readsColumn, type TypeScope } from '../shape/types.ts';
import { CONVERSIONS } from './conversions.ts';
import { compileCss } from './css.ts';
import { compileJsonPath } from './jsonpath.ts';
import { attributeOf, attributesOf, childNodesOf, htmlOf, rawText, sectionOf, textOf, treeOf } from './node-values.ts';
import { Pattern, type PatternOptions } from './pattern.ts';
import { exactValueOf, imageOf, piecesOf, seenText, trimmed } from './shown-values.ts';
import { compileXPath, selectNodes } from './xpath.ts';

/** A selector and the stages after it, joined by `|>`; or fields within what `select` finds. */
export type FieldSpec = string | { select?: string; fields: FieldSpecs };
export type FieldSpecs = { [name: string]: FieldSpec };
export type Language = 'xpath' | 'css' | 'jsonpath' | 'regex';
export type FieldInput = DomNode | Json;

export interface ExpressionOptions extends PatternOptions {
  /** Prefixes for XPath on XML, beside those that the document declares. */
  namespaces?: Record<string, string>;
}

export interface FieldOptions extends ExpressionOptions {
  /** Names that the scope gives a value, and that need be no selector. */
  isName?(head: string): boolean;
}

/** What reading one record notes on the side. */
export interface FieldScope extends TypeScope {
  /** The nodes whose text a field took. */
  taken: DomNode[];
  /** The value of a column, a named group or a learned field, which an expression may begin with. */
  named?(name: string): Json | undefined;
  /** The markup that a named text was read from. */
  markupOf?(name: string): DomNode | undefined;
  /** For a field that Dowser learned: the parts that it leaves out, beside all that a person cannot see. */
  skipped?: Set<DomNode>;
}

type Stage = (items: FieldInput[], scope: FieldScope, record: FieldInput) => FieldInput[];
type StageOptions = FieldOptions & { onlyFirst: boolean; name: string; language: Language | undefined };
export type Field = (item: FieldInput, scope: FieldScope) => Json;

function asValue(item: FieldInput, { skipped }: FieldScope): Json {
  if (!(item instanceof DomNode)) return item;
  return skipped && item.nodeType !== ATTRIBUTE ? seenText(item, skipped) : textOf(item);
}

const asString = (item: FieldInput, scope: FieldScope): string => asText(asValue(item, scope) ?? '');
const each =
  (change: (item: FieldInput, scope: FieldScope) => FieldInput[]): Stage =>
  (items, scope) =>
    gather(items, (item) => change(item, scope));
const onText = (change: (text: string) => FieldInput[]): Stage => each((item, scope) => change(asString(item, scope)));

function isSeen(item: FieldInput): boolean {
  const node = item instanceof DomNode ? (item.ownerElement ?? item) : undefined;
  return !node?.hidden || /^(?:meta|link)$/.test(node.nodeName);
}

/** Takes back that a node's text is in a field, but for these parts of it. */
function release({ taken }: FieldScope, node: DomNode, kept: DomNode[] = []): void {
  if (taken.includes(node)) taken.splice(taken.lastIndexOf(node), 1, ...kept);
}

/** Text is parsed, so that a selector can go on into the HTML that a JSON value or an XML element holds. */
const onNodes = (change: (node: DomNode, scope: FieldScope) => (FieldInput | undefined)[]): Stage =>
  each((item, scope) =>
    change(item instanceof DomNode ? item : parseHtml(asString(item, scope), scope.base, true).root, scope).filter(
      (one) => one !== undefined,
    ),
  );

export function groupsOf(match: RegExpMatchArray): JsonObject | undefined {
  return match.groups && objectFrom(Object.entries(match.groups).map(([name, text]) => [name, text ?? null]));
}

const STAGES: Record<string, (argument: string, options: StageOptions) => Stage> = {
  xpath(source, { namespaces, onlyFirst }) {
    // Without these two, a field that looks along the whole list would be quadratic.
    const isAlongList = onlyFirst && /^\s*(?:\.\/)?following(?:-sibling)?::[\w*]+\s*$/.test(source);
    const xpath = compileXPath(isAlongList ? `${source}[1]` : source, namespaces);
    const isSameEverywhere = /^\s*\//.test(source) && !source.includes('|');
    const found = new WeakMap<object, FieldInput[]>();
    return onNodes((node, { skipped }) => {
      const all = (): FieldInput[] => ([] as FieldInput[]).concat(xpath(node)).filter((one) => !skipped || isSeen(one));
      const items = (isSameEverywhere && found.get(node.dom)) || all().slice(0, onlyFirst ? 1 : undefined);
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
    return each((item, scope) => {
      const matches = pattern.matches(asString(item, scope));
      if (scope.skipped && matches.length === 0 && item instanceof DomNode) release(scope, item);
      return matches.map((match) => groupsOf(match) ?? plain(match));
    });
  },
  replace(argument, options) {
    const [, source = argument, replacement = ''] = /^(.*?) ?=> ?(.*)$/s.exec(argument) ?? [];
    const pattern = new Pattern(source, options);
    return onText((text) => [pattern.replace(text, replacement)]);
  },
  split(source, options) {
    const pattern = new Pattern(source, options);
    return onText((text) => pattern.split(text).map((part) => part.trim()));
  },
  keep(source, options) {
    const pattern = new Pattern(source, options);
    return (items, scope) => items.filter((item) => pattern.test(asString(item, scope)));
  },
  join: (separator) => (items, scope) =>
    items.length
      ? [
          items
            .map((item) => asString(item, scope))
            .filter((text) => text || !scope.skipped)
            .join(separator.replaceAll('\\n', '\n').replaceAll('\\s', ' ')),
        ]
      : [],
  first: () => (items) => items.slice(0, 1),
  last: () => (items) => items.slice(-1),
  text: () => onText((text) => [text]),
  trim: () => onText((text) => [trimmed(text)]),
  after: (label) =>
    onText((text) => [text.startsWith(label) ? text.slice(label.length).replace(/^[\s_-](?!\d)|^\s/, '') : text]),
  value: (text) => () => [text],
  or(expression, { name, language, ...options }) {
    const { find } = compilePipeline(name, expression, language, options);
    return (items, scope, record) =>
      items.some((item) => asString(item, scope) !== '') ? items : find(record, scope).found;
  },
  without(source, { namespaces }) {
    const select =
      markupLanguageOf(source) === 'css' && !/^[\w*]+\[/.test(source)
        ? compileCss(source)
        : compileXPath(source, namespaces);
    return onNodes((node, scope) => {
      const parts = selectNodes(select, node);
      release(
        scope,
        node,
        within(node.dom, node).filter((one) => isShownText(one) && !parts.some((part) => part.contains(one))),
      );
      return [seenText(node, new Set([...(scope.skipped ?? []), ...parts])) || undefined];
    });
  },
  piece(argument) {
    const [, place, count] = /^(\d+)\/(\d+)$/.exec(argument.trim())?.map(Number) ?? [];
    if (!place)
      throw new UsageError(`The stage piece:${argument} names no piece; write the second of three as piece:2/3.`);
    return onNodes((node, scope) => {
      const pieces = piecesOf(node, asString(node, scope));
      if (pieces.length !== count) release(scope, node);
      return pieces.length === count ? [pieces[place - 1]] : [];
    });
  },
  exact: () => onNodes((node, scope) => [exactValueOf(node, asString(node, scope))]),
  image: () =>
    onNodes((node, scope) => {
      release(scope, node);
      return [imageOf(node)];
    }),
  raw: () => onNodes((node) => [rawText(node)]),
  attr: (name) => onNodes((node) => [attributeOf(node, name)]),
  attrs: () => onNodes((node) => [objectFrom(Object.entries(attributesOf(node)))]),
  tag: () => onNodes((node) => [node.nodeName]),
  children: () => onNodes((node) => node.children),
  html: () => onNodes((node) => [htmlOf([node])]),
  'inner-html': () => onNodes((node) => [htmlOf(childNodesOf(node))]),
  tree: () => onNodes((node) => [treeOf(node.nodeType === ELEMENT ? node : (node.children[0] ?? node))]),
  section: () => onNodes(sectionOf),
  markdown: () =>
    each((item, scope) => {
      const text = item instanceof DomNode ? undefined : asString(item, scope);
      const html = text && !/<[a-z/]/i.test(text) ? text.replace(/.+/g, '<p>$&</p>') : text;
      return [markdownOf(html === undefined ? (item as DomNode) : parseHtml(html, scope.base, true).root)];
    }),
  link: (pattern) =>
    each((item, { base }) =>
      [(pattern && !(item instanceof DomNode) ? linkFor(pattern, base, item) : base) ?? []].flat(),
    ),
  ...Object.fromEntries(
    Object.entries(CONVERSIONS).map(([name, compile]) => [
      name,
      (argument: string): Stage => {
        const convert = compile(argument);
        return each((item, scope) => [convert(asString(item, scope), scope) ?? []].flat());
      },
    ]),
  ),
};
const GIVES_A_LIST = /^(?:all|split|children)\b/;
const KEEPS_ORDER =
  /^(?:text|raw|tag|html|optional|number|date|boolean|url|scale|replace|trim|after|exact|piece|without|or)\b/;
const GIVES_ONE = /^(?:first|last|join)\b/;
const IS_FLAG = /^(?:all|optional)$/;

/** An expression's selector or name, and the stages after it. */
export function partsOfExpression(expression: string): [head: string, ...stages: string[]] {
  const [head = '', ...stages] = expression.split(/\s+\|>\s*/);
  return [head.trim(), ...stages];
}

/** The type that an expression ends with, if any. */
export function lastTypeOf(expression: string): string | undefined {
  const last = partsOfExpression(expression)
    .slice(1)
    .findLast((stage) => !IS_FLAG.test(stage.trim()));
  return last !== undefined && isType(last) ? last.trim() : undefined;
}

/** Whether an expression begins with what may be the name of a field, and is no plain CSS selector. */
export function beginsWithName(expression: string): boolean {
  const [head] = partsOfExpression(expression);
  return /^[\p{L}_][^:[\]/@*>#$]*$/u.test(head) && !ELEMENT_NAME.test(head);
}

/** The language of a selector that may be either. */
export function markupLanguageOf(selector: string): 'xpath' | 'css' {
  return /^(?:\.{0,2}\/|\(|@|\.\.?$)|\/@|\[(?:@|[\w-]+\()|::(?!text|attr)|\w\(\)|^[\w-]+(?:\[\d+\])?\/|^[\w*]+\[\d+\]$|^(?:string|count|normalize-space|concat)\(/.test(
    selector,
  )
    ? 'xpath'
    : 'css';
}

/** A type in the middle of an expression has only its one value to go by. */
function typeStage(name: string, text: string): Stage {
  const known = new FieldType(name, text);
  return (items, scope) =>
    items.map((item) => {
      const type = readsColumn(text) ? new FieldType(name, text) : known;
      const value = asValue(item, scope);
      type.note(value, scope);
      type.column.settle();
      return type.convert(value, scope);
    });
}

function compileStage(text: string, options: StageOptions): Stage {
  if (isType(text)) return typeStage(options.name, text);
  const [, verb = '', argument = ''] = /^([^:]*):?(.*)$/s.exec(text) ?? [];
  const stage = Object.hasOwn(STAGES, verb.trim()) ? STAGES[verb.trim()] : undefined;
  if (stage) return stage(argument, options);
  throw new UsageError(
    `The field ${options.name} has no stage "${verb}"; choose one of ${Object.keys(STAGES).join(', ')}, all, optional, number, date, boolean, url or scale.`,
  );
}

/** Everything that an expression finds from an item, and whether it asks for a list or only for the first. */
function compilePipeline(
  name: string,
  expression: string,
  language: Language | undefined,
  options: FieldOptions,
): { find: (item: FieldInput, scope: FieldScope) => { found: FieldInput[]; isList: boolean } } {
  const [head, ...rest] = partsOfExpression(expression);
  const isNamed = /^(?:xpath|css|jsonpath|regex|replace|split|keep|attr|value|link):(?!:)/.test(head);
  const first = head === '.' ? 'first' : isNamed ? head : `${language ?? markupLanguageOf(head)}:${head}`;
  const decides = [first, ...rest].findLast((text) => GIVES_A_LIST.test(text) || GIVES_ONE.test(text));
  const isList = GIVES_A_LIST.test(decides ?? '');
  const own = { ...options, name, language, onlyFirst: !isList && rest.every((text) => KEEPS_ORDER.test(text)) };
  const select = !isNamed && options.isName?.(head) ? () => [] : compileStage(first, own);
  const texts = rest.filter((text) => !IS_FLAG.test(text.trim()));
  const stages = texts.map((text) => compileStage(text, own));
  // The shaping stage reads such a column as a whole.
  if (readsColumn(lastTypeOf(expression) ?? '')) stages.pop();
  return {
    find(item, scope) {
      const markup = /^(?:markdown|html)\b/.test(texts[0] ?? '') ? scope.markupOf?.(head) : undefined;
      const value = isNamed ? undefined : (markup ?? scope.named?.(head));
      const start = value === undefined ? select([item], scope, item) : [value ?? []].flat();
      const gives = decides ? isList : Array.isArray(value);
      const takesAll = gives || rest.some((text) => text.startsWith('join'));
      scope.taken.push(...start.slice(0, takesAll ? 1000 : 1).filter((one) => one instanceof DomNode));
      const step = (items: FieldInput[], stage: Stage, at: number): FieldInput[] =>
        stage(!gives && isType(texts[at] ?? '') ? items.slice(0, 1) : items, scope, item);
      return { found: stages.reduce(step, start), isList: gives };
    },
  };
}

export function compileField(
  name: string,
  spec: FieldSpec,
  language: Language | undefined,
  options: FieldOptions,
): Field {
  const { find } = compilePipeline(name, typeof spec === 'string' ? spec : (spec.select ?? '.'), language, options);
  const inner = typeof spec === 'string' ? undefined : compileFields(spec.fields, language, options, `${name}.`);
  return (item, scope) => {
    const { found, isList } = find(item, scope);
    const values = (isList ? found : found.slice(0, 1)).map((one) => (inner ? inner(one, scope) : asValue(one, scope)));
    return isList ? values.filter((value) => value !== '' || !scope.skipped) : (values[0] ?? null);
  };
}

export function compileFields(
  specs: FieldSpecs,
  language: Language | undefined,
  options: FieldOptions,
  prefix = '',
): (item: FieldInput, scope: FieldScope) => JsonObject {
  const fields = Object.entries(specs).map(
    ([name, spec]) => [name, compileField(prefix + name, spec, language, options)] as const,
  );
  return (item, scope) => objectFrom(fields.map(([name, field]) => [name, field(item, scope)]));
}

/** Whether a field is read from the top of its page, and so is the same for all of the page's records. */
export function isOfWholePage(spec: FieldSpec): boolean {
  return /^(?:xpath:)?\s*(?:[\w-]*\()*\/|^value:/.test(typeof spec === 'string' ? spec : (spec.select ?? ''));
}

/** `seller.name` is a field within `seller`: within what that selects, if it is a field itself. */
export function nestedFields(entries: [string, FieldSpec][]): FieldSpecs {
  const heads = new Set(entries.map(([name]) => name.split('.')[0] as string));
  return Object.fromEntries(
    [...heads].map((head) => {
      const own = entries.find(([name]) => name === head)?.[1];
      const inner = entries
        .filter(([name]) => name.startsWith(`${head}.`))
        .map(([name, field]): [string, FieldSpec] => [name.slice(head.length + 1), field]);
      return [
        head,
        inner.length > 0 ? { select: own as string | undefined, fields: nestedFields(inner) } : (own as FieldSpec),
      ];
    }),
  );
}
