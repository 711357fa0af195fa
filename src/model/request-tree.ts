import { type Branch, branchOf, literalsBranch, pairsBranch, segmentsBranch, urlBranch } from './codecs.ts';
import { asText, type Json, type JsonObject, numberFrom } from './json.ts';
import type { HttpRequest } from './observation.ts';

/**
 * A place in a request, through all its encodings: `query.page`, `path.2`, `header.range.#1`,
 * `body.requests.0.params.page`. A dot within a key is written `\.`.
 */
export type Address = string;

export interface Leaf {
  at: Address;
  value: Json;
}

/** A place where two requests differ. `within` holds the same for its parts, if it has any. */
export interface Difference {
  at: Address;
  before: Json | undefined;
  after: Json | undefined;
  within: Difference[];
}

const MAX_DEPTH = 24;

export function childOf(parent: Address, key: string): Address {
  const escaped = key.replace(/[.\\]/g, '\\$&');
  return parent ? `${parent}.${escaped}` : escaped;
}

export function siblingOf(at: Address, key: string): Address {
  return childOf(at.replace(/\.(?:[^.\\]|\\.)+$/, ''), key);
}

export function keysOf(at: Address): string[] {
  const keys = [...`${at}.`.matchAll(/((?:[^.\\]|\\.)*)\./gs)];
  return keys.map(([, key]) => (key as string).replace(/\\(.)/gs, '$1'));
}

/** The name that the site gave a place: its last key that is no mere index. */
export function labelOf(at: Address): string {
  return keysOf(at).findLast((key) => !/^(?:#?\d+|base64)$/.test(key)) ?? at;
}

export function isWithin(at: Address, ancestor: Address): boolean {
  return at === ancestor || at.startsWith(`${ancestor}.`);
}

/** The parts of a URL have known encodings; for anything else the value itself shows which it has. */
function open(value: Json, key: string, parent: Json | undefined): Branch | undefined {
  const inUrl = typeof value === 'string' && (typeof parent === 'string' || parent === undefined);
  if (inUrl && key === 'path' && value.includes('/')) return segmentsBranch(value);
  if (inUrl && key === 'query' && (parent === undefined || value === '' || parent.includes(`?${value}`))) {
    return pairsBranch(value);
  }
  return branchOf(value);
}

interface Node {
  key: string;
  value: Json;
  parent: Json | undefined;
  /** It is a body that says that it is a form, which an empty one cannot show. */
  isForm?: boolean;
}

function branchFor({ value, key, parent, isForm }: Node, wanted?: string): Branch | undefined {
  if (isForm) return pairsBranch(value as string);
  if (wanted && /^#\d+$/.test(wanted) && typeof value === 'string') return literalsBranch(value);
  return open(value, key, parent);
}

function rootsOf(request: HttpRequest): Node[] {
  const parts: Branch['parts'] = [...urlBranch(request.url).parts, ['header', request.headers]];
  if (request.body !== undefined) parts.push(['body', request.body]);
  const isForm = /urlencoded/.test(request.headers['content-type'] ?? '') && !/^\s*[[{]/.test(request.body ?? '');
  return parts.map(([key, value]) => ({ key, value, parent: undefined, isForm: isForm && key === 'body' }));
}

function childrenOf(node: Node, branch: Branch | undefined): Node[] {
  return branch?.parts.map(([key, value]) => ({ key, value, parent: node.value })) ?? [];
}

function leavesUnder(node: Node, at: Address, depth: number): Leaf[] {
  const branch = depth < MAX_DEPTH ? branchFor(node) : undefined;
  if (!branch) return depth === 0 && node.value === '' ? [] : [{ at, value: node.value }];
  return childrenOf(node, branch).flatMap((child) => leavesUnder(child, childOf(at, child.key), depth + 1));
}

export function leavesOf(request: HttpRequest): Leaf[] {
  return rootsOf(request).flatMap((root) => leavesUnder(root, root.key, 0));
}

export function valueAt(request: HttpRequest, at: Address): Json | undefined {
  const [first, ...rest] = keysOf(at);
  let node = rootsOf(request).find(({ key }) => key === first);
  for (const wanted of rest) {
    node = node && childrenOf(node, branchFor(node, wanted)).find(({ key }) => key === wanted);
  }
  return node?.value;
}

/** Servers mind the difference between 2 and "2", so a new value takes the type of the old. */
function likeOld(value: Json | undefined, old: Json | undefined): Json | undefined {
  if (typeof old === 'string' && value !== undefined && value !== null) return asText(value);
  return typeof old === 'number' && typeof value === 'string' ? (numberFrom(value) ?? value) : value;
}

function edited(node: Node, keys: string[], value: Json | undefined): Json | undefined {
  const [key, ...rest] = keys;
  if (key === undefined) return likeOld(value, node.value);
  const branch = branchFor(node, key) ?? (branchOf({}) as Branch);
  const child = childrenOf(node, branch).find((one) => one.key === key);
  if (!child && value === undefined) return node.value;
  return branch.with(key, edited(child ?? { key, value: null, parent: node.value }, rest, value));
}

/** The request with a value put in at a place, or (for undefined) taken out. */
export function withValue(request: HttpRequest, at: Address, value: Json | undefined): HttpRequest {
  const [first = '', ...rest] = keysOf(at);
  const root = rootsOf(request).find(({ key }) => key === first) ?? { key: first, value: '', parent: undefined };
  const result = edited(root, rest, value);
  if (first === 'body') return { ...request, body: result === undefined ? undefined : asText(result) };
  if (first !== 'header') return { ...request, url: urlBranch(request.url).with(first, result) as string };
  const headers = Object.entries(result as JsonObject).map(([name, item]) => [name, asText(item)]);
  return { ...request, headers: Object.fromEntries(headers) };
}

export function withValues(request: HttpRequest, values: Iterable<[Address, Json | undefined]>): HttpRequest {
  let result = request;
  for (const [at, value] of values) result = withValue(result, at, value);
  return result;
}

function partsToCompare(before: Node | undefined, after: Node | undefined): [Node[], Node[]] {
  const one = before && branchFor(before);
  const other = after && branchFor(after);
  if (one || other) return [before ? childrenOf(before, one) : [], after ? childrenOf(after, other) : []];
  if (typeof before?.value !== 'string' || typeof after?.value !== 'string') return [[], []];
  const first = literalsBranch(before.value);
  const second = literalsBranch(after.value);
  const sameFrame = first.frame.join('\0') === second.frame.join('\0') && first.frame.join('') !== '';
  return sameFrame ? [childrenOf(before, first), childrenOf(after, second)] : [[], []];
}

function compare(before: Node[], after: Node[], parent: Address, depth: number): Difference[] {
  const [olds, news] = [before, after].map((nodes) => new Map(nodes.map((node) => [node.key, node])));
  return [...new Set([...after, ...before].map(({ key }) => key))].flatMap((key) => {
    const old = olds?.get(key);
    const now = news?.get(key);
    if (old && now && asText(old.value) === asText(now.value)) return [];
    const at = childOf(parent, key);
    const [oldParts, newParts] = depth < MAX_DEPTH ? partsToCompare(old, now) : [[], []];
    const within = compare(oldParts, newParts, at, depth + 1);
    const onlySpelling = within.length === 0 && oldParts.length > 0;
    return onlySpelling ? [] : [{ at, before: old?.value, after: now?.value, within }];
  });
}

export function differences(before: HttpRequest, after: HttpRequest): Difference[] {
  return compare(rootsOf(before), rootsOf(after), '', 0);
}

/** The innermost of the differences. */
export function changedLeaves(changes: Difference[]): Difference[] {
  return changes.flatMap((change) => (change.within.length ? changedLeaves(change.within) : [change]));
}
