import { positionIn } from '../extract/controls/pager-links.ts';
import type { Doubt } from '../model/evidence.ts';
import { identify } from '../model/identity.ts';
import { type Row, recordsIn } from '../model/row.ts';
import { isPaidFor } from '../model/words/field-names.ts';
import type { ListView } from '../network-sniffer/ranking/list-view.ts';
import type { Recipe } from '../recipe/schema.ts';
import { CountedEnd } from './counted-end.ts';
import { MarkHistory } from './mark-history.ts';
import type { FarPage, FetchedFacts, Marks, Page } from './page.ts';
import type { Position } from './position.ts';
import { isNumbered, keyOf } from './position.ts';
import { Tally } from './tally.ts';

/** The site's count of the list, and how that has moved. */
export interface Total {
  value?: number;
  grew?: boolean;
  shrank?: boolean;
}

/** Pinned rows and advertisements come on top of a total. With more than this share on top, it is none. */
export const TOTAL_SLACK = 0.02;

export function withTotal(total: Total, value: number): Total {
  const before = total.value ?? value;
  return { value, grew: total.grew || value > before, shrank: total.shrank || value < before };
}

/** What the passes before this one have left to it. */
export interface Round {
  /** 0 for a list's first pass. */
  number: number;
  /** How many rows the list had given when it began. */
  countBefore: number;
  /** How many passes in a row before it found nothing new. */
  fruitless: number;
  /** Rows have left the list, so those of earlier passes no longer count towards its total. */
  hasShrunk: boolean;
}

/** All that one walk through a list from its start has seen. A list that shifts under it gets another. */
export class Pass {
  readonly recipe: Recipe;
  readonly tally: Tally;
  /** Undefined for one part of a capped list, which is walked once and judged with the other parts. */
  readonly round: Round | undefined;
  readonly marks = new MarkHistory();
  readonly counted = new CountedEnd();
  /** The positions that have been fetched. */
  readonly visited = new Set<string>();
  /** Distinct rows met, and all the rows of the pages that brought them. */
  count = 0;
  delivered = 0;
  total: Total = {};
  /** The latest page: its rows, how many of them this pass had not met, and whether they are the page's before it. */
  latest: { count: number; novel: number; isRepeat: boolean } | undefined;
  /** The last page that brought new rows. */
  last: { position: Position | undefined; isShort: boolean } | undefined;
  fullSize: number;
  /** Pages in a row that brought nothing new, and how many of those no has-more flag excuses. */
  barren = 0;
  repeats = 0;
  /** Rows followed a page that had none. */
  sawGap = false;
  /** A short page has been followed by more, so the server drops rows after paging and a page may be empty. */
  hasHoles = false;
  /** Each page has the rows of the one before, and then more. */
  isCumulative: boolean;
  flaw: Doubt | undefined;
  /** Rows that say that they are paid for. */
  #paid = 0;
  readonly #number: number;
  /** How often each row came again. */
  readonly #returns = new Map<string, number>();
  #previous = '';
  #askedSize: number | undefined;

  constructor(recipe: Recipe, tally: Tally, round: Round | undefined) {
    this.recipe = recipe;
    this.tally = tally;
    this.round = round;
    this.fullSize = recipe.paging?.size ?? 0;
    this.isCumulative = recipe.paging?.cumulative ?? false;
    this.#number = ++tally.passes;
  }

  static first(recipe: Recipe, tally = new Tally(recipe.key)): Pass {
    return new Pass(recipe, tally, { number: 0, countBefore: 0, fruitless: 0, hasShrunk: false });
  }

  get reachedTotal(): boolean {
    const { value } = this.total;
    return value !== undefined && (this.count >= value || this.count + this.tally.pinned.size === value);
  }

  get reachedPageCount(): boolean {
    const { pageCount } = this.marks;
    return pageCount !== undefined && (this.last?.position?.page ?? -1) + 1 >= pageCount;
  }

  get expectsMore(): boolean {
    const { more, pageCount } = this.marks;
    if (this.total.value !== undefined) return !this.reachedTotal;
    return more === true || (pageCount !== undefined && this.last !== undefined && !this.reachedPageCount);
  }

  /** Rows came twice, so others may have slipped the other way. One that is pinned to every page is no such sign. */
  get sawShift(): boolean {
    return [...this.#returns.values()].some((times) => times === 1);
  }

  /** How many rows a page's count may leave out. */
  get uncounted(): number {
    return this.#paid + this.#returns.size + this.tally.pinned.size;
  }

  holdsNew(rows: Row[]): boolean {
    return this.#countNew(rows) > 0;
  }

  /** Takes a page in, and gives those of its rows that are still to be written. */
  add(page: Page): Row[] {
    const { facts, pinned = [], marks } = page;
    const rows = this.#withinCount(page);
    const position = 'position' in facts ? facts.position : undefined;
    if (position?.size !== undefined && position.size !== this.#askedSize)
      this.#askedSize = this.fullSize = position.size;
    if (!rows) return [];
    const newlyPinned = this.tally.pin(pinned);
    const { unwritten, novel } = this.#count(rows, position);
    // A server that answers past the end with an earlier page repeats that page's marks too.
    if (marks && (novel > 0 || rows.length === 0 || !position)) this.#noteMarks(marks, rows.length > 0);
    if (novel > 0) this.#noteGain(rows.length, position);
    if (!this.recipe.total && this.total.value !== undefined)
      this.#paid += recordsIn(unwritten).filter(isPaidFor).length;
    this.barren = novel > 0 ? 0 : this.barren + 1;
    this.repeats = novel > 0 ? 0 : this.repeats + Number(rows.length > 0 || !this.marks.more);
    if ('flaw' in facts) this.flaw ??= facts.flaw;
    if (position) this.visited.add(keyOf(position));
    const { value } = this.total;
    if (this.round) this.tally.expected = this.count <= (value ?? -1) * (1 + TOTAL_SLACK) ? value : undefined;
    return newlyPinned.length > 0 ? [...newlyPinned, ...unwritten] : unwritten;
  }

  #withinCount({ rows, breaks }: Page): Row[] | undefined {
    if (!rows) return rows;
    const own = this.counted.own(rows, breaks, this.total.value, (some) => this.count + this.#countNew(some));
    this.flaw ??= this.counted.doubt;
    return own;
  }

  #countNew(rows: Row[]): number {
    return identify(rows, this.tally.key).filter((one) => this.tally.lastPass.get(one) !== this.#number).length;
  }

  /** Only counting can be thrown off by a list that shifts; a cursor keeps its place. */
  #isReachedByCounting({ url = '' }: Position): boolean {
    const mayOverlap = this.isCumulative || this.last?.isShort;
    return !mayOverlap && (isNumbered(this.recipe) || positionIn(url) !== undefined);
  }

  #count(rows: Row[], position: Position | undefined): { unwritten: Row[]; novel: number } {
    const identities = identify(rows, this.tally.key);
    const fingerprint = identities.join();
    if (position && this.#previous) this.isCumulative ||= fingerprint.startsWith(`${this.#previous},`);
    const notesReturns = position !== undefined && this.#isReachedByCounting(position);
    const before = this.count;
    const returned: string[] = [];
    const unwritten = rows.filter((_, index) => {
      const identity = identities[index] as string;
      const lastPass = this.tally.lastPass.set(identity, this.#number);
      if (lastPass !== this.#number) this.count++;
      else if (notesReturns && identities.indexOf(identity) === index) returned.push(identity);
      return lastPass === 0 && !this.tally.pinned.delete(identity);
    });
    const novel = this.count - before;
    if (novel > 0) for (const identity of returned) this.#returns.set(identity, (this.#returns.get(identity) ?? 0) + 1);
    this.latest = { count: rows.length, novel, isRepeat: fingerprint === this.#previous };
    this.#previous = fingerprint;
    return { unwritten, novel };
  }

  #noteMarks(marks: Marks, hasRows: boolean): void {
    this.marks.note(marks, hasRows);
    // Some servers count only for the first page, and say 0 after it.
    if (marks.total !== undefined && (marks.total > 0 || this.count === 0))
      this.total = withTotal(this.total, marks.total);
  }

  #noteGain(count: number, position: Position | undefined): void {
    const isShort = count < this.fullSize;
    this.delivered += count;
    // What one scroll brings varies with the window, and says nothing of the server's pages.
    if (position) {
      this.hasHoles ||= this.last?.isShort === true;
      this.sawGap ||= this.barren > 0;
      this.fullSize = Math.max(this.fullSize, count);
    }
    this.last = { position, isShort };
  }
}

export interface ListSource {
  /** The list as its first page showed it, once that has been read as HTML. */
  readonly opening?: ListView;
  /** The page at a position; with none, the first, or whichever the browser shows next. */
  read(seen: Pass, at?: Position): Promise<Page>;
  /** A page further down, out of turn. Undefined if it fails, or cannot be asked for. */
  peek?(from: FetchedFacts, page: number): Promise<FarPage | undefined>;
}
