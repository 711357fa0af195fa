import { Text } from 'domhandler';
import { type DomNode, ELEMENT, isolate, TEXT } from '../formats/dom.ts';

const kindOf = ({ nodeName, nodeType }: DomNode): string => (nodeType === ELEMENT ? nodeName : '');

/** For records that are runs of siblings, such as `dt` and `dd`: each run, from the elements that begin them. */
export function runsFrom(starts: DomNode[]): DomNode[][] {
  const all = new Set(starts);
  const runs = starts.map((start) => {
    const run = [start];
    for (let next = start.nextSibling; next && !all.has(next); next = next.nextSibling) run.push(next);
    return run;
  });
  // Nothing marks the end of the last run, so it stops at the first element of a kind that the others lack.
  const isClosed = (run: DomNode[]): boolean => Boolean(run.at(-1)?.nextSibling);
  const closed = runs.filter(isClosed);
  const marks = new Set(closed.flat().map((node) => `${kindOf(node)} ${node.classes[0]}`));
  const longest = closed.reduce((most, run) => Math.max(most, run.filter(kindOf).length), 0);
  return runs.map((run) => {
    if (isClosed(run) || closed.length === 0) return run;
    const elements = run.filter(kindOf);
    const stranger = elements.find(
      (node, index) => index > longest || (index > 0 && !marks.has(`${kindOf(node)} ${node.classes[0]}`)),
    );
    return stranger ? run.slice(0, run.indexOf(stranger)) : run;
  });
}

/** Each run as one node, which fields can be relative to. The last `linesBefore` lines of a text go to the run after it. */
export function asUnits(starts: DomNode[], linesBefore = 0): DomNode[] {
  const leads = new Set(linesBefore > 0 ? starts.map(({ previousSibling }) => previousSibling) : []);
  const cut = (node: DomNode | null | undefined, from: number, to?: number): [DomNode, Text][] =>
    node?.nodeType === TEXT && leads.has(node)
      ? [[node, new Text((node.nodeValue as string).split('\n').slice(from, to).join('\n'))]]
      : [];
  return runsFrom(starts).map((run) => {
    const lead = cut(run[0]?.previousSibling, -linesBefore);
    const tail = cut(run.at(-1), 0, -linesBefore);
    return isolate([...lead.map(([node]) => node), ...run], [], new Map([...lead, ...tail])).root;
  });
}

/** The largest element around each node that holds no other of them. */
export function rowsAround(nodes: DomNode[]): DomNode[] {
  const elements = nodes.map((node) => node.ownerElement ?? node);
  return elements.map((element, index) => {
    const neighbours = [elements[index - 1], elements[index + 1]].filter((other) => other !== undefined);
    return (
      (neighbours.length > 0 &&
        element.closest(({ parentNode }) => !parentNode || neighbours.some((other) => parentNode.contains(other)))) ||
      element
    );
  });
}
