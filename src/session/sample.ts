// A sample is a run of the one engine that is ended after its first page or two, with what that run saw on its way.

import { openPage, snapshotOf } from '../browser/open-page.ts';
import type { Tab } from '../browser/tab.ts';
import { type PageView, viewOf } from '../discover/observe.ts';
import type { DomNode } from '../extract/formats/dom.ts';
import type { PageText } from '../extract/page-text.ts';
import { RecordReader } from '../extract/records.ts';
import type { Shaped } from '../extract/shape/shaper.ts';
import type { Context } from '../harvest/context.ts';
import type { Plan } from '../harvest/harvest.ts';
import { orNothing } from '../model/errors.ts';
import type { Row } from '../model/row.ts';
import { shownLists } from '../network-sniffer/ranking/candidates.ts';
import { regionOf } from '../network-sniffer/ranking/list-view.ts';
import type { AnyRecipe } from '../recipe/schema.ts';
import { requestOf } from '../recipe/values.ts';
import { askedDetails } from '../run/children/detail-choice.ts';
import type { Watcher } from '../run/job.ts';
import type { OptionsOf } from '../run/options/options.ts';
import { IncompleteError, type Run } from '../run/run.ts';
import { itemsShowing, type OtherList, otherLists } from './other-lists.ts';

export type PreviewOptions = OptionsOf<'preview'>;
export type Start = (options: PreviewOptions) => Run;

/** So many records are read where each costs a request, and where pages are not what a run goes by. */
const FEW_PAGES = 5;
const FEW_QUERIES = 100;

export class Sample implements Watcher {
  readonly source: string | AnyRecipe;
  readonly options: PreviewOptions;
  readonly run: Run;
  /** The first rows as they came, and as they are written. */
  readonly rows: Row[] = [];
  readonly records: Shaped[] = [];
  plan: Plan | undefined;
  opened: { tab: Tab; view: PageView } | undefined;
  crawlDelay = 0;
  /** Why there are no records. */
  fault: IncompleteError | undefined;
  #others: OtherList[] | undefined;
  #pages = 0;

  private constructor(source: string | AnyRecipe, options: PreviewOptions, start: Start) {
    const recipe = typeof source === 'string' ? undefined : source;
    const list = recipe && 'source' in recipe ? recipe : undefined;
    const costsPages = askedDetails(options) || options.child || list?.children || list?.details || (recipe && !list);
    const few = costsPages ? FEW_PAGES : (options.each ?? options.area ?? list?.each ?? list?.area) && FEW_QUERIES;
    this.source = source;
    this.options = options;
    this.run = start({
      ...options,
      limit: options.limit ?? few,
      state: undefined,
      queue: undefined,
      debugDir: undefined,
    });
    this.run.engine.watcher = this;
  }

  /** `start` makes the run of the URL or the recipe with some options. */
  static async take(source: string | AnyRecipe, options: PreviewOptions, start: Start): Promise<Sample> {
    const sample = new Sample(source, options, start);
    await sample.run.toArray().catch((error: unknown) => {
      if (!(error instanceof IncompleteError) || options.signal?.aborted) throw error;
      if (error.report.status !== 'partial') sample.fault = error;
    });
    return sample;
  }

  async onOpen(tab: Tab, context: Context): Promise<void> {
    await tab.waitLonger();
    const text = await snapshotOf(tab);
    const viewing = this.options.picture === false ? undefined : viewOf(tab, text, text.dom.url, context, true);
    this.opened = { tab, view: (await viewing?.catch(() => undefined)) ?? { text } };
  }

  async onPlan(plan: Plan, context: Context): Promise<void> {
    const { recipe } = plan;
    const call = new URL(requestOf(recipe).url);
    this.plan = plan;
    this.crawlDelay = (await orNothing(context.gate.robotsOf(call)))?.crawlDelay ?? 0;
    const isPage = recipe.source !== 'api' || call.pathname !== new URL(recipe.page).pathname;
    const tab =
      this.options.picture && !this.opened && isPage ? await orNothing(openPage(recipe.page, context)) : undefined;
    if (tab) await this.onOpen(tab, context);
  }

  onRecords(records: Shaped[]): void {
    for (const record of records) this.records.push(record);
  }

  isEnough(rows: Row[]): boolean {
    const { paging, parts, details, each, area } = this.plan?.recipe ?? {};
    for (const row of rows) this.rows.push(row);
    this.#pages += rows.length > (paging?.size ?? Infinity) ? 2 : Math.sign(rows.length);
    const costsPages = details !== undefined || this.run.engine.table.children.length > 0;
    return !costsPages && this.#pages >= 2 && Boolean(paging ?? parts ?? each ?? area);
  }

  /** The elements that show the records in a view of their page. */
  itemsIn(text: PageText | undefined): DomNode[] {
    const { plan } = this;
    if (!text || !plan || plan.recipe.one) return [];
    const same = plan.seen?.flatMap((list) => itemsShowing(text, list)) ?? [];
    if (same.length > 0) return [...new Set(same)].sort((a, b) => a.order - b.order);
    if (plan.recipe.source === 'dom') return new RecordReader(plan.recipe.records).rowsIn(text.dom);
    const records = this.rows.map(({ record }) => record);
    return shownLists(text, []).find((list) => regionOf(list).match(records).anchors.length >= 2)?.items ?? [];
  }

  /** The page's other candidates. */
  get others(): OtherList[] {
    const { tab, view } = this.opened ?? {};
    this.#others ??= tab && view ? otherLists(view.text, tab.exchanges, this.itemsIn(view.text)) : [];
    return this.#others;
  }
}
