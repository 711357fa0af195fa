import {
  isObject,
  isScalar,
  type Json,
  type JsonObject,
  objectFrom,
  structureIn,
  tryParseJson,
} from '../../model/json.ts';
import { oneOrMany } from '../../model/path.ts';
import type { Dom, DomNode } from '../formats/dom.ts';
import { decodeTurboStream, unflattenDevalue } from './flat.ts';
import { decodeFlight } from './flight.ts';
import { DEFERRED, literalsIn, SVELTEKIT_RESOLVE } from './script.ts';
import { mapMembers, Unfolder } from './tree.ts';

type Entry = [name: string, value: Json | undefined];

const FLIGHT_CALL = '__next_f.push';
const ROUTER_CALL = /^__(?:reactRouter|remix)Context\.streamController\.enqueue$/;
const LEAST_ATTRIBUTE = 40;

/** The things that JSON-LD describes, by their type, since a page mixes its records with breadcrumbs and logos. */
function thingsIn(data: Json | undefined): Entry[] {
  if (Array.isArray(data)) return data.flatMap(thingsIn);
  if (!isObject(data)) return [];
  return data['@graph'] ? thingsIn(data['@graph']) : [[`ld:${[data['@type'] ?? 'Thing'].flat()[0]}`, data]];
}

function fromDataScript({ attribs }: DomNode, text: string): Entry[] {
  // Pages often leave raw line breaks in JSON-LD strings.
  const data = tryParseJson(text) ?? tryParseJson(text.replace(/^\s*<!--|-->\s*$/g, '').replace(/[\n\r\t]/g, ' '));
  if (attribs.type?.includes('ld+json')) return thingsIn(data);
  if (Array.isArray(data) && (attribs.id === '__NUXT_DATA__' || 'data-nuxt-data' in attribs))
    return [['__NUXT_DATA__', unflattenDevalue(data)]];
  if ('data-sveltekit-fetched' in attribs && isObject(data))
    return [[attribs['data-url']?.split('?')[0] ?? 'fetched', structureIn(data.body)]];
  return [[attribs.id ?? 'json', data]];
}

/** Astro writes each value of an island's props as a pair of its kind and itself. */
function fromAstro(value: Json): Json {
  if (!Array.isArray(value)) return mapMembers(value, fromAstro);
  const [kind, inner = null] = value;
  return kind === 0 && Array.isArray(inner)
    ? inner
    : mapMembers(structureIn(kind === 1 ? inner : null) ?? inner, fromAstro);
}

function fromAttributes({ attribs, nodeName }: DomNode): Entry[] {
  const props = nodeName === 'astro-island' ? structureIn(attribs.props) : undefined;
  const entries = Object.entries(attribs).flatMap(([name, value]): Entry[] =>
    value.length >= LEAST_ATTRIBUTE ? [[`@${name}`, structureIn(value)]] : [],
  );
  return props ? [['astro', fromAstro(props)], ...entries] : entries;
}

/** Puts what SvelteKit's streamed promises came to in their places. */
function withSettled(entries: Entry[]): Entry[] {
  const settlements = entries.flatMap(([name, value]) =>
    SVELTEKIT_RESOLVE.test(name) && isObject(value) ? [value] : [],
  );
  if (settlements.length === 0) return entries;
  const unfolder = new Unfolder<Json>();
  const settled = (value: Json): Json =>
    isObject(value) && DEFERRED in value
      ? unfolder.enter(value[DEFERRED] as Json, () =>
          settled(settlements.find(({ id }) => id === value[DEFERRED])?.data ?? null),
        )
      : mapMembers(value, settled);
  return entries.flatMap(([name, value]): Entry[] =>
    SVELTEKIT_RESOLVE.test(name) ? [] : [[name, value && settled(value)]],
  );
}

/** Joins the state that frameworks stream in pieces. */
function assembled(entries: Entry[]): Entry[] {
  const flight = entries.flatMap(([name, chunk]) => {
    const [kind, text] = name.endsWith(FLIGHT_CALL) && Array.isArray(chunk) ? chunk : [];
    return typeof text === 'string' && (kind === 1 || kind === 3)
      ? [Buffer.from(text, kind === 3 ? 'base64' : 'utf8')]
      : [];
  });
  const router = entries.filter(([name]) => ROUTER_CALL.test(name)).map(([, text]) => text);
  return [
    ...entries.filter(
      ([name, value]) =>
        !name.endsWith(FLIGHT_CALL) && !(isScalar(value) && !structureIn(value)) && !ROUTER_CALL.test(name),
    ),
    ['__next_f', flight.length ? decodeFlight(Buffer.concat(flight)) : undefined],
    ['reactRouter', router.length ? decodeTurboStream(router.join('')) : undefined],
  ];
}

/** The data that a page carries in its scripts and attributes, by the name that each piece has there. */
export function embeddedState(dom: Dom): JsonObject {
  const entries = dom.nodes.flatMap((node): Entry[] => {
    if (node.nodeName !== 'script') return fromAttributes(node);
    const [text, type = ''] = [node.firstChild?.nodeValue ?? '', node.attribs.type];
    if (type.includes('json')) return fromDataScript(node, text);
    return /^$|script|module/.test(type) ? literalsIn(text, true) : [];
  });
  const byName = new Map<string, Json[]>();
  for (const [name, value] of assembled(withSettled(entries))) {
    // `window.state = window.state || {}` says nothing, and would shift what follows it.
    const isPlaceholder = isObject(value) && Object.keys(value).length === 0;
    if (value === undefined || isPlaceholder) continue;
    const values = byName.get(name) ?? [];
    values.push(value);
    byName.set(name, values);
  }
  return objectFrom([...byName].map(([name, values]) => [name, oneOrMany(values)]));
}
