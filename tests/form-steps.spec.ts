// Steps on forms as old sites and component libraries draw them.

import { expect } from '@playwright/test';
import { scrape } from 'dowser';
import { showsValue } from '../dist/browser/steps.js';
import { listPage } from '../fixtures/pages.ts';
import { html } from '../fixtures/server.ts';
import { register } from '../fixtures/sites/pointed.ts';
import { runCommand } from './support/command.ts';
import { test } from './support/scraping.ts';

const searched = ({ log }) => Object.fromEntries(new URL(log.at(-1).url, 'http://a').searchParams);

test('steps fill a field by the cell beside it, a read-only date, and menus that the page draws', async ({ start }) => {
  const live = await start(register);
  const steps = [
    { click: 'I agree' },
    { fill: 'Received from', value: '2026-03-01' },
    { fill: 'officer', value: 'any' },
    { select: 'Soil', value: 'peat' },
    { select: 'Ward', value: 'North' },
    { fill: 'Highest', value: '900' },
    { click: 'Search' },
  ];
  const records = await scrape(live.url, { delay: 0, steps }).toArray();
  expect([searched(live), records.length]).toEqual([
    { from: '2026-03-01', officer: 'any', soil: 'peat', ward: 'n', low: '', high: '900' },
    live.data.filter(({ soil }) => soil === 'peat').length,
  ]);
});

test('a step that fails lists what the page has', async ({ start }) => {
  const live = await start(register);
  const failing = async (...step) =>
    (await runCommand(['scrape', live.url, '--delay', '0', '--click', 'I agree', ...step])).stderr;
  const [field, option] = [await failing('--fill', 'Town=Leeds'), await failing('--select', 'Ward=West')];
  expect(field).toMatch(/matches the step's target "Town".* The page's fields are "Received from", "Officer"/);
  expect(option).toContain('no such option, only Any, North, South');
});

test('a date that a picker has misread does not pass for the one that was typed', () => {
  const right = [
    ['15/06/2024', '2024-06-15'],
    ['June 15, 2024', '2024-06-15'],
    ['6/15/24', '2024-06-15'],
    ['15/06/2024', '15/6/2024'],
  ];
  const wrong = [
    ['01/01/2024', '15/06/2024'],
    ['06/05/2024', '05/06/2024'],
    ['15/01/2024', '2024-06-15'],
    ['', '2024-06-15'],
  ];
  expect([...right, ...wrong].map(([shown, typed]) => showsValue(shown, typed))).toEqual([
    ...right.map(() => true),
    ...wrong.map(() => false),
  ]);
});

test('a step finds a control that the page draws only on scrolling', async ({ start }) => {
  const late = `<p style="height:3000px">Welcome</p><script>onscroll = () => { onscroll = null; document.body.insertAdjacentHTML('beforeend', '<a href="/all">All plants</a>'); }</script>`;
  const live = await start({
    count: 9,
    answer: ({ path }, { data }) => html(path === '/all' ? listPage(data, '') : `<!doctype html>${late}`),
  });
  expect((await scrape(live.url, { delay: 0, steps: [{ click: 'All plants' }] }).toArray()).length).toBe(9);
});
