// Puts a run's rows through the shaping stage.

import { looksLikeComparison, typedFilters } from '../../extract/shape/comparisons.ts';
import { exploded } from '../../extract/shape/dotted-names.ts';
import { Columns } from '../../extract/shape/picking.ts';
import { Refiner } from '../../extract/shape/refine.ts';
import { shapeOver } from '../../extract/shape/shape-over.ts';
import { type Origin, type Shaped, Shaper } from '../../extract/shape/shaper.ts';
import type { Shape } from '../../extract/spec.ts';
import type { Doubt } from '../../model/evidence.ts';
import { doubt, doubtOf } from '../../model/evidence.ts';
import type { JsonObject } from '../../model/json.ts';
import { STANDARD_FIELDS } from '../../model/kinds.ts';
import { counted } from '../../model/log.ts';
import type { Row } from '../../model/row.ts';
import type { AnyRecipe, Recipe } from '../../recipe/schema.ts';
import { checkSelection, checkShape } from '../../recipe/yaml.ts';
import { asClause } from '../verdict.ts';

const WARNING_RECORDS = 20;

/** The shape that a command's options ask for. A kind writes its standard fields, unless columns are named. */
export function askedShape(options: object): Recipe['shape'] {
  const { kind } = checkSelection(options);
  const shape = checkShape(options);
  return kind ? checkShape(shapeOver({ columns: [...STANDARD_FIELDS[kind]] }, shape)) : shape;
}

export function originOf(recipe: AnyRecipe | undefined): Origin {
  const list = recipe && 'source' in recipe ? recipe : undefined;
  return {
    fields: list?.details?.records?.fields
      ? { ...list.details.records.fields, ...list.records.fields }
      : recipe?.records?.fields,
    page: recipe?.page,
    language: list?.language,
    isData: list && list.source !== 'dom',
  };
}

/** The shaping of one run. Its shape may change until the first rows have come. */
export class Shaping {
  shape: Shape;
  /** The first records, as they were before they were shaped. */
  readonly firstRecords: JsonObject[] = [];
  readonly #origin: () => Origin;
  #refiner: Refiner | undefined;
  #shaper: Shaper | undefined;
  #isExploded = false;
  #hasWarned = false;

  constructor(shape: Shape, origin: () => Origin) {
    this.shape = shape;
    this.#origin = origin;
  }

  get columns(): Columns {
    return this.#shaper?.columns ?? new Columns(this.shape.columns, this.shape);
  }

  /** The columns that have been given a type, each with its name. */
  get typedColumns(): Map<string, string> {
    return (this.#shaper ?? this.trial()).typedColumns;
  }

  get dateColumns(): string[] {
    return (this.#shaper ?? this.trial()).dateColumns;
  }

  get misfits(): string[] {
    return this.#shaper?.misfits ?? [];
  }

  /** Cuts rows of data to a recipe's fields, and notes those that match nothing. A branch does so before it merges rows. */
  refine(rows: Row[], { records, page }: Recipe): Row[] {
    this.#refiner ??= new Refiner(records);
    return this.#refiner.refine(rows, page);
  }

  /** Forgets the recipe that the rows so far were read by. */
  startOver(): void {
    this.#refiner = undefined;
  }

  /** Names a field of the recipe's that has matched nothing in any record. */
  get unmatched(): Doubt | undefined {
    return this.#refiner?.doubt;
  }

  /** Names, once, a field that was asked for and that the first records lack. A later one may have it, so this is no fault yet. */
  takeWarning(): string | undefined {
    if (this.#hasWarned || (this.#shaper?.found ?? 0) < WARNING_RECORDS) return undefined;
    this.#hasWarned = true;
    const fault = this.#shaper?.unmatched();
    return fault && `So far, ${asClause(fault.message)}`;
  }

  /** Why the records are not as they were asked for. `areFew`: they are added to others, and need not have every field. */
  doubt(areFew = false): Doubt | undefined {
    const fault = (areFew ? undefined : this.#shaper?.unmatched()) ?? this.#shaper?.misfit();
    const maySlip = Object.values(this.shape.keep ?? {}).some(looksLikeComparison);
    return fault ? doubtOf(fault, 'fields') : maySlip && !areFew ? this.keptNone : undefined;
  }

  /** For given documents, where a filter that nothing passes is a mistake. */
  get keptNone(): Doubt | undefined {
    const { found = 0, kept = 0 } = this.#shaper ?? {};
    const patterns = typedFilters(this.shape.keep);
    return found > 0 && kept === 0
      ? doubt('fields', `None of the ${counted(found, 'record')} matches ${patterns.join(' and ')}; check the pattern.`)
      : undefined;
  }

  add(rows: Row[], most: number): Shaped[] {
    if (!this.#shaper) this.firstRecords.push(...rows.slice(0, 100).map(({ record }) => record));
    if (rows.length > 0) this.#shaper ??= new Shaper(this.shape, { ...this.#origin(), isExploded: this.#isExploded });
    return this.#shaper?.add(rows, most) ?? [];
  }

  finish(): Shaped[] {
    return this.#shaper?.finish() ?? [];
  }

  /** A shaper of its own, to try rows on. */
  trial(changes: Shape = {}): Shaper {
    return new Shaper({ ...this.shape, ...changes }, { ...this.#origin(), isExploded: this.#isExploded });
  }

  /** A list's rows whose own pages are worth reading. A member of a field that is exploded may have a page of its own. */
  beforeDetails(rows: Row[], arrays: Set<string>): Row[] {
    const explode = this.shape.explode && this.columns.sourceOf(this.shape.explode);
    const isOfList = explode && arrays.has(explode.split('.')[0] as string);
    const shaper = new Shaper(this.shape, this.#origin());
    const passing = rows.filter(({ record }) => shaper.mayPass(record));
    if (!isOfList) return passing;
    this.#isExploded = true;
    return passing
      .flatMap((row) => exploded(row.record, explode).map((record) => ({ ...row, record })))
      .filter(({ record }) => shaper.mayPass(record));
  }
}
