// The trainer of the ranking's weights.

import { expect, test } from '@playwright/test';
import { chancesOf, scoreOf, sharesOf } from '../../src/model/trees.ts';
import { fit } from '../../train/boost.ts';

const SETTINGS = { trees: 60, depth: 2, rate: 0.2, shrinkage: 1, featureShare: 1, pageShare: 1 };

/** The larger candidate is right, unless both are small. The second feature is noise. */
const contests = Array.from({ length: 120 }, (_, n) => {
  const values = [
    [(n * 7) % 10, (n * 3) % 4],
    [((n * 7) % 10) + 1, (n * 5) % 3],
  ];
  return { values, gains: values[1][0] < 4 ? [0, 0, 1] : [0, 1, 0], weight: 1 };
});

test('the trees learn which candidate is right, when none is, and by which feature', () => {
  const model = { features: ['size', 'noise'], trees: fit(contests, { ...SETTINGS, directions: [1, 0] }) };
  const winnerOf = ({ values }) => {
    const chances = chancesOf([...values.map((one) => scoreOf(model, one)), 0]);
    return chances.indexOf(Math.max(...chances));
  };
  expect(contests.map(winnerOf)).toEqual(contests.map(({ gains }) => gains.indexOf(1)));
  const shares = sharesOf(model, [10, 1]);
  expect(shares.get('size')).toBeGreaterThan(Math.abs(shares.get('noise') ?? 0));
});

test('a feature that is known to hurt never helps', () => {
  const model = { features: ['size', 'noise'], trees: fit(contests, { ...SETTINGS, directions: [-1, 0] }) };
  const scores = [0, 3, 6, 9].map((size) => scoreOf(model, [size, 1]));
  expect(scores).toEqual(scores.toSorted((a, b) => b - a));
});
