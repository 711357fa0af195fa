// The samples of a session's drafts. Each is taken once, so an edit of the table or a step back sends no request.

import { type MapPage, mapOfVisit } from '../discover/discover.ts';
import { DowserError } from '../model/errors.ts';
import type { RunOptions } from '../run/options/options.ts';
import { doubtOfError } from '../run/remedies.ts';
import type { OpenDoubt } from './doubt-buttons.ts';
import { withButtons } from './doubt-buttons.ts';
import type { Draft } from './draft.ts';
import { firstSampleOf, keyOf } from './draft-runs.ts';
import type { Sample } from './sample.ts';

export type SessionOptions = RunOptions & { signal: AbortSignal };

/** Each holds its page and its traffic. */
const MOST_KEPT = 12;

/** A sample, or the taking of one. */
export class Reading {
  /** What it is doing. Undefined once it has ended. */
  note: string | undefined = 'Reading the page';
  sample: Sample | undefined;
  fault: OpenDoubt | undefined;
  readonly done: Promise<void>;
  readonly stopping = new AbortController();
  #map: Promise<MapPage> | undefined;

  constructor(draft: Draft, access: SessionOptions, onChange: () => void) {
    const debug = (message: string): unknown => access.log?.debug(message);
    const info = (note: string): void => {
      this.note &&= note;
      debug(note);
      onChange();
    };
    const signal = AbortSignal.any([access.signal, this.stopping.signal]);
    const take = async (): Promise<void> => {
      try {
        this.sample = await firstSampleOf(draft, { ...access, signal, log: { debug, info, warn: info } });
        this.fault = this.sample.fault && withButtons(doubtOfError(this.sample.fault));
      } catch (error) {
        this.fault = withButtons(doubtOfError(error));
      }
      this.note = undefined;
      onChange();
    };
    this.done = take();
  }

  /** The API map of the sample's visit. */
  async map({ url, steps, rows }: Draft, access: SessionOptions): Promise<MapPage> {
    await this.done;
    const { opened, plan, run } = this.sample ?? {};
    if (!opened || !run)
      throw new DowserError(this.fault?.reason ?? 'That address shows no page, so it has no calls to map.');
    const { table, secrets } = run.engine;
    const page = table.job.site?.urls[0] ?? url;
    this.#map ??= mapOfVisit({ ...opened, plan }, page, { ...access, steps, want: rows.want }, secrets);
    return this.#map;
  }
}

export class Readings {
  readonly #known = new Map<string, Reading>();

  of(draft: Draft | undefined): Reading | undefined {
    return draft && this.#known.get(keyOf(draft));
  }

  /** Starts a draft's sample, unless it has one. */
  start(draft: Draft, access: SessionOptions, onChange: () => void): Reading {
    const reading = this.of(draft) ?? new Reading(draft, access, onChange);
    this.#known.set(keyOf(draft), reading);
    if (this.#known.size > MOST_KEPT) this.#known.delete(this.#known.keys().next().value as string);
    return reading;
  }

  /** Stops and forgets the readings that pass a test. */
  async drop(isDropped: (reading: Reading) => boolean): Promise<void> {
    const dropped = [...this.#known].filter(([, reading]) => isDropped(reading));
    for (const [key, { stopping }] of dropped) {
      stopping.abort();
      this.#known.delete(key);
    }
    await Promise.all(dropped.map(([, { done }]) => done));
  }
}
