// Pressing and scrolling a list, with a guard that lets out only the requests that read it.

import type { PageOption } from '../extract/controls/choices.ts';
import type { Control } from '../extract/controls/controls.ts';
import type { Pager } from '../extract/controls/pager.ts';
import type { PartRow } from '../extract/controls/part-rows.ts';
import { LEAST_ALPHABET, valuesOfOption } from '../extract/controls/part-rows.ts';
import type { DomNode } from '../extract/formats/dom.ts';
import { within } from '../extract/formats/dom.ts';
import { DowserError } from '../model/errors.ts';
import { asText } from '../model/json.ts';
import { wordsOf } from '../model/names.ts';
import type { Answered, Exchange, HttpRequest } from '../model/observation.ts';
import { callOf, getRequest, nameOf, wasAnswered } from '../model/observation.ts';
import type { Difference } from '../model/request-tree.ts';
import { leavesOf } from '../model/request-tree.ts';
import { isSameSite } from '../model/urls.ts';
import { HARMFUL_PATH, NAMES_WRITE, TRACKER_PATH } from '../model/words/request-names.ts';
import { tokenIn } from '../model/words/secret-names.ts';
import { clockOf } from '../network-sniffer/paging/clocks.ts';
import { isHeartbeat, isPostbackField, unframed } from '../network-sniffer/platforms/framing.ts';
import { collectionsOf } from '../network-sniffer/ranking/collections.ts';
import type { ListView } from '../network-sniffer/ranking/list-view.ts';
import { regionOf } from '../network-sniffer/ranking/list-view.ts';
import { rank } from '../network-sniffer/ranking/ranking.ts';
import { couldCarryData } from '../network-sniffer/traffic/kinship.ts';
import type { Cause } from '../network-sniffer/traffic/read-evidence.ts';
import {
  asksOnly,
  carriesPosition,
  changesFrom,
  hintsAtPosition,
  isGraphQlQuery,
  isLone,
  isPagingChange,
  isPlain,
  namesOperation,
  namesPart,
  onlyTurns,
} from '../network-sniffer/traffic/read-evidence.ts';
import { replayable } from '../network-sniffer/traffic/replayable.ts';
import type { Paging } from '../recipe/schema.ts';
import type { Tab } from './tab.ts';
import type { Guard } from './tap.ts';

/** How a list is made to show more: by the pager of this name, or by scrolling. */
export type Move = { press: string } | { scroll: true };

const LEAST_SHARE = 0.15;
const SCROLLING = '';
const PART = 'a part';
const PLAIN_PART = 'a letter, range or year';

/** A GET only reads, unless it takes the page's own site a token such as actions need. */
export function isPlainRead({ method, url }: HttpRequest, pageUrl: string): boolean {
  if (method !== 'GET') return method === 'HEAD' || method === 'OPTIONS';
  return !tokenIn(url) || !isSameSite(new URL(url), new URL(pageUrl));
}

export function withheldBecause(request: HttpRequest): string {
  return `Dowser did not send ${nameOf(request)}, as nothing shows that it only reads the list`;
}

/** The names of the fields that a form round a list sends, whichever of its buttons is pressed. */
function fieldsAround([item]: DomNode[]): string[] {
  const form = item?.closest(({ nodeName }) => nodeName === 'form');
  return (form ? within(form.dom, form) : [])
    .filter(({ nodeName, attribs }) => /^(?:input|select)$/.test(nodeName) && attribs.value !== '')
    .flatMap(({ attribs: { name } }) => (name && !isPostbackField(name) ? name : []));
}

/** What the markup has a button's form send, with nothing for a person to fill in: its own value, and any that names no deed. */
function writtenFor(button: DomNode): string[] {
  const form = button.closest(({ nodeName }) => nodeName === 'form');
  const hidden = (form ? within(form.dom, form) : []).filter(({ attribs }) => attribs.type === 'hidden');
  const fields = [
    ...new URLSearchParams(form?.attribs.action?.split('?')[1]),
    ...hidden.map(({ attribs: { name = '', value = '' } }) => [name, value]),
  ];
  const harmless = fields.filter((field) => !NAMES_WRITE.test(wordsOf(field.join(' '))));
  return [...harmless, [button.attribs.name, button.attribs.value]].map((field) => field.join('='));
}

/** Moves one list on one visit. */
export class Mover {
  readonly #tab: Tab;
  readonly #opening: ListView;
  /** The user vouches for the pagers of these names, or for scrolling. */
  readonly #trusted: string[];
  /** What the page asked for by itself, before any move. */
  readonly #own: Answered[];
  readonly #ownMessages: HttpRequest[];
  #feeders: HttpRequest[] | undefined;
  /** By pager, the requests that last brought more of the list. */
  readonly #proved = new Map<string, HttpRequest[]>();
  /** For a move that has so far only shown what the page had: the requests that were held back meanwhile. */
  readonly #unfetched = new Map<string, Exchange[]>();
  #lastAnswers: Answered[] = [];
  #last: { name: string; form: Cause['form']; sent: HttpRequest[]; messages: HttpRequest[] } | undefined;

  constructor(tab: Tab, opening: ListView, trusted?: Paging) {
    this.#tab = tab;
    this.#opening = opening;
    this.#trusted = !trusted
      ? []
      : [
          PART,
          PLAIN_PART,
          ...(trusted.press ? [trusted.press, 'back'] : []),
          ...(trusted.press && !trusted.scroll ? [] : [SCROLLING]),
        ];
    this.#own = tab.exchanges.filter(wasAnswered).filter(({ kind }) => kind !== 'script');
    this.#ownMessages = tab.ownMessages.map(unframed);
  }

  async press({ control: { node, option }, name, form }: Pager, shown: ListView): Promise<void> {
    const handle = node.handle ?? '';
    const guard = this.#guard(name, form, shown, { written: writtenFor(node) });
    await (option === undefined ? this.#tab.press(handle, guard) : this.#tab.choose(handle, option, guard));
  }

  /** Chooses one of the list's parts. */
  async choosePart(option: PageOption, { of, options }: PartRow, shown: ListView): Promise<void> {
    const { node, option: value, url } = option.control as Control;
    // A whole alphabet or a run of ranges can hardly be anything but a pager. A few letters may be grades to give.
    const isAlphabet =
      options.length >= LEAST_ALPHABET || options.some(({ label }) => /^\p{L} ?[-–—] ?\p{L}$/u.test(label));
    const isPlain = of === 'ranges' || (of === 'letters' && isAlphabet) || /^\d{4}$/.test(option.label);
    const guard = this.#guard(isPlain ? PLAIN_PART : PART, isPlain ? 'numbers' : 'next', shown, {
      part: valuesOfOption(option),
    });
    if (value === undefined) await this.#tab.press(node.handle ?? '', guard);
    else await (url ? this.#tab.step({ goto: url }) : this.#tab.choose(node.handle ?? '', value, guard));
  }

  scroll(shown: ListView, way: 'step' | 'end' | 'top'): Promise<void> {
    const item = shown.items.at(way === 'top' ? 0 : -1);
    return this.#tab.scroll(item?.handle, way, this.#guard(SCROLLING, 'scroll', shown));
  }

  /** The last move brought more of the list, which proves its control and its requests. */
  noteGain(): void {
    this.#lastAnswers = this.#tab.caused.filter(wasAnswered);
    if (!this.#last) return;
    const { name, sent } = this.#last;
    const earlier = this.#proved.has(name) ? this.#unfetched.get(name) : [];
    const hasFetched =
      sent.length > 0 || this.#lastAnswers.some((one) => couldCarryData(one, this.#opening.text.dom.url));
    if (hasFetched || !earlier) this.#unfetched.delete(name);
    else this.#unfetched.set(name, [...earlier, ...this.#tab.caused.filter(({ isWithheld }) => isWithheld)]);
    if (sent.length > 0 || !this.#proved.has(name)) this.#proved.set(name, sent);
  }

  /** For a move that brought nothing: why that is no evidence of an end, if it is none. */
  get doubt(): DowserError | undefined {
    const { name = SCROLLING, form, messages = [] } = this.#last ?? {};
    const isPressed = form !== 'scroll' && form !== 'unknown';
    const hasWorked = isPressed
      ? this.#proved.has(name) && name !== PART && name !== PLAIN_PART
      : [...this.#proved.keys()].some((one) => one !== 'back');
    if (hasWorked && !this.#unfetched.has(name)) return undefined;
    const earlier = this.#unfetched.get(name) ?? [];
    // A press that worked without a request does not need it. Scrolling may ask for rows ahead of those it shows.
    const suspects =
      form === 'scroll'
        ? [...earlier, ...this.#tab.caused]
        : this.#tab.caused.filter((one) => !earlier.some(({ request }) => callOf(request) === callOf(one.request)));
    const withheld = suspects
      .filter((one) => one.isWithheld && this.#mayBeForList(one, isPressed))
      .map(({ request }) => request);
    const request = [...withheld, ...messages].find(
      (one) =>
        form !== 'unknown' ||
        hintsAtPosition(one) ||
        (one.method === 'GET' && !tokenIn(one.url) && !this.#isHarmful(one)),
    );
    const cause =
      name === SCROLLING ? 'scrolling' : name === PART || name === PLAIN_PART ? 'choosing a part' : `"${name}"`;
    const advice = `if ${cause} only turns the page, add "trust: true" under "paging" in the recipe that --save-recipe writes`;
    return request && new DowserError(`${withheldBecause(request)}; ${advice}.`, { kind: 'withheld' });
  }

  /** Whether a request that was held back could have brought more of the list, and is not just a page's statistics. */
  #mayBeForList(exchange: Exchange, isPressed: boolean): boolean {
    const { request } = exchange;
    const pageUrl = this.#opening.text.dom.url;
    if (this.#listCalls().some((call) => callOf(call) === callOf(request))) return true;
    // A page reports its clicks and scrolls to where it reported its loading.
    const isFamiliar = this.#own.some((own) => own.kind === 'data' && callOf(own.request) === callOf(request));
    const url = new URL(request.url);
    if (isPressed) return !isFamiliar || !TRACKER_PATH.test(url.pathname);
    return !isFamiliar && couldCarryData(exchange, pageUrl) && isSameSite(url, new URL(pageUrl));
  }

  #guard(name: string, form: Cause['form'], { text, items }: ListView, more?: Partial<Cause>): Guard {
    const last = { name, form, sent: [] as HttpRequest[], messages: [] as HttpRequest[] };
    this.#last = last;
    const cause: Cause = {
      form,
      count: items.length,
      pageUrl: text.dom.url,
      standing: fieldsAround(items),
      ...more,
      wasGiven: (value) =>
        text.dom.nodes.some(({ attribs }) => Object.values(attribs).some((one) => one.includes(value))) ||
        [...this.#lastAnswers, ...this.#own].some(({ response }) => response.body.includes(value)),
    };
    return {
      request: (sent, kind) => {
        if (isPlainRead(sent, text.dom.url) || (form === 'scroll' && sent.method === 'GET'))
          return form === 'unknown' && kind !== 'script' && this.#mayActByGet(sent, name, cause)
            ? `${withheldBecause(sent)}.`
            : undefined;
        const request = replayable(sent, text.dom.url, []);
        if (this.#reads(request, name, cause)) last.sent.push(request);
        else if (!this.#servesList(request, name, cause)) return `${withheldBecause(request)}.`;
        return undefined;
      },
      allowsMessage: (url, message) => {
        const request = unframed({ method: 'POST', url, headers: {}, body: message.toString() });
        // A socket's protocol sends much by itself, and a binary message cannot be read, so the control must speak for those.
        if (isPlain(form) || isHeartbeat(request.body ?? '')) return true;
        const isRead =
          typeof message === 'string'
            ? this.#reads(request, name, cause, this.#ownMessages)
            : !isLone(form) || this.#trusted.includes(name) || this.#proved.has(name);
        (isRead ? last.sent : last.messages).push(request);
        return isRead;
      },
    };
  }

  /** Some sites act on a GET. For a user who is signed in, an unknown button's must hold something like a position. */
  #mayActByGet(sent: HttpRequest, name: string, cause: Cause): boolean {
    if (this.#isHarmful(sent)) return true;
    if (!this.#tab.isSignedIn || !isSameSite(new URL(sent.url), new URL(cause.pageUrl))) return false;
    const request = replayable(sent, cause.pageUrl, []);
    if (!this.#reads(request, name, { ...cause, form: 'more' })) return !this.#servesList(request, name, cause);
    this.#last?.sent.push(request);
    return false;
  }

  #isHarmful(request: HttpRequest): boolean {
    const isFamiliar = this.#own.some((own) => nameOf(own.request) === nameOf(request));
    return !isFamiliar && HARMFUL_PATH.test(wordsOf(new URL(request.url).pathname));
  }

  #reads(request: HttpRequest, name: string, cause: Cause, listCalls?: HttpRequest[]): boolean {
    // Each part has a control of its own, so one that has worked proves nothing of the next.
    const proved = cause.part ? undefined : this.#proved.get(name);
    if (this.#trusted.includes(name) || proved?.some((call) => callOf(call) === callOf(request))) return true;
    const pagesOn = (call: HttpRequest): boolean =>
      changesFrom(call, request)?.every(
        (change) => isPagingChange(change, cause) || (namesPart(change.after, cause) && !namesOperation(change.at)),
      ) ?? false;
    if ([...(listCalls ?? this.#listCalls()), ...[...this.#proved.values()].flat()].some(pagesOn)) return true;
    const carriesPart =
      name === PLAIN_PART && leavesOf({ ...request, headers: {} }).some(({ value }) => namesPart(value, cause));
    // A wizard's Next may say `page: 2` as well, so from such a control a position alone is not enough.
    const page = this.#own.findLast(({ kind, response }) => kind === 'document' && response.url === cause.pageUrl);
    const isPlaced =
      carriesPosition(request, cause) &&
      (request.method === 'GET' ||
        !(isLone(cause.form) || cause.form === 'flanked') ||
        asksOnly(request, cause) ||
        [page?.request ?? getRequest(cause.pageUrl), ...(listCalls ?? this.#listCalls())].some((call) =>
          onlyTurns(request, call, cause),
        ));
    return isGraphQlQuery(request) || ((carriesPart || isPlaced) && !this.#isHarmful(request));
  }

  /** What a page does to show a list: repeat a call of its own, look up the new rows, or renew a token that was turned down. */
  #servesList(request: HttpRequest, name: string, { form, pageUrl }: Cause): boolean {
    const isPaging = this.#proved.has(name) || this.#last?.sent.length !== 0;
    const answers = form === 'unknown' && !isPaging ? [] : this.#tab.caused;
    if (isPaging && answers.some(({ response }) => response?.status === 401 || response?.status === 419)) return true;
    const isFromAnswer = ({ at, after }: Difference): boolean =>
      !namesOperation(at) &&
      (after === undefined ||
        at.startsWith('header') ||
        clockOf(after) !== undefined ||
        answers.some(({ response }) => response?.body.includes(asText(after))));
    return this.#own.some((own) => {
      const changes = own.kind === 'data' ? changesFrom(replayable(own.request, pageUrl, []), request) : undefined;
      return changes && (changes.length === 0 || (answers.some(wasAnswered) && changes.every(isFromAnswer)));
    });
  }

  /** The page's own calls that delivered the list. */
  #listCalls(): HttpRequest[] {
    this.#feeders ??= rank(
      this.#own.filter(({ kind }) => kind === 'data').flatMap(collectionsOf),
      regionOf(this.#opening),
    )
      .filter(({ share }) => share >= LEAST_SHARE)
      .map(({ collection }) => replayable(collection.exchange.request, this.#opening.text.dom.url, []));
    return this.#feeders;
  }
}
