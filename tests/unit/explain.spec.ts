import { mock } from 'node:test';
import { expect, test } from '@playwright/test';
import { sampleOf } from '../../dist/learn/list/series.js';
import { explain } from '../../dist/network-sniffer/paging/explain.js';
import { replayable } from '../../dist/network-sniffer/traffic/replayable.js';
import { recording } from '../../fixtures/recordings/recordings.ts';

/** The best account of how the first call for a recorded list became the second. */
function explained(name: string, path: string) {
  const { url, traffic } = recording(name);
  const calls = traffic.filter(
    ({ kind, request }) => kind === 'data' && request.method !== 'OPTIONS' && !request.url.includes('/side/'),
  );
  const [first, second] = calls.map((exchange) =>
    sampleOf({ exchange, spec: { path } }, replayable(exchange.request, url, [])),
  );
  // A recorded clock looks like a window of time whenever it is a round number of hours old.
  const recordedAt = Number(/[?&]t=(\d{13})/.exec(calls[1].request.url)?.[1] ?? Date.now());
  const clock = mock.method(Date, 'now', () => recordedAt);
  try {
    return explain(first, second)[0];
  } finally {
    clock.mock.restore();
  }
}

const counter = (at: string, start: number, step: number | 'records') => ({ set: [{ at, start, step }] });
const copy = (at: string, from: string) => ({ set: [{ at, from }] });

for (const [name, [path, account]] of Object.entries({
  'page numbers': ['$.plants[*]', counter('query.page', 1, 1)],
  'an address that opens at page 4': ['$.plants[*]', counter('query.page', 4, 1)],
  'offsets, by scrolling': ['$.r[*]', { ...counter('query.o', 0, 'records'), fresh: [{ at: 'query.t' }] }],
  'a page number, as text, deep in a POST body': ['$[*]', counter('body.q.at', 1, 1)],
  'JSON inside base64 inside a query': ['$[*]', counter('query.s.base64.skip', 0, 'records')],
  'opaque cursors': ['$.rows[*]', { set: [{ from: '$.next' }] }],
  'a cursor in a header': ['$[*]', copy('header.x-from', 'header:x-then')],
  'a GraphQL connection': ['$.data.stock.edges[*].node', copy('body.variables.c', '$.data.stock.pageInfo.endCursor')],
  'search after the last sort values': ['$.hits[*]', copy('body.search_after', '$.hits[-1].sort')],
  'next URLs on another origin': ['$.rows[*]', { set: [], next: '$.links.onward' }],
})) {
  test(`${name}: two recorded calls explain the paging`, () => {
    expect(explained(name, path)).toMatchObject({ ...account, unexplained: [] });
  });
}

for (const size of [3, 12])
  test(`${size} ids in a run are neither counted on nor taken from the last record`, () => {
    const [first, second] = [701, 701 + size].map((start) => {
      const ids = Array.from({ length: size }, (_, n) => start + n);
      const request = { method: 'GET', url: `http://nursery.test/api?ids=${ids}`, headers: {} };
      const body = Buffer.from(JSON.stringify(ids.map((id) => ({ id }))));
      const response = { url: request.url, status: 200, headers: {}, body };
      return sampleOf({ exchange: { request, response, kind: 'data' }, spec: { path: '$[*]' } }, request);
    });
    expect(explain(first, second)).toEqual([]);
  });
