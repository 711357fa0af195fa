import { expect, test } from '@playwright/test';
import { checkDegrees, geometryOf } from '../../src/output/geometry.ts';

/** Clockwise, as ArcGIS runs an outer ring. */
const square = (from: number, to: number) => [
  [from, from],
  [from, to],
  [to, to],
  [to, from],
  [from, from],
];
const placed = (geometry: object) => geometryOf({ geometry } as never, {});

test('a hole goes to the polygon around it, wherever it is listed', () => {
  const [land, lake, island, pond, far] = [square(0, 20), square(2, 18), square(4, 16), square(6, 8), square(30, 40)];
  expect(placed({ rings: [pond.toReversed(), land, island, far, lake.toReversed()] })).toEqual({
    type: 'MultiPolygon',
    coordinates: [[land.toReversed(), lake], [island.toReversed(), pond], [far.toReversed()]],
  });
});

test('several points are a MultiPoint, and a measure is no height', () => {
  expect(
    placed({
      points: [
        [1, 2, 70],
        [3, 4, 80],
      ],
      hasM: true,
    }),
  ).toEqual({
    type: 'MultiPoint',
    coordinates: [
      [1, 2],
      [3, 4],
    ],
  });
});

test('Web Mercator becomes degrees', () => {
  const { coordinates } = placed({ x: 1_113_194.908, y: 6_446_275.841, spatialReference: { wkid: 102_100 } });
  expect(coordinates).toEqual([expect.closeTo(10, 6), expect.closeTo(50, 6)]);
});

test('metres of another projection are refused', () => {
  const geometry = placed({
    paths: [
      [
        [530_000, 180_000],
        [530_100, 180_100],
      ],
    ],
    spatialReference: { wkid: 27_700 },
  });
  expect(() => checkDegrees(geometry)).toThrow(/needs degrees/);
});
