import { findNextLink } from '../../extract/controls/pager.ts';
import { hintOfMore } from '../../extract/formats/envelope.ts';
import { statedTotal } from '../../extract/lists/stated-total.ts';
import { PageText } from '../../extract/page-text.ts';
import { pinnedIn } from '../../extract/pinned.ts';
import { selectorOf } from '../../extract/spec.ts';
import { DowserError } from '../../model/errors.ts';
import { counted } from '../../model/log.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';
import { type Batches, type Ending, ended, failed, neverQuiet, stuck } from '../ending.ts';
import { inSmallerPages, overlapping, startOf } from '../page-edges.ts';
import {
  copiesOf,
  countedOn,
  countersOf,
  isNumbered,
  keyOf,
  nextPosition,
  type Page,
  type Position,
} from '../position.ts';
import type { Added, Pass } from '../tally.ts';
import { isMiss, type Miss, type PageFetcher } from './fetcher.ts';
import { hasDisabledPager, isEmptyPage, promisesAnotherPage } from './html-pages.ts';
import { Lookahead } from './lookahead.ts';
import { Signals } from './signals.ts';

const PAST_THE_END = [400, 404, 410, 416];
const MOST_EMPTY_PAGES = 25;
const MOST_BARREN_PAGES = 2;
const MOST_HOLES = 4;
const CAP_ERRORS = [400, 413, 416, 422];

/** Follows a recipe's paging over HTTP, and says on what evidence it stopped. */
export class HttpWalk {
  /** The next page to fetch. */
  position: Position;
  readonly #recipe: Recipe;
  readonly #fetcher: PageFetcher;
  readonly #lookahead: Lookahead;
  readonly #pass: Pass;
  readonly #signals: Signals;
  readonly #visited = new Set<string>();
  /** The last page that brought records. */
  #last: { position: Position; isShort: boolean } | undefined;
  #fullSize: number;
  /** Pages in a row that brought nothing. */
  #barren = 0;
  /** A short page has been followed by more, so the server drops records after paging and a page may be empty. */
  #hasHoles = false;
  #flaw: string | undefined;

  constructor(recipe: Recipe, fetcher: PageFetcher, pass: Pass, from: Position = startOf(recipe, pass.round)) {
    this.position = from;
    this.#recipe = recipe;
    this.#fetcher = fetcher;
    this.#lookahead = new Lookahead(recipe, fetcher);
    this.#pass = pass;
    this.#signals = new Signals(recipe);
    this.#fullSize = from.size ?? recipe.paging?.size ?? 0;
  }

  async *records(): Batches {
    const ending = yield* this.#walk();
    const pass = this.#pass;
    if (this.#flaw && ending.isEnd) return stuck(this.#flaw);
    if (pass.total !== undefined || !ending.isEnd || !this.#recipe.paging) return ending;
    for (const total of this.#signals.unnamedTotal(pass.count)) pass.noteTotal(total);
    // A cap cuts a list at a round number, and the true count may stand under a name that says nothing.
    const isRound = this.#last && (!this.#last.isShort || pass.count % 10 === 0);
    const larger = isRound && pass.total === undefined ? this.#signals.unnamedCountAbove(pass.count) : undefined;
    return larger
      ? stuck(
          `${ending.reason}, but every page gave ${larger.value} at ${larger.reference}, which may be the true count`,
        )
      : ending;
  }

  async *#walk(): Batches {
    for (;;) {
      const pastEnd = this.#pass.reachedTotal || (this.#last?.isShort === true && this.#pass.total === undefined);
      const page = await this.#lookahead.fetch(
        this.position,
        { pastEnd, tentative: this.#pass.reachedTotal },
        this.#pass.total,
      );
      if (isMiss(page)) {
        const ending = await this.#afterMiss(page);
        const isCap =
          !ending.isEnd &&
          CAP_ERRORS.includes(page.status ?? 0) &&
          this.#last?.isShort === false &&
          !this.#pass.reachedTotal;
        const smaller = isCap ? inSmallerPages(this.#recipe, this.position, this.#pass.count) : undefined;
        if (!smaller) return ending;
        [this.position, this.#fullSize] = [smaller, smaller.size ?? 0];
        continue;
      }
      this.#pass.tally.firstPage ??= page;
      this.#flaw ??= page.flaw;
      this.#visited.add(keyOf(this.position));
      const pinned = this.#pass.tally.pin(pinnedIn(page.payload, this.#recipe.records));
      const added = this.#pass.add(page.records, this.#overlapsByDesign);
      const text = page.dom && page.payload.isHtml ? new PageText(page.dom) : undefined;
      if (added.novel > 0 || page.records.length === 0) this.#signals.note(page);
      this.#pass.noteTotal(
        this.#recipe.totalRequest
          ? undefined
          : this.#recipe.total
            ? this.#signals.total
            : text && statedTotal(text, page.items ?? []),
      );
      const step = this.#stepAfter(page, added, text);
      if (!('isEnd' in step)) this.position = step;
      yield [...pinned, ...added.unwritten];
      if ('isEnd' in step) return step;
    }
  }

  get #overlapsByDesign(): boolean {
    // Only counting can be thrown off by a list that shifts; a cursor keeps its place.
    return !isNumbered(this.#recipe) || this.#recipe.paging?.cumulative === true || this.#last?.isShort === true;
  }

  get #number(): number {
    return this.position.page + 1;
  }

  #stepAfter(page: Page, added: Added, text: PageText | undefined): Position | Ending {
    const count = page.records.length;
    const { paging } = this.#recipe;
    const isShort = count < this.#fullSize;
    if (added.novel > 0) {
      this.#hasHoles ||= this.#last?.isShort === true;
      this.#pass.sawGap ||= this.#barren > 0;
      this.#fullSize = Math.max(this.#fullSize, count);
      this.#last = { position: this.position, isShort };
    }
    this.#barren = added.novel > 0 ? 0 : this.#barren + 1;
    if (page.payload.response.isUnfinished) return failed(neverQuiet(requestOf(this.#recipe)));
    const lacksList = page.dom && page.items?.length === 0 && !this.#last?.isShort;
    if (lacksList && page.dom && !isEmptyPage(text ?? new PageText(page.dom), this.position.page === 0))
      return this.#noListHere();
    if (!paging?.set && !paging?.next && paging?.link === undefined) return this.#afterOnlyPage(page, text);
    if (this.#signals.more === false)
      return ended(`the site's flag ${paging.more ?? paging.last} marks page ${this.#number} as the last`);
    if (this.#pass.reachedTotal && isShort) return ended("the records reached the site's total");
    const next = this.#following(page, text);
    if (count === 0) return this.#afterEmpty(next);
    if (added.novel === 0) return this.#afterRepeat(next, added, count);
    if (!next) return this.#afterNoLink(page, text, isShort);
    if (isShort && this.#reachedPageCount && !this.#expectsMore)
      return ended(`page ${this.#number} is the last that the site counts`);
    if (!this.#visited.has(keyOf(next))) return next;
    const pointsAtItself = keyOf(next) === keyOf(this.position);
    if (pointsAtItself && isShort && !this.#signals.more) return ended('the short last page points only to itself');
    return this.#otherEvidence() ?? stuck(`page ${this.#number} points back to a page that was already fetched`);
  }

  #following(page: Page, text: PageText | undefined, trust = this.#recipe.paging?.trust): Position | undefined {
    const known = this.#recipe.paging?.link;
    const count = page.records.length;
    const shifted =
      count >= this.#fullSize ? overlapping(this.#recipe, this.position, count, this.#pass.round) : undefined;
    if (known === undefined) return shifted ?? nextPosition(this.#recipe, this.position, page);
    const list = text ?? new PageText(page.payload.dom);
    const url = findNextLink(list, page.items ?? [], { known, page: this.#number, trust });
    return url === undefined ? undefined : { page: this.position.page + 1, values: {}, url };
  }

  get #reachedPageCount(): boolean {
    const { pageCount } = this.#signals;
    return pageCount !== undefined && (this.#last?.position.page ?? -1) + 1 >= pageCount;
  }

  get #expectsMore(): boolean {
    const { more, pageCount } = this.#signals;
    if (this.#pass.total !== undefined) return !this.#pass.reachedTotal;
    return more === true || (pageCount !== undefined && this.#last !== undefined && !this.#reachedPageCount);
  }

  /** Evidence that the last good page was the end, where what came after it is none. */
  #otherEvidence(): Ending | undefined {
    const { turnedFlag, more } = this.#signals;
    if (more) return undefined;
    if (this.#reachedPageCount)
      return ended(`all ${counted(this.#signals.pageCount as number, 'page')} that the site counts were fetched`);
    return turnedFlag ? ended(`the site's flag ${turnedFlag} turned on the last page`) : undefined;
  }

  #noListHere(): Ending {
    const cause = `Nothing on page ${this.#number} matches ${selectorOf(this.#recipe.records)}; if the site has changed, scrape the page again.`;
    return this.#otherEvidence() ?? failed(new DowserError(cause));
  }

  #afterOnlyPage(page: Page, text: PageText | undefined): Ending {
    const count = page.records.length;
    if (this.#recipe.one && count > 0) return ended('the page is about one thing');
    const limit = this.#recipe.paging?.size;
    const hint =
      hintOfMore(this.#signals.facts, count) ??
      (text && promisesAnotherPage(text, page.items ?? []) && 'the page says that another follows');
    if (hint) return stuck(`${hint}, and no way to the rest is known`);
    if (limit && count >= limit) return stuck(`the answer fills its limit of ${limit}, and no way past that is known`);
    return ended(count ? 'the list has one page, and nothing hints at more' : 'the site says that the list is empty');
  }

  #afterEmpty(next: Position | undefined): Position | Ending {
    const hasFreshCursor = next !== undefined && !isNumbered(this.#recipe) && this.#isFreshCursor(next);
    const canGoOn = next !== undefined && !this.#visited.has(keyOf(next)) && this.#recipe.paging?.link === undefined;
    const patience =
      hasFreshCursor || this.#signals.more ? MOST_EMPTY_PAGES : this.#expectsMore ? MOST_BARREN_PAGES : 0;
    if (canGoOn && !this.#pass.reachedTotal && this.#barren <= patience) return next;
    if (canGoOn && this.#hasHoles && this.#pass.total === undefined && this.#barren <= MOST_HOLES) return next;
    const from = this.#number - this.#barren + 1;
    if (patience > 0) return stuck(`the pages from ${from} on are empty, though the site says that there is more`);
    return ended(this.#last ? `page ${from} is empty` : 'the site says that the list is empty');
  }

  #isFreshCursor({ values, url }: Position): boolean {
    const cursors = (position: Pick<Position, 'values'>): string =>
      keyOf({
        page: 0,
        values: Object.fromEntries(copiesOf(this.#recipe).map(({ at }) => [at, position.values[at] ?? null])),
      });
    return url === undefined ? cursors({ values }) !== cursors(this.position) : url !== this.position.url;
  }

  #afterRepeat(next: Position | undefined, { isRepeat }: Added, count: number): Position | Ending {
    if (this.#recipe.paging?.cumulative) {
      const looksCapped = count % 50 === 0 && count >= this.#fullSize && !this.#pass.reachedTotal;
      return looksCapped
        ? stuck(`a larger limit gives the same ${count} records, which looks like a cap`)
        : ended('a larger limit gives no more records');
    }
    const canGoOn = next !== undefined && !this.#visited.has(keyOf(next)) && this.#barren <= MOST_BARREN_PAGES;
    const last = this.#last;
    // Some servers round an offset down to a whole page, so after a short page the next whole one is tried too.
    if (
      last?.isShort &&
      this.#barren === 1 &&
      countersOf(this.#recipe).some(({ step }) => step === 'records') &&
      isNumbered(this.#recipe)
    ) {
      const aligned = countedOn(this.#recipe, last.position, this.#fullSize);
      if (!this.#visited.has(keyOf(aligned))) return { ...aligned, page: this.position.page + 1 };
    }
    if (this.#expectsMore && canGoOn && !isRepeat) return next;
    const isTail = count < this.#fullSize && (isRepeat || last?.isShort || !isNumbered(this.#recipe));
    if (isTail && !this.#signals.more) return ended('asking past the short last page gives its records again');
    if (!next && !isNumbered(this.#recipe) && !this.#expectsMore)
      return ended(`page ${this.#number} points to no next page`);
    return this.#otherEvidence() ?? stuck(`page ${this.#number} repeats earlier records, which is how a cap looks`);
  }

  #afterNoLink(page: Page, text: PageText | undefined, isShort: boolean): Ending {
    const { link } = this.#recipe.paging ?? {};
    if (link !== undefined) {
      if (!this.#pass.reachedTotal && this.#following(page, text, true))
        return stuck(
          `Dowser did not send the one-time token in the "${link}" link of page ${this.#number}, as nothing shows that it only reads the list; if it does, add "trust: true" under "paging" in the recipe that --save-recipe writes`,
        );
      const isDisabled = text && hasDisabledPager(text, page.items ?? [], link);
      // On the first page the pager has not worked yet, so its absence may mean that the site has changed.
      if (this.position.page === 0 && !isShort && !isDisabled)
        return stuck(`the first page is full but has no "${link}" link`);
      return ended(`the "${link}" link is gone or disabled on page ${this.#number}`);
    }
    if (
      copiesOf(this.#recipe).some(
        ({ from }) => (from.includes('[-1]') && !this.#recipe.records.having) || from.includes('descendant-or-self'),
      )
    ) {
      return stuck(`the last record of page ${this.#number} lacks the value to go on from`);
    }
    const hint = this.#signals.more
      ? 'the site says that more follows'
      : this.position.page === 0 && hintOfMore(this.#signals.facts, page.records.length);
    if (hint) return stuck(`${hint}, but page ${this.#number} gives no cursor or link where the recipe looks`);
    return ended(`page ${this.#number} points to no next page`);
  }

  async #afterMiss({ error, status }: Miss): Promise<Ending> {
    if (!this.#last || !PAST_THE_END.includes(status ?? 0)) return failed(error, status);
    const evidence = this.#otherEvidence();
    if (evidence || !this.#last.isShort || this.#expectsMore) return evidence ?? failed(error, status);
    const again = await this.#fetcher.fetch(this.#recipe, this.#last.position, { tentative: true });
    if (isMiss(again) || again.records.length === 0) return failed(error, status);
    return ended(`the page after the short last one answers ${status}, while that one still answers`);
  }
}
