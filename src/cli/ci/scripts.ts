// The shell steps of a scheduled job, which are the same on every CI service.
import { shellWord } from '../../model/shell.ts';

export interface Schedule {
  /** Files and folders. */
  recipes: string[];
  /** Each recipe's file of data. */
  output: string;
  /** The cache that a pull request's recipes are checked against. */
  cache: string;
  /** What npm installs. */
  from: string;
  cron: string;
  upload: boolean;
  /** For GitLab. */
  stage: string;
  contact?: string;
  /** The environment variables that hold the recipes' secrets. */
  variables: string[];
  /** A lone recipe whose pages take a credential to see. No picture or traffic of those is kept. */
  isPrivate: boolean;
  /** Where the recipes keep their data, and the files that they download. */
  folders: string[];
}

export const WORK = '.dowser';
export const STATE = `${WORK}/state`;
export const JOB_MINUTES = 60;
const RUN_SECONDS = 45 * 60;
const DOWSER = `${WORK}/tool/node_modules/.bin/dowser`;

/** The folders that a job commits or uploads. */
export const resultsOf = ({ folders }: Schedule): string[] => [
  ...new Set([folders[0] ?? [], 'changes', folders].flat()),
];

const wordsOfPaths = (paths: string[]): string => paths.map((path) => shellWord(path.replace(/^-/, './-'))).join(' ');

export function installScript({ from }: Schedule): string {
  // npm 12 takes a package from a repository or an address only if it is told to.
  const allowed = /^(?:git|https?:.*\.git\b)/.test(from)
    ? ' --allow-git=root'
    : /^https?:/.test(from)
      ? ' --allow-remote=root'
      : '';
  return `npm install --no-save --no-audit --no-fund${allowed} --prefix ${WORK}/tool ${shellWord(from)}
# Plain HTTP recipes need a browser only to heal, so they can do without.
${DOWSER} install-browser || echo 'No browser could be installed.'
`;
}

export function runScript({ recipes, output, upload, contact, isPrivate }: Schedule, state = STATE): string {
  const lines = [
    `${DOWSER} run ${wordsOfPaths(recipes)}`,
    `-o ${shellWord(output)} --changes 'changes/{name}.jsonl' --report '${WORK}/reports/{name}.json'`,
    `--state ${state} --max-time ${RUN_SECONDS}`,
    [
      !isPrivate && `--debug-dir ${WORK}/debug`,
      !upload && '--update-recipe',
      contact && `--contact ${shellWord(contact)}`,
    ]
      .filter(Boolean)
      .join(' '),
  ];
  return `${lines.filter(Boolean).join(' \\\n  ')}\n`;
}

export function checkScript({ recipes, cache }: Schedule): string {
  return `${DOWSER} check ${wordsOfPaths(recipes)} --cache ${shellWord(cache)}\n`;
}

export const statusScript = (): string => `${DOWSER} status --state ${STATE}\n`;

/** Commits what the complete runs wrote, even if another recipe failed. */
export function commitScript(schedule: Schedule, remote: string): string {
  const [recipes, folders] = [schedule.recipes, resultsOf(schedule)].map((paths) => paths.map(shellWord).join(' '));
  return `mkdir -p -- ${folders}
git add -- ${folders} ${recipes} ':(exclude)*.partial.*'
if ! git diff --cached --quiet; then
  export GIT_AUTHOR_NAME=Dowser GIT_COMMITTER_NAME=Dowser GIT_AUTHOR_EMAIL=dowser@invalid GIT_COMMITTER_EMAIL=dowser@invalid
  git commit --quiet --message "Update the data of $(date -u +%F)"
  git pull --quiet --rebase --autostash ${remote} "$BRANCH"
  git push --quiet ${remote} "HEAD:$BRANCH"
fi
`;
}
