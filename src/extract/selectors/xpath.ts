import { messageOf, UsageError } from '../../model/errors.ts';
import type { DomNode } from '../formats/dom.ts';
import { badExpression, placeOfError } from './bad-expression.ts';
import { Pattern } from './pattern.ts';
import { type Expression, type XPathContext, type XPathValue, xpathEngine } from './xpath-engine.ts';

const STANDARD =
  'last position count id namespace-uri name string concat starts-with contains substring-before substring-after substring string-length normalize-space translate boolean not true false number sum floor ceiling round text node comment processing-instruction and or div mod'.split(
    ' ',
  );
const AXIS =
  /^(?:(?:ancestor|descendant)(?:-or-self)?|(?:following|preceding)(?:-sibling)?|attribute|child|namespace|parent|self)$/;

function functionsFor(
  patterns: Map<string, Pattern>,
): Record<string, (context: XPathContext, ...values: XPathValue[]) => unknown> {
  const text = (value: XPathValue | undefined): string => value?.stringValue() ?? '';
  return {
    'has-class': ({ contextNode }, name) => contextNode.classes.includes(text(name)),
    'ends-with': (_, whole, end) => text(whole).endsWith(text(end)),
    'lower-case': (_, value) => text(value).toLowerCase(),
    'upper-case': (_, value) => text(value).toUpperCase(),
    matches(_, value, pattern, flags) {
      const source = `${text(flags) && `(?${text(flags)})`}${text(pattern)}`;
      if (!patterns.has(source)) patterns.set(source, new Pattern(source));
      return patterns.get(source)?.test(text(value));
    },
    // The engine would name text and comments as the DOM does.
    'local-name': ({ contextNode }, nodes) =>
      (nodes ? (nodes as unknown as { first(): DomNode | null }).first() : contextNode)?.localName ?? '',
    lang({ contextNode }, wanted) {
      const holder = (contextNode.ownerElement ?? contextNode).closest(({ attribs }) => 'xml:lang' in attribs);
      return `${holder?.attribs['xml:lang']}-`.toLowerCase().startsWith(`${text(wanted).toLowerCase()}-`);
    },
  };
}

/** The nodes that an expression selects, in document order, or its scalar result. */
export type XPath = (context: DomNode) => DomNode[] | string | number | boolean;

/** The engine takes any word for an axis or a function, and would fail only when it got there, or select nothing. */
function checkNames(source: string, known: string[]): void {
  const code = source.replace(/"[^"]*"|'[^']*'/g, (literal) => ' '.repeat(literal.length));
  for (const { 1: name = '', 2: mark, index } of code.matchAll(/([A-Za-z][\w-]*)\s*(::|\()/g)) {
    if (mark === '(' ? known.includes(name) : AXIS.test(name)) continue;
    throw badExpression('XPath', source, index, `there is no ${mark === '(' ? 'function' : 'axis'} ${name}`);
  }
}

/** `namespaces` add to those that an XML document declares itself. */
export function compileXPath(source: string, namespaces?: Record<string, string>): XPath {
  let expression: Expression;
  try {
    expression = xpathEngine().parse(source);
  } catch {
    throw badExpression('XPath', source, placeOfError(source, xpathEngine().parse, ['x', ':x', '=x']));
  }
  const functions = functionsFor(new Map());
  checkNames(source, [...STANDARD, ...Object.keys(functions)]);
  return (node) => {
    const declared = node.dom.namespaces;
    // In XML, a name with no prefix also matches in a default namespace, as nearly everyone who types one means it to.
    const options = declared
      ? { node, functions, namespaces: { ...declared, ...namespaces }, allowAnyNamespaceForNoPrefix: true }
      : { node, functions, isHtml: true, allowAnyNamespaceForNoPrefix: false };
    try {
      const value = expression.evaluate(options);
      if (value instanceof xpathEngine().XNodeSet) return value.toArray();
      if (value.constructor === xpathEngine().XBoolean) return value.booleanValue();
      return value.constructor === xpathEngine().XNumber && Number.isFinite(value.numberValue())
        ? value.numberValue()
        : value.stringValue();
    } catch (error) {
      if (error instanceof UsageError) throw error;
      const cause = messageOf(error).replace(/^Cannot resolve QName (\S+)/, 'the prefix $1 is not declared');
      throw new UsageError(`The XPath ${source} cannot be evaluated (${cause}); correct it.`);
    }
  };
}

export function selectNodes(xpath: string | XPath, context: DomNode): DomNode[] {
  const result = (typeof xpath === 'string' ? compileXPath(xpath) : xpath)(context);
  return Array.isArray(result) ? result : [];
}

/** Any text as an XPath string, which has no escapes. */
export function quoted(text: string): string {
  if (!text.includes("'")) return `'${text}'`;
  return `concat('${text.replaceAll("'", `', "'", '`)}')`;
}
