import { entriesOf, isObject, type Json, type JsonObject } from '../model/json.ts';
import { unusedName, wordsOf } from '../model/names.ts';
import type { ApiMap } from './map.ts';
import { EXACT } from './record-schema.ts';

function objectType({ properties, required, additionalProperties }: JsonObject, indent: string): string {
  if (!isObject(properties)) return `Record<string, ${typeFor(additionalProperties, indent)}>`;
  const lines = entriesOf(properties).map(([name, schema]) => {
    const key = /^[A-Za-z_$][\w$]*$/.test(name) ? name : JSON.stringify(name).replace(/[\u2028\u2029]/g, ' ');
    const note = isObject(schema) && schema.description === EXACT ? `${indent}  /** ${EXACT} */\n` : '';
    return `${note}${indent}  ${key}${Array.isArray(required) && required.includes(name) ? '' : '?'}: ${typeFor(schema, `${indent}  `)};\n`;
  });
  return lines.length > 0 ? `{\n${lines.join('')}${indent}}` : 'Record<string, unknown>';
}

function typeFor(schema: Json | undefined, indent: string): string {
  if (!isObject(schema) || schema.type === undefined) return 'unknown';
  const types = [schema.type].flat().map((type) => {
    if (type === 'object') return objectType(schema, indent);
    if (type !== 'array') return type === 'integer' ? 'number' : String(type);
    const item = typeFor(schema.items, indent);
    return /^\w+$/.test(item) ? `${item}[]` : `Array<${item}>`;
  });
  return types.join(' | ');
}

/** A name for the records at a path of an endpoint. */
function typeNameFor(...hints: (string | null | undefined)[]): string {
  const words = hints.flatMap((hint) =>
    wordsOf(hint?.replace(/\{\w+\}|\.\w+$/g, '') ?? '')
      .split(' ')
      .reverse(),
  );
  const word =
    words.find(
      (one) =>
        /^[a-z]{3,}$/.test(one) &&
        !/^(?:api|data|items?|results?|records?|rows?|list|edges|nodes?|hits|get|query|graphql|json|search|value)$/.test(
          one,
        ),
    ) ?? 'page';
  return `${word.charAt(0).toUpperCase()}${word.slice(1)}Record`;
}

/** TypeScript types for the records of each endpoint. */
export function formatTypes({ endpoints, list }: ApiMap): string {
  const taken = new Set<string>();
  const sources = [
    ...(list ? [{ label: 'The list on the page.', records: list, hints: [] }] : []),
    ...endpoints.map(({ number, method, template, operation, records }) => ({
      label: `Endpoint ${number}: ${method} ${template}`,
      records,
      hints: [`${records?.path} `, operation, new URL(template).pathname.replace(/%7B\w+%7D/g, '')],
    })),
  ];
  const declarations = sources.flatMap(({ label, records, hints }) => {
    if (!records?.count) return [];
    const name = unusedName(typeNameFor(...hints), taken);
    taken.add(name);
    return `/** ${label.replace(/\*\/|[^ -~]/g, '_')} */\nexport type ${name} = ${typeFor(records.schema, '')};\n`;
  });
  return declarations.join('\n') || 'export {};\n';
}
