// What users stored with a released build opens, whole, in this one.
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect } from '@playwright/test';
import Database from 'libsql';
import { readBack } from '../dist/output/read-back.js';
import { ENVIRONMENT, JOBS, SHARED_TABLES, TERMS } from '../fixtures/released/jobs.ts';
import { here, read, reported } from './support/command.ts';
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

/** Every file is known by the index, so the site only confirms each, and none gets a second name. */
async function checkDownloads(live) {
  const names = () => readdirSync(here('papers'), { recursive: true }).sort();
  const before = names();
  live.log.length = 0;
  expect((await reported(['run', 'papers.yaml'])).code).toBe(0);
  const asked = live.log.filter(({ path }) => path.startsWith('/papers/'));
  expect([asked.length > 10, asked.every(({ headers }) => headers['if-none-match']), names()]).toEqual([
    true,
    true,
    before,
  ]);
}

async function checkArchive(live) {
  const before = read('archive.csv').split('\n');
  live.state.edit = (all) => [{ ...all[0], id: 801, title: 'Notice 801' }, ...all];
  const { code, report, stderr } = await reported(
    'run recent.yaml --new-only -o archive.csv --state archived'.split(' '),
  );
  expect([code, report.records], stderr).toEqual([0, 1]);
  expect(read('archive.csv').split('\n').toSpliced(1, 1)).toEqual(before);
}

/** One of the recipes runs again, and has changed in one row. */
async function checkSharedTables(live) {
  const rowsIn = async (table: string) => {
    const rows = [];
    for await (const row of readBack({ path: here(table), format: table.split('.')[1] })) rows.push(row);
    return rows;
  };
  live.state.edit = ([first, ...others]) => [{ ...first, title: 'Corrected' }, ...others];
  for (const table of SHARED_TABLES) {
    const [first, ...others] = await rowsIn(table);
    const { code, stderr } = await reported(['run', 'table-a.yaml', '-o', table]);
    expect([code, others.length, await rowsIn(table)], stderr).toEqual([
      0,
      131,
      [{ ...first, title: 'Corrected' }, ...others],
    ]);
  }
}

const FURTHER_CHECKS = {
  api: checkDatabase,
  papers: checkDownloads,
  recent: checkArchive,
  'table-a': checkSharedTables,
};

// A job has one port, so one test serves it for every release.
for (const { name, site, learn, stopsAt, since = '0.1.0' } of JOBS) {
  test(`the released recipe and states of "${name}" give the same bytes`, async ({ start }) => {
    const live = await start(site);
    expect(VERSIONS).toContain(since);
    for (const version of VERSIONS.slice(VERSIONS.indexOf(since))) {
      rmSync(here(), { recursive: true });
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
      await FURTHER_CHECKS[name]?.(live);
    }
  });
}
