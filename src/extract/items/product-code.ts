// The code by which a shop knows a product. The one that a person sees wins over one that is only declared.

import { partsOf } from '../../model/urls.ts';
import { FACT_LABELS } from '../../model/words/vocabulary.ts';
import { type DomNode, fold, readText } from '../formats/dom.ts';
import { SURROUNDINGS } from '../page-text.ts';
import { moneyIn } from '../shape/money.ts';
import { BUYING_BOX, lettersOf, type Subject } from './subject.ts';

const CODE = /^(?=.*\d)[\p{L}\p{N}][\p{L}\p{N}._/ -]{1,39}$/u;
const LABELLED = /(?:^|[|·] )([\p{L}. #-]{2,24}?)(?:\s?[:：#]\s*|\.\s+|\s+(?=\d))([^\s|]*)\s*$/u;
/** A shorter code may stand in an address or a form by chance. */
const LEAST_TELLING = 6;

interface ShownCode {
  code: string;
  label: string;
  node: DomNode;
}

/** Without a label before it, or words after it. */
const bare = (code: string): string =>
  code.replace(/^sku(?::\s*|\s+)/i, '').replace(/^(\S*\d\S{3,}) \p{L}\p{Ll}{2}.*/su, '$1');

/** The texts that could be codes, each with the words before it. */
function shownCodes({ text }: Subject): ShownCode[] {
  const lines = text.pieces.map(({ node }) => (node.nodeValue ?? '').trim());
  return text.pieces.flatMap(({ node }, at) => {
    const line = lines[at] as string;
    if (!/\d/.test(line) || line.length > 120 || text.prominenceOf(node) <= SURROUNDINGS) return [];
    const [, own, after] = LABELLED.exec(fold(line)) ?? [];
    const [label = '', code] = after ? [own, after] : [lines[at - 1], bare(fold(line))];
    return CODE.test(code)
      ? {
          code,
          label: fold(label)
            .replace(/[\s:：#]+$/, '')
            .toLowerCase(),
          node,
        }
      : [];
  });
}

/** What the page's forms and buttons would send. */
function sentValues({ dom }: Subject): string[] {
  return dom.nodes.flatMap(({ nodeName, attribs }) =>
    Object.keys(attribs).flatMap((name) =>
      (nodeName === 'input' && name === 'value') || name.startsWith('data-') ? (attribs[name] as string) : [],
    ),
  );
}

function idsInAddress({ dom }: Subject): Set<string> {
  const parts = URL.canParse(dom.url) ? [...partsOf(dom.url).values()] : [];
  const pieces = parts.flatMap((part) => [part, ...part.split(/[\W_]+/), ...(part.match(/\d{4,}/g) ?? [])]);
  return new Set(pieces.filter((one) => /^(?=.*\d)\w{4,30}$/.test(one)));
}

/** The code that the page shows as its product's: by its label, or since its address or its order form has it too. */
export function shownSku(subject: Subject): ShownCode | undefined {
  const codes = shownCodes(subject);
  const ids = [...idsInAddress(subject)].map(lettersOf);
  const name = lettersOf(subject.nameAmong([]) ?? '');
  const isNear = ({ node }: ShownCode): boolean => subject.gapTo(node) <= BUYING_BOX;
  const isNamed = ({ label }: ShownCode): boolean => FACT_LABELS.sku.test(label);
  const isTelling = ({ code, label }: ShownCode): boolean =>
    lettersOf(code).length >= LEAST_TELLING &&
    !code.includes(' ') &&
    !name.includes(lettersOf(code)) &&
    !FACT_LABELS.gtin.test(label) &&
    moneyIn(code).length === 0;
  const inputs = new Set(
    subject.dom.nodes.flatMap(({ attribs }) => (attribs.type === 'hidden' && attribs.value) || []),
  );
  return (
    codes.find((one) => isNamed(one) && isNear(one)) ??
    codes.find((one) => isTelling(one) && ids.some((id) => id.endsWith(lettersOf(one.code)))) ??
    codes.find((one) => isTelling(one) && inputs.has(one.code) && /^[\p{L} .]{2,24}$/u.test(one.label))
  );
}

function markedSku(subject: Subject): string | undefined {
  const marked = subject.marked(/\bsku\b|\b(?:product|item|article) (?:code|number|identifier|ref\w*)\b/, 60);
  const node = subject.nearest(marked, BUYING_BOX);
  return (
    node &&
    readText(subject.dom, node)
      .split(/[:：]\s*|\s(?=\d)/)
      .at(-1)
  );
}

/** `others` are the weaker sources, which count only if the page shows no code. */
export function skuOf(
  subject: Subject,
  declared: string | undefined,
  others: (string | undefined)[],
): string | undefined {
  const stated = declared && bare(declared);
  const shown = shownSku(subject);
  const isSeen =
    stated && subject.text.pieces.some(({ text }) => text.length < 60 && text.includes(stated.toLowerCase()));
  if (stated && (isSeen || !shown || subject.gapTo(shown.node) > BUYING_BOX)) return stated;
  const labelled = [subject.fact(FACT_LABELS.sku), markedSku(subject)];
  const ids = idsInAddress(subject);
  const code = shown?.code ?? labelled.find((one) => one && CODE.test(bare(one))) ?? others.find(Boolean);
  return code ? bare(code) : sentValues(subject).find((value) => ids.has(value));
}
