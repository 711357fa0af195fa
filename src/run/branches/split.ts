import { asCount } from '../../extract/formats/envelope.ts';
import { readReference } from '../../extract/formats/reference.ts';
import { keyOf, numberedPosition, type Page } from '../../harvest/position.ts';
import { isMiss, type PageFetcher } from '../../harvest/sources/fetcher.ts';
import { HttpWalk } from '../../harvest/sources/http-source.ts';
import { identitiesOf, Pass, type Tally } from '../../harvest/tally.ts';
import { asText, type Json, type JsonObject } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';
import { type Address, labelOf, valueAt, withValues } from '../../model/request-tree.ts';
import type { Recipe, Split } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';
import { halvesOf } from './ranges.ts';

/** A narrower query, and its first page. */
interface Part {
  recipe: Recipe;
  page: Page;
  total: number;
}

// Requests that bring no record worth keeping are bounded; those that do are not.
const MOST_VAIN_PROBES = 120;
const SORTING = /sort|order|\bdir|\b(?:asc|desc)/;

/** Gets past a cap on results by asking for the same list in parts. */
export class Splitter {
  /** The splits that brought records. */
  readonly used = new Set<Split>();
  readonly #fetcher: PageFetcher;
  readonly #tally: Tally;
  /** How many records one query gives. */
  readonly #cap: number;
  /** The list's true size, where it is known exactly. */
  readonly #goal: number | undefined;
  #vainProbes = 0;

  constructor(fetcher: PageFetcher, tally: Tally, cap: number, goal: number | undefined) {
    this.#fetcher = fetcher;
    this.#tally = tally;
    this.#cap = cap;
    this.#goal = goal;
  }

  get isDone(): boolean {
    return this.#goal !== undefined && this.#tally.count >= this.#goal;
  }

  /** Gives true if some split's parts all came out whole and add up to the query. */
  async *cover(recipe: Recipe, total: number, splits: Split[]): AsyncGenerator<JsonObject[], boolean> {
    for (const split of splits) {
      if (this.isDone || this.#vainProbes > MOST_VAIN_PROBES) break;
      const parts = await this.#partsOf(recipe, total, split);
      if (parts.length === 0) continue;
      const further = 'min' in split ? splits : splits.filter((other) => !('at' in other && other.at === split.at));
      const before = this.#tally.count;
      let areWhole = parts.reduce((sum, part) => sum + part.total, 0) >= total;
      for (const part of parts) {
        if (this.isDone) break;
        const isNarrower = part.total < total || 'min' in split || this.#goal === undefined;
        const isCovered = this.#isCapped(part) && isNarrower && (yield* this.cover(part.recipe, part.total, further));
        const isWhole = isCovered || (yield* this.#walk(part));
        areWhole &&= isWhole;
      }
      if (this.#tally.count > before) this.used.add(split);
      if (areWhole) return true;
    }
    return this.isDone;
  }

  #isCapped({ total }: Part): boolean {
    // Where the total is capped too, one that equals the cap may hide more.
    return total > this.#cap || (this.#goal === undefined && total === this.#cap);
  }

  async *#walk(part: Part): AsyncGenerator<JsonObject[], boolean> {
    const pass = new Pass(this.#tally, 0);
    this.#fetcher.inHand.set(keyOf(numberedPosition(part.recipe, 0)), part.page.payload.response);
    yield* new HttpWalk(part.recipe, this.#fetcher, pass).records();
    return pass.reachedTotal && !this.#isCapped(part);
  }

  async #probe(recipe: Recipe, edits: [Address, Json | undefined][]): Promise<Part | undefined> {
    const narrowed = {
      ...recipe,
      request: withValues(requestOf(recipe), edits),
      first: recipe.first && { ...recipe.first, request: withValues(recipe.first.request, edits) },
    };
    this.#fetcher.inHand.clear();
    const page = await this.#fetcher.fetch(narrowed, numberedPosition(narrowed, 0), { tentative: true });
    const total = isMiss(page)
      ? undefined
      : (asCount(readReference(recipe.total ?? '$', page.payload)) ?? (page.records.length === 0 ? 0 : undefined));
    if (!total) this.#vainProbes++;
    return isMiss(page) || total === undefined ? undefined : { recipe: narrowed, page, total };
  }

  #holdsKnown({ page }: Part): boolean {
    return identitiesOf(page.records, this.#tally.key).some((identity) => this.#tally.lastPass.get(identity) > 0);
  }

  async #partsOf(recipe: Recipe, total: number, split: Split): Promise<Part[]> {
    const parts: Part[] = [];
    const isRange = 'min' in split;
    const current = isRange ? undefined : asText(valueAt(requestOf(recipe), split.at) ?? '');
    const all = isRange
      ? halvesOf(requestOf(recipe), split)
      : split.values
          .filter((value) => asText(value) !== current)
          .map((value): [Address, Json][] => [[split.at, value]]);
    const isSorting = !isRange && SORTING.test(wordsOf(`${labelOf(split.at)} ${split.values.map(asText).join(' ')}`));
    for (const [index, edits] of all.entries()) {
      const part = await this.#probe(recipe, edits);
      if (part) parts.push(part);
      // A parameter that the server ignores or rejects shows within two tries.
      const changesNothing = parts.every(
        (one) =>
          one.total === 0 || (one.total === total && asText(one.page.records) === asText(parts[0]?.page.records ?? [])),
      );
      const isIgnored = isRange
        ? parts.filter((one) => one.total === total).length > 1
        : parts.filter((one) => one.total > 0).length !== 1;
      if (index === 1 && changesNothing && (isIgnored || parts.length === 0)) {
        this.#vainProbes += 2;
        return [];
      }
    }
    const filled = parts.filter((part) => part.total > 0 && part.total <= total);
    if (isRange) return filled;
    if (isSorting) return filled.filter((part) => part.total === total);
    // A value may widen the query instead, as "sold" does where only what is for sale is shown by default.
    const narrower = filled.filter((part) => part.total < total || this.#goal === undefined);
    const addUp = narrower.reduce((sum, part) => sum + part.total, 0) === total;
    const isBlank = current === '' && this.#goal === undefined;
    return addUp || (isBlank && narrower.some((part) => this.#holdsKnown(part)))
      ? narrower
      : narrower.filter((part) => this.#holdsKnown(part));
  }
}
