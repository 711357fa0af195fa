// What the weights of each fold make of the sites that they were not fitted to.

import { groupBy } from '../src/model/groups.ts';
import { LEAST_CHANCE, LEAST_ONE_THING } from '../src/network-sniffer/ranking/unsure.ts';
import { type PageExample, WHOLE } from './examples.ts';
import type { LabelledPage } from './sets.ts';

export interface Outcome {
  page: LabelledPage;
  example: PageExample;
  /** Of each candidate with the labelled rows; none if only the page's kind is labelled. */
  agreement: number[];
  oneThing: number;
}

const takenAs = ({ oneThing, example }: Outcome): LabelledPage['about'] =>
  oneThing >= 0.5 ? 'one' : example.isList ? 'list' : 'nothing';

const isRight = (one: Outcome): boolean =>
  takenAs(one) === one.page.about && (!one.page.label || (one.agreement[one.example.best] ?? 0) >= WHOLE);

const isUnsure = (one: Outcome): boolean =>
  takenAs(one) === 'one'
    ? one.example.isList && one.oneThing < LEAST_ONE_THING
    : one.example.isList && one.example.chance * (1 - one.oneThing) < LEAST_CHANCE;

export function printFigures(outcomes: Outcome[]): void {
  const real = outcomes.filter(({ page }) => page.label && 'rows' in page.label);
  const sets = [...groupBy(outcomes, ({ page }) => page.set), ['all with rows by others', real] as const];
  const count = (some: Outcome[], test: (one: Outcome) => boolean): number => some.filter(test).length;
  const lines = sets.map(([set, some]) => ({
    set,
    pages: some.length,
    'any candidate right': count(some, ({ page, agreement }) => !page.label || agreement.some((one) => one >= WHOLE)),
    right: count(some, isRight),
    'right but unsure': count(some, (one) => isRight(one) && isUnsure(one)),
    'wrong and says so': count(some, (one) => !isRight(one) && (isUnsure(one) || takenAs(one) === 'nothing')),
    'wrong and silent': count(some, (one) => !isRight(one) && !isUnsure(one) && takenAs(one) !== 'nothing'),
  }));
  console.table(lines);
}
