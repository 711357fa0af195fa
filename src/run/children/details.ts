import { hash } from 'node:crypto';
import { linkFor } from '../../extract/controls/record-links.ts';
import { isOfWholePage } from '../../extract/selectors/fields.ts';
import { neededFieldsOf, selectorOf } from '../../extract/spec.ts';
import { SINGLE_PAGE } from '../../harvest/endings/common.ts';
import type { TemplateStore } from '../../learn/item/template-store.ts';
import { knowledgeIn, ownTemplateStore, selectionPrintOf, shareTemplates } from '../../learn/item/template-store.ts';
import { DowserError, orNothing, UsageError } from '../../model/errors.ts';
import type { Doubt, Ending, Rows } from '../../model/evidence.ts';
import { accepting, doubt, evidence, withHowToAccept } from '../../model/evidence.ts';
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
import type { Result } from '../../state/ledger.ts';
import { taskAt } from '../../state/ledger.ts';
import type { Facts } from '../report.ts';
import { withFacts } from '../report.ts';
import { earlierRecords } from '../stages/last-run.ts';
import type { Table } from '../table.ts';
import type { Branch, Runner } from '../tasks/runner.ts';
import type { Assignment } from '../tasks/task-source.ts';
import { resultWithout } from '../tasks/task-source.ts';
import { ChildRecipes } from './child-recipes.ts';
import { ChildSource } from './child-source.ts';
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

/** The rows that have pages of their own. */
interface ListOfDetails {
  /** The first of them, and the list as the page showed it, to learn the pages' addresses from. */
  first: Row[];
  seen: ListView[];
  /** The fields of all the rows. */
  names: Set<string>;
  pages(): AsyncIterable<Row[]>;
}

/** Follows each row of a list to its own page, and joins the two. */
export class DetailsBranch implements Branch<Detail> {
  readonly source: DetailSource;
  readonly assignment: Assignment;
  readonly width: number;
  readonly #table: Table;
  readonly #list: ListOfDetails;
  readonly #pattern: string;
  readonly #base: string;
  readonly #facts: Facts = {};
  /** Each row's task, with its page's address if the row has the values for one. */
  readonly #rows = new WeakMap<Detail, { row: Row; url: string | undefined; print: string }>();
  /** For each field that the user chose, the name that it is written with. */
  readonly #names: Map<string, string>;
  /** The fields that some page has had a value for. */
  readonly #met = new Set<string>();
  readonly #unread: Unread;
  readonly #layouts = new OtherLayouts();
  /** For `--detail-rows`: what reads on where a page has more rows than its template gives. */
  #rest: ChildRecipes | undefined;
  #count = 0;
  #linked = 0;

  constructor(list: ListOfDetails, asked: string, table: Table) {
    const { context, options, recipe, history } = table;
    const { page, details } = recipe.ofList ?? {};
    const ready = withEnvironment({ page, url: details?.url }, context.environment, context.secrets);
    const base = ready.page ?? (table.job.site?.urls[0] as string);
    const pattern = ready.url || asked || detailPatternOf(list.first, list.seen, base, recipe.ofList?.source === 'dom');
    if (!pattern)
      throw new UsageError(
        "No link on the page leads from a record to its own page; say how, as in --details '/item/{id}'.",
      );
    this.#table = table;
    this.#pattern = pattern;
    this.#unread = new Unread('page', table.runtime.log);
    this.#list = list;
    this.#base = base;
    this.#names = this.#namesBeside(list.names);
    const urls = list.first.flatMap((row) => this.#addressOf(row) ?? []);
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
      context.gate.concurrency * Math.min(new Set(urls.map((url) => new URL(url).host)).size || 1, MOST_HOSTS_AT_ONCE);
    table.runtime.log.info(`Following each record to its own page, such as ${urls[0] ?? pattern}`);
  }

  get facts(): Facts {
    return withFacts(this.#facts, this.#unread.facts);
  }

  async *rows(runner: Runner<Detail>): Rows {
    const { shared } = runner;
    await Promise.all([this.#table.context.renderer.close(), shared && shareTemplates(shared, this.#templates)]);
    for await (const rows of this.#list.pages()) {
      const tasks = this.#tasksFor(rows);
      this.#count += tasks.length;
      this.#linked += tasks.filter((task) => this.#rows.get(task)?.url).length;
      // Workers get all the tasks at once, so that none of them waits for the others.
      await runner.offer(tasks);
    }
    if (this.#linked === 0)
      throw new DowserError(`No record has the values for the address ${this.#pattern}; correct it.`);
    for await (const rows of this.#list.pages())
      for await (const [task, result] of runner.results(this.#tasksFor(rows))) yield this.#merge(task, result);
    if (shared) await this.#noteLearned(shared);
    return this.#ending();
  }

  async settle(task: Detail, result: Result): Promise<Result> {
    const { rows, ending, more, lack, isScripted } = result;
    const { accept, details } = this.#table.recipe.ofList ?? {};
    const endingAfter = (own: Ending): Ending => (accepting(accept, own).isEnd ? ending : withHowToAccept(own));
    if (lack) return { ...result, ending: endingAfter(doubt('more', lack)) };
    if (ending.kind !== 'taken' || !(more || isScripted)) return result;
    const { fields = {} } = details?.records ?? {};
    // A page with no match has one row of the fields that all would share, and so may a table's header.
    const own = (all: Row[]): Row[] =>
      all.filter(({ record }) => filledNamesOf(record).some((name) => !isOfWholePage(fields[name] ?? '')));
    const recipes = this.#recipesOfRest();
    const whole = await recipes.settle(task, {
      rows: own(rows),
      ending: more ? doubt('more', more) : SINGLE_PAGE,
      isScripted,
    });
    if (JSON.stringify(recipes.saved) !== JSON.stringify({ recipes: details?.recipes, proved: details?.proved }))
      this.#remember(recipes.saved);
    const all = own(whole.rows);
    return { ...result, rows: all.length > own(rows).length ? all : rows, ending: endingAfter(whole.ending) };
  }

  recall(task: Detail): Result | undefined {
    const { url, print } = this.#rows.get(task) ?? {};
    const { reusesDetails, history } = this.#table;
    if (url === undefined) return resultWithout(evidence('skipped', ''));
    const records = reusesDetails ? history?.details?.get(url, print) : undefined;
    return records && { rows: records.map(rowOf), ending: evidence('taken', '') };
  }

  #recipesOfRest(): ChildRecipes {
    const { context, recipe, options } = this.#table;
    const { records: selection, recipes, proved } = recipe.ofList?.details ?? {};
    const child = { table: 'rows', recipes: withEnvironment(recipes, context.environment, context.secrets), proved };
    const earlierOn = async (): Promise<JsonObject[]> => [];
    this.#rest ??= new ChildRecipes(child, new ChildSource(context), {
      mayHeal: options.heal !== false,
      earlierOn,
      selection,
    });
    return this.#rest;
  }

  #addressOf({ base, record, whole }: Row): string | undefined {
    return linkFor(this.#pattern, base || this.#base, record, whole);
  }

  #tasksFor(rows: Row[]): Detail[] {
    const isIgnored = ignoring(this.#table.recipe.tracking.ignore ?? []);
    return rows.map((row) => {
      const url = this.#addressOf(row);
      // A page is read again if its row has changed.
      const print = hash('sha1', stringifyJson(flatEntries(row.record).filter(([name]) => !isIgnored(name))), 'base64');
      const task = { ...taskAt(url ?? this.#base, `${print} ${url}`), names: namesOf(row.whole) };
      this.#rows.set(task, { row, url, print });
      return task;
    });
  }

  #merge(task: Detail, { rows, ending, healing, misfits, layout }: Result): Row[] {
    const { row, url, print } = this.#rows.get(task) as { row: Row; url?: string; print: string };
    const table = this.#table;
    if (healing) table.note({ healing });
    if (url && ending.kind === 'taken') table.history?.details?.keep(url, print, recordsIn(rows));
    if (url && ending.kind !== 'taken') this.#unread.note(url, ending);
    const filled = recordsIn(rows).flatMap(filledNamesOf);
    const address = url && table.runtime.secrets.inRecord(url);
    for (const name of filled) this.#met.add(name);
    const { fields = {} } = table.recipe.ofList?.details?.records ?? {};
    // Rows that a script or a healed selector gave are not in the HTML's layout.
    const hasRows = filled.some((name) => !isOfWholePage(fields[name] ?? ''));
    if (address && layout && hasRows === layout.places.length > 0) this.#layouts.note(address, layout);
    return (rows.length > 0 ? rows : [rowOf({})]).map((detail, index) => ({
      ...row,
      address: url,
      misfits: index === 0 ? [...(row.misfits ?? []), ...(misfits ?? [])] : [],
      language: row.language ?? detail.language,
      record: merged(row.record, address, detail.record, this.#kind, this.#names),
    }));
  }

  #ending(): Ending {
    const gone = `the page is gone for ${counted(this.#unread.gone, 'record')}`;
    if (this.#layouts.blank > 0)
      this.#table.runtime.log.info(`No rows were found on ${counted(this.#layouts.blank, 'page')}`);
    if (this.#unread.flaw) return this.#unread.flaw;
    if (this.#unread.isMostlyGone(this.#count))
      return doubt('inputs', `${gone}, so ${this.#pattern} is probably not their address; correct it`);
    const selector = selectorOf(this.#table.recipe.ofList?.details?.records ?? {}) ?? '';

    return (
      this.#unmatched() ??
      this.#layouts.doubt(selector) ??
      (this.#unread.gone > 0 ? evidence('gone', gone) : evidence('parts', 'every page was read'))
    );
  }

  /** A page may lack what the user chose, but not every page. A few new ones may, if the selectors have worked before. */
  #unmatched(): Doubt | undefined {
    const { increment, recipe } = this.#table;
    const selection = recipe.ofList?.details?.records;
    if (!selection || (increment?.hasEarlier && !this.#facts.notHealed)) return undefined;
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
  #namesBeside(fields: Set<string>): Map<string, string> {
    const {
      recipe,
      runtime: { log },
    } = this.#table;
    const chosen = Object.keys(recipe.ofList?.details?.records?.fields ?? {});
    const listed = new Set(this.#kind ? [] : fields);
    const names = chosen.map((name) => [name, listed.has(name) ? unusedName(`${name}_detail`, listed) : name] as const);
    for (const [name, as] of names)
      if (as !== name) log.warn(`The list has a field "${name}" too, so the page's is "${as}"`);
    return new Map(names);
  }

  /** What the last run's pages gave for the chosen fields, if they gave anything and nothing has shaped it since. */
  async #lastRun(): Promise<JsonObject[]> {
    const { fields = {} } = this.#table.recipe.ofList?.details?.records ?? {};
    const earlier = (!this.#table.job.shape && (await orNothing(earlierRecords(this.#table)))) || [];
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
    return this.#table.recipe.ofList?.records.kind;
  }

  get #templates(): Template[] {
    return this.#table.recipe.ofList?.details?.templates ?? [];
  }

  async #noteLearned(store: TemplateStore): Promise<void> {
    const { recipe } = this.#table;
    const given = recipe.ofList && detailSelectionOf(recipe.ofList);
    const { templates, selection, notHealed } = await knowledgeIn(store, given);
    if (notHealed) this.#facts.notHealed = notHealed;
    if (selectionPrintOf(selection) !== selectionPrintOf(given)) {
      const { orBlank, kind, ...records } = selection ?? {};
      this.#remember({ records });
    }
    if (JSON.stringify(templates) !== JSON.stringify(this.#templates))
      this.#remember({ templates: templates.length > 0 ? templates : undefined });
  }

  #remember(settings: Partial<NonNullable<Recipe['details']>>): void {
    const { recipe } = this.#table;
    recipe.amend({ details: { url: '', ...recipe.ofList?.details, ...settings } });
  }
}
