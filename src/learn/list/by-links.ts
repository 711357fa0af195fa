import type { Explorer } from '../../browser/explorer.ts';
import { hasSteps } from '../../browser/open-page.ts';
import type { NextPage } from '../../extract/controls/forms.ts';
import { isOfLaterSection } from '../../extract/controls/near.ts';
import type { Pager } from '../../extract/controls/pager.ts';
import { findNextPage, findPagers, findWayBack, MOST_STEPS_BACK } from '../../extract/controls/pager.ts';
import { isPlainPageLink, leadsOn, staysOnList } from '../../extract/controls/pager-links.ts';
import type { PartRow } from '../../extract/controls/part-rows.ts';
import { findPartRow } from '../../extract/controls/part-rows.ts';
import { type DomNode, readText } from '../../extract/formats/dom.ts';
import { specOfList } from '../../extract/lists/list-spec.ts';
import { textOfPage } from '../../extract/page-text.ts';
import { RecordReader } from '../../extract/records.ts';
import { unmatchedField } from '../../extract/shape/refine.ts';
import { markupSelectorOf, type RecordsSpec } from '../../extract/spec.ts';
import { Client } from '../../harvest/client.ts';
import type { Context } from '../../harvest/context.ts';
import { authOfSteps } from '../../harvest/credentials.ts';
import type { Plan } from '../../harvest/harvest.ts';
import type { FetchedPage, Position } from '../../harvest/position.ts';
import { keyOf } from '../../harvest/position.ts';
import { PageFetcher } from '../../harvest/sources/fetcher.ts';
import { unusedPagerIn } from '../../harvest/sources/html-pages.ts';
import { DowserError, withoutAdvice } from '../../model/errors.ts';
import { shareNew } from '../../model/identity.ts';
import { asText, type JsonObject } from '../../model/json.ts';
import type { HttpResponse } from '../../model/observation.ts';
import { getRequest } from '../../model/observation.ts';
import { type ListView, regionOf } from '../../network-sniffer/ranking/list-view.ts';
import { FORMAT_VERSION, type Paging, type Recipe } from '../../recipe/schema.ts';
import { keyOfList } from './draft-recipe.ts';
import type { Resized } from './offered-size.ts';
import { offeredSize } from './offered-size.ts';
import { firstPageUrl } from './opening.ts';
import { keepInHand, type PositionedPage } from './prove.ts';
import { Unworkable } from './unworkable.ts';

/** The XPath of the list that was explored, and of its fields. */
export function domSpecOf({ xpath, opening, turns, choice }: Explorer): RecordsSpec {
  if (choice.rowsIn && !choice.selection.kind) return choice.over({});
  const later = turns.map(({ fresh }) => fresh.items);
  const spec = choice.over(choice.reaching(specOfList(opening, later, xpath), opening));
  const [own] = Object.entries(choice.selection.fields ?? {});
  // A row in which no field matches is no record, so the list would look empty.
  if (own && opening.items.length > 0 && new RecordReader(spec).readDom(opening.text.dom).records.length === 0)
    throw unmatchedField(...own, spec);
  return spec;
}

/** Whether the HTML as sent holds what the browser showed, or scripts fill some of it in. */
function holdsTheSame(sent: JsonObject[], rendered: JsonObject[], spec: RecordsSpec): boolean {
  const names = Object.keys(rendered[0] ?? {}).filter((name) => !/src\)?$/.test(`${spec.fields?.[name]}`));
  const squeezed = (record: JsonObject | undefined, name: string): string =>
    asText(record?.[name] ?? '').replace(/\s/g, '');
  const agrees = (name: string): boolean =>
    rendered.filter((record, index) => squeezed(sent[index], name).includes(squeezed(record, name))).length >=
    rendered.length * 0.8;
  return sent.length === rendered.length && names.every(agrees);
}

function holdsAny({ items = [] }: FetchedPage, shown: ListView): boolean {
  const squeezed = (item: DomNode): string =>
    readText(item.dom, item).replace(/\s/g, '').slice(0, 40) + (item.attribs.href ?? '');
  const sent = new Set(items.map(squeezed));
  return shown.items.some((item) => sent.has(squeezed(item))) || items.length === shown.items.length;
}

/** Whether the pager that worked sent just what its form holds, which can then be sent with no browser. */
function hasSentPlainForm({ opening, turns, tab }: Explorer, known: string | undefined): boolean {
  const hints = { known, page: 1 };
  const form =
    turns.length > 0 &&
    !findNextPage(opening.text, opening.items, hints) &&
    findNextPage(opening.text, opening.items, { ...hints, submit: true });
  const fieldsIn = (body?: string): string => [...new URLSearchParams(body)].sort().join('&');
  return (
    Boolean(form) &&
    tab.exchanges.some(
      ({ kind, request }) =>
        form && kind === 'document' && request.url === form.url && fieldsIn(request.body) === fieldsIn(form.body),
    )
  );
}

/** Proves over plain HTTP that a list is in each page's HTML, and that its pager is a link or a plain form. */
class LinkPlanner {
  readonly #explorer: Explorer;
  readonly #recipe: Recipe;
  readonly #fetcher: PageFetcher;
  readonly #context: Context;
  /** The name of the pager that the browser pressed. */
  readonly #known: string | undefined;
  readonly #submits: boolean;

  /** With `isOfSteps`, the pages are asked for with the cookies that the user's steps have left. */
  constructor(url: string, explorer: Explorer, records: RecordsSpec, context: Context, isOfSteps: boolean) {
    const move = explorer.move ?? explorer.stoppedMove;
    this.#explorer = explorer;
    this.#recipe = {
      version: FORMAT_VERSION,
      page: url,
      source: markupSelectorOf(records) === undefined ? 'embedded' : 'dom',
      records,
      ...(isOfSteps && { credentials: { cookies: true } }),
      ...(context.isOfChild && { child: { list: '' } }),
    };
    const auth = isOfSteps ? authOfSteps(url, context) : undefined;
    this.#fetcher = new PageFetcher(new Client(context, this.#recipe.credentials, auth));
    this.#context = context;
    this.#known = move && 'press' in move ? move.press : undefined;
    this.#submits = hasSentPlainForm(explorer, this.#known);
  }

  async plan(parts?: PartRow): Promise<Plan> {
    const recipe = this.#recipe;
    const { opening, turns, move, stoppedMove, idlePager } = this.#explorer;
    const landing = opening.text.dom.url;
    const opened = await this.#opened(landing, parts);
    const next = await this.#ownNextPage(opened);
    if ((move || stoppedMove || idlePager) && !next) throw new Unworkable('the pager is no link');
    const later = next && turns[0] ? await this.#laterPages(next, opened, turns[0].fresh) : [];
    const link = this.#submits ? undefined : next?.url;
    const [start, first] = await this.#goBack(await this.#firstByAddress(landing, opened, link));
    const isOfVisit = this.#context.secrets.isOfVisit(start);
    if (start !== landing && isOfVisit) throw new Unworkable("its first page's address holds the visit's session");
    const own = [{ position: { page: 0, values: {} }, page: first }, ...later];
    const larger = start === landing && link && !parts ? await this.#larger(own.slice(0, 2)) : undefined;
    const { url: address, pages, fetcher } = larger ?? { url: start, pages: own, fetcher: this.#fetcher };
    keepInHand(fetcher, pages);
    const paging = this.#pagingOf(larger?.size ?? first.rows.length);
    return {
      recipe: {
        ...recipe,
        ...(address !== recipe.page && !isOfVisit && { request: getRequest(address) }),
        key: keyOfList(
          recipe.records,
          pages.map(({ page }) => page),
        ),
        paging: next || start !== landing ? paging : undefined,
        settled: next ? undefined : this.#settledOn(first),
      },
      fetcher,
    };
  }

  /** The browser has tried whatever this page seems to offer, and a link that is left turns another list. */
  #settledOn(page: FetchedPage): Recipe['settled'] {
    const count = page.rows.length;
    if (this.#nextPage(page)) return { more: count, pager: count };
    return unusedPagerIn(textOfPage(page.payload.dom), page.items ?? []) ? { pager: count } : undefined;
  }

  #pagingOf(size: number): Paging {
    const { turns, obstacle, seen } = this.#explorer;
    const shown = turns.length > 0 || obstacle ? seen.map(({ items }) => items.length) : [];
    return {
      link: this.#known ?? 'next',
      submit: this.#submits || undefined,
      size: Math.max(...shown, size),
    };
  }

  /** A site may keep the size for the visitor, so it is tried in a session of its own, and never in the user's. */
  async #larger(pages: PositionedPage[]): Promise<(Resized & { fetcher: PageFetcher }) | undefined> {
    const second = pages[1]?.page;
    if (!second || !this.#nextPage(second, 2) || this.#explorer.tab.isSignedIn || this.#recipe.credentials)
      return undefined;
    const fetcher = new PageFetcher(new Client(this.#context));
    const found = await offeredSize(this.#recipe, pages, fetcher, (page) => this.#nextPage(page));
    return found && !this.#context.secrets.isOfVisit(found.url) ? { ...found, fetcher } : undefined;
  }

  /** The page that the browser opened, as plain HTTP gets it. */
  async #opened(url: string, parts: PartRow | undefined): Promise<FetchedPage> {
    const { plainVisit: sent } = this.#context.session;
    const { move, stoppedMove } = this.#explorer;
    // The browser has moved on in the session that this answer began, so later pages need one of their own.
    const isSpent = (move ?? stoppedMove) && sent?.headers['set-cookie'];
    if (sent?.url.split('#')[0] === url.split('#')[0] && !isSpent && !hasSteps(this.#context)) {
      this.#fetcher.inHand.set(keyOf({ page: 0, values: {}, url }), sent as HttpResponse);
      this.#fetcher.client.auth?.cookies.keep(sent as HttpResponse);
    }
    const page = await this.#get(url);
    if (!this.#holdsOpening(page)) throw new Unworkable('the HTML as sent does not hold what the browser shows');
    if (parts && !findPartRow(textOfPage(page.payload.dom), page.items ?? [], parts))
      throw new Unworkable('a script draws the controls for its parts');
    return page;
  }

  async #get(url: string, body?: string): Promise<FetchedPage> {
    const page = await this.#fetcher.fetch(this.#recipe, { page: 0, values: {}, url, body }, { tentative: true });
    if (page instanceof DowserError) throw new Unworkable(withoutAdvice(page.message));
    return page;
  }

  #nextPage({ payload, items = [] }: FetchedPage, page = 1): NextPage | undefined {
    return findNextPage(textOfPage(payload.dom), items, { known: this.#known, page, submit: this.#submits });
  }

  /** A link that brought the browser no rows may lead to the next chapter, or page the comments below the list. */
  async #ownNextPage(opened: FetchedPage): Promise<NextPage | undefined> {
    const next = this.#nextPage(opened);
    const { move, stoppedMove, opening } = this.#explorer;
    if (!next || move || stoppedMove) return next;
    const here = opening.text.dom.url;
    const staysOn = staysOnList(here, next.url) && leadsOn(here, next.url, opening.items.length);
    const isOwn = ({ control }: Pager): boolean =>
      control.url === next.url && !isOfLaterSection(opening.text, opening.items, control);
    if (staysOn && findPagers(opening.text, opening.items).some(isOwn) && !this.#explorer.turnsOtherList) return next;
    const page = await this.#fetcher.tryPage(this.#recipe, { page: 0, values: {}, ...next });
    const isOtherPage = page && (page.rows.length === 0 ? !staysOn : shareNew(page.rows, opened.rows) === 0);
    return isOtherPage ? undefined : next;
  }

  #holdsOpening({ records }: FetchedPage): boolean {
    const { opening } = this.#explorer;
    const spec = this.#recipe.records;
    if (this.#recipe.source === 'dom')
      return holdsTheSame(records, new RecordReader(spec).readDom(opening.text.dom).records, spec);
    return regionOf(opening).countShown(records, this.#explorer.titleOf(records)) >= opening.items.length * 0.8;
  }

  /** Where the browser got the second page with no cookie, the proof is the third, which the harvest needs anyway. */
  async #laterPages(next: NextPage, first: FetchedPage, shown: ListView): Promise<PositionedPage[]> {
    const { response } =
      this.#explorer.tab.exchanges.findLast(
        ({ kind, request: { method, url, headers } }) =>
          kind === 'document' && method === 'GET' && url === next.url && !headers.cookie && !this.#submits,
      ) ?? {};
    if (response?.status !== 200 || response.headers['set-cookie']) return [await this.#proveNext(next, first, shown)];
    this.#fetcher.inHand.set(keyOf({ page: 0, values: {}, ...next }), response);
    const second = await this.#proveNext(next, first, shown);
    const onward = this.#nextPage(second.page, 2);
    const position = onward && { page: 2, values: {}, ...onward };
    const page = position && (await this.#fetcher.tryPage(this.#recipe, position));
    if (page?.rows.length && shareNew(page.rows, [...first.rows, ...second.page.rows]) >= 0.5)
      return [second, { position: position as Position, page }];
    return [await this.#proveNext(next, first, shown)];
  }

  async #proveNext(next: NextPage, first: FetchedPage, shown: ListView): Promise<PositionedPage> {
    const page = await this.#get(next.url, next.body);
    // Sent again after a fault, such a form would skip a page.
    if (next.body !== undefined && this.#nextPage(page, 2)?.body === next.body)
      throw new Unworkable("the pager's form is the same on every page");
    const isShown =
      this.#recipe.source === 'dom'
        ? holdsAny(page, shown)
        : regionOf(shown).countShown(page.records, this.#explorer.titleOf(first.records)) > 0;
    if (isShown && shareNew(page.rows, first.rows) >= 0.5) return { position: { page: 1, values: {}, ...next }, page };
    throw new Unworkable("the pager's link does not bring the following records without a browser");
  }

  /** The list's first page as the address alone tells it, if that is a page of the list. */
  async #firstByAddress(
    landing: string,
    opened: FetchedPage,
    link: string | undefined,
  ): Promise<[string, FetchedPage]> {
    const url = firstPageUrl(landing, link);
    const page = url === landing ? undefined : await this.#get(url).catch(() => undefined);
    const isEarlier = page?.rows.length && (link || shareNew(page.rows, opened.rows) > 0) && this.#nextPage(page);
    return isEarlier ? [url, page] : [landing, opened];
  }

  /** Follows the links back for as long as they bring other records. */
  async #goBack([url, page]: [string, FetchedPage], visited = [url]): Promise<[string, FetchedPage]> {
    const way = findWayBack(textOfPage(page.payload.dom), page.items ?? [], this.#known);
    const back = way?.control.url;
    if (way && this.#submits && !back) throw new Unworkable('its way back is no link');
    if (!back) return [url, page];
    if (!isPlainPageLink(back)) throw new Unworkable('its link back has a one-time token');
    const previous = await this.#get(back);
    if (shareNew(previous.rows, page.rows) === 0) return [url, page];
    if (visited.includes(back) || visited.length > MOST_STEPS_BACK)
      throw new Unworkable('its first page could not be reached');
    return this.#goBack([back, previous], [...visited, back]);
  }
}

/** Plans a list that is in each page's HTML, as markup or as embedded state. Throws Unworkable if it cannot. */
export async function planByLinks(
  url: string,
  explorer: Explorer,
  records: RecordsSpec,
  context: Context,
  parts?: PartRow,
): Promise<Plan> {
  try {
    return await new LinkPlanner(url, explorer, records, context, false).plan(parts);
  } catch (error) {
    // The steps may have signed in, and a list of one page costs the browser nothing more.
    const mayNeedSteps = context.stepCookies.length > 0 && explorer.move && !parts;
    if (!(error instanceof Unworkable && mayNeedSteps)) throw error;
    return new LinkPlanner(url, explorer, records, context, true).plan();
  }
}
