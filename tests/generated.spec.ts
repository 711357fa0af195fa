import { appendFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { formatRecipe, scrape } from 'dowser';
import { generateSite } from '../fixtures/generator.ts';
import { jumpingClock } from './support/clock.ts';
import { drain, logInto, tagsOf, test } from './support/scraping.ts';

// SEEDS=1-300 runs more, and OUTCOMES=FILE notes how each came out.
const seeds = (process.env.SEEDS ?? '1-16,495').split(',').flatMap((range) => {
  const [first, last = first] = range.split('-').map(Number);
  return Array.from({ length: last - first + 1 }, (_, n) => first + n);
});

for (const seed of seeds) {
  test(`site ${seed} comes out whole if it can be reached, and else is not called complete`, async ({ start }) => {
    const { site, parts, all, isReachable } = generateSite(seed);
    const log: string[] = [];
    const live = await start(site);
    const run = scrape(live.url, { delay: 0, retryFor: 3, clock: jumpingClock(), log: logInto(log) });
    const { tags, report } = await drain(run);
    const wanted = tagsOf(all);
    // A record that left during the run may be there or not.
    const isWhole = tagsOf(live.data).every((tag) => !wanted.includes(tag) || tags.includes(tag));
    const { status, source, reason, pagesRendered } = report;
    const outcome = JSON.stringify({ seed, isReachable, isWhole, status, source, pagesRendered, reason, parts });
    if (process.env.OUTCOMES) appendFileSync(process.env.OUTCOMES, `${outcome}\n`);

    const story = [outcome, ...log.slice(-12), run.recipe && formatRecipe(run.recipe)].join('\n');
    expect(isWhole || status !== 'complete', story).toBe(true);
    if (isReachable) expect([isWhole, status], story).toEqual([true, 'complete']);
    expect(
      tags.filter((tag, index) => !wanted.includes(tag) || tags.indexOf(tag) < index),
      story,
    ).toEqual([]);
  });
}
