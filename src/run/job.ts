// What a command asks of the engine, and the settings of a recipe that one run may replace.

import type { Tab } from '../browser/tab.ts';
import type { FieldSpecs } from '../extract/selectors/fields.ts';
import type { Shaped } from '../extract/shape/shaper.ts';
import type { Shape } from '../extract/spec.ts';
import type { Context } from '../harvest/context.ts';
import type { Plan } from '../harvest/harvest.ts';
import { checkEncoding } from '../model/encodings.ts';
import { UsageError } from '../model/errors.ts';
import type { Row } from '../model/row.ts';
import type { Step } from '../model/step.ts';
import type { AnyRecipe, Child, JobSettings } from '../recipe/schema.ts';
import { checkSettings } from '../recipe/yaml.ts';
import type { JobIdentity } from '../state/store.ts';
import type { RunOptions } from './options/options.ts';
import { parseSince } from './recent/since.ts';

export interface TableJob {
  /** Where it starts. Undefined if it reads given documents, and so has no site to be held to. */
  site?: {
    urls: [string, ...string[]];
    identity: JobIdentity;
    /** What the user does on the page, where no recipe says that yet. */
    steps?: Step[];
    /** It has other inputs than the recipe's own, so it may have other records and fields. */
    isVariant?: boolean;
    /** A crawl keeps its tasks in SQLite even with no state. */
    isCrawl?: boolean;
  };
  /** The recipe that it was given, and the job that this or another recipe would be with the same inputs. */
  given?: { recipe: AnyRecipe; identify(recipe: AnyRecipe): JobIdentity };
  /** What is done to its final records. */
  shape?: Shape;
  /** Which records it takes, and which files. */
  settings?: JobSettings;
  /** For a job with no recipe: the fields that its records are read by. */
  fields?: FieldSpecs;
  children?: Child[];
}

/** Looks on at a run, and may end it early. */
export interface Watcher {
  onOpen(tab: Tab, context: Context): Promise<void>;
  onPlan(plan: Plan, context: Context): Promise<void>;
  onRecords(records: Shaped[]): void;
  /** Gets each page's rows in turn. */
  isEnough(rows: Row[]): boolean;
}

export const FILE_FACTS = ['path', 'size', 'sha256'];

/** The columns that a downloaded field adds. */
export const fileColumnsOf = (field: string): string[] => FILE_FACTS.map((fact) => `${field}_${fact}`);

/** Those of a recipe, if there is one, with what a run's options say instead. */
export function settingsOf(options: RunOptions, saved: JobSettings = {}): JobSettings {
  const {
    since = saved.since,
    newOnly = saved.newOnly,
    perInput = saved.perInput,
    encoding = saved.encoding,
  } = options;
  const { download: fields = saved.download?.fields, files = saved.download?.files } = options;
  if (files !== undefined && fields === undefined)
    throw new UsageError('--files says where downloads go; add --download with the field that links to them.');
  const settings = checkSettings({
    since: since instanceof Date ? since.toISOString() : since,
    newOnly: newOnly || undefined,
    perInput: perInput || undefined,
    encoding,
    download: fields === undefined ? undefined : { fields, files },
  });
  checkEncoding(settings.encoding);
  if (settings.since !== undefined) parseSince(settings.since);
  return settings;
}

/** What of this makes other records, and so another job. Runs for other dates are one job, and add to one baseline. */
export function marksOfJob({ download, perInput }: JobSettings, { transform }: RunOptions): unknown[] {
  return [download && { download: download.fields }, perInput && 'per input', transform && 'transform'].filter(Boolean);
}

/** Whether a job takes only what is recent or new. */
export const isIncrement = ({ since, newOnly }: JobSettings = {}): boolean => since !== undefined || newOnly === true;
