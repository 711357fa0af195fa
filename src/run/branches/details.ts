import { hash } from 'node:crypto';
import { linksIn } from '../../extract/controls/links.ts';
import { linkFor, linkPattern } from '../../extract/controls/record-links.ts';
import { anchorsIn, PageLinks } from '../../extract/controls/row-links.ts';
import { isHeading, within } from '../../extract/formats/dom.ts';
import type { TemplateStore } from '../../learn/item/template-store.ts';
import { knowledgeIn, ownTemplateStore, shareTemplates } from '../../learn/item/template-store.ts';
import { DowserError, UsageError } from '../../model/errors.ts';
import type { Ending } from '../../model/evidence.ts';
import { doubt, evidence } from '../../model/evidence.ts';
import { flatEntries, type JsonObject, stringifyJson } from '../../model/json.ts';
import type { Kind } from '../../model/kinds.ts';
import { counted } from '../../model/log.ts';
import { comparable, ignoring } from '../../model/names.ts';
import type { Row } from '../../model/row.ts';
import { rowOf } from '../../model/row.ts';
import { canonicalUrl } from '../../model/urls.ts';
import { tokenIn } from '../../model/words/secret-names.ts';
import type { ListView } from '../../network-sniffer/ranking/list-view.ts';
import type { Recipe, Template } from '../../recipe/schema.ts';
import { withEnvironment, withoutGivenSecrets } from '../../recipe/values.ts';
import type { Ledger, Result } from '../../state/ledger.ts';
import { taskAt } from '../../state/ledger.ts';
import type { Assignment, OrderedBranch } from '../branch.ts';
import type { Engine } from '../engine.ts';
import { noteHealing, noteProblem } from '../report.ts';
import { resultWithout } from '../tasks.ts';
import type { Detail } from './detail-source.ts';
import { DetailSource } from './detail-source.ts';
import { merged } from './merge-detail.ts';

/** The share of the items whose links a pattern must give. */
const LEAST_LINKED = 0.6;
/** If more than this share of the pages is gone, the pattern is wrong. */
const MOSTLY_GONE = 0.5;
const MOST_HOSTS_AT_ONCE = 16;

/** How a record leads to its own page, from the links that the page showed for the first of them. */
function patternFrom(rows: Row[], seen: ListView[], base: string): string | undefined {
  const records = rows.slice(0, 300).map(({ whole }) => whole);
  const items = seen.flatMap((shown) => shown.items);
  // A card also links to its seller or category; the link in its heading is its own.
  const headings = items.flatMap((item) =>
    within(item.dom, item)
      .filter(isHeading)
      .map((node) => node.closest(({ nodeName }) => nodeName === 'a') ?? node),
  );
  const doms = [...new Set(items.map(({ dom }) => dom))];
  const actions = new Set(
    doms.flatMap((dom) => new PageLinks(anchorsIn(dom)).repeated().flatMap(({ url, own }) => (url === own ? [] : url))),
  );
  const reads = (link: string): boolean => !actions.has(link) && !tokenIn(link)?.guardsAction;
  const links = [...new Set([...headings, ...items].flatMap((node) => linksIn(node.dom, [node])))].filter(reads);
  const best = linkPattern(records, links, base);
  if (best && best.found.size >= Math.min(records.length, items.length) * LEAST_LINKED) return best.pattern;
  const [name] =
    flatEntries(records[0] ?? {}).find(
      ([field, value]) =>
        /^(?:url|link|href|permalink|(?:html|web|detail|canonical|absolute)_?url)$/i.test(field) &&
        typeof value === 'string' &&
        canonicalUrl(value, base) &&
        reads(canonicalUrl(value, base) as string),
    ) ?? [];
  return name && `{${name}}`;
}

/** The titles of a record, or failing those its other texts. */
function namesOf(record: JsonObject): string[] {
  const texts = flatEntries(record).filter(([, value]) => typeof value === 'string' && /\p{L}{3}/u.test(value));
  const titles = texts.filter(([name]) => /^(?:title|name|headline|label)$/i.test(name));
  return (titles.length > 0 ? titles : texts).map(([, value]) => comparable(`${value}`));
}

/** Follows each row of a list to its own page, and joins the two. */
export class DetailsBranch implements OrderedBranch<Detail> {
  readonly source: DetailSource;
  readonly assignment: Assignment;
  readonly width: number;
  readonly #engine: Engine;
  readonly #pattern: string;
  /** Each row's task, with its page's address if the row has the values for one. */
  readonly #rows = new Map<Detail, { row: Row; url: string | undefined; print: string }>();
  #gone = 0;
  #failed = 0;

  constructor(rows: Row[], asked: string, seen: ListView[], engine: Engine) {
    const { context, options, recipe, history } = engine;
    const ready = recipe.ofList && withEnvironment(recipe.ofList, context.environment, context.secrets);
    const base = ready?.page ?? (engine.job.site?.urls[0] as string);
    const pattern = ready?.details?.url || asked || patternFrom(rows, seen, base);
    if (!pattern)
      throw new UsageError(
        "No link on the page leads from a record to its own page; say how, as in --details '/item/{id}'.",
      );
    this.#engine = engine;
    this.#pattern = pattern;
    const isIgnored = ignoring(recipe.tracking.ignore ?? []);
    for (const row of rows) {
      const url = linkFor(pattern, row.base || base, row.record, row.whole);
      // A page is read again if its row has changed.
      const print = hash('sha1', stringifyJson(flatEntries(row.record).filter(([name]) => !isIgnored(name))), 'base64');
      this.#rows.set({ ...taskAt(url ?? base, `${print} ${url}`), names: namesOf(row.whole) }, { row, url, print });
    }
    const urls = [...this.#rows.values()].flatMap(({ url }) => url ?? []);
    if (urls.length === 0) throw new DowserError(`No record has the values for the address ${pattern}; correct it.`);
    if (!ready?.details?.url) this.#remember({ url: withoutGivenSecrets({ page: pattern }, context.secrets).page });
    const store: TemplateStore = ownTemplateStore(this.#templates, () => this.#noteLearned(store));
    this.assignment = { kind: 'items', heal: options.heal !== false, thing: this.#kind };
    this.source = new DetailSource({ ...context, steps: [] }, store, {
      ...this.assignment,
      earlier: async (url) => history?.details?.get(url),
    });
    this.width =
      context.gate.concurrency * Math.min(new Set(urls.map((url) => new URL(url).host)).size, MOST_HOSTS_AT_ONCE);
    engine.log.info(`Following each record to its own page, such as ${urls[0]}`);
  }

  async *expand(shared?: Ledger): AsyncGenerator<Detail[]> {
    await Promise.all([this.#engine.context.renderer.close(), shared && shareTemplates(shared, this.#templates)]);
    yield [...this.#rows.keys()];
    if (shared) await this.#noteLearned(shared);
  }

  recall(task: Detail): Result | undefined {
    const [{ url, print } = {}, { options, recipe, history }] = [this.#rows.get(task), this.#engine];
    if (url === undefined) return resultWithout(evidence('skipped', ''));
    const reuses = !options.allDetails && (options.reuseDetails || recipe.ofList?.details?.reuse);
    const record = reuses ? history?.details?.get(url, print) : undefined;
    return record && { rows: [rowOf(record)], ending: evidence('taken', '') };
  }

  merge(task: Detail, { rows: [detail], ending, healing }: Result): Row[] {
    const [{ row, url, print }, engine] = [
      this.#rows.get(task) as { row: Row; url?: string; print: string },
      this.#engine,
    ];
    noteHealing(engine, healing);
    if (url && ending.kind === 'taken') engine.history?.details?.keep(url, print, detail?.record ?? {});
    if (url && ending.kind !== 'taken') this.#noteUnread(url, ending);
    return [
      {
        ...row,
        language: row.language ?? detail?.language,
        record: merged(row.record, url && engine.secrets.inRecord(url), detail?.record, this.#kind),
      },
    ];
  }

  covers(): Ending {
    const gone = `the page is gone for ${counted(this.#gone, 'record')}`;
    if (this.#engine.flaw) return this.#engine.flaw;
    if (this.#gone > Math.max(2, this.#rows.size * MOSTLY_GONE))
      return doubt('inputs', `${gone}, so ${this.#pattern} is probably not their address; correct it`);
    return this.#gone > 0 ? evidence('gone', gone) : evidence('parts', 'every page was read');
  }

  get #kind(): Kind | undefined {
    return this.#engine.recipe.ofList?.records.kind;
  }

  get #templates(): Template[] {
    return this.#engine.recipe.ofList?.details?.templates ?? [];
  }

  #noteUnread(url: string, { isEnd, reason, fault }: Ending): void {
    const engine = this.#engine;
    noteProblem(engine, isEnd ? 'gone' : 'failures', url, reason);
    engine.log[isEnd ? 'info' : 'warn'](reason);
    this.#gone += Number(isEnd);
    if (isEnd) return;
    const summary = `${counted(++this.#failed, 'page')} could not be read, the first because: ${engine.report.failures[0]?.reason}`;
    engine.flaw = doubt('tasks', summary, engine.flaw?.fault ?? fault);
  }

  async #noteLearned(store: TemplateStore): Promise<void> {
    const { templates } = await knowledgeIn(store, this.#kind && { kind: this.#kind });
    if (JSON.stringify(templates) !== JSON.stringify(this.#templates))
      this.#remember({ templates: templates.length > 0 ? templates : undefined });
  }

  #remember(settings: Partial<NonNullable<Recipe['details']>>): void {
    const { recipe } = this.#engine;
    recipe.amend({ details: { url: '', ...recipe.ofList?.details, ...settings } });
  }
}
