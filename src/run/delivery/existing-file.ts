// Holds a complete run against the file that it is about to change. What Dowser cannot read, or did not write, stays.

import { DowserError, orFault } from '../../model/errors.ts';
import type { Doubt } from '../../model/evidence.ts';
import { doubt } from '../../model/evidence.ts';
import { asText, flatEntries, flatNames, type JsonObject } from '../../model/json.ts';
import { counted } from '../../model/log.ts';
import { holdsData } from '../../output/destination.ts';
import { ownSpelling } from '../../output/header.ts';
import type { Earlier } from '../../output/output.ts';
import { RECIPE_FIELD } from '../../output/output.ts';
import { isTabular, readBack } from '../../output/read-back.ts';
import type { Survey } from '../../output/survey.ts';
import { isCollapse } from '../stages/expectations.ts';
import { fieldsNamedIn, MOST_SAMPLED } from '../stages/last-run.ts';
import type { TableState } from '../stages/table-state.ts';

export interface Finding {
  /** Why the records may not take the file's place. */
  doubt?: Doubt;
  /** The same for a limited run, which is not meant to. */
  harm?: string;
  oldColumns?: string[];
  hasSheets?: boolean;
  /** The columns that a person added, and those that the site may as well have dropped. */
  carried?: string[];
  uncertain?: string[];
  /** What the file may have that the new one will not. */
  mayLose?: string;
}

/** Two tables may share a value of this length, such as a year or "false", by chance. */
const LONGEST_CHANCE = 5;
const LEAST_CUT = 5;
const TOO_MUCH = 'holds more than this limited run may replace; remove it first if that is what you want';

export const quoted = (names: string[]): string =>
  `"${names.slice(0, 5).join('", "')}"${names.length > 5 ? ' and more' : ''}`;
const rootOf = (name: string): string => name.split('.')[0] as string;

/** The guess holds if it gives words that this run has too, and the run has no letter that it could not give. */
async function isDecoded({ guessedWords }: Survey, { sample, adding }: TableState): Promise<boolean> {
  if (!guessedWords) return true;
  const { foreignWordsIn } = await import('../../output/survey.ts');
  const words = [...sample.map(({ record }) => record), ...(adding?.first ?? [])].flatMap(foreignWordsIn);
  return words.some((word) => guessedWords.has(word)) && !/(?![\0-ÿŒœŠšŽžŸ])\p{L}/u.test(words.join(''));
}

/** Sorts the columns that this run does not give by who wrote them. */
function sortColumns(
  columns: string[],
  own: string[],
  survey: Survey,
  table: TableState,
): Record<'carried' | 'uncertain', string[]> {
  const { history, sample, recipe } = table;
  const given = new Set(own.map(rootOf));
  const others = columns.filter((name) => !given.has(rootOf(name)));
  if (survey.added) return { carried: others.filter((name) => survey.added?.includes(name)), uncertain: [] };
  const baseline = others.length > 0 && history?.ownsOutput ? history.earlierRecords(MOST_SAMPLED) : undefined;
  const ofSite = new Set(
    [
      ...[...(baseline ?? []), ...sample.map(({ full }) => full)].flatMap(flatNames),
      ...fieldsNamedIn(recipe.current),
    ].map(rootOf),
  );
  const unknown = others.filter((name) => !ofSite.has(rootOf(name)) && !name.startsWith('_'));
  const isHeading = (name: string): boolean => /\s|^\p{Lu}/u.test(name);
  const isAdded = (name: string): boolean =>
    (baseline !== undefined && baseline.length < MOST_SAMPLED) ||
    survey.isResaved === true ||
    (isHeading(name) && !own.some(isHeading));
  return { carried: unknown.filter(isAdded), uncertain: unknown.filter((name) => !isAdded(name)) };
}

/** Why a file is not an earlier output of the same kind. */
async function whyForeign(
  columns: string[],
  own: string[],
  unknown: number,
  earlier: Earlier,
  table: TableState,
): Promise<string | undefined> {
  const { path } = earlier;
  const has = (name: string): boolean => columns.includes(name) && !own.includes(name);
  if (own.length > 0 && has(RECIPE_FIELD)) return `${path} is a table of several recipes`;
  if (own.length > 0 && has('scraped_at')) return `${path} has rows that --append has gathered`;
  const shared = columns.length - unknown;
  const isOther = own.length > 0 && unknown > 0 && shared * 2 < Math.min(columns.length, own.length + 1);
  return isOther || (!table.history?.ownsOutput && (await isUnrelated(earlier, columns, own, table)))
    ? `${path} holds another table, with ${quoted(columns)}`
    : undefined;
}

/** Whether a file with other columns has none of the run's values either. */
async function isUnrelated(
  earlier: Earlier,
  columns: string[],
  own: string[],
  { sample }: TableState,
): Promise<boolean> {
  const [theirs, ours] = [columns, own].map((names) => new Set(names.map(rootOf))) as [Set<string>, Set<string>];
  if ([...theirs].filter((name) => ours.has(name)).length * 2 > new Set([...theirs, ...ours]).size) return false;
  const tellingIn = (record: JsonObject): string[] =>
    flatEntries(record)
      .map(([, value]) => asText(value ?? ''))
      .filter(({ length }) => length > LONGEST_CHANCE);
  const values = new Set(sample.flatMap(({ record, full }) => [record, full]).flatMap(tellingIn));
  let rows = 0;
  let isTold = false;
  for await (const record of values.size > 0 ? readBack(earlier) : []) {
    if (tellingIn(record).some((value) => values.has(value))) return false;
    isTold ||= tellingIn(record).length > 0;
    if (++rows === MOST_SAMPLED) break;
  }
  return isTold;
}

async function lossOf(
  { count, isResaved }: Survey,
  { format }: Earlier,
  { history, adding, count: records, isLimited, options }: TableState,
): Promise<string | undefined> {
  const isReplaced = !adding && format !== 'sqlite';
  // With no state, only its size shows that a file may have been gathered over time.
  const isArchive = history?.ownsOutput
    ? history.isArchive
    : !options.acceptCount && !isLimited && count - records >= Math.max(LEAST_CUT, count / 5);
  if (isReplaced && isArchive && records < count) return 'the records that the site no longer has';
  if (isReplaced && history?.ownsOutput && !history.hasMovedOn && count > ((await history.earlierCount()) ?? count))
    return 'rows that the last run did not write';
  return format === 'xlsx' && isResaved ? 'the formats and formulas among its records' : undefined;
}

async function judge(survey: Survey, earlier: Earlier, own: string[], table: TableState): Promise<Finding> {
  const { path, format, recipe } = earlier;
  const { count: records, isLimited, adding, options, history, cut } = table;
  const columns = survey.columns.map(ownSpelling(isTabular(format) ? survey.columns : [], own));
  // A database keeps its rows, and a person's columns and tables.
  const { carried, uncertain } =
    format === 'sqlite' ? { carried: [], uncertain: [] } : sortColumns(columns, own, survey, table);
  const foreign =
    recipe === undefined && !adding
      ? await whyForeign(columns, own, carried.length + uncertain.length, earlier, table)
      : undefined;
  const isReplaced = !adding && format !== 'sqlite';
  const isOwnDepth = cut === 'depth' && history?.ownsOutput;
  if (isLimited && isReplaced && !isOwnDepth && survey.count > Math.max(Number(cut) || 0, records))
    return { harm: TOO_MUCH };
  if (foreign) return { doubt: doubt('file', `${foreign}; move it away, or name another file`) };
  if (!isLimited && !adding && !options.acceptCount && isCollapse(records, survey.count))
    return {
      doubt: doubt(
        'history',
        `${path} has ${counted(survey.count, 'record')}; if that is right, run once with --accept-count`,
      ),
    };
  return {
    oldColumns: survey.columns,
    hasSheets: survey.hasSheets,
    carried: carried.length > 0 ? carried : undefined,
    uncertain: uncertain.length > 0 ? uncertain : undefined,
    mayLose: await lossOf(survey, earlier, table),
  };
}

/** `own` are the run's columns. With `appends`, the file only has to be read right. */
export async function examineFile(
  earlier: Earlier,
  own: string[],
  appends: boolean,
  table: TableState,
): Promise<Finding> {
  const { path, format, recipe } = earlier;
  const { count: records, isLimited, adding } = table;
  // The next run would stop at these records, and never see those between them and the earlier ones.
  if (isLimited && adding?.hasEarlier && !appends)
    return { harm: 'would have a gap with them; leave out the limit to add to it' };
  const isUntouched = (appends || adding) && records === 0;
  if (isUntouched || (appends && format !== 'csv') || !(await holdsData(path))) return {};
  const survey = await orFault((await import('../../output/survey.ts')).surveyOf(earlier));
  if (survey instanceof DowserError) return isLimited ? { harm: TOO_MUCH } : { doubt: doubt('file', survey.message) };
  const finding = appends ? { oldColumns: survey.columns } : await judge(survey, earlier, own, table);
  const keepsCells = appends || adding || recipe !== undefined || finding.carried;
  return finding.oldColumns && keepsCells && !(await isDecoded(survey, table))
    ? { doubt: doubt('file', `${path} is not in UTF-8; save it again as "CSV UTF-8"`) }
    : finding;
}
