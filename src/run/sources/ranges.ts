import { asText, type Json } from '../../model/json.ts';
import type { HttpRequest } from '../../model/observation.ts';
import { type Address, valueAt } from '../../model/request-tree.ts';
import type { Split } from '../../recipe/schema.ts';

type Range = Extract<Split, { min: string }>;
type Bounds = [low: number | undefined, high: number | undefined];

const DAY = 86_400_000;
const CENT = 0.01;
const LARGEST = 1e15;

/** Where to cut a range. An open end is approached in widening strides from `origin`. */
function pivotOf([low, high]: Bounds, origin: number): number {
  if (low !== undefined && high !== undefined)
    return high - low > 1 ? Math.floor((low + high) / 2) : Number(((low + high) / 2).toFixed(2));
  if (low !== undefined) return Math.ceil(low + Math.max(100, (low - origin) * 3));
  if (high === undefined) return origin;
  return high > 0 && origin === 100 ? 0 : Math.floor(high - Math.max(100, (origin - high) * 3));
}

function cut(bounds: Bounds, origin: number, hasFractions: boolean): Bounds[] {
  const [low, high] = bounds;
  const width = (high ?? Infinity) - (low ?? -Infinity);
  if (width < CENT * 1.5 || Math.abs(low ?? high ?? 0) > LARGEST) return [];
  // Bounds usually count as inside, so two neighbouring whole numbers are parted by asking for each alone.
  if (width === 1 && Number.isInteger(low)) {
    const [from, to] = bounds as [number, number];
    return [[from, from], [to, to], ...(hasFractions ? [[from + CENT, to - CENT] satisfies Bounds] : [])];
  }
  const pivot = pivotOf(bounds, origin);
  return [
    [low, pivot],
    [pivot, high],
  ];
}

/** The edits that cut a request's range into parts that together cover it. None, if it cannot be cut. */
export function halvesOf(request: HttpRequest, { min, max, of }: Range): [Address, Json | undefined][][] {
  const read = (at: Address): number | undefined => {
    const text = asText(valueAt(request, at) ?? '');
    const number = of === 'dates' ? Math.floor(Date.parse(text) / DAY) : Number.parseFloat(text);
    return Number.isFinite(number) ? number : undefined;
  };
  const bounds: Bounds = [read(min), read(max)];
  const write = (at: Address, value: number | undefined, old: number | undefined): [Address, Json | undefined][] => {
    if (value === undefined || value === old) return [];
    return [[at, of === 'dates' ? new Date(value * DAY).toISOString().slice(0, 10) : Number(value.toFixed(2))]];
  };
  const origin = of === 'dates' ? Math.floor(Date.now() / DAY) : 100;
  const isDatable = ([low, high]: Bounds): boolean =>
    of !== 'dates' || [low, high].every((day) => Math.abs(day ?? 0) < 500_000);
  return cut(bounds, origin, of === 'numbers')
    .filter(isDatable)
    .map(([low, high]) => [...write(min, low, bounds[0]), ...write(max, high, bounds[1])]);
}
