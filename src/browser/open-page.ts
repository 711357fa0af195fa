import { consentOverlays, refusalIn } from '../extract/controls/consent.ts';
import { controlsInWords } from '../extract/controls/targets.ts';
import { parseHtml } from '../extract/formats/dom.ts';
import { openPanels } from '../extract/lists/panels.ts';
import { type PageText, textOfPage } from '../extract/page-text.ts';
import { DowserError } from '../model/errors.ts';
import { type Doubt, doubt } from '../model/evidence.ts';
import { wordsOf } from '../model/names.ts';
import { leavesOf } from '../model/request-tree.ts';
import type { Secrets } from '../model/secrets.ts';
import type { Step } from '../model/step.ts';
import { canonicalUrl } from '../model/urls.ts';
import { HARMFUL_PATH } from '../model/words/request-names.ts';
import type { StoredCookie } from '../politeness/cookies.ts';
import { isPlainRead, withheldBecause } from './mover.ts';
import type { Renderer } from './renderer.ts';
import type { Tab } from './tab.ts';
import type { Guard } from './tap.ts';

/** A browser, and what it does on each page before the list is looked for. */
export interface Browsing {
  renderer: Renderer;
  secrets: Secrets;
  steps: Step[];
  /** Its pages are records' own, and their lists are those of a child table. */
  isOfChild?: boolean;
  /** The cookies that the user's steps have last left, which may be those of a sign-in. Copies of a context share the array. */
  stepCookies: StoredCookie[];
}

/** Whether the user acts on the page, by steps or by code, so that its address alone does not give what it shows. */
export const hasSteps = ({ steps, renderer }: Browsing): boolean => steps.length > 0 || renderer.hasHook;

/** With `opensPanels`, the closed panels of tabs and accordions count as shown. */
export async function snapshotOf(tab: Tab, opensPanels = false): Promise<PageText> {
  const { html, url } = await tab.snapshot();
  const dom = parseHtml(html, url);
  dom.recordUrl = tab.recordUrl;
  if (opensPanels) openPanels(dom);
  return textOfPage(dom);
}

const wordsOn = ({ pieces }: PageText): string => pieces.map(({ text }) => text).join('\n');

/** Steps that end with typing have searched for nothing if the page is as it was, and has asked for nothing with that text. */
export function unheededTyping({ beforeTyping, exchanges }: Tab, text: PageText, steps: Step[]): Doubt | undefined {
  const step = steps.at(-1);
  if (!step || !('fill' in step) || !step.value || beforeTyping !== wordsOn(text)) return undefined;
  const isSent = exchanges.some(({ request }) =>
    leavesOf(request).some(({ value }) => `${value}`.includes(step.value)),
  );
  return isSent
    ? undefined
    : doubt(
        'coverage',
        `typing into "${step.fill}" changed nothing on the page; end the steps with --press Enter or a --click`,
      );
}

/** A site that is told of the refusal would store it, and a refusal that leads elsewhere may lead to a checkout. */
const localOnly = (pageUrl: string): Guard => ({
  request(request, kind) {
    const { pathname } = new URL(request.url);
    // The page may ask for its list only now.
    const isFit =
      kind === 'document'
        ? request.url === pageUrl.split('#')[0]
        : kind === 'script' || !HARMFUL_PATH.test(wordsOf(pathname));
    return isFit && isPlainRead(request, pageUrl) ? undefined : `${withheldBecause(request)}.`;
  },
  allowsMessage: () => false,
});

/** Gets past the page's consent notices without consenting: by refusing where that is offered, else by hiding them. */
async function passConsent(tab: Tab, mayRefuse = true): Promise<void> {
  await tab.waitLonger();
  const { dom } = await snapshotOf(tab);
  for (const overlay of consentOverlays(dom)) {
    const refusal = mayRefuse ? refusalIn(overlay) : undefined;
    if (!refusal?.handle) {
      if (overlay.handle) await tab.putAside(overlay.handle);
      continue;
    }
    await tab.press(refusal.handle, localOnly(dom.url));
    await tab.waitLonger();
    const hasLeft = canonicalUrl((await tab.snapshot()).url) !== canonicalUrl(dom.url);
    if (!hasLeft && !tab.caused.some(({ isWithheld }) => isWithheld)) return;
    // The list's own call may be among those held back. The browser keeps the choice, so a new load makes that call.
    await tab.reload(dom.url);
    return passConsent(tab, false);
  }
}

/** Takes a step of the user's. One that fails names the controls that the page has. */
export async function takeUsersStep(tab: Tab, step: Step, secrets: Secrets): Promise<void> {
  try {
    if ((await tab.step(step)) && 'value' in step) secrets.addGiven(step.value, 'password');
  } catch (error) {
    if (error instanceof DowserError && error.kind === 'no-target')
      error.message += ` ${controlsInWords((await snapshotOf(tab)).dom, 'value' in step)}`;
    throw error;
  }
}

/** Opens a page and does what must be done before its list appears. */
export async function openPage(url: string, context: Browsing, isHasty = false): Promise<Tab> {
  const tab = await context.renderer.visit(url, {
    hasSteps: hasSteps(context),
    isHasty: isHasty && !hasSteps(context),
  });
  tab.recordUrl = context.isOfChild ? url : undefined;
  if (context.renderer.declinesConsent) await passConsent(tab);
  for (const step of context.steps) {
    if (step === context.steps.at(-1) && 'fill' in step)
      tab.beforeTyping = wordsOn(await tab.waitLonger().then(() => snapshotOf(tab)));
    await takeUsersStep(tab, step, context.secrets);
  }
  if (hasSteps(context)) context.stepCookies.splice(0, Infinity, ...(await tab.cookies()));
  return tab;
}
