import { ByteWriter, parquetWriteRows } from 'hyparquet-writer';
import type { CellKind, ColumnType } from '../model/column-types.ts';
import { asText, type Json } from '../model/json.ts';
import type { Moment } from '../model/moments.ts';
import { momentOf } from '../model/moments.ts';
import type { Destination } from './destination.ts';
import type { ColumnFacts, SpooledTable, TableColumn } from './spooled-table.ts';

const ROW_GROUP = 20_000;

type SchemaElement = NonNullable<Parameters<typeof parquetWriteRows>[0]['schema']>[number];
type Element = Omit<SchemaElement, 'name'>;

interface ParquetType {
  element: Element;
  convert(value: Json): unknown;
}

const TYPES: (ParquetType & { type: ColumnType; holds: CellKind[] })[] = [
  { type: 'boolean', element: { type: 'BOOLEAN' }, holds: ['boolean'], convert: (value) => value },
  {
    type: 'integer',
    element: { type: 'INT64' },
    holds: ['integer', 'long'],
    convert: (value) => BigInt(asText(value)),
  },
  {
    type: 'number',
    element: { type: 'DOUBLE' },
    holds: ['integer', 'float'],
    convert: (value) => Number(asText(value)),
  },
];
const TEXT: ParquetType = { element: { type: 'BYTE_ARRAY', converted_type: 'UTF8' }, convert: asText };

const FORMS: Partial<Record<ColumnType, Moment['form']>> = { date: 'day', datetime: 'local', timestamp: 'zoned' };
const UNITS = { MILLIS: 3, MICROS: 6, NANOS: 9 } as const;
const fractionOf = (value: Json | undefined): string => /\.(\d*?)0*(?!\d)/.exec(`${value}`)?.[1] ?? '';

function timestampOf(isAdjustedToUTC: boolean, digits: number): ParquetType {
  const unit = (['MILLIS', 'MICROS'] as const).find((one) => UNITS[one] >= digits) ?? 'NANOS';
  return {
    element: { type: 'INT64', logical_type: { type: 'TIMESTAMP', isAdjustedToUTC, unit } },
    convert(value) {
      const seconds = BigInt(Math.floor((momentOf(value)?.date.getTime() ?? 0) / 1000));
      return seconds * 10n ** BigInt(UNITS[unit]) + BigInt(fractionOf(value).padEnd(UNITS[unit], '0'));
    },
  };
}

/** The type that a column is declared with, or else the narrowest that holds every value exactly. */
function typeOf({ kinds, type }: TableColumn): ParquetType {
  const fitting = TYPES.filter(({ holds }) => [...kinds].every((kind) => holds.includes(kind)));
  if (type !== undefined && !TYPES.some((one) => one.type === type)) return TEXT;
  return fitting.find((one) => one.type === type) ?? (kinds.size > 0 ? fitting[0] : undefined) ?? TEXT;
}

/** Undefined if a value is no date, or only some have a zone. */
async function dateTypeOf(table: SpooledTable, column: TableColumn): Promise<ParquetType | undefined> {
  let digits = 0;
  const forms = new Set<string>([FORMS[column.type ?? 'any'] ?? []].flat());
  for await (const rows of table.rows([column]))
    for (const [value] of rows) {
      if (value !== null) forms.add(momentOf(value)?.form ?? 'text');
      digits = Math.max(digits, fractionOf(value).length);
    }
  const all = [...forms].sort().join();
  if (all === 'day')
    return { element: { type: 'INT32', converted_type: 'DATE' }, convert: (value) => momentOf(value)?.date };
  return ['local', 'day,local', 'zoned'].includes(all) ? timestampOf(all === 'zoned', digits) : undefined;
}

export async function writeParquet(table: SpooledTable, to: Destination, { dates = [] }: ColumnFacts): Promise<void> {
  const columns: (ParquetType & { name: string })[] = [];
  const isDate = ({ name, type }: TableColumn): boolean => (type ? type in FORMS : dates.includes(name));
  for (const column of table.columns)
    columns.push({
      name: column.name,
      ...((isDate(column) && (await dateTypeOf(table, column))) || typeOf(column)),
    });
  async function* records(): AsyncGenerator<Record<string, unknown>> {
    for await (const rows of table.rows())
      for (const row of rows)
        yield Object.fromEntries(
          columns.map(({ name, convert }, index) => [name, row[index] === null ? null : convert(row[index] as Json)]),
        );
  }
  const writer = new ByteWriter();
  // The library calls this after each group of rows. Its `offset` goes on counting from the start of the file.
  const flush = async (): Promise<void> => {
    const bytes = new Uint8Array(writer.buffer.slice(0, writer.index));
    writer.index = 0;
    await to.writeBytes(bytes);
  };
  // Readers refuse a file with no column.
  const described = columns.length > 0 ? columns : [{ name: 'value', ...TEXT }];
  const schema: SchemaElement[] = [
    { name: 'root', num_children: described.length },
    ...described.map(({ name, element }) => ({ name, ...element, repetition_type: 'OPTIONAL' as const })),
  ];
  await parquetWriteRows({
    writer: Object.assign(writer, { flush }),
    rows: records(),
    columns: described.map(({ name }) => ({ name })),
    schema,
    rowGroupSize: ROW_GROUP,
  });
  await flush();
}
