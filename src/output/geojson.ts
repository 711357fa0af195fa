import { DowserError } from '../model/errors.ts';
import { isGeometry, type PlaceFields, pointOf } from '../model/geo.ts';
import { entriesOf, flatEntries, isObject, type Json, type JsonObject, objectFrom } from '../model/json.ts';

// If this many records have no place, the rest will have none either.
const PATIENCE = 200;

export function isFeature(record: JsonObject): boolean {
  return record.type === 'Feature' && 'geometry' in record && 'properties' in record;
}

/** ArcGIS runs outer rings clockwise, each followed by its holes; GeoJSON wants the other way round. */
function polygonsOf(rings: number[][][]): number[][][][] {
  const polygons: number[][][][] = [];
  for (const ring of rings) {
    const area = ring.reduce(
      (sum, [x = 0, y = 0], index) => sum + ((ring[index + 1]?.[0] ?? x) - x) * ((ring[index + 1]?.[1] ?? y) + y),
      0,
    );
    if (area > 0 || polygons.length === 0) polygons.push([]);
    polygons.at(-1)?.push(ring.toReversed());
  }
  return polygons;
}

function geometryOf(record: JsonObject, fields: PlaceFields): Json {
  const { geometry } = record;
  const given = fields.lat ? undefined : Object.values(record).find(isGeometry);
  if (given) return given;
  if (!fields.lat && isObject(geometry)) {
    if (Array.isArray(geometry.paths)) return { type: 'MultiLineString', coordinates: geometry.paths };
    if (Array.isArray(geometry.rings))
      return { type: 'MultiPolygon', coordinates: polygonsOf(geometry.rings as number[][][]) };
  }
  const point = pointOf(record, fields);
  return point ? { type: 'Point', coordinates: [point.lon, point.lat] } : null;
}

/** Makes features of records. A record with no place has a null geometry, as long as others have one. */
export class Features {
  readonly #fields: PlaceFields;
  #unplaced = 0;
  #hasPlaced = false;
  #names: string[] = [];

  constructor(fields: PlaceFields) {
    this.#fields = fields;
  }

  of(record: JsonObject): JsonObject {
    const properties = isGeometry(record.geometry)
      ? objectFrom(entriesOf(record).filter(([name]) => name !== 'geometry'))
      : record;
    const feature = isFeature(record)
      ? record
      : { type: 'Feature', geometry: geometryOf(record, this.#fields), properties };
    this.#hasPlaced ||= feature.geometry !== null;
    if (this.#unplaced === 0) this.#names = flatEntries(record).map(([name]) => name);
    if (feature.geometry === null && ++this.#unplaced === PATIENCE) this.check();
    return feature;
  }

  check(): void {
    if (this.#hasPlaced || this.#unplaced === 0) return;
    throw new DowserError(
      `No record has a latitude and longitude for GeoJSON; name two of ${this.#names.slice(0, 20).join(', ')} with --lat and --lon.`,
    );
  }
}
