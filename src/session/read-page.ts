// One page's main content, as Markdown.

import { Mover } from '../browser/mover.ts';
import { openPage, snapshotOf } from '../browser/open-page.ts';
import type { Tab } from '../browser/tab.ts';
import { declaredNext, findNextPage, findPagers, type Pager } from '../extract/controls/pager.ts';
import { isLaterPage, staysOnList } from '../extract/controls/pager-links.ts';
import { readText } from '../extract/formats/dom.ts';
import { readArticle } from '../extract/items/article.ts';
import { articleBodyOf } from '../extract/items/article-body.ts';
import { LEAST_TEXT } from '../extract/items/item-page.ts';
import { isArticle, isOfOneThing, mainContentOf, titleHeadingOf } from '../extract/items/main-content.ts';
import { lengthOf } from '../extract/items/own-prose.ts';
import { subjectOf } from '../extract/items/subject.ts';
import { wallError, wallIn } from '../extract/items/walls.ts';
import { findLists, type RankedList } from '../extract/lists/find-lists.ts';
import { openFolds } from '../extract/lists/panels.ts';
import { declaredSize } from '../extract/lists/stated-total.ts';
import { type PageText, textOfPage } from '../extract/page-text.ts';
import type { Context } from '../harvest/context.ts';
import { firstAnswer, handToBrowser } from '../learn/first-answer.ts';
import { DowserError } from '../model/errors.ts';
import { type Doubt, doubt, doubtOf } from '../model/evidence.ts';
import type { Json, JsonObject } from '../model/json.ts';
import { getRequest, nameOf } from '../model/observation.ts';
import { Secrets } from '../model/secrets.ts';
import { Choice } from '../network-sniffer/ranking/choice.ts';
import { freshItems } from '../network-sniffer/ranking/list-view.ts';
import { obstacleIn } from '../network-sniffer/traffic/obstacles.ts';
import { withEnvironment } from '../recipe/values.ts';
import { closeContext, maskedLog, openContext } from '../run/contexts.ts';
import { checkUrl } from '../run/options/option-values.ts';
import type { RunOptions } from '../run/options/options.ts';

export interface PageContent {
  /** Where any redirects have led. */
  url: string;
  title: string | null;
  /** For an article, whose text is its body alone. */
  author?: Json;
  date?: Json;
  /** For a list or an article that goes on. */
  nextPage?: string;
  /** Why the page may have more than this, where no address leads to that. */
  doubt?: Doubt;
  markdown: string;
}

/** A page with less text may only say that it is loading. */
const hasContent = (text: PageText): boolean => !text.isWaiting && lengthOf(text.pieces) >= LEAST_TEXT;

async function unfolded(tab: Tab): Promise<PageText> {
  const { dom } = await snapshotOf(tab, true);
  openFolds(dom);
  return textOfPage(dom);
}

async function textOnceLoaded(tab: Tab): Promise<PageText> {
  const look = (): Promise<PageText> => unfolded(tab);
  const text = await tab.waitLonger().then(look);
  if (hasContent(text) || wallIn(text.dom)) return text;
  if (await tab.lateness.wait({ text, items: [] }, () => look().then(hasContent))) await tab.waitLonger();
  return look();
}

function factsOf(text: PageText): Omit<PageContent, 'url' | 'markdown'> {
  const { dom } = text;
  const heading = titleHeadingOf(text) ?? dom.nodes.find(({ nodeName }) => nodeName === 'title');
  const title = heading ? readText(dom, heading) : null;
  const { author, date } = isArticle(text) ? readArticle(subjectOf(text)) : ({} as JsonObject);
  return { title, author, date };
}

type WayOn = Pick<PageContent, 'nextPage' | 'doubt'>;

const USE_SCRAPE = { advice: 'Call scrape for all of its records.', options: null };
const goesOn = (reason: string): WayOn => ({ doubt: { ...doubt('more', reason), remedies: [USE_SCRAPE] } });

/** How a page goes on, as far as it says so itself. `list` is what it is about, unless that is one thing. */
function wayOn(text: PageText, list: RankedList | undefined): WayOn | undefined {
  const { dom } = text;
  const end = list ? undefined : articleBodyOf(subjectOf(text))?.texts.at(-1)?.parentNode;
  const items = list?.items ?? (end ? [end] : []);
  const nextPage = items.length > 0 ? findNextPage(text, items, { page: 1 })?.url : undefined;
  // What a page declares as its next may be another chapter, and so may the link below a post.
  const isOwn = (url: string): boolean =>
    list ? url !== declaredNext(dom) || staysOnList(dom.url, url) : isLaterPage(dom.url, url);
  if (nextPage && isOwn(nextPage)) return { nextPage };
  const grid = findLists(text).find((one) => declaredSize(one.items));
  if (grid) return goesOn(`the page draws only ${grid.items.length} of ${declaredSize(grid.items)} rows`);
  const isButton = ({ sure, control }: Pager): boolean => sure && !control.disabled && !control.url;
  return list && findPagers(text, items).some(isButton) ? goesOn('the list goes on behind a button') : undefined;
}

/** Only a scroll shows whether a page loads or draws more. Gives the text to read, and how it goes on. */
async function readOn(tab: Tab, text: PageText): Promise<[PageText, WayOn]> {
  const [list] = isOfOneThing(text) ? [] : findLists(text);
  const said = wayOn(text, list);
  if (said) return [text, said];
  const shown = list ?? { text, items: [] };
  await new Mover(tab, shown).scroll(shown, 'end');
  const later = await unfolded(tab);
  const [now] = list ? findLists(later) : [];
  if (list && now && freshItems(list, now).length > 1)
    return [text, goesOn('the list goes on as the page is scrolled')];
  // A site may go on to its next story, under that one's address.
  return [later.dom.url === text.dom.url && later.pieces.length > text.pieces.length ? later : text, {}];
}

function whyMeagre(text: PageText, obstacle: DowserError | undefined): WayOn {
  if (obstacle && obstacle.status !== 404) return { doubt: doubtOf(obstacle) };
  return text.showsGraphic ? goesOn('the page draws a chart or a map, which is no text') : {};
}

async function render(url: string, context: Context, isWhole: boolean): Promise<PageContent> {
  const tab = await openPage(url, context);
  tab.isAsShown = true;
  const first = await textOnceLoaded(tab);
  const name = nameOf(getRequest(url));
  const wall = wallIn(first.dom);
  if (wall) throw wallError(`${name} shows`, wall);
  const obstacle = obstacleIn(tab.exchanges, url);
  // What stands on a page that still waits for its content is only the frame around it.
  if (first.pieces.length === 0 || (obstacle && first.isWaiting))
    throw obstacle ?? new DowserError(`${name} shows no text; check it in a browser.`);
  const [text, way] = await readOn(tab, first);
  const own = mainContentOf(text, isWhole);
  if (!own && obstacle) throw obstacle;
  // Many a page asks for something optional that it may not have, so that counts only where it shows little.
  const lack = own.length < LEAST_TEXT ? whyMeagre(text, obstacle) : {};
  return { url: text.dom.url, ...factsOf(text), ...lack, ...way, markdown: own || mainContentOf(text, true) };
}

async function contentAt(url: string, context: Context, isWhole: boolean): Promise<PageContent> {
  if (context.gate.delay > 0) context.renderer.warmUp();
  const payload = await firstAnswer(url, context, new Choice());
  const { response, contentType } = payload;
  if (contentType.includes('html') ? payload.data === undefined : !contentType && payload.isHtml) {
    handToBrowser(response, context);
    return context.renderer.despiteCrashes(() => render(url, context, isWhole));
  }
  if (!/^text\/|json|xml/.test(contentType))
    throw new DowserError(
      `${nameOf(getRequest(url))} is neither a page nor text (${contentType}); give another address.`,
    );
  return { url: response.url, title: null, markdown: payload.text };
}

/** A page is rendered first. An address that answers with text or data gives that as it is. */
export async function readPage(address: string, options: RunOptions & { whole?: boolean }): Promise<PageContent> {
  const secrets = new Secrets();
  const url = checkUrl(withEnvironment({ url: address }, process.env, secrets).url);
  const { signal = new AbortController().signal, whole = false } = options;
  const context = openContext([url], options, { secrets, signal, log: maskedLog(options.log, secrets) });
  context.gate.log.info(`Opening ${nameOf(getRequest(url)).slice(4)}`);
  const content = await contentAt(url, context, whole).finally(() => closeContext(context));
  return { ...content, url: secrets.mask(content.url) };
}
