import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { DowserError, messageOf } from '../../model/errors.ts';

const ROOT = dirname(createRequire(import.meta.url).resolve('dowser/package.json'));
export const PACKED = '.dowser/dowser.tgz';

function git(...args: string[]): string {
  try {
    return execFileSync('git', ['-C', ROOT, ...args], { encoding: 'utf8', stdio: ['ignore', 'pipe', 'ignore'] }).trim();
  } catch {
    return '';
  }
}

/** As a runner can fetch it: over HTTPS, and without the user's own credentials. */
function publicForm(address: string): string | undefined {
  const web = address.replace(/^git\+/, '').replace(/^(?:ssh:\/\/)?[\w.-]+@([\w.-]+)(?::\d+\/|[:/])/, 'https://$1/');
  if (!/^https?:/.test(web) || !URL.canParse(web)) return undefined;
  return Object.assign(new URL(web), { username: '', password: '', search: '' }).href;
}

/** Where npm can install this very copy from; undefined if it exists only on this machine. */
export function originOfThisCopy(): string | undefined {
  if (existsSync(join(ROOT, '.git'))) {
    const isPublished =
      git('branch', '-r', '--list', 'origin/*', '--contains', 'HEAD') !== '' &&
      git('status', '--porcelain', '--untracked-files=no') === '';
    const remote = isPublished ? publicForm(git('remote', 'get-url', 'origin')) : undefined;
    return remote && `git+${remote}#${git('rev-parse', 'HEAD')}`;
  }
  const record = join(dirname(ROOT), '.package-lock.json');
  const resolved: string =
    (existsSync(record) &&
      JSON.parse(readFileSync(record, 'utf8')).packages?.[`node_modules/${basename(ROOT)}`]?.resolved) ||
    '';
  const address = publicForm(resolved);
  return address && (resolved.startsWith('git') ? `git+${address}` : address);
}

/** Puts this copy into the user's repository, as a package. npm 10 would try to build it first, whatever it is told. */
export async function packThisCopy(): Promise<string> {
  const { files }: { files: string[] } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const packed = ['package.json', 'README.md', 'LICENSE', ...files].filter((name) => existsSync(join(ROOT, name)));
  try {
    mkdirSync(dirname(PACKED), { recursive: true });
    const { create } = await import('tar');
    await create(
      { file: PACKED, cwd: ROOT, prefix: 'package', gzip: true, portable: true, noMtime: true, strict: true },
      packed,
    );
  } catch (error) {
    throw new DowserError(
      `Cannot pack this copy of Dowser (${messageOf(error).split('\n')[0]}); say where CI can get it with --from.`,
    );
  }
  return `./${PACKED}`;
}
