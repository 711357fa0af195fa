// The shell steps of a scheduled job, which are the same on every CI service.
import { shellWord } from '../../model/shell.ts';

export interface Schedule {
  recipes: string[];
  /** What npm installs. */
  from: string;
  cron: string;
  format: string;
  upload: boolean;
  /** For GitLab. */
  stage: string;
  contact?: string;
  /** The environment variables that the recipes name, and those that hold their headers, by the header's name. */
  variables: string[];
  headers: Map<string, Map<string, string>>;
  needsSignIn: string[];
  /** The recipes whose pages take a credential to see. No picture or traffic of those is kept. */
  privateRecipes: string[];
  /** Where the recipes keep the files that they download. */
  folders: string[];
}

export const WORK = '.dowser';
export const STATE = `${WORK}/state`;
export const JOB_MINUTES = 60;
const RUN_SECONDS = 45 * 60;
const DOWSER = `${WORK}/tool/node_modules/.bin/dowser`;

/** The folders that a job commits or uploads. */
export const resultsOf = ({ folders }: Schedule): string[] => [...new Set(['data', 'changes', ...folders])];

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

/** A header is bound to one site, so a private recipe runs by itself. */
export function runScript(
  { recipes, format, upload, contact, headers, needsSignIn, privateRecipes }: Schedule,
  state = STATE,
): string {
  const own = (recipe: string): string[] => [
    ...[...(headers.get(recipe) ?? [])].map(([name, variable]) => `--header ${shellWord(`${name}: `)}"$${variable}"`),
    ...(needsSignIn.includes(recipe) ? ['--storage-state "$signed_in"'] : []),
  ];
  const word = (recipe: string): string => shellWord(recipe.replace(/^-/, './-'));
  const isApart = (recipe: string): boolean => own(recipe).length > 0 || privateRecipes.includes(recipe);
  const plain = recipes.filter((recipe) => !isApart(recipe)).map(word);
  const groups = [
    ...(plain.length > 0 ? [[...plain, `--debug-dir ${WORK}/debug`]] : []),
    ...recipes.filter(isApart).map((recipe) => [word(recipe), ...own(recipe)]),
  ];
  const flags = [
    `-o 'data/{name}.${format}' --changes 'changes/{name}.jsonl' --report '${WORK}/reports/{name}.json'`,
    `--state ${state} --max-time ${Math.floor(RUN_SECONDS / groups.length)}`,
    [!upload && '--update-recipe', contact && `--contact ${shellWord(contact)}`].filter(Boolean).join(' '),
  ].filter(Boolean);
  const signIn = 'signed_in=$(mktemp)\nprintf %s "$DOWSER_STORAGE_STATE" > "$signed_in"\n';
  const runs = groups.map((words) => `${[`${DOWSER} run ${words.join(' ')}`, ...flags].join(' \\\n  ')} || code=$?\n`);
  return `code=0\n${needsSignIn.length > 0 ? signIn : ''}${runs.join('')}test "$code" = 0 || (exit "$code")\n`;
}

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
