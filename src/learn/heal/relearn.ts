// Learns a recipe's page again, and proves by the old values that its list is the same.

import { targetOf } from '../../extract/controls/named-pager.ts';
import { Columns } from '../../extract/shape/picking.ts';
import { Refiner } from '../../extract/shape/refine.ts';
import { fullRecordsOf } from '../../extract/shape/shaper.ts';
import { markupSelectorOf } from '../../extract/spec.ts';
import type { Context } from '../../harvest/context.ts';
import { harvest, sourceFor } from '../../harvest/harvest.ts';
import { Pass } from '../../harvest/pass.ts';
import { queryPrintOf, scopeOf } from '../../harvest/query.ts';
import { DowserError, orFault, orNothing } from '../../model/errors.ts';
import { collect, mapRows, STOPPED } from '../../model/evidence.ts';
import type { Json, JsonObject } from '../../model/json.ts';
import { asText, flatNames } from '../../model/json.ts';
import { labelOf, leavesOf, withValues } from '../../model/request-tree.ts';
import { Choice } from '../../network-sniffer/ranking/choice.ts';
import { parseListName } from '../../network-sniffer/ranking/list-name.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { learn } from '../learn.ts';
import { withStandardFields } from '../list/standard-fields.ts';
import type { NewField, PrintedFields, RowPairs } from './match-fields.ts';
import { columnOf, findFields, movedIn, pairRows, UNRECOGNISED } from './match-fields.ts';
import { optionsFor, refit, specOfOptions, withValuesOf } from './refit.ts';

/** What is known of the list as it was, and of how the recipe fails. */
export interface LastRun {
  records: JsonObject[];
  /** Undefined if there were more than `records`, and nothing says how many. */
  count: number | undefined;
  /** The last run had other inputs than the recipe's own, so its records are not those of the recipe's page. */
  isVariant: boolean;
  /** The recipe's selectors still match; it is the rest that does not work. */
  stillReads: boolean;
  /** The fields that far fewer records have than before. */
  thinned: string[];
}

export interface Relearned {
  /** What was learned, with the records in their old shape. */
  recipe: Recipe;
  moved: [field: string, from: string][];
  /** What shows that it is the same list. */
  proof: string;
}

// The order may have changed too, so a list whose start has none of the old records is read further.
const SAMPLE_SIZES = [60, 2000] as const;
/** A list that has lost its filter holds the old records too, but is far longer. */
const MOST_GROWTH = 3;

const namedFieldsOf = ({ records: { standard, fields } }: Recipe): string[] | undefined =>
  (standard ?? fields) && Object.keys(standard ?? fields ?? {});
const isFilledIn = (records: JsonObject[], name: string): boolean => columnOf(records, name).some(Boolean);
const proofBy = (pairs: RowPairs): string => `${pairs.length} of its records are those of the last run`;

/** The old list as columns: from the last run, else from the recipe's fingerprint if the query is still the one that gave it. */
function oldColumns(old: Recipe, { records, isVariant }: LastRun): PrintedFields | undefined {
  const { query, fields = {} } = old.fingerprint ?? {};
  const prints = query === queryPrintOf(old) ? Object.entries(fields).filter(([, text]) => text !== '') : [];
  const printed = new Map(
    prints.map(([name, text]) => [name, text.split(' ').map((one) => (one === '.' ? undefined : one))]),
  );
  if (printed.size > 0 && (records.length === 0 || isVariant || old.each || old.area)) return printed;
  const names = new Set(records.slice(0, 200).flatMap(flatNames));
  const isOwn = (name: string): boolean => !name.startsWith('_') && (!old.details || name in fields);
  const own = namedFieldsOf(old) ?? [...names].filter(isOwn);
  // A table holds a nested field as several columns, which no single value equals.
  const columns = own
    .filter((name) => isFilledIn(records, name))
    .map((name) => [name, columnOf(records, name)] as const);
  return records.length > 0 ? new Map(columns) : undefined;
}

/** Holds a recipe that was learned against the old one's records. Its methods give a text for why they differ. */
class ListComparison {
  readonly #old: Recipe;
  readonly #last: LastRun;
  readonly #context: Context;
  readonly #before: PrintedFields | undefined;

  constructor(old: Recipe, last: LastRun, context: Context) {
    this.#old = old;
    this.#last = last;
    this.#context = context;
    this.#before = oldColumns(old, last);
  }

  async compare(learned: Recipe): Promise<Relearned | string> {
    const unchanged = await this.#withOldFields(learned);
    if (unchanged) return unchanged;
    if (!this.#before)
      return 'there is no earlier run to compare the new list with; give the same --state or -o as then';
    if (this.#old.records.standard)
      return (
        (await this.#ifSame({ ...learned, shape: this.#old.shape })) ??
        'the standard fields that the list has now are not recognisably the same'
      );
    return this.#old.shape?.explode || this.#old.records.regex
      ? 'its fields have changed, and "explode" or "regex" hides which is which'
      : this.#withFieldsFound(learned, this.#before);
  }

  /** The new way to the list with the old way to its fields, if that still gives them. */
  async #withOldFields(learned: Recipe): Promise<Relearned | undefined> {
    const old = this.#old;
    const { stillReads, thinned } = this.#last;
    const wasMarkup = markupSelectorOf(old.records) !== undefined;
    const isSameKind = wasMarkup
      ? stillReads && learned.source === old.source
      : markupSelectorOf(learned.records) === undefined;
    if (!isSameKind || thinned.length > 0) return undefined;
    const records = wasMarkup ? old.records : { ...old.records, path: learned.records.path };
    return this.#ifSame({ ...learned, shape: old.shape, records });
  }

  /** For a recipe that names its fields as the old one did: whether they have the same values. */
  async #ifSame(recipe: Recipe): Promise<Relearned | undefined> {
    const old = this.#old;
    const before = this.#before;
    const { records } = await this.#sample(recipe, SAMPLE_SIZES[0]);
    const wanted = [
      ...(old.expect?.fields ?? []),
      ...Object.keys((!old.records.standard && old.records.fields) || {}),
      ...(before?.keys() ?? []),
    ].filter((name) => !old.records.optional?.includes(name) && new Columns(old.shape?.columns).uses(name));
    if (wanted.length === 0 || !wanted.every((name) => isFilledIn(records, name))) return undefined;
    if (!before)
      return old.fingerprint ? undefined : { recipe, moved: [], proof: 'it has the fields that the recipe names' };
    const same = await this.#recognise(recipe, before, (all) =>
      [...before.keys()].map((name) => ({ name, values: columnOf(all, name) })),
    );
    // A name that has passed to another field shows as a move.
    const found = same && findFields(before, same.now, same.pairs, { mayShare: true });
    const isInPlace = typeof found === 'object' && movedIn(found).length === 0;
    return same && isInPlace ? { recipe, moved: [], proof: proofBy(same.pairs) } : undefined;
  }

  async #withFieldsFound(learned: Recipe, before: PrintedFields): Promise<Relearned | string> {
    const { records: old, expect } = this.#old;
    const list = { ...learned.records, pick: old.pick };
    const { records } = await this.#sample({ ...learned, records: list }, SAMPLE_SIZES[0]);
    // A field's type changes its values, so each option is tried with each type that the recipe uses.
    const types = [...new Set(Object.values(this.#old.shape?.types ?? {}))];
    const options = optionsFor(old, list, records).flatMap((plain) => [
      { ...plain, plain },
      ...(typeof plain.expression === 'string' ? types : []).map((type) => ({
        ...plain,
        expression: `${plain.expression} |> ${type}`,
        plain,
      })),
    ]);
    const trial = { ...learned, records: specOfOptions(list, options) as Recipe['records'] };
    const same = await this.#recognise(trial, before, (all) => withValuesOf(options, all));
    if (!same) return UNRECOGNISED;
    const names = old.fields ? Object.keys(old.fields) : [...before.keys()];
    const needed = old.fields ? names : [...this.#last.thinned, ...(expect?.fields ?? []), ...(expect?.required ?? [])];
    const matched = findFields(new Map(names.map((name) => [name, before.get(name) ?? []])), same.now, same.pairs, {
      needed: needed.filter((name) => !old.optional?.includes(name)),
      mayShare: old.fields !== undefined,
      // Dowser numbers the parts of markup that have no name, so an equal number says nothing.
      namesakesOf: (field) => (/^text(?:_\d+)?$/.test(field) ? [] : [field, old.rename?.[field] ?? field]),
    });
    if (typeof matched === 'string') return matched;
    const found = new Map([...matched].map(([field, { plain }]) => [field, plain]));
    return {
      recipe: { ...learned, records: refit(old, learned.records, found) as Recipe['records'] },
      moved: movedIn(found).filter(([field]) => found.get(field)?.expression !== old.fields?.[field]),
      proof: proofBy(same.pairs),
    };
  }

  async #sample(
    recipe: Recipe,
    size: number,
  ): Promise<{ records: JsonObject[]; total: number | undefined; isAll: boolean }> {
    const pass = Pass.first(recipe);
    const refiner = new Refiner(recipe.records);
    const context = this.#context;
    const pages = harvest(await sourceFor({ recipe }, context), pass, context.gate.log);
    const shaped = mapRows(pages, (page) => refiner.refine(page.slice(0, size), recipe.page));
    const { rows, ending } = await collect(shaped, (_, count) => count >= size);
    if (ending.fault && rows.length === 0) throw new DowserError(ending.reason, ending.fault);
    const shape = this.#old.details ? { ...recipe.shape, keep: undefined } : recipe.shape;
    const origin = {
      fields: recipe.records.fields,
      language: this.#old.language,
      page: recipe.page,
      isData: recipe.source !== 'dom',
    };
    return { records: fullRecordsOf(rows, shape, origin), total: pass.tally.expected, isAll: ending !== STOPPED };
  }

  /** Reads a list until the old records turn up in it. */
  async #recognise<T extends NewField>(
    recipe: Recipe,
    before: PrintedFields,
    fieldsOf: (records: JsonObject[]) => T[],
  ): Promise<{ pairs: RowPairs; now: T[] } | undefined> {
    const { each, area, shape, expect } = this.#old;
    const { isVariant, count } = this.#last;
    const usual = isVariant || each || area || shape?.keep ? 0 : (count ?? (expect?.atLeast ?? 0) * 2);
    for (const size of SAMPLE_SIZES) {
      const { records, total, isAll } = await this.#sample(recipe, size);
      if (usual >= 10 && (total ?? records.length) > usual * MOST_GROWTH) return undefined;
      const now = fieldsOf(records);
      const pairs = pairRows(before, now, shape?.keep !== undefined);
      if (pairs || isAll) return pairs && { pairs, now };
    }
    return undefined;
  }
}

/** The new request with the old one's filters, which the user may have edited. */
function withOldFilters(learned: Recipe, old: Recipe): Recipe[] {
  if (
    !learned.request ||
    !old.request ||
    learned.browser ||
    learned.first ||
    old.fingerprint?.query === queryPrintOf(old)
  )
    return [];
  const filters = new Map(Object.entries(scopeOf(old)).map(([name, value]) => [labelOf(name), value]));
  const edits = leavesOf({ ...learned.request, headers: {} }).flatMap(({ at, value }): [string, string][] => {
    const filter = filters.get(labelOf(at));
    return filter !== undefined && filter !== asText(value) ? [[at, filter]] : [];
  });
  return edits.length > 0 ? [{ ...learned, request: withValues(learned.request, edits) }] : [];
}

/** Gives a text for why the list could not be found again. */
export async function relearn(old: Recipe, last: LastRun, given: Context): Promise<Relearned | string> {
  const context = { ...given, pages: undefined };
  const comparison = new ListComparison(old, last, context);
  const byText = async (want: string | undefined): Promise<Relearned | string> => {
    const plan = await learn(
      old.page,
      context,
      new Choice(
        want,
        { kind: old.records.kind },
        {
          markupOnly: old.source === 'dom',
          one: old.one,
          list: old.child?.list && old.child.page === undefined ? parseListName(old.child.list) : undefined,
          keepsCodes: !old.records.lookups,
          keepsNames: !old.records.unwrap && !old.records.within,
          pager: [old.paging?.press, old.paging?.link].find(targetOf),
          usual: old.one ? old.records : undefined,
          parts: old.parts && (old.parts.of === 'filters' ? 'all' : 'paging'),
        },
      ),
    );
    if (!plan) throw new DowserError('the page says that its list is empty');
    plan.recipe.records = withStandardFields(plan);
    const [edited] = withOldFilters(plan.recipe, old);
    const first = edited && (await comparison.compare(edited));
    if (typeof first === 'object') return first;
    const second = await comparison.compare(plan.recipe);
    return typeof second === 'object' ? second : (first ?? second);
  };
  const main = await orFault(byText(undefined));
  context.gate.signal.throwIfAborted();
  if (main instanceof DowserError) return main.message.replace(/\.$/, '');
  // The list may not be the page's main one.
  const isTitle = (value: Json): value is string =>
    typeof value === 'string' && /^\p{L}.{5,80}$/u.test(value) && !value.includes('://');
  const title = Object.values(last.isVariant ? {} : (last.records[0] ?? {})).find(isTitle);
  const other = typeof main === 'string' && title ? await orNothing(byText(title)) : undefined;
  return typeof other === 'object' ? other : main;
}
