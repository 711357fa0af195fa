import { Explorer } from '../../browser/explorer.ts';
import { openPage, snapshotOf } from '../../browser/open-page.ts';
import type { Tab } from '../../browser/tab.ts';
import type { Act } from '../../browser/turner.ts';
import { Turner } from '../../browser/turner.ts';
import { emptyNoticeIn } from '../../extract/audit/empty-list.ts';
import { spanOfGroupNamed } from '../../extract/controls/accordion.ts';
import { consentOverlays } from '../../extract/controls/consent.ts';
import { openerOf } from '../../extract/controls/list-links.ts';
import { findPagers } from '../../extract/controls/pager.ts';
import type { PartRow } from '../../extract/controls/part-rows.ts';
import { unopenedParts } from '../../extract/controls/part-rows.ts';
import type { DomNode } from '../../extract/formats/dom.ts';
import { listWithin } from '../../extract/lists/find-lists.ts';
import { selectorOfList, shownRecords } from '../../extract/lists/neighbours.ts';
import { hasOpenPanels } from '../../extract/lists/panels.ts';
import { statedTotal } from '../../extract/lists/stated-total.ts';
import type { PageText } from '../../extract/page-text.ts';
import type { Context } from '../../harvest/context.ts';
import type { DowserError } from '../../model/errors.ts';
import { counted } from '../../model/log.ts';
import { median } from '../../model/statistics.ts';
import type { Candidate, ListCandidate } from '../../network-sniffer/ranking/candidates.ts';
import { describeCandidate, listsAmong, rankCandidates } from '../../network-sniffer/ranking/candidates.ts';
import type { Choice } from '../../network-sniffer/ranking/choice.ts';
import type { ListView } from '../../network-sniffer/ranking/list-view.ts';
import { freshItems, standsAside } from '../../network-sniffer/ranking/list-view.ts';
import { obstacleIn } from '../../network-sniffer/traffic/obstacles.ts';
import { Backoff } from '../../politeness/retry.ts';
import type { FedSection } from './sections-by-call.ts';
import { fullest, sectionsByCall, shareOneCall } from './sections-by-call.ts';

/** What a visit showed. With no explorer, the page shows no list, or is about one thing. */
export interface Exploration {
  tab: Tab;
  /** The page before anything was pressed. */
  text: PageText;
  candidates: Candidate[];
  explorer?: Explorer;
  /** The sections that one call cannot deliver. If one endpoint feeds them all, the explorer has only the fullest. */
  sections?: FedSection[];
  /** The letters or groups that the page showed in place of a list, of which the first was then chosen. */
  index?: PartRow;
  /** The origins that the first look did not wait for. */
  unanswered?: string[];
}

// A list that the pager changes is the main one unless another is this many times its size.
const PAGED_BONUS = 4;
/** A list that came late must beat the first by this much to take its place. */
const OVERTAKING = 1.2;
const MOST_REVISITS = 2;

const isBlank = ({ candidates }: Exploration): boolean => candidates.every(({ kind }) => kind === 'item');
const turnsOrFails = async (explorer: Explorer): Promise<boolean> =>
  (await explorer.findMove()) || explorer.obstacle !== undefined;

/** A list with a pager or a count of its own is no stand-in for one that is still to come. */
function isSurelyTheList({ text, candidates: [best] }: Exploration): boolean {
  if (best?.kind !== 'list' || best.isFaint || text.isWaiting || standsAside(best.list)) return false;
  const { items } = best.list;
  return statedTotal(text, items) === items.length || findPagers(text, items).some(({ sure }) => sure);
}

/** Whether a host that was not waited for has answered after all, unless a page that waited for it is no richer. */
function wasTooHasty({ tab, unanswered = [], explorer }: Exploration): boolean {
  const late = unanswered.filter((origin) => tab.hasHeardFrom(origin));
  if (!explorer || late.length === 0) return false;
  if (explorer.turns.length === 0 || late.some((origin) => tab.unanswered.includes(origin))) return true;
  const partsOfRow = ({ text, items }: ListView): number => median(items.map((item) => text.countIn(item)));
  return explorer.seen.some((list) => partsOfRow(list) > partsOfRow(explorer.opening));
}

/** Opens a page, finds its list and makes that show more. */
class PageExplorer {
  readonly #url: string;
  readonly #context: Context;
  readonly #choice: Choice;

  readonly #keepsSections: boolean;

  constructor(url: string, context: Context, choice: Choice, keepsSections: boolean) {
    this.#keepsSections = keepsSections;
    this.#url = url;
    this.#context = context;
    this.#choice = choice;
  }

  async visit(isPatient: boolean): Promise<Exploration> {
    const tab = await openPage(this.#url, this.#context, !isPatient);
    if (isPatient) await tab.waitLonger();
    await this.#context.onOpen?.(tab);
    const found = await this.#withPartOpen(await this.#withTabOpen(await this.#firstLook(tab)));
    for (const candidate of found.candidates)
      this.#context.gate.log.debug(`The page may be about ${describeCandidate(candidate)}`);
    const [best] = found.candidates;
    if (best?.kind !== 'list') return found;
    if (!this.#context.isOfChild)
      this.#context.gate.log.info(`Found ${counted(best.list.items.length, 'row')}; looking for the way to more`);
    return this.#exploreLists(found);
  }

  #ranked(tab: Tab, text: PageText): Exploration {
    return { tab, text, candidates: rankCandidates(text, tab.exchanges, this.#url, this.#choice) };
  }

  async #firstLook(tab: Tab): Promise<Exploration> {
    const again = async (): Promise<Exploration> => this.#ranked(tab, await snapshotOf(tab));
    let found = await again();
    const { unanswered } = tab;
    if (unanswered.length > 0 && isSurelyTheList(found)) return { ...found, unanswered };
    if (unanswered.length > 0) found = await tab.catchUp().then(again);
    // What is not a list may be the top of a page whose list is still to come.
    const [top] = listsAmong(found.candidates);
    if (top && !this.#isFaint(found) && !found.text.isWaiting && !standsAside(top.list)) return found;
    await tab.waitLonger();
    found = await again();
    if (obstacleIn(tab.exchanges, found.text.dom.url)) return found;
    if (isBlank(found)) {
      await tab.scroll(undefined, 'end');
      await tab.waitLonger();
      found = await again();
    }
    const isThere = (now: Exploration): boolean => now.candidates.length > 0 && !this.#isFaint(now);
    if (isThere(found) || emptyNoticeIn(found.text)) return found;
    const hasCome = async (): Promise<boolean> => isThere(await again());
    if (await tab.lateness.wait({ text: found.text, items: [] }, hasCome)) await tab.waitLonger();
    return again();
  }

  /** A title and a line that says "Running" may pass for a list of two. */
  #isFaint({ candidates: [best] }: Exploration): boolean {
    return this.#choice.isOpen && best?.kind === 'list' && best.isFaint === true;
  }

  /** What the page is about after an act that may bring its list, and the request that was held back, if one was. */
  async #after(act: Act, tab: Tab, before: ListView): Promise<[Exploration, DowserError | undefined]> {
    const turner = new Turner(tab, before);
    const { shown } = await turner.turn(act, before, {
      find: async () => ({ text: await snapshotOf(tab), items: [] }),
    });
    return [this.#ranked(tab, shown.text), turner.mover.doubt];
  }

  /** A child table's list may be loaded only when its tab is chosen. */
  async #withTabOpen(found: Exploration): Promise<Exploration> {
    const { tab, text, candidates } = found;
    const name = this.#choice.constraints.list?.name;
    const control = name !== undefined && candidates.length === 0 ? openerOf(text, name) : undefined;
    if (!control) return found;
    const [now, doubt] = await this.#after(
      { press: { control, name: control.label, sure: false, form: 'next' } },
      tab,
      { text, items: [] },
    );
    if (now.candidates.length === 0 && doubt) throw doubt;
    return now;
  }

  /** Where a page shows only an index of letters, or an accordion's closed groups, the list is behind them. */
  async #withPartOpen(found: Exploration): Promise<Exploration> {
    const { tab, text, candidates } = found;
    const [top] = listsAmong(found.candidates);
    const shown = top?.list ?? { text, items: [] };
    const row =
      this.#choice.constraints.parts && candidates[0] === top ? unopenedParts(shown.text, shown.items) : undefined;
    const first = row?.options.find(
      ({ isMarked, control, label }) => !isMarked && control && !control.disabled && /\p{L}|\d\d/u.test(label),
    );
    if (!row || !first) return found;
    const [now, doubt] = await this.#after({ choose: first, among: row }, tab, shown);
    const span = spanOfGroupNamed(now.text, first.label);
    const inner = span && listWithin(now.text, span);
    if (!inner && doubt) throw doubt;
    const reason = 'it came when a group was opened';
    if (!inner) return row.of === 'letters' ? { ...now, index: row } : now;
    return { ...now, candidates: [{ kind: 'list', list: inner, weight: inner.rows.total('weight'), reason }] };
  }

  /** Makes a list show more. Where a press only leads away, the page is opened again for the other moves. */
  async #moved(explorer: Explorer): Promise<[Explorer, boolean]> {
    const hasMoved = await turnsOrFails(explorer);
    const mayReturn = !hasMoved && explorer.hasLeft && explorer.waysOut.size <= MOST_REVISITS;
    const again = mayReturn ? await this.#explorerOf(explorer.opening, explorer) : undefined;
    for (const name of explorer.waysOut) again?.waysOut.add(name);
    return again ? this.#moved(again) : [explorer, hasMoved];
  }

  /** Explores a list. Scrolling comes before the pager, and rows that only it brings are looked for on the next page. */
  async #explorerFor(found: Exploration, list: ListView): Promise<[Explorer, boolean]> {
    const explorer = new Explorer(found.tab, list, this.#context.gate.log, this.#choice);
    const below = await explorer.rowsBelow();
    const afresh = below && (await this.#explorerOf(list, explorer));
    if (!afresh) return this.#moved(explorer);
    const hasMoved = await turnsOrFails(afresh);
    const [turn] = afresh.turns;
    afresh.growsOnScrolling = turn !== undefined && freshItems(turn, below).length > below.items.length / 2;
    return [afresh, hasMoved];
  }

  async #exploreLists(found: Exploration, mayLookAgain = true): Promise<Exploration> {
    const [top, ...others] = listsAmong(found.candidates) as [ListCandidate, ...ListCandidate[]];
    const sections = this.#choice.constraints.parts && sectionsByCall(top.list, found.tab.exchanges, this.#choice);
    const isNarrowed = sections && !this.#keepsSections && shareOneCall(sections);
    const [explorer, hasMoved] = await this.#explorerFor(found, isNarrowed ? fullest(sections).list : top.list);
    if (hasMoved || sections) return { ...found, explorer, sections };
    const rivals = this.#choice.want ? [] : others.filter(({ weight }) => weight * PAGED_BONUS >= top.weight);
    for (const { list } of rivals) {
      const other = await this.#explorerOf(list, explorer);
      if (other && (await turnsOrFails(other))) return { ...found, explorer: other };
    }
    // The waiting may have let a slower, larger list arrive, or the one thing that the page is about.
    const later = this.#ranked(found.tab, explorer.view);
    if (later.candidates[0]?.kind === 'item') return later;
    const lists = listsAmong(later.candidates);
    const isOvertaken =
      lists[0] && lists[0].weight > top.weight * OVERTAKING && freshItems(top.list, lists[0].list).length > 0;
    if (isOvertaken && mayLookAgain) return this.#exploreLists({ ...found, ...later, candidates: lists }, false);
    return { ...found, explorer };
  }

  /** What was tried on the first list may have moved another, whose first page is then to be had only afresh. */
  async #explorerOf(list: ListView, { tab, view }: Explorer): Promise<Explorer | undefined> {
    const selector = this.#choice.rowsIn ? { xpath: '' } : selectorOfList(list);
    const itemsIn = ({ dom }: PageText): DomNode[] => this.#choice.rowsIn?.(dom) ?? shownRecords(selector, dom);
    const now = { text: view, items: itemsIn(view) };
    const wasMoved = now.items.length === 0 || freshItems(list, now).length > 0;
    if (wasMoved) await (await openPage(this.#url, this.#context)).waitLonger();
    const text = wasMoved ? await snapshotOf(tab, hasOpenPanels(list.text.dom)) : view;
    const items = itemsIn(text);
    return items.length > 0
      ? new Explorer(tab, { ...list, text, items }, this.#context.gate.log, this.#choice)
      : undefined;
  }
}

function mayNeedConsent({ text, explorer, candidates }: Exploration): boolean {
  const hasNotice = [text, explorer?.view ?? text].some(({ dom }) => consentOverlays(dom).length > 0);
  return hasNotice && !explorer?.move && candidates[0]?.kind !== 'data';
}

/** Explores a page. A visit that meets a passing fault, or a consent notice, is made again. */
export async function explore(
  url: string,
  context: Context,
  choice: Choice,
  keepsSections = false,
): Promise<Exploration> {
  const page = new PageExplorer(url, context, choice, keepsSections);
  const backoff = new Backoff(context.gate, MOST_REVISITS);
  for (let isPatient = false; ; ) {
    const wasGiven = context.renderer.inHand !== undefined;
    const found = await page.visit(isPatient);
    if (found.candidates[0]?.kind === 'item') return found;
    // A site may keep its page for browsers, and give other clients a blank one.
    if (
      wasGiven &&
      found.candidates.length === 0 &&
      !emptyNoticeIn(found.text) &&
      !found.tab.exchanges.some(({ kind }) => kind === 'data')
    )
      continue;
    if (!context.renderer.declinesConsent && mayNeedConsent(found)) {
      context.gate.log.info('A consent notice may be in the way; trying again without consenting');
      context.renderer.declinesConsent = true;
      continue;
    }
    const obstacle = isBlank(found) ? obstacleIn(found.tab.exchanges, url) : found.explorer?.obstacle;
    // What was held back may have been a late call of the page's own, which goes out if nothing has been touched.
    if ((obstacle?.kind === 'withheld' || wasTooHasty(found)) && !isPatient) isPatient = true;
    else if (obstacle?.wait === undefined || !(await backoff.wait(obstacle.message, obstacle.wait))) return found;
  }
}
