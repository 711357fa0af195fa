import type { DomNode } from '../formats/dom.ts';
import type { PageText } from '../page-text.ts';
import { rawText } from '../selectors/node-values.ts';
import type { Control } from './controls.ts';

/** How a recipe calls a pager that is a row of page numbers. */
export const NUMBERS = 'page numbers';

const CURRENT_CLASS = /active|current|selected/i;

interface Numbered {
  number: number;
  node: DomNode;
  control: Control | undefined;
}

function isMarkedCurrent({ node, control }: Numbered, row: DomNode): boolean {
  const isMarked = ({ attribs }: DomNode): boolean =>
    (attribs['aria-current'] ?? 'false') !== 'false' ||
    CURRENT_CLASS.test(attribs.class?.replace(/inactive|\S+:\S+/g, '') ?? '');
  return (
    !control ||
    control.disabled ||
    node.closest((one) => one !== row && row.contains(one) && isMarked(one)) !== undefined
  );
}

/** Where nothing is called current, the one number that is styled unlike the rest is. */
function oddOneOut(numbers: Numbered[]): Numbered | undefined {
  const look = ({ node }: Numbered): string =>
    [node.parentNode, node.parentNode?.parentNode]
      .map((one) => `${one?.nodeName} ${one?.attribs.class} ${one?.attribs.style}`)
      .join();
  const looks = numbers.map(look);
  const unique = numbers.filter(
    (_, index) => looks.indexOf(looks[index] as string) === looks.lastIndexOf(looks[index] as string),
  );
  return unique.length === 1 ? unique[0] : undefined;
}

/** In a row of page numbers, the control for the page after the current one, and whether that one is marked as such. */
export function followingNumber(
  text: PageText,
  controls: Control[],
  assumed?: number,
): { control: Control; isMarked: boolean } | undefined {
  const numberedControls = controls.filter(({ label }) => /^\d{1,6}$/.test(label));
  const rows = new Set(numberedControls.map(({ node }) => node.closest((one) => text.countIn(one) > 1)));
  for (const row of [...rows].reverse()) {
    if (!row) continue;
    const numbers = text
      .piecesIn(row)
      .filter((piece) => /^\[?\d{1,6}\]?$/.test(piece.text))
      .map(({ node, text: digits }) => ({
        number: Number(digits.replace(/\D/g, '')),
        node,
        control: numberedControls.find((one) => one.node.contains(node)),
      }));
    if (numbers.length < 2) continue;
    const marked = numbers.filter((one) => isMarkedCurrent(one, row));
    const current = (marked.length === 1 ? marked[0] : oddOneOut(numbers))?.number ?? assumed;
    if (current === undefined) continue;
    const next = numbers.find(({ number }) => number === current + 1)?.control;
    if (next) return { control: next, isMarked: marked.length === 1 };
    // A pager that shows ten numbers at a time goes on through its dots.
    const here = numbers.find(({ number }) => number === current)?.node;
    const dots = controls.find(
      ({ label, node }) => /^(?:…|\.{3})$/.test(label) && row.contains(node) && here && node.order > here.order,
    );
    if (dots) return { control: dots, isMarked: false };
  }
  return undefined;
}

/** A menu of page numbers, set to choose the page after its current one. */
export function pageMenu({ dom }: PageText, isNear: (node: DomNode) => boolean): Control | undefined {
  for (const node of dom.nodes.filter(({ nodeName, hidden }) => nodeName === 'select' && !hidden)) {
    const options = node.children.filter(({ nodeName }) => nodeName === 'option');
    const counts =
      options.length > 1 && options.every((option, index) => /\d+/.exec(rawText(option))?.[0] === `${index + 1}`);
    if (!counts || !isNear(node)) continue;
    const next =
      options[
        Math.max(
          0,
          options.findIndex(({ layout }) => layout.includes('chosen')),
        ) + 1
      ];
    const option = next && (next.attribs.value ?? rawText(next).trim());
    return { node, option, label: '', spoken: '', marks: '', disabled: !next, submits: false };
  }
  return undefined;
}
