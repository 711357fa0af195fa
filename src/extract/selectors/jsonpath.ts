import type { JSONPathQuery, JSONValue } from 'json-p3';
import { messageOf, UsageError } from '../../model/errors.ts';
import {
  ExactNumber,
  entriesOf,
  isScalar,
  type Json,
  type JsonObject,
  numberFrom,
  stringifyJson,
} from '../../model/json.ts';
import { onDemand } from '../../model/on-demand.ts';
import { mapMembers } from '../embedded/tree.ts';
import { badExpression } from './bad-expression.ts';
import { withTimeLimit } from './pattern.ts';

export type JsonPath = (root: Json) => Json[];

const environment = onDemand('json-p3', ({ JSONPathEnvironment }: typeof import('json-p3')) => {
  class OrderedEnvironment extends JSONPathEnvironment {
    override entries(object: { [key: string]: JSONValue }): [string, JSONValue][] {
      return entriesOf(object as JsonObject) as [string, JSONValue][];
    }
  }
  return new OrderedEnvironment({ maxRecursionDepth: 1000 });
});

/** A double for the filter to compare. Where it would wrongly equal an id in the query, it is nudged to its true side. */
function approximate({ digits }: ExactNumber, literals: string[]): number {
  const value = Number(digits);
  const twin = literals.find((literal) => Number(literal) === value && literal !== digits);
  if (!twin || !/^-?\d+$/.test(digits)) return value;
  return value + Math.abs(value) * Number.EPSILON * (BigInt(digits) > BigInt(twin) ? 1 : -1);
}

const holdsExactNumber = (value: Json): boolean =>
  value instanceof ExactNumber || (!isScalar(value) && Object.values(value).some(holdsExactNumber));

/** JSONPath as RFC 9535 defines it. The `$.` may be left off. */
export function compileJsonPath(written: string): JsonPath {
  const prefix = /^[$@](?:[.[]|$)/.test(written) ? '' : /^[.[]/.test(written) ? '$' : '$.';
  const source = prefix + written.replace(/^@(?=[.[]|$)/, '$');
  let query: JSONPathQuery;
  try {
    query = environment().compile(source);
  } catch (error) {
    const index = (error as { token?: { index: number } }).token?.index ?? 0;
    throw badExpression(
      'JSONPath',
      written,
      Math.max(0, index - prefix.length),
      messageOf(error).replace(/ \('.*$/s, ''),
    );
  }
  const literals = source.match(/-?\d{16,}/g)?.filter((digits) => numberFrom(digits) instanceof ExactNumber) ?? [];
  const plain = (value: Json): Json =>
    value instanceof ExactNumber ? approximate(value, literals) : isScalar(value) ? value : mapMembers(value, plain);
  const select = (root: Json): Json[] =>
    // The eager query overflows the stack on a long list.
    Array.from(query.lazyQuery((holdsExactNumber(root) ? plain(root) : root) as JSONValue), ({ location }) =>
      location.reduce((holder: Json, key) => (holder as JsonObject)[key] as Json, root),
    );
  return (root) => {
    try {
      return /\b(?:match|search)\s*\(/.test(source)
        ? withTimeLimit(written, stringifyJson(root).length, () => select(root))
        : select(root);
    } catch (error) {
      throw error instanceof UsageError
        ? error
        : new UsageError(`The JSONPath ${written} cannot be evaluated (${messageOf(error)}); correct it.`);
    }
  };
}
