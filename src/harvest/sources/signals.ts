import { asCount, asFlag, type Fact, factsOf } from '../../extract/formats/envelope.ts';
import { readReference } from '../../extract/formats/reference.ts';
import { asInteger } from '../../model/json.ts';
import { leavesOf } from '../../model/request-tree.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';
import type { Page } from '../position.ts';

const NOT_A_COUNT =
  /status|code|version|year|time|took|stamp|ttl|expire|\bid\b|price|build|size|limit|max|\bms\b|seed|zip|radius/;
const MOST_MOVES = 5;
const LARGEST_COUNT = 10_000_000;

/** What a list's responses say about where it ends, followed from page to page. */
export class Signals {
  /** The has-more flag of the last page. */
  more: boolean | undefined;
  total: number | undefined;
  pageCount: number | undefined;
  /** A flag of unknown meaning that held on every page and turned on the last one. */
  turnedFlag: string | undefined;
  facts: Fact[] = [];
  readonly #recipe: Recipe;
  /** The facts that have had one value on every page. */
  #steady: Fact[] | undefined;
  #pages = 0;
  /** The values that each number beside the records has taken, in turn. */
  readonly #numbers = new Map<string, number[]>();

  constructor(recipe: Recipe) {
    this.#recipe = recipe;
  }

  note(page: Page): void {
    const read = (reference: string | undefined): ReturnType<typeof readReference> =>
      reference === undefined ? undefined : readReference(reference, page.payload, page.dom);
    const { paging, total } = this.#recipe;
    const isLast = asFlag(read(paging?.last));
    this.more = asFlag(read(paging?.more)) ?? (isLast === undefined ? undefined : !isLast);
    this.total = asCount(read(total));
    this.pageCount = asCount(read(paging?.pages)) || this.pageCount;
    this.facts = factsOf(page.payload, this.#recipe.records);
    for (const { reference, name, value } of this.facts) {
      if (typeof value !== 'number' || NOT_A_COUNT.test(name)) continue;
      const values = this.#numbers.get(reference) ?? [];
      if (values.at(-1) !== value && values.length <= MOST_MOVES) values.push(value);
      this.#numbers.set(reference, values);
    }
    if (page.records.length === 0) return;
    const now = new Map(this.facts.map(({ reference, value }) => [reference, value]));
    const turned = this.#steady?.find(
      ({ reference, name, value }) =>
        typeof value === 'boolean' &&
        now.get(reference) === !value &&
        !/cap|limit|trunc|prev|first|cache|success|ok/.test(name),
    );
    // A flag that turns on the second page may only mean "has a previous page".
    this.turnedFlag = this.#pages >= 2 ? turned?.reference : undefined;
    this.#steady = (this.#steady ?? this.facts).filter(({ reference, value }) => now.get(reference) === value);
    this.#pages++;
  }

  /** A number that every page gave and that could be the size of the list, had it a telling name. */
  unnamedCountAbove(count: number): Fact | undefined {
    const echoes = new Set(leavesOf(requestOf(this.#recipe)).map(({ value }) => asInteger(value)));
    return this.#steady?.find(
      ({ value, name }) =>
        typeof value === 'number' &&
        Number.isInteger(value) &&
        value > count &&
        value < LARGEST_COUNT &&
        !echoes.has(value) &&
        !NOT_A_COUNT.test(name),
    );
  }

  /** The values of a number that stayed close to this count throughout, and so is the total under another name. */
  unnamedTotal(count: number): number[] {
    const isClose = (value: number): boolean => Math.abs(value - count) <= Math.max(2, count / 20);
    const fits = [...this.#numbers.values()].filter(
      (values) => this.#pages >= 3 && values.length <= MOST_MOVES && values.every(isClose),
    );
    return fits.find((values) => values.includes(count)) ?? fits[0] ?? [];
  }
}
