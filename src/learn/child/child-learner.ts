// Learns the list of a child table on one of its pages, and proves on another that the recipe serves them all.

import { snapshotOf } from '../../browser/open-page.ts';
import { runsScripts } from '../../extract/controls/links.ts';
import { linkToAll, patternOfLinks } from '../../extract/controls/list-links.ts';
import type { Pager } from '../../extract/controls/pager.ts';
import { findPagers, opensMidway } from '../../extract/controls/pager.ts';
import { yearsOf } from '../../extract/controls/part-rows.ts';
import type { DomNode } from '../../extract/formats/dom.ts';
import { Payload } from '../../extract/formats/payload.ts';
import type { ShownList } from '../../extract/lists/dom-list.ts';
import { xpathOfList } from '../../extract/lists/list-xpath.ts';
import {
  countInHeading,
  hasHeadingOf,
  isAlsoIn,
  listNamed,
  mainListOf,
  mentions,
  nameOfList,
  namesOfLists,
  namingOf,
  saysItHasNone,
} from '../../extract/lists/named-lists.ts';
import { type PageText, textOfPage } from '../../extract/page-text.ts';
import { rawText } from '../../extract/selectors/node-values.ts';
import { selectorOf } from '../../extract/spec.ts';
import type { Context } from '../../harvest/context.ts';
import type { Plan } from '../../harvest/harvest.ts';
import type { RecordPages } from '../../harvest/items/record-pages.ts';
import { DowserError, isFault, orFault, orNothing, withoutAdvice } from '../../model/errors.ts';
import { counted } from '../../model/log.ts';
import { quotedAll } from '../../model/names.ts';
import { documentOf } from '../../model/network.ts';
import type { Exchange, HttpResponse } from '../../model/observation.ts';
import { formOf } from '../../model/urls.ts';
import type { ListName } from '../../network-sniffer/ranking/choice.ts';
import { Choice } from '../../network-sniffer/ranking/choice.ts';
import { dataNamed, parseListName, rowsNamed } from '../../network-sniffer/ranking/list-name.ts';
import { listPageOf } from '../../recipe/inputs.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { proveOnPage } from '../inputs/prove-inputs.ts';
import { learn } from '../learn.ts';
import { explore } from '../list/explore.ts';

/** The list as one page has it. */
export interface Lesson {
  plan: Plan;
  /** The record's own page. The list may be on one that this links to. */
  url: string;
  traffic: Exchange[];
  /** How many rows the page showed at first. */
  size: number;
}

/** What a page's HTML shows of the list. */
interface Glance {
  url: string;
  size: number;
  /** Another record's page has the same rows. */
  isCommon: boolean;
  goesOn: boolean;
  /** To a page of the list's own. */
  link: string | undefined;
  isShell: boolean;
}

/** So many pages are glanced at, for one whose list has a pager. They are kept, and so cost no further request. */
const MOST_GLANCES = 30;
/** Fewer rows than this say little of how a row is built, so further pages are tried for a longer list. */
const LEAST_ROWS = 3;
const MOST_TRIED_FOR_MORE = 10;
const ENOUGH_PAGES = 3;
/** If so many pages have no word of the list, its name is wrong. */
const MOST_WITHOUT_SIGN = 30;

const textOfRecord = (sent: HttpResponse, recordUrl: string): PageText =>
  textOfPage(Object.assign(Payload.of(sent).dom, { recordUrl }));

/** What each row begins with, if those may be labels. Rows with the same ones on every page are one thing's fields. */
function labelsOf({ text, items }: ShownList): string | undefined {
  const labels = items.map((item) => text.piecesIn(item)[0]?.text ?? '');
  const areWords = labels.every((label) => /^\D+$/.test(label));
  return areWords && new Set(labels).size === labels.length ? labels.join() : undefined;
}

export class ChildLearner {
  /** The lesson that the recipe was made of. */
  example: Lesson | undefined;
  /** By page, the count in the list's heading, where no list was found under it. */
  readonly unfound = new Map<string, number>();
  readonly #table: string;
  readonly #context: Context;
  readonly #pages: RecordPages;
  #name: ListName;
  readonly #glances: Glance[] = [];
  /** The pages that were tried, and whether they had the list. */
  readonly #tried = new Map<string, boolean | 'unread'>();
  readonly #compared = new Set<string>();
  /** The texts of two pages, by which a list is seen to be the site's and not a record's. */
  readonly #texts = new Map<string, Set<string>>();
  /** Of the pages without the list: how many there were, spoke of it, and said that they have none. */
  readonly #without = { pages: 0, signs: 0, empty: 0 };
  /** The different main lists among them. */
  readonly #listings = new Set<string>();
  readonly #otherNames = new Set<string>();

  constructor(table: string, name: ListName, context: Context, pages: RecordPages) {
    this.#table = table;
    this.#name = name;
    this.#context = context;
    this.#pages = pages;
  }

  /** Why no recipe was learned, unless every page has said that it has no rows. */
  get fault(): DowserError | undefined {
    const { pages, empty } = this.#without;
    if (pages === empty) return undefined;
    const { name = this.#table, rows } = this.#name;
    const others = this.#otherNames.size > 0 ? `; they have ${quotedAll([...this.#otherNames].slice(0, 8))}` : '';
    return new DowserError(
      `None of ${counted(this.#tried.size, 'page')} has a list ${rows ? `at ${selectorOf(rows)}` : `called "${name}"`}${others}; name it as in --child ${this.#table}=TEXT, by its heading, a text in one of its rows, or a selector.`,
    );
  }

  /** A recipe for all these pages. Undefined while more of them are needed, or if none has the list. */
  async learn(urls: string[], isLast: boolean): Promise<Recipe | undefined> {
    for (const url of urls.slice(this.#texts.size, 2)) {
      const sent = await orNothing(this.#pages.get(url));
      this.#texts.set(url, new Set(sent && textOfRecord(sent, url).pieces.map(({ text }) => text)));
    }
    for (const url of urls.slice(this.#glances.length)) if (!this.#hasGlancedEnough) await this.#glanceAt(url);
    if (!this.#hasGlancedEnough && !isLast) return undefined;
    const best = this.#glances.toSorted((a, b) => Number(b.goesOn) - Number(a.goesOn) || b.size - a.size);
    const hasOwn = best.some(({ size, isCommon }) => size > 0 && !isCommon);
    const common = new Set(best.flatMap(({ url, isCommon }) => (hasOwn && isCommon ? url : [])));
    const order = [...new Set([...best.map(({ url }) => url), ...urls])];
    await this.#findExample(
      order.filter((url) => !common.has(url)),
      isLast,
    );
    const { example } = this;
    if (!example || !(isLast || this.#hasExample)) return undefined;
    const mayHaveList = (url: string): boolean => url !== example.url && this.#tried.get(url) !== false;
    const others = order.filter((url) => mayHaveList(url) && !this.#compared.has(url));
    const recipe = await this.recipeOf(example, others);
    return recipe ?? (isLast ? example.plan.recipe : undefined);
  }

  /** Undefined if the page has no such list. */
  async lessonAt(url: string, markupOnly = false): Promise<Lesson | undefined> {
    if (this.#tried.get(url) === false) return undefined;
    const sent = await this.#pages.get(url);
    const text = textOfRecord(sent, url);
    const link = this.#linkOn(text);
    const known = this.#glances.flatMap((one): [string, string][] => (one.link ? [[one.url, one.link]] : []));
    const page = link && patternOfLinks([[url, link], ...known]);
    const linked = page && (await orNothing(this.#planOn(link, markupOnly, true)));
    const mayHaveList = runsScripts(text.dom) || this.#isIn(text, [documentOf(sent)]);
    const plan = linked || (mayHaveList ? await this.#planOn(url, markupOnly, false) : undefined);
    const tab = linked || mayHaveList ? await this.#context.renderer.current() : undefined;
    const traffic = tab?.exchanges.filter(({ isSuperseded }) => !isSuperseded) ?? [];
    if (!plan) return this.#noteWithout(url, tab ? await snapshotOf(tab) : text, traffic);
    const { renderer, gate } = this.#context;
    const child = linked ? { list: this.#name.name, page } : { list: this.#lastingName(plan) };
    Object.assign(plan.recipe, {
      child,
      declineConsent: renderer.declinesConsent || undefined,
      charset: gate.encodings.kept,
    });
    return { plan, url, traffic, size: plan.seen?.[0]?.items.length ?? plan.anchor?.records.length ?? 0 };
  }

  /** A recipe that serves other pages too. Undefined if none of these can show whether it does. */
  async recipeOf(lesson: Lesson, others: string[]): Promise<Recipe | undefined> {
    const { recipe } = lesson.plan;
    // One that asks only for its page needs no proof.
    if (!recipe.request) return recipe;
    for (const other of others.filter((url) => formOf(url) === formOf(lesson.url))) {
      this.#compared.add(other);
      const proved = await orFault(this.#prove(lesson, other));
      this.#context.gate.signal.throwIfAborted();
      if (proved instanceof DowserError && proved.kind === 'other') return this.#inMarkup(lesson, proved);
      if (proved && !(proved instanceof DowserError)) return proved;
    }
    return undefined;
  }

  get #hasGlancedEnough(): boolean {
    const { length } = this.#glances;
    const areShells = length >= ENOUGH_PAGES && this.#glances.every(({ isShell }) => isShell);
    return (
      length >= MOST_GLANCES || areShells || this.#glances.some(({ goesOn }) => goesOn) || this.#areListings(false)
    );
  }

  get #hasExample(): boolean {
    return this.example !== undefined && (this.example.size >= LEAST_ROWS || this.#tried.size >= MOST_TRIED_FOR_MORE);
  }

  /** The pages are about a list that they do not name, as a category is about its products. */
  #areListings(isLast: boolean): boolean {
    const { pages, signs } = this.#without;
    const isUnnamed = this.#name.name !== undefined && this.#name.text === undefined && signs === 0;
    const hasNone = !this.example && this.#glances.every(({ size }) => size === 0);
    return isUnnamed && hasNone && (isLast || pages >= ENOUGH_PAGES) && this.#listings.size * 2 > pages;
  }

  #nameAt(url: string): ListName {
    return { ...this.#name, elsewhere: [...this.#texts].find(([other]) => other !== url)?.[1] };
  }

  #linkOn(text: PageText): string | undefined {
    const { name, elsewhere } = this.#nameAt(text.dom.recordUrl ?? '');
    // Not the rows that hold the user's text: that may be a tab's, and the bar of tabs is no sample of the list.
    return name === undefined ? undefined : linkToAll(text, name, listNamed(text, name, elsewhere)?.items ?? [])?.url;
  }

  async #glanceAt(url: string): Promise<void> {
    const sent = await orNothing(this.#pages.get(url));
    const text = sent && textOfRecord(sent, url);
    const { elsewhere } = this.#nameAt(url);
    const list = text && rowsNamed(text, this.#nameAt(url));
    const items = list?.items ?? [];
    const isLive = ({ sure, control }: Pager): boolean => sure && !control.disabled;
    const link = text && this.#linkOn(text);
    const isLong = text && items.length >= LEAST_ROWS && (link || findPagers(text, items).some(isLive));
    const goesOn = Boolean(isLong || (text && (opensMidway(text, items) || yearsOf(text, items))));
    const isShell = !text || text.pieces.length < 10;
    this.#glances.push({
      url,
      size: items.length,
      isCommon: !!list && isAlsoIn(list, elsewhere),
      goesOn,
      link,
      isShell,
    });
    if (text && items.length === 0 && !isShell && mainListOf(text)) this.#noteWithout(url, text, []);
  }

  async #findExample(order: string[], isLast: boolean): Promise<void> {
    for (const url of order.filter((one) => !this.#tried.has(one))) {
      if (this.#hasExample || this.#areListings(false)) break;
      const lesson = await orFault(this.lessonAt(url));
      this.#context.gate.signal.throwIfAborted();
      if (isFault(lesson, 'no-browser', 'usage')) throw lesson;
      this.#tried.set(url, lesson instanceof DowserError ? 'unread' : lesson !== undefined);
      if (lesson && !(lesson instanceof DowserError) && lesson.size > (this.example?.size ?? -1)) this.#take(lesson);
      const isHopeless = this.#without.signs === 0 && this.#tried.size >= MOST_WITHOUT_SIGN && !this.#name.text;
      if (isHopeless && !this.example && this.fault) throw this.fault;
    }
    if (!this.#areListings(isLast)) return;
    this.#context.gate.log.info(`Taking the main list of each page as its ${this.#table}`);
    this.#rename({});
    const urls = this.#glances.splice(0).map(({ url }) => url);
    for (const url of urls) await this.#glanceAt(url);
    await this.#findExample(
      [...this.#glances.toSorted((a, b) => b.size - a.size).map(({ url }) => url), ...order],
      isLast,
    );
  }

  #take(lesson: Lesson): void {
    this.example = lesson;
    if (this.#name.text !== undefined) this.#rename(parseListName(lesson.plan.recipe.child?.list ?? ''));
  }

  /** A page that lacked the list by its old name may have it by the new. */
  #rename(name: ListName): void {
    this.#name = name;
    for (const [url, hasList] of this.#tried) if (!hasList) this.#tried.delete(url);
  }

  #isIn(text: PageText, traffic: Exchange[]): boolean {
    const { name, rows } = this.#name;
    if (name === undefined && !rows) return true;
    return (
      rowsNamed(text, this.#name) !== undefined ||
      dataNamed(traffic, this.#name).some(({ records }) => records.length > 0)
    );
  }

  #noteWithout(url: string, text: PageText, traffic: Exchange[]): undefined {
    const { name = this.#table } = this.#name;
    const isEmpty = saysItHasNone(text, name) || dataNamed(traffic, this.#name).length > 0;
    const stated = countInHeading(text, name);
    if (stated) this.unfound.set(url, stated);
    this.#without.pages++;
    this.#without.empty += Number(isEmpty);
    this.#without.signs += Number(isEmpty || hasHeadingOf(text, name));
    const main = mainListOf(text);
    if (main) this.#listings.add(labelsOf(main) ?? text.dom.url);
    for (const other of this.#without.pages <= ENOUGH_PAGES ? namesOfLists(text) : []) this.#otherNames.add(other);
    return undefined;
  }

  #choice(markupOnly: boolean, name = this.#name): Choice {
    if (name.hasFields) return new Choice(undefined, name.rows);
    return new Choice(undefined, {}, { markupOnly, list: name.name === undefined && !name.rows ? undefined : name });
  }

  /** A page of the list's own need not name it again. */
  async #planOn(url: string, markupOnly: boolean, isOwnPage: boolean): Promise<Plan | undefined> {
    const planBy = (name: ListName): Promise<Plan | undefined> =>
      learn(url, this.#context, this.#choice(markupOnly, name)).catch((error: unknown) =>
        isFault(error, 'no-list') ? undefined : Promise.reject(error),
      );
    const plan =
      (await planBy(isOwnPage ? { name: this.#name.name } : this.#nameAt(url))) ??
      (isOwnPage ? await planBy({}) : undefined);
    if (!plan || plan.recipe.one || plan.anchor?.records.length === 0) return undefined;
    const { records, source } = plan.recipe;
    const { css, xpath } = this.#name.rows ?? {};
    // The user's selector holds on every page, where one that was learned may hold on this one alone.
    if (source === 'dom' && records.known && records.xpath && (css ?? xpath))
      plan.recipe.records = { ...records, css, xpath, neighbours: undefined, fallback: undefined };
    return plan;
  }

  /** What picks the list on any page, which a text from one row does not. */
  #lastingName({ seen: [view] = [], recipe }: Plan): string {
    const { name = '', text, rows } = this.#name;
    const [language, source] =
      Object.entries({ css: rows?.css, xpath: rows?.xpath, table: rows?.table, jsonpath: rows?.path }).find(
        ([, one]) => one !== undefined,
      ) ?? [];
    if (language) return `${language}:${source}`;
    if (text === undefined || (view && namingOf(view.text, view.items[0] as DomNode, name) > 0)) return name;
    if (!view) return `jsonpath:${recipe.records.path}`;
    const heading = nameOfList(view);
    const title = view.text.dom.nodes.find(({ nodeName }) => nodeName === 'title');
    // A heading that the page's title repeats is this record's own, and no other page has it.
    const isLasting = heading !== undefined && !(title && mentions(rawText(title), heading));
    const isPickedByHeading = isLasting && listNamed(view.text, heading)?.items[0] === view.items[0];
    return isPickedByHeading ? heading : `xpath:${xpathOfList(view.text.dom, view.items)}`;
  }

  async #prove({ plan: { recipe }, traffic }: Lesson, other: string): Promise<Recipe | undefined> {
    const page = listPageOf(recipe, other);
    if (page === undefined || formOf(page) !== formOf(recipe.page)) return undefined;
    const { tab, text, candidates } = await explore(page, this.#context, this.#choice(false));
    if (candidates.length === 0 || candidates[0]?.kind === 'item') return undefined;
    return proveOnPage(recipe, traffic, { url: page, traffic: tab.exchanges, text }, this.#context);
  }

  /** What the browser shows on a page is that page's list, whatever its calls depend on. */
  async #inMarkup({ url, plan }: Lesson, fault: DowserError): Promise<Recipe> {
    this.#context.gate.log.info(`Not using the call behind the ${this.#table}: ${withoutAdvice(fault.message)}`);
    const shown = plan.recipe.source === 'dom' || !plan.seen ? undefined : await this.lessonAt(url, true);
    if (shown && url === this.example?.url) this.example = shown;
    return (shown?.plan ?? plan).recipe;
  }
}
