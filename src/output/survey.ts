// What a file holds that a run is about to replace or add to.

import { readFile } from 'node:fs/promises';
import { entriesOf, type JsonObject } from '../model/json.ts';
import { fromCell } from './csv.ts';
import { openCsv } from './csv-file.ts';
import { namerFor } from './header.ts';
import type { Earlier } from './output.ts';
import { RECIPE_FIELD } from './output.ts';
import { readBack, readingAs } from './read-back.ts';

export interface Survey {
  /** How many rows it has of this list. */
  count: number;
  columns: string[];
  /** The columns that a person is known to have added. */
  added?: string[];
  /** Another program has saved it. */
  isResaved?: boolean;
  hasSheets?: boolean;
  /** If its encoding had to be guessed: some of its words that are not in ASCII. */
  guessedWords?: Set<string>;
}

const MOST_WORDS = 20_000;

/** The words of a record that have a character beyond ASCII. */
export const foreignWordsIn = (record: JsonObject | string[]): string[] =>
  JSON.stringify(Object.values(record))
    .match(/[a-z\P{ASCII}]+/giu)
    ?.filter((word) => /\P{ASCII}/u.test(word)) ?? [];

async function surveyRows({ recipe, ...file }: Earlier): Promise<Survey> {
  const columns = new Set<string>();
  let count = 0;
  for await (const record of readBack(file)) {
    for (const [name] of entriesOf(record)) columns.add(name);
    if (recipe === undefined || record[RECIPE_FIELD] === recipe) count++;
  }
  return { count, columns: [...columns] };
}

/** Making records would take three times as long as reading the cells. */
async function surveyCsv({ path, recipe }: Earlier): Promise<Survey> {
  const { dialect, isLegacy, above, header, rows } = await openCsv(path);
  const nameAt = namerFor(header.map(fromCell));
  const columns = header.map((_, index) => nameAt(index));
  const guessedWords = new Set<string>();
  const recipeAt = columns.indexOf(RECIPE_FIELD);
  const beyond = new Set<string>();
  const isOfList = (row: string[]): boolean =>
    recipe === undefined
      ? columns.length === 1 || row.some((cell) => cell.trim())
      : fromCell(row[recipeAt] ?? '') === recipe;
  let count = 0;
  for await (const row of rows()) {
    if (isOfList(row)) count++;
    for (let index = columns.length; index < row.length; index++) if (row[index]) beyond.add(nameAt(index));
    if (isLegacy && guessedWords.size < MOST_WORDS) for (const word of foreignWordsIn(row)) guessedWords.add(word);
  }
  const isResaved = dialect.hasMark || dialect.delimiter !== ',' || dialect.lineEnd !== '\n' || above.length > 0;
  return { count, columns: [...columns, ...beyond], isResaved, ...(isLegacy && { guessedWords }) };
}

async function surveyAny(earlier: Earlier): Promise<Survey> {
  const { path, format, recipe } = earlier;
  if (format === 'csv') return surveyCsv(earlier);
  if (format === 'xlsx') {
    const { own, otherSheets } = (await import('./workbook.ts')).inspectWorkbook(await readFile(path), earlier.table);
    const survey = own && recipe === undefined ? own : await surveyRows(earlier);
    return {
      ...survey,
      added: own?.added,
      isResaved: !own && survey.columns.length > 0,
      hasSheets: otherSheets.length > 0,
    };
  }
  if (format !== 'parquet' || recipe !== undefined) return surveyRows(earlier);
  const { asyncBufferFromFile, parquetMetadataAsync, parquetSchema } = await import('hyparquet');
  const metadata = await parquetMetadataAsync(await asyncBufferFromFile(path));
  const count = Number(metadata.num_rows);
  return { count, columns: count > 0 ? parquetSchema(metadata).children.map(({ element }) => element.name) : [] };
}

/** Throws if the file cannot be read as records. */
export const surveyOf = (earlier: Earlier): Promise<Survey> =>
  surveyAny(earlier).catch((error: unknown) => Promise.reject(readingAs(earlier, error)));
