import type { Json } from '../../model/json.ts';
import { parsePath, selectOne } from '../../model/path.ts';
import { rawText } from '../selectors/node-values.ts';
import { Pattern } from '../selectors/pattern.ts';
import { compileXPath } from '../selectors/xpath.ts';
import type { Dom } from './dom.ts';
import type { Payload } from './payload.ts';

/** Names one value of a response: `$.meta.total`, `header:x-total`, `link:next`, `xpath:…` or `regex:…`. */
export type Reference = string;

export function linkHeader(header: string | undefined, relation: string): string | undefined {
  for (const [, url, parameters = ''] of header?.matchAll(/<([^>]*)>([^<]*)/g) ?? []) {
    const relations = /\brel\s*=\s*(?:"([^"]*)"|([\w-]+))/i.exec(parameters);
    if ((relations?.[1] ?? relations?.[2])?.toLowerCase().split(/\s+/).includes(relation)) return url;
  }
  return undefined;
}

/** `dom` is the document that XPath applies to, where that is not the whole body. */
export function readReference(reference: Reference, payload: Payload, dom?: Dom): Json | undefined {
  const [, kind, rest = ''] = /^(header|link|xpath|regex):(.*)$/s.exec(reference) ?? [];
  if (kind === 'header') return payload.response.headers[rest.toLowerCase()];
  if (kind === 'link') return linkHeader(payload.response.headers.link, rest);
  if (kind === 'regex') return new Pattern(rest).matches(payload.text)[0]?.[1];
  if (kind !== 'xpath') return selectOne(payload.json, parsePath(reference));
  const found = compileXPath(rest)((dom ?? payload.dom).root);
  return Array.isArray(found) ? found[0] && rawText(found[0]).trim() : found;
}

export function isBlank(value: Json | undefined): value is undefined | null | false | '' {
  return value === undefined || value === null || value === '' || value === false;
}
