import { setTimeout as sleep } from 'node:timers/promises';
import type { Browser, BrowserContext, ElementHandle, Frame, Page, Response } from 'playwright';
import { isSignInForm } from '../extract/formats/payload.ts';
import { DowserError, hookError, messageOf } from '../model/errors.ts';
import { LARGEST_TRAFFIC, MIB } from '../model/limits.ts';
import type { HttpResponse } from '../model/observation.ts';
import {
  type Box,
  callOf,
  type Exchange,
  type HttpRequest,
  LAYOUT_ATTRIBUTE,
  nameOf,
  type Snapshot,
  succeeded,
  wasAnswered,
} from '../model/observation.ts';
import type { Step } from '../model/step.ts';
import { isCredentialHeader } from '../model/words/secret-names.ts';
import type { StoredCookie } from '../politeness/cookies.ts';
import type { Gate } from '../politeness/gate.ts';
import { whyItWrites } from '../politeness/read-only.ts';
import { Backoff, withRetries } from '../politeness/retry.ts';
import { redirectTarget, statusError } from '../politeness/status.ts';
import { choose, press, putAside, scroll, scrollLayer, widenGrids } from './in-page/actions.ts';
import { serialize } from './in-page/serialize.ts';
import type { Outlook } from './in-page/watch.ts';
import { readActivity, readOutlook, startWatching } from './in-page/watch.ts';
import type { Prospects } from './lateness.ts';
import { Lateness } from './lateness.ts';
import { type BrowserOptions, launch } from './launch.ts';
import { boxesIn, type Picture, takePicture } from './picture.ts';
import { BRIEF, GLANCE, HASTY, PATIENT, type Patience, settle } from './settle.ts';
import { bridgeSockets } from './sockets.ts';
import { lookFor, takeStep, type Use } from './steps.ts';
import type { Guard } from './tap.ts';
import { Tap } from './tap.ts';

type StorageState = Awaited<ReturnType<BrowserContext['storageState']>>;

export interface Visit {
  /** With steps to take, a sign-in form is a page like any other, whatever its status. */
  hasSteps?: boolean;
  /** The caller will see for itself whether the page needs what has not come. */
  isHasty?: boolean;
  /** A person looks at the page, so its pictures and fonts are fetched. */
  isWatched?: boolean;
  inHand?: HttpResponse;
}

interface Acting {
  guard?: Guard;
  /** The user's own action may write. */
  isUsers?: boolean;
  patience?: Patience;
  hasHadTurn?: boolean;
}

const VIEWPORT = { width: 1366, height: 900 };
const ANSWER_TIMEOUT = 20_000;
const COOKIE_TIMEOUT = 1000;
const LEAST_DATA_BYTES = 300;

/** A browser with one page, whose every action is paced and whose every request is gated and recorded. */
export class Tab {
  /** The address that was opened, if it is a record's own page. */
  recordUrl: string | undefined;
  /** What the page said before the last of the user's steps, if that one types. */
  beforeTyping: string | undefined;
  /** Snapshots have the values that fields show now, and not those of the markup. */
  isAsShown = false;
  /** How long its pages are waited for. */
  readonly lateness: Lateness = new Lateness(this);
  readonly #browser: Browser;
  readonly #gate: Gate;
  readonly #tap: Tap;
  readonly #options: BrowserOptions;
  #page: Page | undefined;
  #address = new URL('about:blank');
  #frames: Frame[] = [];
  #actedAt = 0;
  #unanswered: string[] = [];
  #hasCrashed = false;
  #hasTypedPassword = false;
  readonly #cookieLookups: Promise<void>[] = [];
  /** The calls that have delivered data: an action must wait for the turns of their hosts too. */
  readonly #dataCalls = new Map<string, URL>();

  private constructor(browser: Browser, gate: Gate, tap: Tap, options: BrowserOptions) {
    this.#options = options;
    this.#browser = browser;
    this.#gate = gate;
    this.#tap = tap;
  }

  static async open(gate: Gate, options: BrowserOptions): Promise<Tab> {
    const relay = await gate.openRelay();
    const browser = await launch(options, gate.userAgent, relay.port).catch((error: unknown) => {
      relay.close();
      throw error;
    });
    browser.once('disconnected', relay.close);
    try {
      const tap = new Tap(await browser.newBrowserCDPSession(), gate);
      tap.isWatched = options.headed ?? false;
      relay.admitsBytes = (count) => tap.admits(count);
      await tap.start();
      return new Tab(browser, gate, tap, options);
    } catch (error) {
      await browser.close();
      throw error;
    }
  }

  /** The traffic since the last visit began, or since it was last taken. */
  get exchanges(): Exchange[] {
    return this.#tap.exchanges;
  }

  /** The same with stylesheets and beacons, in the order in which it was sent. */
  get allTraffic(): Exchange[] {
    const startOf = ({ timing }: Exchange): number => timing?.startedAt ?? Infinity;
    return [...this.#tap.exchanges, ...this.#tap.asides].sort((a, b) => startOf(a) - startOf(b) || 0);
  }

  /** The last messages that the page sent on its WebSockets by itself. */
  get ownMessages(): HttpRequest[] {
    return this.#tap.ownMessages;
  }

  /** The site may know the user, and let a press change what is theirs. */
  get isSignedIn(): boolean {
    const headers = Object.keys(this.#gate.headersFor(this.#address));
    return this.#hasTypedPassword || this.#options.storageState !== undefined || headers.some(isCredentialHeader);
  }

  /** The browser has crashed, or a person has closed its last window. */
  get isGone(): boolean {
    return this.#hasCrashed || !this.#browser.isConnected() || this.#page?.context().pages().length === 0;
  }

  /** The traffic that the last action caused. Calls that are still unanswered are marked as failed. */
  get caused(): Exchange[] {
    const unanswered = new Set(this.#tap.awaited.map(({ exchange }) => exchange));
    return this.exchanges
      .filter(({ action, background }) => action === this.#tap.action && !background)
      .map((one) =>
        unanswered.has(one)
          ? { ...one, failure: `${nameOf(one.request)} did not answer in time; try again later.` }
          : one,
      );
  }

  /** Hands over the traffic and forgets it, so that a long run's memory stays flat. */
  takeExchanges(): Exchange[] {
    this.#tap.asides = [];
    this.#tap.bytes = { sent: 0, kept: 0 };
    return this.#tap.exchanges.splice(0, this.#tap.exchanges.length);
  }

  /** Opens a URL as a newcomer: with no cookies or storage from an earlier visit. */
  async visit(url: string, { hasSteps, isHasty, isWatched, inHand }: Visit = {}): Promise<void> {
    this.#tap.isWatched ||= isWatched ?? false;
    this.#address = new URL(url);
    this.#tap.inHand = inHand;
    await this.#gate.admit(this.#address);
    const response = await withRetries(new Backoff(this.#gate), nameOf({ method: 'GET', url }), async () => {
      const page = await this.#newPage();
      const going = (): Promise<unknown> => page.goto(url, { waitUntil: 'commit', timeout: 30_000 }).catch(messageOf);
      const outcome = await this.#act(going, {
        patience: isHasty ? HASTY : BRIEF,
        hasHadTurn: this.#tap.inHand !== undefined,
      });
      const landing = this.exchanges.find(
        ({ kind, response: one }) => kind === 'document' && !(one && redirectTarget(one)),
      );
      if (landing?.refusal) throw new DowserError(landing.refusal, { kind: 'refused' });
      if (landing?.response) return landing.response;
      const code = /ERR_(?:CERT|SSL|TOO_MANY_REDIRECTS)\w*/.exec(`${outcome}`)?.[0];
      if (code) {
        const cause = code.endsWith('REDIRECTS') ? 'redirects in a loop' : 'has no certificate that the browser trusts';
        throw new DowserError(`The page at ${this.#address.host} ${cause} (${code}); check it in your own browser.`);
      }
      throw new DowserError(
        landing?.failure ??
          `The browser could not open ${this.#address.host} (${`${outcome}`.split('\n')[0]}); try again later.`,
        { kind: 'outage' },
      );
    });
    await this.#noteCharset();
    if (!succeeded(response) && !(hasSteps && isSignInForm(response))) throw statusError('GET', response);
  }

  /** Loads a page again, with the cookies and storage that it has. A script may have changed its address meanwhile. */
  async reload(url: string): Promise<void> {
    const page = this.#current;
    const settings = { waitUntil: 'commit', timeout: 30_000 } as const;
    await page.evaluate((address) => history.replaceState(null, '', address), url).catch(() => undefined);
    this.takeExchanges();
    await this.#act(() => page.reload(settings).catch(() => undefined), { guard: this.#tap.guard });
  }

  /** Presses the element that a snapshot gave this handle. Gives false if it is no longer on the page. */
  press(handle: string, guard: Guard): Promise<boolean> {
    const [frame, index] = this.#locate(handle);
    // The press may start a navigation before the answer is back.
    return this.#act(() => this.#answered(frame.evaluate(press, index).catch(() => true)), { guard });
  }

  /** `end` goes on to the very bottom only if a step brings nothing, since each movement may load a page. */
  async scroll(handle: string | undefined, way: 'step' | 'end' | 'top', guard?: Guard): Promise<void> {
    const [frame, index] = this.#locate(handle ?? '0:-1');
    const move = (one: typeof way): Promise<boolean> =>
      this.#answered(frame.evaluate(scroll, { index, way: one }).catch(() => true));
    await this.#act(
      async () => {
        if (await this.#answered(frame.evaluate(scrollLayer, { index, way }).catch(() => false))) return;
        const hasChanged = await move(way === 'end' ? 'step' : way);
        const hasAsked = (): boolean =>
          this.caused.some(({ request, kind }) => kind === 'data' && this.#isFamiliar(request));
        if (way !== 'end' || hasChanged || hasAsked()) return;
        // On a busy machine, the call that the step set off is seen only a moment later.
        await settle(
          this.#current,
          this.#tap,
          HASTY,
          { address: this.#address, since: performance.now() },
          this.#gate.signal,
        );
        if (!hasAsked()) await move('end');
      },
      { guard },
    );
  }

  async choose(handle: string, value: string, guard: Guard): Promise<void> {
    const [frame, index] = this.#locate(handle);
    await this.#act(() => this.#answered(frame.evaluate(choose, { index, value }).catch(() => undefined)), { guard });
  }

  async putAside(handle: string): Promise<void> {
    const [frame, index] = this.#locate(handle);
    await this.#answered(frame.evaluate(putAside, index).catch(() => undefined));
  }

  /** Takes one of the user's own steps, which may do what Dowser would not. Gives true if it typed a password. */
  async step(step: Step): Promise<boolean> {
    const typedPassword = await this.#act(() => takeStep(this.#current, step, this.#gate), { isUsers: true });
    this.#hasTypedPassword ||= typedPassword;
    await this.#afterUser(!('wait' in step));
    return typedPassword;
  }

  /** The first of some targets by which a step would find the element that has this handle. */
  async targetFor(handle: string, targets: string[], use: Use): Promise<string | undefined> {
    const [own, index] = this.#locate(handle);
    // A label is found in the innermost element that shows it.
    const isMeant = (found: Element, at: number): boolean | undefined => __dowser.elements[at]?.contains(found);
    for (const target of targets) {
      const [locator, frame] = (await lookFor(this.#current, target, use)) ?? [];
      if (frame === own && (await locator?.evaluate(isMeant, index).catch(() => false))) return target;
    }
    return undefined;
  }

  /** Turns a person's mouse wheel over a point of the window. That is theirs to pace. */
  async wheel(at: { x: number; y: number }, by: { x: number; y: number }): Promise<void> {
    const { mouse } = this.#current;
    this.#tap.action++;
    await this.#answered(mouse.move(at.x, at.y).then(() => mouse.wheel(by.x, by.y)));
    await this.#settle(GLANCE);
  }

  /** Scrolls the element that has this handle into the window. */
  async bringToView(handle: string): Promise<void> {
    const [frame, index] = this.#locate(handle);
    const show = (at: number): void => __dowser.elements[at]?.scrollIntoView({ block: 'center', behavior: 'instant' });
    await this.#answered(frame.evaluate(show, index));
    await this.#settle(GLANCE);
  }

  /** Gives the page to the user's own code, which may do what a step may. Its pages and calls each wait for the pace. */
  async lend(hook: (page: Page) => unknown): Promise<void> {
    const page = this.#current;
    // These requests would go out from this process, past the browser and its gate.
    await page.request.dispose({ reason: 'page.request would bypass robots.txt; use fetch in page.evaluate' });
    const work = async (): Promise<void> => {
      this.#tap.pacesEach = true;
      try {
        await hook(page);
      } catch (error) {
        this.#gate.signal.throwIfAborted();
        throw hookError('onPage', error);
      } finally {
        this.#tap.pacesEach = false;
      }
    };
    await this.#act(work, { isUsers: true });
    await this.#afterUser(true);
  }

  cookies(): Promise<StoredCookie[]> {
    return this.#current.context().cookies();
  }

  /** Whether the page has set a timer that may yet bring more. */
  async hasTimers(): Promise<boolean> {
    const asking = this.#current.evaluate(readActivity, { to: Date.now(), longest: PATIENT.timer });
    return this.#answered(
      asking.then(
        ({ lastTimer }) => lastTimer > Date.now() - BRIEF.quiet,
        () => true,
      ),
    );
  }

  /** What may yet change the page. */
  async outlook(): Promise<Prospects> {
    const unknown: Outlook = { lastChange: Date.now(), timers: [], hasIntervals: false, heedsScrolling: true };
    const { question, action } = this.#tap;
    return {
      ...(await this.#answered(this.#current.evaluate(readOutlook).catch(() => unknown))),
      question: question && { isCaused: question.action === action, bytesSince: question.bytesSince },
    };
  }

  /** Lets some time pass, and then whatever the page has begun meanwhile. */
  async pause(time: number): Promise<void> {
    await sleep(time, undefined, { signal: this.#gate.signal });
    await this.#settle({ ...BRIEF, call: PATIENT.call });
  }

  /** Gives the last action all the time that a slow page could need. In haste, not for what is unlikely to matter. */
  waitLonger(isHasty = false): Promise<void> {
    return this.#settle({ ...PATIENT, doubtful: isHasty ? HASTY.doubtful : undefined });
  }

  /** Waits for what a hasty visit did not. */
  catchUp(): Promise<void> {
    return this.#settle(BRIEF);
  }

  /** The origins that the last wait gave up on. One that has answered since may have come too late for a snapshot. */
  get unanswered(): string[] {
    return this.#unanswered;
  }

  hasHeardFrom(origin: string): boolean {
    return this.#tap.idle.heard.has(origin);
  }

  async snapshot(): Promise<Snapshot> {
    const page = this.#current;
    this.#checkTraffic();
    for (let attempt = 1; ; attempt++) {
      try {
        if (await this.#answered(page.evaluate(widenGrids))) await this.#settle(PATIENT);
        this.#frames = [];
        return { html: await this.#answered(this.#serialize(page.mainFrame())), url: page.url() };
      } catch (error) {
        if (error instanceof DowserError || this.#gate.signal.aborted) throw error;
        if (attempt === 3 || page.isClosed())
          throw new DowserError('The browser lost the page, which crashed or keeps reloading; try again.', {
            kind: this.isGone ? 'browser-crash' : 'other',
          });
        await this.#settle(BRIEF);
      }
    }
  }

  /** Where the elements of the last snapshot stand, by handle. `areSeen`: only those that the window shows. */
  boxes(areSeen = false): Promise<Map<string, Box>> {
    return this.#answered(boxesIn(this.#frames, areSeen));
  }

  /** A picture of the page from its top, with these texts covered. */
  picture(covered: string[], height = 0): Promise<Picture> {
    const take = (): Promise<Picture> => this.#answered(takePicture(this.#current, covered, height));
    // To show more than the window is to make it taller, and the page may then load more.
    return height > VIEWPORT.height ? this.#act(take, { guard: this.#tap.guard }) : take();
  }

  /** The cookies and storage. With `earlier`, only as much is read again as can be without disturbing the person. */
  async storageState(earlier?: StorageState | false): Promise<StorageState> {
    const page = this.#current;
    if (!earlier) return page.context().storageState({ indexedDB: true });
    const own = await page.evaluate(() => ({
      origin: location.origin,
      localStorage: Object.entries(localStorage).map(([name, value]) => ({ name, value })),
    }));
    const others = earlier.origins.filter(({ origin }) => origin !== own.origin);
    return {
      cookies: await page.context().cookies(),
      origins: own.localStorage.length > 0 ? [...others, own] : others,
    };
  }

  /** Hands the page to a person. What they do is theirs, so it may write, and need not wait for the pace. */
  handOver(): void {
    this.#tap.action++;
    this.#tap.objection = () => undefined;
    this.#tap.guard = undefined;
  }

  close(): Promise<void> {
    return this.#browser.close();
  }

  get #current(): Page {
    if (!this.#page) throw new Error('No page has been visited.');
    return (this.#options.headed && this.#page.context().pages().at(-1)) || this.#page;
  }

  async #noteCharset(): Promise<void> {
    const page = this.#current;
    const { encodings } = this.#gate;
    const charset = await this.#answered(
      page
        .evaluate(() => (document.contentType === 'text/html' ? document.characterSet : undefined))
        .catch(() => undefined),
    );
    if (page.url().startsWith('http')) encodings.note(page.url(), charset);
    for (const { kind, response } of this.exchanges)
      if (kind === 'document' && response) encodings.stamp(response, true);
  }

  async #afterUser(waits: boolean): Promise<void> {
    if (waits) await this.waitLonger().then(() => this.#noteCharset());
    this.#tap.objection = whyItWrites;
    // What the page fetched before a search is not the list that was searched for.
    const repeated = new Set(this.caused.filter(wasAnswered).map(({ request }) => callOf(request)));
    for (const exchange of this.exchanges) {
      if (exchange.action < this.#tap.action && exchange.kind !== 'socket' && repeated.has(callOf(exchange.request)))
        exchange.isSuperseded = true;
    }
  }

  #isFamiliar(request: HttpRequest): boolean {
    return (
      this.#dataCalls.has(callOf(request)) || /page|offset|cursor|after|skip/i.test(request.url + (request.body ?? ''))
    );
  }

  #locate(handle: string): [Frame, number] {
    const [frame = 0, index = -1] = handle.split(':').map(Number);
    return [this.#frames[frame] ?? this.#current.mainFrame(), index];
  }

  async #newPage(): Promise<Page> {
    await this.#page?.context().close();
    this.#noteDataCalls();
    this.takeExchanges();
    this.#tap.forgetPage();
    const context = await this.#browser.newContext({
      viewport: this.#options.headed ? null : VIEWPORT,
      serviceWorkers: 'block',
      storageState: this.#options.storageState,
      acceptDownloads: false,
    });
    if (this.#options.storageState === undefined && this.#gate.signedIn.length > 0)
      await context.addCookies(this.#gate.signedIn);
    await context.addInitScript(startWatching);
    await bridgeSockets(context, this.#gate, this.#tap);
    const page = await context.newPage();
    context.on('page', (popup) => {
      if (!this.#options.headed) void popup.close().catch(() => undefined);
    });
    page.once('crash', () => {
      this.#hasCrashed = true;
    });
    context.on('requestfailed', (request) => this.#tap.abandon(request.url()));
    context.on('response', (response) => this.#cookieLookups.push(this.#noteCookies(response)));
    this.#page = page;
    return page;
  }

  /** Interception hides Set-Cookie, which tracing a credential needs. */
  async #noteCookies(response: Response): Promise<void> {
    const recorded = this.exchanges.findLast((one) => one.response?.url === response.url())?.response;
    const lines = recorded ? await response.headerValues('set-cookie').catch(() => []) : [];
    if (recorded && lines.length > 0) recorded.headers['set-cookie'] = lines.join('\n');
  }

  async #noteCookieScopes(): Promise<void> {
    const open = this.exchanges.filter(({ request, cookieScopes }) => request.headers.cookie && !cookieScopes);
    const cookies = open.length > 0 ? await this.cookies().catch(() => []) : [];
    const scopes = cookies.map(({ name, domain, path }) => ({ name, domain, path }));
    for (const exchange of open) exchange.cookieScopes = scopes;
  }

  #noteDataCalls(): void {
    for (const { kind, request, response } of this.exchanges.filter(wasAnswered)) {
      const url = new URL(response.url);
      if (kind === 'data' && response.body.length >= LEAST_DATA_BYTES) this.#dataCalls.set(callOf(request), url);
    }
  }

  #act<T>(action: () => Promise<T>, { guard, isUsers, patience, hasHadTurn }: Acting): Promise<T> {
    const act = async (): Promise<T> => {
      this.#tap.action++;
      this.#tap.acting = true;
      this.#tap.objection = isUsers ? () => undefined : whyItWrites;
      this.#tap.guard = guard;
      const result = await action();
      this.#actedAt = performance.now();
      await this.#settle(patience ?? (guard ? HASTY : BRIEF));
      return result;
    };
    return this.#gate.act(this.#address, [...this.#dataCalls.values()], act, hasHadTurn);
  }

  async #settle(patience: Patience): Promise<void> {
    this.#tap.acting = true;
    await settle(
      this.#current,
      this.#tap,
      patience,
      { address: this.#address, since: this.#actedAt },
      this.#gate.signal,
    );
    this.#unanswered = this.#tap.awaited.map(({ exchange }) => new URL(exchange.request.url).origin);
    const lookups = [...this.#cookieLookups.splice(0), this.#noteCookieScopes()];
    await Promise.race([Promise.all(lookups), sleep(COOKIE_TIMEOUT, undefined, { ref: false })]);
    this.#tap.acting = false;
    this.#checkTraffic();
    // A dead page brings nothing more, which must not pass for the end of its list.
    if (this.isGone && !this.#options.headed)
      throw new DowserError('The browser crashed; try again.', { kind: 'browser-crash' });
    this.#noteDataCalls();
  }

  #checkTraffic(): void {
    if (!this.#tap.isOverfull) return;
    throw new DowserError(
      `The page at ${this.#address.host} fetched more than ${LARGEST_TRAFFIC / MIB} MiB; check it in your own browser.`,
    );
  }

  /** A page that spins never answers. */
  async #answered<T>(question: Promise<T>): Promise<T> {
    const done = new AbortController();
    const giveUp = async (): Promise<never> => {
      await sleep(ANSWER_TIMEOUT, undefined, { signal: AbortSignal.any([done.signal, this.#gate.signal]) });
      throw new DowserError(`The page at ${this.#address.host} has frozen the browser; check it in your own browser.`);
    };
    return Promise.race([question, giveUp()]).finally(() => done.abort());
  }

  async #serialize(frame: Frame): Promise<string> {
    const frameNumber = this.#frames.push(frame) - 1;
    const frames: [ElementHandle, string][] = [];
    for (const child of frame.childFrames().filter((one) => one.url() !== '')) {
      // Frames come and go, and one that went shows nothing.
      const both = await Promise.all([child.frameElement(), this.#serialize(child)]).catch(() => undefined);
      if (both) frames.push(both);
    }
    return frame.evaluate(serialize, { attribute: LAYOUT_ATTRIBUTE, frameNumber, frames, isAsShown: this.isAsShown });
  }
}
