import type { Browsing } from '../browser/open-page.ts';
import type { Tab } from '../browser/tab.ts';
import type { HttpResponse } from '../model/observation.ts';
import type { Recipe } from '../recipe/schema.ts';
import type { Access, Client } from './client.ts';
import type { EarlyEnd } from './page.ts';

/** What every part of one run shares. */
export interface Context extends Browsing, Access {
  /** The names of the user's own headers. */
  ownHeaders: string[];
  hasStorageState: boolean;
  /** Where a recipe's secrets are taken from. */
  environment: NodeJS.ProcessEnv;

  /** The page that is being learned as plain HTTP got it. The browser may have been given the same answer. */
  plainVisit?: HttpResponse;
  /** Another query will follow, which may need the browser too. */
  keepsBrowser?: boolean;
  /** For a run that wants only the start of a list that is in order. */
  earlyEnd?: (recipe: Recipe) => EarlyEnd;
  /** The client that last read the list. Copies of a context share the object. */
  session: { client?: Client };
  /** Called when learning has opened the page, before it presses anything. */
  onOpen?: (tab: Tab) => Promise<void>;
}
