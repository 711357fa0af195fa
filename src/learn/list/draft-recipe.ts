import type { Reading } from '../../extract/records.ts';
import type { RecordsSpec } from '../../extract/spec.ts';
import { markupSelectorOf } from '../../extract/spec.ts';
import { isCounter, randomLike } from '../../harvest/position.ts';
import { literalsBranch } from '../../model/codecs.ts';
import { inferKey } from '../../model/identity.ts';
import { asInteger } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';
import type { HttpRequest } from '../../model/observation.ts';
import {
  type Address,
  changedLeaves,
  childOf,
  differences,
  isWithin,
  type Leaf,
  labelOf,
  leavesOf,
  siblingOf,
  valueAt,
  withValues,
} from '../../model/request-tree.ts';
import type { Step } from '../../model/step.ts';
import { SIZE_NAME } from '../../model/words/position-names.ts';
import { type Secret, withoutSecrets } from '../../network-sniffer/credentials/credential-plan.ts';
import { clocksIn } from '../../network-sniffer/paging/clocks.ts';
import type { Hypothesis, Sample } from '../../network-sniffer/paging/explain.ts';
import { factsOfSample } from '../../network-sniffer/paging/guess.ts';
import { shopifySizeName } from '../../network-sniffer/platforms/shopify.ts';
import { FORMAT_VERSION, type Recipe } from '../../recipe/schema.ts';

export const UNPAGED: Hypothesis = { set: [], fresh: [], unexplained: [] };

export function placesSetBy({ set, fresh }: Hypothesis): Address[] {
  return [...set, ...fresh].map(({ at }) => at);
}

/** The field that tells a list's records apart. Markup has none that can be trusted. */
export function keyOfList(spec: RecordsSpec, pages: Pick<Reading, 'records'>[]): string | undefined {
  if (markupSelectorOf(spec) !== undefined) return undefined;
  return inferKey(
    pages.flatMap(({ records }) => records),
    { isStrict: true },
  )?.[0];
}

/** Whether the rules can turn the first request into the second, or the first needs a form of its own. */
function hasOneForm(first: HttpRequest, second: HttpRequest, hypothesis: Hypothesis, secrets: Secret[]): boolean {
  if (hypothesis.next) return true;
  const places = placesSetBy(hypothesis);
  const typedLikeSecond = hypothesis.set.every(({ at, ...rule }) => {
    const needsText =
      at.startsWith('body') &&
      /^\s*[[{]/.test(second.body ?? '') &&
      'step' in rule &&
      typeof valueAt(second, at) === 'string';
    return !needsText || typeof valueAt(first, at) === 'string';
  });
  const made = withValues(
    first,
    places.map((at) => [at, valueAt(second, at)]),
  );
  const left = changedLeaves(differences(made, second)).filter(
    ({ at }) => !secrets.some((secret) => isWithin(at, secret.at)),
  );
  return typedLikeSecond && left.length === 0;
}

/** The place in a request that sets the page size: a number equal to it, or the end of a range. */
function sizePlace(request: HttpRequest, { set, cumulative }: Hypothesis, size: number): Address | undefined {
  if (cumulative) return undefined;
  const [from, to] = set
    .filter(isCounter)
    .filter(({ step }) => step === 'records')
    .sort((a, b) => a.start - b.start);
  if (from && to && Math.abs(to.start - from.start - size) <= 1) return to.at;
  const besideCursor = set.flatMap(({ at }): Leaf[] => {
    const parent = /^(.*)\.#\d+$/.exec(at)?.[1];
    const text = parent && valueAt(request, parent);
    return typeof text === 'string'
      ? literalsBranch(text).parts.map(([key, value]) => ({ at: childOf(parent as Address, key), value }))
      : [];
  });
  const equal = [...leavesOf(request), ...besideCursor].filter(
    ({ at, value }) => asInteger(value) === size && !set.some((rule) => rule.at === at),
  );
  return (equal.find(({ at }) => SIZE_NAME.test(wordsOf(labelOf(at)))) ?? equal[0])?.at;
}

/** Where the size would go that the request leaves to the server: under the name by which the answer reports it. */
function impliedSizePlace(sample: Sample, { set, cumulative }: Hypothesis, size: number): Address | undefined {
  const echo = factsOfSample(sample).find(
    ({ name, value, reference }) => /size|limit|per page/.test(name) && value === size && reference.startsWith('$'),
  );
  const name = echo ? /\w+$/.exec(echo.reference)?.[0] : shopifySizeName(sample.request.url);
  const paged = set.find(({ at }) => /^(?:query|body)\./.test(at))?.at;
  return name && paged && !cumulative ? siblingOf(paged, name) : undefined;
}

/** The recipe that a hypothesis amounts to, with the first sample as its first page. */
export function draftRecipe(
  page: string,
  source: Recipe['source'],
  samples: Sample[],
  hypothesis: Hypothesis,
  secrets: Secret[],
  steps: Step[] = [],
): Recipe {
  const [first, second] = samples as [Sample, ...Sample[]];
  const isUniform = !second || hasOneForm(first.request, second.request, hypothesis, secrets);
  const model = isUniform ? first.request : (second as Sample).request;
  const clocks = clocksIn(first.request, page + JSON.stringify(steps)).filter(
    (clock) => ![...hypothesis.fresh, ...('ago' in clock ? hypothesis.set : [])].some(({ at }) => at === clock.at),
  );
  const fresh = [...hypothesis.fresh, ...clocks];
  const scrubbed = (request: HttpRequest): HttpRequest => {
    const nonces = fresh.filter((rule) => 'random' in rule && typeof valueAt(request, rule.at) === 'string');
    const held = secrets.filter(({ at }) => valueAt(request, at) !== undefined);
    return withValues(
      withoutSecrets(request, held),
      nonces.map(({ at }) => [at, randomLike(`${valueAt(request, at)}`)]),
    );
  };
  const { set, next, cumulative } = hypothesis;
  const size = (isUniform || !second?.records.length ? first : second).records.length;
  const sizeAt =
    isUniform && size > 0
      ? (sizePlace(model, hypothesis, size) ?? impliedSizePlace(first, hypothesis, size))
      : undefined;
  const paging = {
    ...(set.length > 0 && { set }),
    next,
    size: cumulative ? undefined : size || undefined,
    sizeAt,
    cumulative,
  };
  return {
    version: FORMAT_VERSION,
    page,
    source,
    request: scrubbed(model),
    ...(fresh.length > 0 && { fresh }),
    records: first.spec,
    ...((set.length > 0 || next) && { paging }),
    ...(!isUniform && { first: { request: scrubbed(first.request) } }),
  };
}
