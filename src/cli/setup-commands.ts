import { type Command, Option } from 'commander';
import { installBrowser, login } from '../index.ts';
import type { Step } from '../model/step.ts';
import { optionsTakenBy } from '../run/option-names.ts';
import { EXIT, guarded, untilEnter } from './carry-out.ts';
import type { CiFlags } from './ci/init.ts';
import { type Flags, optionsFrom, withAccessFlags, withLogFlags, withStepFlags } from './flags.ts';
import { Messages } from './messages.ts';

/** The commands that prepare for runs, and give no records. */
export function addSetupCommands(program: Command, finish: (code: number) => void): void {
  const steps: Step[] = [];
  const signingIn = program
    .command('login')
    .description('sign in to a site in a browser, and save that for --storage-state')
    .argument('<url>', 'the page on which you sign in')
    .option('-o, --output <file>', 'where to save it, readable by you alone', 'storage-state.json');
  withAccessFlags(withStepFlags(signingIn, steps)).action(async (url: string, flags: Flags & { output: string }) => {
    const code = await guarded(flags, async ({ log }, signal) => {
      await untilEnter((until) =>
        login(url, flags.output, optionsTakenBy('login', { ...optionsFrom(flags), steps, log, signal, until })),
      );
      log.info(`Saved ${flags.output}. Use it with --storage-state, and keep it out of version control`);
      return EXIT.complete;
    });
    finish(code);
  });

  const scheduling = program
    .command('init-ci')
    .description('write a scheduled GitHub Actions workflow or GitLab job that runs your recipes')
    .argument('[recipe...]', 'default: the recipes in this folder and in recipes/')
    .addOption(new Option('--provider <name>', 'the CI service').choices(['github', 'gitlab']).default('github'))
    .option('--cron <schedule>', 'when it runs, in UTC (default: nightly)')
    .option('--format <format>', 'of the data files', 'jsonl')
    .option('--upload', 'keep the data as an artifact, instead of committing it')
    .option('--from <package>', 'what npm installs Dowser from (default: where this copy came from)')
    .option('--contact <address>', 'your e-mail address or URL, for the user agent')
    .option('--force', 'replace a workflow that is there');
  withLogFlags(scheduling).action(async (recipes: string[], flags: CiFlags & Flags) => {
    await (await import('./ci/init.ts')).initCi(recipes, flags, new Messages(flags).log);
  });

  program
    .command('schema')
    .description("print the recipes' JSON Schema, for editors")
    .action(async () => {
      process.stdout.write((await import('../recipe/json-schema.ts')).recipeJsonSchema());
    });

  const installing = program
    .command('install-browser')
    .description('install a browser, unless there is one')
    .option('--headed', 'one with a window, for login and discover --headed');
  withLogFlags(installing).action(async (flags: Flags) => {
    const { log } = new Messages(flags);
    log.info(`The browser is ${await installBrowser(log, flags.headed)}`);
  });
}
