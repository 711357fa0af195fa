import { isOfWholePage } from '../extract/selectors/fields.ts';
import { selectorOf } from '../extract/spec.ts';
import { queryPrintOf } from '../harvest/query.ts';
import type { Schema } from '../model/column-types.ts';
import type { Tracking } from '../model/identity.ts';
import { migrated } from '../recipe/migrate.ts';
import { withoutPrivatePrints } from '../recipe/private.ts';
import type { AnyRecipe, Child, CrawlRecipe, Expectations, Recipe } from '../recipe/schema.ts';
import type { Store } from '../state/store.ts';
import type { TableJob } from './job.ts';
import type { RecipeOptions } from './options/options.ts';
import type { FieldStats } from './stages/expectations.ts';

/** A run's recipe as it is learned, healed and added to. It holds no secret. */
export class RunRecipe {
  current: AnyRecipe | undefined;
  /** This run learned or healed it. */
  isNew = false;
  /** Where it outlasts the run, if there is a state. */
  store: Store | undefined;
  readonly #given: TableJob['given'];
  readonly #options: Tracking & Pick<RecipeOptions, 'alert'>;
  #child: Child | undefined;
  #learned: Partial<Child> = {};

  constructor(given: TableJob['given'], options: Tracking & Pick<RecipeOptions, 'alert'>) {
    this.current = given?.recipe;
    this.#given = given;
    this.#options = options;
  }

  /** The current one, if it is a list's. */
  get ofList(): Recipe | undefined {
    return this.current && 'source' in this.current ? this.current : undefined;
  }

  get tracking(): Tracking {
    const { key = this.current?.changes?.key, ignore = this.current?.changes?.ignore } = this.#options;
    const { records: rows = {} } = this.ofList?.details ?? {};
    // The rows of one page share the list's key, and their first field tells them apart.
    const [ofRow] =
      Object.entries((selectorOf(rows) && rows.fields) || {}).find(([, field]) => !isOfWholePage(field)) ?? [];
    return { key, ignore, likelyKey: this.ofList ? (ofRow ?? this.ofList.key) : '_url' };
  }

  /** The one that an earlier run of this job learned or healed. How it is judged stays as its file says. */
  stored<T extends AnyRecipe>(): T | undefined {
    const noted = this.store?.note<T>('run recipe') ?? this.store?.note<T>('recipe');
    const given = this.#given?.recipe;
    const stored = noted && migrated<T>(noted);
    if (!stored || !given) return stored;
    return { ...stored, expect: given.expect, changes: given.changes, schema: given.schema ?? stored.schema };
  }

  /** Takes one that was learned or healed. It outlasts the run only if that turns out complete. */
  adopt(recipe: AnyRecipe): void {
    const { key, ignore } = this.tracking;
    const alert = this.#options.alert === undefined ? undefined : [this.#options.alert].flat();
    this.current = withoutPrivatePrints(
      !this.current && (key || ignore || alert) ? { ...recipe, changes: { key, ignore, alert } } : recipe,
    );
    this.isNew = true;
    this.store?.setNote('run recipe', this.current);
  }

  /** For a child table: what its parent's recipe holds of it. */
  takeChild(saved: Child | undefined): void {
    this.#child = saved;
    this.setForChild({ recipes: saved?.recipes, proved: saved?.proved });
  }

  /** A child table's recipes. The first stands for them all. */
  setForChild(learned: Pick<Child, 'recipes' | 'proved'>): void {
    const [first] = learned.recipes ?? [];
    const { expect, schema, link, children } = this.ofList ?? this.#child ?? {};
    this.#learned = learned;
    this.current = first && { ...first, expect, schema, link, children };
  }

  /** What the parent's recipe is to hold of a child table, beside what the user has said. */
  get learnedOfChild(): Partial<Child> {
    const { expect, schema, link } = this.ofList ?? {};
    return this.ofList ? { expect, schema, link, ...this.#learned } : {};
  }

  /** The run has done something that its recipe would not repeat. */
  disown(): void {
    this.current = undefined;
    this.store?.setNote('run recipe', undefined);
  }

  amend(settings: Partial<Recipe> | Partial<CrawlRecipe>): void {
    if (this.current) this.adopt({ ...this.current, ...settings } as AnyRecipe);
  }

  /** The types of a complete run's columns. They are stored with the rest of what such a run notes. */
  noteSchema(schema: Schema | undefined): void {
    if (this.current && schema) this.current = { ...this.current, schema };
  }

  /** Brings it up to date with a run that is complete. `stats` is undefined for other inputs than its own, or a part of the list. */
  noteComplete(stats: FieldStats | undefined, acceptsCount: boolean): void {
    const recipe = this.current;
    const list = this.ofList;
    if (!recipe) return;
    const isFirst = !recipe.expect && !recipe.fingerprint && !this.#given;
    const kept = acceptsCount && stats ? accepted(recipe.expect, stats) : recipe.expect;
    const expect = isFirst ? stats?.expectations() : kept;
    const fields = this.isNew || isFirst ? stats?.fingerprint() : undefined;
    const fingerprint = fields && list && { query: queryPrintOf(list), fields };
    this.current = withoutPrivatePrints({ ...recipe, ...(expect && { expect }), ...(fingerprint && { fingerprint }) });
    if (!this.isNew && !this.stored()) return;
    this.store?.setNote('recipe', this.current);
    if (this.#given) this.store?.answerTo(this.#given.identify(this.current));
  }
}

/** Expectations with a count and fill rates that the user has accepted. */
function accepted(expect: Expectations | undefined, stats: FieldStats): Expectations | undefined {
  const found = stats.expectations();
  const hasFallen = stats.count < (expect?.atLeast ?? 0);
  return (
    expect && {
      ...expect,
      ...(hasFallen && { atLeast: found?.atLeast }),
      ...(found && expect.filled && { filled: found.filled }),
    }
  );
}
