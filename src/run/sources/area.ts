import type { Plan } from '../../harvest/harvest.ts';
import type { Doubt, Ending, Rows } from '../../model/evidence.ts';
import { doubt, evidence } from '../../model/evidence.ts';
import { distanceBetween, type Point, pointOf } from '../../model/geo.ts';
import { counted } from '../../model/log.ts';
import type { Row } from '../../model/row.ts';
import type { Values } from '../../recipe/each.ts';
import type { Area, Recipe } from '../../recipe/schema.ts';
import { taskAt } from '../../state/ledger.ts';
import type { TableState } from '../stages/table-state.ts';
import type { Branch, Runner } from '../tasks/runner.ts';
import type { Query } from './query-source.ts';
import { QuerySource } from './query-source.ts';
import { Union } from './union.ts';

type Cell = Area['bounds'];

const MOST_QUERIES = 50_000;
/** Kilometres. A full answer from a cell this small is of records in one spot. */
const SMALLEST_CELL = 0.02;
/** No site caps an answer below this. */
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
function quartersOf(cell: Cell): Cell[] {
  const [west, south, east, north] = cell;
  const { lat, lon } = centreOf(cell);
  const width = (east - west) * Math.cos((lat * Math.PI) / 180);
  const height = north - south;
  const halves = (low: number, middle: number, high: number, isCut: boolean): number[][] =>
    isCut
      ? [
          [low, middle],
          [middle, high],
        ]
      : [[low, high]];
  const columns = halves(west, lon, east, width > height / 2);
  const rows = halves(south, lat, north, height > width / 2);
  return rows.flatMap(([bottom, top]) => columns.map(([left, right]) => [left, bottom, right, top] as Cell));
}

/** A cell as the values that a call takes for it. */
function valuesFor(cell: Cell, radius = 0): Values {
  const [west, south, east, north] = cell;
  const within = (value: number, most: number): number => Math.max(Math.min(value, most), -most);
  const box = {
    west: within(west - MARGIN, 180),
    south: within(south - MARGIN, 90),
    east: within(east + MARGIN, 180),
    north: within(north + MARGIN, 90),
  };
  return Object.fromEntries(
    Object.entries({ ...box, ...centreOf(cell), radius }).map(([name, value]) => [name, `${Number(value.toFixed(6))}`]),
  );
}

interface CellQuery extends Query {
  cell: Cell;
  /** In the site's own unit. */
  radius: number | undefined;
}

/** One answer, and how far from the cell's centre its places lie, in kilometres. */
interface Spread {
  count: number;
  isWhole: boolean;
  distances: number[];
  isNearestFirst: boolean;
}

/** Covers a region with queries, and divides each part whose answer is as full as any has been. */
export class AreaBranch implements Branch<CellQuery> {
  readonly divides = true;
  readonly source: QuerySource;
  readonly #area: Area;
  readonly #table: TableState;
  readonly #union = new Union('by place');
  /** The region; in two parts if it lies across the date line. */
  readonly #region: Cell[];
  readonly #pending: Cell[];
  /** The call takes a box, and not a point. */
  readonly #isBox: boolean;
  #asked = 0;
  /** The most rows that an answer has had, and the farthest place that one has named. */
  #cap = 0;
  #farthest = 0;
  #isNearestFirst = false;
  /** Cells that are full and too small to divide. */
  #crowded = 0;
  #doubt: Doubt | undefined;

  constructor(plan: Plan, area: Area, table: TableState) {
    const [west, south, east, north] = area.bounds;
    this.source = new QuerySource(plan, table.context);
    this.#area = area;
    this.#table = table;
    this.#region =
      west < east
        ? [area.bounds]
        : [
            [west, south, 180, north],
            [-180, south, east, north],
          ];
    this.#pending = this.#region.toReversed();
    this.#isBox = Object.values(area.set).some((pattern) => pattern.includes('{west}'));
  }

  async *rows(runner: Runner<CellQuery>): Rows {
    const { radius, unit = 1 } = this.#area;
    for (let cell = this.#pending.pop(); cell && !this.#doubt; cell = this.#pending.pop()) {
      // A server may quietly cut a radius that is larger than its own page asks for.
      if (radius !== undefined && !this.#isBox && reachOf(cell) > radius * unit) this.#divide(cell);
      else if (++this.#asked <= MOST_QUERIES) yield await this.#rowsOf(this.#queryFor(cell), runner);
      else this.#doubt = doubt('coverage', `${MOST_QUERIES} queries did not cover the area; take it in parts`);
    }
    return this.#ending();
  }

  async #rowsOf(query: CellQuery, runner: Runner<CellQuery>): Promise<Row[]> {
    const { rows: raw, ending, isShaped } = await runner.resultOf(query);
    if (ending.fault) {
      this.#doubt = doubt('tasks', ending.reason, ending.fault);
      return [];
    }
    const rows = isShaped ? raw : this.#table.shaping.refine(raw, this.source.recipe as Recipe);
    const points = new Map(
      rows.map((row) => [row, pointOf(row.record, this.#table.options) ?? pointOf(row.whole, this.#table.options)]),
    );
    const distances = [...points.values()].flatMap((point) =>
      point ? distanceBetween(centreOf(query.cell), point) : [],
    );
    // The site may measure by road, and round.
    const isNearestFirst =
      distances.length >= 5 && distances.every((one, index) => one >= (distances[index - 1] ?? 0) * 0.97 - 0.05);
    this.#judge(query, { count: raw.length, isWhole: ending.isEnd, distances, isNearestFirst });
    const isInside = (point: Point | undefined): boolean => this.#region.some((part) => !point || holds(part, point));
    return this.#union.add(rows).filter((row) => isInside(points.get(row)));
  }

  #ending(): Ending {
    if (this.#doubt) return this.#doubt;
    if (this.#crowded > 0)
      return doubt(
        'cap',
        `in ${counted(this.#crowded, 'spot')} there are more records than one answer holds; narrow the list with a filter`,
      );
    const queries = `${this.#asked} ${this.#asked === 1 ? 'query' : 'queries'}`;
    return evidence(
      'parts',
      `the area is covered by ${queries}, each divided until its answer had room left or reached past its corners`,
    );
  }

  #queryFor(cell: Cell): CellQuery {
    const { radius: widest, unit = 1 } = this.#area;
    // An answer that begins with the nearest covers a cell whatever its radius, and the first shows whether they do.
    const radius =
      widest === undefined || this.#isNearestFirst || this.#asked === 1
        ? widest
        : Math.min(widest, Math.ceil(reachOf(cell) / unit));
    return {
      ...taskAt(this.#table.context.gate.start, `${cell} ${radius}`),
      values: valuesFor(cell, radius),
      cell,
      radius,
    };
  }

  #divide(cell: Cell): void {
    this.#pending.push(...quartersOf(cell).reverse());
  }

  #judge({ cell, radius }: CellQuery, spread: Spread): void {
    const reach = reachOf(cell);
    this.#cap = Math.max(this.#cap, spread.count);
    this.#farthest = spread.distances.reduce((most, one) => Math.max(most, one), this.#farthest);
    this.#isNearestFirst ||= spread.isNearestFirst;
    if (this.#isIgnored(spread, reach))
      this.#doubt = doubt('inputs', 'the site answers with places far from where it was asked to look');
    if (this.#isCovered(spread, reach)) return;
    const isLeastRadius = radius === 1 && !this.#isBox && !this.#isNearestFirst && reach < (this.#area.unit ?? 1) / 4;
    if (reach > SMALLEST_CELL && !isLeastRadius) this.#divide(cell);
    else this.#crowded += Number(spread.count >= FEW);
  }

  #isIgnored({ distances, isNearestFirst }: Spread, reach: number): boolean {
    const { radius, unit = 1 } = this.#area;
    if (this.#isBox) return distances.length > 0 && distances.every((one) => one > reach * 3 + 1);
    return radius !== undefined && !isNearestFirst && distances.some((one) => one > radius * unit * 2 + 1);
  }

  #isCovered({ count, isWhole, distances, isNearestFirst }: Spread, reach: number): boolean {
    const hasBounds = this.#isBox || this.#area.radius !== undefined;
    if (!this.#isBox && (isNearestFirst || !hasBounds) && distances.some((one) => one > reach)) return true;
    const isInOneSpot = count < FEW && distances.length > 0 && distances.every((one) => one === distances[0]);
    const isFull = !isWhole || (count === this.#cap && count > 1 && !isInOneSpot);
    // With no radius to set, the site is known to look only as far as it has been seen to.
    return !isFull && (hasBounds || reach < (this.#farthest || 1));
  }
}
