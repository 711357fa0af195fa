// The `xpath` package, with the internals that its typings leave out, and mended where it is slow on long lists.
import { gather } from '../../model/groups.ts';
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
  members?: Set<DomNode>;
  add(this: NodeSet, node: DomNode): void;
  toArray(this: NodeSet): DomNode[];
  first(this: NodeSet): DomNode | null;
}

export interface XPathContext {
  contextNode: DomNode;
  contextPosition: number;
  contextSize: number;
  clone(): XPathContext;
}

/** A node of a parsed expression: a path, a call or a literal. */
interface Term {
  filter?: Term;
  filterPredicates?: unknown[];
  locationPath?: unknown;
  functionName?: string;
  arguments?: Term[];
  str?: string;
  num?: number;
}

interface XPathStep {
  axis: number;
  nodeTest: { type: number; localName?: string; matches(node: DomNode, context: XPathContext): boolean };
  predicates: Term[];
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
  NodeTest: Record<'NODE', number>;
  Step: Record<
    | 'SELF'
    | 'CHILD'
    | 'DESCENDANTORSELF'
    | 'FOLLOWINGSIBLING'
    | 'PRECEDINGSIBLING'
    | 'FOLLOWING'
    | 'PRECEDING'
    | 'NAMESPACE',
    number
  >;
  PathExpr: {
    applyStep(step: XPathStep, context: XPathContext, node: DomNode): DomNode[];
    applySteps(steps: XPathStep[], context: XPathContext, nodes: DomNode[]): DomNode[];
    predicateMatches(predicate: Term, context: XPathContext): boolean;
  };
}

const bare = (term: Term | undefined): Term =>
  (term?.locationPath || term?.filterPredicates?.length ? undefined : term?.filter) ?? {};

/** A name's length is the same in any letter case, and rules most nodes out at once. */
const passes = (node: DomNode, { nodeTest }: XPathStep, context: XPathContext): boolean =>
  (node.dom.namespaces !== undefined || (nodeTest.localName ?? node.nodeName).length === node.nodeName.length) &&
  nodeTest.matches(node, context);

function below(top: DomNode, step: XPathStep, context: XPathContext): DomNode[] {
  const found: DomNode[] = [];
  for (let at = top.order + 1; at <= top.end && !top.ownerElement; at++)
    if (passes(top.dom.nodes[at] as DomNode, step, context)) found.push(top.dom.nodes[at] as DomNode);
  return found;
}

/** Steps to children and descendants, which are nearly all that recipes take. */
function mendSteps({ PathExpr, Step, NodeTest }: Engine): void {
  const { applySteps } = PathExpr;
  const isDescent = ({ axis, nodeTest, predicates }: XPathStep, after: XPathStep | undefined): boolean =>
    axis === Step.DESCENDANTORSELF &&
    nodeTest.type === NodeTest.NODE &&
    predicates.length === 0 &&
    after?.axis === Step.CHILD;

  // The engine would sort the children, and copy its context several times for each of them.
  function passing(nodes: DomNode[], predicate: Term, context: XPathContext): DomNode[] {
    const { num, functionName, arguments: [first, second] = [] } = bare(predicate);
    const name = functionName === 'has-class' && !second ? bare(first).str : undefined;
    if (name !== undefined) return nodes.filter(({ classes }) => classes.includes(name));
    if (num !== undefined) return nodes.filter((_, at) => at + 1 === num);
    const own = Object.assign(context.clone(), { contextSize: nodes.length });
    return nodes.filter((node, at) => {
      own.contextNode = node;
      own.contextPosition = at + 1;
      return PathExpr.predicateMatches(predicate, own);
    });
  }

  function childrenOf(parent: DomNode, step: XPathStep, context: XPathContext): DomNode[] {
    let found: DomNode[] = [];
    for (let child = parent.firstChild; child; child = child.nextSibling)
      if (passes(child, step, context)) found.push(child);
    for (const predicate of step.predicates) if (found.length > 0) found = passing(found, predicate, context);
    return found;
  }

  PathExpr.applySteps = (steps, context, starts) => {
    let nodes = starts;
    for (let at = 0; at < steps.length; at++) {
      const step = steps[at] as XPathStep;
      const next = steps[at + 1] as XPathStep;
      if (step.axis === Step.SELF && step.nodeTest.type === NodeTest.NODE && step.predicates.length === 0) continue;
      if (step.axis === Step.CHILD) nodes = gather(nodes, (parent) => childrenOf(parent, step, context));
      else if (!isDescent(step, next)) nodes = applySteps([step], context, nodes);
      else {
        // For `//a`, it would list every descendant and then look through the children of each.
        const found = gather(nodes, (top) => below(top, next, context));
        // A predicate may count among siblings, so it is applied from their parent.
        const isWhole = next.predicates.length === 0;
        nodes = [...new Set(isWhole ? found : found.map(({ parentNode }) => parentNode as DomNode))];
        at += Number(isWhole);
      }
    }
    return nodes;
  };
}

function mended(engine: Engine): Engine {
  mendSteps(engine);
  // The engine looks for duplicates by scanning.
  engine.XNodeSet.prototype.add = function add(node: DomNode): void {
    this.members ??= new Set(this.nodes);
    if (this.members.has(node)) return;
    this.members.add(node);
    this.size = this.nodes.push(node);
  };
  // It would build a balanced tree to put each set in order.
  engine.XNodeSet.prototype.toArray = function toArray(): DomNode[] {
    return this.nodes.toSorted((a, b) => a.order - b.order);
  };
  engine.XNodeSet.prototype.first = function first(): DomNode | null {
    return this.toArray()[0] ?? null;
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
    const place = bare(step.predicates[0]).num;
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
