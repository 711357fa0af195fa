import type { Payload } from '../../extract/formats/payload.ts';
import { DowserError } from '../../model/errors.ts';
import { entriesOf, objectFrom } from '../../model/json.ts';
import type { HttpRequest } from '../../model/observation.ts';
import { parsePath, selectOne } from '../../model/path.ts';
import type { Row } from '../../model/row.ts';
import { rowOf } from '../../model/row.ts';
import type { AddedPart } from '../../recipe/schema.ts';

/** A record with the parts that other calls, or other places in its own answer, add to it. */
export async function withParts(
  row: Row,
  parts: AddedPart[] | undefined,
  own: Payload,
  ask: (request: HttpRequest) => Promise<Payload>,
): Promise<Row> {
  if (!parts) return row;
  const entries = entriesOf(row.record);
  for (const { as, request, path } of parts) {
    const value = selectOne((request ? await ask(request) : own).json, parsePath(path));
    if (value === undefined)
      throw new DowserError(
        `The answer that gave the record's "${as}" has nothing at ${path}; if the site has changed, scrape the page again.`,
      );
    entries.push([as, value]);
  }
  return rowOf(objectFrom(entries));
}
