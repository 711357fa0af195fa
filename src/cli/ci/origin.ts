import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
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

/** Puts this copy into the user's repository, as a package. */
export function packThisCopy(): string {
  mkdirSync(dirname(PACKED), { recursive: true });
  try {
    const args = ['pack', ROOT, '--ignore-scripts', '--silent', '--pack-destination', dirname(PACKED)];
    const said = execFileSync('npm', args, { encoding: 'utf8', shell: process.platform === 'win32' });
    renameSync(join(dirname(PACKED), said.trim().split('\n').at(-1) as string), PACKED);
  } catch (error) {
    throw new DowserError(
      `Cannot pack this copy of Dowser (${messageOf(error).split('\n')[0]}); say where CI can get it with --from.`,
    );
  }
  return `./${PACKED}`;
}
