// Which kind of thing a page is about.

import type { Kind } from '../../model/kinds.ts';
import { FACT_LABELS, INGREDIENTS_HEADING, STEPS_HEADING } from '../../model/words/vocabulary.ts';
import type { DomNode } from '../formats/dom.ts';
import { within } from '../formats/dom.ts';
import type { PageText } from '../page-text.ts';
import { sectionUnder } from './description.ts';
import { LEAST_DECLARED, LEAST_UNDECLARED, lengthOf, proseOf } from './own-prose.ts';
import { isDated } from './page-date.ts';
import { cartButtonsOf, stockNoteOf } from './product.ts';
import { shownSku } from './product-code.ts';
import { ownPrice } from './shown-prices.ts';
import { type Subject, subjectOf } from './subject.ts';

export const saysArticle = (subject: Subject): boolean =>
  subject.entitiesOf('article').length > 0 || /article|blog/i.test(subject.declared.meta('og:type') ?? '');

/** A post of any length: its heading, some prose and a date stand in one `article`, which holds no other. */
export function isDatedEntry(subject: Subject): boolean {
  const frame = subject.heading?.closest(({ nodeName }) => nodeName === 'article');
  const parts = frame ? within(subject.dom, frame) : [];
  return (
    parts.some(({ nodeName, attribs }) => nodeName === 'time' && attribs.datetime) &&
    !parts.some(({ nodeName }) => nodeName === 'article') &&
    proseOf(subject).some(({ node }) => frame?.contains(node))
  );
}

export function declaredKind(subject: Subject): Kind | undefined {
  const kinds = (['recipe', 'job', 'product', 'event'] as const).filter((kind) => subject.entitiesOf(kind).length > 0);
  // A review declares the product that it is about, and offers none.
  const isReview = subject.entitiesOf('article').length > 0 && cartButtonsOf(subject).length === 0;
  return (
    kinds.find((kind) => !(isReview && (kind === 'product' || kind === 'event'))) ??
    (/product/i.test(subject.declared.meta('og:type') ?? '') && !/group/i.test(subject.declared.meta('og:type') ?? '')
      ? 'product'
      : undefined)
  );
}

export const hasRecipeSections = (subject: Subject): boolean =>
  [INGREDIENTS_HEADING, STEPS_HEADING].every((words) => sectionUnder(subject, words));

/** The code of a product and its price or stock, for a page that declares nothing and may have no cart. */
export function labelOfProduct(subject: Subject): DomNode[] {
  const { price } = ownPrice(subject);
  const offer = subject.heading && (price && price.score >= 3 ? price.node : stockNoteOf(subject));
  const code = offer && shownSku(subject);
  return offer && code ? [offer, code.node] : [];
}

/** The kind of a page that is known to be about one thing; undefined if nothing tells. */
export function kindOf(text: PageText): Kind | undefined {
  const subject = subjectOf(text);
  const declared = declaredKind(subject);
  if (declared) return declared;
  const prose = lengthOf(proseOf(subject));
  const price = ownPrice(subject).price;
  const hasCart = cartButtonsOf(subject).some((button) => subject.gapTo(button) <= 150);
  if (hasCart && (price || !saysArticle(subject))) return 'product';
  if (hasRecipeSections(subject)) return 'recipe';
  if (subject.fact(FACT_LABELS.salary) && (subject.fact(FACT_LABELS.company) ?? subject.fact(FACT_LABELS.location)))
    return 'job';
  if (!saysArticle(subject) && labelOfProduct(subject).length > 0) return 'product';
  if (saysArticle(subject) && prose >= LEAST_DECLARED) return 'article';
  if (price && price.score >= 2 && subject.heading && !subject.fact(FACT_LABELS.salary)) return 'product';

  return prose >= LEAST_UNDECLARED ||
    (prose >= LEAST_DECLARED && isDated(subject)) ||
    (saysArticle(subject) && prose > 0) ||
    isDatedEntry(subject)
    ? 'article'
    : undefined;
}

export function isPost(text: PageText): boolean {
  const subject = subjectOf(text);
  return subject.entitiesOf('article').length > 0 || isDated(subject);
}
