// Gives a run the answers that earlier ones kept. Its own are kept when it ends, as only then are all its secrets known.

import { existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { DowserError, UsageError } from '../../model/errors.ts';
import { type Doubt, doubt } from '../../model/evidence.ts';
import { type JsonObject, stringifyJson } from '../../model/json.ts';
import { MIB } from '../../model/limits.ts';
import type { HttpRequest, HttpResponse } from '../../model/observation.ts';
import { piecesOf, type Secrets } from '../../model/secrets.ts';
import { FileDestination } from '../../output/destination.ts';
import { jsonLine } from '../../output/formats.ts';
import { Spool } from '../../output/spool.ts';
import type { Answers, Sender } from '../../politeness/answers.ts';
import { isTransientStatus } from '../../politeness/status.ts';
import { CacheFolder, echoMark, hashOfNonces, hasPlaceholder, responseOf, type StoredAnswer } from './cache-files.ts';
import { credentialNames, type Description, RequestKeys } from './request-keys.ts';
import type { Recorded } from './save-answers.ts';

export interface CacheSettings {
  /** Undefined if answers are only recorded, for `--debug-dir`. */
  folder: string | undefined;
  isOffline: boolean;
  isLearning: boolean;
  /** All that the user has said, with the recipe. */
  typed: string;
  /** Who asks: the names of the user's headers, and whether there is a sign-in. */
  asker: string;
  /** The page, the steps and the inputs, which a site may hold in its session. */
  flow: string;
}

/** A run is recorded for `--debug-dir` only this far. */
const LARGEST_EVIDENCE = 256 * MIB;
/** The browser tells of an answer's cookies a moment after the answer, so the last ones wait in memory. */
const MOST_PENDING = 30;
/** So many different answers to one request may be a page with a changing advertisement. More are the pages of a list. */
const MOST_VARIANTS = 3;

const isFailure = ({ status = 0, failure }: StoredAnswer): boolean =>
  failure !== undefined || isTransientStatus(status) || status === 401 || status === 403;

/** Answers are given in the order that they came. Past the last, a request with a nonce may be for something else. */
function answerAt(turn: number, all: StoredAnswer[], method: string, nonces?: string): StoredAnswer | undefined {
  const exact = nonces && all.findLast((answer) => answer.nonces === nonces);
  const isSteady = !nonces && (all.length === 1 || (all.length <= MOST_VARIANTS && method === 'GET'));
  const inOrder = all.flatMap((answer) => Array<StoredAnswer>(answer.times ?? 1).fill(answer));
  return exact || inOrder[turn] || (isSteady || all.slice(-1).some(isFailure) ? all.at(-1) : undefined);
}

export class AnswerCache implements Answers {
  readonly isOffline: boolean;
  /** How many answers were taken from the cache, and when the oldest was recorded. */
  used: { answers: number; recordedAt: string | null } | undefined;
  readonly #settings: CacheSettings;
  readonly #folder: CacheFolder | undefined;
  readonly #secrets: Secrets;
  readonly #keys: RequestKeys;
  readonly #descriptions = new WeakMap<HttpRequest, Description>();
  readonly #recorded = new Spool();
  readonly #records = new Spool();
  readonly #data = new Set<string>();
  /** The files that answers have been taken from. */
  readonly #given = new Set<string>();
  /** How often each request has been answered. */
  readonly #turns = new Map<string, number>();
  readonly #withPlaceholders = new Set<string>();
  readonly #pending: (() => Recorded)[] = [];
  #writing: Promise<void> = Promise.resolve();
  #size = 0;
  #hasGoneLive = false;
  #hasSentPlaceholder = false;
  #doubt: Doubt | undefined;

  constructor(settings: CacheSettings, secrets: Secrets) {
    if (settings.isOffline && !existsSync(settings.folder ?? ''))
      throw new UsageError(`There is no cache in ${settings.folder}; run once without --offline, which makes it.`);
    this.isOffline = settings.isOffline;
    this.#settings = settings;
    this.#folder = settings.folder === undefined ? undefined : new CacheFolder(settings.folder);
    this.#secrets = secrets;
    this.#keys = new RequestKeys(settings.typed, secrets);
  }

  get isRead(): boolean {
    return this.#folder !== undefined;
  }

  /** Why records that look whole may not be. `isLimited`: what was asked for beyond the limit does not count. */
  doubtIf(isLimited: boolean): Doubt | undefined {
    return isLimited && this.#doubt?.kind === 'fault' ? undefined : this.#doubt;
  }

  answerTo(request: HttpRequest, sender: Sender): HttpResponse | undefined {
    const description = this.#folder && this.#keys.describe(request);
    if (!description) return undefined;
    this.#descriptions.set(request, description);
    const answer = this.#find(request, description, sender === 'client' && this.#settings.isLearning);
    if (!answer) return undefined;
    const recordedAt = [this.used?.recordedAt, this.#folder?.recordedAt(request.url)].filter(Boolean).sort()[0] ?? null;
    if (sender !== 'rules') this.used = { answers: (this.used?.answers ?? 0) + 1, recordedAt };
    if (answer.failure !== undefined) throw new DowserError(answer.failure, { kind: 'outage' });
    const response = responseOf(request.url, answer, (text) =>
      description.nonces.reduce(
        (all, nonce, index) => all.replaceAll(echoMark(index), () => nonce),
        this.#secrets.unsealed(text),
      ),
    );
    this.#keys.noteAnswer(response);
    return response;
  }

  miss(request: HttpRequest, isNeeded: boolean): void {
    if (this.isOffline) {
      const { method, url } = request;
      const message = `The cache has no answer to ${method} ${this.#secrets.mask(url)}; run once without --offline, which adds it.`;
      const error = new DowserError(message, { kind: 'uncached' });
      // A guess that fails for want of an answer would pass for one that the site turned down.
      if (isNeeded) this.#doubt ??= doubt('fault', message, error);
      throw error;
    }
    const sendsPlaceholder = hasPlaceholder(JSON.stringify(request));
    this.#hasSentPlaceholder ||= sendsPlaceholder;
    this.#hasGoneLive ||= isNeeded || sendsPlaceholder;
  }

  keep(request: HttpRequest, outcome: HttpResponse | string): void {
    if (!this.#folder && this.#size > LARGEST_EVIDENCE) return;
    const description = this.#descriptions.get(request) ?? this.#keys.describe(request);
    const isAnswer = typeof outcome !== 'string';
    if (isAnswer) this.#keys.noteAnswer(outcome);
    this.#pending.push(() => ({
      request,
      parts: description.parts,
      nonces: description.nonces,
      ...(isAnswer ? { response: { ...outcome, body: outcome.body.toString('base64') } } : { failure: outcome }),
    }));
    this.#spool(MOST_PENDING);
  }

  /** `whole` has each record with all its fields, and `written` as it is written. */
  async noteRecords(whole: JsonObject[], written: JsonObject[]): Promise<void> {
    if (!this.#folder && this.#size > LARGEST_EVIDENCE) return;
    for (const piece of piecesOf(stringifyJson([whole, written]))) this.#data.add(piece);
    const lines = this.#folder ? written.map(jsonLine) : [];
    if (lines.some(hasPlaceholder))
      this.#doubt = doubt(
        'fields',
        `a value was taken for a credential when it was cached; delete ${this.#folder?.path}, and run again`,
      );
    await this.#records.add(lines);
  }

  /** Writes the run's own answers into the cache, or into another folder. */
  async save(isComplete: boolean, path = this.#folder?.path): Promise<void> {
    this.#spool(0);
    await this.#writing;
    if (path === undefined || this.isOffline) return;
    const folder = new CacheFolder(path);
    // The site may have turned a placeholder down, and the next run must get a credential of its own.
    if (this.#hasSentPlaceholder && !isComplete) for (const file of this.#withPlaceholders) folder.drop(file);
    const { saveAnswers } = await import('./save-answers.ts');
    const { asker, flow } = this.#settings;
    await saveAnswers(this.#recorded, folder, {
      asker,
      flow,
      secrets: this.#secrets,
      data: this.#data,
      given: this.#given,
    });
  }

  /** Keeps the run's records, for `dowser check` to compare with. */
  async saveRecords(name: string, limit: number | undefined): Promise<void> {
    const path = this.#folder?.recordsOf(name);
    if (path === undefined) return;
    mkdirSync(dirname(path), { recursive: true });
    let text = `${JSON.stringify({ limit })}\n`;
    for await (const lines of this.#records.batches()) text += lines.map((line) => `${line}\n`).join('');
    await FileDestination.replace(path, text);
  }

  async close(): Promise<void> {
    await this.#writing.catch(() => undefined);
    await Promise.all([this.#recorded.close(), this.#records.close()]);
  }

  #spool(left: number): void {
    const lines = this.#pending.splice(0, this.#pending.length - left).map((recorded) => JSON.stringify(recorded()));
    this.#size += lines.reduce((sum, { length }) => sum + length, 0);
    this.#writing = this.#writing.then(() => this.#recorded.add(lines));
    this.#writing.catch(() => undefined);
  }

  /** A recipe sends fewer cookies than the browser did. Only a probe must be told what it would get without one. */
  #find(request: HttpRequest, { parts, literal, nonces }: Description, isProbe: boolean): StoredAnswer | undefined {
    const folder = this.#folder as CacheFolder;
    const { asker, flow } = this.#settings;
    const keys = [flow, ''].flatMap((own) => [parts, literal].map((key) => [asker, own, ...key]));
    const entries = [...new Set(keys.map((key) => folder.fileOf(request.url, key)))].flatMap((file) => {
      const entry = folder.entryIn(file);
      return entry && !(entry.session && this.#hasGoneLive) ? { file, ...entry } : [];
    });
    const names = credentialNames(request);
    const isSame = ({ sentWith }: StoredAnswer): boolean => sentWith === names;
    const most = Math.max(...entries.flatMap(({ answers }) => answers.map(({ sentWith = '' }) => sentWith.length)));
    const hadMost = ({ sentWith = '' }: StoredAnswer): boolean => sentWith.length === most;
    const fits = isProbe || entries.some(({ answers }) => answers.some(isSame)) ? isSame : hadMost;
    for (const { file, answers, session } of entries) {
      const turn = this.#turns.get(`${file} ${names}`) ?? 0;
      // A failure is replayed only where the site cannot be asked again.
      const fitting = answers.filter((answer) => fits(answer) && (this.isOffline || !isFailure(answer)));
      const answer = answerAt(turn, fitting, request.method, hashOfNonces(nonces));
      if (!answer) continue;
      this.#turns.set(`${file} ${names}`, turn + 1);
      this.#given.add(file);
      if (session) this.#withPlaceholders.add(file);
      return answer;
    }
    return undefined;
  }
}
