import { openPage, snapshotOf } from '../../browser/open-page.ts';
import { Payload } from '../../extract/formats/payload.ts';
import type { PageText } from '../../extract/page-text.ts';
import type { Reading } from '../../extract/records.ts';
import { RecordReader, readingOf } from '../../extract/records.ts';
import { Client } from '../../harvest/client.ts';
import type { Context } from '../../harvest/context.ts';
import { numberedPosition } from '../../harvest/position.ts';
import { specAsSent } from '../../harvest/sources/answer-reader.ts';
import { PageFetcher } from '../../harvest/sources/fetcher.ts';
import { renderAuth } from '../../harvest/sources/rendered.ts';
import { DowserError, orNothing } from '../../model/errors.ts';
import { shareNew } from '../../model/identity.ts';
import { asText, stringifyJson } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';
import { type Exchange, type HttpRequest, nameOf, wasAnswered } from '../../model/observation.ts';
import { patternsFor } from '../../model/patterns.ts';
import type { Leaf } from '../../model/request-tree.ts';
import { type Address, isWithin, labelOf, leavesOf, valueAt, withValues } from '../../model/request-tree.ts';
import { secretsIn, tracedPlan } from '../../network-sniffer/credentials/credential-plan.ts';
import { managedPlaces } from '../../network-sniffer/paging/filters.ts';
import { Region } from '../../network-sniffer/ranking/match.ts';
import { replayable } from '../../network-sniffer/traffic/replayable.ts';
import type { Values } from '../../recipe/each.ts';
import { isOnPage, placeOf, withInputs } from '../../recipe/inputs.ts';
import type { CredentialPlan, Recipe } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';
import type { Counterpart } from './bindings.ts';
import { inputsBetween, withBindings } from './bindings.ts';
import { counterpartOf, dependenceOf, type Example, tracedValues } from './generalise.ts';

/** The page with some values, as the browser loaded it. */
interface RenderedExample extends Example {
  shown: Region;
}

async function renderExample(recipe: Recipe, values: Values, context: Context): Promise<RenderedExample> {
  const { page, steps = [] } = withInputs(recipe, values);
  const tab = await openPage(page, { ...context, steps });
  await tab.waitLonger();
  const text = await snapshotOf(tab);
  return {
    url: page,
    traffic: tab.exchanges.filter(({ isSuperseded }) => !isSuperseded),
    values: new Map(Object.entries(values)),
    shown: new Region(text.pieces),
  };
}

/** The first page of the list for some values, over HTTP. */
async function firstPage(recipe: Recipe, values: Values, context: Context): Promise<Reading | undefined> {
  const bound = withInputs(recipe, values);
  const client = new Client(context, bound.credentials);
  client.render = () => renderAuth(bound, { ...context, steps: bound.steps ?? [] });
  const page = await new PageFetcher(client).fetch(bound, numberedPosition(bound, 0), {
    tentative: true,
    pastEnd: true,
  });
  if (!(page instanceof DowserError)) return page;
  return page.status === 404 ? readingOf([]) : undefined;
}

function hasNoEffect(values: Values): DowserError {
  return new DowserError(
    `The page gives the same records whatever ${Object.keys(values).join(', ')} is; give the address of a page that shows the results for one of the values.`,
  );
}

function exchangeFor(request: HttpRequest | undefined, { traffic, url }: Example): Exchange | undefined {
  const isIt = ({ request: sent, response }: Exchange): boolean =>
    response !== undefined && replayable(sent, url, []).url === request?.url && sent.body === request.body;
  return traffic.findLast(isIt);
}

/** For a call that only one of two pages has made: its ids that the page's address does not hold. */
function unexplainedIds(request: HttpRequest, { values }: Example, managed: Address[]): Address[] {
  const isId = ({ at, value }: Leaf): boolean =>
    at.startsWith('path')
      ? /^(?!v\d$).*\d/.test(asText(value))
      : /\b(?:id|sku|post|product)$/.test(wordsOf(labelOf(at)));
  return leavesOf({ ...request, headers: {} })
    .filter((leaf) => isId(leaf) && patternsFor(asText(leaf.value), [...values]).length === 0)
    .flatMap(({ at }) => (managed.some((place) => isWithin(at, place)) ? [] : at));
}

/** Compares the page's call for two rows of values, and tries ever dearer ways to make it for any. */
class InputProof {
  readonly #recipe: Recipe;
  readonly #first: Example;
  readonly #second: RenderedExample;
  readonly #context: Context;
  readonly #forms: string[] | undefined;
  readonly #call: Exchange | undefined;
  readonly #theirCall: Exchange | undefined;
  /** The places in which the two calls differ in a way that the values do not explain. */
  readonly #loose: Address[];

  constructor(recipe: Recipe, first: Example, second: RenderedExample, context: Context, forms?: string[]) {
    this.#recipe = recipe;
    this.#first = first;
    this.#second = second;
    this.#context = context;
    this.#forms = forms;
    const [call, theirs] = [first, second].map((example) =>
      recipe.source === 'api' ? exchangeFor(this.#counterpart(requestOf(recipe), example), example) : undefined,
    );
    this.#call = call;
    this.#theirCall = theirs;
    this.#loose =
      call && theirs
        ? dependenceOf([call.request, theirs.request], first, second, managedPlaces(recipe), forms).loose
        : call && recipe.child
          ? unexplainedIds(call.request, first, managedPlaces(recipe))
          : [];
  }

  async prove(): Promise<Recipe> {
    const recipe = this.#recipe;
    const bound = this.#bound(this.#recipe.credentials);
    // The browser makes its own calls, so the recipe need only know them by what stays the same.
    if (recipe.browser)
      return {
        ...bound,
        request: withValues(
          requestOf(bound),
          this.#loose.map((at) => [at, at.startsWith('path') ? '*' : undefined]),
        ),
      };
    const reachesCall = Object.values(bound.inputs ?? {}).every((bindings) =>
      bindings.some((binding) => !isOnPage(binding)),
    );
    if ((reachesCall || bound.credentials?.perInput) && (await this.#holds(bound))) return bound;
    // A value that is made of the input, such as the place of a postcode, may stand beside the input itself.
    const derived = this.#loose.filter(
      (at) =>
        valueAt(requestOf(recipe), at) !== undefined && !managedPlaces(recipe).some((place) => isWithin(at, place)),
    );
    for (const credentials of derived.length > 0 ? [this.#lookedUp(derived), this.#rendered(derived)] : []) {
      const candidate = credentials && this.#bound(credentials);
      if (candidate && (await this.#holds(candidate))) return candidate;
    }
    const [mine, theirs] = [this.#call, this.#theirCall].map(
      (call) => call?.response && Payload.of(call.response).text,
    );
    const one = Object.fromEntries(this.#first.values);
    if (!reachesCall && derived.length === 0 && mine !== undefined && mine === theirs) throw hasNoEffect(one);
    throw new DowserError(
      `With another value for ${Object.keys(one).join(', ')}, ${nameOf(requestOf(recipe))} does not bring what the page shows; give scrape the address of each page instead.`,
    );
  }

  #counterpart(request: HttpRequest, example: Example): HttpRequest | undefined {
    const found = counterpartOf(request, this.#first, example);
    const namesOtherCall = (at: Address): boolean =>
      at.startsWith('path') &&
      !managedPlaces(this.#recipe).includes(at) &&
      !/\d/.test(asText(valueAt(request, at) ?? ''));
    return found && !dependenceOf([request, found], this.#first, example, [], this.#forms).loose.some(namesOtherCall)
      ? found
      : undefined;
  }

  #bound(credentials: CredentialPlan | undefined): Recipe {
    const [one, other] = [this.#first, this.#second].map(({ values }) => Object.fromEntries(values)) as [
      Values,
      Values,
    ];
    const theirs: Counterpart = (key, request) =>
      this.#recipe.source === 'api' || key.startsWith('credentials.')
        ? this.#counterpart(request, this.#second)
        : undefined;
    return withBindings({ ...this.#recipe, credentials }, one, other, theirs, this.#forms);
  }

  /** Whether a recipe, over HTTP, gets for the second values what the browser did. */
  async #holds(candidate: Recipe): Promise<boolean> {
    const page = await orNothing(firstPage(candidate, Object.fromEntries(this.#second.values), this.#context));
    if (!page || (page.rows.length === 0 && this.#loose.length > 0 && !candidate.credentials?.perInput)) return false;
    const call = this.#theirCall;
    const answer = call && wasAnswered(call) ? Payload.of(call.response) : undefined;
    const shown = answer && new RecordReader(specAsSent(candidate.records, candidate, answer)).read(answer)?.rows;
    if (shown && !candidate.first)
      return shown.length === 0 ? page.rows.length === 0 : shareNew(shown, page.rows) < 0.5;
    if (page.rows.length === 0) return !shown?.length;
    return this.#second.shown.match(page.records).anchors.length >= Math.min(page.rows.length, 3);
  }

  /** Getting the derived values from the earlier calls that gave them, as a geocoder does. */
  #lookedUp(derived: Address[]): CredentialPlan | undefined {
    const call = this.#call;
    const { page, credentials } = this.#recipe;
    if (!call || !wasAnswered(call)) return undefined;
    const clean = (sent: HttpRequest): HttpRequest => replayable(sent, page, this.#context.ownHeaders);
    const request = clean(call.request);
    const looked = tracedValues(
      call,
      derived.map((at) => [at, valueAt(request, at) ?? null]),
      this.#first,
    );
    if (!looked.every(({ from }) => from)) return undefined;
    const around = { pageUrl: page, exchanges: this.#first.traffic, clean };
    const secrets = secretsIn(request, call, around, derived).filter(({ at }) => at in (credentials?.send ?? {}));
    return { ...tracedPlan([...secrets, ...looked], call, around, credentials?.cookies ?? false), perInput: true };
  }

  /** Getting them by rendering the page for each input. */
  #rendered(derived: Address[]): CredentialPlan {
    const { cookies, send = {} } = this.#recipe.credentials ?? {};
    return {
      cookies: cookies || this.#call?.request.headers.cookie !== undefined || undefined,
      send: Object.fromEntries([...Object.keys(send), ...derived].map((at) => [at, 'as the page sends it'])),
      perInput: true,
    };
  }
}

/** Whether the list's request is the page's own address, so that an input's place is known. */
function asksItsPage(recipe: Recipe): boolean {
  const { request, source, steps, browser, page } = recipe;
  if (!request) return true;
  return (
    source === 'api' &&
    !steps &&
    !browser &&
    !request.headers.referer &&
    new URL(request.url).pathname === new URL(page).pathname
  );
}

/**
 * Finds where a recipe's requests hold the values of its page's inputs, and proves that with other values. The recipe
 * has its `inputs` on the page and in the steps only. Throws if they make no difference, or the proof fails.
 */
export async function proveInputs(
  given: Recipe,
  one: Values,
  other: Values,
  context: Context,
  forms?: string[],
): Promise<Recipe> {
  // What the steps leave in a session may be of their own values only.
  const isOfSteps =
    given.paging?.link !== undefined &&
    given.credentials &&
    Object.values(given.inputs ?? {})
      .flat()
      .some((binding) => placeOf(binding).startsWith('steps'));
  const recipe = isOfSteps ? { ...given, credentials: { ...given.credentials, perInput: true } } : given;
  if (asksItsPage(recipe)) {
    const bound = withBindings(recipe, one, other, () => undefined, forms);
    const [mine, theirs] = recipe.browser
      ? []
      : [await firstPage(bound, one, context), await firstPage(bound, other, context)];
    if (mine?.records.length && stringifyJson(mine.records) === stringifyJson(theirs?.records ?? null))
      throw hasNoEffect(one);
    return bound;
  }
  const traffic = (await context.renderer.current())?.exchanges.filter(({ isSuperseded }) => !isSuperseded);
  const first = traffic?.length
    ? { url: recipe.page, traffic, values: new Map(Object.entries(one)) }
    : await renderExample(recipe, one, context);
  return new InputProof(recipe, first, await renderExample(recipe, other, context), context, forms).prove();
}

/** The same for a child's recipe, whose inputs are the parts in which its page's address differs from another's. */
export function proveOnPage(
  recipe: Recipe,
  traffic: Exchange[],
  other: { url: string; traffic: Exchange[]; text: PageText },
  context: Context,
): Promise<Recipe> {
  const { inputs, ...values } = inputsBetween(recipe.page, other.url);
  const first = { url: recipe.page, traffic, values: new Map(Object.entries(values.one)) };
  const second = { ...other, values: new Map(Object.entries(values.other)), shown: new Region(other.text.pieces) };
  return new InputProof({ ...recipe, inputs }, first, second, context).prove();
}
