import type { Explorer, Gain } from '../../browser/explorer.ts';
import { asCount, hintOfMore, totalFacts } from '../../extract/formats/envelope.ts';
import { readReference } from '../../extract/formats/reference.ts';
import { statedTotal } from '../../extract/lists/stated-total.ts';
import { Client } from '../../harvest/client.ts';
import type { Context } from '../../harvest/context.ts';
import { authFrom, fetchAuth } from '../../harvest/credentials.ts';
import type { Plan } from '../../harvest/harvest.ts';
import { PageFetcher } from '../../harvest/sources/fetcher.ts';
import { orNothing, withoutAdvice } from '../../model/errors.ts';
import { identify, shareNew } from '../../model/identity.ts';
import { asInteger, stringifyJson } from '../../model/json.ts';
import { type Exchange, getRequest, type HttpRequest, nameOf } from '../../model/observation.ts';
import {
  type PageTraffic,
  renderedPlan,
  type Secret,
  secretsIn,
  tracedPlan,
} from '../../network-sniffer/credentials/credential-plan.ts';
import { endMarksOf } from '../../network-sniffer/paging/end-marks.ts';
import { explain, type Hypothesis, type Sample } from '../../network-sniffer/paging/explain.ts';
import { factsOfSample, guess, sizeLeaves } from '../../network-sniffer/paging/guess.ts';
import type { Collection } from '../../network-sniffer/ranking/collections.ts';
import { regionOf } from '../../network-sniffer/ranking/list-view.ts';
import { replayable } from '../../network-sniffer/traffic/replayable.ts';
import type { CredentialPlan, Recipe } from '../../recipe/schema.ts';
import { draftRecipe, keyOfList, placesSetBy, UNPAGED } from './draft-recipe.ts';
import { otherFirstPage, withFirstPage } from './first-page.ts';
import { openingOf, pageMarks } from './opening.ts';
import { growPages, withoutImpliedSize } from './page-size.ts';
import { keepInHand, type PositionedPage, type Proof, place, replays, tryNextPage } from './prove.ts';
import { type Draft, rewind } from './rewind.ts';
import { type SeenPage, sampleOf, seriesOf } from './series.ts';
import { Unworkable } from './unworkable.ts';
import { noteVisitValues } from './visit-values.ts';

/** A list's call as it was seen. With no explorer, there was no list on a page to press or compare with. */
export interface ObservedCall {
  url: string;
  source: Recipe['source'];
  anchor: Collection;
  exchanges: Exchange[];
  explorer?: Explorer;
  /** The user gave the call's own address, and no browser was involved. */
  isDirect?: boolean;
}

interface Attempt extends Proof {
  recipe: Recipe;
  hypothesis: Hypothesis;
  secrets: Secret[];
  fetcher: PageFetcher;
}

const MOST_HYPOTHESES = 4;
const MOST_SILENT_TURNS = 25;
/** After so many milliseconds, a list may have changed too much for an earlier page to be compared with. */
const FRESH_FOR = 60_000;

const ONLY_IN_BROWSER = 'the same request does not bring the same records outside the browser';

/** A fault of the server's says nothing against a plan that accounts for every change. */
function failedByOutage({ fault, hypothesis }: Attempt): boolean {
  const isExplained = hypothesis.unexplained.length === 0 && !hypothesis.fresh.some((rule) => 'random' in rule);
  return isExplained && fault?.wait !== undefined;
}

/** Works out how a call pages and proves it over plain HTTP. Throws Unworkable if it cannot. */
class HttpPlanner {
  readonly #seen: ObservedCall;
  readonly #context: Context;
  readonly #around: PageTraffic;
  #samples: SeenPage[] = [];

  constructor(seen: ObservedCall, context: Context) {
    this.#seen = seen;
    this.#context = context;
    const clean = (request: HttpRequest): HttpRequest => replayable(request, seen.url, context.ownHeaders);
    this.#around = { pageUrl: seen.url, exchanges: seen.exchanges, clean, secrets: context.secrets };
    this.#resample();
  }

  async plan(): Promise<Plan> {
    await this.#getSecondPage();
    if (!this.#seen.isDirect)
      await noteVisitValues((this.#samples[0] as SeenPage).exchange, this.#around, this.#context);
    const attempt = this.#samples.length > 1 ? await this.#fromPresses() : await this.#fromOnePage();
    const { fetcher, secrets } = attempt;
    const rewound = await this.#fromFirstPage(
      { recipe: this.#withEndMarks(attempt), pages: attempt.pages },
      fetcher,
      attempt.outcome === 'proved',
    );
    const isProved = attempt.outcome === 'proved';
    const { exchange } = this.#samples.at(-1) as SeenPage;
    const call = { exchange, secrets, around: this.#around };
    const learnedAt = performance.now();
    let least: Promise<CredentialPlan | undefined> | undefined;
    const findLeast = async (): Promise<CredentialPlan | undefined> => {
      const { recipe, pages } = rewound;
      const { position, page } = (
        recipe.first ? pages.findLast((one) => one.page.records.length) : pages[0]
      ) as PositionedPage;
      const isStale = performance.now() - learnedAt > FRESH_FOR;
      const now = (isStale && (await fetcher.tryPage(recipe, position))) || page;
      return leastCredentials(recipe, { position, page: now }, call, this.#context);
    };
    const hasCookies = exchange.request.headers.cookie !== undefined;
    const all = hasCookies || secrets.length > 0 ? renderedPlan(secrets, hasCookies) : undefined;
    const later = {
      leastCredentials: (): Promise<CredentialPlan | undefined> => {
        least ??= findLeast();
        return least;
      },
      largerPages: async (): Promise<Pick<Recipe, 'request' | 'paging'> | undefined> => {
        const grown = isProved ? await growPages(rewound, fetcher) : undefined;
        if (grown) keepInHand(ready, grown.pages);
        return grown && { request: grown.recipe.request, paging: grown.recipe.paging };
      },
    };
    const ready = new PageFetcher(new Client(this.#context, all && later.leastCredentials, fetcher.client.auth));
    keepInHand(ready, rewound.pages);
    const { defers } = this.#context;
    const recipe = {
      ...(isProved ? withoutImpliedSize(rewound.recipe) : rewound.recipe),
      credentials: defers ? all : await later.leastCredentials(),
    };
    return {
      recipe: { ...recipe, ...(!defers && (await later.largerPages())) },
      fetcher: ready,
      later: defers ? later : undefined,
      anchor: this.#seen.anchor,
      isProved,
      asSent: {
        recipe: { ...rewound.recipe, credentials: recipe.credentials },
        calls: this.#samples.map((sample) => sample.exchange),
        first: (rewound.pages[0] as PositionedPage).page.payload.response,
      },
    };
  }

  #resample(): void {
    const series = seriesOf(this.#seen.anchor, this.#seen.explorer);
    this.#samples = series.map((page) => sampleOf(page, this.#around.clean(page.exchange.request)));
  }

  async #turn(): Promise<boolean> {
    const turned = (await this.#seen.explorer?.turnAgain()) ?? false;
    this.#resample();
    return turned;
  }

  /** Presses on until the page makes a second call: it may have had its first page in hand, or several. */
  async #getSecondPage(): Promise<void> {
    const [sample] = this.#samples as [SeenPage];
    const count = sample.records.length;
    const [total] = totalFacts(factsOfSample(sample));
    const isAllThere = total
      ? asCount(total.value) === count
      : count % 5 !== 0 && count % 12 !== 0 && guess(sample, false).length === 0;
    const pagesInBrowser = count > (this.#seen.explorer?.opening.items.length ?? 0) * 1.5;
    if (pagesInBrowser && isAllThere) return;
    for (let turns = 0; this.#samples.length < 2 && turns < MOST_SILENT_TURNS; turns++)
      if (!(await this.#turn())) return;
  }

  async #attempt(hypothesis: Hypothesis): Promise<Attempt | undefined> {
    const { request, exchange } = this.#samples.at(-1) as SeenPage;
    // Paging sets a place only from the second page on; the first may need a secret there, such as a rolling token.
    const paged = placesSetBy(hypothesis).filter((at) => !/csrf|xsrf/i.test(at));
    const secrets = this.#seen.isDirect ? [] : secretsIn(request, exchange, this.#around, paged);
    const draft = draftRecipe(
      this.#seen.url,
      this.#seen.source,
      this.#samples,
      hypothesis,
      secrets,
      this.#context.steps,
    );
    const pages = place(draft, this.#samples);
    if (!pages) return undefined;
    const traced = tracedPlan(secrets, exchange, this.#around, exchange.request.headers.cookie !== undefined);
    const auth = authFrom(
      exchange,
      secrets.map(({ at }) => at),
      this.#context,
    );
    auth.cookies.keep(exchange.response);
    const fetcher = new PageFetcher(new Client(this.#context, traced.from?.length ? traced : undefined, auth));
    const recipe = this.#withEndMarks({ recipe: draft, pages });
    const trial: Proof = recipe.paging ? await tryNextPage(recipe, pages, fetcher) : { pages, outcome: 'ended' };
    return { ...trial, recipe: draft, hypothesis, secrets, fetcher };
  }

  async #fromPresses(mayPressAgain = true): Promise<Attempt> {
    const [first, second] = this.#samples as [SeenPage, SeenPage];
    const attempts: Attempt[] = [];
    for (const hypothesis of explain(first, second)) {
      const attempt = await this.#attempt(hypothesis);
      if (attempt?.outcome === 'proved') return attempt;
      if (attempt && attempts.push(attempt) === MOST_HYPOTHESES) break;
    }
    const [likeliest] = attempts;
    if (!likeliest) throw new Unworkable('nothing explains how one request leads to the next');
    const known = this.#samples.length;
    if (!failedByOutage(likeliest) && (await this.#turn()) && this.#samples.length > known) {
      if (mayPressAgain) return this.#fromPresses(false);
      throw new Unworkable(
        withoutAdvice(likeliest.fault?.message ?? 'a request made by Dowser does not bring the following records'),
      );
    }
    // The browser gets no further either, so all that can be proved is that the pages it got come over HTTP too.
    for (const attempt of attempts)
      if (await replays(attempt.recipe, attempt.pages[known - 1] as PositionedPage, attempt.fetcher)) return attempt;
    throw new Unworkable(ONLY_IN_BROWSER);
  }

  /** Tries the paging that one answer suggests. One that only brings an empty page is kept for when the list is longer. */
  async #byGuessing(sample: SeenPage): Promise<Attempt | undefined> {
    const { isDirect = false, anchor, source } = this.#seen;
    const isHinted = hintOfMore(factsOfSample(sample), sample.records.length) !== undefined;
    let understood: Attempt | undefined;
    for (const hypothesis of anchor.isSingle || source !== 'api' ? [] : guess(sample, isDirect)) {
      const attempt = await this.#attempt(hypothesis);
      if (attempt?.outcome === 'proved') return attempt;
      if (attempt?.outcome === 'ended' && attempt.pages.length > 1) understood ??= attempt;
      if (understood && !isHinted) break;
    }
    return understood;
  }

  async #fromOnePage(): Promise<Attempt> {
    const [sample] = this.#samples as [SeenPage];
    const { explorer, isDirect } = this.#seen;
    const guessed = await this.#byGuessing(sample);
    if (guessed?.outcome === 'proved') return guessed;
    if (explorer?.obstacle)
      throw new Unworkable(`the page could not get further itself (${withoutAdvice(explorer.obstacle.message)})`);
    const attempt = guessed ?? ((await this.#attempt(UNPAGED)) as Attempt);
    if (!isDirect && !(await replays(attempt.recipe, attempt.pages[0] as PositionedPage, attempt.fetcher)))
      throw new Unworkable(ONLY_IN_BROWSER);
    const title = explorer?.titleOf(sample.records);
    const isUnaccounted = ({ fresh }: Gain): boolean =>
      regionOf(fresh).countShown(sample.records, title) * 2 < fresh.items.length;
    if (!guessed && explorer?.turns.some(isUnaccounted))
      throw new Unworkable('the page shows records that the call does not deliver');
    const limit = asInteger(sizeLeaves(sample)[0]?.value);
    const size = limit !== undefined && limit >= sample.records.length ? limit : undefined;
    const paging = attempt.recipe.paging || size ? { ...attempt.recipe.paging, size, sizeAt: undefined } : undefined;
    return { ...attempt, recipe: { ...attempt.recipe, paging } };
  }

  #withEndMarks({ recipe, pages }: Draft): Recipe {
    const samples = pages.map(({ page }) => ({ ...(this.#samples[0] as Sample), ...page }));
    const key = keyOfList(recipe.records, samples);
    const count = new Set(samples.flatMap(({ rows }) => identify(rows, key))).size;
    const opening = this.#seen.explorer?.opening;
    const { total, paging } = endMarksOf(samples, count, opening && statedTotal(opening.text, opening.items));
    if (this.#seen.anchor.isSingle) return recipe;
    const isPaged = recipe.paging?.set || recipe.paging?.next;
    return { ...recipe, key, total, paging: isPaged ? { ...recipe.paging, ...paging } : recipe.paging };
  }

  async #fromFirstPage(start: Draft, fetcher: PageFetcher, isProved: boolean): Promise<Draft> {
    const { url, explorer } = this.#seen;
    const opening = openingOf(url, explorer, this.#seen.anchor.records);
    if (!isProved && !explorer && pageMarks(url).length === 0) return start;
    const rewound = await rewind(start, opening, fetcher);
    const other = rewound || !explorer ? undefined : otherFirstPage(explorer, this.#seen.anchor);
    const request = other && this.#context.secrets.isOfVisit(other.request.url) ? getRequest(url) : other?.request;
    const whole = rewound ?? (other && request && withFirstPage(start, { ...other, request }));
    if (whole) return whole;
    throw new Unworkable(
      `the page opens with records that ${nameOf((this.#samples[0] as Sample).request)} does not deliver`,
    );
  }
}

export function planOverHttp(seen: ObservedCall, context: Context): Promise<Plan> {
  return new HttpPlanner(seen, context).plan();
}

/** The least that gets a page: no credentials, then those that can be fetched, and only then a render. */
export async function leastCredentials(
  recipe: Recipe,
  { position, page }: PositionedPage,
  call: { exchange: Exchange; secrets: Secret[]; around: PageTraffic },
  context: Context,
): Promise<CredentialPlan | undefined> {
  const { exchange, secrets, around } = call;
  const hasCookies = exchange.request.headers.cookie !== undefined;
  if (!hasCookies && secrets.length === 0) return undefined;
  const works = async (plan: CredentialPlan): Promise<boolean> => {
    const auth = await orNothing(fetchAuth(context.gate, plan, context.secrets));
    const fetcher = auth && new PageFetcher(new Client(context, undefined, auth));
    const again = await fetcher?.tryPage(recipe, position);
    if (!again || again.records.length !== page.records.length) return false;
    // A cookie may set no more than the currency or the region, so without it every value must be the same.
    const gist = (one: PositionedPage['page']): string =>
      stringifyJson([one.records, (recipe.total && readReference(recipe.total, one.payload)) ?? null]);
    const dropsCookies = hasCookies && !plan.cookies;
    return dropsCookies ? gist(again) === gist(page) : shareNew(again.rows, page.rows) < 0.5;
  };
  const traced = tracedPlan(secrets, exchange, around, hasCookies);
  if (!traced.send && (await works({ from: [] }))) return undefined;
  if (traced.from?.length && (await works(traced))) return traced;
  return renderedPlan(secrets, hasCookies);
}
