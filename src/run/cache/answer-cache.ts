// Gives a run the answers that earlier ones kept. Its own are kept when it ends, as only then are all its secrets known.

import { existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { DowserError, UsageError } from '../../model/errors.ts';
import { type Doubt, doubt } from '../../model/evidence.ts';
import { type JsonObject, stringifyJson } from '../../model/json.ts';
import { MIB } from '../../model/limits.ts';
import type { HttpRequest, HttpResponse } from '../../model/observation.ts';
import { parametersOf, piecesOf, Secrets } from '../../model/secrets.ts';
import { suspectsInPath } from '../../model/words/secret-names.ts';
import { FileDestination } from '../../output/destination.ts';
import { jsonLine } from '../../output/formats.ts';
import { Spool } from '../../output/spool.ts';
import type { Answers, Sender } from '../../politeness/answers.ts';
import { CacheFolder, echoMark, hasPlaceholder, responseOf, type StoredAnswer } from './cache-files.ts';
import type { CacheSettings } from './cache-settings.ts';
import type { Asking } from './choose-answer.ts';
import { answerAt, fittingAnswers, isFailure } from './choose-answer.ts';
import { credentialMarks, type Description, RequestKeys } from './request-keys.ts';
import type { Recorded } from './save-answers.ts';

/** A run is recorded for `--debug-dir` only this far. */
const LARGEST_EVIDENCE = 256 * MIB;
/** The browser tells of an answer's cookies a moment after the answer, so the last ones wait in memory. */
const MOST_PENDING = 30;

export class AnswerCache implements Answers {
  /** A session that the cache gives cannot go on at the site. So it gives one only to a run that it has whole. */
  readonly isOffline: boolean;
  /** How many answers were taken from the cache, and when the oldest was recorded. */
  used: { answers: number; recordedAt: string | null } | undefined;
  readonly #settings: CacheSettings;
  readonly #folder: CacheFolder | undefined;
  readonly #who: string;
  readonly #secrets: Secrets;
  /** The values of the address, of which the recorded run may have found one to be a key only later. */
  readonly #suspects = new Secrets();
  readonly #keys: RequestKeys;
  readonly #descriptions = new WeakMap<HttpRequest, Description>();
  readonly #recorded = new Spool();
  readonly #records = new Spool();
  readonly #data = new Set<string>();
  /** The files that answers have been taken from. */
  readonly #given = new Set<string>();
  /** How often each request has been answered. */
  readonly #turns = new Map<string, number>();
  readonly #pending: (() => Recorded)[] = [];
  #writing: Promise<void> = Promise.resolve();
  #size = 0;
  #doubt: Doubt | undefined;

  constructor(settings: CacheSettings, secrets: Secrets) {
    if (settings.isOffline && !existsSync(settings.folder ?? ''))
      throw new UsageError(`There is no cache in ${settings.folder}; run once without --offline, which makes it.`);
    this.#settings = settings;
    this.#folder = settings.folder === undefined ? undefined : new CacheFolder(settings.folder);
    const job = this.#folder?.jobOf(settings.flow);
    this.#who = settings.who ?? job?.who ?? '';
    const recorded = job?.sessions[`${this.#who} ${settings.reach}`];
    this.isOffline = settings.isOffline || recorded === 'all' || (recorded ?? 0) >= (settings.limit ?? Infinity);
    this.#secrets = secrets;
    for (const value of suspectsInPath(settings.url)) this.#suspects.addGiven(value, 'key');
    for (const [name, value] of parametersOf(settings.url)) this.#suspects.addGiven(value, name);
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
    const answer = this.#find(request, description, sender);
    if (!answer) return undefined;
    const recordedAt = [this.used?.recordedAt, this.#folder?.recordedAt(request.url)].filter(Boolean).sort()[0] ?? null;
    if (sender !== 'rules') this.used = { answers: (this.used?.answers ?? 0) + 1, recordedAt };
    if (answer.failure !== undefined) throw new DowserError(answer.failure, { kind: 'outage' });
    const response = responseOf(request.url, answer, (text) =>
      description.nonces.reduce(
        (all, nonce, index) => all.replaceAll(echoMark(index), () => nonce),
        this.#suspects.unsealed(this.#secrets.unsealed(text)),
      ),
    );
    this.#keys.noteAnswer(response);
    return response;
  }

  miss({ method, url }: HttpRequest, isNeeded: boolean): void {
    if (!this.isOffline) return;
    const remedy = this.#settings.isOffline
      ? 'run once without --offline, which adds it'
      : 'run again, which starts a new session';
    const message = `The cache has no answer to ${method} ${this.#secrets.mask(url)}; ${remedy}.`;
    const error = new DowserError(message, { kind: 'uncached' });
    // A guess that fails for want of an answer would pass for one that the site turned down.
    if (isNeeded) this.#doubt ??= doubt('fault', message, error);
    throw error;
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
    const lines = this.#folder
      ? written.map((record) => this.#secrets.sealed(jsonLine(record)).replaceAll('\x1a', '\\u001a'))
      : [];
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
    const { isOffline, flow, hasSteps, reach, limit } = this.#settings;
    if (path === undefined || isOffline) return;
    const folder = new CacheFolder(path);
    const { saveAnswers } = await import('./save-answers.ts');
    const saving = { who: this.#who, flow, hasSteps, secrets: this.#secrets, data: this.#data, given: this.#given };
    const hasSession = await saveAnswers(this.#recorded, folder, saving);
    if (this.isOffline && isComplete) return;
    // The new session's answers have taken the place of those that an earlier run of this job had.
    const sessions = hasSession && isComplete && reach ? { [`${this.#who} ${reach}`]: limit ?? ('all' as const) } : {};
    await folder.keepJob(flow, { who: this.#who, sessions });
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

  #find(request: HttpRequest, { parts, literal, nonces }: Description, sender: Sender): StoredAnswer | undefined {
    const folder = this.#folder as CacheFolder;
    const { flow, hasSteps, isLearning } = this.#settings;
    const asking: Asking = {
      ...credentialMarks(request, nonces, (text) => this.#secrets.sealed(text)),
      method: request.method,
      hasNonce: nonces.length > 0,
      isProbe: sender === 'client' && isLearning,
    };
    const scopes = hasSteps || asking.values ? [flow] : ['', flow];
    const files = scopes.flatMap((scope) =>
      [parts, literal].map((key) => folder.fileOf(request.url, [this.#who, scope, ...key])),
    );
    for (const file of new Set(files)) {
      const entry = folder.entryIn(file);
      // A failure is replayed only where the site cannot be asked again.
      const usable = this.isOffline
        ? entry?.answers
        : !entry?.session && entry?.answers.filter((one) => !isFailure(one));
      const [kind, fitting] = fittingAnswers(usable || [], asking);
      const turn = this.#turns.get(`${file} ${kind}`) ?? 0;
      const answer = answerAt(turn, fitting, asking);
      if (!answer) continue;
      this.#turns.set(`${file} ${kind}`, turn + 1);
      this.#given.add(file);
      return answer;
    }
    return undefined;
  }
}
