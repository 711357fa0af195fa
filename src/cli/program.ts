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
import { Messages } from './messages.ts';
import { previewCommand } from './preview-command.ts';
import { runCommand } from './run-command.ts';
import { scrapeCommand } from './scrape-command.ts';

interface CommandSpec {
  description: string;
  argument?: [name: string, help: string];
  /** Gives the exit code. */
  run(args: string[], flags: Flags): Promise<number>;
}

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
  (action: (args: string[], flags: Flags & { log: Log }) => Promise<unknown>): CommandSpec['run'] =>
  (args, flags) =>
    guarded(flags, ({ log }, signal) => action(args, { ...flags, log, signal }).then(() => EXIT.complete));

const COMMANDS: Record<CommandName | 'schema', CommandSpec> = {
  scrape: {
    description: "learn a page's list and write all its records",
    argument: ['<url...>', 'the page that shows the list; several of one kind are learned once'],
    run: scrapeCommand,
  },
  open: {
    description: 'open the app, in which you point at what you want on the live page',
    argument: ['[url|recipe]', 'the page that shows the list, or a recipe to mend'],
    run: async ([source], flags) => (await import('./open-command.ts')).openCommand(source, flags),
  },
  preview: {
    description: 'show what a run would give, from its first page or two, and write no data',
    argument: ['<url|recipe>', 'the page that shows the list, or a file that --save-recipe wrote'],
    run: ([source = ''], flags) => previewCommand(source, flags),
  },
  run: {
    description: 'run saved recipes',
    argument: [
      '<recipe...>',
      'files that --save-recipe wrote, or folders of them; several share one -o, unless it has {name} for each',
    ],
    run: runCommand,
  },
  discover: {
    description: "show a page's APIs, best first",
    argument: ['<url|file.har>', 'a page, or traffic that you recorded'],
    run: ([source = ''], flags) => discoverCommand(source, flags),
  },
  crawl: {
    description: 'find pages by links and sitemaps, and write a record for each that matches',
    argument: ['<url...>', 'where to start'],
    run: (urls, flags) =>
      carryOut(flags, (options) => crawl(urls, { match: [], ...optionsTakenBy('crawl', options) } as CrawlOptions)),
  },
  worker: {
    description: 'work for the runs that are started with the same --queue',
    run: doing(async (_, flags) => {
      if (flags.queue === undefined)
        throw new UsageError('A worker needs its Redis; add --queue redis://localhost:6379.');
      await work(flags.queue, optionsTakenBy('work', flags));
    }),
  },
  extract: {
    description: 'take records from HTML, XML, JSON, text or HAR as given: no browser and no paging',
    argument: ['[sources...]', 'files, URLs, or - for standard input'],
    run: extractCommand,
  },
  mcp: {
    description: 'serve agents over the Model Context Protocol, on standard input and output',
    run: doing(async (_, flags) => (await import('../mcp/mcp-server.ts')).serveAgents(flags)),
  },
  demo: { description: 'scrape a small bundled site, served on this machine', run: (_, flags) => demo(flags) },
  login: {
    description: 'sign in to a site in a browser, and save that for --storage-state',
    argument: ['<url>', 'the page on which you sign in'],
    run: doing(async ([url = ''], { signInFile: file = 'storage-state.json', ...flags }) => {
      await untilEnter((until) => login(url, file, optionsTakenBy('login', { ...flags, until })));
      flags.log.info(`Saved ${file}. Use it with --storage-state, and keep it out of version control`);
    }),
  },
  check: {
    description: 'validate recipes with no request; with --cache, run them offline and compare their records',
    argument: ['<recipe...>', 'files that --save-recipe wrote, or folders of them'],
    run: async (paths, flags) => (await import('./check-command.ts')).checkCommand(paths, flags),
  },
  status: {
    description: "show how each job's recent runs went",
    run: doing(async (_, flags) => (await import('./status-command.ts')).statusCommand(flags)),
  },
  'init-ci': {
    description: 'write a scheduled GitHub Actions workflow or GitLab job that runs your recipes',
    argument: ['[recipe...]', 'files or folders (default: the recipes in this folder, and recipes/)'],
    run: doing(async (recipes, flags) =>
      (await import('./ci/init.ts')).initCi(recipes, { provider: 'github', ...flags }, flags.log),
    ),
  },
  schema: {
    description: "print the JSON Schema of a recipe's records, or with none that of recipes, for editors",
    argument: ['[recipe]', 'a file that --save-recipe wrote'],
    run: doing(async ([file]) => {
      const { recipeJsonSchema, recordsJsonSchema } = await import('../recipe/json-schema.ts');
      process.stdout.write(file === undefined ? recipeJsonSchema() : recordsJsonSchema(await loadRecipe(file), file));
    }),
  },
  'install-browser': {
    description: 'install a browser, unless there is one',
    run: doing(async (_, { log, headed }) => log.info(`The browser is ${await installBrowser(log, headed)}`)),
  },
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
    .description("Get every record of a JavaScript site's list, through the site's own API.")
    .version(VERSION)
    .addHelpText('after', '\nExit codes: 0 complete, 1 failed, 2 bad usage or recipe, 3 partial, 4 refused.')
    .exitOverride()
    .configureOutput({ outputError: () => undefined });
  for (const [name, { description, argument, run }] of Object.entries(COMMANDS)) {
    const command = addFlags(program.command(name).description(description));
    if (argument) command.argument(...argument);
    command.action(async () => {
      const { flags, fault } = readFlags(command);
      if (fault) throw fault;
      code = await run(command.args, flags);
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
