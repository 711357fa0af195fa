// Turns what a run has recorded into a cache's files, with no credential in them.

import { basename } from 'node:path';
import { type HttpRequest, type HttpResponse, nameOf } from '../../model/observation.ts';
import type { Secrets } from '../../model/secrets.ts';
import type { Spool } from '../../output/spool.ts';
import { type CacheFolder, echoMark, hasPlaceholder, type StoredAnswer, storedAnswer } from './cache-files.ts';
import { Placeholders } from './placeholders.ts';
import { credentialMarks } from './request-keys.ts';

/** An exchange as it waits on disk. `parts` are its request's key, and its body is in base64. */
export interface Recorded {
  request: HttpRequest;
  parts: string[];
  nonces: string[];
  response?: Omit<HttpResponse, 'body'> & { body: string };
  failure?: string;
}

interface Saving {
  who: string;
  flow: string;
  hasSteps: boolean;
  secrets: Secrets;
  data: Set<string>;
  /** The files that the run has taken answers from. Those answers stay. */
  given: Set<string>;
}

/** `first` has the values of the first request. A lone answer is kept without, since a nonce would change its file. */
function withAnswer(earlier: StoredAnswer[], answer: StoredAnswer, first: string | undefined): StoredAnswer[] {
  const bare = ({ times: _, values: __, ...rest }: StoredAnswer): string => JSON.stringify(rest);
  const last = earlier.at(-1);
  if (!last) return [{ ...answer, values: undefined }];
  if (bare(last) === bare(answer)) return earlier.with(-1, { ...last, times: (last.times ?? 1) + 1 });
  return [...earlier.map((one) => ({ ...one, values: earlier.length === 1 ? first : one.values })), answer];
}

async function* exchangesIn(spool: Spool): AsyncGenerator<Omit<Recorded, 'response'> & { response?: HttpResponse }> {
  for await (const lines of spool.batches())
    for (const line of lines) {
      const { response, ...rest }: Recorded = JSON.parse(line);
      yield { ...rest, response: response && { ...response, body: Buffer.from(response.body, 'base64') } };
    }
}

/** Gives true if the run had a session with a site. */
export async function saveAnswers(spool: Spool, folder: CacheFolder, saving: Saving): Promise<boolean> {
  const { who, flow, hasSteps, secrets, data, given } = saving;
  const placeholders = new Placeholders(secrets, data);
  const at = new Date().toISOString();
  let hasSession = false;
  for await (const { request, response } of exchangesIn(spool)) if (response) placeholders.find(request, response);
  /** The files that this run has written, each with the values of its first request. */
  const firsts = new Map<string, string | undefined>();
  for await (const { request, parts, nonces, response, failure = '' } of exchangesIn(spool)) {
    const key = parts.map((part) => placeholders.inRequest(part));
    const marks = credentialMarks(request, nonces, (text, isCookie) =>
      placeholders.inRequest(secrets.sealed(text), isCookie),
    );
    // A session may hold a search, and what looks like a nonce may be one in cipher.
    const file = folder.fileOf(request.url, [who, hasSteps || marks.values ? flow : '', ...key]);
    const edit = (text: string, name: string): string =>
      placeholders.inAnswer(
        nonces.reduce((all, nonce, index) => all.replaceAll(nonce, echoMark(index)), text),
        `${basename(folder.fileOf(request.url, key))} ${name}`,
        name === 'set-cookie',
      );
    const answer: StoredAnswer = response ? storedAnswer(response, edit) : { failure: secrets.mask(failure) };
    const earlier = firsts.has(file) || given.has(file) ? folder.entryIn(file) : undefined;
    if (!earlier) firsts.set(file, marks.values);
    const answers = withAnswer(earlier?.answers ?? [], { ...marks, ...answer }, firsts.get(file));
    const hasCookies = 'cookie' in request.headers || 'set-cookie' in (answer.headers ?? {});
    const hasToken = hasPlaceholder(JSON.stringify([answer, placeholders.inRequest(JSON.stringify(request))]));
    const session = earlier?.session || hasCookies || hasToken || undefined;
    const name = secrets.mask(placeholders.inRequest(nameOf(request)));
    hasSession ||= session === true;
    await folder.keep(file, request.url, { request: name, session, answers }, at);
  }
  return hasSession;
}
