import { ExactNumber, entriesOf, isObject, type Json, type JsonObject, objectFrom } from '../model/json.ts';

export const EXACT = 'Has more digits than a double holds.';
const MAX_DEPTH = 32;
const DATE_TIME = /^\d{4}-\d\d-\d\dT(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)$/;

function typeOf(value: Json): string {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'array';
  if (typeof value !== 'number' && !(value instanceof ExactNumber)) return typeof value;
  return /^-?\d+$/.test(String(value)) ? 'integer' : 'number';
}

function isMoment(value: Json): boolean {
  const day = String(value).slice(0, 10);
  return DATE_TIME.test(String(value)) && new Date(day).toJSON()?.startsWith(day) === true;
}

function propertiesOf(objects: JsonObject[], depth: number): JsonObject {
  const values = new Map<string, Json[]>();
  for (const [name, value] of objects.flatMap(entriesOf))
    (values.get(name) ?? values.set(name, []).get(name))?.push(value);
  // Keys that are ids are data, not fields.
  if (values.size >= 3 && [...values.keys()].every((name) => /^[\d-]+$|\d{3}/.test(name)))
    return { additionalProperties: schemaOf([...values.values()].flat(), depth + 1) };
  const required = [...values].filter(([, all]) => all.length === objects.length).map(([name]) => name);
  return {
    properties: objectFrom([...values].map(([name, all]) => [name, schemaOf(all, depth + 1)])),
    ...(required.length > 0 && { required }),
  };
}

/** The narrowest JSON Schema (2020-12) that all these values satisfy. */
export function schemaOf(values: Json[], depth = 0): JsonObject {
  if (values.length === 0 || depth > MAX_DEPTH) return {};
  const found = new Set(values.map(typeOf));
  if (found.has('number')) found.delete('integer');
  const types = [...found].sort((a, b) => Number(a === 'null') - Number(b === 'null') || a.localeCompare(b));
  const texts = values.filter((value) => typeof value === 'string');
  return {
    type: types.length === 1 ? (types[0] as string) : types,
    ...(texts.length > 0 && texts.every(isMoment) && { format: 'date-time' }),
    ...(!found.has('string') && values.some((value) => value instanceof ExactNumber) && { description: EXACT }),
    ...(found.has('object') && propertiesOf(values.filter(isObject), depth)),
    ...(found.has('array') && { items: schemaOf(values.filter(Array.isArray).flat(), depth + 1) }),
  };
}
