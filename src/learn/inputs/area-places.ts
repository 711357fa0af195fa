import { UsageError } from '../../model/errors.ts';
import { degreesIn, distanceBetween, type PlaceFields, type Point, pointOf } from '../../model/geo.ts';
import { asText, type JsonObject } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';
import { keysOf, labelOf, leavesOf } from '../../model/request-tree.ts';
import { LATITUDE, LONGITUDE } from '../../model/words/field-names.ts';
import { EAST_WEST, NORTH_SOUTH, RADIUS } from '../../model/words/request-names.ts';
import type { Area, Recipe } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';

const NUMBER = /-?\d{1,3}(?:\.\d+)?/g;
const KILOMETRES_PER_MILE = 1.609;
/** One value on an axis is a centre, two are edges, and three are both. */
const ROLES_BY_COUNT = [[], [1], [0, 2], [0, 1, 2]];

interface Coordinate {
  at: string;
  /** Which of the numbers in its place it is. */
  index: number;
  value: number;
  axis?: 'lat' | 'lon';
}

function axisNamed(name: string): Coordinate['axis'] {
  if (LATITUDE.test(name) || NORTH_SOUTH.test(name)) return 'lat';
  return LONGITUDE.test(name) || EAST_WEST.test(name) ? 'lon' : undefined;
}

/** The numbers in a request that could be degrees, each with its axis: by its name, or by which the records lie nearer to. */
function coordinatesIn(recipe: Recipe, near: Point | undefined): Coordinate[] {
  return leavesOf({ ...requestOf(recipe), headers: {} }).flatMap(({ at, value }): Coordinate[] => {
    const name = wordsOf(keysOf(at).slice(-2).join(' '));
    const text = asText(value);
    const axis = axisNamed(wordsOf(labelOf(at)));
    const numbers = /^[^a-z]*$|^(?:point|envelope|bbox)/i.test(text) ? (text.match(NUMBER) ?? []).map(Number) : [];
    if (axis && numbers.length === 1 && degreesIn(value) !== undefined && !/\.\d+$/.test(at))
      return [{ at, index: 0, value: numbers[0] as number, axis }];
    const isTuple =
      ([2, 4].includes(numbers.length) && text.includes('.')) ||
      (numbers.length === 1 && /\.\d+$/.test(at) && text.includes('.')) ||
      (/box|bounds|extent/.test(name) && numbers.length === 4);
    const isLatFirst = /lat ?l|^ll$|location|center|centre|origin|near|\b(?:sw|ne)\b/.test(name);
    return (isTuple ? numbers : []).map((number, index) => {
      const byOrder =
        (numbers.length > 1 ? index : Number(keysOf(at).at(-1))) % 2 === Number(!isLatFirst) ? 'lat' : 'lon';
      const isClear = near && Math.abs(near.lat - near.lon) > 8;
      return {
        at,
        index,
        value: number,
        axis: isClear ? (Math.abs(number - near.lat) < Math.abs(number - near.lon) ? 'lat' : 'lon') : byOrder,
      };
    });
  });
}

/** The kilometres in a radius's unit, by what is `said` of it, or by how far its records lie. */
function unitOf(said: string, amount: number, farthest: number): number {
  if (/\b(?:m|met(?:er|re)s?)\b/.test(said) || (amount >= 1000 && !/\b(?:km|mi|miles?)\b/.test(said))) return 0.001;
  // Where nothing tells miles from kilometres, the shorter is taken, which only makes the circles overlap more.
  const isMiles = /\b(?:mi|miles?)\b/.test(said) || (farthest > amount * 1.05 && farthest <= amount * 1.62);
  return isMiles ? KILOMETRES_PER_MILE : 1;
}

/** Finds where a list's call takes a box, or a point and perhaps a radius. `records` are what it gave. */
export function areaFor(recipe: Recipe, bounds: Area['bounds'], records: JsonObject[], fields: PlaceFields): Area {
  const points = records.flatMap((record) => pointOf(record, fields) ?? []);
  const all = recipe.browser || recipe.source !== 'api' ? [] : coordinatesIn(recipe, points[0]);
  const [lats = [], lons = []] = ['lat', 'lon'].map((axis) =>
    all.filter((one) => one.axis === axis).sort((a, b) => a.value - b.value),
  );
  if (lats.length === 0 || lats.length !== lons.length || lats.length > 3)
    throw new UsageError(
      "--area needs a call that takes a box or a point, and this page's takes neither; sweep its postcodes with --each.",
    );
  const roles = new Map<Coordinate, string>();
  for (const [sorted, names] of [
    [lats, ['south', 'lat', 'north']],
    [lons, ['west', 'lon', 'east']],
  ] as const)
    for (const [index, one] of sorted.entries())
      roles.set(one, names[ROLES_BY_COUNT[sorted.length]?.[index] as number] as string);
  const leaves = leavesOf({ ...requestOf(recipe), headers: {} });
  const set = leaves.flatMap(({ at, value }): [string, string][] => {
    const own = all.filter((one) => one.at === at);
    let index = 0;
    return own.length > 0
      ? [[at, asText(value).replace(NUMBER, () => `{${roles.get(own[index++] as Coordinate)}}`)]]
      : [];
  });
  const radius =
    lats.length === 2
      ? undefined
      : leaves.find(
          ({ at, value }) => RADIUS.test(wordsOf(labelOf(at))) && /^\d+(?:\.\d+)?\s*[a-z]*$/i.test(asText(value)),
        );
  if (!radius) return { bounds, set: Object.fromEntries(set) };

  const text = asText(radius.value);
  const centre = {
    lat: (lats[lats.length >> 1] as Coordinate).value,
    lon: (lons[lons.length >> 1] as Coordinate).value,
  };
  const amount = Number.parseFloat(text);
  const farthest = Math.max(0, ...points.map((point) => distanceBetween(centre, point)));
  const units = leaves.filter(({ at }) => /unit/i.test(at)).map(({ value }) => asText(value));
  const unit = unitOf(wordsOf([radius.at, text, ...units].join(' ').replace(/\d+/g, ' ')), amount, farthest);
  return {
    bounds,
    set: Object.fromEntries([...set, [radius.at, text.replace(/^[\d.]+/, '{radius}')]]),
    radius: amount,
    unit,
  };
}
