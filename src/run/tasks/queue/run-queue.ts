// The side of the queue that starts a run: it posts a branch, and waits for what the workers make of it.

import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Context } from '../../../harvest/context.ts';
import { DowserError, UsageError } from '../../../model/errors.ts';
import { doubt } from '../../../model/evidence.ts';
import type { Secrets } from '../../../model/secrets.ts';
import { withoutGivenSecrets } from '../../../recipe/values.ts';
import type { Result, Task } from '../../../state/ledger.ts';
import { resultOf } from '../../../state/ledger.ts';
import type { Store } from '../../../state/store.ts';
import type { RunOptions } from '../../options/options.ts';
import type { Assignment } from '../task-source.ts';
import { addTasks, resultWithout } from '../task-source.ts';
import type { Posting } from './board.ts';
import { aliveKey, BOARD, DECLINED, HEARTBEAT, ledgerOf } from './board.ts';
import { Connection } from './connection.ts';
import type { RedisLedger } from './redis-ledger.ts';

const POLL = 50;
/** After this long with no progress, the queue is told again of the tasks that wait. */
const QUIET = 5000;
/** How long workers get to report their requests. */
const LAST_WORDS = 2000;
/** A run with failed tasks is resumed for an hour; Redis keeps it a little longer. */
const KEPT_AFTER_FAULT = 2 * 3_600_000;

/** The run that posts its tasks. */
interface Starter {
  context: Context;
  urls: string[];
  /** Its state, which remembers the postings to take up. */
  store: Store | undefined;
  wasInterrupted(): boolean;
}

/** One branch on Redis. */
export class Posted {
  readonly ledger: RedisLedger;
  readonly #id: string;
  readonly #posting: Posting;
  readonly #connection: Connection;
  readonly #run: Starter;
  #heartbeat: NodeJS.Timeout | undefined;
  #progress = { state: '', since: performance.now(), patience: QUIET };

  constructor(id: string, posting: Posting, connection: Connection, run: Starter) {
    this.ledger = ledgerOf(connection.redis, id, posting);
    this.#id = id;
    this.#posting = posting;
    this.#connection = connection;
    this.#run = run;
  }

  /** Queues tasks, and calls the workers. */
  async add(given: Task[]): Promise<void> {
    const { secrets, gate } = this.#run.context;
    const tasks = given.map((task) => ({ ...task, recipe: task.recipe && withoutGivenSecrets(task.recipe, secrets) }));
    const { redis } = this.#connection;
    const alive = aliveKey(this.#id);
    checkHoldsNoSecret(
      tasks.map(({ id, url, recipe }) => [id, url, recipe]),
      secrets,
    );
    await this.#connection.during(addTasks(this.ledger, tasks));
    await this.#connection.during(
      redis.multi().set(alive, 1, 'PX', HEARTBEAT).hset(BOARD, this.#id, JSON.stringify(this.#posting)).exec(),
    );
    if (!this.#heartbeat) gate.log.info('The work is on the queue; waiting for its workers');
    this.#heartbeat ??= beating(redis, alive);
  }

  async resultOf({ id }: Task): Promise<Result> {
    const isOver = async (): Promise<boolean> =>
      (await this.ledger.outcomeOf(id)) !== undefined || (await this.ledger.left()) === 0;
    const outcome = await this.#connection.during(this.#until(isOver).then(() => this.ledger.outcomeOf(id)));
    this.#run.context.gate.signal.throwIfAborted();
    return outcome
      ? resultOf(outcome)
      : resultWithout(
          doubt('fault', 'the queue has lost its result; check that nothing removes its keys, and run again'),
        );
  }

  /** Waits until the workers are done, or the run is stopped. */
  async drained(): Promise<void> {
    const isOver = async (): Promise<boolean> =>
      (await this.ledger.left()) === 0 || (await this.ledger.count('stopped', 0)) > 0;
    await this.#connection.during(this.#until(isOver).then(() => this.#dismiss()));
  }

  /** A run that may be resumed leaves its tasks in Redis. */
  async close(hasFailedTasks = false): Promise<void> {
    const { redis } = this.#connection;
    const tidy = async (): Promise<void> => {
      await this.#dismiss();
      await this.ledger.close();
      const { isResumable } = this.#posting;
      if (isResumable && this.#run.wasInterrupted()) return;
      await redis.hdel(BOARD, this.#id);
      await (isResumable && hasFailedTasks ? this.ledger.expireIn(KEPT_AFTER_FAULT) : this.ledger.remove());
    };
    if (redis.status === 'ready') await this.#connection.during(tidy()).catch(() => undefined);
    clearInterval(this.#heartbeat);
  }

  async #until(isOver: () => Promise<boolean>): Promise<void> {
    while (!this.#run.context.gate.signal.aborted && !(await isOver())) {
      await sleep(POLL);
      await this.#watchProgress();
    }
    // An empty Redis has no tasks left either.
    if (await this.ledger.exists()) return;
    const message =
      'Redis has lost the run, as it does when it restarts with no persistence; turn on "appendonly", and run again.';
    throw new DowserError(message, { kind: 'storage' });
  }

  async #watchProgress(): Promise<void> {
    const { ledger } = this;
    const now = performance.now();
    const state = `${await ledger.left()} ${await ledger.count('taken', 0)}`;
    if (state !== this.#progress.state) this.#progress = { state, since: now, patience: QUIET };
    if (now - this.#progress.since < this.#progress.patience) return;
    this.#progress.patience *= 2;
    const reason = (await ledger.notes(DECLINED)).get('reason');
    if ((await ledger.count('joined', 0)) === 0)
      this.#run.context.gate.log.warn(
        reason
          ? `A worker could not join: ${reason} Start it again with that, and with --origin ${new URL(this.#posting.urls[0]).origin}`
          : 'No worker has joined; start one with "dowser worker --queue" and the same URL',
      );
    await ledger.reconcile();
  }

  /** Sends the workers away, and adds what they have used to the run's own. */
  async #dismiss(): Promise<void> {
    if (!this.#heartbeat) return;
    const { ledger } = this;
    const { gate, renderer } = this.#run.context;
    clearInterval(this.#heartbeat);
    this.#heartbeat = undefined;
    await this.#connection.redis.del(aliveKey(this.#id));
    const until = performance.now() + LAST_WORDS;
    while (performance.now() < until && (await ledger.count('working', 0)) > 0) await sleep(POLL / 2);
    gate.requests += await ledger.count('requests', 0);
    renderer.pagesRendered += await ledger.count('renders', 0);
  }
}

function beating(redis: Connection['redis'], key: string): NodeJS.Timeout {
  return setInterval(() => void redis.set(key, 1, 'PX', HEARTBEAT).catch(() => undefined), HEARTBEAT / 15).unref();
}

function checkHoldsNoSecret(part: unknown, secrets: Secrets): void {
  if (!secrets.isIn(JSON.stringify(part))) return;
  throw new UsageError(
    'An address holds a secret, which would be left in Redis; run without --queue, or send it by --header if the site allows.',
  );
}

/** A run's connection to its workers. */
export class RunQueue {
  readonly #id = randomUUID();
  readonly #options: RunOptions;
  readonly #connection: Connection;
  readonly #run: Starter;
  readonly #heartbeat: NodeJS.Timeout;

  private constructor(connection: Connection, options: RunOptions, run: Starter) {
    this.#options = options;
    this.#connection = connection;
    this.#run = run;
    this.#heartbeat = beating(connection.redis, aliveKey(this.#id));
  }

  static async open(options: RunOptions, run: Starter): Promise<RunQueue> {
    const { queue: address = '', retryFor } = options;
    const connection = await Connection.open(
      address,
      run.context.gate.log,
      retryFor === undefined ? undefined : Math.max(retryFor * 1000, 1000),
    );
    run.context.secrets.add(decodeURIComponent(new URL(address).password));
    return new RunQueue(connection, options, run);
  }

  /** Makes a place for a branch, or takes up the one that the state names. */
  async post(assignment: Assignment): Promise<Posted> {
    const { context, store, urls } = this.#run;
    const { delay, concurrency, retryFor, contact, userAgent, ignoreRobots, allowPrivate } = this.#options;
    const origins = [...new Set(urls.map((url) => new URL(url).origin))] as [string];
    const posting: Posting = {
      assignment,
      run: this.#id,
      urls: assignment.kind === 'crawl' ? assignment.starts : origins,
      needs: { needsHeaders: context.ownHeaders, needsSignIn: context.hasStorageState },
      manners: {
        delay,
        concurrency,
        retryFor,
        contact,
        userAgent,
        ignoreRobots,
        allowPrivate,
        encoding: context.gate.encodings.given,
      },
      isResumable: store?.isLasting ?? false,
    };
    checkHoldsNoSecret(posting, context.secrets);
    const note = `run ledger of ${assignment.kind === 'children' ? `the table ${assignment.table}` : assignment.kind}`;
    const id = store?.note<string>(note) ?? randomUUID();
    store?.setNote(note, id);
    const posted = new Posted(id, posting, this.#connection, this.#run);
    const announcing = this.#connection.redis.set(aliveKey(this.#id), 1, 'PX', HEARTBEAT);
    await this.#connection.during(Promise.all([announcing, posted.ledger.open()]));
    return posted;
  }

  async close(): Promise<void> {
    const { redis } = this.#connection;
    clearInterval(this.#heartbeat);
    if (redis.status === 'ready') await this.#connection.during(redis.del(aliveKey(this.#id))).catch(() => undefined);
    this.#connection.close();
  }
}
