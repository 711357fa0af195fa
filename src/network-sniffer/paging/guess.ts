import { type Fact, factsOf, hintOfMore, isUsualCap, onwardFacts } from '../../extract/formats/envelope.ts';
import { asInteger, asText } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';
import { getRequest } from '../../model/observation.ts';
import {
  type Address,
  changedLeaves,
  childOf,
  differences,
  type Leaf,
  labelOf,
  leavesOf,
  valueAt,
} from '../../model/request-tree.ts';
import { CURSOR_NAME, OFFSET_NAME, PAGE_NAME, SIZE_NAME } from '../../model/words/position-names.ts';
import type { Copy, Counter } from '../../recipe/schema.ts';
import type { Hypothesis, Sample } from './explain.ts';

const MOST_GUESSES = 7;
const OFFSET_GUESSES = ['page', 'offset', 'skip', 'start', '$offset', '$skip'];

function nameAt(at: Address): string {
  return wordsOf(labelOf(at));
}

function by(...set: (Counter | Copy)[]): Hypothesis {
  return { set, fresh: [], unexplained: [] };
}

function lastKey(reference: string): string {
  return /([\w-]+)\W*$/.exec(reference)?.[1] ?? '';
}

export function factsOfSample({ payload, spec }: Sample): Fact[] {
  return factsOf(payload, spec);
}

/** Where a request says how many records it wants. */
export function sizeLeaves({ request }: Sample): Leaf[] {
  return leavesOf(request).filter(
    ({ at, value }) => !at.startsWith('path') && SIZE_NAME.test(nameAt(at)) && (asInteger(value) ?? 0) > 1,
  );
}

/** Where a parameter that the request lacks would go. */
function newPlace({ request }: Sample, name: string): Address {
  if (valueAt(request, 'body.variables') !== undefined) return childOf('body.variables', name);
  return childOf(request.body === undefined ? 'query' : 'body', name);
}

function fromLinks(sample: Sample, facts: Fact[]): Hypothesis[] {
  const here = new URL(sample.request.url);
  const onward = new Set(onwardFacts(facts));
  return facts.flatMap((fact) => {
    const text = asText(fact.value);
    if (!/^(?:https?:\/\/|[/?])|^[\w./-]+\?\w/.test(text) || !URL.canParse(text, here)) return [];
    const there = new URL(text, here);
    const isSamePath = there.pathname === here.pathname;
    // A link that states its relation is what it says, such as this page in another format.
    const statesRelation = /\[\?@[^\]]*\brel/.test(fact.reference);
    if (!onward.has(fact) && (!isSamePath || statesRelation || /prev|self|first|last|current/.test(fact.name)))
      return [];
    const changes = changedLeaves(differences(getRequest(here.href), getRequest(there.href)));
    const given = changes.filter(({ after }) => after !== undefined);
    if (given.length === 0) return [];
    const whole = { ...by(), next: fact.reference };
    // A link that drops our filters, or names a host behind the proxy, is used for its new parameters only.
    const parts = by(...given.map(({ at }) => ({ at, from: fact.reference, part: at })));
    const isFaithful = given.length === changes.length && there.origin === here.origin;
    return isFaithful || !isSamePath ? [whole] : [parts, whole];
  });
}

function fromCursors(sample: Sample, facts: Fact[]): Hypothesis[] {
  const present = leavesOf(sample.request).filter(
    ({ at }) => CURSOR_NAME.test(nameAt(at)) && !/since|before/.test(nameAt(at)),
  );
  const declared = /after:\s*\$(\w+)/.exec(asText(valueAt(sample.request, 'body.query') ?? ''))?.[1];
  return onwardFacts(facts)
    .filter(({ value }) => !/^(?:https?:\/\/|[/?])/.test(asText(value)))
    .slice(0, 2)
    .flatMap(({ reference }) => {
      const key = lastKey(reference);
      const stem = key.replace(/^(?:x-)?(?:next|end)[_-]?(.)/i, (_, first: string) => first.toLowerCase());
      const names = declared ? [declared] : [stem, key, `_${key}`, 'cursor', 'after'];
      const places = [...present.map(({ at }) => at), ...names.map((name) => newPlace(sample, name))];
      return [...new Set(places)].map((at) => by({ at, from: reference }));
    });
}

function counterAt(at: Address, start: number, sample: Sample): Hypothesis[] {
  if (PAGE_NAME.test(nameAt(at))) return [by({ at, start, step: 1 })];
  const sizes = [sample.records.length, ...sizeLeaves(sample).map(({ value }) => asInteger(value) as number)];
  // `from=2020` is a year.
  if (!OFFSET_NAME.test(nameAt(at)) || !(start <= 1 || sizes.some((size) => start % size <= 1))) return [];
  const end = leavesOf(sample.request).find(
    (leaf) => /^(?:end|to|stop|end (?:index|row))$/.test(nameAt(leaf.at)) && (asInteger(leaf.value) ?? 0) > start,
  );
  const partner: Counter[] = end ? [{ at: end.at, start: asInteger(end.value) as number, step: 'records' }] : [];
  return [by({ at, start, step: 'records' }, ...partner)];
}

/** What one page suggests about the next, where there is no pager to press. `boldly` tries common names on no hint. */
export function guess(sample: Sample, boldly: boolean): Hypothesis[] {
  const facts = factsOfSample(sample);
  const count = sample.records.length;
  const present = leavesOf(sample.request).flatMap(({ at, value }) => {
    const start = asInteger(value);
    return start === undefined ? [] : counterAt(at, start, sample);
  });
  const echoed = facts.flatMap(({ reference, value }) => {
    const start = asInteger(value);
    const name = lastKey(reference).replace(/^current_?page$/i, 'page');
    return start === undefined || !reference.startsWith('$') ? [] : counterAt(newPlace(sample, name), start, sample);
  });
  const filledLimit = sizeLeaves(sample).find(({ value }) => asInteger(value) === count);
  const isHinted = hintOfMore(facts, count) !== undefined || filledLimit !== undefined;
  const names = isUsualCap(count)
    ? OFFSET_GUESSES
    : isHinted || (boldly && count % 50 === 0)
      ? OFFSET_GUESSES.slice(0, 4)
      : boldly && count % 5 === 0
        ? ['page']
        : [];
  const common = names.flatMap((name) => counterAt(newPlace(sample, name), name === 'page' ? 1 : 0, sample));
  const all = [...fromLinks(sample, facts), ...present, ...fromCursors(sample, facts), ...echoed, ...common];
  const distinct = [...new Map(all.map((one) => [JSON.stringify(one), one])).values()].slice(0, MOST_GUESSES);
  return filledLimit
    ? [...distinct, { ...by({ at: filledLimit.at, start: count, step: count * 4 }), cumulative: true }]
    : distinct;
}
