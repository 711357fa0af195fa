import { hash } from 'node:crypto';
import { Explorer } from '../browser/explorer.ts';
import { snapshotOf } from '../browser/open-page.ts';
import type { BrowserPool } from '../browser/pool.ts';
import type { Tab } from '../browser/tab.ts';
import { linksIn, runsScripts, saysNofollow } from '../extract/controls/links.ts';
import { findPagers } from '../extract/controls/pager.ts';
import { linkFor, linkPattern } from '../extract/controls/record-links.ts';
import type { DomNode } from '../extract/formats/dom.ts';
import { type Dom, ELEMENT } from '../extract/formats/dom.ts';
import { Payload } from '../extract/formats/payload.ts';
import { type PageText, textOfPage } from '../extract/page-text.ts';
import type { Context } from '../harvest/context.ts';
import type { Plan } from '../harvest/harvest.ts';
import type { Proofs } from '../harvest/items/plain-proofs.ts';
import { isProved, provedUpTo, withProof } from '../harvest/items/plain-proofs.ts';
import { faultOfStandIn } from '../harvest/items/redirects.ts';
import { planDomInBrowser } from '../learn/list/in-browser.ts';
import { dataStrategiesOf, firstThatWorks } from '../learn/list/strategies.ts';
import { DowserError, isRefusal, orNothing } from '../model/errors.ts';
import type { Ending } from '../model/evidence.ts';
import { collect } from '../model/evidence.ts';
import type { Exchange, HttpResponse } from '../model/observation.ts';
import { getRequest, nameOf } from '../model/observation.ts';
import type { Row } from '../model/row.ts';
import { canonicalUrl, formOf } from '../model/urls.ts';
import { NOTHING_FOUND } from '../model/words/vocabulary.ts';
import { shownLists } from '../network-sniffer/ranking/candidates.ts';
import type { ListView } from '../network-sniffer/ranking/list-view.ts';
import { obstacleIn } from '../network-sniffer/traffic/obstacles.ts';
import { readPages } from '../run/sources/pages-of-query.ts';
import type { Ledger } from '../state/ledger.ts';
import type { Scope } from './scope.ts';

export interface HubLinks {
  links: string[];
  /** The list's next page, which is no deeper than this one. */
  onward: string[];
  /** What was seen of the page. */
  doms?: Dom[];
  /** How many items of its main list lead to matching pages. */
  listed?: number;
  /** Why some links may be missing. */
  flaw?: DowserError;
  /** Why it is a notice or a wall, and no page of the site. */
  standIn?: DowserError;
  /** It has no link to a matching page, and does not say that it has nothing to list. */
  isBare?: boolean;
}

const PLAIN_HUBS = 'plain hubs';

/** Notes the kinds of page that a recipe knows to need no browser, each with the most matching links that it had. */
export async function notePlainHubs(ledger: Ledger, kinds: Record<string, number> = {}): Promise<void> {
  for (const [kind, size] of Object.entries(kinds)) await ledger.note(PLAIN_HUBS, kind, provedUpTo(size).join(' '));
}

export async function plainHubsIn(ledger: Ledger): Promise<Record<string, number> | undefined> {
  const notes = [...(await ledger.notes(PLAIN_HUBS))].sort().filter(([, text]) => Number.parseInt(text, 10) > 0);
  return notes.length > 0
    ? Object.fromEntries(notes.map(([kind, text]) => [kind, Number(text.split(' ')[1])]))
    : undefined;
}

/** Pages of one kind have the same form of address, the same scripts and the same empty places for those to fill. */
function kindOfPage(url: string, { nodes }: Dom): string {
  const marks = nodes.flatMap(({ nodeType, nodeName, attribs, firstChild }) => {
    if (nodeName === 'script')
      return (
        attribs.src?.split('?')[0] ?? (firstChild?.nodeValue ?? '').replace(/"[^"]*"|'[^']*'|\d+/g, '').slice(0, 200)
      );
    const isEmpty =
      nodeType === ELEMENT &&
      /^(?:div|[ou]l|section|main|tbody|iframe)$|-/.test(nodeName) &&
      !firstChild?.nextSibling &&
      !firstChild?.nodeValue?.trim() &&
      firstChild?.nodeType !== ELEMENT;
    return isEmpty ? `${nodeName}#${attribs.id}.${attribs.class}` : [];
  });
  return hash('sha1', [formOf(url), ...new Set(marks)].join('\n'), 'base64url').slice(0, 10);
}

/** Finds the links of pages that are not wanted themselves, rendering only the kinds that need it. */
export class HubReader {
  readonly #context: Context;
  readonly #browsers: BrowserPool;
  readonly #scope: Scope;
  readonly #ledger: Ledger;

  constructor(context: Context, browsers: BrowserPool, scope: Scope, ledger: Ledger) {
    this.#context = context;
    this.#browsers = browsers;
    this.#scope = scope;
    this.#ledger = ledger;
  }

  async read(url: string, response: HttpResponse): Promise<HubLinks> {
    const { dom, isHtml } = Payload.of(response);
    if (!isHtml) return { links: [], onward: [] };
    const found = saysNofollow(dom, response) ? { links: [], onward: [] } : await this.#linksOf(url, response, dom);
    const isBare = !found.links.some((link) => this.#scope.matches(link));
    const seen = found.doms?.at(-1);
    const standIn = isBare ? faultOfStandIn(nameOf(getRequest(url)), seen ?? dom) : undefined;
    // A contact form may mention its CAPTCHA, but a page that blocks robots has no menu.
    const isForm = standIn && isRefusal(standIn) && found.links.filter((link) => this.#scope.follows(link)).length > 1;
    return {
      ...found,
      isBare: isBare && seen && !textOfPage(seen).says(NOTHING_FOUND),
      standIn: isForm ? new DowserError(standIn.message, { kind: 'sign-in' }) : standIn,
    };
  }

  /** The count is -1 for a kind of page that has ever shown more links in the browser. */
  async #proofsOf(kind: string): Promise<Proofs> {
    const [count = 0, longest = 0, atLongest = 0] =
      (await this.#ledger.notes(PLAIN_HUBS)).get(kind)?.split(' ').map(Number) ?? [];
    return [count, longest, atLongest];
  }

  #listedIn(items: DomNode[]): number {
    return items.filter((item) => linksIn(item.dom, [item]).some((link) => this.#scope.matches(link))).length;
  }

  /** The best of the ranking's lists that leads to matching pages, or else to any that the crawl follows. */
  #listOfLinks(text: PageText, traffic: Exchange[]): ListView | undefined {
    const lists = shownLists(text, traffic);
    const followed = ({ items }: ListView): string[] =>
      linksIn(text.dom, items).filter((link) => this.#scope.follows(link));
    return (
      lists.find(({ items }) => this.#listedIn(items) > 0) ??
      lists.find((list) => followed(list).length >= list.items.length / 2)
    );
  }

  async #linksOf(url: string, response: HttpResponse, dom: Dom): Promise<HubLinks> {
    const text = textOfPage(dom);
    const items = shownLists(text, [])[0]?.items ?? [];
    const pagers = findPagers(text, items).filter(({ sure, control }) => sure && !control.disabled);
    const sent = {
      links: linksIn(dom),
      doms: [dom],
      listed: this.#listedIn(items),
      onward: pagers.flatMap(({ control }) => canonicalUrl(control.url ?? '') ?? []),
    };
    if (!runsScripts(dom)) return sent;
    const kind = kindOfPage(url, dom);
    const size = sent.links.filter((link) => this.#scope.matches(link)).length;
    const isKnownPlain = async (): Promise<boolean> =>
      isProved(await this.#proofsOf(kind), size) && pagers.every(({ control }) => control.url);
    if (await isKnownPlain()) return sent;
    return this.#browsers.inTurn(url, async () => {
      if (await isKnownPlain()) return sent;
      const { traffic, ...shown } = await this.#browsers.use(async (renderer) => {
        const context = { ...this.#context, renderer, pages: undefined };
        const tab = await renderer.visit(url);
        await tab.waitLonger();
        const view = await snapshotOf(tab);
        const listed = this.#listedIn(shownLists(view, tab.exchanges)[0]?.items ?? []);
        const traffic = [...tab.exchanges];
        return { ...(await this.#render(url, response, tab, view, context)), doms: [dom, view.dom], listed, traffic };
      });
      const proofs = await this.#proofsOf(kind);
      const isPlain =
        proofs[0] >= 0 &&
        !shown.flaw &&
        shown.links.every((link) => sent.links.includes(link) || !this.#scope.follows(link));
      await this.#ledger.note(PLAIN_HUBS, kind, isPlain ? withProof(proofs, size, traffic, url).join(' ') : '-1');
      return { ...shown, links: [...new Set([...sent.links, ...shown.links])], onward: sent.onward };
    });
  }

  async #render(url: string, response: HttpResponse, tab: Tab, text: PageText, context: Context): Promise<HubLinks> {
    if (saysNofollow(text.dom, response)) return { links: [], onward: [] };
    const links = linksIn(text.dom);
    const list = this.#listOfLinks(text, tab.exchanges);
    const obstacle = obstacleIn(tab.exchanges, url);
    // The call that failed may be the one that would have brought the links.
    if (!list) return { links, onward: [], flaw: obstacle?.wait === undefined ? undefined : obstacle };
    const next = findPagers(text, list.items).find(({ sure, control }) => sure && !control.disabled)?.control.url;
    const onward = canonicalUrl(next ?? '');
    if (onward && onward !== url && links.includes(onward)) return { links, onward: [onward] };
    const explorer = new Explorer(tab, list, context.gate.log);
    if (!(await explorer.findMove()) && !explorer.obstacle)
      return { links: [...links, ...linksIn(explorer.view.dom)], onward: [] };
    const paged = await this.#page(url, explorer, context);
    return { ...paged, links: [...links, ...paged.links] };
  }

  /** The links of a list that scripts page: through its API if its records give them, else in the browser. */
  async #page(url: string, explorer: Explorer, context: Context): Promise<HubLinks> {
    const shown = explorer.seen
      .flatMap(({ text, items }) => linksIn(text.dom, items))
      .filter((link) => this.#scope.follows(link));
    const wanted = shown.some((link) => this.#scope.matches(link))
      ? shown.filter((link) => this.#scope.matches(link))
      : shown;
    const inBrowser = planDomInBrowser(
      url,
      explorer,
      {
        xpath: explorer.xpath,
        visible: true,
        fields: { links: "xpath:descendant-or-self::a[not(contains(@rel, 'nofollow'))]/@href |> all" },
      },
      context,
    );
    const plan = await orNothing(
      dataStrategiesOf(url, explorer, context).then((strategies) => firstThatWorks(strategies, context)),
    );
    const byApi = plan && (await linksByApi(plan, wanted, url, context));
    if (
      byApi &&
      wanted.filter((link) => byApi.links.some((made) => link.startsWith(made))).length >= wanted.length * 0.9
    )
      return byApi;
    const { rows, ending } = await collect(readPages(inBrowser, context));
    return listedLinks(
      rows.flatMap(({ record }) => [record.links].flat().flatMap((link) => canonicalUrl(`${link}`, url) ?? [])),
      ending,
    );
  }
}

function listedLinks(links: string[], { isEnd, reason, fault }: Ending): HubLinks {
  const flaw = new DowserError(`Its list could not be read to the end: ${reason}`, {
    kind: isRefusal(fault) ? 'refused' : 'other',
  });
  return { links, onward: [], flaw: isEnd ? undefined : flaw };
}

/** The links that a list's records give, by the pattern that makes the `shown` ones of its first page. */
async function linksByApi(plan: Plan, shown: string[], url: string, context: Context): Promise<HubLinks | undefined> {
  let pattern: string | undefined;
  const lacksPattern = (page: Row[]): boolean => {
    pattern ??= linkPattern(
      page.map(({ whole }) => whole),
      shown,
      url,
    )?.pattern;
    return page.length > 0 && pattern === undefined;
  };
  const { rows, ending } = await collect(readPages(plan, context), lacksPattern);
  return pattern === undefined
    ? undefined
    : listedLinks(
        rows.flatMap(({ whole }) => linkFor(pattern as string, url, whole) ?? []),
        ending,
      );
}
