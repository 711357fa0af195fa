// The stages that a table's records pass once they are shaped. These are the small ones.

import type { Ending } from '../../model/evidence.ts';
import type { Child } from '../../recipe/schema.ts';
import type { Entry } from '../children/nesting.ts';
import { nested, unnested } from '../children/nesting.ts';
import type { Transform } from '../options/option-table.ts';
import type { Facts } from '../report.ts';
import { transformed } from './own-records.ts';

export type Batches = AsyncIterable<Entry[]> | Entry[][];

export interface Stage {
  /** Takes the records of one page. It may change them, drop them, or hold them back. */
  pass(batches: Batches): Batches;
  /** The records that it still holds when no more will come. */
  finish?(): Batches;
  /** Its own evidence or doubt, once the rows have ended well. */
  endings?(): Ending[] | Promise<Ending[]>;
  /** It has records that it has not passed on. */
  readonly isHolding?: boolean;
  /** What it has found out for the report, however the rows end. */
  readonly facts?: Facts;
  close?(): Promise<void>;
}

/** Lets so many records through, and then asks the stages before it for no more. */
export class Limit implements Stage {
  room: number;

  constructor(most = Infinity) {
    this.room = most;
  }

  async *pass(batches: Batches): AsyncGenerator<Entry[]> {
    for await (const batch of this.room > 0 ? batches : []) {
      const taken = batch.slice(0, this.room);
      this.room -= taken.length;
      yield taken;
      if (this.room === 0) return;
    }
  }
}

/** A stage that only looks at the records. */
export function observing(observe: (batch: Entry[]) => Promise<void>): Stage {
  return {
    async *pass(batches) {
      for await (const batch of batches) {
        await observe(batch);
        yield batch;
      }
    },
  };
}

/** The user's own function, which is called for no more records than are wanted. */
export function transforming(transform: Transform, children: Child[]): Stage {
  return {
    async *pass(batches) {
      for await (const batch of batches)
        for (const one of batch)
          yield (await transformed(nested(one, children), transform)).map((record) => unnested(record, one, children));
    },
  };
}
