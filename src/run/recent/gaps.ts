// What an earlier record lacks because its own page or a file was not there that night.

import { asText, flatEntries, type Json, type JsonObject, structureIn } from '../../model/json.ts';
import { fieldAt } from '../../model/path.ts';
import { isLinkText } from '../downloads/file-links.ts';
import { fileColumnsOf } from '../job.ts';
import type { TableState } from '../stages/table-state.ts';

/** A missing page is worse than any number of missing files, which only it can name. */
const PAGE = 1e6;

/** A table holds a list as text. */
const membersOf = (value: Json | undefined): Json[] => [structureIn(value) ?? value ?? null].flat();

export class Gaps {
  /** The columns that the list's rows have, once they are known. */
  listed: string[] | undefined;
  readonly #table: TableState;

  constructor(table: TableState) {
    this.#table = table;
  }

  /** 0 for a record that lacks nothing. */
  in(record: JsonObject): number {
    const fields = this.#table.job.settings?.download?.fields ?? [];
    return this.#lacksPage(record) ? PAGE : fields.reduce((sum, field) => sum + this.#missingFiles(record, field), 0);
  }

  #lacksPage(record: JsonObject): boolean {
    const { recipe, shaping, job } = this.#table;
    const { listed } = this;
    if (!recipe.ofList?.details || !listed) return false;
    // The user may have chosen no column from the page, or one without its address.
    const hasPage = shaping.shape.columns
      ? shaping.columns.needed.some((name) => !listed.includes(shaping.columns.namesOf(name)[0] ?? name))
      : record._url;
    const others = [...listed, ...(job.settings?.download?.fields.flatMap(fileColumnsOf) ?? [])];
    const isOfPage = ([name, value]: [string, Json]): boolean =>
      (value ?? '') !== '' && !name.startsWith('_') && !others.includes(name);
    return Boolean(hasPage) && !flatEntries(record).some(isOfPage);
  }

  #missingFiles(record: JsonObject, field: string): number {
    const { columns } = this.#table.shaping;
    const cellOf = (name: string): Json | undefined =>
      [...columns.namesOf(name), name].map((one) => fieldAt(record, one)).find((value) => value !== undefined);
    const facts = fileColumnsOf(field)
      .map(cellOf)
      .find((value) => value !== undefined);
    if (facts === undefined) return 0;
    const link = cellOf(`${field} url`) || cellOf(field);
    const isLinked = (at: number): boolean => link === undefined || isLinkText(asText(membersOf(link)[at] ?? ''));
    return membersOf(facts).filter((fact, at) => (fact ?? '') === '' && isLinked(at)).length;
  }
}
