// The command that a preview stands for. A secret in it is named by its variable.

import { flagsFor } from '../../discover/overview.ts';
import type { Secrets } from '../../model/secrets.ts';
import { shellWord } from '../../model/shell.ts';
import { withEnvironment, withoutGivenSecrets } from '../../recipe/values.ts';
import type { RecipeOptions, ScrapeOptions } from '../../run/options/options.ts';
import { wordsFor } from '../../run/options/options.ts';

const VARIABLE = /(?<!\$)(\$\{DOWSER_\w+\})/;

/** One word, in which the shell expands Dowser's variables and nothing else. */
function wordOf(text: string): string {
  const parts = text.split(VARIABLE).map((part, index) => (index % 2 ? `"${part}"` : part && shellWord(part)));
  return parts.join('') || "''";
}

/** The words that hold for every list of the page. `file` is a recipe's, to be run in place of the page. */
export function commandFor(
  page: string,
  file: string | undefined,
  options: ScrapeOptions & RecipeOptions,
  secrets: Secrets,
): string {
  const safe = withoutGivenSecrets(
    withEnvironment({ page, steps: options.steps ?? [] }, process.env, secrets),
    secrets,
  );
  const variableFor = (name: string): string => `\${DOWSER_${name.toUpperCase().replace(/\W/g, '_')}}`;
  const headers = Object.fromEntries(Object.keys(options.headers ?? {}).map((name) => [name, variableFor(name)]));
  const access = wordsFor({ ...options, headers }, [
    'inputs',
    'headers',
    'storageState',
    'ignoreRobots',
    'allowPrivate',
    'userAgent',
    'sandbox',
    'contact',
    'delay',
    'concurrency',
  ]);
  const start = file === undefined ? ['scrape', safe.page, ...flagsFor(safe.steps)] : ['run', file];
  return ['dowser', ...[...start, ...access].map(wordOf)].join(' ');
}

/** The words that chose the list that was previewed, and those of some more options. */
export function choiceFor(options: ScrapeOptions, more: (keyof ScrapeOptions)[] = []): string {
  const choosing = [
    'want',
    'xpath',
    'css',
    'table',
    'regex',
    'one',
    'details',
    'endpoint',
    'explode',
    'literal',
    'next',
    'child',
    'kind',
    'path',
    'fields',
    'detailRows',
    'detailFields',
    'namespaces',
    'keep',
    'accept',
    'ignoreCase',
    'allParts',
  ] as const;
  return wordsFor(options, [...choosing, ...more])
    .map(shellWord)
    .join(' ');
}
