// One page's main content, as Markdown.

import { Mover } from '../browser/mover.ts';
import { openPage, snapshotOf } from '../browser/open-page.ts';
import type { Tab } from '../browser/tab.ts';
import { findNextPage, findPagers } from '../extract/controls/pager.ts';
import { readText } from '../extract/formats/dom.ts';
import { readArticle } from '../extract/items/article.ts';
import { isArticle, isOfOneThing, mainContentOf, titleHeadingOf } from '../extract/items/main-content.ts';
import { lengthOf } from '../extract/items/own-prose.ts';
import { subjectOf } from '../extract/items/subject.ts';
import { wallError, wallIn } from '../extract/items/walls.ts';
import { findLists } from '../extract/lists/find-lists.ts';
import { declaredSize } from '../extract/lists/stated-total.ts';
import type { PageText } from '../extract/page-text.ts';
import type { Context } from '../harvest/context.ts';
import { firstAnswer, handToBrowser } from '../learn/first-answer.ts';
import { DowserError } from '../model/errors.ts';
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
  /** For a list that goes on. */
  nextPage?: string;
  /** What shows that the page has more than it has drawn, where no address leads to that. */
  rest?: string;
  markdown: string;
}

/** A page with less text than this may only say that it is loading. */
const LEAST_TEXT = 200;

const hasContent = (text: PageText): boolean => !text.isWaiting && lengthOf(text.pieces) >= LEAST_TEXT;

async function textOnceLoaded(tab: Tab): Promise<PageText> {
  const look = (): Promise<PageText> => snapshotOf(tab, true);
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

/** How the page's list goes on. Only a scroll shows whether it loads or draws more. */
async function wayOn(tab: Tab, text: PageText): Promise<Pick<PageContent, 'nextPage' | 'rest'>> {
  const lists = findLists(text);
  const list = isOfOneThing(text) ? undefined : lists[0];
  const nextPage = list && findNextPage(text, list.items, { page: 1 })?.url;
  if (nextPage) return { nextPage };
  const grid = lists.find(({ items }) => declaredSize(items));
  if (grid) return { rest: `the page draws only ${grid.items.length} of ${declaredSize(grid.items)} rows` };
  if (!list) return {};
  const pager = findPagers(text, list.items).find(({ sure, control }) => sure && !control.disabled);
  if (pager) return { rest: 'the list goes on behind a button' };
  await new Mover(tab, list).scroll(list, 'end');
  const [later] = findLists(await snapshotOf(tab, true));
  return later && freshItems(list, later).length > 1 ? { rest: 'the list goes on as the page is scrolled' } : {};
}

async function render(url: string, context: Context, isWhole: boolean): Promise<PageContent> {
  const tab = await openPage(url, context);
  tab.isAsShown = true;
  const text = await textOnceLoaded(tab);
  const name = nameOf(getRequest(url));
  const wall = wallIn(text.dom);
  if (wall) throw wallError(`${name} shows`, wall);
  const markdown = mainContentOf(text, isWhole);
  // What stands on a page that still waits for its content is only the frame around it.
  const obstacle = !markdown || text.isWaiting ? obstacleIn(tab.exchanges, url) : undefined;
  if (obstacle || text.pieces.length === 0)
    throw obstacle ?? new DowserError(`${name} shows no text; check it in a browser.`);
  return { url: text.dom.url, ...factsOf(text), ...(await wayOn(tab, text)), markdown };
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
