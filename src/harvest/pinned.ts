import type { Payload } from '../extract/payload.ts';
import { RecordReader } from '../extract/records.ts';
import type { RecordsSpec } from '../extract/spec.ts';
import type { JsonObject } from '../model/json.ts';

/** The rows that a response adds to its list from outside the paging. */
export function pinnedIn(payload: Payload, spec: RecordsSpec): JsonObject[] {
  return (spec.pinned ?? []).flatMap((path) => new RecordReader({ ...spec, path }).read(payload)?.records ?? []);
}
