import { isDeepStrictEqual } from 'node:util';
import { expect } from '@playwright/test';
import { formatRecipe, parseRecipe, run, scrape } from 'dowser';
import { plants } from '../fixtures/plants.ts';
import { astray } from '../fixtures/sites/astray.ts';
import type { Case } from '../fixtures/sites/case.ts';
import { credentials } from '../fixtures/sites/credentials.ts';
import { embedded } from '../fixtures/sites/embedded.ts';
import { pagers } from '../fixtures/sites/pagers.ts';
import { pages } from '../fixtures/sites/pages.ts';
import { paging } from '../fixtures/sites/paging.ts';
import { parts } from '../fixtures/sites/parts.ts';
import { payloads } from '../fixtures/sites/payloads.ts';
import { posting, unprovable } from '../fixtures/sites/posting.ts';
import { rows } from '../fixtures/sites/rows.ts';
import { standards } from '../fixtures/sites/standards.ts';
import { unfinished } from '../fixtures/sites/unfinished.ts';
import { verdicts } from '../fixtures/sites/verdicts.ts';
import { jumpingClock } from './support/clock.ts';
import { drain, logInto, tagsOf, test } from './support/scraping.ts';

async function check(site: Case, live, started, log: string[]) {
  const { status = 'complete', source = 'api' } = site;
  const { records, lines, tags, report } = await drain(started);
  const story = `${log.slice(-25).join('\n')}\n${report.reason}\n${started.recipe ? formatRecipe(started.recipe).replace(/^(#.*)?\n/gm, '') : ''}`;
  const wanted = status === 'failed' || status === 'refused' ? [] : (site.yields?.(live.data) ?? live.data);
  const order = (list: string[]) => (site.anyOrder ? list.toSorted() : list).join();
  expect([report.status, tags.length, order(tags) === order(tagsOf(wanted))], story).toEqual([
    status,
    wanted.length,
    true,
  ]);
  expect(report.records).toBe(records.length);
  if (wanted.length > 0) expect(report.source, story).toBe(source);
  if (site.exact)
    expect(
      lines.map((line) => JSON.parse(line)).find((record, n) => !isDeepStrictEqual(record, wanted[n])),
      story,
    ).toBeUndefined();
  if (site.scope) expect(report.scope).toEqual(site.scope);
  if (site.reason) expect(report.reason).toMatch(site.reason);
  for (const text of site.holds ?? [])
    expect(lines.find((line) => line.includes(text)) ?? lines[0], story).toContain(text);
  for (const secret of site.secrets ?? []) expect(story + log.join() + JSON.stringify(report)).not.toContain(secret);
  const asked = live.log.map(({ url }) => url);
  if (site.never)
    expect(live.log.map(({ url, body }) => `${url} ${body}`.trim()).filter((line) => site.never.test(line))).toEqual(
      [],
    );
  if (site.mostCalls)
    expect(asked.filter((url) => site.mostCalls[0].test(url)).length, asked.join('\n')).toBeLessThanOrEqual(
      site.mostCalls[1],
    );
  expect(
    live.log.filter(({ method, headers }) => method !== 'OPTIONS' && !headers['user-agent']?.includes('dowser/')),
  ).toEqual([]);
  return report;
}

const groups = {
  paging,
  payloads,
  embedded,
  pages,
  pagers,
  parts,
  unfinished,
  credentials,
  posting,
  verdicts,
  astray,
  rows,
  standards,
};

for (const [group, sites] of Object.entries(groups)) {
  test.describe(group, () => {
    for (const [name, site] of Object.entries(sites)) {
      test(name, async ({ start }) => {
        const live = await start(site);
        const log: string[] = [];
        const options = { delay: 0, log: logInto(log), clock: jumpingClock(), ...site.options };
        const learning = scrape(live.url, options);
        const { status } = await check(site, live, learning, log);
        if (status !== 'complete') return;

        Object.assign(live, { log: [], state: {}, data: plants(site.count ?? 87) });
        log.push('-- the saved recipe --');
        const { want, next, steps, allParts, css, fields, kind, ...access } = options;
        const again = await check(site, live, run(parseRecipe(formatRecipe(learning.recipe)), access), log);
        expect(again.pagesRendered, formatRecipe(learning.recipe)).toBeLessThanOrEqual(site.renders ?? 0);
      });
    }
  });
}

test('a pager that nothing proves is pressed once its recipe trusts it', async ({ start }) => {
  const live = await start(unprovable);
  const learning = scrape(live.url, { delay: 0 });
  expect((await drain(learning)).report.reason).toContain('"trust: true"');
  const trusted = formatRecipe(learning.recipe).replace('paging:', 'paging:\n  trust: true');
  const { tags, report } = await drain(run(parseRecipe(trusted), { delay: 0 }));
  expect([report.status, tags]).toEqual(['complete', tagsOf(live.data)]);
});

for (const name of ['a link back that has a token and no position', 'a later link that has a token and no position'])
  test(`${name} is followed once its recipe trusts it`, async ({ start }) => {
    const live = await start(posting[name]);
    const learning = scrape(live.url, { delay: 0 });
    expect((await drain(learning)).report.reason).toContain('"trust: true"');
    const trusted = formatRecipe(learning.recipe).replace('paging:', 'paging:\n  trust: true');
    const { tags, report } = await drain(run(parseRecipe(trusted), { delay: 0 }));
    expect([report.status, tags]).toEqual(['complete', tagsOf(live.data)]);
  });
