import { openPage } from '../../browser/open-page.ts';
import { Payload } from '../../extract/formats/payload.ts';
import type { Context } from '../../harvest/context.ts';
import { Credentials } from '../../harvest/credentials.ts';
import { numberedPosition } from '../../harvest/position.ts';
import { isMiss, PageFetcher } from '../../harvest/sources/fetcher.ts';
import { DowserError, orNothing } from '../../model/errors.ts';
import { shareNew } from '../../model/identity.ts';
import { asText, type JsonObject, stringifyJson } from '../../model/json.ts';
import { type Answered, type Exchange, type HttpRequest, nameOf, wasAnswered } from '../../model/observation.ts';
import { filled } from '../../model/patterns.ts';
import { type Address, isWithin, valueAt, withValues } from '../../model/request-tree.ts';
import { secretsIn, tracedPlan } from '../../network-sniffer/credentials/credential-plan.ts';
import { managedPlaces } from '../../network-sniffer/paging/filters.ts';
import { readLike } from '../../network-sniffer/ranking/collections.ts';
import { look } from '../../network-sniffer/ranking/list-view.ts';
import { Region } from '../../network-sniffer/ranking/match.ts';
import { replayable } from '../../network-sniffer/traffic/replayable.ts';
import { holdersOf, placeOf, withInputs } from '../../recipe/inputs.ts';
import type { Binding, Recipe } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';
import { renderGrant } from '../list/least-credentials.ts';
import { bindingsIn } from './bindings.ts';
import { counterpartOf, dependenceOf, type Example, tracedValues } from './generalise.ts';

export type Values = Record<string, string>;

/** The page with some values, as the browser loaded it. */
interface RenderedExample extends Example {
  shown: Region;
  landing: string;
}

async function renderExample(recipe: Recipe, values: Values, context: Context): Promise<RenderedExample> {
  const { page, steps = [] } = withInputs(recipe, values);
  const tab = await openPage(page, { ...context, steps });
  await tab.waitLonger();
  const text = await look(tab);
  return {
    url: page,
    landing: text.dom.url,
    traffic: tab.exchanges.filter(({ isSuperseded }) => !isSuperseded),
    values: new Map(Object.entries(values)),
    shown: new Region(text.pieces),
  };
}

/** The first page of the list for some values, over HTTP. */
async function firstRecords(recipe: Recipe, values: Values, context: Context): Promise<JsonObject[] | undefined> {
  const bound = withInputs(recipe, values);
  const credentials = new Credentials(context.gate, bound.credentials, context.secrets);
  credentials.render = () => renderGrant(bound, { ...context, steps: bound.steps ?? [] });
  const page = await new PageFetcher(context.gate, credentials).fetch(bound, numberedPosition(bound, 0), {
    tentative: true,
    pastEnd: true,
  });
  return isMiss(page) ? (page.status === 404 ? [] : undefined) : page.records;
}

/** The recipe with each input bound wherever its value stands, and where `theirs` shows that it moves with that value. */
function withBindings(
  recipe: Recipe,
  one: Values,
  other: Values,
  theirs: (key: string, request: HttpRequest) => HttpRequest | undefined,
  forms?: string[],
): Recipe {
  const inputs = Object.entries(one).map(([name, example]) => {
    const found = holdersOf(recipe).flatMap(({ key, request }) => {
      if (key === 'page.' || (key.startsWith('credentials.') && !recipe.credentials?.perInput)) return [];
      const counterpart = theirs(key, request);
      const holds = (binding: Binding, at: Address): boolean =>
        !counterpart ||
        asText(valueAt(counterpart, at) ?? '') ===
          (typeof binding === 'string' ? other[name] : filled(binding.as, (part) => other[part]));
      return bindingsIn(recipe, key, request, name, one, forms)
        .filter((choices) => example !== '' && choices.length > 0)
        .flatMap((choices) => choices.find((binding) => holds(binding, placeOf(binding).slice(key.length))) ?? []);
    });
    return [name, [...(recipe.inputs?.[name] ?? []), ...found]];
  });
  return { ...recipe, inputs: Object.fromEntries(inputs) };
}

/**
 * Finds where a recipe's requests hold the values of its page's inputs, and proves that with other values. The recipe
 * has its `inputs` on the page and in the steps only. Throws if they make no difference, or the proof fails.
 */
export async function proveInputs(
  recipe: Recipe,
  one: Values,
  other: Values,
  context: Context,
  forms?: string[],
): Promise<Recipe> {
  const names = Object.keys(one).join(', ');
  const hasNoEffect = new DowserError(
    `The page gives the same records whatever ${names} is; give the address of a page that shows the results for one of the values.`,
  );
  const isDirect =
    recipe.source === 'api' &&
    new URL(requestOf(recipe).url).pathname === new URL(recipe.page).pathname &&
    !recipe.steps &&
    !recipe.browser &&
    !requestOf(recipe).headers.referer;
  if (!recipe.request || isDirect) {
    const bound = withBindings(recipe, one, other, () => undefined, forms);
    const [mine, theirs] = recipe.browser
      ? []
      : [await firstRecords(bound, one, context), await firstRecords(bound, other, context)];
    if (mine?.length && stringifyJson(mine) === stringifyJson(theirs ?? null)) throw hasNoEffect;
    return bound;
  }

  const current = (await context.renderer.current())?.exchanges.filter(({ isSuperseded }) => !isSuperseded);
  const first: Example = current?.length
    ? { url: recipe.page, traffic: current, values: new Map(Object.entries(one)) }
    : await renderExample(recipe, one, context);
  const second = await renderExample(recipe, other, context);
  const exchangeLike = (request: HttpRequest | undefined, { traffic, url }: Example): Exchange | undefined =>
    traffic.findLast(
      (exchange) =>
        request &&
        exchange.response &&
        stringifyJson([replayable(exchange.request, url, []).url, exchange.request.body ?? null]) ===
          stringifyJson([request.url, request.body ?? null]),
    );
  const counterpart = (request: HttpRequest, example: Example): HttpRequest | undefined => {
    const found = counterpartOf(request, first, example);
    const isOtherCall =
      found &&
      dependenceOf([request, found], first, example, [], forms).loose.some(
        (at) =>
          at.startsWith('path') &&
          !managedPlaces(recipe).includes(at) &&
          !/\d/.test(asText(valueAt(request, at) ?? '')),
      );
    return isOtherCall ? undefined : found;
  };
  const theirs = (key: string, request: HttpRequest): HttpRequest | undefined =>
    recipe.source !== 'api' && !key.startsWith('credentials.') ? undefined : counterpart(request, second);
  const [call, theirCall] = [first, second].map((example) =>
    recipe.source === 'api' ? exchangeLike(counterpart(requestOf(recipe), example), example) : undefined,
  );
  const managed = managedPlaces(recipe);
  const { loose = [] } =
    call && theirCall ? dependenceOf([call.request, theirCall.request], first, second, managed, forms) : {};
  let bound = withBindings(recipe, one, other, theirs, forms);
  if (recipe.browser)
    return {
      ...bound,
      request: withValues(
        requestOf(bound),
        loose.map((at) => [at, at.startsWith('path') ? '*' : undefined]),
      ),
    };

  const shownRecords =
    theirCall && wasAnswered(theirCall)
      ? readLike({ exchange: theirCall, spec: recipe.records, records: [], isSingle: false }, theirCall)?.records
      : undefined;
  const isProved = async (candidate: Recipe): Promise<boolean> => {
    const records = await orNothing(firstRecords(candidate, other, context));
    if (!records || (records.length === 0 && loose.length > 0 && !candidate.credentials?.perInput)) return false;
    if (shownRecords && !recipe.first)
      return shownRecords.length === 0 ? records.length === 0 : shareNew(shownRecords, records) < 0.5;
    return records.length === 0
      ? !shownRecords?.length
      : second.shown.match(records).anchors.length >= Math.min(records.length, 3);
  };
  const reaches = Object.values(bound.inputs ?? {}).every((bindings) =>
    bindings.some((binding) => !/^(?:page|steps)\./.test(placeOf(binding))),
  );
  // A value that is made of the input, such as the place of a postcode, may stand beside the input itself.
  const derived = loose.filter(
    (at) => valueAt(requestOf(recipe), at) !== undefined && !managed.some((place) => isWithin(at, place)),
  );
  if (reaches && (await isProved(bound))) return bound;
  if (!reaches && derived.length === 0)
    throw call &&
      theirCall &&
      Payload.of((call as Answered).response).text === Payload.of((theirCall as Answered).response).text
      ? hasNoEffect
      : unproved(recipe, names);

  const request = replayable(
    (call as Exchange | undefined)?.request ?? requestOf(recipe),
    recipe.page,
    context.ownHeaders,
  );
  const looked =
    call && wasAnswered(call)
      ? tracedValues(
          call,
          derived.map((at) => [at, valueAt(request, at) ?? null]),
          first,
        )
      : [];
  const { cookies, send } = recipe.credentials ?? {};
  if (call && looked.length > 0 && looked.every(({ from }) => from)) {
    const around = {
      pageUrl: recipe.page,
      exchanges: first.traffic,
      clean: (sent: HttpRequest) => replayable(sent, recipe.page, context.ownHeaders),
    };
    const secrets = secretsIn(request, call, around, derived).filter(({ at }) => at in (send ?? {}));
    bound = withBindings(
      {
        ...recipe,
        credentials: { ...tracedPlan([...secrets, ...looked], call, around, cookies ?? false), perInput: true },
      },
      one,
      other,
      theirs,
      forms,
    );
    if (await isProved(bound)) return bound;
  }
  const rendered = Object.fromEntries(
    [...Object.keys(send ?? {}), ...derived].map((at) => [at, 'as the page sends it']),
  );
  bound = withBindings(
    {
      ...recipe,
      credentials: {
        cookies: cookies || call?.request.headers.cookie !== undefined || undefined,
        send: rendered,
        perInput: true,
      },
    },
    one,
    other,
    theirs,
    forms,
  );
  if (derived.length > 0 && (await isProved(bound))) return bound;
  throw unproved(recipe, names);
}

function unproved(recipe: Recipe, names: string): DowserError {
  return new DowserError(
    `With another value for ${names}, ${nameOf(requestOf(recipe))} does not bring what the page shows; give scrape the address of each page instead.`,
  );
}
