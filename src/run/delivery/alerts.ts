// The changes that matter to the user: those that meet a condition of `--alert`.

import { Pattern } from '../../extract/selectors/pattern.ts';
import {
  anyOf,
  Comparison,
  looksLikeComparison,
  partsOfKey,
  typedComparison,
} from '../../extract/shape/comparisons.ts';
import { FieldType, type TypeScope } from '../../extract/shape/types.ts';
import { UsageError } from '../../model/errors.ts';
import { asText, isObject, type Json, type JsonObject } from '../../model/json.ts';
import { fieldAt } from '../../model/path.ts';

const KINDS = ['added', 'changed', 'removed'];
/** A rise or a fall: by a share of the old value, or by an amount. */
const CHANGE = /^([+-]) ?(\d+(?:[.,]\d+)?) ?(%|points?)$/;

/** One part of a condition. `test` gets the field's value now, and in a changed record what it was. */
interface Term {
  name: string;
  /** It is about how the field has changed, and not about what it is. */
  needsOld?: boolean;
  test(now: Json, old: Json): boolean;
}

const scopeOf = (): TypeScope => ({ base: '', misfits: [], isData: true });

/** Two values of one column as numbers, which may show between them how it writes its decimals. */
function asNumbers(values: Json[]): Json[] {
  const type = new FieldType('', 'number');
  for (const value of values) type.note(value, scopeOf());
  type.column.settle();
  return values.map((value) => type.convert(value, scopeOf()));
}

function comparing(key: string, bound: string): Term {
  const [name, operator] = partsOfKey(key);
  const [, sign, share, unit] = CHANGE.exec(bound) ?? [];
  if (!share && /^[+-]/.test(bound))
    throw new UsageError(
      `--alert "${key}${bound}" may mean a change or a level; write "${key}${bound} points" for a change by that amount, or "${key}(${bound})" for the level.`,
    );
  const comparison = new Comparison(name, operator, share ? `${sign}${share}` : bound.replace(/^\(([+-].*)\)$/, '$1'));
  // A value that cannot be read may well be one that matters.
  const meets = (value: Json): boolean => comparison.test(value, scopeOf()) ?? true;
  if (!share)
    return {
      name,
      test: (now, old) => meets(comparison.type.kind === 'date' ? now : (asNumbers([now, old])[0] as Json)),
    };
  return {
    name,
    needsOld: true,
    test(now, old) {
      if (![now, old].every((value) => /\d/.test(asText(value ?? '')))) return false;
      const [after, before] = asNumbers([now, old]).map((value) => Number(asText(value))) as [number, number];
      const change = unit === '%' ? ((after - before) / Math.abs(before)) * 100 : after - before;
      // A fall from 1.1 to 0.99 is 10%, and not a hair more.
      return (
        after !== before && (Number.isNaN(change) || meets(Number(Math.min(Math.max(change, -1e15), 1e15).toFixed(6))))
      );
    },
  };
}

function termOf(text: string): Term {
  const comparison = typedComparison(text);
  if (comparison) return comparing(...comparison);
  const [, name = '', source] = /^([^=<>!]+?)\s*(?:=(.+))?$/s.exec(text) ?? [];
  if (!name || looksLikeComparison(source ?? ''))
    throw new UsageError(
      `--alert cannot be "${text}"; give added, changed, removed, a column, or a condition such as price<40, price<-10% or title=fern.`,
    );
  if (source === undefined) return { name, needsOld: true, test: () => true };
  const pattern = new Pattern(source, {});
  return { name, test: (now) => anyOf([now ?? []].flat().map((one) => pattern.test(asText(one)))) === true };
}

/** One `--alert`. Its terms are joined by "and", and may all begin with the name of a child table. */
export class Alert {
  readonly text: string;
  readonly table: string | undefined;
  readonly #kinds: string[];
  readonly #terms: Term[];

  constructor(text: string, tables: string[] = []) {
    const parts = text.trim().split(/\s+and\s+/i);
    const table = tables.find((name) => parts.some((part) => part.startsWith(`${name}.`)));
    const own = parts.map((part) => (table && part.startsWith(`${table}.`) ? part.slice(table.length + 1) : part));
    this.text = text;
    this.table = table;
    this.#kinds = own.map((part) => part.toLowerCase()).filter((part) => KINDS.includes(part));
    this.#terms = own.filter((part) => !KINDS.includes(part.toLowerCase())).map(termOf);
    if (this.#kinds.length > 1)
      throw new UsageError(`No change is both ${this.#kinds.join(' and ')}; give an --alert for each.`);
  }

  /** The columns that it names. */
  get names(): string[] {
    return this.#terms.map(({ name }) => name);
  }

  /** Whether a line of a changes file meets it. In a first run, no record is news for having been added. */
  test({ change, table, record, fields }: JsonObject, isFirstRun: boolean): boolean {
    const [kind] = this.#kinds;
    const changed = isObject(fields) ? fields : {};
    const hasChanged = ({ name }: Term): boolean =>
      Object.keys(changed).some((one) => one === name || one.startsWith(`${name}.`));
    // With no kind named, it is met when a record comes to meet it, and not again whenever another field changes.
    const isNews = kind ? kind === change && !isFirstRun : change === 'added' || this.#terms.some(hasChanged);
    const holds = (term: Term): boolean => {
      const now = fieldAt(record as JsonObject, term.name) ?? null;
      const difference = changed[term.name];
      return (
        (!term.needsOld || hasChanged(term)) && term.test(now, isObject(difference) ? (difference.old ?? null) : null)
      );
    };
    return table === this.table && isNews && this.#terms.every(holds);
  }
}
