import { ByteWriter, parquetWriteRows } from 'hyparquet-writer';
import { asText, type Json } from '../model/json.ts';
import type { Destination } from './destination.ts';
import type { Column, Kind, Table } from './table.ts';

const ROW_GROUP = 50_000;

const TYPES = [
  { type: 'BOOLEAN', holds: ['boolean'], convert: (value: Json) => value },
  { type: 'INT64', holds: ['integer', 'long'], convert: (value: Json) => BigInt(asText(value)) },
  { type: 'DOUBLE', holds: ['integer', 'float'], convert: (value: Json) => Number(asText(value)) },
] as const;
const TEXT = { type: 'STRING', convert: asText } as const;

/** The narrowest type that holds every value of a column exactly. */
function typeOf({ kinds }: Column): (typeof TYPES)[number] | typeof TEXT {
  return (
    TYPES.find(
      ({ holds }) => kinds.size > 0 && [...kinds].every((kind) => (holds as readonly Kind[]).includes(kind)),
    ) ?? TEXT
  );
}

export async function writeParquet(table: Table, to: Destination): Promise<void> {
  const columns = table.columns.map((column) => ({ name: column.name, ...typeOf(column) }));
  async function* records(): AsyncGenerator<Record<string, unknown>> {
    for await (const rows of table.rows())
      for (const row of rows)
        yield Object.fromEntries(
          columns.map(({ name, convert }, index) => [name, row[index] === null ? null : convert(row[index] as Json)]),
        );
  }
  const writer = new ByteWriter();
  // Readers refuse a file with no column.
  const described =
    columns.length > 0 ? columns.map(({ name, type }) => ({ name, type })) : [{ name: 'value', type: TEXT.type }];
  await parquetWriteRows({ writer, rows: records(), columns: described, rowGroupSize: ROW_GROUP });
  await to.writeBytes(new Uint8Array(writer.getBuffer()));
}
