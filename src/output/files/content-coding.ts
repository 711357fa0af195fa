// Undoes the coding in which a file was sent. Unlike fetch, it takes a stream with no end for the fault that it is.

import { pipeline, Readable, type Transform } from 'node:stream';
import { createBrotliDecompress, createGunzip, createInflate } from 'node:zlib';
import { codeOf, DowserError } from '../../model/errors.ts';
import type { HttpResponse } from '../../model/observation.ts';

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
