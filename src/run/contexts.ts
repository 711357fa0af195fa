import { Renderer } from '../browser/renderer.ts';
import type { Context } from '../harvest/context.ts';
import type { Log } from '../model/log.ts';
import type { Secrets } from '../model/secrets.ts';
import type { Step } from '../model/step.ts';
import { Gate } from '../politeness/gate.ts';
import type { Recipe } from '../recipe/schema.ts';
import { withoutGivenSecrets } from '../recipe/values.ts';
import type { RunOptions } from './options/options.ts';
import { readStorageState } from './sign-in.ts';

export interface ContextBase {
  secrets: Secrets;
  log: Log;
  signal: AbortSignal;
  /** What the user does on the page, with any secret filled in. */
  steps?: Step[];
}

/** A log that repeats no secret. */
export function maskedLog(log: Log | undefined, secrets: Secrets): Log {
  const say = (level: keyof Log) => (message: string) => log?.[level](secrets.mask(message));
  return { debug: say('debug'), info: say('info'), warn: say('warn') };
}

/** The gate and the browser for work that starts at some URLs. */
export function openContext(
  urls: [string, ...string[]],
  options: RunOptions,
  { secrets, log, signal, steps = [] }: ContextBase,
): Context {
  const gate = new Gate(urls.map((url) => new URL(url)) as [URL], options, log, signal);
  const { headers = {}, storageState, debugDir } = options;
  for (const [name, value] of Object.entries(headers)) secrets.addHeader(name, value);
  secrets.addFromUrls(urls);
  if (storageState !== undefined) gate.signedIn = readStorageState(storageState, secrets);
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

/** Closes the browser and the connections, and says how much they were used. */
export async function closeContext({ gate, renderer }: Context): Promise<{ requests: number; pagesRendered: number }> {
  await Promise.all([renderer.close(), gate.close()]);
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
