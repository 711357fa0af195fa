// The command line: a thin shell over the library.

import { Command, CommanderError } from 'commander';
import { installBrowser, scrape } from '../index.ts';
import { UsageError } from '../model/errors.ts';
import type { Step } from '../model/step.ts';
import { VERSION } from '../model/version.ts';
import { optionsTakenBy } from '../run/option-names.ts';
import { carryOut, EXIT, giveUp } from './carry-out.ts';
import { addCrawlCommands } from './crawl-commands.ts';
import { serveDemoSite } from './demo-site.ts';
import { type DiscoverFlags, discoverCommand, withDiscoverFlags } from './discover-command.ts';
import { type ExtractFlags, startExtraction, withSourceFlags } from './extract-command.ts';
import {
  EACH,
  type Flags,
  PER_INPUT,
  QUEUE,
  repeated,
  SAVE_RECIPE,
  withAccessFlags,
  withListFlags,
  withRunFlags,
  withScheduleFlags,
  withStepFlags,
} from './flags.ts';
import { Messages } from './messages.ts';
import type { PreviewFlags } from './preview-command.ts';
import { previewCommand, withPreviewFlags } from './preview-command.ts';
import { runCommand } from './run-command.ts';
import { type ScrapeFlags, scrapeCommand, withScrapeFlags } from './scrape-command.ts';
import { withSelectionFlags, withShapeFlags } from './selection.ts';
import { addSetupCommands } from './setup-commands.ts';

const DEMO_DELAY = 0.4;

function commands(program: Command, finish: (code: number) => void): void {
  const steps: Step[] = [];
  const scraping = program
    .command('scrape')
    .description("learn a page's list and write all its records")
    .argument('<url...>', 'the page that shows the list; several of one kind are learned once');
  withRunFlags(withScheduleFlags(withStepFlags(withSelectionFlags(withScrapeFlags(scraping)), steps))).action(
    async (urls: string[], flags: ScrapeFlags) => finish(await scrapeCommand(urls, flags, steps)),
  );

  const previewing = program
    .command('preview')
    .description('show what a run would give, from its first page or two, and write no data')
    .argument('<url|recipe>', 'the page that shows the list, or a file that --save-recipe wrote');
  withAccessFlags(withStepFlags(withSelectionFlags(withPreviewFlags(previewing)), steps)).action(
    async (source: string, flags: PreviewFlags) => finish(await previewCommand(source, flags, steps)),
  );

  const running = program
    .command('run')
    .description('run saved recipes')
    .argument('<recipe...>', 'files that --save-recipe wrote; several share one -o, unless it has {name} for each')
    .option('--input <name=value>', "another value for one of the recipe's inputs", repeated)
    .option(...EACH, repeated)
    .option(...PER_INPUT)
    .option(...QUEUE)
    .option('--update-recipe', 'write a healed recipe back, keeping your comments and edits');
  withShapeFlags(withListFlags(running)).option(
    '--field <name=column>',
    'write only these, each from a column and its stages',
    repeated,
  );
  withRunFlags(withScheduleFlags(running)).action(async (files: string[], flags: Flags) =>
    finish(await runCommand(files, flags)),
  );

  const discovery = program
    .command('discover')
    .description("show a page's APIs, best first")
    .argument('<url|file.har>', 'a page, or traffic that you recorded');
  withAccessFlags(withStepFlags(withDiscoverFlags(discovery).option(...SAVE_RECIPE), steps)).action(
    async (source: string, flags: DiscoverFlags) => finish(await discoverCommand(source, flags, steps)),
  );

  addCrawlCommands(program, finish);

  const extractCommand = program
    .command('extract')
    .description('take records from HTML, XML, JSON, text or HAR as given: no browser and no paging')
    .argument('[sources...]', 'files, URLs, or - for standard input');
  withRunFlags(withSelectionFlags(withSourceFlags(extractCommand))).action(
    async (sources: string[], flags: ExtractFlags) =>
      finish(
        await carryOut(flags, (options) => startExtraction(sources, flags, options), {
          reads: [...sources, flags.urls ?? '-'],
        }),
      ),
  );

  const demoCommand = program
    .command('demo')
    .description('scrape a small bundled site, served on this machine')
    .option(...SAVE_RECIPE);
  withRunFlags(demoCommand).action(async (flags: Flags) => {
    const site = await serveDemoSite();
    // No proxy could reach it.
    process.env.no_proxy = '127.0.0.1';
    const code = await carryOut({ delay: DEMO_DELAY, ...flags }, async (options) => {
      await installBrowser(options.log);
      options.log?.info(`Serving a single-page app at ${site.url} and scraping it`);
      return scrape(site.url, optionsTakenBy('scrape', options));
    }).finally(site.close);
    finish(code);
  });

  addSetupCommands(program, finish);
}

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
  commands(program, (result) => {
    code = result;
  });
  try {
    await program.parseAsync(argv);
    return code;
  } catch (error) {
    const command = program.commands.find((one) => one.name() === argv[2]);
    const flags: Flags = command?.opts() ?? {};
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
