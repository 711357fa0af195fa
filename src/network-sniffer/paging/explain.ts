import { unescape as unescapeQuery } from 'node:querystring';
import { isDeepStrictEqual } from 'node:util';
import { ELEMENT } from '../../extract/formats/dom.ts';
import { factsOf } from '../../extract/formats/envelope.ts';
import type { Payload } from '../../extract/formats/payload.ts';
import { isBlank, readReference } from '../../extract/formats/reference.ts';
import { tagOf } from '../../extract/lists/list-xpath.ts';
import type { Reading } from '../../extract/records.ts';
import type { RecordsSpec } from '../../extract/spec.ts';
import { startsWith } from '../../model/identity.ts';
import { asInteger, asText, isScalar, type Json } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';
import { getRequest, type HttpRequest } from '../../model/observation.ts';
import { containerOf, formatPath, membersOf, type Path, selectOne, tryParsePath } from '../../model/path.ts';
import { changedLeaves, type Difference, differences, labelOf, leavesOf } from '../../model/request-tree.ts';
import { leadsTo } from '../../model/urls.ts';
import { CURSOR_NAME } from '../../model/words/position-names.ts';
import type { Copy, Counter, Fresh } from '../../recipe/schema.ts';
import { clockOf, clocksIn } from './clocks.ts';

/** One page of a list: the request for it, and what came back. */
export interface Sample extends Reading {
  request: HttpRequest;
  payload: Payload;
  spec: RecordsSpec;
}

/** One account of how a request for a page becomes the request for the next. */
export interface Hypothesis {
  set: (Counter | Copy)[];
  next?: string;
  fresh: Fresh[];
  cumulative?: boolean;
  /** Changes that nothing accounts for. */
  unexplained: Difference[];
}

/** A value in a response that the next request could have copied. */
export interface Origin {
  rule: Omit<Copy, 'at'>;
  text: string;
  isOnward: boolean;
  inLastRecord: boolean;
}

function lastRecordOrigins({ payload, spec }: Sample): Origin[] {
  const origins: Origin[] = [];
  const visit = (value: Json, path: Path): void => {
    origins.push({
      rule: { from: formatPath(path) },
      text: asText(value),
      isOnward: path.at(-1) === 'cursor',
      inLastRecord: true,
    });
    if (path.length < 12 && !isScalar(value))
      for (const [key, member] of membersOf(value).slice(0, 60)) visit(member, [...path, key]);
  };
  const list = spec.xpath ? undefined : tryParsePath(spec.path);
  const path = list && [...containerOf(list), -1];
  const last = path && selectOne(payload.json, path);
  if (path && last !== undefined) visit(last, path);
  // Ids and dates are likelier keys than a price that happens to match.
  const isKeyLike = ({ rule }: Origin): number =>
    Number(/id|cursor|sort|date|time|at\b/i.test(rule.from.split('[-1]')[1] ?? ''));
  return origins.sort((a, b) => isKeyLike(b) - isKeyLike(a));
}

/** Attributes from the last record of an HTML page onwards. */
function markupOrigins({ dom, items, spec }: Sample): Origin[] {
  const last = items?.at(-1);
  if (!dom || !last) return [];
  return dom.nodes.slice(last.order, last.end + 200).flatMap((node) =>
    Object.entries(node.nodeType === ELEMENT ? node.attribs : {})
      .filter(([name]) => /^(?:data-|hx-get$|href$|value$|id$|src$)/.test(name))
      .map(([name, text]) => {
        const inLastRecord = last.contains(node);
        const scope = inLastRecord
          ? `(${spec.xpath})[last()]/descendant-or-self::`
          : `(${spec.xpath})[last()]/following::`;
        return { rule: { from: `xpath:${scope}${tagOf(node)}/@${name}` }, text, isOnward: !inLastRecord, inLastRecord };
      }),
  );
}

export function originsIn(sample: Sample): Origin[] {
  const facts = factsOf(sample.payload, sample.spec).map(({ reference, name, value }) => ({
    rule: { from: reference },
    text: asText(value),
    isOnward: CURSOR_NAME.test(name) && !/prev|start/.test(name),
    inLastRecord: false,
  }));
  const wholes = [
    ...facts.sort((a, b) => Number(b.isOnward) - Number(a.isOnward)),
    ...markupOrigins(sample),
    ...lastRecordOrigins(sample),
  ];
  // A page may take only the cursor out of a next link.
  const parts = wholes
    .filter(({ text, inLastRecord }) => !inLastRecord && /[?=/]/.test(text))
    .flatMap((whole) =>
      leavesOf({ ...getRequest('/'), body: whole.text })
        .filter(({ at }) => at.startsWith('body.'))
        .map(({ at, value }) => ({ ...whole, rule: { ...whole.rule, part: at.slice(5) }, text: asText(value) })),
    );
  // A cursor that comes percent-encoded is put into the address as it is.
  const decoded = wholes
    .filter(({ text }) => /%[\da-f]{2}/i.test(text))
    .map((whole) => ({ ...whole, rule: { ...whole.rule, decode: true }, text: unescapeQuery(whole.text) }));
  return [...wholes, ...parts, ...decoded];
}

/** What a first request means by leaving out a counter that the second sets: page 0 or 1, or row 0 or 1. */
function impliedStart(second: number, count: number): number {
  if (second <= 2 && second !== count) return second - 1;
  return second === count + 1 ? 1 : 0;
}

/** The steps that a counter can take from one page to the next, given what the first held. */
function counterFor({ at, before, after }: Difference, first: Sample, cumulative: boolean): Counter | undefined {
  const to = asInteger(after);
  if (to === undefined) return undefined;
  const count = first.records.length;
  const isAbsent = before === undefined || before === null || before === '';
  const from = isAbsent ? impliedStart(to, count) : asInteger(before);
  if (from === undefined || to <= from) return undefined;
  const step = to - from;
  if (cumulative || (step === 1 && count > 1)) return { at, start: from, step };
  const isAskedSize = leavesOf(first.request).some(({ value }) => asInteger(value) === step);
  if (step === count) return { at, start: from, step: count === 1 ? 1 : 'records' };
  // More records than the step: some are extras, such as advertisements.
  if (step < count && (isAskedSize || step >= count * 0.7)) return { at, start: from, step };
  return step > count && (isAskedSize || step <= count * 1.3) ? { at, start: from, step: 'records' } : undefined;
}

/** What one change is put down to. */
type Account = Partial<Pick<Hypothesis, 'set' | 'fresh' | 'unexplained'>>;

class Explainer {
  readonly #first: Sample;
  readonly #second: Sample;
  readonly #origins: Origin[];
  readonly #cumulative: boolean;

  constructor(first: Sample, second: Sample) {
    this.#first = first;
    this.#second = second;
    this.#origins = originsIn(first);
    this.#cumulative = second.records.length > first.records.length && startsWith(second.records, first.records);
  }

  hypotheses(): Hypothesis[] {
    const changes = differences(this.#first.request, this.#second.request);
    const found = this.#combine(changes.flatMap((change) => this.#accounts(change)));
    const base = this.#first.payload.response.url;
    const leadsThere = ({ text, rule }: Origin): boolean =>
      !rule.part && /[/?]/.test(text) && leadsTo(text, base, this.#second.request.url);
    const link = this.#origins.find(leadsThere);
    const outsideUrl = changes.filter(({ at }) => at === 'header' || at === 'body');
    // Where the address stays the same, a link to it is only the response's own.
    if (!link || outsideUrl.length === changes.length) return found;
    const [rest = { set: [], fresh: [], unexplained: [] }] = this.#combine(
      outsideUrl.flatMap((change) => this.#accounts(change)),
    );
    return [{ ...rest, next: link.rule.from }, ...found];
  }

  /** The likeliest account of every change, then those that differ from it in one. */
  #combine(choices: Account[][]): Hypothesis[] {
    const likeliest = choices.map(([best]) => best as Account);
    const variants = choices.flatMap((accounts, index) =>
      accounts.slice(1).map((account) => likeliest.with(index, account)),
    );
    return [likeliest, ...variants].map((accounts) => {
      const set = accounts.flatMap((account) => account.set ?? []);
      const counts = set.some((rule) => 'step' in rule);
      return {
        set: set.map((rule) => ('from' in rule && this.#isSticky(rule, counts) ? { ...rule, keep: true } : rule)),
        fresh: accounts.flatMap((account) => account.fresh ?? []),
        unexplained: accounts.flatMap((account) => account.unexplained ?? []),
        ...(this.#cumulative && { cumulative: true }),
      };
    });
  }

  /** A search id that is handed out once is carried along, and its absence is no end mark. */
  #isSticky({ from }: Copy, besideCounter: boolean): boolean {
    const origin = this.#origins.find(({ rule }) => rule.from === from) as Origin;
    const isGone = isBlank(readReference(from, this.#second.payload, this.#second.dom));
    return !this.#moves(from) || (isGone && besideCounter && !origin.isOnward && !origin.inLastRecord);
  }

  #moves(from: string): boolean {
    const [one, other] = [this.#first, this.#second].map(({ payload, dom }) =>
      asText(readReference(from, payload, dom) ?? null),
    );
    return one !== other;
  }

  /** For each part of a change that needs explaining, its possible accounts, likeliest first. */
  #accounts(change: Difference): Account[][] {
    const { at, before, after, within } = change;
    const text = after === undefined ? undefined : asText(after);
    const isNumber = /^-?\d+$/.test(text ?? '');
    const copies = this.#origins.filter(
      (origin) =>
        origin.text === text && text !== '' && at.includes('.') && (!isNumber || this.#moves(origin.rule.from)),
    );
    const clock = clockOf(after);
    const [earlier, later] = [this.#first, this.#second].map(({ request }) =>
      clocksIn(request, '').find((rule) => rule.at === at),
    );
    // The same rule gives both values, so nothing but the time has changed.
    const isWindow = later !== undefined && later.now !== 'date' && isDeepStrictEqual(earlier, later);
    if (copies.length === 0 && within.length > 0 && !isWindow) return within.flatMap((inner) => this.#accounts(inner));
    const asCopy = ({ rule }: Origin): Account => ({ set: [{ at, ...rule }] });
    const counter = counterFor(change, this.#first, this.#cumulative);
    const namesAKey = /\bid\b|last|max|min/.test(wordsOf(labelOf(at))) || CURSOR_NAME.test(wordsOf(labelOf(at)));
    // Where ids run 1, 2, 3, an offset looks like a key. Taken for an offset, a key repeats records; the reverse skips some.
    const beatsCounter = (origin: Origin): boolean =>
      origin.inLastRecord ? namesAKey : origin.isOnward && !origin.rule.part;
    const neighbours = isNumber && copies.length === 0 ? this.#offByOne(text as string) : [];
    const isRandom =
      typeof before === typeof after &&
      /^(?:[\w+/=-]{8,}|0\.\d{6,})$/.test(text ?? '') &&
      Math.abs(asText(before ?? '').length - (text ?? '').length) <= 3;
    const accounts: Account[] = [
      ...copies.filter(beatsCounter).slice(0, 1).map(asCopy),
      ...neighbours.filter(() => namesAKey).map(asCopy),
      ...(counter && !clock && !isWindow ? [{ set: [counter] }] : []),
      ...copies
        .filter((origin) => !beatsCounter(origin))
        .slice(0, 2)
        .map(asCopy),
      ...neighbours.filter(() => !namesAKey).map(asCopy),
    ];
    if (accounts.length) return [accounts];
    if (clock) return [[{ fresh: [{ at, ...clock }] }]];
    // The start of a window moves with the clock, and the draft gives it its rule.
    if (isWindow) return [[{}]];
    return [
      [...(isRandom ? [{ fresh: [{ at, random: true as const }] }] : []), { unexplained: changedLeaves([change]) }],
    ];
  }

  /** `max_id` is often the last record's id less one. */
  #offByOne(digits: string): Origin[] {
    return [1, -1].flatMap((plus) => {
      const origin = this.#origins.find(
        ({ text, inLastRecord }) => inLastRecord && text === String(BigInt(digits) - BigInt(plus)),
      );
      return origin && digits.length > 1 ? [{ ...origin, rule: { ...origin.rule, plus } }] : [];
    });
  }
}

/** The ways in which the second page's request could have been made from the first page, likeliest first. */
export function explain(first: Sample, second: Sample): Hypothesis[] {
  const pages = ({ set, next }: Hypothesis): boolean => next !== undefined || set.some((rule) => !('keep' in rule));
  // A number for each record is its id, and those only happen to be in a run.
  const countsIds = ({ set }: Hypothesis): boolean =>
    set.filter((rule) => 'step' in rule).length > 1 && set.length >= Math.max(3, first.records.length);
  return new Explainer(first, second).hypotheses().filter((one) => pages(one) && !countsIds(one));
}
