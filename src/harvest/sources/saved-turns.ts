import type { PageMemory } from '../../model/page-memory.ts';
import { nameInState } from '../../model/page-memory.ts';
import { packRows, unpackRows } from '../../model/row.ts';
import type { Recipe } from '../../recipe/schema.ts';
import type { Marks, Page } from '../page.ts';
import type { Advance } from './list-visit.ts';

/** A place in a list that the browser can open again, because the page keeps it in its address. */
export interface Bookmark extends Advance {
  url: string;
  /** The identities of the rows that the list showed there last. */
  identities: string[];
}

/** The pages that each move in the browser has brought, kept in the state for a later run to resume from. */
export class SavedTurns {
  readonly #memory: PageMemory;
  readonly #query: string;
  #count = 0;

  constructor(memory: PageMemory, { page, steps, records }: Recipe) {
    this.#memory = memory;
    this.#query = nameInState(JSON.stringify(['browser', page, steps, records]));
  }

  /** Where the unfinished run stopped, if its address says so. */
  get bookmark(): Bookmark | undefined {
    const [, last] = this.#memory.endsOf(this.#query);
    return (last && JSON.parse(last.position)) ?? undefined;
  }

  *replay(): Generator<Page> {
    for (;;) {
      const saved = this.#memory.replay(this.#query, `${this.#count}`);
      if (!saved) return;
      this.#count++;
      for (const [rows, pinned, marks] of JSON.parse(saved.body.toString()) as [string, string, Marks | null][])
        yield {
          facts: { kind: 'shown' },
          rows: unpackRows(rows),
          pinned: unpackRows(pinned),
          marks: marks ?? undefined,
        };
    }
  }

  keep(pages: Page[], bookmark: Bookmark | undefined): void {
    const packed = pages.map(({ rows = [], pinned = [], marks }) => [
      packRows(rows),
      packRows(pinned),
      marks && { ...marks, envelope: [] },
    ]);
    const response = { url: '', status: 200, headers: {}, body: Buffer.from(JSON.stringify(packed)) };
    this.#memory.keep(this.#query, `${this.#count}`, this.#count++, {
      position: JSON.stringify(bookmark ?? null),
      response,
    });
  }

  forget(): void {
    this.#memory.forget(this.#query);
    this.#count = 0;
  }
}
