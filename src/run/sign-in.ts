import { readFileSync } from 'node:fs';
import * as z from 'zod';
import type { Context } from '../harvest/context.ts';
import { DowserError, UsageError, withoutAdvice } from '../model/errors.ts';
import type { Doubt, Ending } from '../model/evidence.ts';
import { doubtOf } from '../model/evidence.ts';
import { tryParseJson } from '../model/json.ts';
import type { Secrets } from '../model/secrets.ts';
import type { Step } from '../model/step.ts';
import { isSecretName, looksOpaque } from '../model/words/secret-names.ts';
import { SIGN_OUT } from '../model/words/vocabulary.ts';
import { describeFileError } from '../output/file-errors.ts';
import type { StoredCookie } from '../politeness/cookies.ts';

const pair = { name: z.string(), value: z.string() };
const storageState = z.object({
  cookies: z.array(
    z.object({
      ...pair,
      domain: z.string(),
      path: z.string(),
      expires: z.number().default(-1),
      secure: z.boolean().default(false),
    }),
  ),
  origins: z.array(z.object({ localStorage: z.array(z.object(pair)).default([]) })).default([]),
});

const TURNED_AWAY = [401, 403, 419, 440];

/** The cookies of a file that `dowser login` or Playwright wrote. Its secrets are noted, so that no message repeats one. */
export function readStorageState(path: string, secrets: Secrets): StoredCookie[] {
  let text: string;
  try {
    text = readFileSync(path, 'utf8');
  } catch (error) {
    throw new UsageError(
      `Cannot read the storage state ${path} (${describeFileError(error)}); make one with "dowser login".`,
    );
  }
  const { data } = storageState.safeParse(tryParseJson(text));
  if (!data) throw new UsageError(`${path} is no Playwright storage state; make one with "dowser login".`);
  for (const { name, value } of [...data.cookies, ...data.origins.flatMap(({ localStorage }) => localStorage)])
    if (isSecretName(name) || looksOpaque(value)) secrets.add(value);
  return data.cookies;
}

async function showsSignOut(url: string, context: Context): Promise<boolean> {
  const { openPage, snapshotOf } = await import('../browser/open-page.ts');
  try {
    const tab = await openPage(url, context);
    await tab.waitLonger();
    // The way out is often in a menu that is closed.
    return (await snapshotOf(tab)).dom.nodes.some(
      ({ nodeValue, parentNode }) => parentNode?.nodeName !== 'script' && SIGN_OUT.test(nodeValue ?? ''),
    );
  } catch (error) {
    if (error instanceof DowserError) return false;
    throw error;
  }
}

/** For a run that signs in: names a refusal as the end of the sign-in, and takes no empty list on trust. */
export async function judgeSignIn(ending: Ending, isEmpty: boolean, url: string, context: Context): Promise<Ending> {
  const remedy = context.hasStorageState
    ? 'run "dowser login" again'
    : 'check the name and password that the steps fill in';
  const verb = context.hasStorageState ? 'has expired' : 'was turned down';
  const refusal = (message: string): Doubt => doubtOf(new DowserError(message, { kind: 'sign-in' }));
  const { fault } = ending;
  if (fault?.kind === 'sign-in' || TURNED_AWAY.includes(fault?.status ?? 0))
    return refusal(`The sign-in ${verb} (${withoutAdvice(ending.reason)}); ${remedy}.`);
  if (!ending.isEnd || !isEmpty || (await showsSignOut(url, context))) return ending;
  return refusal(
    `The list is empty and nothing shows that you are signed in, so the sign-in probably ${verb}; ${remedy}, or add --accept-count if the list is truly empty.`,
  );
}

/** A step that types a variable, where that or its field is named like a password. */
export function fillsInSecret(step: Step): boolean {
  return (
    'fill' in step &&
    step.value.includes('{DOWSER_') &&
    /pass|pwd|secret|token|kennwort|contrase|(?<![a-z])(?:pin|pw)(?![a-z])/i.test(`${step.fill} ${step.value}`)
  );
}
