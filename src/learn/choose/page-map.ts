import { snapshotOf } from '../../browser/open-page.ts';
import type { Tab } from '../../browser/tab.ts';
import type { PageText } from '../../extract/page-text.ts';
import type { Context } from '../../harvest/context.ts';
import type { Plan } from '../../harvest/harvest.ts';
import { DowserError, UsageError } from '../../model/errors.ts';
import type { Exchange } from '../../model/observation.ts';
import type { Choice } from '../../network-sniffer/ranking/choice.ts';
import type { Collection } from '../../network-sniffer/ranking/collections.ts';
import { type DataSet, dataSetsOf } from '../../network-sniffer/ranking/data-sets.ts';
import { distance } from '../../network-sniffer/traffic/kinship.ts';
import { learn } from '../learn.ts';

/** A page's data sets in the order that numbers them, and what learning made of its main list. */
export interface PageMap {
  sets: DataSet[];
  traffic: Exchange[];
  /** The page before anything was pressed. An address that answers with data has none. */
  text?: PageText;
  plan?: Plan;
  /** The page says that its list is empty. */
  isEmpty?: boolean;
  /** The records by which the main list was found. */
  anchor?: Collection;
  /** Why there is no plan. */
  fault?: DowserError;
}

/** Learns a page and ranks all its calls. `onView` gets the page as it first stood. */
export async function mapPage(
  url: string,
  context: Context,
  choice: Choice,
  onView?: (tab: Tab, text: PageText) => Promise<void>,
): Promise<PageMap> {
  let opened: { tab: Tab; text: PageText } | undefined;
  const onOpen = async (tab: Tab): Promise<void> => {
    // Learning goes on as soon as it has its list; a map needs the slow calls too.
    await tab.waitLonger();
    opened = { tab, text: await snapshotOf(tab) };
    await onView?.(tab, opened.text);
  };
  const outcome = await learn(url, { ...context, onOpen }, choice).then(
    (plan): Pick<PageMap, 'plan' | 'isEmpty' | 'fault'> => ({ plan, isEmpty: !plan }),
    (fault: unknown) => {
      if (opened && fault instanceof DowserError && !(fault instanceof UsageError)) return { fault, plan: undefined };
      throw fault;
    },
  );
  return { ...outcome, ...mapOfTraffic(url, opened, outcome.plan) };
}

/** The same of a visit that has been made. */
export function mapOfTraffic(
  url: string,
  opened: { tab: Tab; text: PageText } | undefined,
  plan: Plan | undefined,
): PageMap {
  const { anchor, recipe } = plan ?? {};
  const traffic = opened?.tab.allTraffic ?? (anchor ? [anchor.exchange] : []);
  const sets = dataSetsOf(traffic, url, opened ? [opened.text] : [], anchor, plan?.asSent?.calls);
  const call = !anchor && recipe?.source === 'api' ? recipe.request : undefined;
  const farOf = ({ exchanges: [first] }: DataSet): number => (call && first ? distance(first.request, call) : 0);
  const nearest = sets.toSorted((a, b) => farOf(a) - farOf(b) || 0)[0];
  return { plan, traffic, anchor, text: opened?.text, sets: nearest ? [...new Set([nearest, ...sets])] : [] };
}
