import { Explorer } from '../../browser/explorer.ts';
import { openPage } from '../../browser/open-page.ts';
import type { Tab } from '../../browser/tab.ts';
import { consentOverlays } from '../../extract/controls/consent.ts';
import { isAboutOneThing } from '../../extract/items/item-page.ts';
import { shownItems, xpathOfList } from '../../extract/lists/list-xpath.ts';
import type { DomList } from '../../extract/lists/repeats.ts';
import type { Context } from '../../harvest/context.ts';
import { type Survey, survey } from '../../network-sniffer/ranking/candidates.ts';
import type { Choice } from '../../network-sniffer/ranking/choice.ts';
import { freshItems, type ListView, look } from '../../network-sniffer/ranking/list-view.ts';
import { obstacleIn } from '../../network-sniffer/traffic/obstacles.ts';
import { Backoff } from '../../politeness/retry.ts';

/** What a visit showed. With no explorer, the page shows no list. */
export interface Exploration extends Survey {
  tab: Tab;
  explorer?: Explorer;
  /** Another list that was about as likely. */
  rival?: ListView;
  /** It plainly presents one thing, so its lists were left alone. */
  isOneThing?: boolean;
}

// A list that the pager changes is the main one unless another is this many times its size.
const PAGED_BONUS = 4;
const RIVALRY = 0.7;
const MOST_REVISITS = 2;

function isBlank({ lists, unlisted }: Survey): boolean {
  return lists.length === 0 && !unlisted;
}

async function firstLook(tab: Tab, choice: Choice): Promise<Survey> {
  const again = async (): Promise<Survey> => survey(tab, await look(tab), choice);
  let found = await again();
  // What is not a list may be the top of a page whose list is still to come.
  if (found.lists.length > 0 && !found.text.isWaiting) return found;
  await tab.waitLonger();
  found = await again();
  if (!isBlank(found) || obstacleIn(tab.exchanges, found.text.dom.url)) return found;
  await tab.scroll(undefined, 'end');
  await tab.waitLonger();
  return again();
}

async function exploreLists(
  url: string,
  tab: Tab,
  found: Survey,
  context: Context,
  choice: Choice,
  mayLookAgain = true,
): Promise<Exploration> {
  const [top, ...others] = found.lists;
  if (!top) return { ...found, tab };
  const { log } = context.gate;
  const shown = ({ items, siblings }: DomList): ListView => ({ text: found.text, items, siblings });
  const explorer = new Explorer(tab, shown(top), log, choice);
  if ((await explorer.findMove()) || explorer.obstacle) return { ...found, tab, explorer };
  const lists = choice.want ? [] : others.filter(({ score }) => score * PAGED_BONUS >= top.score);
  for (const list of lists) {
    const xpath = xpathOfList(found.text.dom, list.items);
    const now = { text: explorer.view, items: shownItems(xpath, explorer.view.dom) };
    // What was tried on the first list may have moved this one; its first page is then to be had only afresh.
    const wasMoved = now.items.length === 0 || freshItems(shown(list), now).length > 0;
    if (wasMoved) await (await openPage(url, context)).waitLonger();
    const text = wasMoved ? await look(tab) : explorer.view;
    const items = shownItems(xpath, text.dom);
    const other = items.length > 0 ? new Explorer(tab, { ...list, text, items }, log, choice) : undefined;
    if (other && ((await other.findMove()) || other.obstacle)) return { ...found, tab, explorer: other };
  }
  // The waiting may have let a slower, larger list arrive.
  const later = survey(tab, explorer.view, choice);
  const isOvertaken =
    later.lists[0] &&
    later.lists[0].score > top.score * 1.2 &&
    freshItems(shown(top), { text: later.text, items: later.lists[0].items }).length > 0;
  if (isOvertaken && mayLookAgain) return exploreLists(url, tab, later, context, choice, false);
  const rival = lists.find(({ score }) => score >= top.score * RIVALRY);
  return { ...found, tab, explorer, rival: rival && shown(rival) };
}

/** Opens the page, finds its list and makes that show more. A visit that meets a passing fault is made again. */
export async function explore(url: string, context: Context, choice: Choice): Promise<Exploration> {
  const backoff = new Backoff(context.gate, MOST_REVISITS);
  let isPatient = false;
  for (;;) {
    const tab = await openPage(url, context);
    if (isPatient) await tab.waitLonger();
    await context.onOpen?.(tab);
    const found = await firstLook(tab, choice);
    const isUnasked = !choice.want && !choice.rowsIn && !choice.namesData;
    const isOneThing =
      isUnasked && !found.unlisted?.isSingle && isAboutOneThing(found.text, found.lists[0]?.items ?? []);
    if (isOneThing) return { ...found, tab, isOneThing };
    const exploration = await exploreLists(url, tab, found, context, choice);
    const hasNotice = [exploration.text, exploration.explorer?.view ?? exploration.text].some(
      ({ dom }) => consentOverlays(dom).length > 0,
    );
    if (!context.declinesConsent && !exploration.explorer?.move && !exploration.unlisted && hasNotice) {
      context.gate.log.info('A consent notice may be in the way; trying again without consenting');
      context.declinesConsent = true;
      continue;
    }
    const obstacle = exploration.explorer
      ? exploration.explorer.obstacle
      : isBlank(exploration)
        ? obstacleIn(tab.exchanges, url)
        : undefined;
    // What was held back may have been a late call of the page's own, which goes out if nothing has been touched.
    if (obstacle?.kind === 'withheld' && !isPatient) {
      isPatient = true;
      continue;
    }
    if (obstacle?.wait === undefined || !(await backoff.wait(obstacle.message, obstacle.wait))) return exploration;
  }
}
