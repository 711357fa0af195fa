import type { Fact } from '../extract/formats/envelope.ts';
import { asInteger, stringifyJson } from '../model/json.ts';
import { wordsOf } from '../model/names.ts';
import { leavesOf } from '../model/request-tree.ts';
import { NOT_A_COUNT, NOT_AN_END_FLAG, OF_THE_END } from '../model/words/field-names.ts';
import { CURSOR_NAME } from '../model/words/position-names.ts';
import { NOTHING_FOUND } from '../model/words/vocabulary.ts';
import type { Recipe } from '../recipe/schema.ts';
import { requestOf } from '../recipe/values.ts';
import type { Marks } from './page.ts';

/** A total moves now and then on a live list. A number that moves more often is a position. */
const MOST_MOVES = 5;
/** Larger numbers are ids or times. */
const LARGEST_COUNT = 10_000_000;

/** What a list's answers have said about where it ends, followed from page to page. */
export class MarkHistory {
  /** The has-more flag of the last page. */
  more: boolean | undefined;
  pageCount: number | undefined;
  /** A flag of unknown meaning that held on every page and turned on the last one. */
  turnedFlag: string | undefined;
  envelope: Fact[] = [];
  /** For the last page, if it was empty: what it said that the pages before it did not. */
  oddity: string | undefined;
  /** The facts that have had one value on every page. */
  #steady: Fact[] | undefined;
  #pages = 0;
  readonly #known = new Set<string>();
  /** The values that each number beside the records has taken, in turn. */
  readonly #numbers = new Map<string, number[]>();

  note({ more, pageCount, envelope }: Marks, hasRows: boolean): void {
    this.oddity = hasRows ? undefined : this.oddityIn(envelope);
    this.more = more;
    this.pageCount = pageCount || this.pageCount;
    this.envelope = envelope;
    for (const { reference, name, value } of envelope) {
      if (typeof value !== 'number' || NOT_A_COUNT.test(name)) continue;
      const values = this.#numbers.get(reference) ?? [];
      if (values.at(-1) !== value && values.length <= MOST_MOVES) values.push(value);
      this.#numbers.set(reference, values);
    }
    if (!hasRows) return;
    const now = new Map(envelope.map(({ reference, value }) => [reference, value]));
    const turned = this.#steady?.find(
      ({ reference, name, value }) =>
        typeof value === 'boolean' && now.get(reference) === !value && !NOT_AN_END_FLAG.test(name),
    );
    // A flag that turns on the second page may only mean "has a previous page".
    this.turnedFlag = this.#pages >= 2 ? turned?.reference : undefined;
    for (const { reference } of envelope) this.#known.add(reference);
    this.#steady = (this.#steady ?? envelope).filter(({ reference, value }) => now.get(reference) === value);
    this.#pages++;
  }

  /** A flag or a message that no page with rows had, and that does not speak of the list's end. */
  oddityIn(envelope: Fact[]): string | undefined {
    const isNew = ({ reference, value }: Fact): boolean =>
      !this.#known.has(reference) ||
      (this.#steady ?? []).some((one) => one.reference === reference && one.value !== value);
    const isRemark = ({ reference, name, value }: Fact): boolean => {
      const words = typeof value === 'string' ? wordsOf(value) : '';
      const isWorded = value === true || (/\p{L}{2}/u.test(words) && !/^\S*[\d/]\S*$/.test(`${value}`));
      return (
        reference.startsWith('$') &&
        isWorded &&
        !CURSOR_NAME.test(name) &&
        !OF_THE_END.test(`${name} ${words}`) &&
        !NOTHING_FOUND.test(words)
      );
    };
    const odd = this.#pages > 0 ? envelope.find((fact) => isNew(fact) && isRemark(fact)) : undefined;
    return odd && `${odd.reference} is ${stringifyJson(odd.value).slice(0, 80)}`;
  }

  /** A number that every page gave, other than the request's own or the page size, and that could be the size of the list. */
  unnamedCountAbove(count: number, recipe: Recipe): Fact | undefined {
    const echoes = new Set([recipe.paging?.size, ...leavesOf(requestOf(recipe)).map(({ value }) => asInteger(value))]);
    const fits = (value: number): boolean =>
      Number.isInteger(value) && value > count && value < LARGEST_COUNT && !echoes.has(value);
    return this.#steady?.find(({ value, name }) => typeof value === 'number' && fits(value) && !NOT_A_COUNT.test(name));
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
