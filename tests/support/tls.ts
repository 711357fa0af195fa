import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createSecureServer } from 'node:http2';
import type { AddressInfo } from 'node:net';
import type { Live } from '../../fixtures/server.ts';
import { here, read } from './command.ts';

/** Puts HTTPS and HTTP/2 in front of a site, with a certificate of its own making for `name`. */
export async function secure(live: Live, name = 'IP:127.0.0.1') {
  const request = `req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=fixture -addext subjectAltName=${name}`;
  execFileSync('openssl', [...request.split(' '), '-keyout', here('key.pem'), '-out', here('cert.pem')], {
    stdio: 'ignore',
  });
  const versions = new Set<string>();
  const server = createSecureServer({ key: read('key.pem'), cert: read('cert.pem'), allowHTTP1: true });
  server.on('request', async (asked, reply) => {
    versions.add(asked.httpVersion);
    const answer = await fetch(live.origin + asked.url).catch(() => new Response('', { status: 502 }));
    reply.writeHead(answer.status, { 'content-type': answer.headers.get('content-type') ?? 'text/plain' });
    reply.end(Buffer.from(await answer.arrayBuffer()));
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { url: `https://127.0.0.1:${(server.address() as AddressInfo).port}/`, versions };
}

export const trusted = () => ({ NODE_EXTRA_CA_CERTS: here('cert.pem') });
