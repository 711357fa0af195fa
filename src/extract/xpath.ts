import xpathModule from 'xpath';
import { messageOf, UsageError } from '../model/errors.ts';
import type { DomNode } from './dom.ts';

interface Value {
  stringValue(): string;
}

interface NodeSet extends Value {
  nodes: DomNode[];
  size: number;
  tree: unknown;
  members?: Set<DomNode>;
  add(this: NodeSet, node: DomNode): void;
}

interface Expression {
  evaluate(options: object): Value;
}

// The package's typings leave out its parser and its node sets.
const engine = xpathModule as unknown as {
  parse(source: string): Expression;
  XNodeSet: { new (): NodeSet; prototype: NodeSet };
};

// The engine looks for duplicates by scanning, which makes a long list quadratic.
engine.XNodeSet.prototype.add = function add(node: DomNode): void {
  this.members ??= new Set(this.nodes);
  if (this.members.has(node)) return;
  this.members.add(node);
  this.size = this.nodes.push(node);
  this.tree = null;
};

const functions = {
  'has-class': ({ contextNode }: { contextNode: DomNode }, name: Value): boolean =>
    contextNode.classes.includes(name.stringValue()),
};

/** The nodes that an expression selects, in document order, or the text of its scalar result. */
export type XPath = (context: DomNode) => DomNode[] | string;

export function compileXPath(source: string): XPath {
  const fault = (error: unknown): UsageError =>
    new UsageError(`The XPath ${source} is not valid (${messageOf(error)}); correct it.`);
  let expression: Expression;
  try {
    expression = engine.parse(source);
  } catch (error) {
    throw fault(error);
  }
  return (node) => {
    try {
      const value = expression.evaluate({ node, isHtml: true, allowAnyNamespaceForNoPrefix: false, functions });
      return value instanceof engine.XNodeSet ? value.nodes.toSorted((a, b) => a.order - b.order) : value.stringValue();
    } catch (error) {
      throw fault(error);
    }
  };
}

export function selectNodes(xpath: string | XPath, context: DomNode): DomNode[] {
  const result = (typeof xpath === 'string' ? compileXPath(xpath) : xpath)(context);
  return typeof result === 'string' ? [] : result;
}

/** Any text as an XPath string, which has no escapes. */
export function quoted(text: string): string {
  if (!text.includes("'")) return `'${text}'`;
  return `concat('${text.replaceAll("'", `', "'", '`)}')`;
}
