import { createReadStream } from 'node:fs';
import { lock } from 'proper-lockfile';
import { DowserError } from '../model/errors.ts';
import { isObject, tryParseJson } from '../model/json.ts';
import { asCell, writeRows } from './csv.ts';
import { openCsv } from './csv-file.ts';
import { type Destination, FileDestination, holdsData } from './destination.ts';
import { type Format, jsonLine } from './formats.ts';
import type { Output } from './output.ts';
import { Spool } from './spool.ts';
import { Table } from './table.ts';

const PATIENCE = { retries: 60, minTimeout: 100, maxTimeout: 1000 };

async function copyLines(path: string, to: Destination): Promise<void> {
  let tail = '';
  for await (const chunk of createReadStream(path)) {
    await to.writeBytes(chunk);
    tail = (tail + chunk.toString('latin1')).replace(/^.*\n(?=.*\S)/s, '');
  }
  if (tail.trim() !== '' && !isObject(tryParseJson(tail.replace(/^\xef\xbb\xbf/, ''))))
    throw new DowserError(
      `${path} does not end with a line of JSON, so nothing was added; correct it or move it away.`,
    );
  if (tail && !tail.endsWith('\n')) await to.write('\n');
}

/** The file's own columns keep their places, and new ones go after them. */
async function extendCsv(earlier: string | undefined, table: Table, to: Destination): Promise<void> {
  const { header = [], rows = [], delimiter = ',', hasMark } = earlier ? await openCsv(earlier) : {};
  const own = new Map(table.columns.map((column) => [asCell(column.name), column]));
  const folded = (name: string): string => name.trim().toLowerCase();
  const matching = header.map((name) =>
    own.has(name)
      ? name
      : ([...own.keys()].find((one) => folded(one) === folded(name) && !header.includes(one)) ?? name),
  );
  const added = [...own.keys()].filter((name) => !matching.includes(name));
  const names = [...header, ...added];
  if (names.length === 0) return;
  if (hasMark) await to.write('\ufeff');
  await writeRows(to, [names], delimiter);
  for await (const row of rows) await writeRows(to, [names.map((_, index) => row[index] ?? '')], delimiter);
  const columns = [...matching, ...added].map((name) => own.get(name) ?? { name, index: -1, kinds: new Set<never>() });
  for await (const batch of table.rows(columns))
    await writeRows(
      to,
      batch.map((row) => row.map(asCell)),
      delimiter,
    );
}

/** Writes the old records and the new to a file of its own, which then takes the old one's place. */
export async function openAppending(path: string, format: Format): Promise<Output> {
  const [file, table, lines] = [await FileDestination.open(path), new Table(), new Spool()];
  return {
    add: (records) => (format === 'csv' ? table.add(records) : lines.add(records.map(jsonLine))),
    async keep({ placing }) {
      const release = await lock(path, { realpath: false, retries: PATIENCE }).catch(() => {
        throw new DowserError(`Another run keeps ${path} locked; let it end, and run again.`);
      });
      try {
        const earlier = placing === 'over' && (await holdsData(path)) ? path : undefined;
        if (format === 'csv') await extendCsv(earlier, table, file);
        else if (earlier) await copyLines(earlier, file);
        for await (const batch of lines.batches()) await file.write(batch.map((line) => `${line}\n`).join(''));
        return await file.commit(placing === 'over' ? 'over' : 'aside');
      } finally {
        await release();
      }
    },
    close: async () => void (await Promise.all([file.discard(), table.close(), lines.close()])),
  };
}
