import { findNextLink } from '../../extract/controls/pager.ts';
import { asCount } from '../../extract/formats/envelope.ts';
import { readReference } from '../../extract/formats/reference.ts';
import { statedTotal } from '../../extract/lists/stated-total.ts';
import { PageText } from '../../extract/page-text.ts';
import { RecordReader } from '../../extract/records.ts';
import { DowserError } from '../../model/errors.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { mayLiePastEnd } from '../endings/fetched.ts';
import type { FetchedFacts, ListSource, Page } from '../page.ts';
import { marksOf } from '../page.ts';
import { startOf } from '../page-edges.ts';
import type { Pass } from '../pass.ts';
import type { FetchedPage, Position } from '../position.ts';
import { isPagedOverHttp, nextPosition } from '../position.ts';
import type { PageFetcher } from './fetcher.ts';
import { hasDisabledPager, isEmptyPage, promisesAnotherPage } from './html-pages.ts';
import { Lookahead } from './lookahead.ts';

/** The pages of a list that plain HTTP can ask for. */
export class HttpSource implements ListSource {
  readonly fetcher: PageFetcher;
  firstPage: FetchedPage | undefined;
  readonly #recipe: Recipe;
  readonly #lookahead: Lookahead;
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
    const isDone = seen.reachedTotal && !seen.marks.more;
    const pastEnd = seen.reachedTotal || (seen.last?.isShort === true && seen.total.value === undefined);
    const page = await this.#lookahead.fetch(position, { pastEnd, tentative: isDone }, seen.total.value);
    if (page instanceof DowserError) return this.#failure(seen, position, page);
    this.firstPage ??= page;
    const { payload, dom, items = [], rows } = page;
    const text = dom && payload.isHtml ? new PageText(dom) : undefined;
    const marks = marksOf(recipe, payload, dom);
    const ownTotal = recipe.total ? marks.total : text && statedTotal(text, items);
    return {
      rows,
      pinned: recipe.records.pinned && new RecordReader(recipe.records).pinnedIn(payload),
      marks: { ...marks, total: recipe.totalRequest ? outerTotal : (ownTotal ?? outerTotal) },
      facts: {
        kind: 'fetched',
        position,
        flaw: page.flaw,
        isUnfinished: payload.response.isUnfinished,
        lacksList: dom && page.items?.length === 0 && !isEmptyPage(text ?? new PageText(dom), position.page === 0),
        promisesMore: text && !isPagedOverHttp(recipe) && promisesAnotherPage(text, items),
        ...this.#wayOn(position, page, text),
      },
    };
  }

  /** The list's size from outside its own answers. */
  async #outerTotal(): Promise<number | undefined> {
    const { total, totalRequest } = this.#recipe;
    if (!total) return this.#statedTotal;
    return totalRequest && asCount(readReference(total, await this.fetcher.ask(this.#recipe, totalRequest)));
  }

  #wayOn(position: Position, page: FetchedPage, shown: PageText | undefined): Pick<FetchedFacts, 'next' | 'link'> {
    const { link: known, trust } = this.#recipe.paging ?? {};
    if (known === undefined) return { next: nextPosition(this.#recipe, position, page) };
    const [text, items, number] = [shown ?? new PageText(page.payload.dom), page.items ?? [], position.page + 1];
    const url = findNextLink(text, items, { known, page: number, trust });
    if (url !== undefined) return { next: { page: number, values: {}, url } };
    if (findNextLink(text, items, { known, page: number, trust: true }) !== undefined) return { link: 'withheld' };
    return { link: shown && hasDisabledPager(text, items, known) ? 'disabled' : undefined };
  }

  async #failure(seen: Pass, position: Position, fault: DowserError): Promise<Page> {
    const last = mayLiePastEnd(seen, fault) ? seen.last?.position : undefined;
    const again = last && (await this.fetcher.tryPage(this.#recipe, last));
    return { facts: { kind: 'failed', position, fault, lastStillAnswers: Boolean(again?.rows.length) } };
  }
}
