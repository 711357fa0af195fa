import { setTimeout as sleep } from 'node:timers/promises';
import { openPage, snapshotOf } from '../../browser/open-page.ts';
import { wallIn } from '../../extract/items/walls.ts';
import { DowserError } from '../../model/errors.ts';
import { Secrets } from '../../model/secrets.ts';
import { FileDestination } from '../../output/destination.ts';
import { withEnvironment } from '../../recipe/values.ts';
import { checkSteps } from '../../recipe/yaml.ts';
import { closeContext, maskedLog, openContext } from '../contexts.ts';
import { checkUrl } from '../options/option-values.ts';
import type { OptionsOf } from '../options/options.ts';
import { checkOptions } from '../options/options.ts';

export type LoginOptions = OptionsOf<'login'>;

const OWNER_ONLY = 0o600;
const LOOK_INTERVAL = 300;

/** Lets a person sign in, or with `steps` signs in unseen, and saves the browser's cookies and storage in a file. */
export async function login(url: string, path: string, options: LoginOptions = {}): Promise<void> {
  const address = checkUrl(url);
  const secrets = new Secrets();
  const steps = withEnvironment(checkSteps(options.steps ?? []), process.env, secrets);
  const checked = { ...checkOptions(options), headed: options.headed ?? steps.length === 0 };
  const { signal = new AbortController().signal } = options;
  const file = await FileDestination.open(path, OWNER_ONLY);
  const context = openContext([address], checked, { secrets, signal, steps, log: maskedLog(options.log, secrets) });
  try {
    const tab = await openPage(address, context);
    let state = await tab.storageState();
    if (checked.headed) {
      tab.handOver();
      context.gate.log.info('Sign in, then close the window or press Enter here');
      for (let isLast = false; !isLast && !tab.isGone; ) {
        await sleep(LOOK_INTERVAL, undefined, { signal });
        isLast = options.until?.aborted ?? false;
        // A browser that has been closed can no longer be asked.
        state = await tab.storageState(!isLast && state).catch(() => state);
      }
    } else if (wallIn((await snapshotOf(tab)).dom)) {
      throw new DowserError('The page still asks to sign in after the steps; check the name and password.');
    }
    if (state.cookies.length + state.origins.length === 0)
      throw new DowserError(
        'The site stored nothing in the browser, so there is no sign-in to save; sign in before you close the window.',
      );
    await file.write(`${JSON.stringify(state, null, 2)}\n`);
    await file.commit();
  } catch (error) {
    throw signal.aborted ? new DowserError('The sign-in was interrupted, and nothing was saved.') : error;
  } finally {
    await Promise.all([closeContext(context), file.discard()]);
  }
}
