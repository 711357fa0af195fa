// The trainer of the ranking's weights.

import { expect, test } from '@playwright/test';
import { chancesOf, scoreOf, sharesOf } from '../../src/model/network.ts';
import { fit, sharpnessFor } from '../../train/descent.ts';

const SETTINGS = { networks: 2, units: 8, epochs: 150, decay: 0.0001, dropout: 0 };

/** The larger candidate is right, unless both are small. The second feature is noise. */
const contests = Array.from({ length: 120 }, (_, n) => {
  const values = [
    [(n * 7) % 10, (n * 3) % 4],
    [((n * 7) % 10) + 1, (n * 5) % 3],
  ];
  return { values, gains: values[1][0] < 4 ? [0, 0, 1] : [0, 1, 0], weight: 1 };
});

function winnerOf(model, { values }) {
  const chances = chancesOf([...values.map((one) => scoreOf(model, one)), 0]);
  return chances.indexOf(Math.max(...chances));
}

test('the network learns which candidate is right, when none is, and by which feature', () => {
  const model = fit(['size', 'noise'], contests, SETTINGS);
  expect(contests.map((contest) => winnerOf(model, contest))).toEqual(contests.map(({ gains }) => gains.indexOf(1)));
  const shares = sharesOf(model, [10, 1]);
  expect(shares.get('size')).toBeGreaterThan(Math.abs(shares.get('noise')));
  expect(fit(['size', 'noise'], contests, SETTINGS)).toEqual(model);
});

test('a lone page that goes against the rest is learned only if its label is certain', () => {
  const odd = { values: [[9, 9]], gains: [0, 1], weight: 0.001 };
  const winnerWith = (isCertain) =>
    winnerOf(fit(['size', 'noise'], [...contests, { ...odd, isCertain }], SETTINGS), odd);
  expect([winnerWith(false), winnerWith(true)]).toEqual([0, 1]);
});

test('a count far beyond any that was fitted to scores as the largest of those', () => {
  const model = fit(['size', 'noise'], contests, SETTINGS);
  expect(scoreOf(model, [Infinity, 1])).toBe(scoreOf(model, [5000, 1]));
});

test('chances are made as sharp as held-out pages bear out', () => {
  // The better of two, by a score of 1, is right on four pages of five: odds of 4 to 1.
  const heldOut = [0, 1, 2, 3, 4].map((n) => ({ scores: [1, 0], areRight: [n > 0, n === 0] }));
  expect(sharpnessFor(heldOut)).toBeCloseTo(Math.log(4), 1);
});
