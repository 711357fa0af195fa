import { signOfLaterPages } from '../../extract/audit/last-page.ts';
import { inPlaceOfPager, signOfRest } from '../../extract/audit/list-end.ts';
import { findNextPage } from '../../extract/controls/pager.ts';
import type { Dom } from '../../extract/formats/dom.ts';
import { asCount, factsOf } from '../../extract/formats/envelope.ts';
import { readReference } from '../../extract/formats/reference.ts';
import { showsOtherPeriod } from '../../extract/lists/calendar.ts';
import { statedTotal } from '../../extract/lists/stated-total.ts';
import { type PageText, textOfPage } from '../../extract/page-text.ts';
import { RecordReader } from '../../extract/records.ts';
import { DowserError } from '../../model/errors.ts';
import type { Doubt } from '../../model/evidence.ts';
import type { ListView } from '../../network-sniffer/ranking/list-view.ts';
import { Backoff } from '../../politeness/retry.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { oddEnd } from '../endings/common.ts';
import { mayLiePastEnd, PAST_THE_END } from '../endings/fetched.ts';
import type { FarPage, FetchedFacts, Page } from '../page.ts';
import { marksOf } from '../page.ts';
import { startOf } from '../page-edges.ts';
import type { ListSource, Pass } from '../pass.ts';
import type { FetchedPage, Position } from '../position.ts';
import { addressSeriesOf, isNumbered, isPagedOverHttp, nextPosition, numberedPosition } from '../position.ts';
import type { PageFetcher } from './fetcher.ts';
import {
  breaksOf,
  hasDisabledPager,
  isEmptyPage,
  newNoticeIn,
  pagerLeftIn,
  showsRecords,
  uncoveredBy,
  withoutEchoes,
} from './html-pages.ts';
import { signOnThing } from './item-source.ts';
import { KnownLink } from './known-link.ts';
import { Lookahead } from './lookahead.ts';

const ODD_RETRIES = 2;

/** The pages of a list that plain HTTP can ask for. */
export class HttpSource implements ListSource {
  readonly fetcher: PageFetcher;
  firstPage: FetchedPage | undefined;
  opening: ListView | undefined;
  /** The addresses of the pages of HTML so far. */
  readonly #read = new Set<string>();
  /** The last page of HTML that had rows. */
  #last: ListView | undefined;
  readonly #recipe: Recipe;
  readonly #lookahead: Lookahead;
  readonly #link = new KnownLink();
  readonly #statedTotal: number | undefined;

  /** `statedTotal` is the count that the page showed, for answers that give none. */
  constructor(recipe: Recipe, fetcher: PageFetcher, statedTotal?: number) {
    this.fetcher = fetcher;
    this.#recipe = recipe;
    this.#lookahead = new Lookahead(recipe, fetcher);
    this.#statedTotal = statedTotal;
  }

  async read(seen: Pass, at?: Position): Promise<Page> {
    const recipe = this.#recipe;
    const position = at ?? startOf(recipe, seen.round?.number ?? 0);
    const outerTotal = at ? undefined : await this.#outerTotal();
    const page = await this.#settled(seen, position);
    if (page instanceof DowserError) return this.#failure(seen, position, page);
    this.firstPage ??= page;
    const { payload, dom, items = [], rows } = page;
    const text = dom && payload.isHtml ? textOfPage(dom) : undefined;
    const marks = marksOf(recipe, payload, dom);
    const ownTotal = recipe.total ? marks.total : text && statedTotal(text, items);
    const facts = this.#factsOf(seen, position, page, text);
    if (text && facts.next) await this.#lookahead.follow(position, facts.next, text.dom, ownTotal ?? seen.total.value);
    if (text && rows.length > 0) this.#last = { text, items };
    if (text) this.#read.add(text.dom.url.split('#')[0] as string);
    if (text) this.opening ??= { text, items };
    return {
      rows: withoutEchoes(page, this.firstPage),
      pinned: recipe.records.pinned && new RecordReader(recipe.records).pinnedIn(payload),
      marks: { ...marks, total: recipe.totalRequest ? outerTotal : (ownTotal ?? outerTotal) },
      facts,
      breaks: text && breaksOf(recipe.records, text, items),
    };
  }

  async peek({ position, next }: FetchedFacts, page: number): Promise<FarPage | undefined> {
    const recipe = this.#recipe;
    const at = isNumbered(recipe)
      ? numberedPosition(recipe, page, position.size)
      : next && addressSeriesOf(position, next)?.positionAt(page);
    const far = at && (await this.fetcher.peek(recipe, at));
    if (far instanceof DowserError)
      return PAST_THE_END.includes(far.status ?? 0) ? { rows: [], isRefused: true } : undefined;
    if (!at || !far || far.flaw) return undefined;
    const goesOn = isNumbered(recipe)
      ? marksOf(recipe, far.payload, far.dom).more
      : this.#wayOn(at, far, undefined).next !== undefined;
    return { rows: far.rows, goesOn };
  }

  #factsOf(seen: Pass, position: Position, page: FetchedPage, text: PageText | undefined): FetchedFacts {
    const recipe = this.#recipe;
    const { payload, dom, items = [] } = page;
    const way = this.#wayOn(position, page, text);
    const isLast = text && !way.next && (!isPagedOverHttp(recipe) || recipe.paging?.link !== undefined);
    const { isUnfinished, headers } = payload.response;
    return {
      kind: 'fetched',
      position,
      flaw: page.flaw ?? (text && uncoveredBy(recipe.records, text, items)),
      isUnfinished,
      isFile: 'last-modified' in headers && 'accept-ranges' in headers,
      lacksList:
        dom &&
        page.items?.length === 0 &&
        !this.#isPeriod(page) &&
        !isEmptyPage(text ?? textOfPage(dom), position.page === 0, recipe),
      sign: recipe.one ? signOnThing(page) : isLast ? this.#signOn({ text, items }, position) : undefined,
      oddity: this.#oddityIn(seen, page),
      isPeriod: this.#isPeriod(page),
      ...way,
    };
  }

  #signOn(last: ListView, { page }: Position): Doubt | undefined {
    // What follows the last of some runs of siblings is the rest of that record.
    const before = page > 0 && !this.#recipe.records.siblings ? this.#last : undefined;
    const isPaged = isPagedOverHttp(this.#recipe);
    return (
      pagerLeftIn(last, page + 1, isPaged) ??
      signOfLaterPages(last.text, last.items, page + 1, this.#read) ??
      (isPaged ? before && inPlaceOfPager(last, before) : signOfRest(last))
    );
  }

  #isPeriod({ rows, dom }: FetchedPage): boolean {
    return rows.length === 0 && !!dom && !!this.#last && showsOtherPeriod(textOfPage(dom), this.#last.text);
  }

  #oddityIn({ marks }: Pass, page: FetchedPage): string | undefined {
    const { rows, payload, dom } = page;
    if (rows.length > 0 || this.#isPeriod(page)) return undefined;
    return dom && this.#last
      ? newNoticeIn(textOfPage(dom), this.#last.text)
      : marks.oddityIn(factsOf(payload, this.#recipe.records));
  }

  #whyOdd(seen: Pass, page: FetchedPage): string | undefined {
    const { accept, records, child } = this.#recipe;
    const isFirstLost = !this.firstPage && !child && records.neighbours && page.dom && page.rows.length === 0;
    if (isFirstLost && showsRecords(textOfPage(page.dom as Dom)))
      return 'the first page has its list in another layout';
    return accept?.includes('unfinished') ? undefined : oddEnd(seen, this.#oddityIn(seen, page))?.reason;
  }

  /** An empty page with a notice of its own may be a passing fault, and another layout a trial, so it is asked for again. */
  async #settled(seen: Pass, position: Position): Promise<FetchedPage | DowserError> {
    const tentative = seen.reachedTotal && !seen.marks.more;
    const pastEnd = seen.reachedTotal || (seen.last?.isShort === true && seen.total.value === undefined);
    const mayLackList = this.#recipe.child !== undefined && position.page === 0;
    const given = await this.#lookahead.fetch(position, { pastEnd, tentative, mayLackList }, seen.total.value);
    const backoff = new Backoff(this.fetcher.client.gate, ODD_RETRIES);
    for (let page = given; ; page = await this.fetcher.fetch(this.#recipe, position)) {
      const odd = page instanceof DowserError ? undefined : this.#whyOdd(seen, page);
      if (!odd || !(await backoff.wait(odd))) return page;
    }
  }

  /** The list's size from outside its own answers. */
  async #outerTotal(): Promise<number | undefined> {
    const { total, totalRequest } = this.#recipe;
    if (!total) return this.#statedTotal;
    return totalRequest && asCount(readReference(total, await this.fetcher.ask(this.#recipe, totalRequest)));
  }

  #wayOn(position: Position, page: FetchedPage, shown: PageText | undefined): Pick<FetchedFacts, 'next' | 'link'> {
    const { link: known, trust, submit } = this.#recipe.paging ?? {};
    if (known === undefined) return { next: nextPosition(this.#recipe, position, page) };
    const text = shown ?? textOfPage(page.payload.dom);
    const items = page.items ?? [];
    const number = position.page + 1;
    const usual = items.length > 0 ? this.#link.onwardFrom(position, text.dom) : undefined;
    if (usual) return { next: usual };
    const found = findNextPage(text, items, { known, page: number, trust, submit });
    const next = found && { page: number, values: {}, ...found };
    this.#link.note(position, next, text.dom);
    if (next) return { next };
    if (findNextPage(text, items, { known, page: number, trust: true })) return { link: 'withheld' };
    return { link: shown && hasDisabledPager(text, items, known) ? 'disabled' : undefined };
  }

  async #failure(seen: Pass, position: Position, fault: DowserError): Promise<Page> {
    const last = mayLiePastEnd(seen, fault) ? seen.last?.position : undefined;
    const again = last && (await this.fetcher.tryPage(this.#recipe, last));
    return { facts: { kind: 'failed', position, fault, lastStillAnswers: Boolean(again?.rows.length) } };
  }
}
