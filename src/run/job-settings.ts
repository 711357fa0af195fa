// The settings that a recipe keeps and that one run may replace: which records and files are taken, and how text is read.

import { checkEncoding } from '../model/encodings.ts';
import { UsageError } from '../model/errors.ts';
import type { JobSettings } from '../recipe/schema.ts';
import { checkSettings } from '../recipe/yaml.ts';
import type { RunOptions } from './options.ts';
import { parseSince } from './recent/since.ts';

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
