import { isPlainRead, withheldBecause } from '../../browser/mover.ts';
import { openPage, snapshotOf } from '../../browser/open-page.ts';
import type { Tab } from '../../browser/tab.ts';
import type { Guard } from '../../browser/tap.ts';
import {
  type FilterMenu,
  filterMenusOf,
  type RangeFields,
  rangeFieldsOf,
} from '../../extract/controls/filter-controls.ts';
import type { Dom } from '../../extract/formats/dom.ts';
import { facetsOf } from '../../extract/formats/facets.ts';
import type { Context } from '../../harvest/context.ts';
import type { FetchedPage } from '../../harvest/position.ts';
import { DowserError } from '../../model/errors.ts';
import { asText, isScalar, type Json, tryParseJson } from '../../model/json.ts';
import { callOf, type HttpRequest, wasAnswered } from '../../model/observation.ts';
import type { Difference } from '../../model/request-tree.ts';
import {
  placeOfChoice,
  rangeByNames,
  rangesIn,
  splitsByFields,
  splitsByName,
} from '../../network-sniffer/paging/filters.ts';
import type { Cause } from '../../network-sniffer/traffic/read-evidence.ts';
import {
  changesFrom,
  isGraphQlQuery,
  isPagingChange,
  namesOperation,
} from '../../network-sniffer/traffic/read-evidence.ts';
import { replayable } from '../../network-sniffer/traffic/replayable.ts';
import type { Recipe, Split } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';

const MOST_CONTROLS = 6;
// Values that a request is unlikely to hold already.
const TRIAL_BOUNDS = { numbers: ['37', '7351'], dates: ['2003-02-17', '2087-11-23'] };

export function offersFilters(dom: Dom): boolean {
  return filterMenusOf(dom).length > 0 || rangeFieldsOf(dom).length > 0;
}

/** Uses a page's own filter controls, to see where in the call each one's value goes. */
class FilterProbe {
  readonly #recipe: Recipe;
  readonly #tab: Tab;

  constructor(recipe: Recipe, tab: Tab) {
    this.#recipe = recipe;
    this.#tab = tab;
  }

  /** Lets out the list's own call with one of a filter's values put in, and its paging set back. */
  #guard(values: string[]): Guard {
    const { page } = this.#recipe;
    const own = this.#tab.exchanges.filter(wasAnswered).map(({ request }) => replayable(request, page, []));
    const calls = [requestOf(this.#recipe), ...own].filter((call) => callOf(call) === callOf(requestOf(this.#recipe)));
    const cause: Cause = {
      form: 'marked',
      count: this.#recipe.paging?.size ?? 0,
      pageUrl: page,
      wasGiven: () => false,
    };
    const isChoice = (change: Difference): boolean =>
      !namesOperation(change.at) && values.some((value) => asText(change.after ?? '').includes(value));
    const reads = (request: HttpRequest): boolean =>
      calls.some((call) =>
        changesFrom(call, request)?.every((change) => isChoice(change) || isPagingChange(change, cause)),
      );
    return {
      request: (request) =>
        isPlainRead(request, page) || isGraphQlQuery(request) || reads(replayable(request, page, []))
          ? undefined
          : `${withheldBecause(request)}.`,
      allowsMessage: () => false,
    };
  }

  async byChoice({ menu, options }: FilterMenu): Promise<Split[]> {
    const option = options.at(-1) as FilterMenu['options'][number];
    const guard = this.#guard([option.value]);
    if (menu) await this.#tab.choose(menu.handle ?? '', option.value, guard);
    else await this.#tab.press(option.node.handle ?? '', guard);
    const call = await this.#call();
    const found = call && placeOfChoice(this.#recipe, call, option.value);
    if (!found) return [];
    const like = (value: string): Json =>
      isScalar(found.value)
        ? typeof found.value === 'number'
          ? Number(value)
          : asText(found.value).replace(option.value, () => value)
        : (tryParseJson(asText(found.value).replace(option.value, () => JSON.stringify(value).slice(1, -1))) ?? null);
    return [{ at: found.at, values: options.map(({ value }) => like(value)) }];
  }

  async byRange({ low, high, of }: RangeFields): Promise<Split[]> {
    const places: (string | undefined)[] = [];
    for (const [index, field] of [low, high].entries()) {
      const value = TRIAL_BOUNDS[of][index] as string;
      // The first choice may have loaded the page anew.
      const again =
        rangeFieldsOf((await snapshotOf(this.#tab)).dom)
          .flatMap((pair) => [pair.low, pair.high])
          .find(({ order }) => order >= field.order) ?? field;
      await this.#tab.choose(again.handle ?? '', value, this.#guard(TRIAL_BOUNDS[of]));
      const call = await this.#call();
      const found = call && placeOfChoice(this.#recipe, call, value);
      places.push(found && asText(found.value) === value ? found.at : undefined);
    }
    const [min, max] = places;
    return min && max ? [{ min, max, of }] : [];
  }

  async #call(): Promise<HttpRequest | undefined> {
    const find = (): HttpRequest | undefined =>
      this.#tab.caused.findLast(
        ({ request, isWithheld }) => !isWithheld && callOf(request) === callOf(requestOf(this.#recipe)),
      )?.request;
    if (!find()) await this.#tab.waitLonger();
    return find();
  }
}

async function* fromThePage(recipe: Recipe, context: Context): AsyncGenerator<Split[]> {
  const open = async (): Promise<{ probe: FilterProbe; dom: Dom }> => {
    const tab = await openPage(recipe.page, context);
    await tab.waitLonger();
    return { probe: new FilterProbe(recipe, tab), dom: (await snapshotOf(tab)).dom };
  };
  const found: Split[] = [];
  let { probe, dom } = await open();
  const choices = filterMenusOf(dom);
  const ranges = rangeFieldsOf(dom);
  const trials = [
    ...choices.map(
      (_, index) => async () =>
        filterMenusOf(dom)[index] ? probe.byChoice(filterMenusOf(dom)[index] as FilterMenu) : [],
    ),
    ...ranges.map(
      (_, index) => async () =>
        rangeFieldsOf(dom)[index] ? probe.byRange(rangeFieldsOf(dom)[index] as RangeFields) : [],
    ),
  ];
  for (const [index, trial] of trials.slice(0, MOST_CONTROLS).entries()) {
    if (index > 0) ({ probe, dom } = await open());
    found.push(...(await trial()));
  }
  await context.renderer.close();
  yield found;
  // A control may do nothing until its form is sent, and then its name is all there is to go by.
  yield [
    ...found,
    ...choices.flatMap(({ name, options }) =>
      splitsByName(
        recipe,
        name,
        options.map(({ value }) => value),
      ),
    ),
    ...ranges.flatMap(({ low, high, of }) =>
      low.attribs.name && high.attribs.name ? [rangeByNames(recipe, low.attribs.name, high.attribs.name, of)] : [],
    ),
  ];
}

/** Sets of filters that may cut a query into parts, those that cost least to find first. */
export async function* findSplits(
  recipe: Recipe,
  first: FetchedPage,
  context: Context,
  mayRender: boolean,
): AsyncGenerator<Split[]> {
  const facets = facetsOf(first.payload, recipe.records).flatMap(({ name, values }) =>
    splitsByName(recipe, name, values),
  );
  yield [...facets, ...rangesIn(recipe)];
  try {
    if (mayRender) yield* fromThePage(recipe, context);
  } catch (error) {
    if (!(error instanceof DowserError)) throw error;
    context.gate.log.info(`The page's own filters could not be tried: ${error.message}`);
  }
  yield splitsByFields(recipe, first.records);
}
