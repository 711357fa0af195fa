// A page about one thing as one record: the standard fields of its kind, then its other facts.

import { entriesOf, type Json, type JsonObject, objectFrom } from '../../model/json.ts';
import type { Kind } from '../../model/kinds.ts';
import { comparable, unusedName } from '../../model/names.ts';
import { FACT_LABELS } from '../../model/words/vocabulary.ts';
import type { DomNode } from '../formats/dom.ts';
import type { PageText, Piece } from '../page-text.ts';
import type { RecordsSpec } from '../spec.ts';
import { frameOf, readArticle, topicsOf } from './article.ts';
import { articleBodyOf } from './article-body.ts';
import { factsAmong, noticeOf, ownPieces, readItemPage } from './item-page.ts';
import { isInComments, LEAST_UNDECLARED, lengthOf } from './own-prose.ts';
import { readEvent, readJob, readRecipe } from './postings.ts';
import { readProduct } from './product.ts';
import { type Subject, subjectOf } from './subject.ts';

const READERS: Record<Kind, (subject: Subject) => JsonObject> = {
  product: readProduct,
  article: readArticle,
  job: readJob,
  event: readEvent,
  recipe: readRecipe,
};
const MOST_FACTS = 60;
/** On a page with more runs of text than this, a class is the theme's name for a box and not for a fact. */
const SMALL_PAGE = 60;

/** The text that may hold a thing's facts. An article has them beside its body, and not in it. */
function factTexts(subject: Subject, kind: Kind): DomNode[] {
  const { text, heading } = subject;
  const body = kind === 'article' ? (articleBodyOf(subject)?.texts ?? []) : [];
  const isArticle = ({ nodeName }: DomNode): boolean => nodeName === 'article';
  const frame = kind === 'article' ? (body[0]?.closest(isArticle) ?? frameOf(subject)) : undefined;
  const pieces =
    frame && isArticle(frame)
      ? text.piecesIn(frame)
      : ownPieces(text).filter(({ node }) => frame?.contains(node) ?? true);
  const taken = new Set(body);
  // An article's links lead to the next post, or share it. Only a label before one makes it a fact.
  const isLabelled = (link: DomNode): boolean =>
    /[:：]$/.test(text.piecesBefore(link, 1)[0]?.text ?? '') ||
    link.closest(({ nodeName }) => /^(?:dd|td)$/.test(nodeName)) !== undefined;
  const isApart = (node: DomNode): boolean =>
    kind === 'article' &&
    (node.nodeName === 'a' ? !isLabelled(node) : /^(?:form|button|nav)$/.test(node.nodeName)) &&
    !(heading && node.contains(heading));
  return pieces
    .map(({ node }) => node)
    .filter(
      (node) => !taken.has(node) && !heading?.contains(node) && !isInComments(node, subject) && !node.closest(isApart),
    );
}

function otherFacts(subject: Subject, kind: Kind, own: JsonObject): [string, Json][] {
  const texts = factTexts(subject, kind);
  const said = Object.values(own)
    .flat()
    .map((value) => comparable(`${value}`));
  const isStandard = (label: string): boolean =>
    Object.entries(FACT_LABELS).some(([name, words]) => own[name] && words.test(label.toLowerCase())) ||
    (label.toLowerCase() in own && own[label.toLowerCase()] !== null);
  const held = new Set(texts);
  const { pieces } = subject.text;
  const leadsIn = (value: string): boolean =>
    /^\p{L}+(?: \p{L}+)?$/u.test(value) &&
    pieces.some(
      (piece, at) =>
        held.has(piece.node) &&
        piece.text === comparable(value) &&
        pieces[at + 1]?.node.closest(({ nodeName }) => nodeName === 'time' || (nodeName === 'a' && kind === 'article')),
    );
  const isNew = ({ name, value, isLabelled }: ReturnType<typeof factsAmong>[number]): boolean =>
    isLabelled
      ? !isStandard(name)
      : texts.length <= SMALL_PAGE &&
        !isStandard(name) &&
        !/price|title|date|author|label/.test(name) &&
        !said.some((one) => one.includes(comparable(value))) &&
        !/[:：]$/.test(value) &&
        // A word or two before a link or a date is its label.
        !leadsIn(value);
  const facts = new Map<string, string>();
  for (const { name, value } of factsAmong(subject.text, texts).filter(isNew).slice(0, MOST_FACTS))
    if (facts.get(name) !== value) facts.set(unusedName(name, { has: (one) => facts.has(one) || one in own }), value);
  return [...facts];
}

/** Lists of links are left out as suggestions. Where they are most of a page, as of a guide's index, they may be its text. */
function withListedText(text: PageText): Piece[] {
  const own = ownPieces(text);
  const main = text.pieces.filter(({ node }) => text.prominenceOf(node) === 1);
  if (lengthOf(main) - lengthOf(own) < Math.max(lengthOf(own) / 2, LEAST_UNDECLARED)) return own;
  const kept = new Set([...own.map(({ node }) => node), ...(articleBodyOf(subjectOf(text))?.texts ?? [])]);
  return text.pieces.filter(({ node }) => kept.has(node));
}

/** Undefined if the page shows nothing, or a notice in place of its thing. */
export function readThing(text: PageText, thing: RecordsSpec['thing']): JsonObject | undefined {
  if (typeof thing !== 'string' || thing === 'page') return readItemPage(text, withListedText(text));
  const subject = subjectOf(text);
  const isDeclared = subject.entitiesOf(thing).length > 0;
  if (noticeOf(text) || (text.pieces.length === 0 && !isDeclared)) return undefined;
  const own = { ...READERS[thing](subject), ...(thing === 'article' && topicsOf(subject)) };
  return objectFrom([...entriesOf(own), ...otherFacts(subject, thing, own)]);
}
