import { FACT_LABELS } from '../../model/words/vocabulary.ts';
import type { DomNode } from '../formats/dom.ts';
import { exactValueOf, seenText } from '../selectors/shown-values.ts';
import { dateWithin } from '../shape/dates.ts';
import { isInComments } from './own-prose.ts';
import { marksOn, type Subject } from './subject.ts';

const PUBLISHED = [
  'article:published_time',
  'datepublished',
  'dc.date.issued',
  'dc.date',
  'dcterms.created',
  'parsely-pub-date',
  'pubdate',
  'date',
];
const REACH = 15;

/** When a page's thing was published, in ISO 8601. `frame` holds its byline and its footer. */
export function dateOf(subject: Subject, stated: string[], label: RegExp, frame?: DomNode): string | undefined {
  const { dom, declared, locale, heading, text } = subject;
  const read = (texts: (string | undefined)[]): string | undefined =>
    texts.map((one) => one && dateWithin(one, locale.language)).find(Boolean);
  const shown = (): string[] => {
    const isOwn = (node: DomNode): boolean =>
      !node.hidden && !isInComments(node, subject) && (subject.gapTo(node) <= REACH || Boolean(frame?.contains(node)));
    const isUpdate = (node: DomNode): number =>
      Number(/updated|modified/.test(marksOn(node)) && !/published/.test(marksOn(node)));
    const nodes = [
      ...dom.nodes.filter(({ nodeName }) => nodeName === 'time'),
      ...subject.marked(/\b(?:date|published|posted|timestamp)\b/),
    ].filter(isOwn);
    const lines = heading
      ? [...text.piecesAfter(heading, 6), ...text.piecesBefore(heading, 2)].filter((piece) => piece.text.length < 80)
      : [];
    return [
      ...nodes
        .sort((a, b) => isUpdate(a) - isUpdate(b))
        .map((node) => node.attribs.datetime ?? exactValueOf(node, seenText(node))),
      ...lines.map(({ node }) => node.nodeValue ?? ''),
    ];
  };
  return (
    read([...stated, ...PUBLISHED.flatMap((name) => declared.metas(name))]) ??
    read([subject.fact(label)]) ??
    read(shown())
  );
}

/** Whether a page has a date of its own, even one that could mean two days. */
export function isDated(subject: Subject): boolean {
  const lines = subject.heading ? subject.text.piecesAfter(subject.heading, 3) : [];
  return (
    lines.some(({ text }) => /^\d\d?[/.-]\d\d?[/.-]\d{4}\b/.test(text)) ||
    dateOf(subject, [], FACT_LABELS.date) !== undefined
  );
}
