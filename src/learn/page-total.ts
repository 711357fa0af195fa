import { statedTotal } from '../extract/stated-total.ts';
import type { Context } from './context.ts';
import { look } from './shown.ts';
import { survey } from './survey.ts';
import { openPage } from './visit.ts';

/** The size of the list as the page states it to a person. */
export async function totalOnPage(url: string, context: Context): Promise<number | undefined> {
  const tab = await openPage(url, context);
  await tab.waitLonger();
  const { text, lists } = survey(tab, await look(tab));
  return statedTotal(text, lists[0]?.items ?? []);
}
