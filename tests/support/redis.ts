import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect } from '@playwright/test';
import { here, launch } from './command.ts';

/** A Redis of the test's own, with persistence on. */
export async function startRedis() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await new Promise((resolve) => probe.close(resolve));
  let server: ReturnType<typeof launch>;
  const redis = {
    url: `redis://127.0.0.1:${port}`,
    async start() {
      server = launch('redis-server', [
        '--port',
        `${port}`,
        '--bind',
        '127.0.0.1',
        '--dir',
        here(),
        '--appendonly',
        'yes',
        '--save',
        '',
      ]);
      await expect.poll(() => server.output.stdout, { timeout: 20_000 }).toContain('Ready to accept');
    },
    async kill() {
      server.child.kill('SIGKILL');
      await server;
    },
  };
  await redis.start();
  return redis;
}
