// Heals a list's recipe that no longer fits its site.

import { selectorOf } from '../../extract/spec.ts';
import type { Context } from '../../harvest/context.ts';
import { contextFor } from '../../harvest/context.ts';
import { describePaging, queryPrintOf } from '../../harvest/query.ts';
import { nameOf } from '../../model/observation.ts';
import { valueAt } from '../../model/request-tree.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { listExpectations, requestOf, withEnvironment, withoutGivenSecrets } from '../../recipe/values.ts';
import { reboundInputs } from '../inputs/bindings.ts';
import { describeMove } from './match-fields.ts';
import type { Relearned } from './relearn.ts';
import { type LastRun, relearn } from './relearn.ts';

/** What the user has said, which learning a page again does not change. */
const USERS_SETTINGS = [
  'page',
  'steps',
  'needsHeaders',
  'needsSignIn',
  'expect',
  'changes',
  'schema',
  'each',
  'area',
  'details',
  'link',
  'child',
  'children',
  'one',
  'accept',
  'shape',
  'language',
] as const;

function changesBetween(old: Recipe, now: Recipe, { moved }: Relearned): string[] {
  const aspects: [string, (recipe: Recipe) => string | undefined][] = [
    ['source', ({ source, browser }) => `${source}${browser ? ' in the browser' : ''}`],
    ['endpoint', (recipe) => nameOf(requestOf(recipe))],
    ['records', ({ records }) => selectorOf(records)],
    ['paging', (recipe) => describePaging(recipe).replace(/, \d+ records a page/, '')],
    ['total', ({ total }) => total],
    ['doubts that are settled', ({ settled }) => settled && JSON.stringify(settled)],
    [
      'credentials',
      ({ credentials }) =>
        credentials && [...Object.keys(credentials.send ?? {}), ...(credentials.cookies ? ['cookies'] : [])].join(', '),
    ],
  ];
  const changes = [
    ...aspects
      .filter(([, of]) => of(old) !== of(now))
      .map(([name, of]) => `${name}: was ${of(old) ?? 'none'}, is ${of(now) ?? 'none'}`),
    ...moved.map(describeMove),
    ...Object.entries(now.records.standard ?? {})
      .filter(([name, source]) => source !== old.records.standard?.[name])
      .map(describeMove),
  ];
  const isSame = (part: (recipe: Recipe) => unknown): boolean =>
    JSON.stringify(part(old)) === JSON.stringify(part(now));
  if (!isSame(({ records }) => records.fields) && moved.length === 0)
    changes.push('fields: their expressions have changed');
  if (
    changes.length === 0 &&
    !isSame(({ request, paging, credentials }) => [
      request?.url,
      request?.body,
      paging?.set,
      paging?.next,
      credentials?.from,
    ])
  )
    changes.push('request: its parameters have changed');
  return changes;
}

/** A recipe as it is to be saved after healing, and what changed. */
export interface Healed {
  recipe: Recipe;
  changes: string[];
}

/** Gives a text for why the recipe cannot be healed. */
export async function heal(saved: Recipe, last: LastRun, context: Context): Promise<Healed | string> {
  const ready = withEnvironment(saved, context.environment, context.secrets);
  const old = {
    ...ready,
    expect: listExpectations(saved, saved.expect),
    fingerprint:
      saved.fingerprint?.query === queryPrintOf(saved)
        ? { ...saved.fingerprint, query: queryPrintOf(ready) }
        : saved.fingerprint,
  };
  const healed = await relearn(old, last, contextFor(ready, context));
  if (typeof healed === 'string') return healed;
  const inputs = reboundInputs(ready, healed.recipe);
  if (typeof inputs === 'string') return inputs;
  if (saved.area && Object.keys(saved.area.set).some((at) => valueAt(requestOf(healed.recipe), at) === undefined))
    return 'the call now takes its location in another parameter; scrape the page again with --area';
  const { fingerprint } = saved;
  const learned = withoutGivenSecrets({ ...healed.recipe, page: ready.page }, context.secrets);
  const kept = Object.fromEntries(USERS_SETTINGS.map((name) => [name, saved[name]]));
  const recipe: Recipe = {
    ...learned,
    ...kept,
    inputs,
    charset: context.gate.encodings.kept,
    declineConsent: context.renderer.declinesConsent || undefined,
  };
  const changes = changesBetween(saved, recipe, healed);
  if (changes.length === 0) return 'learning the page again gave the same recipe';
  context.gate.log.info(`It is the same list: ${healed.proof}`);
  return {
    recipe: {
      ...recipe,
      fingerprint:
        fingerprint && old.fingerprint?.query === queryPrintOf(ready)
          ? { ...fingerprint, query: queryPrintOf(recipe) }
          : fingerprint,
    },
    changes,
  };
}
