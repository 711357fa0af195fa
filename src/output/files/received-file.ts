import { createHash } from 'node:crypto';
import { pipeline, Readable, type Transform } from 'node:stream';
import { createBrotliDecompress, createGunzip, createInflate } from 'node:zlib';
import { codeOf, DowserError } from '../../model/errors.ts';
import { LARGEST_FILE, MIB } from '../../model/limits.ts';
import type { HttpResponse } from '../../model/observation.ts';
import type { FileDestination } from '../destination.ts';
import { describeFileError } from '../file-errors.ts';
import { LAST_BYTES, TELLING_BYTES } from './stand-ins.ts';

/** What is known of the bytes that were written to a file. */
export interface Received {
  file: FileDestination;
  size: number;
  sha256: string;
  start: Buffer;
  end: Buffer;
}

/** A full disk is no fault of one file's. */
export const onDisk = <T>(work: Promise<T>): Promise<T> =>
  work.catch((error: unknown) => {
    const message = `A file could not be written (${describeFileError(error)}); make room, or name another folder with --files.`;
    throw new DowserError(message, { kind: 'storage', cause: error });
  });

export function checkSize(name: string, size: number): void {
  if (size > LARGEST_FILE)
    throw new DowserError(
      `${name} is larger than the ${LARGEST_FILE / MIB / 1024} GiB that a file may have; leave its record out with --keep.`,
    );
}

export async function receiveInto(
  file: FileDestination,
  chunks: AsyncIterable<Uint8Array>,
  name: string,
): Promise<Received> {
  const sum = createHash('sha256');
  const last = [] as Uint8Array[];
  let size = 0;
  let held = 0;
  let start = Buffer.alloc(0);
  for await (const chunk of chunks) {
    if (size < TELLING_BYTES) start = Buffer.concat([start, chunk]).subarray(0, TELLING_BYTES);
    last.push(chunk);
    for (held += chunk.length; held - (last[0] as Uint8Array).length >= LAST_BYTES; ) held -= last.shift()?.length ?? 0;
    size += chunk.length;
    checkSize(name, size);
    sum.update(chunk);
    await onDisk(file.writeBytes(chunk));
  }
  return { file, size, sha256: sum.digest('hex'), start, end: Buffer.concat(last) };
}

// Undoes the coding in which a file was sent. Unlike fetch, it takes a stream with no end for the fault that it is.

const DECODERS: Record<string, () => Transform> = {
  gzip: createGunzip,
  'x-gzip': createGunzip,
  deflate: createInflate,
  br: createBrotliDecompress,
};
/** Browsers pass over any other value, such as a charset. */
const IS_CODING = /^(?:(?:x-)?(?:gzip|compress)|deflate|br|zstd)$/;

export const codingsOf = ({ headers }: HttpResponse): string[] =>
  (headers['content-encoding'] ?? '')
    .toLowerCase()
    .split(/\s*,\s*/)
    .filter((coding) => IS_CODING.test(coding));

export async function* decoded(
  chunks: AsyncIterable<Uint8Array>,
  codings: string[],
  name: string,
): AsyncGenerator<Uint8Array> {
  let stream = Readable.from(chunks);
  for (const coding of codings.toReversed()) {
    const decoder = DECODERS[coding];
    if (!decoder) throw new DowserError(`${name} is sent as ${coding}, which Dowser did not ask for and cannot read.`);
    stream = pipeline(stream, decoder(), () => undefined);
  }
  try {
    yield* stream;
  } catch (error) {
    if (!/^(?:Z_|ERR__ERROR)/.test(codeOf(error) ?? '')) throw error;
    throw new DowserError(`${name} breaks off or is damaged; try again later.`, { kind: 'outage' });
  }
}
