// A list whose records lead to pages or files. It is read to its end first, so that it has no time to shift meanwhile.

import type { Ending, Rows } from '../../model/evidence.ts';
import { evidence, nextPage, STOPPED } from '../../model/evidence.ts';
import { entriesOf } from '../../model/json.ts';
import type { Row } from '../../model/row.ts';
import { packRows, unpackRows } from '../../model/row.ts';
import type { ListView } from '../../network-sniffer/ranking/list-view.ts';
import { Spool } from '../../output/spool.ts';
import type { Recipe } from '../../recipe/schema.ts';
import type { Table } from '../table.ts';
import { Addresses } from './detail-address.ts';

/** A list that waits on disk. */
class HeldList {
  /** The fields of its records, and those of them that hold an array in any. */
  readonly names = new Set<string>();
  readonly arrays = new Set<string>();
  readonly #spool = new Spool();

  async add(rows: Row[]): Promise<void> {
    for (const [name, value] of rows.flatMap(({ record }) => entriesOf(record))) {
      this.names.add(name);
      if (Array.isArray(value)) this.arrays.add(name);
    }
    await this.#spool.add(rows.map((row) => packRows([row])));
  }

  async *pages(): AsyncGenerator<Row[]> {
    for await (const lines of this.#spool.batches()) yield lines.flatMap(unpackRows);
  }

  close(): Promise<void> {
    return this.#spool.close();
  }
}

async function hold(list: Rows, held: HeldList, { rowLimit, shaping, context }: Table): Promise<Ending> {
  const { gate, stepCookies } = context;
  const shaper = shaping.trial();
  try {
    for (;;) {
      const { done, value } = await nextPage(list);
      gate.signal.throwIfAborted();
      if (done) return value;
      await held.add(value);
      if (rowLimit < Infinity && shaper.add(value, 0).length > 0 && shaper.kept >= rowLimit) return STOPPED;
    }
  } finally {
    await list.return(STOPPED);
    // The pages and files of a list that steps have signed in to need that sign-in too.
    if (stepCookies.length > 0) gate.signedIn = [...gate.signedIn, ...stepCookies];
  }
}

/** The rows whose own pages are worth reading. */
async function* wantedPages(held: HeldList, { shaping, rowLimit }: Table): AsyncGenerator<Row[]> {
  let room = shaping.shape.keep ? Infinity : rowLimit;
  for await (const page of held.pages()) {
    const rows = shaping.beforeDetails(page, held.arrays).slice(0, room);
    room -= rows.length;
    if (rows.length > 0) yield rows;
  }
}

async function* withDetails(held: HeldList, seen: ListView[], table: Table, pattern: string): Rows {
  const { value: first } = await wantedPages(held, table).next();
  if (!first) return evidence('taken', '');
  const { DetailsBranch } = await import('./details.ts');
  const list = { first, names: held.names, seen, pages: () => wantedPages(held, table) };
  const pages = table.branch(new DetailsBranch(list, pattern, table));
  return yield* table.increment?.filterByPage(pages) ?? pages;
}

/** A list's rows as its job wants them: only the recent ones, and each with its own page merged in. */
export async function* finishList(
  list: Rows,
  details: Recipe['details'],
  table: Table,
  seen = (): ListView[] => [],
): Rows {
  const wanted = table.increment?.filter(list, !details) ?? list;
  const addresses = table.children.length > 0 ? new Addresses(table, seen) : undefined;
  if (!details && !addresses && !table.job.settings?.download) return yield* wanted;
  const held = new HeldList();
  try {
    const ending = await hold(wanted, held, table);
    if (!details) {
      for await (const rows of held.pages()) yield addresses?.add(rows) ?? rows;
      return ending;
    }
    const ofDetails = yield* withDetails(held, seen(), table, details.url);
    if (ending.isEnd && ofDetails.kind === 'gone') table.note({ endings: [ofDetails] });
    return ending.isEnd && !ofDetails.isEnd ? ofDetails : ending;
  } finally {
    await held.close();
  }
}
