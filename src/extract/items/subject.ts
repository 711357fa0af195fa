// A page that is about one thing, with what each of its sources says of that thing.

import type { Json, JsonObject } from '../../model/json.ts';
import type { Kind } from '../../model/kinds.ts';
import { comparable, wordsOf } from '../../model/names.ts';
import { remembered } from '../../model/remembered.ts';
import { holdsSecret } from '../../model/words/secret-names.ts';
import { canonicalOf } from '../controls/links.ts';
import {
  absolute,
  type Dom,
  type DomNode,
  ELEMENT,
  fold,
  isHeading,
  languageOf,
  readText,
  within,
} from '../formats/dom.ts';
import type { Piece } from '../page-text.ts';
import { type PageText, SURROUNDINGS } from '../page-text.ts';
import { rawText } from '../selectors/node-values.ts';
import { seenText } from '../selectors/shown-values.ts';
import type { Locale } from '../shape/money.ts';
import { type Declared, declaredIn, type Entity, textsAt, valuesAt } from './declared.ts';
import { labelledFacts, titleOf } from './item-page.ts';

export const DECLARED_TYPES: Record<Kind, RegExp> = {
  recipe: /^Recipe$/i,
  job: /^JobPosting$/i,
  product: /^(?:(?:Individual)?Product(?:Group|Model)?|Vehicle|Car|Book)$/i,
  event: /Event$|^Festival$/,
  article: /Article$|^(?:BlogPosting|LiveBlogPosting|Report)$/i,
};
/** A thing that is the value of one of these is only mentioned. */
const MENTIONS =
  /^(?:item|itemListElement|isRelatedTo|isSimilarTo|isAccessoryOrSparePartFor|hasVariant|itemReviewed|subEvent|hasPart|citation)$/;

/** So many runs of text after its name, a page still speaks of the thing itself. */
export const BUYING_BOX = 60;

export const lettersOf = (text: string): string => comparable(text).replace(/[^\p{L}\p{N}]/gu, '');

/** Whether two names are one, but for a brand before it or the site's name after it. */
export function isSameName(one: string, other: string): boolean {
  const [short = '', long = ''] = [lettersOf(one), lettersOf(other)].sort((a, b) => a.length - b.length);
  return (
    short.length >= Math.min(4, long.length) &&
    short.length > 0 &&
    short.length * 5 >= long.length &&
    long.includes(short)
  );
}

export const marksOn = ({ attribs }: DomNode): string =>
  wordsOf([attribs.class, attribs.id, attribs.itemprop, attribs['data-testid'], attribs['data-test']].join(' '));

export const isSelfLink = (node: DomNode): boolean =>
  node.attribs.href?.startsWith('#') === true && !/[\p{L}\p{N}*†‡]/u.test(rawText(node));

export class Subject {
  readonly text: PageText;
  readonly dom: Dom;
  readonly declared: Declared;
  readonly locale: Locale;
  /** The element that shows its name. */
  readonly heading: DomNode | undefined;
  /** The page's title in its head, which often ends with the site's name. */
  readonly #titles: string[];
  #facts: [string, string][] | undefined;

  constructor(text: PageText) {
    const { dom } = text;
    const head = dom.nodes.find(({ nodeName, namespaceURI }) => nodeName === 'title' && !namespaceURI);
    this.text = text;
    this.dom = dom;
    this.declared = declaredIn(dom);
    this.locale = { base: dom.base, language: languageOf(dom) ?? this.declared.meta('og:locale') };
    this.#titles = [this.declared.meta('og:title', 'twitter:title'), head && fold(rawText(head)).trim()].flatMap(
      (one) => one || [],
    );
    this.heading = this.#findHeading();
  }

  /** The page's title bears its heading out. */
  get isNamed(): boolean {
    const shown = this.heading && seenText(this.heading);
    return this.#titles.some((title) => shown && isSameName(title, shown));
  }

  /** Its labelled facts, in the order of the page. */
  get facts(): [label: string, value: string][] {
    this.#facts ??= labelledFacts(this.text);
    return this.#facts;
  }

  /** Its own address, without a key that the user's had. */
  get url(): string | undefined {
    const address = canonicalOf(this.dom) ?? this.dom.url;
    if (!URL.canParse(address)) return undefined;
    const url = new URL(address);
    for (const [name, value] of [...url.searchParams]) if (holdsSecret(name, value)) url.searchParams.delete(name);
    return url.href;
  }

  fact(label: RegExp): string | undefined {
    return this.facts.find(([one]) => label.test(one.toLowerCase()))?.[1];
  }

  /** The declarations of the page's own thing, if it is of this kind. Several may each tell a part. */
  entitiesOf(kind: Kind): Entity[] {
    const all = this.declared.entities.filter(
      ({ types, under }) => types.some((type) => DECLARED_TYPES[kind].test(type)) && !MENTIONS.test(under ?? ''),
    );
    const names = [this.heading && seenText(this.heading), ...this.#titles].flatMap((one) => one || []);
    const nameOf = ({ fields }: Entity): string =>
      [textsAt(fields, 'headline'), textsAt(fields, 'name')].flat()[0] ?? '';
    const holdsHeading = ({ node }: Entity): boolean => Boolean(this.heading && node?.contains(this.heading));
    const isNamed = (entity: Entity): boolean => names.some((name) => isSameName(name, nameOf(entity)));
    const isExact = (entity: Entity): boolean => lettersOf(nameOf(entity)) === lettersOf(names[0] ?? '');
    const own = all.filter(
      (entity) =>
        holdsHeading(entity) || (isNamed(entity) && !entity.node?.closest(({ nodeName }) => nodeName === 'li')),
    );
    if (own.length > 0)
      return own.some(isExact) ? own.filter((one) => isExact(one) || holdsHeading(one)) : own.length <= 2 ? own : [];
    // A post has a headline of its own, and a teaser of a recipe has no ingredients.
    const whole = all.filter(({ fields, node }) =>
      kind === 'recipe' ? (fields.recipeIngredient ?? fields.ingredients) : !node,
    );
    return (kind === 'recipe' ? new Set(whole.map(nameOf)).size : all.length) === 1 ? whole : [];
  }

  /** All that they say, as one thing with several values for a property. */
  fieldsOf(kind: Kind): JsonObject[] {
    return this.entitiesOf(kind).map(({ fields }) => fields);
  }

  /** The name that a person sees, else the one that is declared. */
  nameAmong(declared: string[]): string | undefined {
    const shown = this.heading && this.#nameIn(this.heading, declared);
    const [title] = this.#titles;
    const isBorneOut = shown && [...declared, ...this.#titles].some((one) => isSameName(one, shown));
    return isBorneOut ? shown : (declared[0] ?? (shown || (title && this.#withoutSite(title))));
  }

  /** The shown elements with such a mark in the main part of the page, the innermost of each, in the order of the page. */
  marked(mark: RegExp, longest = 120): DomNode[] {
    const { text } = this;
    const isShown = (node: DomNode): boolean =>
      node.nodeType === ELEMENT &&
      text.countIn(node) > 0 &&
      (text.countIn(node) <= 12 || longest > 500) &&
      text.prominenceOf(node) > SURROUNDINGS;
    const all = this.dom.nodes.filter(
      (node) =>
        (node.attribs.class || node.attribs.id || node.attribs.itemprop) &&
        isShown(node) &&
        mark.test(marksOn(node)) &&
        readText(this.dom, node).length <= longest,
    );
    return all.filter((node, at) => !(all[at + 1] && node.contains(all[at + 1] as DomNode)));
  }

  /** The one that stands nearest to the heading, if it is within so many runs of text. */
  nearest(nodes: DomNode[], reach: number): DomNode | undefined {
    return nodes
      .map((node) => ({ node, gap: this.gapTo(node) }))
      .filter(({ gap }) => gap <= reach)
      .sort((a, b) => a.gap - b.gap)[0]?.node;
  }

  /** The runs of text between the heading and a node. Those before the heading count thrice. */
  gapTo(node: DomNode): number {
    const { text, heading = this.dom.root.firstChild ?? this.dom.root } = this;
    if (!this.heading) return text.piecesBefore(node, Infinity).length / 4;
    return node.order >= heading.order ? text.countBetween(heading, node) : text.countBetween(node, heading) * 3 + 1;
  }

  images(declared: Json[]): string[] {
    const addresses = declared.flatMap((one) =>
      typeof one === 'string' ? one : ([valuesAt(one, 'url'), valuesAt(one, 'contentUrl')].flat()[0] ?? []),
    );
    const all = addresses.length > 0 ? addresses : this.declared.metas('og:image');
    return [...new Set(all.map((address) => absolute(`${address}`, this.dom.base)))].filter(
      (address) => !address.startsWith('data:'),
    );
  }

  /** A heading may also hold a code or a badge, in an element of its own, which no other source has in the name. */
  #nameIn(heading: DomNode, declared: string[]): string {
    const names = new Set([...declared, ...this.#titles.map((title) => this.#withoutSite(title))].map(lettersOf));
    // A manual's heading ends with a sign that links to it.
    const whole = fold(seenText(heading, new Set(within(this.dom, heading).filter(isSelfLink))));
    const parts = this.text.piecesIn(heading).map(({ node }) => node.nodeValue ?? '');
    const runs = [parts.slice(0, -1), parts.slice(1), parts.slice(1, -1)].map((run) => fold(run.join(' ')).trim());
    const isName = (run: string): boolean => run.length * 2 > whole.length && names.has(lettersOf(run));
    return [whole, ...runs].find(isName) ?? whole;
  }

  #withoutSite(title: string): string {
    const [first = title] = title.split(/ [|–—·»-] | :: /).sort((a, b) => b.length - a.length);
    return first;
  }

  /** The heading that the page's own title bears out; a logo may be an `h1` too. */
  #findHeading(): DomNode | undefined {
    const { text, dom } = this;
    const site = this.declared.meta('og:site_name') ?? '';
    const headings = dom.nodes.filter((node) => isHeading(node) && text.countIn(node) > 0).slice(0, 200);
    const scoreOf = (node: DomNode): number => {
      const words = seenText(node);
      const share = Math.max(
        0,
        ...this.#titles.map((title) => (isSameName(title, words) ? Math.min(1, words.length / title.length) : 0)),
      );
      const isLogo = lettersOf(words) === lettersOf(site) || text.prominenceOf(node) <= SURROUNDINGS;
      return share && share + Number(node.nodeName === 'h1') - Number(isLogo) * 1.1;
    };
    const [best] = headings.map((node) => ({ node, score: scoreOf(node) })).sort((a, b) => b.score - a.score);
    const usual = titleOf(text);
    const isUsualPlain =
      usual?.nodeName === 'h1' && text.prominenceOf(usual) > SURROUNDINGS && (best?.score ?? 0) < 0.5;
    if (best && best.score > 0.25 && !isUsualPlain) return best.node;
    return isUsualPlain ? usual : (this.#lineOfTitle() ?? usual);
  }

  /** A page with no headings may show its title in a plain element. */
  #lineOfTitle(): DomNode | undefined {
    const names = new Set(this.#titles.map((title) => lettersOf(this.#withoutSite(title))));
    const isTitle = ({ text, node }: Piece): boolean =>
      text.length >= 4 &&
      text.length < 200 &&
      names.has(lettersOf(text)) &&
      !node.closest(({ nodeName }) => /^(?:a|li|nav)$/.test(nodeName));
    return this.text.pieces.find(isTitle)?.node.parentNode ?? undefined;
  }
}

export const subjectOf = remembered((text: PageText): Subject => new Subject(text));
