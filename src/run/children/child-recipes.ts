// The recipes of one child table, and the settling of any page that they may not have read whole.

import type { DomNode } from '../../extract/formats/dom.ts';
import { RecordReader } from '../../extract/records.ts';
import type { Selection } from '../../extract/spec.ts';
import { selectorOf } from '../../extract/spec.ts';
import { DECLARED_EMPTY } from '../../harvest/endings/common.ts';
import type { Plan } from '../../harvest/harvest.ts';
import type { Proofs } from '../../harvest/items/plain-proofs.ts';
import { isProved, NO_PROOFS, provedUpTo, withProof } from '../../harvest/items/plain-proofs.ts';
import type { Lesson } from '../../learn/child/child-learner.ts';
import { ChildLearner } from '../../learn/child/child-learner.ts';
import { renameBetween } from '../../learn/heal/refit.ts';
import { DowserError, isFault, isRefusal, orFault, orNothing } from '../../model/errors.ts';
import { doubt, doubtOf } from '../../model/evidence.ts';
import { shareNew } from '../../model/identity.ts';
import type { JsonObject } from '../../model/json.ts';
import type { Exchange } from '../../model/observation.ts';
import { nameOf } from '../../model/observation.ts';
import type { Row } from '../../model/row.ts';
import { recordsIn } from '../../model/row.ts';
import type { ListName } from '../../network-sniffer/ranking/choice.ts';
import { parseListName } from '../../network-sniffer/ranking/list-name.ts';
import { boundToPage } from '../../recipe/inputs.ts';
import type { Child, Recipe } from '../../recipe/schema.ts';
import { requestOf, withoutGivenSecrets } from '../../recipe/values.ts';
import type { Result, Task } from '../../state/ledger.ts';
import { taskAt } from '../../state/ledger.ts';
import { pagingInWords } from '../plain-words.ts';
import { perform, resultWithout } from '../tasks/task-source.ts';
import { blankOf, type ChildSource, UNLEARNED } from './child-source.ts';
import type { ChildPast } from './child-trial.ts';
import { healedChild, isAmiss } from './child-trial.ts';
import { areOtherRows } from './same-list.ts';

const MOST_RECIPES = 4;
/** After so many renders that did not settle a kind of doubt, it stands on other pages without one. */
const MOST_VAIN = 3;

export class ChildRecipes {
  /** The first that serves a page reads it. The others are for what that one cannot read. */
  all: Recipe[];
  /** What has changed in recipes that an earlier run learned. */
  readonly healing: string[] = [];
  readonly learner: ChildLearner;
  readonly #table: string;
  readonly #source: ChildSource;
  readonly #options: ChildOptions;
  readonly #past: ChildPast;
  readonly #isSaved: boolean;
  #proofs: Proofs;
  #lacksBrowser = false;
  #exampleRows: Result | undefined;
  #healed: Promise<Recipe | undefined> | undefined;
  /** A page that was read by a template has had more rows in the browser, with no sign of them. */
  #hasBeenShort = false;
  /** By the way in which a page with no rows answers: the renders that have found such a page empty. */
  readonly #blanks = new Map<string, Proofs>();
  readonly #vain = new Map<string, number>();

  constructor(
    { table, what, recipes = [], proved = {}, expect, shape }: Child,
    source: ChildSource,
    options: ChildOptions,
  ) {
    const { upTo: longest, blank = [] } = proved;
    const list = recipes[0]?.child?.list;
    const named = (): ListName =>
      list === undefined ? parseListName(what ?? table, what !== undefined) : parseListName(list);
    const name = options.selection ? { rows: options.selection, hasFields: true } : named();
    this.all = recipes;
    this.learner = new ChildLearner(table, name, source.context, source.pages);
    this.#table = table;
    this.#source = source;
    this.#options = options;
    this.#past = { expect, shape, earlierOn: options.earlierOn };
    this.#isSaved = recipes.length > 0;
    this.#proofs = longest === undefined ? NO_PROOFS : provedUpTo(longest);
    for (const way of blank) this.#blanks.set(way, provedUpTo(0));
  }

  /** What a recipe keeps of them, with no secret in it. */
  get saved(): Pick<Child, 'recipes' | 'proved'> {
    const [count, longest] = this.#proofs;
    const blank = [...this.#blanks].flatMap(([way, [times]]) => (times > 0 ? way : []));
    const proved = {
      upTo: count > 0 && !this.#hasBeenShort ? longest : undefined,
      blank: blank.length > 0 ? blank : undefined,
    };
    const recipes = this.all.map((recipe) => withoutGivenSecrets(recipe, this.#source.context.secrets));
    return JSON.parse(
      JSON.stringify({
        recipes: recipes.length > 0 ? recipes : undefined,
        proved: proved.upTo === undefined && !proved.blank ? undefined : proved,
      }),
    );
  }

  /** Whether pages can be read now. If not, it needs more of them to learn from. */
  async learn(urls: string[], isLast: boolean): Promise<boolean> {
    const recipe =
      this.all.length > 0 ? undefined : await this.#source.browser.add(() => this.learner.learn(urls, isLast));
    const { example } = this.learner;
    if (recipe && example) {
      this.all = [recipe];
      this.#proofs = withProof(NO_PROOFS, example.size, example.traffic, example.url);
      this.#source.context.gate.log.info(
        `Reading the ${this.#table} from ${nameOf(requestOf(recipe))}: ${pagingInWords(recipe)}`,
      );
    }
    return this.all.length > 0 || isLast;
  }

  recipeFor(url: string): Recipe | undefined {
    return this.#boundTo(url)[0];
  }

  /** The result that stands for a page. */
  async settle(asked: Task, read: Result): Promise<Result> {
    const [task, given] = (await this.#ifHealed(asked, read)) ?? [asked, read];
    if (this.#stands(task.recipe, given)) return asEmpty(given);
    const tried = JSON.stringify(task.recipe);
    let result = given;
    for (const recipe of this.#boundTo(task.url).filter((one) => JSON.stringify(one) !== tried)) {
      const other = await perform(this.#source, { ...task, recipe }, this.#source.context.gate.signal);
      if (
        (other.rows.length > 0 || result.rows.length === 0) &&
        this.#stands(recipe, other) &&
        (other.rows.length > 0 || !task.recipe)
      )
        return asEmpty(other);
      if (result.ending.reason === UNLEARNED.reason || other.rows.length > result.rows.length) result = other;
    }
    // A render for another page may have settled this one while it waited.
    const render = async (): Promise<Result> =>
      this.#stands(task.recipe, result) ? result : this.#render(task.url, result);
    return asEmpty(await this.#source.browser.add(render));
  }

  /** A saved recipe is tried for healing once in a run. If it is healed, each page that it read amiss is read again. */
  async #ifHealed(task: Task, result: Result): Promise<[Task, Result] | undefined> {
    const { mayHeal, selection } = this.#options;
    if (!this.#isSaved || !mayHeal || selection || !task.recipe || !isAmiss(task.recipe, result, this.#past)) return;
    this.#healed ??= this.#source.browser.add(() => this.#heal(task.url));
    const healed = await this.#healed;
    const again = { ...task, recipe: healed && boundToPage(healed, task.url) };
    if (!again.recipe || JSON.stringify(again.recipe) === JSON.stringify(task.recipe)) return undefined;
    return [again, await perform(this.#source, again, this.#source.context.gate.signal)];
  }

  async #heal(url: string): Promise<Recipe | undefined> {
    const [first, ...others] = this.all;
    const healed = first && (await healedChild(first, [this.#exampleUrl ?? url, url], this.#past, this.#source));
    if (!healed) return undefined;
    this.all = [healed.recipe, ...others];
    this.healing.push(...healed.changes.map((change) => `${this.#table}: ${change}`));
    return healed.recipe;
  }

  #boundTo(url: string): Recipe[] {
    return this.all.flatMap((recipe) => boundToPage(recipe, url) ?? []);
  }

  #stands(recipe: Recipe | undefined, result: Result): boolean {
    const { rows, ending, isScripted } = result;
    const blank = blankOf(result);
    if (ending.kind === 'gone') return true;
    if (!recipe && (this.#hasBeenShort || ending.reason === UNLEARNED.reason)) return false;
    if (blank === 'nothing' && (!isScripted || (ending.isEnd && recipe?.source === 'api'))) return true;
    if (blank) return isProved(this.#blanks.get(blank) ?? NO_PROOFS, 0);
    if (!ending.isEnd)
      return (
        ending.fault?.wait !== undefined || isRefusal(ending.fault) || (this.#vain.get(ending.kind) ?? 0) >= MOST_VAIN
      );
    return ending.kind !== 'single-page' || !isScripted || isProved(this.#proofs, rows.length);
  }

  /** Sees what a browser shows on a page, and learns from it if that is more. */
  async #render(url: string, result: Result): Promise<Result> {
    const [first] = this.all;
    const { rows, ending } = result;
    const isWhole = ending.isEnd || blankOf(result) !== undefined;
    if (isWhole ? this.#lacksBrowser : this.#isSaved && !this.#options.mayHeal) return result;
    // Rows that have been written from markup fix the table's columns.
    const lesson = await orFault(this.learner.lessonAt(url, first?.source === 'dom'));
    this.#source.context.gate.signal.throwIfAborted();
    this.#lacksBrowser ||= isFault(lesson, 'no-browser');
    if (this.#lacksBrowser && isWhole) return result;
    if (lesson instanceof DowserError)
      return (await this.#source.excuse(taskAt(url), lesson)) ?? { rows, ending: doubtOf(lesson) };
    const shown = lesson && (await this.#source.readPlan(lesson.plan));
    const isBetter = lesson && shown && this.#isBetter(shown, result);
    const adopted = isBetter && (await this.#adopt(lesson, shown, result));
    if (adopted) return adopted;
    // A better list that was not adopted is another one.
    if ((!lesson || isBetter) && rows.length === 0 && ending.kind === 'coverage') return this.#withoutList(url);
    this.#noteNothingMore(url, result, lesson?.traffic ?? []);
    return shown && !shown.ending.isEnd && shown.rows.length >= rows.length && !isBetter
      ? { rows, ending: shown.ending }
      : result;
  }

  #withoutList(url: string): Result {
    const stated = this.learner.unfound.get(url);
    return resultWithout(
      stated ? doubt('total', `its heading counts ${stated}, and no list was found`) : DECLARED_EMPTY,
    );
  }

  #noteNothingMore(url: string, result: Result, traffic: Exchange[]): void {
    const { rows, ending } = result;
    const blank = blankOf(result);
    if (blank) this.#blanks.set(blank, withProof(this.#blanks.get(blank) ?? NO_PROOFS, 0, traffic, url));
    else if (ending.isEnd) this.#proofs = withProof(this.#proofs, rows.length, traffic, url);
    else this.#vain.set(ending.kind, (this.#vain.get(ending.kind) ?? 0) + 1);
  }

  #isBetter(shown: Result, result: Result): boolean {
    const isUnnamed = this.all[0]?.child?.list === '' && blankOf(result) !== undefined;
    // On a page with none of the rows, the main list is some other one.
    if (isUnnamed || shown.rows.length === 0) return false;
    return shown.rows.length > result.rows.length || (shown.ending.isEnd && !result.ending.isEnd);
  }

  /** Whether a recipe reads something else on a page where the first recipe reads the list whole. */
  async #readsOtherList(recipe: Recipe, shown: Row[]): Promise<boolean> {
    const url = this.#exampleUrl;
    const read = async (one: Recipe | undefined): Promise<Result | undefined> => {
      const bound = one && url !== undefined ? boundToPage(one, url) : undefined;
      return bound && orNothing(this.#source.readPlan({ recipe: bound }));
    };
    this.#exampleRows ??= await read(this.all[0]);
    const known = this.#exampleRows?.ending.isEnd ? this.#exampleRows.rows : [];
    const { rows = [] } = (known.length > 0 && (await read(recipe))) || {};
    // What two records' pages both show, as a list of the latest comments, is the site's.
    const isOfSite = rows.length > 0 && rows.length !== known.length && shareNew(rows, shown) === 0;
    return isOfSite || areOtherRows(rows, known);
  }

  /** A script may have replaced the rows that the HTML had. */
  #asRendered({ rows }: Result, { seen: [view] = [] }: Plan): Row[] {
    const [first] = this.all;
    return first?.source === 'dom' && view ? new RecordReader(first.records).readDom(view.text.dom).rows : rows;
  }

  get #exampleUrl(): string | undefined {
    const [first] = this.all;
    return this.learner.example?.url ?? (first?.child?.page === undefined ? first?.page : undefined);
  }

  /** Undefined if the lesson is of another list. */
  async #adopt(lesson: Lesson, shown: Result, result: Result): Promise<Result | undefined> {
    const [first] = this.all;
    const { plan, url } = lesson;
    if (result.ending.isEnd && result.rows.length > 0 && areOtherRows(shown.rows, this.#asRendered(result, plan)))
      return undefined;
    const before = result.rows.length > 0 ? recordsIn(result.rows) : await this.#options.earlierOn(url);
    const records = first && withNamesOf(first, plan, recordsIn(shown.rows), before);
    const isSame = records === plan.recipe.records;
    plan.recipe.records = records ?? plan.recipe.records;
    const general = await this.learner.recipeOf(
      lesson,
      [this.#exampleUrl ?? []].flat().filter((other) => other !== url),
    );
    const recipe = general ?? plan.recipe;
    if (general && result.rows.length === 0 && (await this.#readsOtherList(general, shown.rows))) return undefined;
    this.#hasBeenShort ||= result.ending.isEnd && this.#options.selection !== undefined;
    // A recipe whose shortfall shows by itself stays first, where the new one would take a browser for every page.
    const isDearer = recipe.browser && !result.ending.isEnd && result.rows.length > 0;
    const others = this.all.filter((one) => isDearer || !isSameList(one, recipe));
    if (general || this.all.length < MOST_RECIPES)
      this.all = (isDearer ? [...others, recipe] : [recipe, ...others]).slice(0, MOST_RECIPES);
    if (this.#isSaved) this.healing.push(`${this.#table}: learned again from ${url}`);
    return isSame || !first ? shown : this.#source.readPlan({ recipe: plan.recipe });
  }
}

export interface ChildOptions extends Pick<ChildPast, 'earlierOn'> {
  mayHeal: boolean;
  /** For `--detail-rows`: the rows and their fields, as the user chose them. */
  selection?: Selection;
}

const asEmpty = (result: Result): Result => (blankOf(result) ? resultWithout(DECLARED_EMPTY) : result);

const isSameList = (one: Recipe, other: Recipe): boolean =>
  one.source === other.source &&
  selectorOf(one.records) === selectorOf(other.records) &&
  (!other.request || other.inputs !== undefined);

const areSameRows = (some: DomNode[], others: DomNode[]): boolean =>
  some.length === others.length &&
  some.every((row, at) => row.contains(others[at] as DomNode) || others[at]?.contains(row));

/** How a new recipe's rows are read so that they have the columns of the old one's. */
function withNamesOf(
  old: Recipe,
  { recipe, seen: [view] = [] }: Plan,
  now: JsonObject[],
  before: JsonObject[],
): Recipe['records'] {
  const readsAlike =
    old.source === 'dom' && recipe.source === 'dom' && view
      ? areSameRows(new RecordReader(old.records).rowsIn(view.text.dom), view.items)
      : old.source === recipe.source && old.records.path === recipe.records.path;
  if (readsAlike) return old.records;
  const rename = renameBetween(before, now);
  return rename ? { ...recipe.records, rename } : recipe.records;
}
