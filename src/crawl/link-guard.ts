// Keeps a crawl from following links that may act, such as a row's "Trash".

import { hash } from 'node:crypto';
import { isPlainPageLink, positionIn, staysOnList } from '../extract/controls/pager-links.ts';
import type { LinkPattern, RowLink } from '../extract/controls/row-links.ts';
import { anchorsIn, fitsLinkPattern, PageLinks } from '../extract/controls/row-links.ts';
import type { Dom, DomNode } from '../extract/formats/dom.ts';
import { wordsOf } from '../model/names.ts';
import type { Secrets } from '../model/secrets.ts';
import { MASK, parametersOf } from '../model/secrets.ts';
import { formOf } from '../model/urls.ts';
import { isPositionParameter } from '../model/words/position-names.ts';
import { ACTION_PATH } from '../model/words/request-names.ts';
import type { LinkToken } from '../model/words/secret-names.ts';
import { looksRandom, tokenIn } from '../model/words/secret-names.ts';
import type { Ledger } from '../state/ledger.ts';
import type { Scope } from './scope.ts';

/** A kind of link that is not followed. */
export interface Unfollowed {
  /** One of them, without its token. */
  url: string;
  reason: string;
  /** Records may be missing for it. */
  isDoubt?: boolean;
  /** It was left only because the crawl is signed in. */
  isUncovered?: boolean;
  /** By which its like are known on pages where one stands alone. */
  pattern?: LinkPattern;
}

const UNFOLLOWED = 'unfollowed links';
const DOUBTS = 'links in doubt';
const MOST_KINDS = 200;
const LEAST_SERIES = 3;
const TOKEN = 'It carries a one-time token, so it may change something';
const REPEATED = 'Every row repeats it, so it may act on its row';
const NAMED = 'Its address names an action';
const UNCOVERED = 'No glob covers it, and the crawl is signed in.';
const VARIANT = 'It adds a parameter to a matching page, and the crawl is signed in';
/** More links than this to one path may be a list's items. */
const MOST_ACTIONS = 8;
const MOST_LEFT = 10_000;
const TO_SETTLE = 'if it only reads, give it a --match or --include of its own, and else --exclude it';

/** One link of each kind that was left and that nothing else led to. */
export async function unreachedIn(ledger: Ledger): Promise<Unfollowed[]> {
  const byKind = new Map<string, Unfollowed>();
  for (const [name, text] of [...(await ledger.notes(UNFOLLOWED)), ...(await ledger.notes(DOUBTS))].sort()) {
    const kind = name.split(' ', 2).join(' ');
    const link: Unfollowed = JSON.parse(text);
    if (!byKind.has(kind) && (await ledger.countNew([link.url])) > 0) byKind.set(kind, link);
  }
  return [...byKind.values()];
}

async function patternsIn(ledger: Ledger): Promise<Unfollowed[]> {
  const notes = [...(await ledger.notes(UNFOLLOWED))].sort();
  return notes.map(([, text]): Unfollowed => JSON.parse(text)).filter(({ pattern }) => pattern);
}

/** Rails, Turbo and htmx turn such a link into a request that writes. */
function isMarkedAsAction({ attribs }: DomNode): boolean {
  const method = attribs['data-method'] ?? attribs['data-turbo-method'] ?? 'get';
  return (
    method.toLowerCase() !== 'get' ||
    ['data-confirm', 'data-turbo-confirm', 'hx-delete'].some((name) => name in attribs) ||
    /\bconfirm\s*\(/.test(attribs.onclick ?? '')
  );
}

export function namesAction(address: string): boolean {
  const url = new URL(address);
  return ACTION_PATH.test([...url.pathname.split('/'), ...[...url.searchParams].flat()].map(wordsOf).join('/'));
}

const inDoubt = (url: string, reason: string): Unfollowed => ({
  url,
  reason: `${reason}; ${TO_SETTLE}.`,
  isDoubt: true,
});
const hidden = (url: string, token: string): string =>
  url.replace(token, MASK).replace(encodeURIComponent(token), MASK);
const withoutRandom = (url: string): string =>
  parametersOf(url)
    .flatMap(([, value]) => (looksRandom(value) ? value : []))
    .reduce(hidden, url);
const kindOf = (url: string): string => url.replace(/=[^&]*\d[^&]*|\d+/g, '');

export class LinkGuard {
  readonly #scope: Scope;
  readonly #ledger: Ledger;
  readonly #secrets: Secrets;
  /** Whether a request to an address would carry the user's sign-in. */
  readonly #isSignedIn: (url: string) => boolean;
  readonly #left = new Set<string>();
  readonly #noted = new Set<string>();

  constructor(scope: Scope, ledger: Ledger, secrets: Secrets, isSignedIn: (url: string) => boolean) {
    this.#scope = scope;
    this.#ledger = ledger;
    this.#secrets = secrets;
    this.#isSignedIn = isSignedIn;
  }

  /** Those of a page's links that only read. `doms` are what was seen of the page, and `pagers` its next pages. */
  async readOnly(links: string[], doms: Dom[], pagers: string[] = []): Promise<string[]> {
    const isOfList = this.#pagesOf(doms[0]?.url, pagers);
    const wanted = links.filter((url) => isOfList(url) || (this.#scope.follows(url) && !this.#left.has(url)));
    // Most pages have only links that have passed before, and judging takes as long as reading the page.
    if ((await this.#ledger.countNew(wanted)) === 0) return wanted;
    const patterns = await patternsIn(this.#ledger);
    const verdicts = new Map(doms.flatMap((dom) => [...this.judge(dom, patterns)]));
    const kept: string[] = [];
    for (const url of wanted) {
      const isPager = pagers.includes(url) && isPlainPageLink(url);
      const unfollowed = isPager
        ? undefined
        : ((verdicts.has(url) ? verdicts.get(url) : this.#byAddress(url, patterns)) ??
          (await this.#ofVariant(url, wanted)));
      if (unfollowed) await this.#note(unfollowed, patterns.length);
      else if (isOfList(url) || (await this.isCovered(url))) kept.push(url);
    }
    return kept;
  }

  /** Whether a page may be asked for with what the request would carry. One that may not is noted. */
  async isCovered(url: string): Promise<boolean> {
    if (!this.#isSignedIn(url) || this.#scope.names(url)) return true;
    if (this.#left.size < MOST_LEFT && this.#left.add(url))
      await this.#note({ url: withoutRandom(url), reason: UNCOVERED, isUncovered: true }, 0);
    return false;
  }

  /** Those of an earlier run's pages that may be asked for again. It may have taken a link that acts for a record. */
  async safeAgain(urls: string[]): Promise<string[]> {
    const kept: string[] = [];
    for (const url of urls) {
      const unfollowed = await this.#ofVariant(url, urls);
      if (unfollowed) await this.#note(unfollowed, 0);
      else kept.push(url);
    }
    return kept;
  }

  /** A glob that names no query covers a record's page, and not what a further parameter may do to that record. */
  async #ofVariant(url: string, beside: string[]): Promise<Unfollowed | undefined> {
    if (!url.includes('?') || !this.#isSignedIn(url)) return undefined;
    const [path = '', query = ''] = url.split('?');
    const parameters = query.split('&');
    const plain = parameters
      .flatMap((parameter, at) => {
        const others = parameters.toSpliced(at, 1).join('&');
        if ([...new URLSearchParams(parameter)].every(isPositionParameter)) return [];
        return others ? [path, `${path}?${others}`] : path;
      })
      .filter(
        (one, at, all) => all.indexOf(one) === at && this.#scope.matches(one) && !this.#scope.singlesOut(url, one),
      );
    if (!plain.some((one) => beside.includes(one)) && (await this.#ledger.countNew(plain)) === plain.length)
      return undefined;
    const isSeries = beside.filter((one) => one.startsWith(`${path}?`)).length > MOST_ACTIONS;
    return isSeries
      ? inDoubt(withoutRandom(url), VARIANT)
      : { url: withoutRandom(url), reason: `${VARIANT}.`, isUncovered: true };
  }

  /** Any link may act for a user who is signed in. Beside what a glob covers, the sign-in goes only to a list's other pages. */
  #pagesOf(page: string | undefined, pagers: string[]): (url: string) => boolean {
    if (page === undefined || !this.#isSignedIn(page)) return () => false;
    const numberless = (url: string): string => url.replace(/\d+/g, '');
    const own = positionIn(page) === undefined ? [] : [page];
    const forms = [...own, ...pagers.filter((url) => staysOnList(page, url) && isPlainPageLink(url))].map(numberless);
    return (url) => forms.includes(numberless(url)) && staysOnList(page, url) && this.#scope.follows(url, true);
  }

  /** For each link of a page, why it is not followed, or undefined if it is. */
  judge(dom: Dom, patterns: Unfollowed[] = []): Map<string, Unfollowed | undefined> {
    const anchors = anchorsIn(dom).filter(({ url }) => this.#scope.allows(url));
    const links = new PageLinks(anchors);
    const repeated = links.repeated((url) => this.#scope.matches(url));
    const known = patterns.filter(({ pattern }) => pattern && !links.areTitles(pattern));
    const verdicts = new Map<string, Unfollowed | undefined>();
    for (const anchor of anchors) {
      const { url } = anchor;
      verdicts.set(url, verdicts.get(url) ?? this.#byAddress(url, known) ?? this.#unnamedToken(url, dom));
      // A manual may well have a page about "delete".
      if (this.#isNamedAction(url) && !this.#tokenIn(url) && this.#scope.matches(url) && links.hasSiblings(anchor))
        verdicts.set(url, inDoubt(url, NAMED));
    }
    for (const link of repeated.filter(({ url }) => !this.#tokenIn(url) && !this.#isNamedAction(url))) {
      const verdict = this.#ofRow(link);
      if (verdict || this.#scope.singlesOut(link.url, link.own)) verdicts.set(link.url, verdict);
    }
    const views = repeated.filter(({ url, own }) => url === own && !this.#isSignedIn(url) && this.#scope.matches(url));
    for (const [url, verdict] of this.#ofSigned([...links.titled, ...views])) verdicts.set(url, verdict);
    for (const { url } of anchors.filter(({ node }) => isMarkedAsAction(node)))
      verdicts.set(url, {
        url: hidden(url, this.#tokenIn(url)?.value ?? '\0'),
        reason: 'The page marks it as an action.',
      });
    return verdicts;
  }

  #tokenIn(url: string): LinkToken | undefined {
    const token = url.includes('?') || /[\w]{12}/.test(url) ? tokenIn(url) : undefined;
    return token && !this.#secrets.given.has(token.value) ? token : undefined;
  }

  /** Unless a glob asks for it and not for every address beside it. */
  #isNamedAction(url: string): boolean {
    return namesAction(url) && !this.#scope.singlesOut(url, url.replace(/[^/]*\/?(?:\?.*)?$/, '_'));
  }

  #byAddress(url: string, patterns: Unfollowed[]): Unfollowed | undefined {
    const token = this.#tokenIn(url);
    if (token) return { url: hidden(url, token.value), reason: `${TOKEN}.` };
    if (this.#isNamedAction(url)) return { url, reason: `${NAMED}.` };
    const like = patterns.find(({ pattern }) => pattern && fitsLinkPattern(url, pattern));
    return like && { ...like, url };
  }

  /** The page's own hidden token, under a name that says nothing. */
  #unnamedToken(url: string, dom: Dom): Unfollowed | undefined {
    const parameters = url.includes('?') ? parametersOf(url) : [];
    const [, token] =
      parameters.find(
        ([name, value]) =>
          looksRandom(value) &&
          !value.includes('-') &&
          !isPositionParameter([name, value]) &&
          !dom.url.includes(value) &&
          !this.#secrets.given.has(value),
      ) ?? [];
    if (token === undefined) return undefined;
    const isPagesOwn = dom.nodes.some(
      ({ nodeName, attribs }) =>
        /^(?:input|meta)$/.test(nodeName) &&
        (attribs.value ?? attribs.content) === token &&
        /token|csrf|xsrf|nonce/i.test(attribs.name ?? ''),
    );
    return isPagesOwn ? { url: hidden(url, token), reason: `${TOKEN}.` } : undefined;
  }

  #ofRow({ url, own, isUntitled, pattern, namesRow, hasVerb }: RowLink): Unfollowed | undefined {
    if (url === own) return undefined;
    const isSamePage = url.split('?')[0] === own.split('?')[0];
    const added = parametersOf(url).filter(([name]) => !parametersOf(own).some(([other]) => other === name));
    // A thread's row links to its later pages too.
    const isLaterPage = isSamePage && added.length > 0 && added.every(isPositionParameter);
    if (isLaterPage || this.#scope.singlesOut(url, own)) return undefined;
    // Any other link may be the way to the records, as a meeting's "Minutes" or a section's "See all" is.
    const isOnRecord = this.#scope.matches(own) && (namesRow || hasVerb);
    if (!isOnRecord && !hasVerb && !this.#isSignedIn(url)) return undefined;
    const verdict =
      isOnRecord && (isSamePage || !this.#scope.matches(url))
        ? { url, reason: `${REPEATED}.` }
        : inDoubt(url, REPEATED);
    // A stranger may find the way on the row's own page instead, which settles the doubt.
    const isKnownElsewhere =
      (isOnRecord || (this.#isSignedIn(url) && namesRow)) && !(isUntitled && fitsLinkPattern(own, pattern));
    // A parameter that names the page it stands on would make a pattern of every page.
    const fixed = pattern.fixed.filter(([at, value]) => at.startsWith('path') || /^\D{0,30}$|^\d$/.test(value));
    return isKnownElsewhere ? { ...verdict, pattern: { ...pattern, fixed } } : verdict;
  }

  /** A list may sign the address of each of its items, with a token of its own. */
  *#ofSigned(items: { url: string }[]): Generator<[string, Unfollowed | undefined]> {
    const signed = [...new Set(items.map(({ url }) => url))].flatMap((url) => {
      const token = this.#tokenIn(url);
      return token ? [{ url, ...token, kind: kindOf(url), form: formOf(url) }] : [];
    });
    for (const { url, value, guardsAction, kind, form } of signed) {
      const fellows = signed.filter((other) => other.kind === kind);
      if (!guardsAction && new Set(fellows.map((other) => other.value)).size >= LEAST_SERIES) yield [url, undefined];
      else if (this.#scope.matches(url) && signed.filter((other) => other.form === form).length >= LEAST_SERIES)
        yield [
          url,
          {
            url: hidden(url, value),
            reason: `${TOKEN}; take its list with "dowser scrape --details PATTERN", or --exclude it.`,
            isDoubt: true,
          },
        ];
    }
  }

  async #note(unfollowed: Unfollowed, count: number): Promise<void> {
    const { url, pattern, isDoubt, isUncovered } = unfollowed;
    const kind = hash('sha1', pattern ? JSON.stringify(pattern) : kindOf(url), 'base64url').slice(0, 12);
    // A sitemap or a title may have led to the same page.
    const isOpen = Boolean(isDoubt ?? isUncovered) && (await this.#ledger.countNew([url])) > 0;
    const name = `${kind} ${isOpen}`;
    const text = JSON.stringify({ ...unfollowed, url: this.#secrets.inRecord(url) });
    // Each is kept, since reaching one of them later says nothing of the others.
    if (isOpen) await this.#ledger.note(DOUBTS, `${name} ${hash('sha1', url, 'base64url')}`, text);
    if (this.#noted.has(name) || (!isOpen && Math.max(count, this.#noted.size) >= MOST_KINDS)) return;
    this.#noted.add(name);
    await this.#ledger.note(UNFOLLOWED, name, text);
  }
}
