// Which times in a request move with the clock.

import { expect, test } from '@playwright/test';
import { requestAt } from '../../dist/harvest/position.js';
import { clocksIn } from '../../dist/network-sniffer/paging/clocks.js';

const [HOUR, DAY] = [3_600_000, 86_400_000];
const iso = (time: number) => new Date(time).toISOString();

/** Each gives a request's query at a moment. */
const queries: Record<string, (now: number) => object> = {
  'now, in seconds with a fraction': (now) => ({ time: now / 1000 }),
  'the last hour, by both its ends': (now) => ({ start: (now - HOUR) / 1000, end: now / 1000 }),
  'the last five minutes': (now) => ({ from: now - 300_000, to: now }),
  'the last day, by its start alone': (now) => ({ since: iso(now - DAY) }),
  'the last thirty days, as dates': (now) => ({ from: iso(now - 30 * DAY).slice(0, 10), to: iso(now).slice(0, 10) }),
  'the coming week': (now) => ({ after: iso(now), before: iso(now + 7 * DAY) }),
  'a fixed start, up to now': (now) => ({ from: '2001-03-04T05:06:07.000Z', to: iso(now), id: 1_234_567_890 }),
  'now, with no zone': (now) => ({ until: iso(now).slice(0, 19) }),
  'now, with a space': (now) => ({ until: iso(now).slice(0, 19).replace('T', ' ') }),
  'now, two hours east': (now) => ({ until: `${iso(now + 2 * HOUR).slice(0, 19)}+02:00` }),
  "now, in the site's zone and not saying so": (now) => ({ until: iso(now + 5.5 * HOUR).slice(0, 19) }),
  'now, to the minute': (now) => ({ until: iso(now).slice(0, 16) }),
  'now, in digits alone': (now) => ({ until: iso(now).slice(0, 19).replace(/\D/g, '') }),
  'now, in microseconds': (now) => ({ until: `${now}000` }),
  'now, as HTTP has it': (now) => ({ until: new Date(now).toUTCString() }),
  'now, as Americans have it': (now) => ({ until: new Date(now).toLocaleString('en-US', { timeZone: 'UTC' }) }),
  'now, as Germans have it': (now) => ({ until: iso(now).replace(/(.{4})-(..)-(..)T(.{8}).*/, '$3.$2.$1 $4') }),
  'today, from its first moment to its last': (now) => ({
    from: `${iso(now).slice(0, 10)}T00:00:00`,
    to: `${iso(now).slice(0, 10)}T23:59:59`,
  }),
  'a window within a filter': (now) => ({
    filter: `rate eq '5%' and at gt ${iso(now - 7 * DAY).slice(0, 19)}Z and at lt ${iso(now).slice(0, 19)}Z`,
  }),
  'seconds within a filter': (now) => ({ filter: `created<${Math.floor(now / 1000)}` }),
};

const requestFor = (query: object) => ({
  method: 'GET',
  url: `http://nursery.test/l?${new URLSearchParams({ ...query })}`,
  headers: {},
});

for (const [name, queryAt] of Object.entries(queries)) {
  test(`${name}: a later run asks as the page would then`, () => {
    const now = Math.floor(Date.now() / 1000) * 1000 + 250;
    const [request, later] = [requestFor(queryAt(now)), now + 3 * DAY + 1250];
    const recipe = { page: 'http://nursery.test/', request, fresh: clocksIn(request, '') };
    const sent = new URL(requestAt(recipe, { page: 0, values: {} }, later).url);
    expect([...sent.searchParams]).toEqual([...new URL(requestFor(queryAt(later)).url).searchParams]);
  });
}

test("a time in this machine's zone follows that zone into summer", () => {
  const zone = process.env.TZ;
  process.env.TZ = 'Australia/Adelaide';
  try {
    const local = (time: number) => ({ until: new Date(time).toLocaleString('sv-SE') });
    const [request, later] = [requestFor(local(Date.now())), Date.now() + 182 * DAY];
    const recipe = { page: 'http://nursery.test/', request, fresh: clocksIn(request, '') };
    const sent = new URL(requestAt(recipe, { page: 0, values: {} }, later).url);
    expect(sent.searchParams.get('until')).toBe(local(later).until);
  } finally {
    if (zone === undefined) delete process.env.TZ;
    else process.env.TZ = zone;
  }
});

test('a date within a name stays', () => {
  const today = iso(Date.now()).slice(0, 10);
  expect(clocksIn(requestFor({ slug: `${today}-pruning`, file: `app_${today}.js` }), '')).toEqual([]);
});

test('a time that the user typed stays', () => {
  const since = iso(Date.now() - 7 * DAY).slice(0, 10);
  expect(clocksIn(requestFor({ since }), `http://nursery.test/?since=${since}`)).toEqual([]);
});
