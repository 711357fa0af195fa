// What the help says of each command. `-h` has its examples and the options that most runs need; `--help` has all.

import { type Command, Help, type Option } from 'commander';
import { type CommandName, TASKS } from '../run/options/option-table.ts';

export interface CommandHelp {
  description: string;
  argument?: [name: string, help: string];
  examples: string[];
  /** The flags that `-h` shows. Default: all. */
  usual?: string;
}

const RECIPES = 'files that --save-recipe wrote, or folders of them';
const SHOP = 'https://example.org/shop';

export const HELP: Record<CommandName | 'schema', CommandHelp> = {
  scrape: {
    description: "write every record of a page's list",
    argument: ['<url...>', 'the page that shows the list; several of one kind are learned once'],
    examples: [
      `${SHOP} -o shop.csv`,
      'https://example.org/jobs --fill Keywords=nurse --click Search --details -o jobs.xlsx',
    ],
    usual: 'output limit save-recipe want columns type keep details child fill click contact',
  },
  open: {
    description: 'point at what you want, on the live page',
    argument: ['[url|recipe]', 'the page that shows the list, or a recipe to repair'],
    examples: [SHOP, 'shop.yaml'],
    usual: 'storage-state port contact',
  },
  preview: {
    description: 'show what a run would give, from its first two pages',
    argument: ['<url|recipe>', 'the page that shows the list, or a file that --save-recipe wrote'],
    examples: [SHOP, `${SHOP} --columns 'name=title,price' --html preview.html`],
    usual: 'json html want columns type keep details child fill click contact',
  },
  run: {
    description: 'run saved recipes',
    argument: ['<recipe...>', `${RECIPES}; several share one -o, unless it has {name}`],
    examples: ['shop.yaml -o shop.csv', "recipes -o 'data/{name}.csv' --state state --changes 'changes/{name}.md'"],
    usual: 'output limit append columns keep input state changes alert since new-only contact',
  },
  crawl: {
    description: 'write a record for each matching page of a site',
    argument: ['<url...>', 'where to start'],
    examples: [
      "https://example.org --match '/item/*' -o items.csv",
      "https://example.org/blog --match '/blog/**' -o posts.md",
    ],
    usual: 'output limit save-recipe match include exclude depth max-pages kind columns state contact',
  },
  extract: {
    description: 'take records from files or URLs as they are, with no browser and no paging',
    argument: ['[sources...]', 'files of HTML, XML, JSON, CSV, text or HAR; URLs; or - for standard input'],
    examples: ['page.html', "page.html --css .item --field name=h2 --field 'price=.price |> number' -o items.csv"],
    usual: 'output want urls as base-url field columns type css xpath jsonpath table',
  },
  discover: {
    description: "show a page's APIs, best first",
    argument: ['<url|file.har>', 'a page, or traffic that you recorded'],
    examples: [SHOP, `${SHOP} --html map.html --openapi api.json`],
    usual: 'save-recipe json html openapi har types want fill click storage-state headed contact',
  },
  login: {
    description: 'sign in to a site in a browser, and save that for --storage-state',
    argument: ['<url>', 'the page on which you sign in'],
    examples: [
      'https://example.org/login',
      `https://example.org/login --fill 'Password=\${DOWSER_PASSWORD}' --press Enter`,
    ],
    usual: 'output fill click press',
  },
  'init-ci': {
    description: 'write a nightly job for GitHub Actions or GitLab',
    argument: ['[recipe...]', 'files or folders (default: the recipes in this folder, and recipes/)'],
    examples: ['--contact you@example.org', "recipes --provider gitlab -o 'data/{name}/{date}.parquet'"],
  },
  check: {
    description: 'validate recipes; with --cache, run them offline and compare their records',
    argument: ['<recipe...>', RECIPES],
    examples: ['shop.yaml', 'recipes --cache cache'],
  },
  status: {
    description: "show how each job's recent runs went",
    examples: ['--state state', '--state state --html status.html'],
  },
  mcp: {
    description: 'serve agents over the Model Context Protocol, on standard input and output',
    examples: ['--dir data', '--dir data --variable DOWSER_KEY=https://api.example.org'],
    usual: 'dir variable origin storage-state header delay contact ignore-robots allow-private',
  },
  worker: {
    description: 'work for the runs that have the same --queue',
    examples: ['--queue redis://localhost:6379', '--queue redis://localhost:6379 --once'],
  },
  schema: {
    description: "print the JSON Schema of a recipe's records, or with no recipe that of recipes",
    argument: ['[recipe]', 'a file that --save-recipe wrote'],
    examples: ['shop.yaml'],
  },
  demo: {
    description: 'scrape a small site that is served on this machine',
    examples: ['', '-o demo.csv'],
    usual: 'output limit save-recipe',
  },
  'install-browser': { description: 'install a browser, unless there is one', examples: ['', '--headed'] },
};

const EXIT_CODES = 'Exit codes: 0 complete, 1 failed, 2 bad usage or recipe, 3 partial, 4 refused.';

/** Commander's help, with examples below its description and a last line. */
function configure(command: Command, examples: string[], last: string, settings: Partial<Help> = {}): void {
  const lines = examples.map((example) => `  dowser ${example}`.trimEnd());
  command.configureHelp({
    ...settings,
    commandDescription: (own) =>
      own
        .description()
        .replace(/^./, (first) => first.toUpperCase())
        .concat('.'),
    formatHelp(own, helper) {
      const [usage, description, ...rest] = Help.prototype.formatHelp.call(this, own, helper).split('\n\n');
      return `${[usage, description, `Examples:\n${lines.join('\n')}`, ...rest].join('\n\n')}\n${last}\n`;
    },
  });
}

export function addProgramHelp(program: Command): void {
  const last = `"dowser COMMAND -h" shows a command's usual options.\n${EXIT_CODES}`;
  configure(program, [`scrape ${SHOP} -o shop.csv`, `open ${SHOP}`], last, {
    subcommandTerm: (command) => command.name(),
  });
}

export function addHelp(command: Command, isShort: boolean): void {
  const name = command.name();
  const { description, argument, examples, usual } = HELP[name as CommandName];
  const shown = isShort ? usual?.split(' ').map((flag) => `--${flag}`) : undefined;
  const few: Partial<Help> = {
    visibleOptions: ({ options }) =>
      shown?.flatMap((flag) => options.find(({ long }) => long === flag) ?? []) as Option[],
    groupItems: <T>(_: T[], visible: T[]) => new Map([['Usual options:', visible]]),
  };
  const last = shown ? `"dowser ${name} --help" shows all the options, by task.` : EXIT_CODES;
  command
    .optionsGroup(`${TASKS.machine}:`)
    .description(description)
    .helpOption('-h, --help', 'show the usual options, or with --help all of them');
  if (argument) command.argument(...argument);
  configure(
    command,
    examples.map((example) => `${name} ${example}`),
    last,
    shown ? few : {},
  );
}
