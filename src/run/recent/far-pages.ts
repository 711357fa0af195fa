// What pages further down prove about a list that is to be left before its end. One that fails proves nothing.

import type { FarPage, RestOfList } from '../../harvest/page.ts';
import type { Row } from '../../model/row.ts';
import { liesBelow, type Placed } from './list-order.ts';

/**
 * Whether the rest of a list goes on from new to old. A list in groups looks ordered at its start, but of pages at
 * doubling numbers one then lies nearer the top of its group than the one before. The pages close in on the last.
 */
export async function holdsToTheEnd(
  rest: RestOfList,
  last: Placed[],
  placed: (rows: Row[]) => Placed[],
): Promise<boolean> {
  let above: { number: number; rows: Placed[]; page?: FarPage } = { number: rest.page, rows: last };
  let end: { number: number; page?: FarPage } = { number: (rest.lastPage ?? Infinity) + 1 };
  while (end.number - above.number > 1 && above.page?.goesOn !== false) {
    const doubled = above.number * 2 + 1;
    const number = doubled < end.number ? doubled : Math.ceil((above.number + end.number - 1) / 2);
    const page = await rest.peek(number);
    if (!page || (page.rows.length === 0 && rest.lastPage !== undefined)) return false;
    if (page.rows.length === 0) end = { number, page };
    else if (liesBelow(placed(page.rows), above.rows)) above = { number, rows: placed(page.rows), page };
    else return false;
  }
  // A list that ends so soon is read to its end. After a full page, an error may as well be a cap or a fault.
  if (!above.page) return false;
  const { rows, goesOn } = above.page;
  return end.page === undefined || (goesOn === undefined ? rows.length < rest.size || !end.page.isRefused : !goesOn);
}

/** The rows of a list's last page, if the list has so many: by its total, or because it ends where it then must. */
export async function endAt(rest: RestOfList, length: number): Promise<Row[] | undefined> {
  const number = Math.ceil(length / rest.size) - 1;
  const mayEnd = (rest.total ?? length) === length && (rest.lastPage ?? number) === number;
  const last = number > rest.page && mayEnd ? await rest.peek(number) : undefined;
  if (last?.rows.length !== length - number * rest.size || last.goesOn) return undefined;
  if (last.goesOn === false || rest.lastPage !== undefined) return last.rows;
  const after = await rest.peek(number + 1);
  return after?.rows.length === 0 && (last.rows.length < rest.size || !after.isRefused) ? last.rows : undefined;
}
