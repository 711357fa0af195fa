import type { Log } from '../../model/log.ts';
import { getRequest } from '../../model/observation.ts';
import { Secrets } from '../../model/secrets.ts';
import { Cookies, type StoredCookie } from '../../politeness/cookies.ts';
import { Gate } from '../../politeness/gate.ts';
import { send } from '../../politeness/http-client.ts';
import { MemoryPaceStore } from '../../politeness/pace.ts';
import { checkUrl } from '../options/option-values.ts';
import type { OptionsOf } from '../options/options.ts';
import { checkOptions } from '../options/options.ts';
import { readStorageState } from '../sign-in.ts';
import { checkParseOptions, Document } from './document.ts';

export type FetchOptions = OptionsOf<'fetchDocument'>;

const SILENCE: Log = { debug: () => undefined, info: () => undefined, warn: () => undefined };

/** Fetches many URLs at one pace. Each origin has a gate of its own, since each is a start for the address guard. */
export class Downloader {
  readonly #gates = new Map<string, Gate>();
  readonly #cookies = new Cookies();
  readonly #options: FetchOptions;
  readonly #signedIn: StoredCookie[];

  constructor(options: FetchOptions) {
    this.#options = { ...options, paceStore: options.paceStore ?? new MemoryPaceStore() };
    this.#signedIn = options.storageState === undefined ? [] : readStorageState(options.storageState, new Secrets());
  }

  get requests(): number {
    return [...this.#gates.values()].reduce((sum, { requests }) => sum + requests, 0);
  }

  async fetch(url: string): Promise<Document> {
    const { log = SILENCE, signal = new AbortController().signal, followRedirects } = this.#options;
    const address = new URL(url);
    const gate = this.#gates.get(address.origin) ?? new Gate([address], this.#options, log, signal);
    if (this.#gates.size === 0) this.#cookies.restore(this.#signedIn, address.port);
    this.#gates.set(address.origin, gate);
    return new Document(await send(gate, getRequest(url), { cookies: this.#cookies, followRedirects }), this.#options);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#gates.values()].map((gate) => gate.close()));
  }
}

export async function fetchDocument(url: string, options: FetchOptions = {}): Promise<Document> {
  checkParseOptions(options);
  const address = checkUrl(url);
  const downloader = new Downloader(checkOptions(options));
  return downloader.fetch(address).finally(() => downloader.close());
}
