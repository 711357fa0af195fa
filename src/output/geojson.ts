import { DowserError } from '../model/errors.ts';
import { isGeometry, type PlaceFields } from '../model/geo.ts';
import { entriesOf, flatNames, type JsonObject, objectFrom } from '../model/json.ts';
import { checkDegrees, geometryOf } from './geometry.ts';

// If this many records have no place, the rest will have none either.
const PATIENCE = 200;

export function isFeature(record: JsonObject): boolean {
  return record.type === 'Feature' && 'geometry' in record && 'properties' in record;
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
    checkDegrees(feature.geometry);
    this.#hasPlaced ||= feature.geometry !== null;
    if (this.#unplaced === 0) this.#names = flatNames(record);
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
