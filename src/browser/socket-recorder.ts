import { type Exchange, getRequest } from '../model/observation.ts';
import { StreamLog } from '../model/stream-log.ts';
import type { Tap } from './tap.ts';

/** Records what a socket receives after each action as one answer. */
export function recorderFor(url: string, tap: Tap): (message: Buffer) => void {
  let current: { exchange: Exchange; log: StreamLog } | undefined;
  return (message) => {
    const isContinued = current?.exchange.action === tap.action && tap.exchanges.includes(current.exchange);
    if (!current || !isContinued) {
      current = {
        exchange: {
          request: getRequest(url),
          kind: 'socket',
          action: tap.action,
          background: false,
          timing: { startedAt: Date.now(), duration: 0 },
        },
        log: new StreamLog(),
      };
      tap.exchanges.push(current.exchange);
    }
    const { exchange, log } = current;
    if (log.add(Buffer.from(`data: ${message.toString().replace(/[\r\n]+/g, '\ndata: ')}\n\n`)))
      tap.lastActivity = performance.now();
    let body: Buffer | undefined;
    exchange.response = {
      url,
      status: 200,
      headers: { 'content-type': 'text/event-stream' },
      isUnfinished: log.isUnfinished,
      // Joined only if it is read, not once for every message.
      get body(): Buffer {
        body ??= log.body;
        return body;
      },
    };
  };
}
