import { Renderer } from '../browser/renderer.ts';
import type { Context } from '../harvest/context.ts';
import { messageOf } from '../model/errors.ts';
import type { Log } from '../model/log.ts';
import type { Secrets } from '../model/secrets.ts';
import type { Step } from '../model/step.ts';
import { Gate } from '../politeness/gate.ts';
import type { AnyRecipe, Recipe } from '../recipe/schema.ts';
import { withoutGivenSecrets } from '../recipe/values.ts';
import { AnswerCache } from './cache/answer-cache.ts';
import { cacheSettings } from './cache/cache-settings.ts';
import type { RunOptions } from './options/options.ts';
import { readStorageState } from './sign-in.ts';

export interface ContextBase {
  secrets: Secrets;
  log: Log;
  signal: AbortSignal;
  /** What the user does on the page, with any secret filled in. */
  steps?: Step[];
  /** The recipe that is followed. */
  recipe?: AnyRecipe;
}

/** A log that repeats no secret. */
export function maskedLog(log: Log | undefined, secrets: Secrets): Log {
  const say = (level: keyof Log) => (message: string) => log?.[level](secrets.mask(message));
  return { debug: say('debug'), info: say('info'), warn: say('warn') };
}

/** The cache of a context, if it has one. */
export const cacheOf = ({ gate }: Context): AnswerCache | undefined => gate.answers as AnswerCache | undefined;

/** The gate and the browser for work that starts at some URLs. */
export function openContext(urls: [string, ...string[]], options: RunOptions, base: ContextBase): Context {
  const { secrets, log, signal, steps = [] } = base;
  const { headers = {}, storageState, cache, debugDir } = options;
  for (const [name, value] of Object.entries(headers)) secrets.addHeader(name, value);
  secrets.addFromUrls(urls);
  const signedIn = storageState === undefined ? [] : readStorageState(storageState, secrets);
  // For `--debug-dir`, answers are kept until it is known whether they are needed.
  const answers =
    (cache ?? debugDir) === undefined
      ? undefined
      : new AnswerCache(cacheSettings(urls, options, { ...base, signedIn }), secrets);
  const gate = new Gate(urls.map((url) => new URL(url)) as [URL], { ...options, answers }, log, signal);
  gate.signedIn = signedIn;
  if (debugDir !== undefined) gate.recent = [];
  const renderer = new Renderer(gate, options);
  // What is waiting on the browser ends only when the browser does.
  signal.addEventListener('abort', () => void renderer.close());
  const environment = {
    ...process.env,
    ...Object.fromEntries([...secrets.given].map(([value, name]) => [name, value])),
  };
  const access = { ownHeaders: Object.keys(headers), hasStorageState: storageState !== undefined, environment };
  return { gate, renderer, secrets, ...access, steps, stepCookies: [], session: {} };
}

/** Closes the browser and the connections, keeps the answers in the cache, and says how much was used. */
export async function closeContext(
  context: Context,
  isComplete = true,
): Promise<{ requests: number; pagesRendered: number }> {
  const { gate, renderer } = context;
  const cache = cacheOf(context);
  await Promise.all([renderer.close(), gate.close()]);
  await cache
    ?.save(isComplete)
    .catch((error: unknown) => gate.log.warn(`The cache was not written (${messageOf(error)})`));
  await cache?.close();
  return { requests: gate.requests, pagesRendered: renderer.pagesRendered };
}

/** A recipe as it is saved: with what the visit needed, and without what the user gave in secret. */
export function savable(
  recipe: Recipe,
  { ownHeaders, hasStorageState, steps, renderer, secrets, gate }: Context,
): Recipe {
  const needs = {
    needsHeaders: recipe.needsHeaders ?? (ownHeaders.length > 0 ? ownHeaders : undefined),
    needsSignIn: hasStorageState || undefined,
    steps: recipe.steps ?? (steps.length > 0 ? steps : undefined),
    declineConsent: renderer.declinesConsent || undefined,
    charset: gate.encodings.kept,
  };
  return withoutGivenSecrets({ ...recipe, ...needs }, secrets);
}
