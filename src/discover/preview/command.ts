// The command that a preview stands for. A secret in it is named by its variable.

import type { FieldSpecs } from '../../extract/selectors/fields.ts';
import type { Secrets } from '../../model/secrets.ts';
import { shellWord } from '../../model/shell.ts';
import { withoutGivenSecrets } from '../../recipe/values.ts';
import type { RecipeOptions, ScrapeOptions } from '../../run/options.ts';
import { flagsFor } from '../overview.ts';

const VARIABLE = /(?<!\$)(\$\{DOWSER_\w+\})/;

/** One word, in which the shell expands Dowser's variables and nothing else. */
function wordOf(text: string): string {
  const parts = text.split(VARIABLE).map((part, index) => (index % 2 ? `"${part}"` : part && shellWord(part)));
  return parts.join('') || "''";
}

function flatFields(fields: FieldSpecs, prefix = ''): string[] {
  return Object.entries(fields).flatMap(([name, field]) =>
    typeof field === 'string'
      ? `${prefix}${name}=${field}`
      : [
          ...(field.select ? [`${prefix}${name}=${field.select}`] : []),
          ...flatFields(field.fields, `${prefix}${name}.`),
        ],
  );
}

const pairs = (named: Record<string, string> = {}): string[] =>
  Object.entries(named).map(([name, value]) => `${name}=${value}`);

function flagsOf(named: Record<string, string | number | boolean | string[] | undefined>): string[] {
  return Object.entries(named).flatMap(([flag, given]) =>
    [given ?? []]
      .flat()
      .flatMap((value) => (value === false ? [] : value === true ? `--${flag}` : [`--${flag}`, `${value}`])),
  );
}

/** The words that hold for every list of the page. `file` is a recipe's, to be run in place of the page. */
export function commandFor(
  page: string,
  file: string | undefined,
  options: ScrapeOptions & RecipeOptions,
  secrets: Secrets,
): string {
  const safe = withoutGivenSecrets({ page, steps: options.steps ?? [] }, secrets);
  const headers = Object.entries(options.headers ?? {}).map(
    ([name]) => `${name}: \${DOWSER_${name.toUpperCase().replace(/\W/g, '_')}}`,
  );
  const { delay, concurrency, contact, allowPrivate } = options;
  const access = flagsOf({
    input: pairs(options.inputs),
    header: headers,
    'storage-state': options.storageState,
    'ignore-robots': options.ignoreRobots,
    'allow-private': allowPrivate,
    'user-agent': options.userAgent,
    'no-sandbox': options.sandbox === false,
    contact,
    delay,
    concurrency,
  });
  const start = file === undefined ? ['scrape', safe.page, ...flagsFor(safe.steps)] : ['run', file];
  return ['dowser', ...[...start, ...access].map(wordOf)].join(' ');
}

/** The words that chose the list that was previewed, but for its columns and their types. */
export function choiceFor(options: ScrapeOptions): string {
  const { want, xpath, css, table, regex, explode, literal, one, details, endpoint } = options;
  const flags = flagsOf({
    ...{ want, xpath, css, table, regex, one, details, endpoint, explode, literal },
    next: options.next,
    child: options.child,
    kind: options.kind,
    jsonpath: options.path,
    field: flatFields(options.fields ?? {}),
    'detail-rows': options.detailRows,
    'detail-field': flatFields(options.detailFields ?? {}),
    namespace: pairs(options.namespaces),
    keep: pairs(options.keep),
    accept: options.accept,
    'ignore-case': options.ignoreCase,
    'all-parts': options.allParts,
  });
  return flags.map(shellWord).join(' ');
}
