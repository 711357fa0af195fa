// The table that a draft's columns make of a sample's rows. It passes them through the run's own shaping, with no request.

import { linkFor } from '../extract/controls/record-links.ts';
import { partsOfExpression } from '../extract/selectors/fields.ts';
import { Columns, parseColumn } from '../extract/shape/picking.ts';
import type { Shaped } from '../extract/shape/shaper.ts';
import { type Origin, Shaper } from '../extract/shape/shaper.ts';
import type { Json } from '../model/json.ts';
import { asText, flatNames, type JsonObject } from '../model/json.ts';
import { escapedName, unusedName } from '../model/names.ts';
import { fieldAt } from '../model/path.ts';
import { remembered } from '../model/remembered.ts';
import type { Row } from '../model/row.ts';
import { PARENT_FIELD, recordsIn, rowOf } from '../model/row.ts';
import { detailPatternOf } from '../run/children/detail-address.ts';
import { isLinkText } from '../run/downloads/file-links.ts';
import { originOf } from '../run/stages/shaping.ts';
import type { Table } from '../run/table.ts';
import { type ChosenColumn, type ColumnOptions, optionsOfColumns } from './column-edits.ts';
import type { Draft } from './draft.ts';
import { draftOfChild } from './draft.ts';
import { isFilled, MOST_COLUMNS, textsOf, typedValues } from './preview/preview-columns.ts';
import type { Sample } from './sample.ts';

export interface ShownColumn extends ChosenColumn {
  values: string[];
  /** The share of the records that have a value for it. */
  filled: number;
  /** The types that fit its values. */
  types: string[];
  isLink?: boolean;
  /** The rows have no such field, as after a redesign. */
  isMissing?: boolean;
}

const MOST_ROWS = 100;

const headOf = ({ source }: ChosenColumn): string => partsOfExpression(source)[0];
const nameOfExample = (at: number): string => `pointed_${at + 1}`;

/** The values by which learning must find some of a draft's columns. */
const examplesOf = ({ columns = [] }: Draft): string[] => [
  ...new Set(
    columns
      .filter(({ isWritten }) => isWritten)
      .map(headOf)
      .filter((head) => head.startsWith('like:')),
  ),
];

/** The columns with which a draft's sample is taken. */
export function columnsToLearn(draft: Draft): string[] | undefined {
  const entries = examplesOf(draft).map((head, at) => `${nameOfExample(at)}=${escapedName(head)}`);
  return entries.length > 0 ? ['*', ...entries] : undefined;
}

const rowsOf = remembered(({ rows, plan, run }: Sample): Row[] => {
  const page = run.engine.table.job.site?.urls[0] ?? '';
  const pattern = plan?.recipe.one
    ? undefined
    : detailPatternOf(rows, plan?.seen ?? [], page, plan?.recipe.source === 'dom');
  return rows.map((row) => ({
    ...row,
    address: row.address ?? (pattern && linkFor(pattern, row.base || page, row.record, row.whole)),
  }));
});

export class SampleTable {
  readonly columns: ChosenColumn[];
  /** The sample's records with all their fields. */
  readonly records: JsonObject[];
  readonly draft: Draft;
  readonly sample: Sample;
  readonly #origin: Origin;
  readonly #found: string[];
  /** The sample's rows, each with the address of its own page. */
  readonly #rows: Row[];
  readonly #isChild: boolean;

  /** `child` has the rows of a child table, where the draft is that table's. */
  constructor(draft: Draft, sample: Sample, child?: { table: Table; rows: Row[] }) {
    const { explode } = draft.options;
    const rows = child?.rows ?? rowsOf(sample);
    const { children } = child?.table ?? sample.run.engine.table;
    this.draft = draft;
    this.sample = sample;
    this.#isChild = child !== undefined;
    this.#origin = originOf(child ? child.table.recipe.current : sample.run.recipe);
    this.#rows = rows;
    this.records = explode ? new Shaper({ explode }).add(rows, 0).map(({ full }) => full) : recordsIn(rows);
    this.#found = [...new Set(this.records.flatMap(flatNames))];
    // A run writes what joins its tables, whatever is asked.
    const joins = [...(child ? [PARENT_FIELD] : []), ...(children.length > 0 ? ['_url'] : [])];
    this.columns = this.#withFound().map((one) =>
      joins.includes(one.source) ? { ...one, name: one.source, isWritten: true } : one,
    );
  }

  /** What `scrape` takes for these columns. */
  get options(): ColumnOptions {
    const own = optionsOfColumns(this.columns, this.#found);
    return { ...own, keep: (own.keep ?? this.draft.options.keep) && { ...this.draft.options.keep, ...own.keep } };
  }

  /** The child tables by their names, without the rows of records that a filter leaves out. */
  get children(): Map<string, SampleTable> {
    const [, ...all] = this.#isChild ? [] : this.sample.run.engine.table.all;
    const kept = new Set(all.length > 0 ? this.#written.map(({ full }) => full._url) : []);
    const tableOf = (table: Table): [string, SampleTable] => {
      const records = table.sample.map(({ full }) => full);
      const rows = records.filter((one) => table.parent?.parent || kept.has(one[PARENT_FIELD])).map(rowOf);
      const { name = '' } = table;
      return [name, new SampleTable(draftOfChild(this.draft, name), this.sample, { table, rows })];
    };
    return new Map(all.map(tableOf));
  }

  /** The first records, and what keeps them from being as they were asked for. */
  show(): { columns: ShownColumn[]; kept: number; doubt?: string } {
    const located = this.columns.slice(0, MOST_COLUMNS).map((column) => this.#located(column));
    const [shaped, shaper] = this.#shaped(located, this.draft.options.keep);
    const plain = this.#untyped(located);
    const columns = located.map((column, at): ShownColumn => {
      const all = plain[at] as Json[];
      const values = column.isWritten
        ? shaped.map(({ record }) => fieldAt(record, column.name) ?? null)
        : all.slice(0, 1);
      const filled = all.filter(isFilled);
      return {
        ...(this.columns[at] as ChosenColumn),
        values: textsOf(values, MOST_ROWS),
        filled: filled.length / Math.max(1, all.length),
        types: column.isWritten ? Object.keys(typedValues(all.slice(0, MOST_ROWS), this.#origin)) : [],
        isLink:
          filled.length > 0 &&
          filled.flat().every((one) => /^https?:|^\//.test(asText(one)) && isLinkText(asText(one))),
        isMissing: this.#isMissing(column),
      };
    });
    return { columns, kept: shaped.length, doubt: shaper.misfit()?.message };
  }

  /** A column's values before they have a type, whatever the filters. */
  textsOf(id: string): string[] {
    const [values = []] = this.#untyped(this.columns.filter((one) => one.id === id).map((one) => this.#located(one)));
    return values.map((value) => asText([value ?? ''].flat()[0] ?? ''));
  }

  /** The own page of a row of the table. */
  addressOf(row: number): string | undefined {
    return this.#written[row]?.address;
  }

  get #written(): Shaped[] {
    const located = this.columns.map((column) => this.#located(column));
    return this.#shaped(located, this.draft.options.keep)[0];
  }

  /** The draft's columns, and then the fields that none of them has. */
  #withFound(): ChosenColumn[] {
    const { opened, columns, options } = this.draft;
    // A field that other rows had goes with them, unless the person has made something of it or a recipe writes it.
    const isKept = ({ name, source, isWritten, filter }: ChosenColumn): boolean =>
      isWritten && Boolean(name !== source || filter || options.detailFields?.[source] || opened);
    const chosen = (columns ?? []).filter((column) => isKept(column) || !this.#isMissing(column));
    const sources = chosen.map((column) => this.#located(column).source.replace(/ \|> (?:first|all)$/, ''));
    const ids = new Set(chosen.map(({ id }) => id));
    const isNew = (name: string): boolean =>
      !/^pointed_\d+$/.test(name) && !sources.some((source) => `${name}.`.startsWith(`${source}.`));
    const saved = new Columns(opened?.recipe.shape?.columns);
    const isWritten = (name: string): boolean => {
      if (opened?.isFollowed) return saved.placeOf(name) >= 0;
      // Whatever reads a recipe's output expects the columns that it had. `_url` only repeats a link.
      return !columns || (!opened && name !== '_url');
    };
    const others = this.#found.filter(isNew);
    return [
      ...chosen,
      ...others.map((name) => ({ id: unusedName(name, ids), name, source: name, isWritten: isWritten(name) })),
    ];
  }

  #untyped(columns: ChosenColumn[]): Json[][] {
    const apart = columns.map(({ source }, at) => ({ id: '', name: `_column_${at}`, source, isWritten: true }));
    const [shaped] = this.#shaped(apart);
    return apart.map(({ name }) => shaped.map(({ record }) => record[name] ?? null));
  }

  /** A column that no run could write. */
  get missing(): ChosenColumn | undefined {
    const own = this.columns.find((column) => this.#isMissing(column));
    return own ?? [...this.children.values()].map(({ missing }) => missing).find(Boolean);
  }

  #isMissing(column: ChosenColumn): boolean {
    const { columns } = optionsOfColumns([{ ...this.#located(column), isWritten: true }], []);
    return this.records.length > 0 && !new Columns(columns).needed.every((name) => this.#has(name));
  }

  #has(name: string): boolean {
    return this.#found.some((found) => `${found}.`.startsWith(`${name}.`) || name.startsWith(`${found}.`));
  }

  /** A column with the place that learning has found for its example. */
  #located(column: ChosenColumn): ChosenColumn {
    const name = nameOfExample(examplesOf(this.draft).indexOf(headOf(column)));
    const found = this.sample.run.engine.table.shaping.shape.columns?.map(parseColumn).find((one) => one.name === name);
    const [, ...stages] = partsOfExpression(column.source);
    return found ? { ...column, source: [found.expression, ...stages].join(' |> ') } : column;
  }

  #shaped(columns: ChosenColumn[], keep?: Record<string, string>): [Shaped[], Shaper] {
    const { explode, ignoreCase, literal } = this.draft.options;
    const own = optionsOfColumns(columns, []);
    const shaper = new Shaper({ ...own, keep: { ...keep, ...own.keep }, explode, ignoreCase, literal }, this.#origin);
    return [shaper.add(this.#rows, 0), shaper];
  }
}
