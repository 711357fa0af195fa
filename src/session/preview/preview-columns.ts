// A list's first records as a table, with what each column holds.

import { parseColumn } from '../../extract/shape/picking.ts';
import type { Origin } from '../../extract/shape/shaper.ts';
import { Shaper } from '../../extract/shape/shaper.ts';
import type { Shape } from '../../extract/spec.ts';
import { asText, flatNames, type Json, type JsonObject } from '../../model/json.ts';
import { fieldAt } from '../../model/path.ts';
import { rowOf } from '../../model/row.ts';

export interface PreviewColumn {
  name: string;
  /** What `--columns` would say for it after the equals sign. */
  source: string;
  /** A run would write it. */
  isWritten: boolean;
  /** The share of the records that have a value for it, from 0 to 1. */
  filled: number;
  /** Its first values, as text. */
  values: string[];
  /** The type that it was given, if any. */
  type?: string;
  /** Its first values in each type that fits. */
  typed: Record<string, string[]>;
}

export const ROWS_SHOWN = 10;
export const MOST_COLUMNS = 200;
const LONGEST_VALUE = 300;
const TYPES = ['number', 'date', 'boolean'];

export const isFilled = (value: Json | undefined): boolean =>
  [value ?? []].flat().some((one) => one !== '' && one !== null);

export function textsOf(values: Json[], most = ROWS_SHOWN): string[] {
  const texts = values.slice(0, most).map((value) => asText(value ?? ''));
  return texts.map((text) => (text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text));
}

/** A type fits if it reads every value. Its `-or-null` form is offered if it reads some. */
export function typedValues(values: Json[], origin: Origin): Record<string, string[]> {
  const rows = values.map((value) => rowOf({ value }));
  const tried = (type: string): Json[] | undefined => {
    const shaper = new Shaper({ types: { value: type } }, { ...origin, fields: undefined });
    const typed = shaper.add(rows, 0).map(({ record }) => record.value ?? null);
    return !shaper.misfit() && typed.some(isFilled) ? typed : undefined;
  };
  const fitting = (type: string): [string, string[]][] => {
    const names = [type, `${type}-or-null`, ...(type === 'number' ? ['number:.', 'number:,'] : [])];
    const fits = names.flatMap((name): [string, string[]][] =>
      tried(name) ? [[name, textsOf(tried(name) as Json[])]] : [],
    );
    return fits[0]?.[0].includes(':') ? fits : fits.slice(0, 1);
  };
  return Object.fromEntries(TYPES.flatMap(fitting));
}

/** `written` and `full` are the same records, as they are written and with all their fields. */
export function columnsOf(written: JsonObject[], full: JsonObject[], shape: Shape, origin: Origin): PreviewColumn[] {
  const namesIn = (records: JsonObject[]): string[] => [...new Set(records.flatMap(flatNames))];
  const given = new Map(shape.columns?.map(parseColumn).map(({ name, expression }) => [name, expression]));
  const { columns } = new Shaper(shape);
  const describe = (records: JsonObject[], name: string, isWritten: boolean): PreviewColumn => {
    const values = records.map((record) => fieldAt(record, name) ?? null);
    const source = isWritten ? (given.get(name) ?? columns.sourceOf(name)) : name;
    const type = shape.types?.[name] ?? shape.types?.[source];
    const typed = type ? { [type]: textsOf(values) } : typedValues(values, origin);
    return {
      name,
      source,
      isWritten,
      filled: values.filter(isFilled).length / values.length,
      values: textsOf(values),
      type,
      typed,
    };
  };
  const own = namesIn(written)
    .slice(0, MOST_COLUMNS)
    .map((name) => describe(written, name, true));
  const others = namesIn(full).filter((name) => !own.some((column) => column.source === name || column.name === name));
  return [...own, ...others.slice(0, MOST_COLUMNS).map((name) => describe(full, name, false))];
}
