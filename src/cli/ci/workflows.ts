import { stringify } from 'yaml';
import {
  checkScript,
  commitScript,
  installScript,
  JOB_MINUTES,
  resultsOf,
  runScript,
  type Schedule,
  STATE,
  statusScript,
  WORK,
} from './scripts.ts';

const NODE = 24;
/** GitLab saves its cache however a job ends, so a run works on a copy, which takes the state's place after the push. */
const NEXT_STATE = `${WORK}/next-state`;
const evidenceOf = ({ folders: [data] }: Schedule): string[] => [
  `${WORK}/reports`,
  `${WORK}/debug`,
  `${data}/**/*.partial.*`,
];
export const QUIET_REPOSITORY = 'GitHub stops the schedule of a public repository that has had no activity for 60 days';
const expression = (text: string): string => `\${{ ${text} }}`;
const asYaml = (note: string, content: object): string =>
  `# ${note}\n${stringify(content, { lineWidth: 0, aliasDuplicateObjects: false })}`;

function github(schedule: Schedule): string {
  const { cron, upload, variables } = schedule;
  const cache = {
    path: STATE,
    key: `dowser-${expression('github.run_id')}-${expression('github.run_attempt')}`,
  };
  const runner = { 'runs-on': 'ubuntu-latest', 'timeout-minutes': JOB_MINUTES };
  const always = { if: expression('!cancelled()') };
  const artifact = (name: string, paths: string[]): object => ({
    uses: 'actions/upload-artifact@v7',
    with: { name, path: paths.join('\n'), 'include-hidden-files': true, 'if-no-files-found': 'ignore' },
  });
  const secrets = Object.fromEntries(variables.map((name) => [name, expression(`secrets.${name}`)]));
  const steps = [
    { uses: 'actions/checkout@v7' },
    { uses: 'actions/setup-node@v7', with: { 'node-version': NODE } },
    { name: 'Install Dowser', run: installScript(schedule) },
    { name: 'Restore the state', uses: 'actions/cache/restore@v6', with: { ...cache, 'restore-keys': 'dowser-' } },
    { name: 'Run the recipes', ...(variables.length > 0 && { env: secrets }), run: runScript(schedule) },
    upload
      ? { name: 'Upload the data', id: 'publish', ...always, ...artifact('data', resultsOf(schedule)) }
      : {
          name: 'Commit the data',
          id: 'publish',
          ...always,
          env: { BRANCH: expression('github.ref_name') },
          run: commitScript(schedule, 'origin'),
        },
    // The state is the next night's baseline, so it moves on only once this night's changes are safe.
    {
      name: 'Save the state',
      if: expression("always() && steps.publish.outcome == 'success'"),
      uses: 'actions/cache/save@v6',
      with: cache,
    },
    { name: 'Show the status', ...always, run: statusScript() },
    { name: 'Keep what went wrong', if: 'failure()', ...artifact('debug', evidenceOf(schedule)) },
  ];
  return asYaml(`Written by "dowser init-ci". ${QUIET_REPOSITORY}.`, {
    name: 'Dowser',
    on: { schedule: [{ cron }], workflow_dispatch: {}, pull_request: {} },
    permissions: { contents: 'read' },
    jobs: {
      scrape: {
        if: "github.event_name != 'pull_request'",
        ...runner,
        permissions: { contents: upload ? 'read' : 'write' },
        concurrency: 'dowser',
        steps,
      },
      // It gets no secret, and sends nothing to the sites.
      check: {
        if: "github.event_name == 'pull_request'",
        ...runner,
        steps: [...steps.slice(0, 3), { name: 'Check the recipes', run: checkScript(schedule) }],
      },
    },
  });
}

function gitlab(schedule: Schedule): string {
  const { cron, upload } = schedule;
  const remote = '"$CI_SERVER_PROTOCOL://dowser:$DOWSER_PUSH_TOKEN@$CI_SERVER_FQDN/$CI_PROJECT_PATH.git"';
  // In the script, not after it: a push that fails must fail the job.
  const commit = [
    `mkdir -p ${STATE}\nrm -rf ${NEXT_STATE}\ncp -a ${STATE} ${NEXT_STATE}\n`,
    `(\n${runScript(schedule, NEXT_STATE)}) || failure=$?\n`,
    commitScript(schedule, remote),
    `rm -rf ${STATE}\nmv ${NEXT_STATE} ${STATE}\n`,
    statusScript(),
    `exit "\${failure:-0}"`,
  ];
  return asYaml(
    `Written by "dowser init-ci". Add a pipeline schedule, such as ${cron}, under Build > Pipeline schedules.`,
    {
      dowser: {
        stage: schedule.stage,
        image: `node:${NODE}-bookworm`,
        rules: [{ if: '$CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"' }],
        resource_group: 'dowser',
        timeout: `${JOB_MINUTES} minutes`,
        variables: { BRANCH: '$CI_COMMIT_REF_NAME' },
        cache: { key: 'dowser', paths: [STATE], when: 'always' },
        script: [installScript(schedule), ...(upload ? [runScript(schedule)] : commit)],
        artifacts: {
          when: upload ? 'always' : 'on_failure',
          paths: upload ? [...resultsOf(schedule), ...evidenceOf(schedule)] : evidenceOf(schedule),
        },
      },
      'dowser-check': {
        stage: schedule.stage,
        image: `node:${NODE}-bookworm`,
        rules: [{ if: '$CI_PIPELINE_SOURCE == "merge_request_event"' }],
        script: [installScript(schedule), checkScript(schedule)],
      },
    },
  );
}

export const PROVIDERS = {
  github: { path: '.github/workflows/dowser.yml', write: github },
  gitlab: { path: '.gitlab/dowser.yml', write: gitlab },
};
