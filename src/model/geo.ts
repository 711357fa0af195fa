import { asText, flatEntries, isObject, isScalar, type Json, type JsonObject } from './json.ts';
import { wordsOf } from './names.ts';
import { fieldAt } from './path.ts';
import { LATITUDE, LONGITUDE } from './words/field-names.ts';

export interface Point {
  lat: number;
  lon: number;
}

/** The names of the fields that hold a record's place, where they cannot be found. */
export interface PlaceFields {
  lat?: string;
  lon?: string;
}

const GEOMETRY = /^(?:(?:Multi)?(?:Point|LineString|Polygon)|GeometryCollection)$/;
const EARTH_RADIUS = 6371;

export function degreesIn(value: Json | undefined): number | undefined {
  const text = value !== undefined && isScalar(value) ? asText(value).trim().replace(',', '.') : '';
  return /^[+-]?\d{1,3}(?:\.\d+)?(?:e-\d+)?$/.test(text) ? Number(text) : undefined;
}

function pointAt(latitude: Json | undefined, longitude: Json | undefined): Point | undefined {
  const [lat = Number.NaN, lon = Number.NaN] = [latitude, longitude].map(degreesIn);
  return Math.abs(lat) <= 90 && Math.abs(lon) <= 180 ? { lat, lon } : undefined;
}

export function isGeometry(value: Json | undefined): value is JsonObject {
  return isObject(value) && GEOMETRY.test(`${value.type}`) && Array.isArray(value.coordinates ?? value.geometries);
}

/** A pair's order is taken from its name. Where that is silent, text has the latitude first and an array the longitude. */
function pairIn(name: string, value: Json): Point | undefined {
  if (!/coord|lat ?l|ln?g ?lat|lon ?lat|location|position|geo|point|gps/.test(name)) return undefined;
  const pair = typeof value === 'string' && value.includes('.') ? value.split(/\s*[,;]\s*/) : value;
  if (!Array.isArray(pair) || pair.length !== 2) return undefined;
  const isLatFirst = /lat ?l/.test(name) || (typeof value === 'string' && !/(?:lng|lon) ?lat/.test(name));
  return isLatFirst ? pointAt(pair[0], pair[1]) : pointAt(pair[1], pair[0]);
}

/** Where on earth a record is. */
export function pointOf(record: JsonObject, { lat, lon }: PlaceFields = {}): Point | undefined {
  if (lat && lon) return pointAt(fieldAt(record, lat), fieldAt(record, lon));
  const fields = flatEntries(record).map(([name, value]): [string, Json] => [wordsOf(name), value]);
  const named = (pattern: RegExp): Json | undefined =>
    fields.find(
      ([name, value]) =>
        pattern.test(name) && !/min|max|bounds|viewport|term/.test(name) && degreesIn(value) !== undefined,
    )?.[1];
  return (
    pointAt(named(LATITUDE), named(LONGITUDE)) ??
    pointAt(named(/(?:geo\w*|coord\w*) y$/), named(/(?:geo\w*|coord\w*) x$/)) ??
    fields.map(([name, value]) => pairIn(name, value)).find(Boolean)
  );
}

/** Kilometres along the surface. */
export function distanceBetween(one: Point, other: Point): number {
  const radians = (degrees: number): number => (degrees * Math.PI) / 180;
  const half = (degrees: number): number => Math.sin(radians(degrees) / 2) ** 2;
  const chord =
    half(other.lat - one.lat) + Math.cos(radians(one.lat)) * Math.cos(radians(other.lat)) * half(other.lon - one.lon);
  return 2 * EARTH_RADIUS * Math.asin(Math.min(1, Math.sqrt(chord)));
}
