// What users stored with a released build opens, whole, in this one.
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect } from '@playwright/test';
import Database from 'libsql';
import { ENVIRONMENT, JOBS, TERMS } from '../fixtures/released/jobs.ts';
import { here, reported } from './support/command.ts';
import { test } from './support/scraping.ts';

const RELEASES = resolve(import.meta.dirname, '../fixtures/released');
const VERSIONS = readdirSync(RELEASES).filter((name) => /^\d/.test(name));

function query(file: string, statement: string, ...values) {
  const database = new Database(here(file));
  try {
    return database.prepare(statement).raw(true).all(values);
  } finally {
    database.close();
  }
}

/** A run is resumed only for some weeks after it stopped. */
function stoppedJustNow(folder: string) {
  for (const name of readdirSync(here(folder)).filter((one) => /^[\da-f]+\.sqlite$/.test(one)))
    query(
      `${folder}/${name}`,
      "UPDATE notes SET value = json_set(value, '$.touchedAt', ?) WHERE name = 'unfinished' RETURNING name",
      Date.now(),
    );
}

async function checkDatabase(live) {
  const bytes = readFileSync(here('api.sqlite'));
  const last = live.data.pop();
  const command = ['run', 'api.yaml', '-o', 'api.sqlite', '--changes', 'changes.jsonl'];
  expect((await reported(command)).report.changes).toMatchObject({ baseline: 'output', added: 0, removed: 0 });
  expect(readFileSync(here('api.sqlite')).equals(bytes)).toBe(true);
  expect(query('api.sqlite', 'SELECT _key FROM dowser_removed')).toEqual([[`${last.id}`]]);
  live.data.push(last);
  expect((await reported(command)).report.changes).toMatchObject({ added: 1, changed: 0, removed: 0 });
  expect(query('api.sqlite', 'SELECT id FROM records WHERE _key NOT IN (SELECT _key FROM dowser_removed)')).toEqual(
    live.data.map(({ id }) => [id]),
  );
}

// A job has one port, so one test serves it for every release.
for (const { name, site, learn, stopsAt } of JOBS) {
  test(`the released recipe and states of "${name}" give the same bytes`, async ({ start }) => {
    const live = await start(site);
    expect(VERSIONS).toContain('0.1.0');
    for (const version of VERSIONS) {
      cpSync(join(RELEASES, version), here(), { recursive: true });
      writeFileSync(here('terms.txt'), TERMS);
      const wanted = readFileSync(here(`${name}.jsonl`), 'utf8');
      const reportOf = async (...args: string[]) => {
        const { code, stdout, stderr, report } = await reported(args, ENVIRONMENT);
        expect([code, stdout, report.healed], stderr).toEqual([0, wanted, false]);
        return report;
      };
      const run = ['run', `${name}.yaml`];
      const fresh = await reportOf(...run);
      // The baseline is found only if the job's name has not moved.
      for (const command of [
        [...run, '--state', 'finished'],
        [...learn, '--state', 'learned'],
      ]) {
        const { changes } = await reportOf(...command, '--changes', 'changes.jsonl');
        expect(changes).toMatchObject({ baseline: 'state', added: 0, changed: 0, removed: 0 });
      }
      if (stopsAt) {
        stoppedJustNow('interrupted');
        const resumed = await reportOf(...run, '--state', 'interrupted');
        expect(resumed.resumedFrom).not.toBeNull();
        expect(resumed.requests).toBeLessThan(fresh.requests);
      }
      if (name === 'api') await checkDatabase(live);
    }
  });
}
