import type { Browsing } from '../browser/open-page.ts';
import type { Tab } from '../browser/tab.ts';
import type { HttpResponse } from '../model/observation.ts';
import type { PageMemory } from '../model/page-memory.ts';
import type { Gate } from '../politeness/gate.ts';
import type { Recipe } from '../recipe/schema.ts';
import type { Client } from './client.ts';
import type { EarlyEnd } from './harvest.ts';
import type { PageCache } from './items/record-pages.ts';

/** What every part of one run shares. */
export interface Context extends Browsing {
  gate: Gate;
  /** The names of the user's own headers. */
  ownHeaders: string[];
  hasStorageState: boolean;
  /** Where a recipe's secrets are taken from. */
  environment: NodeJS.ProcessEnv;
  /** What earlier runs fetched. */
  pages?: PageMemory;
  /** For a run with child tables. */
  pageCache?: PageCache;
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
