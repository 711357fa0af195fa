// Whether a search or a filter of the user's runs in the browser, on data that has more than it finds.

import type { Explorer } from '../../browser/explorer.ts';
import { hasSteps } from '../../browser/open-page.ts';
import type { Context } from '../../harvest/context.ts';
import { asText } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';
import { getRequest } from '../../model/observation.ts';
import { labelOf, leavesOf } from '../../model/request-tree.ts';
import { isPagingName } from '../../model/words/position-names.ts';
import { SORT_NAME, TRACKING_PARAMETER } from '../../model/words/request-names.ts';
import { isSifted, unsentValues } from '../../network-sniffer/ranking/bystanders.ts';
import type { Collection } from '../../network-sniffer/ranking/collections.ts';

const MOST_TURNS = 30;

/** Turns a list that the page has in hand, and gives true if it ends before its data does. */
async function endsEarly(explorer: Explorer, { records }: Collection): Promise<boolean> {
  const isShort = (): boolean => explorer.seen.reduce((sum, { items }) => sum + items.length, 0) < records.length;
  while (isShort() && explorer.turns.length < MOST_TURNS) if (!(await explorer.turnAgain())) return !explorer.obstacle;
  return false;
}

export async function isNarrowedBy(
  url: string,
  data: Collection | undefined,
  explorer: Explorer,
  context: Context,
): Promise<boolean> {
  const { choice, parts, tab, move } = explorer;
  if (!data || choice.namesData || parts || choice.constraints.parts === 'all') return false;
  const settings = leavesOf(getRequest(url.replace('#!/', '#/'))).filter(({ at }) => {
    const name = labelOf(at);
    const isFilter = !isPagingName(name) && !SORT_NAME.test(wordsOf(name)) && !TRACKING_PARAMETER.test(`${name}=`);
    return /^(?:query|hash)/.test(at) && isFilter;
  });
  const valuesOf = (all: object[]): string[] =>
    all.flatMap((one) => ('value' in one && asText(one.value as string)) || []);
  const asked = { values: valuesOf([...settings, ...context.steps]), hasSteps: hasSteps(context) };
  if (isSifted(data, explorer.seen, asked, false)) return true;
  // What a filter keeps may be just the data's first records. Only the list's end shows that.
  const mayFilter =
    (asked.hasSteps && !tab.isSignedIn) || unsentValues(data, { ...asked, values: valuesOf(settings) }).length > 0;
  return (
    mayFilter && move !== undefined && (await endsEarly(explorer, data)) && isSifted(data, explorer.seen, asked, true)
  );
}
