import { PAGE_NAME } from '../../model/words/position-names.ts';
import type { DomNode } from '../formats/dom.ts';
import type { PageText } from '../page-text.ts';
import { rawText } from '../selectors/node-values.ts';
import type { Control } from './controls.ts';
import { positionIn } from './pager-links.ts';

/** How a recipe calls a pager that is a row of page numbers. */
export const NUMBERS = 'page numbers';

const CURRENT_CLASS = /active|current|selected/i;

interface Numbered {
  number: number;
  node: DomNode;
  control: Control | undefined;
}

/** Whether the markup calls one of a row's members the current one. */
export function isMarkedCurrent(node: DomNode, row: DomNode): boolean {
  const isMarked = ({ attribs }: DomNode): boolean =>
    (attribs['aria-current'] ?? attribs['aria-selected'] ?? attribs['aria-pressed'] ?? 'false') !== 'false' ||
    CURRENT_CLASS.test(attribs.class?.replace(/inactive|unselected|interactive|\S+:\S+/g, '') ?? '');
  return node.closest((one) => one !== row && row.contains(one) && isMarked(one)) !== undefined;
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

const BARE_NUMBER = /^\[?(\d{1,6})\]?$/;

/** The number that some text is, perhaps after a word for "page". */
function numberIn(text: string): number | undefined {
  const [, word, digits] = /^(?:.*?(\p{L}+)\.? )?\[?(\d{1,6})\]?$/u.exec(text) ?? [];
  return digits !== undefined && (word === undefined || PAGE_NAME.test(word)) ? Number(digits) : undefined;
}

/** A row of page numbers, with the current one if that can be told. */
export interface NumberRow {
  box: DomNode;
  numbers: Numbered[];
  current: number | undefined;
  /** The markup says which is current. */
  isMarked: boolean;
}

/** The rows of page numbers that these controls stand in, the last first. */
export function numberRows(text: PageText, controls: Control[]): NumberRow[] {
  // A number may come with words for those who cannot see the row: "Go to page 2".
  const numbered = controls.filter(
    ({ node }) => text.piecesIn(node).filter((piece) => numberIn(piece.text) !== undefined).length === 1,
  );
  const boxes = new Set(
    numbered.flatMap(({ node }) => node.closest((one) => text.countIn(one) > text.countIn(node)) ?? []),
  );
  return [...boxes].reverse().flatMap((box) => {
    const numbers = text.piecesIn(box).flatMap(({ node, text: words }): Numbered[] => {
      const number = numberIn(words);
      return number === undefined ? [] : [{ number, node, control: numbered.find((one) => one.node.contains(node)) }];
    });
    const marked = numbers.filter(({ node, control }) => !control || control.disabled || isMarkedCurrent(node, box));
    const isMarked = marked.length === 1;
    const isPlain = numbers.every(({ control }) => !control || BARE_NUMBER.test(control.label));
    const current = (isMarked ? marked[0] : oddOneOut(numbers))?.number;
    const areYears = numbers.every(
      ({ number, control }) => number > 1800 && number < 2100 && positionIn(control?.url ?? 'about:') === undefined,
    );
    return numbers.length > 1 && !areYears && (isMarked || isPlain) ? [{ box, numbers, current, isMarked }] : [];
  });
}

/** The control for the page after the current one, and whether that one is marked as such. */
export function followingNumber(
  rows: NumberRow[],
  controls: Control[],
  assumed?: number,
): { control: Control; isMarked: boolean } | undefined {
  for (const { box, numbers, isMarked, current = assumed } of rows) {
    if (current === undefined) continue;
    const next = numbers.find(({ number }) => number === current + 1)?.control;
    if (next) return { control: next, isMarked };
    // A pager that shows ten numbers at a time goes on through its dots.
    const here = numbers.find(({ number }) => number === current)?.node;
    const dots = controls.find(
      ({ label, node }) => /^(?:…|\.{3})$/.test(label) && box.contains(node) && here && node.order > here.order,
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
    return { node, option, label: '', spoken: '', marks: '', disabled: !next };
  }
  return undefined;
}
