import { type ChildNode, type Element, hasChildren, isTag, isText } from 'domhandler';
import { type Json, objectFrom } from '../../model/json.ts';
import { DEEPEST_DATA, TooDeepError } from '../../model/limits.ts';
import { onDemand } from '../../model/on-demand.ts';
import { oneOrMany } from '../../model/path.ts';

const xmlParser = onDemand<typeof import('htmlparser2')>('htmlparser2');

function ownText(nodes: ChildNode[]): string {
  return nodes
    .map((node) => (isText(node) ? node.data : !isTag(node) && hasChildren(node) ? ownText(node.children) : ''))
    .join('');
}

function convert({ attribs, children }: Pick<Element, 'attribs' | 'children'>, depth: number): Json {
  if (depth > DEEPEST_DATA) throw new TooDeepError('XML', DEEPEST_DATA);
  const byName = new Map<string, Json[]>();
  for (const child of children.filter(isTag)) {
    const values = byName.get(child.name) ?? [];
    values.push(convert(child, depth + 1));
    byName.set(child.name, values);
  }
  const entries = [
    ...Object.entries(attribs)
      .filter(([name]) => !name.startsWith('xmlns'))
      .map(([name, value]): [string, Json] => [`@${name}`, value]),
    ...[...byName].map(([name, values]): [string, Json] => [name, oneOrMany(values)]),
  ];
  const text = ownText(children).trim();
  return entries.length === 0 ? text : objectFrom(text ? [...entries, ['#text', text]] : entries);
}

/** Puts in the short, plain entities that a document declares itself. They do not nest, so they cannot blow it up. */
export function withEntities(xml: string): string {
  const entities = new Map(
    [...xml.slice(0, 65_536).matchAll(/<!ENTITY\s+(\w+)\s+(["'])([^<]{0,200}?)\2\s*>/g)].map(([, name, , text]) => [
      name,
      text,
    ]),
  );
  if (entities.size === 0) return xml;
  return xml
    .replace(/<!DOCTYPE[^[>]*\[.*?\]\s*>/s, '')
    .replace(/<!\[CDATA\[.*?\]\]>|&(\w+);/gs, (whole, name?: string) => entities.get(name) ?? whole);
}

export function looksLikeXml(text: string, contentType: string): boolean {
  const isDeclared = /[/+]xml\b/.test(contentType) || /^\s*<\?xml/.test(text);
  return isDeclared && /^\s*</.test(text) && !/<html\b/i.test(text.slice(0, 1000));
}

/** XML as data: attributes are `@name`, repeated elements are arrays, and every value stays text. */
export function decodeXml(text: string): Json | undefined {
  const { children } = xmlParser().parseDocument(withEntities(text), { xmlMode: true });
  const root = children.find(isTag);
  // The parser forgives a document that was cut short, and that would lose records.
  const isWhole = root && (text.includes(`</${root.name}`) || root.children.length === 0);
  return isWhole ? convert({ attribs: {}, children: [root] }, 0) : undefined;
}
