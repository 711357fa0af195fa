import { expect, test } from '@playwright/test';
import { Backoff, withRetries } from '../../dist/politeness/retry.js';
import { jumpingClock } from '../support/clock.ts';
import { logInto } from '../support/scraping.ts';

/** The waits between the tries of a request that gets these answers, the last of them for ever. */
async function waitsFor(...answers: [status: number, headers?: object][]) {
  const clock = jumpingClock();
  const backoff = new Backoff({ clock, signal: new AbortController().signal, log: logInto([]), retryBudget: 60_000 });
  await withRetries(backoff, 'GET /', async () => {
    const [status, headers = {}] = answers.length > 1 ? answers.shift() : answers[0];
    return { status, headers };
  });
  return clock.waits;
}

test('waits double, and take up half of the budget at most', async () => {
  expect(await waitsFor([503])).toEqual([500, 1000, 2000, 4000, 8000]);
});

test('a rate limit of a minute is waited out, and one of an hour is not', async () => {
  expect(await waitsFor([429, { 'retry-after': '60' }], [200])).toEqual([60_000]);
  expect(await waitsFor([429, { 'retry-after': '3600' }])).toEqual([]);
});

test('an answer that will not change is not asked for again', async () => {
  expect(await waitsFor([404])).toEqual([]);
});
