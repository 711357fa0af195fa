import type { ColumnType } from '../model/column-types.ts';
import type { PlaceFields } from '../model/geo.ts';
import type { Pairing, Recognition } from '../model/identity.ts';
import type { JsonObject } from '../model/json.ts';
import type { Placing } from './destination.ts';
import type { Format } from './formats.ts';

export interface OutputOptions extends PlaceFields {
  /** Add the records to those in the file, each with `scraped_at`. For JSON Lines, CSV and SQLite. */
  append?: boolean;
  /** Write the records into a table that other recipes share, with this name as `_recipe`. The others' rows stay. */
  recipeName?: string;
}

/** What a run turned out to be, as far as its output cares. */
export interface RunOutcome {
  placing: Placing;
  /** The records are all that the site has. */
  isWhole: boolean;
  /** The fields that the user named as the key, and the one that the recipe has. */
  key?: string[];
  likelyKey?: string;
  /** The columns that have the type `date`. */
  dates?: string[];
  /** The column whose text is Markdown. */
  markdown?: string;
  /** Finds which of the run's rows are which of the file's. */
  pair: Pairing;
  /** For a run that adds to the earlier records: how it knows those that it has written again. */
  addition?: Recognition;
  oldColumns?: string[];
  /** Of those, the ones that a person added, and the ones that the site may as well have dropped. */
  carried?: string[];
  uncertain?: string[];
  /** The old file is a workbook with other sheets, which stay. */
  hasSheets?: boolean;
  /** The run's own columns that have no value. */
  emptyColumns?: string[];
}

export interface Kept {
  /** The file that the records will be in. */
  path?: string;
  /** Why that cannot be the one that was named. */
  obstacle?: string;
  /** The columns of the old file that have cells which the new one lacks, and which may be a person's. */
  lost?: string[];
}

/** Where a run's records go. A file is as it was until its transaction is committed. */
export interface Output {
  readonly columns: string[];
  add(records: JsonObject[]): Promise<void>;
  /** Says which columns a table has first, and their types. A database keeps its own from run to run. */
  declare?(columns: Map<string, ColumnType>): void;
  keep(outcome: RunOutcome): Promise<Kept>;
  close(): Promise<void>;
}

/** An output file that an earlier run wrote. */
export interface Earlier {
  path: string;
  format: Format;
  /** The file is a table of several recipes, and only the rows of this one count. */
  recipe?: string;
  /** For a child table in a database or a workbook: its name there. */
  table?: string;
}

/** In a table of several recipes, the field that says which one a row is from. */
export const RECIPE_FIELD = '_recipe';
