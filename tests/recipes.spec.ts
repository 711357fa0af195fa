import { readFileSync, writeFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { formatRecipe, loadRecipe, parseRecipe, run, scrape } from 'dowser';
import { listPage } from '../fixtures/pages.ts';
import { html, json } from '../fixtures/server.ts';
import { plainApi } from '../fixtures/sites/case.ts';
import { pages } from '../fixtures/sites/pages.ts';
import { here } from './support/command.ts';
import { drain, test } from './support/scraping.ts';

const GOOD =
  'version: 1\npage: https://example.org/\nsource: api\nrequest:\n  url: https://example.org/l\nrecords:\n  path: $[*]\n';

const MISTAKES: Record<string, [text: string, says: RegExp]> = {
  'broken YAML': [`${GOOD}key: [id`, /line 8: this is not valid YAML/],
  'a misspelt setting': [GOOD.replace('records', 'recrods'), /line 7: "recrods" is no setting/],
  'a bad path': [`${GOOD}total: meta.total`, /line 8: "total" is not a path/],
  'a newer format': [GOOD.replace('1', '2'), /format version 2.*upgrade/],
  'a method that writes': [GOOD.replace('request:', 'request:\n  method: DELETE'), /line 5: .*only reads/],
  'leave to ignore robots.txt': [`${GOOD}ignoreRobots: [https://example.org]`, /"ignoreRobots" is no setting/],
  'leave to reach private addresses': [`${GOOD}allowPrivate: true`, /"allowPrivate" is no setting/],
  'a bad XPath': [GOOD.replace('path: $[*]', 'xpath: //li['), /XPath \/\/li\[ goes wrong at its end/],
};

for (const [name, [text, says]] of Object.entries(MISTAKES)) {
  test(`${name} is refused before any request`, () => expect(() => run(parseRecipe(text))).toThrow(says));
}

test('a recipe saved on Windows reads the same', async () => {
  writeFileSync(here('r.yaml'), Buffer.from(`\uFEFF${GOOD.replaceAll('\n', '\r\n')}`, 'utf16le'));
  expect(await loadRecipe(here('r.yaml'))).toEqual(parseRecipe(GOOD));
});

test('a recipe as people paste or type it reads the same', () => {
  const forms = [
    GOOD.replaceAll('\n', '\r'),
    `\`\`\`yaml\n${GOOD}\`\`\``,
    GOOD.replace('api', 'API').replace('1', '"1"'),
  ];
  for (const form of forms) expect(parseRecipe(form)).toEqual(parseRecipe(GOOD));
  expect(() => parseRecipe(GOOD.replace(': ', ':\u00a0'))).toThrow('no-break spaces');
});

test('the recipes in the docs are valid, and survive being written again', () => {
  const examples = [
    ...readFileSync(new URL('../docs/recipes.md', import.meta.url), 'utf8').matchAll(/```yaml\n(version:[^`]*)```/g),
  ];
  expect(examples.length).toBeGreaterThan(0);
  for (const [, text] of examples) expect(parseRecipe(formatRecipe(parseRecipe(text)))).toEqual(parseRecipe(text));
});

test.describe('with no healing, a site that has changed since the recipe was made', () => {
  const changed = async (start, before, after) => {
    let site = before;
    const live = await start({ ...before, answer: (...args) => site.answer(...args) });
    const learning = scrape(live.url, { delay: 0 });
    await learning.toArray();
    site = after;
    return (await drain(run(learning.recipe, { delay: 0, retryFor: 0, heal: false }))).report;
  };
  const links = pages['links that say next'];

  test('fails if the envelope is another', async ({ start }) => {
    const report = await changed(
      start,
      { path: '/api/plants', answer: plainApi },
      { answer: (_, { data }) => json({ stock: data }) },
    );
    expect(report).toMatchObject({ status: 'failed', reason: expect.stringContaining('$.plants[*]') });
  });

  test('is partial if a list of one page now says that it has more', async ({ start }) => {
    const site = (more: boolean) => ({
      path: '/l',
      answer: (q, { data }) => q.path === '/l' && json({ rows: data.slice(0, 7), hasMore: more }),
    });
    expect((await changed(start, site(false), site(true))).status).toBe('partial');
  });

  test('fails if the list is built another way', async ({ start }) => {
    const report = await changed(start, links, {
      answer: (_, { data }) => html(listPage(data, '').replaceAll('<li', '<p').replaceAll('h3>', 'b>')),
    });
    expect(report).toMatchObject({ status: 'failed', reason: expect.stringContaining('Nothing on page 1 matches') });
  });

  test('is partial if a field has gone', async ({ start }) => {
    const report = await changed(start, links, {
      answer: (_, { data }) => html(listPage(data.slice(0, 7), '').replace(/<span.*?<\/li>/g, '</li>')),
    });
    expect(report).toMatchObject({ status: 'partial', reason: expect.stringContaining('"price"') });
  });

  test('is partial if the pager is no longer a link', async ({ start }) => {
    const report = await changed(start, links, {
      answer: (_, { data }) => html(listPage(data.slice(0, 10), '<button>Next</button>')),
    });
    expect(report.status).toBe('partial');
  });
});
