// What a cache must know of a run, so that it never gives one job or one account the answers of another.

import { hash } from 'node:crypto';
import type { Secrets } from '../../model/secrets.ts';
import type { Step } from '../../model/step.ts';
import { isSecretName } from '../../model/words/secret-names.ts';
import type { StoredCookie } from '../../politeness/cookies.ts';
import type { AnyRecipe, Recipe } from '../../recipe/schema.ts';
import { withEnvironment } from '../../recipe/values.ts';
import type { RecipeOptions } from '../options/options.ts';

/** A secret that begins so stands for the one that the cache was recorded with. */
export const STAND_IN = 'stand-in';

export interface CacheSettings {
  /** Undefined if answers are only recorded, for `--debug-dir`. */
  folder: string | undefined;
  isOffline: boolean;
  isLearning: boolean;
  hasSteps: boolean;
  url: string;
  /** All that the user has said, with the recipe. */
  typed: string;
  /** The page, the steps and the inputs, which a site may hold in its session. */
  flow: string;
  /** Tells apart the user's headers, keys and sign-ins. It is too short to give one away. Undefined with a stand-in. */
  who: string | undefined;
  /** What decides the requests beside those. Undefined if the run needs what no cache holds. */
  reach: string | undefined;
  limit: number | undefined;
}

const REACHING_OPTIONS =
  /^(?:want|next|one|allParts|area|detail.*|child.*|since|match|include|exclude|max(?:Pages|Depth)|keep)$/;
const isPassword = (step: Step): step is Extract<Step, { fill: string }> => 'fill' in step && isSecretName(step.fill);

export function cacheSettings(
  urls: string[],
  options: RecipeOptions,
  given: { secrets: Secrets; steps?: Step[]; recipe?: AnyRecipe; signedIn: StoredCookie[] },
): CacheSettings {
  const { cache: folder, offline: isOffline = false, headers = {}, inputs, limit } = options;
  const { secrets, signedIn } = given;
  const recipe = given.recipe && (withEnvironment(given.recipe, process.env, secrets) as Partial<Recipe>);
  const steps = given.steps ?? recipe?.steps ?? [];
  const each = options.each ?? recipe?.each;
  const flow = [urls, steps.map((step) => (isPassword(step) ? step.fill : step)), inputs, each];
  const own = [
    ...secrets.given.keys(),
    ...Object.values(headers),
    ...steps.filter(isPassword).map(({ value }) => value),
    ...signedIn.map(({ value }) => value),
  ];
  const who = own.length > 0 ? hash('sha1', JSON.stringify([...new Set(own)].sort())).slice(0, 4) : '';
  const { request, paging, details, children, download = options.download } = recipe ?? {};
  const reach = [
    request,
    paging,
    details,
    children,
    Object.entries(options).filter(([name]) => REACHING_OPTIONS.test(name)),
  ];
  return {
    folder,
    isOffline,
    isLearning: !recipe,
    hasSteps: steps.length > 0,
    url: urls[0] as string,
    typed: JSON.stringify([urls, steps, inputs, each, recipe]),
    flow: secrets.sealed(JSON.stringify(flow)),
    who: own.some((value) => value.startsWith(STAND_IN)) ? undefined : who,
    reach: download ? undefined : hash('sha1', secrets.sealed(JSON.stringify([!recipe, reach]))).slice(0, 8),
    limit,
  };
}
