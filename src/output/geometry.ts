// A record's geometry as RFC 7946 has it: in degrees of WGS84, with each hole in its own polygon.

import { DowserError } from '../model/errors.ts';
import { isGeometry, type PlaceFields, pointOf } from '../model/geo.ts';
import { ExactNumber, isObject, type Json, type JsonObject } from '../model/json.ts';

type Ring = Json[][];

/** ArcGIS's numbers for Web Mercator, and the radius that it takes the earth to have. */
const MERCATOR = [3857, 102_100, 102_113, 900_913];
const RADIUS = 6_378_137;

const isNumber = (value: Json | undefined): boolean => typeof value === 'number' || value instanceof ExactNumber;
const isInDegrees = ([east, north]: Json[]): boolean => Math.abs(Number(east)) <= 360 && Math.abs(Number(north)) <= 90;
const edgesOf = (ring: Ring): number[][] =>
  ring.slice(1).map((to, at) => [...(ring[at] as Json[]).slice(0, 2), ...to.slice(0, 2)].map(Number));

/** Positive for a ring that runs clockwise. */
const areaOf = (ring: Ring): number =>
  edgesOf(ring).reduce((sum, [x = 0, y = 0, toX = 0, toY = 0]) => sum + (toX - x) * (toY + y), 0);

function encloses(ring: Ring, [px, py]: number[]): boolean {
  const atX = px as number;
  const atY = py as number;
  const crossed = edgesOf(ring).filter(
    ([x = 0, y = 0, toX = 0, toY = 0]) => y > atY !== toY > atY && atX < x + ((atY - y) / (toY - y)) * (toX - x),
  );
  return crossed.length % 2 === 1;
}

/** ArcGIS runs outer rings clockwise and lists holes anywhere. GeoJSON wants the other way round, with each hole after its ring. */
function polygonsOf(given: Ring[]): Ring[][] {
  const rings = given
    .map((ring) => (`${ring[0]}` === `${ring.at(-1)}` ? ring : [...ring, ring[0] as Json[]]))
    .map((ring) => ({ ring, area: areaOf(ring) }));
  const outers = rings
    .filter(({ area }) => area >= 0)
    .map(({ ring, area }) => ({ ring, area, all: [ring.toReversed()] }));
  // An island in a lake lies within two outer rings, so the smallest that is large enough counts.
  const bySize = outers.toSorted((a, b) => a.area - b.area);
  for (const { ring, area } of rings.filter((one) => one.area < 0)) {
    // A hole may touch its ring in a corner, but not along an edge.
    const [x = 0, y = 0, toX = 0, toY = 0] = edgesOf(ring)[0] ?? [];
    const home = bySize.find((outer) => outer.area > -area && encloses(outer.ring, [(x + toX) / 2, (y + toY) / 2]));
    if (home) home.all.push(ring.toReversed());
    else outers.push({ ring, area, all: [ring] });
  }
  return outers.map(({ all }) => all);
}

function mapPositions(coordinates: Json, change: (position: Json[]) => Json[]): Json {
  if (!Array.isArray(coordinates)) return coordinates;
  return isNumber(coordinates[0]) ? change(coordinates) : coordinates.map((inner) => mapPositions(inner, change));
}

function fromEsri({ x, y, points, paths, rings, hasZ, hasM, spatialReference }: JsonObject): JsonObject | undefined {
  const { wkid, latestWkid } = isObject(spatialReference) ? spatialReference : ({} as JsonObject);
  const degrees = (radians: number): number => Number(((radians * 180) / Math.PI).toFixed(9));
  const placed = (all: Json): Json =>
    mapPositions(all, ([east = 0, north = 0, ...rest]) => [
      ...(MERCATOR.includes(Number(latestWkid ?? wkid))
        ? [degrees(Number(east) / RADIUS), degrees(Math.atan(Math.sinh(Number(north) / RADIUS)))]
        : [east, north]),
      // A measure along a route is no height.
      ...rest.slice(0, hasM && !hasZ ? 0 : 1),
    ]);
  if (Array.isArray(points)) return { type: 'MultiPoint', coordinates: placed(points) };
  if (Array.isArray(paths)) return { type: 'MultiLineString', coordinates: placed(paths) };
  if (Array.isArray(rings)) return { type: 'MultiPolygon', coordinates: polygonsOf(placed(rings) as Ring[]) };
  return isNumber(x) && isNumber(y) ? { type: 'Point', coordinates: placed([x, y] as Json[]) } : undefined;
}

/** Throws for coordinates that can be no degrees. */
export function checkDegrees(geometry: Json | undefined): void {
  if (!isObject(geometry)) return;
  for (const member of Array.isArray(geometry.geometries) ? geometry.geometries : []) checkDegrees(member);
  mapPositions(geometry.coordinates ?? null, (position) => {
    if (isInDegrees(position)) return position;
    throw new DowserError(
      `GeoJSON needs degrees, and a record is at ${position.slice(0, 2).join(', ')} in some projection; write another format, or ask the site for WGS84, as outSR=4326 does in ArcGIS.`,
    );
  });
}

/** Null for a record with no place. */
export function geometryOf(record: JsonObject, fields: PlaceFields): Json {
  const own = fields.lat
    ? undefined
    : (Object.values(record).find(isGeometry) ?? (isObject(record.geometry) ? fromEsri(record.geometry) : undefined));
  // A point in a projection may stand beside fields with its degrees.
  const point =
    own && (own.type !== 'Point' || isInDegrees(own.coordinates as Json[])) ? undefined : pointOf(record, fields);
  return point ? { type: 'Point', coordinates: [point.lon, point.lat] } : (own ?? null);
}
