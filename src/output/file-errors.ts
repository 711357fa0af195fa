import { getSystemErrorMap } from 'node:util';
import { messageOf } from '../model/errors.ts';

/** "no such file or directory", without the system call and path that Node adds. */
export function describeFileError(error: unknown): string {
  const errno = error instanceof Error && 'errno' in error ? Number(error.errno) : 0;
  return getSystemErrorMap().get(errno)?.[1] ?? messageOf(error);
}
