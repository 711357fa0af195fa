import { openPage } from '../../browser/open-page.ts';
import { statedTotal } from '../../extract/lists/stated-total.ts';
import type { Context } from '../../harvest/context.ts';
import { survey } from '../../network-sniffer/ranking/candidates.ts';
import { look } from '../../network-sniffer/ranking/list-view.ts';

/** The size of the list as the page states it to a person. */
export async function totalOnPage(url: string, context: Context): Promise<number | undefined> {
  const tab = await openPage(url, context);
  await tab.waitLonger();
  const { text, lists } = survey(tab, await look(tab));
  return statedTotal(text, lists[0]?.items ?? []);
}
