// The data of a chart: named series, perhaps with one row of labels for all of them.

import { asText, entriesOf, isObject, isScalar, type Json, type JsonObject, objectFrom } from '../../model/json.ts';
import { membersOf } from '../../model/path.ts';
import { SERIES_AXIS, SERIES_NAME, SERIES_POINTS, SERIES_STYLE } from '../../model/words/field-names.ts';

const MOST_OWN_FIELDS = 4;

const isAmount = (value: Json): boolean =>
  isScalar(value) && typeof value !== 'boolean' && (value === null || /^-?[\d.]+(?:e[+-]?\d+)?$/i.test(`${value}`));

function isPoint(point: Json): boolean {
  const parts = membersOf(point).map(([, part]) => part);
  return (
    isAmount(point) ||
    (parts.length >= 2 &&
      parts.length <= (Array.isArray(point) ? 6 : 3) &&
      parts.every(isScalar) &&
      parts.some(isAmount))
  );
}

/** Under a plain key, small objects are far more often records or facets than points. */
const isSurePoint = (point: Json): boolean =>
  isPoint(point) &&
  (!isObject(point) || (Object.keys(point).some((name) => SERIES_AXIS.test(name)) && !('id' in point)));

interface Series {
  about: [string, Json][];
  /** The labels that name it, each by itself. */
  facets: [string, Json][];
  points: Json[];
  labels?: Json[];
}

/** Monitoring systems name a series by a set of labels. */
const labelsAsText = (labels: JsonObject): string =>
  entriesOf(labels)
    .map(([name, value]) => `${name}=${asText(value)}`)
    .join(', ');

const PACKED = {
  f8: Float64Array,
  f4: Float32Array,
  i4: Int32Array,
  u4: Uint32Array,
  i2: Int16Array,
  u2: Uint16Array,
  i1: Int8Array,
  u1: Uint8Array,
};

/** Numbers may come as the bytes of a typed array, in base64. */
function unpacked(value: Json): Json {
  const { dtype, bdata, shape } = isObject(value) ? value : ({} as JsonObject);
  const Numbers = Object.hasOwn(PACKED, `${dtype}`) ? PACKED[dtype as keyof typeof PACKED] : undefined;
  const bytes =
    Numbers && typeof bdata === 'string' && !shape ? Uint8Array.from(Buffer.from(bdata, 'base64')) : undefined;
  if (!Numbers || !bytes || bytes.length % Numbers.BYTES_PER_ELEMENT !== 0) return value;
  return [...new Numbers(bytes.buffer)].map((number) => (Number.isFinite(number) ? number : null));
}

function asSeries(member: Json, key?: string): Series | undefined {
  if (key !== undefined && Array.isArray(member))
    return member.every(isSurePoint) ? { about: [['series', key]], facets: [], points: member } : undefined;
  const entries = isObject(member)
    ? entriesOf(member).map(([name, value]): [string, Json] => [name, unpacked(value)])
    : [];
  const arePoints = (value: Json): boolean => Array.isArray(value) && value.every(isPoint);
  // Bars that lie on their side have their labels in `y`.
  const isTrace = ['x', 'y'].every((axis) => entries.some(([name, value]) => name === axis && Array.isArray(value)));
  const [, points] = (entries.find(([name, value]) => SERIES_POINTS.test(name) && arePoints(value)) ??
    entries.find(([name, value]) => isTrace && name === 'x' && arePoints(value)) ??
    []) as [string?, Json[]?];
  const own = entries
    .map(([name, value]): [string, Json] => [
      name,
      SERIES_NAME.test(name) && isObject(value) ? labelsAsText(value) : value,
    ])
    .filter(([name, value]) => isScalar(value) && !SERIES_STYLE.test(name));
  // A trace with so many settings has only its name to tell.
  if (isTrace && own.length > MOST_OWN_FIELDS) own.splice(0, own.length, ...own.filter(([name]) => name === 'name'));
  const named = own
    .filter(([name]) => SERIES_NAME.test(name))
    .sort(([a], [b]) => Number(/^id$/i.test(a)) - Number(/^id$/i.test(b)))[0];
  if (!points || own.length > MOST_OWN_FIELDS || (!named && key === undefined && own.length > 0)) return undefined;
  const labels = entries.find(
    ([, value]) =>
      value !== points &&
      Array.isArray(value) &&
      value.length === points.length &&
      value.every(isScalar) &&
      !value.every((one) => /^(?:#|rgb)/.test(`${one}`)),
  )?.[1];
  return {
    about: [['series', named?.[1] ?? key ?? null], ...own.filter((entry) => entry !== named)],
    facets: entries.flatMap(([name, value]) => (SERIES_NAME.test(name) && isObject(value) ? entriesOf(value) : [])),
    points,
    labels: labels as Json[] | undefined,
  };
}

function seriesIn(value: Json): Series[] | undefined {
  const all = membersOf(value).map(([key, member]) => asSeries(member, typeof key === 'string' ? key : undefined));
  return all.length > 0 && all.every((one) => one !== undefined) && all.some(({ points }) => points.length >= 2)
    ? all
    : undefined;
}

function labelsIn(value: Json, length: number, depth = 0): Json[] | undefined {
  if (Array.isArray(value) && value.length === length && value.every(isScalar)) return value;
  const inner = membersOf(value).filter(([key]) => !/legend|colou?r/i.test(`${key}`));
  return depth < 3
    ? inner
        .slice(0, 20)
        .map(([, member]) => labelsIn(member, length, depth + 1))
        .find(Boolean)
    : undefined;
}

function pointFields(point: Json, label: Json): [string, Json][] {
  if (isObject(point)) return entriesOf(point);
  if (!Array.isArray(point))
    return [
      ['label', label],
      ['value', point],
    ];
  return point.map((part, index) => [['label', 'value'][index] ?? `value_${index}`, part]);
}

const apart = ([name, value]: [string, Json]): [string, Json] => [
  /^(?:series|label|value)$/.test(name) ? `series_${name}` : name,
  value,
];

function seriesAndKeyIn(holder: Json): readonly [key?: string | number, series?: Series[]] {
  if (Array.isArray(holder)) return [undefined, seriesIn(holder)];
  const all = membersOf(holder).map(([name, member]) => [name, seriesIn(member)] as const);
  return all.find(([name, found]) => found && !/axis/i.test(`${name}`)) ?? [];
}

/** What a chart's holder has beside its series. */
export function besideSeries(holder: Json): [string | number, Json][] {
  const [key] = seriesAndKeyIn(holder);
  return key === undefined ? [] : membersOf(holder).filter(([name]) => name !== key);
}

/** A row for each point of each series in a list of them, or in the object that holds that list; undefined if it is no chart. */
export function rowsOfSeries(holder: Json, withFacets = false): JsonObject[] | undefined {
  const [key, series] = seriesAndKeyIn(holder);
  if (!series) return undefined;
  const length = Math.max(...series.map(({ points }) => points.length));
  const shared = isObject(holder)
    ? labelsIn(objectFrom(entriesOf(holder).filter(([name]) => name !== key)), length)
    : undefined;
  // Bare numbers under plain keys are a chart only if something labels them.
  const isKeyed = isObject(holder) && isObject(holder[`${key}`]);
  if (isKeyed && !shared && series.some(({ points, labels }) => !labels && points.some(isScalar))) return undefined;
  return series.flatMap(({ about, facets, points, labels = shared }) =>
    points.map((point, index) =>
      objectFrom([...about, ...(withFacets ? facets.map(apart) : []), ...pointFields(point, labels?.[index] ?? index)]),
    ),
  );
}
