// What a page declares about its things: JSON-LD, microdata and RDFa in one form, and its meta tags.

import {
  asText,
  entriesOf,
  isObject,
  isScalar,
  type Json,
  type JsonObject,
  objectFrom,
  tryParseJson,
} from '../../model/json.ts';
import { remembered } from '../../model/remembered.ts';
import { type Dom, type DomNode, fold, parseHtml, readText, within } from '../formats/dom.ts';
import { attributeOf, rawText } from '../selectors/node-values.ts';

/** One thing of schema.org's. */
export interface Entity {
  types: string[];
  fields: JsonObject;
  /** The element that it is marked up on. */
  node?: DomNode;
  /** The property of another thing that it is the value of. */
  under?: string;
}

const DEEPEST = 8;
const DEEPEST_REFERENCE = 2;
const localName = (name: string): string => name.replace(/^.*[/#:]/, '');
const typesOf = (fields: JsonObject): string[] => [fields['@type'] ?? []].flat().map((type) => localName(asText(type)));

function parsedLd(script: DomNode): Json | undefined {
  const text = rawText(script).replace(
    /^\s*(?:<!--|(?:\/\/|\/\*)?\s*<!\[CDATA\[(?:\s*\*\/)?)|(?:-->|(?:\/\/|\/\*)?\s*\]\]>(?:\s*\*\/)?|;)\s*$/g,
    '',
  );
  // Pages often leave raw line breaks in its strings, and a comma at the end of a list.
  return tryParseJson(text) ?? tryParseJson(text.replace(/[\n\r\t]/g, ' ').replace(/,\s*(?=[\]}])/g, ''));
}

function objectsIn(value: Json | undefined, under?: string, depth = 0): [JsonObject, string | undefined][] {
  if (depth > DEEPEST || value === undefined || isScalar(value)) return [];
  if (Array.isArray(value)) return value.flatMap((member) => objectsIn(member, under, depth + 1));
  return [
    [value, under],
    ...entriesOf(value).flatMap(([name, member]) => objectsIn(member, name === '@graph' ? under : name, depth + 1)),
  ];
}

function fromJsonLd({ nodes }: Dom): Entity[] {
  const scripts = nodes.filter(({ nodeName, attribs }) => nodeName === 'script' && attribs.type?.includes('ld+json'));
  const objects = scripts.flatMap((script) => objectsIn(parsedLd(script)));
  const byId = new Map(
    objects
      .filter(([one]) => one['@id'])
      .sort(([a], [b]) => Object.keys(a).length - Object.keys(b).length)
      .map(([one]) => [one['@id'], one]),
  );
  /** A reference stands for its thing, and a value object or a term of schema.org's for its text. */
  const resolved = (value: Json, depth = 0): Json => {
    if (Array.isArray(value)) return value.map((member) => resolved(member, depth));
    if (!isObject(value) || depth > DEEPEST_REFERENCE) return value;
    const term = /^(?:https?:\/\/)?schema(?:\.org\/|:)/.test(`${value['@id']}`) ? value['@id'] : value['@value'];
    const whole = entriesOf({ ...byId.get(value['@id']), ...value });
    return term ?? objectFrom(whole.map(([name, member]) => [localName(name), resolved(member, depth + 1)]));
  };
  return objects.flatMap(([one, under]) => {
    const fields = objectFrom(entriesOf(one).map(([name, value]) => [localName(name), resolved(value)]));
    return one['@type'] ? { types: typesOf(one), fields, under } : [];
  });
}

const MARKUPS = [
  { scope: 'itemscope', type: 'itemtype', property: 'itemprop' },
  { scope: 'typeof', type: 'typeof', property: 'property' },
];

function valueOn(node: DomNode): string {
  const { content, datetime, value, resource } = node.attribs;
  if (/^(?:data|meter)$/.test(node.nodeName) && value) return value;
  const link = /^(?:link|img|source)$/.test(node.nodeName)
    ? (attributeOf(node, 'href') ?? attributeOf(node, 'data-src') ?? attributeOf(node, 'src'))
    : undefined;
  const isAddress = /\b(?:url|image|availability)\b/.test(`${node.attribs.itemprop} ${node.attribs.property}`);
  return (
    content ??
    datetime ??
    link ??
    resource ??
    (isAddress ? attributeOf(node, 'href') : undefined) ??
    (readText(node.dom, node) || value || '')
  );
}

function addValue(fields: JsonObject, properties: string, value: Json): void {
  for (const name of value ? properties.trim().split(/\s+/).map(localName) : [])
    if (name !== '__proto__') fields[name] = Object.hasOwn(fields, name) ? [fields[name] ?? [], [value]].flat() : value;
}

/** RDFa's `rel` names the thing within an element, or its `resource`. On a plain link it is HTML's own. */
function relationOf(node: DomNode): string | undefined {
  const holder =
    'typeof' in node.attribs
      ? node.parentNode?.closest(({ attribs }) => 'rel' in attribs || 'typeof' in attribs)
      : undefined;
  const isHanging = holder && !('typeof' in holder.attribs) && holder.nodeName !== 'a';
  return (
    ('resource' in node.attribs || 'typeof' in node.attribs ? node.attribs.rel : undefined) ??
    (isHanging ? holder.attribs.rel : undefined)
  );
}

function fromMarkup(dom: Dom, { scope, type, property }: (typeof MARKUPS)[number]): Entity[] {
  const isScope = ({ attribs }: DomNode): boolean => scope in attribs || type in attribs;
  const nameOf = (node: DomNode): string | undefined =>
    node.attribs[property] || (scope === 'typeof' ? relationOf(node) : undefined);
  const entities = new Map(
    dom.nodes.filter(isScope).map((node): [DomNode, Entity] => {
      const types = (node.attribs[type] ?? '').trim().split(/\s+/).map(localName);
      const name = nameOf(node);
      return [node, { types, fields: { '@type': types }, node, under: name && localName(name) }];
    }),
  );
  // Microdata's `itemref` gives a thing the properties that stand elsewhere.
  const referred = new Map(
    [...entities].flatMap(([{ attribs }, entity]) => (attribs.itemref?.split(/\s+/) ?? []).map((id) => [id, entity])),
  );
  const ownerOf = (node: DomNode): Entity | undefined => {
    const box = node.closest((one) => (one !== node && isScope(one)) || referred.has(one.attribs.id as string));
    return box && ((box !== node && entities.get(box)) || referred.get(box.attribs.id as string));
  };
  const owners = new Map<Entity, Entity>();
  const isUnder = (one: Entity | undefined, other: Entity): boolean =>
    !!one && (one === other || isUnder(owners.get(one), other));
  for (const node of entities.size > 0 ? dom.nodes.filter(nameOf) : []) {
    const owner = ownerOf(node);
    const own = entities.get(node);
    if (own && !within(dom, node).some(nameOf)) own.fields.name = readText(dom, node);
    // Things that refer to one another would hold each other for ever.
    if (!owner || (own && isUnder(owner, own))) continue;
    if (own) owners.set(own, owner);
    addValue(owner.fields, nameOf(node) as string, own?.fields ?? valueOn(node));
  }
  return [...entities.values()];
}

export class Declared {
  readonly entities: Entity[];
  readonly #meta = new Map<string, string[]>();

  constructor(dom: Dom) {
    this.entities = [...fromJsonLd(dom), ...MARKUPS.flatMap((markup) => fromMarkup(dom, markup))];
    for (const { nodeName, attribs } of dom.nodes) {
      const name =
        nodeName === 'meta' &&
        attribs.content?.trim() &&
        (attribs.property ?? attribs.name ?? attribs.itemprop)?.toLowerCase();
      if (name) this.#meta.set(name, [...this.metas(name), fold(attribs.content as string).trim()]);
    }
  }

  metas(name: string): string[] {
    return this.#meta.get(name) ?? [];
  }

  /** The first of these that the page has. */
  meta(...names: string[]): string | undefined {
    return names.flatMap((name) => this.metas(name))[0];
  }
}

export const declaredIn = remembered((dom: Dom): Declared => new Declared(dom));

/** The values at a path of properties, through lists. */
export function valuesAt(value: Json | undefined, ...path: string[]): Json[] {
  const [name, ...rest] = path;
  if (Array.isArray(value)) return value.flatMap((member) => valuesAt(member, ...path));
  if (name === undefined) return value === undefined || value === null || value === '' ? [] : [value];
  return isObject(value) && Object.hasOwn(value, name) ? valuesAt(value[name], ...rest) : [];
}

/** Declared text may be HTML, and may have been escaped twice. */
export function plainText(text: string, tries = 2): string {
  const isMarkup = tries > 0 && /<\/?[a-z][^<>]*>|&#?\w+;/i.test(text);
  const { root } = isMarkup
    ? parseHtml(/<(?:p|br|li|div)\b/i.test(text) ? text : text.replaceAll('\n', '<br>'), '', true)
    : { root: undefined };
  return root
    ? plainText(readText(root.dom, root), tries - 1)
    : text
        .replace(/[^\S\n]+/g, ' ')
        .replace(/ ?\n\s*/g, '\n')
        .trim();
}

/** The values as text. A thing is known by its name. */
export function textsAt(value: Json | undefined, ...path: string[]): string[] {
  return valuesAt(value, ...path).flatMap((one) =>
    isScalar(one) ? plainText(asText(one)) || [] : textsAt(one, 'name').slice(0, 1),
  );
}
