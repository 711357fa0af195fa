// What a call may reach. A page can talk an agent into things, so only the flags that started the server grant anything.

import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { parse, resolve } from 'node:path';
import PQueue from 'p-queue';
import { DowserError, UsageError } from '../model/errors.ts';
import { type Json, withEachText } from '../model/json.ts';
import { escapedForRegExp } from '../model/names.ts';
import { MASK, Secrets } from '../model/secrets.ts';
import { describeFileError } from '../output/file-errors.ts';
import { MemoryPaceStore } from '../politeness/pace.ts';
import { variablesOf } from '../recipe/private.ts';
import { withTexts } from '../recipe/values.ts';
import type { AllOptions, RunOptions } from '../run/options/options.ts';
import { checkOptions, optionsTakenBy } from '../run/options/options.ts';
import { readStorageState } from '../run/sign-in.ts';
import { inWorkFolder } from '../session/work-folder.ts';

/** Calls run side by side, so they share each host's slots as well as its delay. */
class SharedPace extends MemoryPaceStore {
  readonly #slots = new Map<string, PQueue>();

  hold(host: string, most: number): Promise<() => Promise<void>> {
    const slots = this.#slots.get(host) ?? new PQueue({ concurrency: most });
    this.#slots.set(host, slots);
    return new Promise((held) => void slots.add(() => new Promise<void>((free) => held(async () => free()))));
  }
}

const refusal = (message: string): DowserError => new DowserError(message, { kind: 'refused' });

const originOf = (url: string): string | undefined => URL.parse(url.trim())?.origin;

/** A path within the server's folder. Hidden files are other programs' settings. */
export function ownFile(path: string): string {
  const own = inWorkFolder(path);
  if (/(?:^|[/\\])\./.test(own)) throw new UsageError(`"${path}" is hidden; give a name that begins with no dot.`);
  return own;
}

function enter(folder: string | undefined): void {
  try {
    mkdirSync(folder ?? '.', { recursive: true });
    process.chdir(folder ?? '.');
  } catch (error) {
    throw new UsageError(`Cannot use the folder ${folder} (${describeFileError(error)}); name another with --dir.`);
  }
  const here = process.cwd();
  if (folder === undefined && [parse(here).root, homedir()].includes(here))
    throw new UsageError(`The server would have all of ${here}; name a folder for its files with --dir.`);
}

export class Permissions {
  /** The values of the variables and headers, which no answer may repeat. */
  readonly #secrets = new Secrets();
  readonly #options: RunOptions;
  readonly #origin: string | undefined;
  readonly #variables: Record<string, string[]>;

  /** Moves the process into the server's folder. */
  constructor(flags: AllOptions) {
    const checked = checkOptions(flags);
    const { origin, variables = {}, folder, headers, storageState, allowPrivate } = checked;
    if ((headers ?? storageState) !== undefined && origin === undefined)
      throw new UsageError('--header and --storage-state are for one site; name it with --origin.');
    for (const name of Object.keys(variables)) {
      if (!/^DOWSER_[A-Z\d_]+$/.test(name) || !process.env[name])
        throw new UsageError(`--variable cannot be ${name}; name one that is set, and begins with DOWSER_.`);
      this.#secrets.add(process.env[name]);
    }
    for (const name of Object.keys(process.env))
      if (/^DOWSER_(?!BROWSER$)/.test(name) && !(name in variables)) delete process.env[name];
    for (const [name, value] of Object.entries(headers ?? {})) this.#secrets.addHeader(name, value);
    if (storageState !== undefined) readStorageState(storageState, new Secrets());
    this.#origin = origin;
    this.#variables = variables;
    this.#options = {
      ...optionsTakenBy('run', checked),
      storageState: storageState && resolve(storageState),
      confined: Object.fromEntries(Object.entries(variables).map(([name, origins]) => [process.env[name], origins])),
      publicOnly: !allowPrivate,
      paceStore: new SharedPace(),
    };
    enter(folder);
  }

  /** The options for work on a page. `asked` is what the agent has written, and `recipe` what it wants run. */
  optionsFor(page: string, asked: { steps?: unknown[]; next?: string }, recipe: object = {}): RunOptions {
    const used = this.#variablesIn([asked, recipe]);
    const isOwnSite = this.#origin !== undefined && originOf(page) === this.#origin;
    const { headers, storageState } = isOwnSite ? this.#options : ({} as RunOptions);
    if ((asked.steps?.length || asked.next !== undefined) && (used.length > 0 || (headers ?? storageState)))
      throw refusal(
        `With a sign-in or a variable, a click could act in its owner's name; leave out "steps" and "next", or run a recipe that has them.`,
      );
    return { ...this.#options, headers, storageState };
  }

  /** The same data without the server's secrets, which a site may echo. */
  masked<T>(data: T): T {
    // Markdown puts a backslash before some characters.
    const patternOf = (secret: string): string => [...secret].map(escapedForRegExp).join('\\\\*');
    const secrets = [...this.#secrets.known].map((secret) => new RegExp(patternOf(secret), 'g'));
    const mask = (text: string): string => secrets.reduce((all, one) => all.replace(one, MASK), text);
    return withEachText(data as Json, mask, mask) as T;
  }

  /** Throws unless each variable stands in a request to one of its origins, or in a step, which is checked as it is taken. */
  #variablesIn(given: object): string[] {
    const check = (name: string, to: string | undefined): void => {
      const origins = this.#variables[name];
      if (!origins) throw refusal(`The server was not given ${name}; its owner can add --variable ${name}=ORIGIN.`);
      if (to !== undefined && !origins.includes(originOf(to) ?? ''))
        throw refusal(
          `${name} is only for ${origins.join(' and ')}; use it in an address or a request of that origin.`,
        );
    };
    const rest = withTexts(given, (text, _, to) => {
      for (const name of variablesOf({ page: text })) check(name, to);
      return '';
    });
    for (const name of variablesOf(rest)) check(name, '');
    return variablesOf(given);
  }
}
