import { hash } from 'node:crypto';
import { linkFor } from '../../extract/controls/record-links.ts';
import { isOfWholePage } from '../../extract/selectors/fields.ts';
import { neededFieldsOf, selectorOf } from '../../extract/spec.ts';
import type { TemplateStore } from '../../learn/item/template-store.ts';
import { knowledgeIn, ownTemplateStore, selectionPrintOf, shareTemplates } from '../../learn/item/template-store.ts';
import { DowserError, orNothing, UsageError } from '../../model/errors.ts';
import type { Doubt, Ending } from '../../model/evidence.ts';
import { doubt, evidence } from '../../model/evidence.ts';
import type { Json } from '../../model/json.ts';
import { flatEntries, type JsonObject, objectFrom, stringifyJson } from '../../model/json.ts';
import type { Kind } from '../../model/kinds.ts';
import { counted } from '../../model/log.ts';
import { comparable, ignoring, unusedName } from '../../model/names.ts';
import type { Row } from '../../model/row.ts';
import { filledNamesOf, recordsIn, rowOf } from '../../model/row.ts';
import type { ListView } from '../../network-sniffer/ranking/list-view.ts';
import type { Recipe, Template } from '../../recipe/schema.ts';
import { withEnvironment, withoutGivenSecrets } from '../../recipe/values.ts';
import type { Ledger, Result } from '../../state/ledger.ts';
import { taskAt } from '../../state/ledger.ts';
import type { Engine } from '../engine.ts';
import { noteHealing } from '../report.ts';
import { earlierRecords } from '../stages/last-run.ts';
import type { Assignment, OrderedBranch } from '../tasks/runner.ts';
import { resultWithout } from '../tasks/task-source.ts';
import { detailPatternOf } from './detail-address.ts';
import { detailSelectionOf } from './detail-choice.ts';
import type { Detail } from './detail-source.ts';
import { DetailSource } from './detail-source.ts';
import { merged } from './merge-detail.ts';
import { OtherLayouts } from './other-layouts.ts';
import { Unread } from './unread.ts';

const MOST_HOSTS_AT_ONCE = 16;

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
  /** For each field that the user chose, the name that it is written with. */
  readonly #names: Map<string, string>;
  /** The fields that some page has had a value for. */
  readonly #met = new Set<string>();
  readonly #unread: Unread;
  readonly #layouts = new OtherLayouts();

  constructor(rows: Row[], asked: string, seen: ListView[], engine: Engine) {
    const { context, options, recipe, history } = engine;
    const { page, details } = recipe.ofList ?? {};
    const ready = withEnvironment({ page, url: details?.url }, context.environment, context.secrets);
    const base = ready.page ?? (engine.job.site?.urls[0] as string);
    const pattern = ready.url || asked || detailPatternOf(rows, seen, base, recipe.ofList?.source === 'dom');
    if (!pattern)
      throw new UsageError(
        "No link on the page leads from a record to its own page; say how, as in --details '/item/{id}'.",
      );
    this.#engine = engine;
    this.#pattern = pattern;
    this.#unread = new Unread('page', engine);
    this.#names = this.#namesBeside(rows);
    const isIgnored = ignoring(recipe.tracking.ignore ?? []);
    for (const row of rows) {
      const url = linkFor(pattern, row.base || base, row.record, row.whole);
      // A page is read again if its row has changed.
      const print = hash('sha1', stringifyJson(flatEntries(row.record).filter(([name]) => !isIgnored(name))), 'base64');
      this.#rows.set({ ...taskAt(url ?? base, `${print} ${url}`), names: namesOf(row.whole) }, { row, url, print });
    }
    const urls = [...this.#rows.values()].flatMap(({ url }) => url ?? []);
    if (urls.length === 0) throw new DowserError(`No record has the values for the address ${pattern}; correct it.`);
    if (!ready.url) this.#remember({ url: withoutGivenSecrets({ page: pattern }, context.secrets).page });
    const store: TemplateStore = ownTemplateStore(this.#templates, () => this.#noteLearned(store));
    this.assignment = {
      kind: 'items',
      heal: options.heal !== false,
      selection: recipe.ofList && detailSelectionOf(recipe.ofList),
    };
    this.source = new DetailSource({ ...context, steps: [] }, store, {
      ...this.assignment,
      earlier: async (url) => history?.details?.get(url)?.[0],
      lastRun: () => this.#lastRun(),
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
    const [{ url, print } = {}, { reusesDetails, history }] = [this.#rows.get(task), this.#engine];
    if (url === undefined) return resultWithout(evidence('skipped', ''));
    const records = reusesDetails ? history?.details?.get(url, print) : undefined;
    return records && { rows: records.map(rowOf), ending: evidence('taken', '') };
  }

  merge(task: Detail, { rows, ending, healing, misfits, layout }: Result): Row[] {
    const [{ row, url, print }, engine] = [
      this.#rows.get(task) as { row: Row; url?: string; print: string },
      this.#engine,
    ];
    noteHealing(engine, healing);
    if (url && ending.kind === 'taken') engine.history?.details?.keep(url, print, recordsIn(rows));
    if (url && ending.kind !== 'taken') this.#unread.note(url, ending);
    const [filled, address] = [recordsIn(rows).flatMap(filledNamesOf), url && engine.secrets.inRecord(url)];
    for (const name of filled) this.#met.add(name);
    const { fields = {} } = engine.recipe.ofList?.details?.records ?? {};
    // Rows that a script or a healed selector gave are not in the HTML's layout.
    const hasRows = filled.some((name) => !isOfWholePage(fields[name] ?? ''));
    if (address && layout && hasRows === layout.places.length > 0) this.#layouts.note(address, layout);
    return (rows.length > 0 ? rows : [rowOf({})]).map((detail, index) => ({
      ...row,
      misfits: index === 0 ? [...(row.misfits ?? []), ...(misfits ?? [])] : [],
      language: row.language ?? detail.language,
      record: merged(row.record, address, detail.record, this.#kind, this.#names),
    }));
  }

  covers(): Ending {
    const gone = `the page is gone for ${counted(this.#unread.gone, 'record')}`;
    if (this.#layouts.blank > 0) this.#engine.log.info(`No rows were found on ${counted(this.#layouts.blank, 'page')}`);
    if (this.#unread.flaw) return this.#unread.flaw;
    if (this.#unread.isMostlyGone(this.#rows.size))
      return doubt('inputs', `${gone}, so ${this.#pattern} is probably not their address; correct it`);
    const selector = selectorOf(this.#engine.recipe.ofList?.details?.records ?? {}) ?? '';

    return (
      this.#unmatched() ??
      this.#layouts.doubt(selector) ??
      (this.#unread.gone > 0 ? evidence('gone', gone) : evidence('parts', 'every page was read'))
    );
  }

  /** A page may lack what the user chose, but not every page. A few new ones may, if the selectors have worked before. */
  #unmatched(): Doubt | undefined {
    const [{ report, increment }, selection] = [this.#engine, this.#engine.recipe.ofList?.details?.records];
    if (!selection || (increment?.hasEarlier && !report.notHealed)) return undefined;
    const { fields = {} } = selection;
    const rows = selectorOf(selection);
    if (rows && [...this.#met].every((name) => isOfWholePage(fields[name] ?? '')))
      return doubt(
        'fields',
        `--detail-rows ${rows} has no match with a value on any record's page; correct it or its fields`,
      );
    const name = neededFieldsOf(selection).find((one) => !this.#met.has(one));
    const hint = rows && !selection.path ? ' begin it with ":root " if it lies outside the rows,' : '';
    return name === undefined
      ? undefined
      : doubt(
          'fields',
          `the field "${name}" matches nothing on any record's page; correct it,${hint} or end it with "|> optional"`,
        );
  }

  /** A chosen field that the list has too gets a name of its own, the same in every row. */
  #namesBeside(rows: Row[]): Map<string, string> {
    const { recipe, log } = this.#engine;
    const chosen = Object.keys(recipe.ofList?.details?.records?.fields ?? {});
    const listed = new Set(this.#kind ? [] : rows.flatMap(({ record }) => Object.keys(record)));
    const names = chosen.map((name) => [name, listed.has(name) ? unusedName(`${name}_detail`, listed) : name] as const);
    for (const [name, as] of names)
      if (as !== name) log.warn(`The list has a field "${name}" too, so the page's is "${as}"`);
    return new Map(names);
  }

  /** What the last run's pages gave for the chosen fields, if they gave anything and nothing has shaped it since. */
  async #lastRun(): Promise<JsonObject[]> {
    const { fields = {} } = this.#engine.recipe.ofList?.details?.records ?? {};
    const earlier = (!this.#engine.job.shape && (await orNothing(earlierRecords(this.#engine)))) || [];
    return earlier
      .map((record) =>
        objectFrom([
          ['_url', record._url ?? null],
          ...[...this.#names].map(([name, as]): [string, Json] => [name, record[as] ?? null]),
        ]),
      )
      .filter((record) => filledNamesOf(record).some((name) => name in fields && !isOfWholePage(fields[name] ?? '')));
  }

  get #kind(): Kind | undefined {
    return this.#engine.recipe.ofList?.records.kind;
  }

  get #templates(): Template[] {
    return this.#engine.recipe.ofList?.details?.templates ?? [];
  }

  async #noteLearned(store: TemplateStore): Promise<void> {
    const { recipe, report } = this.#engine;
    const given = recipe.ofList && detailSelectionOf(recipe.ofList);
    const { templates, selection, notHealed } = await knowledgeIn(store, given);
    if (notHealed) report.notHealed = notHealed;
    if (selectionPrintOf(selection) !== selectionPrintOf(given)) {
      const { orBlank, kind, ...records } = selection ?? {};
      this.#remember({ records });
    }
    if (JSON.stringify(templates) !== JSON.stringify(this.#templates))
      this.#remember({ templates: templates.length > 0 ? templates : undefined });
  }

  #remember(settings: Partial<NonNullable<Recipe['details']>>): void {
    const { recipe } = this.#engine;
    recipe.amend({ details: { url: '', ...recipe.ofList?.details, ...settings } });
  }
}
