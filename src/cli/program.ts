// The command line: a thin shell over the library.

import { Command, CommanderError } from 'commander';
import type { CrawlOptions } from '../crawl/crawl.ts';
import { crawl, installBrowser, login, scrape, work } from '../index.ts';
import { UsageError } from '../model/errors.ts';
import type { Log } from '../model/log.ts';
import { VERSION } from '../model/version.ts';
import { loadRecipe } from '../run/commands/run-recipe.ts';
import type { CommandName } from '../run/options/option-table.ts';
import { optionsTakenBy } from '../run/options/options.ts';
import { carryOut, EXIT, giveUp, guarded, untilEnter } from './carry-out.ts';
import { serveDemoSite } from './demo-site.ts';
import { discoverCommand } from './discover-command.ts';
import { extractCommand } from './extract-command.ts';
import type { Flags } from './flags.ts';
import { addFlags, readFlags } from './flags.ts';
import { addHelp, addProgramHelp, HELP } from './help.ts';
import { Messages } from './messages.ts';
import { previewCommand } from './preview-command.ts';
import { runCommand } from './run-command.ts';
import { scrapeCommand } from './scrape-command.ts';

/** Gives the exit code. */
type Action = (args: string[], flags: Flags) => Promise<number>;

const DEMO_DELAY = 0.4;

async function demo(flags: Flags): Promise<number> {
  const site = await serveDemoSite();
  // No proxy could reach it.
  process.env.no_proxy = '127.0.0.1';
  return carryOut({ delay: DEMO_DELAY, ...flags }, async (options) => {
    await installBrowser(options.log);
    options.log?.info(`Serving a single-page app at ${site.url} and scraping it`);
    return scrape(site.url, optionsTakenBy('scrape', options));
  }).finally(site.close);
}

/** For a command that gives no records. */
const doing =
  (action: (args: string[], flags: Flags & { log: Log }) => Promise<unknown>): Action =>
  (args, flags) =>
    guarded(flags, ({ log }, signal) => action(args, { ...flags, log, signal }).then(() => EXIT.complete));

const COMMANDS: Record<CommandName | 'schema', Action> = {
  scrape: scrapeCommand,
  open: async ([source], flags) => (await import('./open-command.ts')).openCommand(source, flags),
  preview: ([source = ''], flags) => previewCommand(source, flags),
  run: runCommand,
  discover: ([source = ''], flags) => discoverCommand(source, flags),
  crawl: (urls, flags) =>
    carryOut(flags, (options) => crawl(urls, { match: [], ...optionsTakenBy('crawl', options) } as CrawlOptions)),
  worker: doing(async (_, flags) => {
    if (flags.queue === undefined)
      throw new UsageError('A worker needs its Redis; add --queue redis://localhost:6379.');
    await work(flags.queue, optionsTakenBy('work', flags));
  }),
  extract: extractCommand,
  mcp: doing(async (_, flags) => (await import('../mcp/mcp-server.ts')).serveAgents(flags)),
  demo: (_, flags) => demo(flags),
  login: doing(async ([url = ''], { signInFile: file = 'storage-state.json', ...flags }) => {
    await untilEnter((until) => login(url, file, optionsTakenBy('login', { ...flags, until })));
    flags.log.info(`Saved ${file}. Use it with --storage-state, and keep it out of version control`);
  }),
  check: async (paths, flags) => (await import('./check-command.ts')).checkCommand(paths, flags),
  status: doing(async (_, flags) => (await import('./status-command.ts')).statusCommand(flags)),
  'init-ci': doing(async (recipes, flags) =>
    (await import('./ci/init.ts')).initCi(recipes, { provider: 'github', ...flags }, flags.log),
  ),
  schema: doing(async ([file]) => {
    const { recipeJsonSchema, recordsJsonSchema } = await import('../recipe/json-schema.ts');
    process.stdout.write(file === undefined ? recipeJsonSchema() : recordsJsonSchema(await loadRecipe(file), file));
  }),
  'install-browser': doing(async (_, { log, headed }) =>
    log.info(`The browser is ${await installBrowser(log, headed)}`),
  ),
};

function usageErrorFrom({ message }: CommanderError, command: string): UsageError {
  const text = message
    .replace(/^error: /, '')
    .replace(/\s*\(Did you mean (.*)\?\)/, ' (did you mean $1?)')
    .replace(/\.$/, '');
  return new UsageError(`${text.charAt(0).toUpperCase()}${text.slice(1)}; see "${command} --help".`);
}

/** Runs the command line, and gives the exit code. */
export async function runCommandLine(argv: string[]): Promise<number> {
  let code: number = EXIT.complete;
  const program = new Command('dowser')
    .description("Get every record of a JavaScript site's list, through the site's own API")
    .version(VERSION)
    .exitOverride()
    .configureOutput({ outputError: () => undefined });
  addProgramHelp(program);
  for (const name of Object.keys(HELP) as CommandName[]) {
    const command = addFlags(program.command(name));
    addHelp(command, argv.includes('-h'));
    command.action(async () => {
      const { flags, fault } = readFlags(command);
      if (fault) throw fault;
      code = await COMMANDS[name](command.args, flags);
    });
  }
  try {
    await program.parseAsync(argv);
    return code;
  } catch (error) {
    const command = program.commands.find((one) => one.name() === argv[2]);
    const { flags } = readFlags(command);
    if (!(error instanceof CommanderError)) return giveUp(error, flags, new Messages(flags));
    if (error.exitCode === 0 || error.code === 'commander.help')
      return error.exitCode === 0 ? EXIT.complete : EXIT.usage;
    const isBareUrl = /^https?:/.test(argv[2] ?? '');
    const fault = isBareUrl
      ? new UsageError('A command must come first; write "dowser scrape URL".')
      : usageErrorFrom(error, `dowser ${command?.name() ?? ''}`.trim());
    return giveUp(fault, flags, new Messages(flags));
  }
}
