// A text file whose name ends in `.gz` is written packed, and any text file is read whether it is packed or not.

import { createReadStream } from 'node:fs';
import { extname } from 'node:path';
import { pipeline } from 'node:stream';
import { text } from 'node:stream/consumers';
import { createGunzip } from 'node:zlib';

export const isPackedName = (path: string): boolean => /\.gz$/i.test(path);

/** `.csv.gz` is one extension. */
export function extensionOf(path: string): string {
  return isPackedName(path) ? extname(path.slice(0, -3)) + path.slice(-3) : extname(path);
}

/** The extension that names a file's format. */
export const formatExtensionOf = (path: string): string => extname(isPackedName(path) ? path.slice(0, -3) : path);

export const withoutExtension = (path: string): string => path.slice(0, path.length - extensionOf(path).length);

export async function isPacked(path: string): Promise<boolean> {
  return Buffer.concat(await createReadStream(path, { end: 1 }).toArray()).toString('hex') === '1f8b';
}

export async function* bytesOf(path: string): AsyncGenerator<Buffer> {
  const packed = await isPacked(path);
  yield* packed ? pipeline(createReadStream(path), createGunzip(), () => undefined) : createReadStream(path);
}

export const textOfFile = (path: string): Promise<string> => text(bytesOf(path));
