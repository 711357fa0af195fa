import type { JsonObject } from '../model/json.ts';
import type { Payload } from './formats/payload.ts';
import { RecordReader } from './records.ts';
import type { RecordsSpec } from './spec.ts';

/** The rows that a response adds to its list from outside the paging. */
export function pinnedIn(payload: Payload, spec: RecordsSpec): JsonObject[] {
  return (spec.pinned ?? []).flatMap((path) => new RecordReader({ ...spec, path }).read(payload)?.records ?? []);
}
