import { DigestMap } from '../model/digest-map.ts';
import { identify } from '../model/identity.ts';
import type { Row } from '../model/row.ts';

/** The distinct rows of one list, and the pass that last met each. */
export class Tally {
  readonly key: string | undefined;
  readonly lastPass = new DigestMap();
  passes = 0;
  /** Pinned rows that were written and have not come in a page. The site's total may or may not count them. */
  readonly pinned = new Set<string>();
  /** The site's latest word on the size of the whole list. */
  expected: number | undefined;

  constructor(key: string | undefined) {
    this.key = key;
  }

  get count(): number {
    return this.lastPass.size;
  }

  /** Gives those of these pinned rows that have not been written yet. */
  pin(rows: Row[]): Row[] {
    const identities = identify(rows, this.key);
    return rows.filter((_, index) => {
      const identity = identities[index] as string;
      return !this.lastPass.get(identity) && !this.pinned.has(identity) && this.pinned.add(identity);
    });
  }

  holdsAny(rows: Row[]): boolean {
    return identify(rows, this.key).some((identity) => this.lastPass.get(identity) > 0);
  }
}
