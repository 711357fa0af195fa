import { wordsOf } from '../../model/names.ts';
import { remembered } from '../../model/remembered.ts';
import { PAGER_MARK } from '../../model/words/markup-names.ts';
import { isPositionParameter } from '../../model/words/position-names.ts';
import type { Dom } from '../formats/dom.ts';
import { absolute, type DomNode, isHeading, TEXT } from '../formats/dom.ts';
import type { PageText } from '../page-text.ts';
import { type Control, isPressable, leavesRecord } from './controls.ts';
import type { NextPage } from './forms.ts';
import { formSentBy, submissionOf, takesInput } from './forms.ts';
import { controlAt, targetOf } from './named-pager.ts';
import type { PlacedControl } from './near.ts';
import { ADJOINING, bareControlsAfter, controlsNear, FAR, gapTo, NEAR } from './near.ts';
import type { NumberRow } from './page-numbers.ts';
import { followingNumber, NUMBERS, numberRows, pageMenu } from './page-numbers.ts';
import { isOnSite, isPlainPageLink, isStepOn, leadsOn, positionIn, staysOnList } from './pager-links.ts';
import { clarity, mentionsMore, pointsBack, SAYS_MORE, SAYS_NEXT, senseOf } from './pager-words.ts';

/**
 * How much a control is built like a pager: it stands among page `numbers`, it asks for `more`, the markup has `marked`
 * it as one, it is `flanked` by numbers or a disabled way back, it only says `next`, or all is `unknown` but its place.
 * A wizard's button may be any of the last three.
 */
export type PagerForm = 'numbers' | 'more' | 'marked' | 'flanked' | 'next' | 'unknown';

/** A control that may bring a list's next page. */
export interface Pager {
  control: Control;
  /** How a recipe calls it. */
  name: string;
  /** It says what it does; otherwise only its place beside the list speaks for it. */
  sure: boolean;
  /** Judged from the page alone. `sure` is also true if the recipe names this pager. */
  form: PagerForm;
}

export interface PagerHints {
  /** The name of the pager that has worked before. */
  known?: string;
  /** The page's number, for numbered pagers that do not mark the current one. */
  page?: number;
  /** A link with a one-time token will do, even with no position beside it. */
  trust?: boolean;
  /** The known pager sends a form. */
  submit?: boolean;
}

function nameOf(control: Control, neighbours: Control[]): string {
  const name = (control.spoken || control.label).replace(/[\d\s]+/g, ' ').trim();
  if (name) return name;
  const blanks = neighbours.filter(
    (other) =>
      !other.label && !other.spoken && other.node.parentNode?.parentNode === control.node.parentNode?.parentNode,
  );
  return `icon ${blanks.length - blanks.indexOf(control)} from the end`;
}

/** The box that holds a control and its fellows, and nothing of the list. */
function boxesAround({ node }: Control, items: DomNode[]): DomNode[] {
  const boxes: DomNode[] = [];
  for (
    let box: DomNode | null = node;
    box && boxes.length < 5 && !(items[0] && box.contains(items[0]));
    box = box.parentNode
  )
    boxes.push(box);
  return boxes;
}

function formOfControl(
  control: Control,
  text: PageText,
  items: DomNode[],
  near: PlacedControl[],
  said: number,
): PagerForm {
  if (said <= 0) return 'unknown';
  const boxes = boxesAround(control, items);
  const pieces = text.piecesIn(boxes.at(-1) ?? control.node).map((piece) => piece.text);
  const beside = pieces.length <= FAR ? pieces : [];
  const numbers = beside.filter((piece) => /^\d+$/.test(piece)).map(Number);
  const ranges = [...beside.join(' ').matchAll(/(\d+)\s*[-–]\s*(\d+)/g)];
  const countsRows = ranges.some(([, from, to]) => Number(to) - Number(from) + 1 === items.length);
  const isNumbered = numbers.some((number) => numbers.includes(number + 1));
  const marks = boxes
    .map(({ attribs }) => wordsOf(`${attribs.class} ${attribs.id} ${attribs['aria-label']}`))
    .join(' ');
  const isMarked = PAGER_MARK.test(marks) || /\b(?:next|prev)\b/.test(control.node.attribs.rel ?? '');
  // A wizard numbers its steps too, but does not call them pagination.
  if (countsRows || (isNumbered && isMarked)) return 'numbers';
  if (said === SAYS_MORE) return 'more';
  // On a list's first page the way back is there but disabled. At a wizard's last step it works.
  const hasTwin = near.some((other) => other.gap <= ADJOINING && other.control.disabled && pointsBack(other.control));
  return isMarked ? 'marked' : isNumbered || hasTwin ? 'flanked' : 'next';
}

/** Words around a link. */
const LEAST_SENTENCE = 6;

/** "Read the next part to learn how" leads to another text, and not on in this list. */
function leadsOutOfSentence({ node, url }: Control, here: string): boolean {
  const around = [node.previousSibling, node.nextSibling]
    .map((one) => (one?.nodeType === TEXT && one.nodeValue) || '')
    .join(' ');
  const isSentence = (around.match(/\p{L}{2,}/gu)?.length ?? 0) >= LEAST_SENTENCE && !/\d/.test(around);
  return isSentence && url !== undefined && positionIn(url) === undefined && url.split('?')[0] !== here.split('?')[0];
}

/** A way back that is longer than this goes round. */
export const MOST_STEPS_BACK = 500;

type RatedPager = Pager & { rating: number };

/** What a link's address says for it, where its words say nothing that is known. */
const BY_ADDRESS = 0.55;

const STEP = /^[-+−]\d{2,}$/;

/** The controls around one list, judged by where they stand and where they lead. */
class Surroundings {
  readonly near: PlacedControl[];
  readonly controls: Control[];
  readonly rows: NumberRow[];
  readonly #text: PageText;
  readonly #items: DomNode[];
  readonly #hints: PagerHints;
  readonly #staying = new Map<string, boolean>();
  /** Which way the words of the pager that has worked point; 0 if none has, or they do not say. */
  readonly #sense: number;
  /** The words point the other way, as "Older" does in a list that begins with the oldest. */
  readonly #isReversed: boolean;

  constructor(text: PageText, items: DomNode[], hints: PagerHints) {
    this.#text = text;
    this.#items = items;
    this.#hints = hints;
    this.near = [
      ...controlsNear(text, items, (node) => gapTo(text, items, node).gap <= FAR),
      ...bareControlsAfter(text, items),
    ];
    this.controls = this.near.map(({ control }) => control);
    const onSite = this.controls.filter(({ url }) => url === undefined || isOnSite(text.dom.url, url));
    this.rows = numberRows(text, onSite).filter((row) => this.#isOfList(row));
    this.#sense = senseOf(hints.known ?? '');
    const contradicts = (control: Control): boolean => this.#wordsSay(control) * this.#addressSays(control) < 0;
    this.#isReversed = this.#sense === 0 ? onSite.some(contradicts) : this.#sense < 0;
  }

  /** The pager that has worked leads to lower numbers, as where comments open at their newest page. */
  get countsDown(): boolean {
    const { current } = this.rows.find(({ isMarked }) => isMarked) ?? {};
    const signOf = (control: Control): number => {
      const there = control.url === undefined ? undefined : positionIn(control.url, this.#text.dom.url);
      const way = nameOf(control, this.controls) === this.#hints.known ? 1 : -Number(this.isBack(control));
      return this.#isNumber(control) || there === undefined ? 0 : way * Math.sign(there - (current ?? there));
    };
    const hasOwnWords = this.#sense !== 0 && this.#hints.known !== 'next';
    return hasOwnWords && this.controls.some((control) => signOf(control) < 0);
  }

  isBack(control: Control): boolean {
    const byWords = this.#wordsSay(control) * (this.#isReversed ? -1 : 1);
    // A pager that has worked goes on, even where its numbers count down.
    if (this.#sense !== 0 && nameOf(control, this.controls) === this.#hints.known) return false;
    const byAddress = byWords === 0 ? 0 : this.#addressSays(control);
    return byAddress < 0 || (byWords < 0 && (byAddress === 0 || this.#sense !== 0));
  }

  pagers(): Pager[] {
    const rated = this.near.flatMap((placed): RatedPager[] => {
      const { control, gap, isAfter } = placed;
      if (this.isBack(control)) return [];
      const name = nameOf(control, this.controls);
      const said = this.#clarityOf(control);
      const isKnown = name === this.#hints.known && !this.#isNumber(control) && !this.#isJump(control);
      // A control that says nothing must follow the list directly. That is tested first, as comparing addresses is dear.
      const isCandidate = isKnown || said > 0 || (said === 0 && isAfter && gap <= ADJOINING);
      if (!isKnown && leadsOutOfSentence(control, this.#text.dom.url)) return [];
      if (!isCandidate || !this.#isPlacedAsPager(placed, said, isKnown)) return [];
      const rating = (isKnown ? 2 : said) - gap / 50 - (isAfter ? 0 : 0.1);
      const form = formOfControl(control, this.#text, this.#items, this.near, said);
      return [{ control, name, sure: isKnown || (said > 0 && isPressable(control.node)), rating, form }];
    });
    return [...rated, ...this.#numberPager(rated), ...this.#menuPager()]
      .sort((a, b) => b.rating - a.rating)
      .map(({ rating: _, ...pager }) => pager);
  }

  staysOn({ url }: Control): boolean {
    if (url !== undefined && !this.#staying.has(url)) this.#staying.set(url, staysOnList(this.#text.dom.url, url));
    return url === undefined || this.#staying.get(url) === true;
  }

  /** A row may name the list by another path, if it marks its current page and its links carry their positions. */
  #isOfList({ numbers, isMarked }: NumberRow): boolean {
    const links = numbers.flatMap(({ control }) => (control?.url && control.url !== this.#text.dom.url ? control : []));
    return (
      links.length === 0 ||
      links.some((link) => this.staysOn(link) || (isMarked && positionIn(link.url as string) !== undefined))
    );
  }

  #isNumber(control: Control): boolean {
    return (
      /^\d+$/.test(control.label) || this.rows.some(({ numbers }) => numbers.some((one) => one.control === control))
    );
  }

  /** Of steps such as "-100" and "-10", only one as long as the page skips no rows, and only in the way that has worked. */
  #isJump({ label }: Control): boolean {
    const { known = label[0] } = this.#hints;
    return STEP.test(label) && label !== `${known}${this.#items.length}`;
  }

  #wordsSay(control: Control): number {
    if (pointsBack(control)) return -1;
    const said = clarity(control);
    return Number(said >= 0.6 && said !== SAYS_MORE);
  }

  /** Which way a link leads: by the page's declared neighbours, by the row of numbers, or by its address. */
  #addressSays(control: Control): number {
    const { dom } = this.#text;
    const { url, disabled } = control;
    if (!url || disabled) return 0;
    if (declaredNext(dom) === url) return 1;
    for (const { numbers, current, isMarked } of this.rows) {
      const twin = numbers.find((one) => one.control?.url === url);
      if (twin && isMarked) return Math.sign(twin.number - (current as number));
    }
    const here = positionIn(dom.url, url);
    const there = positionIn(url, dom.url);
    if (there === undefined || !this.staysOn(control)) return 0;
    return here === undefined ? Number(there === 2) : Math.sign(there - here);
  }

  #clarityOf(control: Control): number {
    if (this.#isNumber(control) || this.#isJump(control)) return -1;
    if (STEP.test(control.label)) return BY_ADDRESS;
    if (pointsBack(control)) return /\bfirst\b/.test(control.marks) ? -1 : SAYS_NEXT;
    const said = clarity(control);
    const { url } = control;
    const from = this.#text.dom.url;
    const count = this.#items.length;
    if (said !== 0 || !url || positionIn(url) === undefined) return said;
    return (this.staysOn(control) && isStepOn(from, url, count)) || this.#offersMore(control) ? BY_ADDRESS : 0;
  }

  /** Whether a link speaks of more, among other words, and carries the position of a second page. */
  #offersMore(control: Control): boolean {
    const from = this.#text.dom.url;
    const count = this.#items.length;
    const [here = 0, there = -1] = [positionIn(from, control.url), positionIn(control.url ?? '', from)];
    return mentionsMore(control) && (here === 0 ? [1, 2, count, count + 1] : [here + 1, here + count]).includes(there);
  }

  /** Whether a link that does not stay with the list's address may be its pager all the same. */
  #mayLeaveFor({ control, gap }: PlacedControl, said: number, isKnown: boolean): boolean {
    const url = control.url as string;
    const here = this.#text.dom.url;
    const isAmongNumbers = this.rows.some(({ numbers }) => numbers.some((one) => one.control?.url === url));
    if (
      isAmongNumbers ||
      (said > 0 && said !== SAYS_MORE && isOnSite(here, url) && isStepOn(here, url, this.#items.length))
    )
      return true;
    // "Next" may lead anywhere on the page's own host.
    return (
      (said >= SAYS_NEXT || isKnown || (gap === 0 && this.#offersMore(control))) &&
      gap <= NEAR &&
      url.startsWith(`${new URL(here).origin}/`)
    );
  }

  /** Whether a control stands and leads where a pager would. `said` is its clarity. */
  #isPlacedAsPager(placed: PlacedControl, said: number, isKnown: boolean): boolean {
    const { control, gap, isAfter } = placed;
    const here = this.#text.dom.url;
    const { url, form, node } = control;

    if (!this.staysOn(control) && !this.#mayLeaveFor(placed, said, isKnown)) return false;
    const goesOn = (): boolean => !url || leadsOn(here, url, this.#items.length);
    // "More" below a teaser leads to a page of its own.
    if (
      url &&
      said === SAYS_MORE &&
      !isKnown &&
      !goesOn() &&
      new URL(url).pathname !== new URL(here).pathname &&
      (gap > 0 || !isAfter)
    )
      return false;
    if (said >= SAYS_NEXT || (url && (isKnown || said > 0))) return true;
    if (isKnown || said > 0) return gap <= (isAfter ? NEAR : ADJOINING * 2);
    const isSending = form !== undefined && (takesInput(form) || submissionOf(node)?.body !== undefined);
    return !node.closest(isHeading) && !(isSending && !carriesPage(node)) && goesOn();
  }

  #numberPager(others: RatedPager[]): RatedPager[] {
    const { control, isMarked } = followingNumber(this.rows, this.controls, this.#hints.page) ?? {};
    if (!control || this.countsDown) return [];
    // Beside a row of numbers, "Next" may jump to the next block of them.
    const isSameAsNext = control.url && others.some((other) => other.sure && other.control.url === control.url);
    const usual = this.#hints.known === NUMBERS ? 2 : 0.65;
    // Numbers of which none is the current one may be a rating, and a menu of them a quantity.
    const rating = isMarked && !isSameAsNext ? 3 : usual;
    return [{ control, name: NUMBERS, sure: true, rating, form: isMarked ? 'numbers' : 'marked' }];
  }

  #menuPager(): RatedPager[] {
    const text = this.#text;
    const items = this.#items;
    const isNear = (node: DomNode): boolean =>
      !items.some((item) => item.contains(node)) && gapTo(text, items, node).gap <= ADJOINING * 2;
    const control = pageMenu(text, isNear);
    const rating = this.#hints.known === 'page menu' ? 2 : 0.45;
    return control ? [{ control, name: 'page menu', sure: true, rating, form: 'marked' }] : [];
  }
}

/** Whether a form of nothing but hidden values names a page. */
function carriesPage(button: DomNode): boolean {
  const fields = [...new URLSearchParams(submissionOf(button)?.body)];
  return !takesInput(formSentBy(button) as DomNode) && fields.some(isPositionParameter);
}

export const declaredNext = remembered(({ nodes, base }: Dom): string | undefined => {
  const href = nodes.find(({ nodeName, attribs }) => nodeName === 'link' && attribs.rel === 'next')?.attribs.href;
  return href && absolute(href, base);
});

/** In a manual, the next page that a list's last one declares is the next chapter. It stands in for no pager that has worked, nor for page numbers. */
function declaredPage(text: PageText, items: DomNode[], hints: PagerHints): string | undefined {
  const { dom } = text;
  const url = declaredNext(dom);
  if (!url || (staysOnList(dom.url, url) && leadsOn(dom.url, url, items.length))) return url;
  const hasNumbers = (): boolean => new Surroundings(text, items, hints).rows.some(({ isMarked }) => isMarked);
  return (hints.known ?? 'next') === 'next' && !hasNumbers() ? url : undefined;
}

/** A link that says "next" and leads to the following page of this address, however far from the items it stands. */
function farLink(text: PageText, items: DomNode[]): string | undefined {
  const here = text.dom.url;
  const isOnward = ({ control, isAfter }: PlacedControl): boolean =>
    isAfter &&
    control.url !== undefined &&
    !control.disabled &&
    clarity(control) >= SAYS_NEXT &&
    isPlainPageLink(control.url) &&
    staysOnList(here, control.url) &&
    isStepOn(here, control.url, items.length);
  const mayLeadOn = ({ attribs: { href = '' } }: DomNode): boolean => /\d/.test(href);
  return controlsNear(text, items, mayLeadOn).find(isOnward)?.control.url;
}

/** The controls that may bring the page after these items, likeliest first. Disabled ones are included. */
export function findPagers(text: PageText, items: DomNode[], hints: PagerHints = {}): Pager[] {
  const target = targetOf(hints.known);
  if (target === undefined) return new Surroundings(text, items, hints).pagers();
  const control = controlAt(text.dom, target);
  return control ? [{ control, name: hints.known as string, sure: true, form: 'marked' }] : [];
}

/** An enabled control that leads towards the list's first page. `known` is the pager that leads on. */
export function findWayBack(text: PageText, items: DomNode[], known?: string): Pager | undefined {
  const around = new Surroundings(text, items, { known });
  const isOfRow = (control: Control): boolean => around.rows.some(({ box }) => box.contains(control.node));
  const controls = around.near
    .filter(({ control, gap }) => gap <= NEAR && !control.disabled && (around.staysOn(control) || isOfRow(control)))
    .map(({ control }) => control);
  const back = controls.findLast((control) => around.isBack(control) && !/^back$/i.test(control.label));
  const isPastFirst = around.rows.some(({ current = 0 }) => current > 1);
  const one = around.rows
    .flatMap(({ numbers }) => numbers)
    .find(({ number, control }) => number === 1 && control && controls.includes(control));
  const beginsAtOne = (back || isPastFirst) && !around.countsDown;
  const ways = [beginsAtOne ? (one?.control ?? controls.find(({ label }) => label === '1')) : undefined, back];
  const control = ways.find((way) => way && isPlainPageLink(way.url ?? '')) ?? ways[0] ?? back;
  const form = control && control === back ? formOfControl(control, text, items, around.near, 1) : 'numbers';
  return control && { control, name: 'back', sure: true, form };
}

/** Whether a record's own page shows a later page of its list, as where comments open at the newest. */
export function opensMidway(text: PageText, items: DomNode[], known?: string): boolean {
  const url = items.length > 0 ? findWayBack(text, items, known)?.control.url : undefined;
  return url !== undefined && !leavesRecord(text.dom, url) && positionIn(text.dom.url, url) !== 1;
}

/** How to ask for the page after these items with no browser: by a link, or by sending the known pager's form. */
export function findNextPage(text: PageText, items: DomNode[], hints: PagerHints): NextPage | undefined {
  const sure = findPagers(text, items, hints).filter((pager) => pager.sure);
  const enabled = sure.filter(({ control }) => !control.disabled);
  const url = enabled.find(({ control }) => control.url && (hints.trust || isPlainPageLink(control.url)))?.control.url;
  const sender = hints.submit ? enabled.find(({ name }) => name === hints.known) : undefined;
  if (sender && !sender.control.url) return submissionOf(sender.control.node);
  const link =
    url ??
    (sure.some(({ control }) => control.url) || targetOf(hints.known)
      ? undefined
      : (declaredPage(text, items, hints) ?? farLink(text, items)));
  return link === undefined || leavesRecord(text.dom, link) ? undefined : { url: link };
}
