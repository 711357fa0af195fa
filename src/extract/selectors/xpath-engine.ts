// The `xpath` package, with the internals that its typings leave out, and mended where it is slow on long lists.
import { onDemand } from '../../model/on-demand.ts';
import { DomNode, ELEMENT } from '../formats/dom.ts';

export interface XPathValue {
  stringValue(): string;
  numberValue(): number;
  booleanValue(): boolean;
}

interface NodeSet extends XPathValue {
  nodes: DomNode[];
  size: number;
  tree: unknown;
  members?: Set<DomNode>;
  add(this: NodeSet, node: DomNode): void;
}

export interface XPathContext {
  contextNode: DomNode;
}

interface XPathStep {
  axis: number;
  nodeTest: { matches(node: DomNode, context: XPathContext): boolean };
  predicates: { filter?: unknown; filterPredicates?: unknown[]; locationPath?: unknown }[];
}

export interface Expression {
  expression: unknown;
  evaluate(options: object): XPathValue;
}

interface Engine {
  parse(source: string): Expression;
  XNodeSet: { new (): NodeSet; prototype: NodeSet };
  XNumber: new () => XPathValue;
  XBoolean: new () => XPathValue;
  Step: Record<'FOLLOWINGSIBLING' | 'PRECEDINGSIBLING' | 'FOLLOWING' | 'PRECEDING' | 'NAMESPACE', number>;
  PathExpr: { applyStep(step: XPathStep, context: XPathContext, node: DomNode): DomNode[] };
}

function mended(engine: Engine): Engine {
  // The engine looks for duplicates by scanning.
  engine.XNodeSet.prototype.add = function add(node: DomNode): void {
    this.members ??= new Set(this.nodes);
    if (this.members.has(node)) return;
    this.members.add(node);
    this.size = this.nodes.push(node);
    this.tree = null;
  };

  const { FOLLOWINGSIBLING, PRECEDINGSIBLING, FOLLOWING, PRECEDING, NAMESPACE } = engine.Step;
  const NAMESPACE_NODE = '__namespace';

  function* along(axis: number, node: DomNode): Generator<DomNode> {
    const { nodes } = node.dom;
    const side = axis === FOLLOWINGSIBLING ? 'nextSibling' : 'previousSibling';
    if (axis === FOLLOWING) for (let at = node.end + 1; at < nodes.length; at++) yield nodes[at] as DomNode;
    else if (axis !== PRECEDING) for (let sibling = node[side]; sibling; sibling = sibling[side]) yield sibling;
    else for (let at = node.order - 1; at > 0; at--) if (!nodes[at]?.contains(node)) yield nodes[at] as DomNode;
  }

  function namespacesOf(node: DomNode): DomNode[] {
    return Object.entries(node.nodeType === ELEMENT ? node.prefixes : {}).map(([prefix, uri], index) =>
      Object.assign(new DomNode(0, prefix, node.dom), {
        nodeType: NAMESPACE_NODE,
        isNamespaceNode: true,
        namespace: uri,
        nodeValue: uri,
        ownerElement: node,
        order: node.order + (index + 1) / 1e6,
      }),
    );
  }

  // For `following-sibling::tr[1]`, the engine would gather every sibling before it takes the first.
  const { applyStep } = engine.PathExpr;
  engine.PathExpr.applyStep = (step, context, node) => {
    if (step.axis === NAMESPACE) return namespacesOf(node).filter((one) => step.nodeTest.matches(one, context));
    const [first] = step.predicates;
    const place =
      first?.filter instanceof engine.XNumber && !first.filterPredicates?.length && !first.locationPath
        ? first.filter.numberValue()
        : 0;
    const isLong = [FOLLOWINGSIBLING, PRECEDINGSIBLING, FOLLOWING, PRECEDING].includes(step.axis);
    if (!place || !isLong || node.ownerElement) return applyStep(step, context, node);
    const found: DomNode[] = [];
    for (const candidate of along(step.axis, node)) {
      if (step.nodeTest.matches(candidate, context) && found.push(candidate) >= place) break;
    }
    return found;
  };
  return engine;
}

export const xpathEngine = onDemand('xpath', mended);
