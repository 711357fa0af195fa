// Turns what a run has recorded into a cache's files, with no credential in them.

import { basename } from 'node:path';
import { type HttpRequest, type HttpResponse, nameOf } from '../../model/observation.ts';
import type { Secrets } from '../../model/secrets.ts';
import type { Spool } from '../../output/spool.ts';
import {
  type CacheFolder,
  echoMark,
  hashOfNonces,
  hasPlaceholder,
  type StoredAnswer,
  storedAnswer,
} from './cache-files.ts';
import { Placeholders } from './placeholders.ts';
import { credentialNames } from './request-keys.ts';

/** An exchange as it waits on disk. `parts` are its request's key, and its body is in base64. */
export interface Recorded {
  request: HttpRequest;
  parts: string[];
  nonces: string[];
  response?: Omit<HttpResponse, 'body'> & { body: string };
  failure?: string;
}

interface Saving {
  asker: string;
  flow: string;
  secrets: Secrets;
  data: Set<string>;
  /** The files that the run has taken answers from. Those answers stay. */
  given: Set<string>;
}

/** `first` is the hash of the first request's nonces. Hashes are kept only to tell several answers apart. */
function withAnswer(earlier: StoredAnswer[], answer: StoredAnswer, first: string | undefined): StoredAnswer[] {
  const bare = ({ times: _, nonces: __, ...rest }: StoredAnswer): string => JSON.stringify(rest);
  const last = earlier.at(-1);
  if (!last) return [{ ...answer, nonces: undefined }];
  if (bare(last) === bare(answer)) return earlier.with(-1, { ...last, times: (last.times ?? 1) + 1 });
  return [...earlier.map((one) => ({ ...one, nonces: one.nonces ?? first })), answer];
}

async function* exchangesIn(spool: Spool): AsyncGenerator<Omit<Recorded, 'response'> & { response?: HttpResponse }> {
  for await (const lines of spool.batches())
    for (const line of lines) {
      const { response, ...rest }: Recorded = JSON.parse(line);
      yield { ...rest, response: response && { ...response, body: Buffer.from(response.body, 'base64') } };
    }
}

export async function saveAnswers(
  spool: Spool,
  folder: CacheFolder,
  { asker, flow, secrets, data, given }: Saving,
): Promise<void> {
  const placeholders = new Placeholders(secrets, data);
  const at = new Date().toISOString();
  for await (const { request, response } of exchangesIn(spool)) if (response) placeholders.find(request, response);
  /** The files that this run has written, each with the hash of its first request's nonces. */
  const firsts = new Map<string, string | undefined>();
  for await (const { request, parts, nonces, response, failure = '' } of exchangesIn(spool)) {
    const key = parts.map((part) => placeholders.inRequest(part));
    // A session may hold a search, and what looks like a nonce may be one in cipher.
    const isInSession = hasPlaceholder(placeholders.inRequest(request.headers.cookie ?? '', true));
    const file = folder.fileOf(request.url, [asker, isInSession || nonces.length > 0 ? flow : '', ...key]);
    const edit = (text: string, name: string): string =>
      placeholders.inAnswer(
        nonces.reduce((all, nonce, index) => all.replaceAll(nonce, echoMark(index)), text),
        `${basename(folder.fileOf(request.url, key))} ${name}`,
        name === 'set-cookie',
      );
    const answer = response ? storedAnswer(response, edit) : { failure: secrets.mask(failure) };
    const hash = hashOfNonces(nonces);
    const earlier = firsts.has(file) || given.has(file) ? folder.entryIn(file)?.answers : undefined;
    if (!firsts.has(file)) firsts.set(file, earlier ? undefined : hash);
    const answers = withAnswer(
      earlier ?? [],
      { sentWith: credentialNames(request), ...answer, nonces: hash },
      firsts.get(file),
    );
    const session = isInSession || hasPlaceholder(JSON.stringify(answers)) || undefined;
    const name = secrets.mask(placeholders.inRequest(nameOf(request)));
    await folder.keep(file, request.url, { request: name, session, answers }, at);
  }
}
