import { lineageOf, wholeOf, withLineage } from '../../extract/lineage.ts';
import { Refiner } from '../../extract/shape/refine.ts';
import type { Context, Plan } from '../../harvest/context.ts';
import { Credentials, type Grant } from '../../harvest/credentials.ts';
import { type Ending, failed, stuck } from '../../harvest/ending.ts';
import { PageFetcher } from '../../harvest/sources/fetcher.ts';
import { DowserError, UsageError } from '../../model/errors.ts';
import { type Json, type JsonObject, parseJson, stringifyJson } from '../../model/json.ts';
import type { Recipe } from '../../recipe/schema.ts';
import type { JobContext } from '../run.ts';
import { type Findings, takeList } from '../take-list.ts';

export interface Answer {
  rows: JsonObject[];
  ending: Ending;
}

/** Asks one list many queries: with one set of credentials, and not again for those that an unfinished run has. */
export class Queries {
  readonly refiner: Refiner;
  readonly #context: Context;
  readonly #job: JobContext;
  #grant: Grant | undefined;

  constructor({ recipe, fetcher }: Plan, context: Context, job: JobContext) {
    this.refiner = new Refiner(recipe.records);
    this.#context = context;
    this.#job = job;
    this.#grant = fetcher?.credentials.grant;
  }

  async ask(recipe: Recipe, most = Infinity): Promise<Answer> {
    const { gate, secrets } = this.#context;
    const credentials = new Credentials(
      gate,
      recipe.credentials,
      secrets,
      recipe.credentials?.perInput ? undefined : this.#grant,
    );
    const findings: Findings = { expected: null, misfits: [] };
    const context = { ...this.#context, steps: recipe.steps ?? [], keepsBrowser: true };
    const batches = takeList(
      { plan: { recipe, fetcher: new PageFetcher(gate, credentials) } },
      context,
      findings,
      this.refiner,
    );
    const rows: JsonObject[] = [];
    try {
      for (let step = await batches.next(); ; step = await batches.next()) {
        if (step.done) return { rows, ending: step.value };
        for (const row of step.value) rows.push(row);
        if (rows.length >= most) return { rows, ending: stuck('stopped at the limit') };
      }
    } catch (error) {
      if (!(error instanceof DowserError) || error instanceof UsageError || gate.signal.aborted) throw error;
      return { rows, ending: failed(error, error.status) };
    } finally {
      await batches.return(stuck('stopped'));
      this.#grant = credentials.grant ?? this.#grant;
      this.#job.report.misfits = this.refiner.misfits;
    }
  }

  /** The answer that the state has under this name, or else that of `ask`, which is stored if it is whole. */
  async remembered(query: string, ask: () => Promise<Answer>): Promise<Answer> {
    const name = this.#context.secrets.sealed(query);
    const sql = this.#job.run.memory?.store.isLasting ? this.#job.run.memory.store.sql : undefined;
    const json = sql?.value<string>('SELECT json FROM parts WHERE name = ?', name);
    if (json !== undefined) {
      const [reason, saved] = parseJson(json) as [string, [JsonObject, JsonObject?][]];
      return {
        ending: { isEnd: true, reason },
        rows: saved.map(([row, whole]) => (whole ? withLineage(row, { whole, base: '', misfits: [] }) : row)),
      };
    }
    const answer = await ask();
    const saved = (): Json => answer.rows.map((row) => (lineageOf(row) ? [row, wholeOf(row)] : [row]));
    if (answer.ending.isEnd)
      sql?.run('INSERT OR REPLACE INTO parts VALUES (?, ?)', name, stringifyJson([answer.ending.reason, saved()]));
    return answer;
  }
}
