// Shows what a run would give, from its first page or two. It is a run of the one engine that is ended early.

import { openPage, snapshotOf } from '../../browser/open-page.ts';
import type { Tab } from '../../browser/tab.ts';
import { findPartRows } from '../../extract/controls/part-rows.ts';
import { type DomNode, languageOf, readText } from '../../extract/formats/dom.ts';
import { RecordReader } from '../../extract/records.ts';
import type { Shaped } from '../../extract/shape/shaper.ts';
import type { Context } from '../../harvest/context.ts';
import type { Plan } from '../../harvest/harvest.ts';
import { orNothing } from '../../model/errors.ts';
import type { Row } from '../../model/row.ts';
import { shownLists } from '../../network-sniffer/ranking/candidates.ts';
import { regionOf } from '../../network-sniffer/ranking/list-view.ts';
import { wantFlags } from '../../network-sniffer/ranking/unsure.ts';
import type { AnyRecipe } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';
import { askedDetails } from '../../run/children/detail-choice.ts';
import type { Watcher } from '../../run/job.ts';
import type { OptionsOf } from '../../run/options/options.ts';
import { pagingInWords } from '../../run/plain-words.ts';
import { IncompleteError, type Run } from '../../run/run.ts';
import { originOf } from '../../run/stages/shaping.ts';
import type { Table } from '../../run/table.ts';
import { boxAround } from '../feeds.ts';
import { type PageView, viewOf } from '../observe.ts';
import { choiceFor, commandFor } from './command.ts';
import { estimate } from './estimate.ts';
import { headingAbove, itemsShowing, otherLists } from './other-lists.ts';
import type { Preview, PreviewList } from './preview-facts.ts';
import { renderPreview } from './preview-page.ts';
import { columnsOf } from './sample.ts';

export type PreviewOptions = OptionsOf<'preview'>;

/** So many records are read where each costs a request, and where pages are not what a run goes by. */
const FEW_PAGES = 5;
const FEW_QUERIES = 100;

/** Notes what a run sees, and ends it after its second page. */
class FirstPages implements Watcher {
  readonly records: Shaped[] = [];
  plan: Plan | undefined;
  opened: { tab: Tab; view: PageView } | undefined;
  crawlDelay = 0;
  hasChildren = false;
  readonly #wantsPicture: boolean;
  #pages = 0;

  constructor(wantsPicture: boolean) {
    this.#wantsPicture = wantsPicture;
  }

  async onOpen(tab: Tab, context: Context): Promise<void> {
    await tab.waitLonger();
    const text = await snapshotOf(tab);
    this.opened = { tab, view: await viewOf(tab, text, text.dom.url, context, true).catch(() => ({ text })) };
  }

  async onPlan(plan: Plan, context: Context): Promise<void> {
    const { recipe } = plan;
    const call = new URL(requestOf(recipe).url);
    this.plan = plan;
    this.crawlDelay = (await orNothing(context.gate.robotsOf(call)))?.crawlDelay ?? 0;
    const isPage = recipe.source !== 'api' || call.pathname !== new URL(recipe.page).pathname;
    const tab =
      this.#wantsPicture && !this.opened && isPage ? await orNothing(openPage(recipe.page, context)) : undefined;
    if (tab) await this.onOpen(tab, context);
  }

  onRecords(records: Shaped[]): void {
    for (const record of records) this.records.push(record);
  }

  isEnough({ length }: Row[]): boolean {
    const { paging, parts, details, each, area } = this.plan?.recipe ?? {};
    this.#pages += length > (paging?.size ?? Infinity) ? 2 : Math.sign(length);
    return (
      this.plan !== undefined &&
      !details &&
      !this.hasChildren &&
      this.#pages >= 2 &&
      Boolean(paging ?? parts ?? each ?? area)
    );
  }

  /** The elements of the page's screenshot that show the records. */
  get items(): DomNode[] {
    const { plan } = this;
    const text = this.opened?.view.text;
    if (!text || !plan || plan.recipe.one) return [];
    if (plan.seen?.[0]) return itemsShowing(text, plan.seen[0]);
    if (plan.recipe.source === 'dom') return new RecordReader(plan.recipe.records).rowsIn(text.dom);
    const records = this.records.map(({ full }) => full);
    return shownLists(text, []).find((list) => regionOf(list).match(records).anchors.length >= 2)?.items ?? [];
  }
}

function partsOf({ plan }: FirstPages): Preview['parts'] {
  const [shown] = plan?.seen ?? [];
  const rows = shown ? findPartRows(shown.text, shown.items).filter(({ current }) => current) : [];
  const first = rows.find(({ of }) => of === 'filters');
  return rows
    .filter((row) => row === first || row.of === plan?.recipe.parts?.of)
    .map(({ of, name, current, options }) => ({
      name: of === 'filters' ? name : of,
      shown: current?.label ?? null,
      all: options.map(({ label }) => label),
      option: of === plan?.recipe.parts?.of ? null : '--all-parts',
    }));
}

function listsOf(seen: FirstPages, { engine, recipe }: Run, options: PreviewOptions, isRecipe: boolean): PreviewList[] {
  const { items, opened } = seen;
  const text = seen.opened?.view.text;
  const written = seen.records.map(({ record }) => record);
  // The options of `run` name the columns as the recipe writes them.
  const startsAnew = isRecipe && !options.columns;
  const full = isRecipe ? written : seen.records.map((one) => one.full);
  const shape = startsAnew
    ? { types: options.types }
    : isRecipe
      ? { columns: options.columns, types: options.types }
      : engine.table.shaping.shape;
  const language = text && languageOf(text.dom);
  const own: PreviewList = {
    name: (text && headingAbove({ text, items })) ?? null,
    options: choiceFor(options),
    records: written.length,
    columns: columnsOf(written, full, shape, { ...originOf(recipe), language }),
    box: boxAround(items, opened?.view),
  };
  const others = opened && !isRecipe ? otherLists(opened.view.text, opened.tab.exchanges, items) : [];
  return [
    own,
    ...others.map(({ view, want, records, isData }) => ({
      name: headingAbove(view) ?? null,
      options: wantFlags(want),
      records: records.length,
      columns: columnsOf(records, records, {}, { language, isData }),
      box: boxAround(view.items, opened?.view),
    })),
  ];
}

function tableOf({ name = '', sample, shaping, recipe }: Table): Preview['tables'][number] {
  const written = sample.map(({ record }) => record);
  const full = sample.map((one) => one.full);
  return { name, records: written.length, columns: columnsOf(written, full, shaping.shape, originOf(recipe.current)) };
}

/** `start` makes the run of a URL or a recipe with these options. */
export async function previewOf(
  source: string | AnyRecipe,
  options: PreviewOptions,
  start: (options: PreviewOptions) => Run,
): Promise<Preview> {
  const recipe = typeof source === 'string' ? undefined : source;
  const list = recipe && 'source' in recipe ? recipe : undefined;
  const costsPages = askedDetails(options) || options.child || list?.children || list?.details || (recipe && !list);
  const few = costsPages ? FEW_PAGES : (options.each ?? options.area ?? list?.each ?? list?.area) && FEW_QUERIES;
  const run = start({
    ...options,
    limit: options.limit ?? few,
    ...{ state: undefined, queue: undefined, debugDir: undefined },
  });
  const seen = new FirstPages(options.picture ?? false);
  const { engine, report } = run;
  engine.watcher = seen;
  seen.hasChildren = engine.table.children.length > 0;
  await run.toArray().catch((error: unknown) => {
    if (!(error instanceof IncompleteError) || report.status !== 'partial' || options.signal?.aborted) throw error;
  });
  const dom = seen.opened?.view.text.dom;
  const title = dom?.nodes.find(({ nodeName }) => nodeName === 'title');
  const page = recipe?.page ?? engine.table.job.site?.urls[0] ?? '';
  const found = {
    title: (title && readText(title.dom, title)) || new URL(page).host,
    paging: seen.plan ? pagingInWords(seen.plan.recipe) : null,
    estimate: estimate(report, seen.plan, Math.max(options.delay ?? 1, seen.crawlDelay)),
    lists: listsOf(seen, run, options, recipe !== undefined),
    tables: engine.table.all.slice(1).map(tableOf),
    parts: partsOf(seen),
    mapping: run.recipe?.records && 'standard' in run.recipe.records ? (run.recipe.records.standard ?? null) : null,
  };
  const masked: typeof found = JSON.parse(JSON.stringify(found), (_, value) =>
    typeof value === 'string' ? engine.secrets.mask(value) : value,
  );
  const facts = {
    ...masked,
    report,
    command: commandFor(page, recipe && (options.file ?? 'RECIPE'), options, engine.secrets),
  };
  return { ...facts, html: () => renderPreview(facts, seen.opened?.view.picture) };
}
