import { wholeOf } from '../../extract/lineage.ts';
import type { Context, Plan } from '../../harvest/context.ts';
import { type Batches, ended, failed, stuck } from '../../harvest/ending.ts';
import { distanceBetween, type PlaceFields, type Point, pointOf } from '../../model/geo.ts';
import { counted } from '../../model/log.ts';
import { filled } from '../../model/patterns.ts';
import { withPlace } from '../../recipe/inputs.ts';
import type { Area, Recipe } from '../../recipe/schema.ts';
import type { JobContext } from '../run.ts';
import { Queries } from './queries.ts';
import { Sightings } from './union.ts';

type Cell = Area['bounds'];

const MOST_QUERIES = 50_000;
/** Kilometres. A full answer from a cell this small is of records in one spot. */
const SMALLEST_CELL = 0.02;
const FEW = 10;
// Sites differ on whether an edge belongs to a box, and on the shape of the earth.
const MARGIN = 1e-6;
const SLACK = 1.01;

const centreOf = ([west, south, east, north]: Cell): Point => ({ lat: (south + north) / 2, lon: (west + east) / 2 });
const holds = ([west, south, east, north]: Cell, { lat, lon }: Point): boolean =>
  lat >= south && lat <= north && lon >= west && lon <= east;

/** The radius of the circle around a cell, in kilometres. */
function reachOf(cell: Cell): number {
  return Math.max(...[cell[1], cell[3]].map((lat) => distanceBetween(centreOf(cell), { lat, lon: cell[0] }))) * SLACK;
}

/** Quarters, or halves of a cell that is long and thin. */
function partsOf(cell: Cell): Cell[] {
  const [[west, south, east, north], { lat, lon }] = [cell, centreOf(cell)];
  const [width, height] = [(east - west) * Math.cos((lat * Math.PI) / 180), north - south];
  const columns =
    width > height / 2
      ? [
          [west, lon],
          [lon, east],
        ]
      : [[west, east]];
  const rows =
    height > width / 2
      ? [
          [south, lat],
          [lat, north],
        ]
      : [[south, north]];
  return rows.flatMap(([bottom, top]) => columns.map(([left, right]) => [left, bottom, right, top] as Cell));
}

function askingAbout(recipe: Recipe, { set }: Area, cell: Cell, radius: number | undefined): Recipe {
  const values = {
    west: cell[0] - MARGIN,
    south: cell[1] - MARGIN,
    east: cell[2] + MARGIN,
    north: cell[3] + MARGIN,
    ...centreOf(cell),
    radius,
  };
  const textOf = (name: string): string =>
    `${Number(Math.max(Math.min(values[name as keyof typeof values] ?? 0, name === 'radius' ? Infinity : /north|south/.test(name) ? 90 : 180), /north|south/.test(name) ? -90 : -180).toFixed(6))}`;
  return Object.entries(set).reduce(
    (edited, [at, pattern]) => withPlace(edited, at, filled(pattern, textOf) as string),
    recipe,
  );
}

/** Covers a region with queries, and divides each part whose answer is as full as any has been. */
export async function* cover(plan: Plan, area: Area, fields: PlaceFields, context: Context, job: JobContext): Batches {
  const [queries, sightings] = [new Queries(plan, context, job), new Sightings()];
  const [west, south, east, north] = area.bounds;
  const whole: Cell[] =
    west < east
      ? [area.bounds]
      : [
          [west, south, 180, north],
          [-180, south, east, north],
        ];
  const isBox = Object.values(area.set).some((pattern) => pattern.includes('{west}'));
  const { radius, unit = 1 } = area;
  const pending = whole.toReversed();
  let [cap, farthestEver, asked, crowded, isNearestFirst] = [0, 0, 0, 0, false];
  for (let cell = pending.pop(); cell; cell = pending.pop()) {
    const reach = reachOf(cell);
    // A server may quietly cut a radius that is larger than its own page asks for.
    if (radius !== undefined && !isBox && reach > radius * unit) {
      pending.push(...partsOf(cell).reverse());
      continue;
    }
    if (++asked > MOST_QUERIES) return stuck(`${MOST_QUERIES} queries did not cover the area; take it in parts`);
    const own =
      radius === undefined || isNearestFirst || asked === 1 ? radius : Math.min(radius, Math.ceil(reach / unit));
    const query = askingAbout(plan.recipe, area, cell, own);
    const { rows, ending } = await queries.remembered(`${cell} ${own}`, () => queries.ask(query));
    if (ending.error) return { ...ending, mayResume: true };
    const points = rows.map((row) => pointOf(row, fields) ?? pointOf(wholeOf(row), fields));
    const distances = points.flatMap((point) => (point ? distanceBetween(centreOf(cell), point) : []));
    const farthest = distances.reduce((most, one) => Math.max(most, one), 0);
    const isSorted =
      distances.length >= 5 && distances.every((one, index) => one >= (distances[index - 1] ?? 0) * 0.97 - 0.05);
    [cap, farthestEver, isNearestFirst] = [
      Math.max(cap, rows.length),
      Math.max(farthestEver, farthest),
      isNearestFirst || isSorted,
    ];
    const identities = sightings.identitiesOf(rows, true);
    yield rows.filter(
      (_, index) =>
        whole.some((part) => !points[index] || holds(part, points[index])) && sightings.isNew(identities[index]),
    );

    const isInOneSpot = rows.length < FEW && distances.length > 0 && distances.every((one) => one === distances[0]);
    const isFull = !ending.isEnd || (rows.length === cap && cap > 1 && !isInOneSpot);
    const hasReached = !isBox && (isSorted || radius === undefined) && farthest > reach;
    // With no radius to set, the site is known to look only as far as it has been seen to.
    const isCovered =
      hasReached || (!isFull && (isBox || radius !== undefined || reach < (farthestEver || area.radius || 1)));
    const isIgnored = isBox
      ? distances.length > 0 && distances.every((one) => one > reach * 3 + 1)
      : radius !== undefined && distances.some((one) => one > radius * unit * 2 + 1) && !isSorted;
    if (isIgnored) return stuck('the site answers with places far from where it was asked to look');
    if (isCovered) continue;
    if (reach > SMALLEST_CELL && !(own === 1 && !isBox && !isNearestFirst && reach < unit / 4))
      pending.push(...partsOf(cell).reverse());
    else crowded += Number(rows.length >= FEW);
  }
  if (crowded > 0)
    return stuck(
      `in ${counted(crowded, 'spot')} there are more records than one answer holds; narrow the list with a filter`,
    );
  const fault = queries.refiner.unmatched() ?? queries.refiner.misfit();
  return fault
    ? failed(fault)
    : ended(
        `the area is covered by ${asked} ${asked === 1 ? 'query' : 'queries'}, each divided until its answer had room left or reached past its corners`,
      );
}
