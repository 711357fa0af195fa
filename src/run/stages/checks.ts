// A site can answer well and still give the wrong thing, so a run's records are held against those of earlier runs.

import { typedFilters } from '../../extract/shape/comparisons.ts';
import type { Shaped } from '../../extract/shape/shaper.ts';
import { UNDECODED } from '../../model/encodings.ts';
import { orNothing } from '../../model/errors.ts';
import type { Doubt, Ending } from '../../model/evidence.ts';
import { doubt } from '../../model/evidence.ts';
import { isOtherThing } from '../../model/identity.ts';
import type { Json, JsonObject } from '../../model/json.ts';
import { asText, flatEntries, stringifyJson } from '../../model/json.ts';
import { counted } from '../../model/log.ts';
import type { Expectations } from '../../recipe/schema.ts';
import type { Facts } from '../report.ts';
import { fillsInSecret, judgeSignIn } from '../sign-in.ts';
import type { FillRates } from './expectations.ts';
import { FieldStats, isCollapse } from './expectations.ts';
import { earlierRecords, usualRates } from './last-run.ts';
import { Losses } from './losses.ts';
import type { TableState } from './table-state.ts';

const ACCEPT = 'if that is right, run once with --accept-count';

const LEAST_PAGES = 3;

const wordedValuesOf = (record: JsonObject): string[] =>
  flatEntries(record).flatMap(([name, value]) =>
    !name.startsWith('_') && /\p{L}{3}/u.test(asText(value ?? '')) ? asText(value) : [],
  );

export class Checks {
  readonly facts: Facts = {};
  readonly #table: TableState;
  readonly #losses = new Losses();
  #stats: FieldStats | undefined;
  #usualRates: Promise<FillRates | undefined> | undefined;

  constructor(table: TableState) {
    this.#table = table;
  }

  /** What the records are held to: by the recipe, and by how often each field is usually filled. */
  async expectations(): Promise<Expectations> {
    const { job, options, recipe } = this.#table;
    const { expect } = recipe.current ?? {};
    this.#usualRates ??= options.acceptCount ? Promise.resolve(undefined) : usualRates(this.#table);
    const { columns } = this.#table.shaping;
    // Records are checked under their own names, and only for what is written of them.
    const isUsed = (name: string): boolean => columns.uses(name);
    return {
      ...(!job.site?.isVariant && { ...expect, fields: expect?.fields?.filter(isUsed) }),
      ...(this.#table.adding && { atLeast: undefined }),
      required: expect?.required?.map((name) => columns.sourceOf(name)),
      filled: Object.fromEntries(Object.entries((await this.#usualRates) ?? {}).filter(([name]) => isUsed(name))),
    };
  }

  async add(shaped: Shaped[]): Promise<FieldStats> {
    const records = shaped.map(({ full }) => full);
    // The recipe is known only once the first records are.
    this.#stats ??= new FieldStats(await this.expectations());
    this.#stats.add(records);
    this.#losses.add(records);
    this.#checkText(shaped);
    return this.#stats;
  }

  /** For a run that signs in, the ending as it stands once the sign-in is taken into account. */
  ofSignIn(ending: Ending): Promise<Ending> | Ending {
    const { context, recipe, job, options, adding } = this.#table;
    if (!job.site || !(context.hasStorageState || recipe.ofList?.steps?.some(fillsInSecret))) return ending;
    return judgeSignIn(
      ending,
      this.#table.count === 0 && !options.acceptCount && !adding?.hasSeenRows,
      job.site.urls[0],
      context,
    );
  }

  /** How the records fall short, for a run whose rows have ended well. */
  async ofRecords(): Promise<Doubt | undefined> {
    const stats = await this.add([]);
    const { options } = this.#table;
    const thinning = stats.thinning(this.#isPart);
    // The first few records of a list need not have every field.
    const missing = this.#table.isFull ? undefined : stats.shortfall;
    const reason =
      missing ??
      (thinning && `${thinning}; ${ACCEPT}`) ??
      (options.acceptCount
        ? undefined
        : ((await this.#ofCount(stats.count)) ?? (await this.#ofLosses()) ?? (await this.#ofPages())));
    return reason === undefined ? undefined : doubt('history', reason);
  }

  noteComplete(): void {
    const { history, recipe, job, options, adding } = this.#table;
    if (this.#table.isFull || !job.site) return;
    if (history && !this.#isPart) history.rates = this.#stats?.rates ?? {};
    // The first recent records are a fair sample of the list, but the few that a later run adds are not.
    const isSample = adding ? !adding.hasEarlier && !this.#table.isLimited : !this.#isPart;
    recipe.noteComplete(job.site.isVariant || !isSample ? undefined : this.#stats, options.acceptCount ?? false);
  }

  /** A crawl's depth is the same on every run of its job, so what it gives can be compared. */
  get #isPart(): boolean {
    const { cut, adding } = this.#table;
    return adding !== undefined || (this.#table.isLimited && cut !== 'depth');
  }

  /** A site may send the replacement character itself, so it counts only where some bytes may have failed to decode. */
  #checkText(shaped: Shaped[]): void {
    const { context, options, history } = this.#table;
    const { given, mayHaveFailed } = context.gate.encodings;
    const isSuspect = mayHaveFailed || options.queue !== undefined || history?.resumedFrom !== undefined;
    if (isSuspect && given === undefined && shaped.some(({ record }) => stringifyJson(record).includes('\uFFFD')))
      this.facts.endings = [doubt('encoding', UNDECODED)];
  }

  async #ofLosses(): Promise<string | undefined> {
    const { history, job, recipe } = this.#table;
    const hasLetters = recipe.ofList?.parts?.of === 'letters' && !this.#isPart;
    // With no state, the output file is known to be this list's only where a recipe is run.
    const hasLastRun = history?.store.note('baseline') !== undefined || (job.given && !job.site?.isVariant);
    if (!hasLastRun || !this.#losses.mayHaveAny(hasLetters)) return undefined;
    const loss = this.#losses.since((await orNothing(earlierRecords(this.#table))) ?? [], hasLetters);
    return loss && `${loss}; ${ACCEPT}`;
  }

  /** The user's selectors may have come to match another thing on each page, such as a suggestion. */
  async #ofPages(): Promise<string | undefined> {
    const { recipe, sample, history, job } = this.#table;
    const { current } = recipe;
    const hasLastRun = history?.store.note('baseline') !== undefined || job.given;
    if (!current || !('crawl' in current) || !current.records?.fields || !hasLastRun) return undefined;
    const firstOnPage = (records: JsonObject[]): Map<Json | undefined, JsonObject> =>
      new Map(records.toReversed().map((record) => [record._url, record]));
    const earlier = firstOnPage((await orNothing(earlierRecords(this.#table))) ?? []);
    const now = firstOnPage(sample.map(({ full }) => full));
    const known = [...now].filter(([url]) => earlier.has(url));
    const others = known.filter(([url, record]) => isOtherThing(earlier.get(url) as JsonObject, record));
    // A status or a headline may change on every page overnight. A value that has only moved to another page has not.
    const before = new Set([...earlier.values()].flatMap((record) => wordedValuesOf(record)));
    const isOwnToPages = before.size >= earlier.size;
    const hasMoved = others.some(([, record]) => wordedValuesOf(record).some((value) => before.has(value)));
    return others.length >= LEAST_PAGES && others.length * 2 > known.length && isOwnToPages && hasMoved
      ? `${others.length} of ${counted(known.length, 'page')} now give what other pages gave in the last run, such as ${others[0]?.[0]}; check the selectors, or ${ACCEPT}`
      : undefined;
  }

  async #ofCount(count: number): Promise<string | undefined> {
    const table = this.#table;
    if (table.adding) return undefined;
    const filter = count === 0 && table.shaping.shape.keep;
    // A file that cannot be read as records is not to be emptied either.
    if (filter && (await orNothing(earlierRecords(table, 1)))?.length !== 0)
      return `nothing matches ${typedFilters(filter).join(' and ')}, and the last run had records; check the pattern, or ${ACCEPT}`;
    if (this.#isPart) return undefined;
    const earlier = await table.history?.earlierCount();
    if (earlier !== undefined && isCollapse(table.count, earlier))
      return `the last complete run had ${counted(earlier, 'record')}; ${ACCEPT}`;
    const { atLeast = 0 } = await this.expectations();
    // A baseline below the least count shows that the user has accepted one.
    const isShared = count < atLeast && table.output?.recipe !== undefined;
    const accepted = earlier ?? ((isShared && (await orNothing(earlierRecords(table, atLeast)))?.length) || atLeast);
    return count < atLeast && accepted >= atLeast
      ? `the recipe expects at least ${counted(atLeast, 'record')}; ${ACCEPT}`
      : undefined;
  }
}
