import type { Browsing } from '../browser/open-page.ts';
import type { Tab } from '../browser/tab.ts';
import type { HttpResponse } from '../model/observation.ts';
import type { Recipe } from '../recipe/schema.ts';
import type { Access, Client } from './client.ts';
import type { EarlyEnd } from './page.ts';

/** What the visits of one list leave for those that follow. */
export interface Session {
  /** The page that is being learned as plain HTTP got it. The browser may have been given the same answer. */
  plainVisit?: HttpResponse;
  /** The client that last read the list. */
  client?: Client;
}

/** What every part of one run shares. A part that needs other settings works on a copy. */
export interface Context extends Readonly<Browsing>, Readonly<Access> {
  /** The names of the user's own headers. */
  readonly ownHeaders: string[];
  readonly hasStorageState: boolean;
  /** Where a recipe's secrets are taken from. */
  readonly environment: NodeJS.ProcessEnv;
  readonly session: Session;
  /** Another query will follow, which may need the browser too. */
  readonly keepsBrowser?: boolean;
  /** The plan will be read as it is, so learning may leave some of its work for later. */
  readonly defers?: boolean;
  /** For a run that wants only the start of a list that is in order. */
  readonly earlyEnd?: (recipe: Recipe) => EarlyEnd | undefined;
  /** Called when learning has opened the page, before it presses anything. */
  readonly onOpen?: (tab: Tab) => Promise<void>;
}

/** The context in which a recipe's page is opened. One that is still being learned has the user's steps. */
export function contextFor({ steps, declineConsent }: Recipe, context: Context): Context {
  context.renderer.declinesConsent ||= declineConsent ?? false;
  return steps ? { ...context, steps } : context;
}
