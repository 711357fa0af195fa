// How each job's recent runs went, for `dowser status`.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../model/errors.ts';
import { groupBy } from '../model/groups.ts';
import { Sql } from './database.ts';

const RUNS = 'CREATE TABLE IF NOT EXISTS runs (seq INTEGER PRIMARY KEY, job TEXT, name TEXT, json TEXT)';
const RUNS_KEPT = 60;

/** What is kept of a run's report. */
export interface PastRun {
  startedAt: string;
  status: string;
  limited: boolean;
  records: number;
  seconds: number;
  /** Null if the run did not compare. */
  changes: { added: number; changed: number; removed: number } | null;
  alerts: number;
  healing: string[];
  /** Why it is not complete, with the remedy; null if it is. */
  doubt: string | null;
}

export interface JobStatus {
  name: string;
  /** The latest first. */
  runs: PastRun[];
}

type Reported = Omit<PastRun, 'alerts' | 'doubt'> & { reason: string; alerts: { count: number } | null };

function withRuns<T>(folder: string, work: (sql: Sql) => T): T {
  const sql = new Sql(join(folder, 'index.sqlite'), RUNS);
  try {
    return sql.transaction(() => work(sql));
  } finally {
    sql.close();
  }
}

/** `job` tells two jobs of one name apart. A recipe's runs stay together by its name, however it is edited. */
export function noteRun(folder: string, report: Reported, name: string, job = name): void {
  const { startedAt, status, limited, records, seconds, changes, healing, reason } = report;
  const run: PastRun = {
    startedAt,
    status,
    limited,
    records,
    seconds,
    changes: changes && { added: changes.added, changed: changes.changed, removed: changes.removed },
    alerts: report.alerts?.count ?? 0,
    healing,
    doubt: status === 'complete' ? null : reason,
  };
  withRuns(folder, (sql) => {
    sql.run('INSERT INTO runs (job, name, json) VALUES (?, ?, ?)', job, name, JSON.stringify(run));
    const kept = `SELECT seq FROM runs WHERE job = ? ORDER BY seq DESC LIMIT ${RUNS_KEPT}`;
    sql.run(`DELETE FROM runs WHERE job = ? AND seq NOT IN (${kept})`, job, job);
  });
}

export const isState = (folder: string): boolean => existsSync(join(folder, 'index.sqlite'));

/** The jobs of a state, by name. */
export function jobsIn(folder: string): JobStatus[] {
  if (!isState(folder))
    throw new UsageError(`${folder} holds no state; name the folder that runs are given as --state.`);
  const rows = withRuns(folder, (sql) =>
    sql.rows<[job: string, name: string, json: string]>('SELECT job, name, json FROM runs ORDER BY seq DESC'),
  );
  return [...groupBy(rows, ([job]) => job).values()]
    .map((own) => ({ name: own[0]?.[1] as string, runs: own.map(([, , json]): PastRun => JSON.parse(json)) }))
    .sort((a, b) => a.name.localeCompare(b.name));
}
