import { hash, randomUUID } from 'node:crypto';
import { Queue, Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import { groupBy } from '../../../model/groups.ts';
import { type Claim, hostOf, type Ledger, type Outcome, type Task } from '../../../state/ledger.ts';

/** How long the task of a worker that has died waits for another. */
const LOCK = 6000;
const MOST_OPEN_HOSTS = 250;
const IDS_AT_ONCE = 10_000;
const ignore = (): void => undefined;

// KEYS: tasks, waiting, outcomes, hosts, and the run's mark, which is one more than the count of its tasks.
// ARGV: whether to reopen, the finished task, its host and its outcome, then pairs of task and host.
// It gives the id and host of each task that BullMQ is to be told of. A run that has been removed is left so.
const ADVANCE = `
  local told = {}
  if redis.call('EXISTS', KEYS[5]) == 0 then return told end
  local function open(text, id, host)
    if redis.call('HSET', KEYS[1], id, text) == 1 then redis.call('INCR', KEYS[5]) end
    if redis.call('SADD', KEYS[2], id) == 1 then
      redis.call('HINCRBY', KEYS[4], host, 1)
      table.insert(told, { id, host })
    end
  end
  if ARGV[2] ~= '' then
    local task = cjson.decode(ARGV[2])
    if redis.call('SISMEMBER', KEYS[2], task.id) == 0 then return told end
    redis.call('HSET', KEYS[3], task.id, ARGV[4])
    if cjson.decode(redis.call('HGET', KEYS[1], task.id)).depth < task.depth then table.insert(told, { task.id, ARGV[3] }) else
      redis.call('SREM', KEYS[2], task.id)
      if redis.call('HINCRBY', KEYS[4], ARGV[3], -1) == 0 then redis.call('HDEL', KEYS[4], ARGV[3]) end
    end
  end
  for index = 5, #ARGV, 2 do
    local task = cjson.decode(ARGV[index])
    local known = redis.call('HGET', KEYS[1], task.id)
    if not known or ARGV[1] == 'always' or (ARGV[1] == 'shallower' and cjson.decode(known).depth > task.depth) then open(ARGV[index], task.id, ARGV[index + 1]) end
  end
  return told`;

type Waiting = [id: string, host: string];

export interface QueueSettings {
  concurrency: number;
  reopensShallower: boolean;
}

/**
 * The ledger of a run on many machines. BullMQ hands out the tasks, with a queue for each host, and takes back those
 * of a worker that died. What is finished is kept beside it, so a task that is handed out twice still counts once.
 */
export class RedisLedger implements Ledger {
  readonly #redis: Redis;
  readonly #id: string;
  readonly #settings: QueueSettings;
  readonly #queues = new Map<string, Promise<Queue>>();
  readonly #workers = new Map<string, { worker: Worker; claims: number }>();

  constructor(redis: Redis, id: string, settings: QueueSettings) {
    this.#redis = redis;
    this.#id = id;
    this.#settings = settings;
  }

  /** Makes the run known to Redis, before which nothing can be added to it, or takes it up where it stopped. */
  async open(): Promise<void> {
    if (await this.#redis.setnx(this.#key('exists'), 1)) return;
    for await (const keys of this.#keys())
      await Promise.all(keys.map((key) => (key.endsWith(':lock') ? 0 : this.#redis.persist(key))));
    await this.#redis.hdel(this.#key('counts'), 'requests', 'renders', 'joined');
    await this.reopenFailed();
  }

  async exists(): Promise<boolean> {
    return (await this.#redis.exists(this.#key('exists'))) === 1;
  }

  async add(tasks: Task[]): Promise<void> {
    await this.#dispatch(await this.#advance(tasks));
  }

  async countNew(ids: string[]): Promise<number> {
    return (await this.#tasksOf(ids)).filter((task) => task === null).length;
  }

  hosts(): Promise<string[]> {
    return this.#redis.hkeys(this.#key('hosts'));
  }

  async take(host: string): Promise<Claim | undefined> {
    const held = await this.#workerFor(host);
    const token = randomUUID();
    held.claims++;
    const job = await held.worker.getNextJob(token, { block: false }).finally(() => held.claims--);
    if (!job) return undefined;
    const complete = (): Promise<unknown> => job.moveToCompleted(null, token, false).catch(ignore);
    const [isWaiting, text] = await Promise.all([
      this.#redis.sismember(this.#key('waiting'), job.data.id),
      this.#redis.hget(this.#key('tasks'), job.data.id),
    ]);
    if (!isWaiting || !text) return complete().then(() => this.take(host));
    const task: Task = JSON.parse(text);
    const renewing = setInterval(() => void job.extendLock(token, LOCK).catch(ignore), LOCK / 4).unref();
    held.claims++;
    let isHeld = true;
    const settle = async (work: () => Promise<unknown>): Promise<void> => {
      try {
        if (isHeld) await work();
      } finally {
        clearInterval(renewing);
        held.claims -= Number(isHeld);
        isHeld = false;
      }
    };
    return {
      task,
      finish: (outcome, found) =>
        settle(async () => {
          const told = await this.#advance(found, [task, outcome]);
          await complete();
          await this.#dispatch(told);
        }),
      retry: () =>
        settle(async () => {
          await this.#redis.hset(this.#key('tasks'), task.id, JSON.stringify({ ...task, tries: task.tries + 1 }));
          await complete();
          await this.#dispatch([[task.id, host]]);
        }),
      release: () => settle(() => job.moveToWait(token).catch(ignore)),
    };
  }

  /** Counted twice, so that the loss of either key shows. */
  async size(): Promise<number> {
    const [marked, held] = await Promise.all([
      this.#redis.get(this.#key('exists')),
      this.#redis.hlen(this.#key('tasks')),
    ]);
    return Math.max(Number(marked) - 1, held);
  }

  left(): Promise<number> {
    return this.#redis.scard(this.#key('waiting'));
  }

  async count(name: string, by: number | 'reset'): Promise<number> {
    if (by !== 'reset')
      return by === 0
        ? Number(await this.#redis.hget(this.#key('counts'), name))
        : this.#redis.hincrby(this.#key('counts'), name, by);
    await this.#redis.hdel(this.#key('counts'), name);
    return 0;
  }

  async notes(group: string): Promise<Map<string, string>> {
    return new Map(Object.entries(await this.#redis.hgetall(this.#key(`notes:${group}`))));
  }

  async note(group: string, name: string, value: string | undefined): Promise<void> {
    await (value === undefined
      ? this.#redis.hdel(this.#key(`notes:${group}`), name)
      : this.#redis.hset(this.#key(`notes:${group}`), name, value));
  }

  async outcomeOf(id: string): Promise<Outcome | undefined> {
    return JSON.parse((await this.#redis.hget(this.#key('outcomes'), id)) ?? 'null') ?? undefined;
  }

  async *outcomes(): AsyncGenerator<[string, Outcome][]> {
    for await (const flat of this.#redis.hscanStream(this.#key('outcomes'), { count: 1000 }) as AsyncIterable<string[]>)
      yield flat.flatMap((url, index): [string, Outcome][] =>
        index % 2 ? [] : [[url, JSON.parse(flat[index + 1] as string)]],
      );
  }

  async reopenFailed(): Promise<void> {
    for await (const outcomes of this.outcomes()) {
      const ids = outcomes.filter(([, { kind }]) => kind === 'failed').map(([id]) => id);
      if (ids.length === 0) continue;
      const tasks = (await this.#tasksOf(ids)).flatMap((text) => (text ? { ...JSON.parse(text), tries: 0 } : []));
      const told = await this.#advance(tasks, undefined, 'always');
      await this.#redis.hdel(this.#key('outcomes'), ...ids);
      await this.#dispatch(told);
    }
  }

  /** Tells BullMQ again of the tasks that wait, since a worker may have died between noting a task and queueing it. */
  async reconcile(): Promise<void> {
    for await (const ids of this.#redis.sscanStream(this.#key('waiting'), { count: 1000 }) as AsyncIterable<string[]>) {
      const tasks = (await this.#tasksOf(ids)).flatMap((text): Task[] => (text ? [JSON.parse(text)] : []));
      await this.#dispatch(tasks.map((task) => [task.id, hostOf(task)]));
    }
  }

  async close(): Promise<void> {
    const queues = await Promise.all([...this.#queues.values()].map((queue) => queue.catch(ignore)));
    await Promise.all([
      ...[...this.#workers.values()].map(({ worker }) => worker.close(true)),
      ...queues.map((queue) => queue?.close()),
    ]);
  }

  /** Removes all of the run from Redis. */
  async remove(): Promise<void> {
    await this.#redis.del(this.#key('exists'));
    for await (const keys of this.#keys()) if (keys.length > 0) await this.#redis.unlink(...keys);
  }

  /** Has Redis remove it, unless it is opened again in time. */
  async expireIn(milliseconds: number): Promise<void> {
    for await (const keys of this.#keys()) await Promise.all(keys.map((key) => this.#redis.pexpire(key, milliseconds)));
  }

  #keys(): AsyncIterable<string[]> {
    return this.#redis.scanStream({ match: this.#key('*'), count: 1000 });
  }

  async #tasksOf(ids: string[]): Promise<(string | null)[]> {
    const tasks: (string | null)[][] = [];
    for (let from = 0; from < ids.length; from += IDS_AT_ONCE)
      tasks.push(await this.#redis.hmget(this.#key('tasks'), ...ids.slice(from, from + IDS_AT_ONCE)));
    return tasks.flat();
  }

  #key(name: string): string {
    return `dowser:${this.#id}:${name}`;
  }

  #advance(
    tasks: Task[],
    finished?: [Task, Outcome],
    reopens = this.#settings.reopensShallower ? 'shallower' : 'never',
  ): Promise<Waiting[]> {
    const keys = ['tasks', 'waiting', 'outcomes', 'hosts', 'exists'].map((name) => this.#key(name));
    const done = finished
      ? [JSON.stringify(finished[0]), hostOf(finished[0]), JSON.stringify(finished[1])]
      : ['', '', ''];
    return this.#redis.eval(
      ADVANCE,
      keys.length,
      ...keys,
      reopens,
      ...done,
      ...tasks.flatMap((task) => [JSON.stringify(task), hostOf(task)]),
    ) as Promise<Waiting[]>;
  }

  async #dispatch(waiting: Waiting[]): Promise<void> {
    for (const [host, some] of groupBy(waiting, ([, one]) => one)) {
      const jobs = some.map(([id]) => ({
        name: 'task',
        data: { id },
        opts: { jobId: `task-${hash('sha1', id)}`, removeOnComplete: true, removeOnFail: true },
      }));
      await (await this.#queueFor(host)).addBulk(jobs);
    }
  }

  /** BullMQ allows no colon in a name. */
  #nameFor(host: string): [string, { connection: Redis; prefix: string }] {
    return [`host-${host.replaceAll(':', '_')}`, { connection: this.#redis, prefix: this.#key('queues') }];
  }

  #queueFor(host: string): Promise<Queue> {
    const open = async (): Promise<Queue> => {
      const [name, options] = this.#nameFor(host);
      const queue = new Queue(name, { ...options, streams: { events: { maxLen: 10 } } }).on('error', ignore);
      await queue.setGlobalConcurrency(this.#settings.concurrency);
      return queue;
    };
    const queue = this.#queues.get(host) ?? open();
    this.#queues.set(host, queue);
    return queue;
  }

  async #workerFor(host: string): Promise<{ worker: Worker; claims: number }> {
    const known = this.#workers.get(host);
    if (known) return known;
    // Each of BullMQ's workers has a connection of its own.
    const idle =
      this.#workers.size >= MOST_OPEN_HOSTS ? [...this.#workers].find(([, { claims }]) => claims === 0) : undefined;
    if (idle && this.#workers.delete(idle[0])) void idle[1].worker.close(true);
    const [name, options] = this.#nameFor(host);
    const worker = new Worker(name, null, {
      ...options,
      autorun: false,
      lockDuration: LOCK,
      stalledInterval: LOCK / 3,
      maxStalledCount: 1000,
    }).on('error', ignore);
    const held = { worker, claims: 0 };
    this.#workers.set(host, held);
    await worker.startStalledCheckTimer();
    return held;
  }
}
