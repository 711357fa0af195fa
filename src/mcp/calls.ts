// One call of a tool: its arguments are checked, its job is found or started, and it waits for a while.

import { once } from 'node:events';
import type { ServerContext } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { UsageError } from '../model/errors.ts';
import { doubt } from '../model/evidence.ts';
import type { JsonObject } from '../model/json.ts';
import type { Log } from '../model/log.ts';
import { remembered } from '../model/remembered.ts';
import { listedDoubt } from '../run/remedies.ts';
import { fitted, withPiece } from './answer-size.ts';
import { type Job, Jobs } from './jobs.ts';
import type { Permissions } from './permissions.ts';
import { answerOf, type Call, type Outcome, outcomeOfError } from './tool-answers.ts';
import { type Arguments, shapeOf, TOOLS, type Tool } from './tools.ts';

/** Most clients give up on a call after 60 s. */
const USUAL_WAIT = 45;
const USUAL_SIZE = 12_000;
const PROGRESS_INTERVAL = 1000;
const GOES_ON = 'The job goes on. Call again with the same arguments to wait for it, or add "cancel" to stop it.';
const CANCELLED: Outcome = {
  status: 'partial',
  reason: 'The job was cancelled.',
  doubts: [listedDoubt(doubt('stopped', 'the job was cancelled'))],
};

/** These say how a job's result is waited for and given, and are no part of its name. */
const CONTROLS = {
  maxChars: z
    .int()
    .min(1000)
    .max(200_000)
    .optional()
    .describe(`the most characters in the answer (default: ${USUAL_SIZE})`),
  wait: z
    .number()
    .min(0)
    .max(3600)
    .optional()
    .describe(`seconds before the answer is "running" (default: ${USUAL_WAIT})`),
  cancel: z.boolean().optional().describe('stop the running job that has these arguments'),
};

type Given = Arguments & { maxChars?: number; wait?: number; cancel?: boolean; offset?: number };

export const schemaOf = remembered((tool: Tool): z.ZodObject => z.strictObject({ ...shapeOf(tool), ...CONTROLS }));

function parsed(schema: z.ZodObject, args: JsonObject): Given {
  const { data, error } = schema.safeParse(args);
  const [issue] = error?.issues ?? [];
  if (!issue) return data as unknown as Given;
  throw new UsageError(
    issue.code === 'unrecognized_keys'
      ? `The tool has no argument "${issue.keys[0]}"; leave it out. Only the server's own flags set the pace, robots.txt, private addresses and sign-ins.`
      : `The argument "${issue.path.join('.')}" is not valid (${issue.message}); correct it.`,
  );
}

export class Calls {
  readonly jobs: Jobs<Outcome>;
  readonly #permissions: Permissions;

  constructor(permissions: Permissions, log: Log) {
    this.jobs = new Jobs(log);
    this.#permissions = permissions;
  }

  /** Never throws: an error is an answer too. */
  async answer(name: string, given: JsonObject, context: ServerContext): Promise<[JsonObject, Outcome]> {
    const schema = schemaOf(TOOLS[name] as Tool);
    // Some clients fill in every argument, with null for those that they do not mean.
    const args = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null));
    const call = { args, names: Object.keys(schema.shape) };
    const most = CONTROLS.maxChars.safeParse(args.maxChars).data ?? USUAL_SIZE;
    const outcome = await this.#outcome(name, schema, call, context).catch((error: unknown) =>
      this.#permissions.masked(outcomeOfError(error)),
    );
    return [fitted(answerOf(outcome, call), most), outcome];
  }

  async #outcome(name: string, schema: z.ZodObject, call: Call, context: ServerContext): Promise<Outcome> {
    const given = parsed(schema, call.args);
    const { maxChars = USUAL_SIZE, wait = USUAL_WAIT, offset = 0 } = given;
    const job = this.#jobFor(name, given, call);
    if (given.cancel) await job.stop();
    await this.#watch(job, wait, context);
    const { aborted, reason } = context.mcpReq.signal;
    // A client also cancels a call that it has timed out on, and may then call again.
    if (aborted && job.waiting === 0 && !/timed? ?out/i.test(`${reason}`)) {
      job.isCollected = true;
      void job.stop();
    }
    const { result, progress } = job;
    if (!result || aborted) return { status: 'running', reason: GOES_ON, facts: { ...progress, again: call.args } };
    job.isCollected = true;
    return name === 'read' && result.data ? withPiece(result, call, offset, maxChars) : result;
  }

  #jobFor(tool: string, { maxChars: _, wait: __, cancel, offset, ...args }: Given, call: Call): Job<Outcome> {
    // The schema has put the arguments in its own order.
    const name = JSON.stringify([tool, args]);
    const known = this.jobs.find(name);
    // A later piece of a page comes from the reading that gave the first.
    const hasPieces = offset && known?.result?.data;
    if (known && (!known.isCollected || hasPieces)) return known;
    if (cancel) throw new UsageError('No job with these arguments is running; repeat the arguments that started it.');
    const permissions = this.#permissions;
    return this.jobs.start(name, async (watching) => {
      try {
        // A cancelled job may still be writing the same file.
        await known?.done;
        watching.signal.throwIfAborted();
        return permissions.masked(await (TOOLS[tool] as Tool).work(args, { call, permissions, watching }));
      } catch (error) {
        return watching.signal.aborted ? CANCELLED : permissions.masked(outcomeOfError(error));
      }
    });
  }

  /** Waits until the job ends, the time is up or the call is cancelled, and tells of its progress meanwhile. */
  async #watch(job: Job<Outcome>, seconds: number, { mcpReq }: ServerContext): Promise<void> {
    const { progressToken } = mcpReq._meta ?? {};
    let progress = 0;
    const tell = (): void => {
      if (progressToken === undefined) return;
      const { records, expected } = job.progress;
      // The protocol wants a larger number each time.
      progress = Math.max(Number((progress + 0.001).toFixed(3)), records);
      const message = records > 0 ? `${records} records so far` : this.#permissions.masked(job.note).slice(0, 200);
      const params = {
        progressToken,
        progress,
        total: expected && expected >= progress ? expected : undefined,
        message,
      };
      mcpReq.notify({ method: 'notifications/progress', params }).catch(() => undefined);
    };
    const over = new AbortController();
    const ticker = setInterval(tell, PROGRESS_INTERVAL);
    const timer = setTimeout(() => over.abort(), seconds * 1000);
    mcpReq.signal.addEventListener('abort', () => over.abort());
    job.waiting++;
    if (!mcpReq.signal.aborted) await Promise.race([job.done, once(over.signal, 'abort')]);
    job.waiting--;
    clearInterval(ticker);
    clearTimeout(timer);
  }
}
