// Serves a session to its own user. The page that they see has a picture of the site, and none of the site's code.

import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename } from 'node:path';
import { json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { create as attachment } from 'content-disposition';
import { appPage } from '../discover/export-page.ts';
import { asDowserError, codeOf, UsageError } from '../model/errors.ts';
import { type Json, stringifyJson } from '../model/json.ts';
import type { Log } from '../model/log.ts';
import type { SessionOptions } from '../session/draft-samples.ts';
import { Session } from '../session/session.ts';
import { actionSchema } from '../session/user-actions.ts';

export interface App {
  url: string;
  close(): Promise<void>;
}

const LARGEST_ACTION = 100_000;
/** Changes that come within so many milliseconds are told as one. */
const GATHERING = 25;
const HEADERS = {
  'cache-control': 'no-store',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'x-frame-options': 'DENY',
  'cross-origin-resource-policy': 'same-origin',
};

/** Any port will do, as it may be forwarded. Another name is a site that has pointed itself at this machine. */
function isOwn({ headers: { host = '', origin }, method, url = '' }: IncomingMessage, prefix: string): boolean {
  const start = Buffer.from(url).subarray(0, prefix.length);
  return (
    /^(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?$/.test(host) &&
    (origin === undefined ? method === 'GET' : origin === `http://${host}`) &&
    start.length === prefix.length &&
    timingSafeEqual(start, Buffer.from(prefix))
  );
}

class AppServer {
  readonly session: Session;
  readonly #watchers = new Set<ServerResponse>();
  readonly #log: Log | undefined;
  #version = 0;
  #telling: NodeJS.Timeout | undefined;

  constructor(options: SessionOptions) {
    this.#log = options.log;
    this.session = new Session(options, () => {
      this.#telling ??= setTimeout(() => this.#tell(), GATHERING).unref();
    });
  }

  async answer(request: IncomingMessage, response: ServerResponse, { pathname, searchParams }: URL): Promise<unknown> {
    const send = (type: string, body: string | Buffer = ''): unknown =>
      response.setHeader('content-type', type).end(body);
    switch (`${request.method} ${pathname}`) {
      case 'GET /':
        return send('text/html; charset=utf-8', appPage());
      case 'GET /picture':
        return send('image/jpeg', this.session.picture);
      case 'GET /map':
        return send('application/json', stringifyJson((await this.session.map()) as unknown as Json));
      case 'GET /state':
        this.#watchers.add(response.writeHead(200, { 'content-type': 'text/event-stream' }));
        response.once('close', () => this.#watchers.delete(response));
        return this.#tell();
      case 'POST /act':
        return send('application/json', JSON.stringify(await this.#act(request)));
      case 'GET /file': {
        const file = this.session.files.find((one) => one === searchParams.get('name'));
        if (file === undefined) return response.writeHead(404).end();
        return pipeline(createReadStream(file), response.setHeader('content-disposition', attachment(basename(file))));
      }
      default:
        return response.writeHead(404).end();
    }
  }

  async #act(request: IncomingMessage): Promise<object> {
    const isSmall = Number(request.headers['content-length']) <= LARGEST_ACTION;
    const { data } = actionSchema.safeParse(isSmall && (await json(request).catch(() => undefined)));
    if (!data) throw new UsageError('Dowser does not know that action, or its text is too long; reload this page.');
    const outcome = await this.session.act(data).then(
      (said) => ({ said }),
      (error: unknown) => ({ fault: asDowserError(error).message }),
    );
    this.#tell();
    return { ...outcome, version: this.#version };
  }

  #tell(): void {
    clearTimeout(this.#telling);
    this.#telling = undefined;
    if (this.#watchers.size === 0) return;
    try {
      const event = `data: ${JSON.stringify({ ...this.session.state, version: ++this.#version })}\n\n`;
      for (const watcher of this.#watchers) watcher.write(event);
    } catch (error) {
      // The person's work is in this process, and Undo can still get them back to it.
      this.#log?.warn(asDowserError(error).message);
    }
  }
}

export async function serveApp(source: string | undefined, port: number, options: SessionOptions): Promise<App> {
  const app = new AppServer(options);
  const prefix = `/${randomBytes(18).toString('base64url')}/`;
  const server = createServer((request, response) => {
    for (const [name, value] of Object.entries(HEADERS)) response.setHeader(name, value);
    if (!isOwn(request, prefix))
      return void response.writeHead(403).end('Open the address that "dowser open" printed.\n');
    const url = new URL(`http://app/${request.url?.slice(prefix.length)}`);
    app.answer(request, response, url).catch((error: unknown) => {
      if (!response.headersSent) response.writeHead(400, { 'content-type': 'application/json' });
      response.end(JSON.stringify({ fault: asDowserError(error).message }));
    });
  });
  const close = async (): Promise<void> => {
    server.close().closeAllConnections();
    await app.session.close();
  };
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error: unknown) => {
    throw new UsageError(`Port ${port} cannot be used (${codeOf(error)}); give another with --port.`);
  });
  if (source !== undefined)
    await app.session.begin(source).catch((error: unknown) => close().then(() => Promise.reject(error)));
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${prefix}`, close };
}
