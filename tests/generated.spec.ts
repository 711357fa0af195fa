import { appendFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { formatRecipe, scrape } from 'dowser';
import { generateSite } from '../fixtures/generator.ts';
import { generatePages } from '../fixtures/page-generator.ts';
import { jumpingClock } from './support/clock.ts';
import { drain, logInto, tagsOf, test } from './support/scraping.ts';

// SEEDS=1-300 runs more, -g 'API|pages' chooses the generator, and OUTCOMES=FILE notes how each came out.
const seedsIn = (ranges: string) =>
  ranges.split(',').flatMap((range) => {
    const [first, last = first] = range.split('-').map(Number);
    return Array.from({ length: last - first + 1 }, (_, n) => first + n);
  });
const sites = [
  ...seedsIn(process.env.SEEDS ?? '1-16,495').map((seed) => ({ name: 'API', seed, generate: generateSite })),
  ...seedsIn(process.env.SEEDS ?? '1-8').map((seed) => ({ name: 'pages', seed, generate: generatePages })),
];

for (const { name, seed, generate } of sites) {
  test(`${name} ${seed}: whole if it can be reached, and else not called complete`, async ({ start }) => {
    const { site, parts, all, isReachable } = generate(seed);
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
