import type { JsonObject } from '../../model/json.ts';
import { asInteger, asText, isObject, isScalar, type Json, type Scalar } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';
import {
  containerOf,
  formatPath,
  isListOfOne,
  membersOf,
  type Path,
  type PathStep,
  selectOne,
  takes,
  tryParsePath,
} from '../../model/path.ts';
import {
  CUT_SHORT_NAME,
  LAST_NAME,
  MORE_NAME,
  NOT_A_TOTAL,
  PAGES_NAME,
  TOTAL_NAME,
} from '../../model/words/field-names.ts';
import { CURSOR_NAME } from '../../model/words/position-names.ts';
import type { RecordsSpec } from '../spec.ts';
import type { Payload } from './payload.ts';
import { isBlank, linkHeader, type Reference } from './reference.ts';

/** A value that a response gives beside its records. */
export interface Fact {
  reference: Reference;
  /** Its key, as words. */
  name: string;
  value: Scalar;
  /** How many steps its path shares with that of the records. */
  closeness: number;
}

const MAX_FACTS = 500;
const MAX_DETOUR = 4;
const RELATION = /^@?rel(?:ation)?$/;
const ORDINARY_HEADER =
  /^(?:content-(?!range)|access-control|date|age|expires|etag|last-modified|set-cookie|server|vary|cache|connection|keep-alive|transfer|x-(?:rate|runtime|request|cache|response|powered|xss)|ratelimit|cf-|retry|link$)/;

function holdsAList(value: Json): boolean {
  return membersOf(value).some(
    ([key, member]) => Array.isArray(member) && member.some(isObject) && !/link|error/i.test(`${key}`),
  );
}

const isOtherList = (value: Json): boolean =>
  holdsAList(value) || (Array.isArray(value) && value.length > 6 && stepsTo(0, value[0] as Json)[0] === 0);

/** A key such as `value` or `href` says little without the one above it. */
function nameOfPlace(path: Path): string {
  const keys = path.flatMap((step) => (typeof step === 'object' ? step.equals : typeof step === 'string' ? step : []));
  return wordsOf(keys.slice(/^@?(?:value|href|url|uri|id|token)$/.test(keys.at(-1) ?? '') ? -2 : -1).join(' '));
}

/** Links come and go from page to page, so one is known by its relation and not by its place. */
function stepsTo(key: string | number, member: Json): PathStep[] {
  const [field, equals] = (isObject(member) && Object.entries(member).find(([name]) => RELATION.test(name))) || [];
  if (!field || typeof equals !== 'string' || !/^[\w .:-]+$/.test(equals)) return [key];
  return typeof key === 'number' ? [{ field, equals }] : isListOfOne(member) ? [key, { field, equals }] : [key];
}

/** Everything that a response says outside its records, apart from what belongs to other lists in it. */
export function factsOf(payload: Payload, spec: RecordsSpec): Fact[] {
  const recordsPath = tryParsePath(spec.path);
  const facts: Fact[] = [];
  const container = containerOf(recordsPath ?? []);
  const visit = (value: Json, path: Path, closeness: number): void => {
    const isOnTheWay = closeness === path.length;
    if (facts.length >= MAX_FACTS || (isOnTheWay && path.length === container.length)) return;
    if (!isOnTheWay && isScalar(value) && !RELATION.test(String(path.at(-1))))
      facts.push({ reference: formatPath(path), name: nameOfPlace(path), value, closeness });
    if (!isOnTheWay && (isOtherList(value) || path.length - closeness > MAX_DETOUR)) return;
    for (const [key, member] of membersOf(value)) {
      if (isOnTheWay && takes(container[path.length], key, member))
        visit(member, [...path, container[path.length] as PathStep], closeness + 1);
      else visit(member, [...path, ...stepsTo(key, member)], closeness);
    }
  };
  if (recordsPath && payload.json !== undefined) visit(payload.json, [], 0);
  for (const edge of spec.having === undefined ? [] : [0, -1]) {
    const note = selectOne(payload.json, [...container, edge]);
    if (isObject(note) && !(`${spec.having}` in note)) visit(note, [...container, edge], container.length);
  }
  const { headers } = payload.response;
  for (const [name, value] of Object.entries(headers)) {
    if (!ORDINARY_HEADER.test(name))
      facts.push({ reference: `header:${name}`, name: wordsOf(name), value, closeness: 0 });
  }
  const next = linkHeader(headers.link, 'next');
  if (next) facts.push({ reference: 'link:next', name: 'next', value: next, closeness: container.length });
  return facts.sort((a, b) => b.closeness - a.closeness);
}

/** The count that a value gives: `233`, `"233"`, or the end of `items 0-19/233`. */
export function asCount(value: Json | undefined): number | undefined {
  const count = asInteger(typeof value === 'string' ? value.replace(/^[^/]*[\d*]\//, '') : value);
  return count !== undefined && count >= 0 ? count : undefined;
}

/** The facts that are named like the size of the whole list, likeliest first. */
export function totalFacts(facts: Fact[]): Fact[] {
  const rank = ({ name }: Fact): number =>
    /filtered|display/.test(name) ? 0 : /^(?:item )?count$|results$/.test(name) ? 2 : 1;
  const isRange = ({ reference, value }: Fact): boolean =>
    /^header:.* (?:\w+ )?\d+-\d+\/\d+$/.test(`${reference} ${value}`);
  const isOtherThing = ({ reference }: Fact): boolean =>
    /shards|facet|aggregation|cart|user|viewer|stats?\b/i.test(reference);
  return facts
    .filter(
      (fact) => isRange(fact) || (TOTAL_NAME.test(fact.name) && !NOT_A_TOTAL.test(fact.name) && !isOtherThing(fact)),
    )
    .filter(({ value }) => asCount(value) !== undefined)
    .sort((a, b) => rank(a) - rank(b));
}

export function pageCountFact(facts: Fact[]): Fact | undefined {
  return facts.find(({ name, value }) => PAGES_NAME.test(name) && asCount(value) !== undefined);
}

export function asFlag(value: Json | undefined): boolean | undefined {
  const text = value === undefined ? '' : asText(value).toLowerCase();
  return text === 'true' || text === '1' ? true : text === 'false' || text === '0' ? false : undefined;
}

/** The flag that says whether more follows, and the value by which it says so. */
export function moreFact(facts: Fact[]): { fact: Fact; meaningMore: boolean } | undefined {
  const flags = facts.filter(
    ({ name, value }) =>
      asFlag(value) !== undefined && (/^(?:true|false)$/i.test(asText(value)) || /^(?:x )?(?:has|is) /.test(name)),
  );
  const last = flags.find(({ name }) => LAST_NAME.test(name));
  const more = flags.find(({ name }) => MORE_NAME.test(name));
  return more ? { fact: more, meaningMore: true } : last && { fact: last, meaningMore: false };
}

/** Cursors and next links, by their names. */
export function onwardFacts(facts: Fact[]): Fact[] {
  return facts.filter(
    ({ name, value }) =>
      CURSOR_NAME.test(name) &&
      !/prev|before|start|since|current|update|refresh|reset|poll|sync|event|noon/.test(name) &&
      typeof value !== 'boolean' &&
      !isBlank(value) &&
      value !== 0,
  );
}

/** The counts at which servers cut an answer short when the request names no limit. */
export const isUsualCap = (count: number): boolean => [1000, 2000, 5000, 10_000].includes(count);

/** What in a response suggests that it is not the whole list; undefined if nothing does. */
export function hintOfMore(facts: Fact[], count: number): string | undefined {
  const flag = moreFact(facts);
  if (flag)
    return asFlag(flag.fact.value) === flag.meaningMore ? `${flag.fact.reference} says that more follows` : undefined;
  const [total] = totalFacts(facts).filter(({ value }) => (asCount(value) as number) >= count);
  if (total && (asCount(total.value) as number) > count) return `${total.reference} is ${total.value}`;
  const pages = pageCountFact(facts);
  if (pages && (asCount(pages.value) as number) > 1) return `${pages.reference} is ${pages.value}`;
  const [onward] = total || pages ? [] : onwardFacts(facts);
  return onward && `${onward.reference} points onward`;
}

/** The flag by which a search says that it gave up before it had everything. */
export function cutShortFlagIn(json: JsonObject): string | undefined {
  return Object.keys(json).find((key) => json[key] === true && CUT_SHORT_NAME.test(wordsOf(key)));
}

/** The error that a response reports in spite of its status. */
export function complaintIn(json: Json | undefined): string | undefined {
  if (!isObject(json)) return undefined;
  // XML wraps everything in one root.
  const [root, ...others] = Object.values(json);
  const inner = others.length === 0 && isListOfOne(root) ? complaintIn(root) : undefined;
  if (inner) return inner;
  const isSet = (value: Json): boolean =>
    isScalar(value) ? !isBlank(value) && asText(value) !== '0' : membersOf(value).length > 0;
  const found = Object.entries(json).find(
    ([key, value]) =>
      (/^(?:errors?|exception|fault|err)$/i.test(key) && isSet(value)) ||
      (/^(?:ok|success)$/i.test(key) && value === false) ||
      key === cutShortFlagIn(json) ||
      (/^status$/i.test(key) && /^(?:error|fail(?:ed|ure)?|[45]\d\d)$/i.test(asText(value))),
  );
  return found && `${found[0]}: ${asText(found[1]).slice(0, 120)}`;
}
