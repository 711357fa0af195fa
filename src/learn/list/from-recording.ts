import { hintOfMore } from '../../extract/formats/envelope.ts';
import { isBlank } from '../../extract/formats/reference.ts';
import { isCounter } from '../../harvest/position.ts';
import { shareNew } from '../../model/identity.ts';
import type { Exchange, HttpRequest } from '../../model/observation.ts';
import { valueAt } from '../../model/request-tree.ts';
import { renderedPlan, secretsIn, tracedPlan } from '../../network-sniffer/credentials/credential-plan.ts';
import { endMarksOf } from '../../network-sniffer/paging/end-marks.ts';
import { explain, type Hypothesis } from '../../network-sniffer/paging/explain.ts';
import { factsOfSample, guess } from '../../network-sniffer/paging/guess.ts';
import { withColumnNames } from '../../network-sniffer/ranking/columns.ts';
import type { DataSet } from '../../network-sniffer/ranking/data-sets.ts';
import { replayable } from '../../network-sniffer/traffic/replayable.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { draftRecipe, keyOfList, placesSetBy, UNPAGED } from './draft-recipe.ts';
import { pageMarks } from './opening.ts';
import { place } from './prove.ts';
import { sampleOf } from './series.ts';

/** What recorded calls say about a list, with nothing tried. */
export interface RecordedPlan {
  recipe: Recipe;
  /** The recipe accounts for two or more recorded pages. */
  isSeen: boolean;
  /** The recording holds the list's first page, so the recipe can be run. */
  startsAtFirst: boolean;
}

export function planFromRecording(
  { pages }: DataSet,
  traffic: Exchange[],
  pageUrl: string,
  ownHeaders: string[],
): RecordedPlan | undefined {
  const clean = (request: HttpRequest): HttpRequest => replayable(request, pageUrl, ownHeaders);
  const [anchor] = pages;
  if (!anchor) return undefined;
  const { spec } = withColumnNames(anchor, []);
  const all = pages.map(({ exchange }) => sampleOf({ exchange, spec }, clean(exchange.request)));
  const [first = sampleOf(anchor, anchor.exchange.request)] = all;
  const second = anchor.isSingle ? undefined : all.find(({ rows }) => shareNew(rows, first.rows) > 0.4);
  const around = { pageUrl, exchanges: traffic, clean };
  const draft = (hypothesis: Hypothesis, samples: typeof all): Recipe => {
    const secrets = secretsIn(first.request, first.exchange, around, placesSetBy(hypothesis));
    const recipe = draftRecipe(pageUrl, 'api', samples, hypothesis, secrets);
    const hasCookies = first.exchange.request.headers.cookie !== undefined;
    const traced = tracedPlan(secrets, first.exchange, around, hasCookies);
    const isTraced = traced.from?.length && secrets.every(({ from }) => from);
    const credentials = isTraced
      ? traced
      : secrets.length > 0 || hasCookies
        ? renderedPlan(secrets, hasCookies)
        : undefined;
    return { ...recipe, credentials };
  };
  const seen = second && explain(first, second).find((one) => place(draft(one, [first, second]), [first, second]));
  const isHinted = !anchor.isSingle && hintOfMore(factsOfSample(first), first.records.length) !== undefined;
  const [guessed] = anchor.isSingle
    ? []
    : guess(first, false).filter(
        ({ set }) => isHinted || set.some(({ at }) => valueAt(first.request, at) !== undefined),
      );
  const hypothesis = seen ?? guessed ?? UNPAGED;
  const samples = seen && second ? [first, second] : [first];
  const recipe = draft(hypothesis, samples);
  const records = samples.flatMap((sample) => sample.records);
  const { total, paging } = endMarksOf(samples, records.length, undefined);
  const isFirst = hypothesis.set.every((rule) =>
    isCounter(rule)
      ? rule.start <= 1 ||
        hypothesis.cumulative ||
        hypothesis.set.some((other) => isCounter(other) && other.start === 0)
      : /^(?:\*|0)?$/.test(`${isBlank(valueAt(first.request, rule.at)) ? '' : valueAt(first.request, rule.at)}`),
  );
  const isLater =
    hypothesis.set.length === 0 && pageMarks(first.request.url).some(({ value }) => !/^[01]?$/.test(`${value}`));
  return {
    recipe: anchor.isSingle
      ? recipe
      : { ...recipe, key: keyOfList(spec, samples), total, paging: recipe.paging && { ...recipe.paging, ...paging } },
    isSeen: Boolean(seen),
    // Further pages that nothing explains would be left out.
    startsAtFirst: isFirst && !isLater && !(second && !seen),
  };
}
