// What the command line gives programs and agents: JSON previews and errors, and Markdown.

import { appendFileSync, writeFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { json } from '../fixtures/server.ts';
import { plainApi, plainLoad } from '../fixtures/sites/case.ts';
import { blog, paragraphsOf } from '../fixtures/sites/things.ts';
import { here, read, recordsIn, reported, runCommand } from './support/command.ts';
import { test } from './support/scraping.ts';

const quick = (...args: string[]) => runCommand([...args, '--delay', '0']);

test('preview --json has the lists, their first rows and the estimate', async ({ start }) => {
  const live = await start({ app: { load: plainLoad }, answer: plainApi });
  const { code, stdout } = await quick('preview', live.url, '--json');
  const { lists, estimate, report } = JSON.parse(stdout);
  expect([code, lists[0].rows, estimate.total, report.doubts]).toEqual([0, live.data.slice(0, 10), 87, []]);
});

test('each JSON error has its kind and its remedies', async ({ start }) => {
  const live = await start({ robots: 'User-agent: *\nDisallow: /private' });
  const url = `${live.origin}/private`;
  const robots = {
    kind: 'robots',
    remedies: [{ options: { ignoreRobots: [live.origin] }, flags: ['--ignore-robots', live.origin] }],
  };
  for (const command of ['scrape', 'preview', 'discover', 'extract']) {
    const { code, stderr } = await quick(command, url, '--log-format', 'json');
    expect([code, recordsIn(stderr).at(-1)], command).toMatchObject([4, { level: 'error', ...robots }]);
  }
  for (const command of ['preview', 'discover'])
    expect(JSON.parse((await quick(command, url, '--json')).stdout).error).toMatchObject(robots);
  const { stderr } = await quick('scrape', 'example.org', '--log-format', 'json');
  expect(JSON.parse(stderr)).toMatchObject({
    kind: 'usage',
    remedies: [{ advice: 'Write it as https://example.org.', options: null }],
  });
  const { report } = await reported(['scrape', url]);
  expect(report.doubts).toMatchObject([
    { kind: 'fault', fault: 'robots', remedies: [{ options: robots.remedies[0].options }] },
  ]);
});

test.describe('--format markdown', () => {
  test("writes a list as a table in which the site's text stays text, and reads it back", async ({ start }) => {
    const odd = { id: 1, name: '<img src=x> a|b\n*c* [d](javascript:e) \\', url: 'https://example.org/a_b' };
    const live = await start({
      path: '/all',
      answer: (q, { state }) => q.path === '/all' && json([odd, { id: 2, name: state.name ?? 'Oak' }]),
    });
    expect((await quick('scrape', live.url, '--format', 'markdown')).stdout.split('\n')).toEqual([
      '| id | name | url |',
      '| --- | --- | --- |',
      String.raw`| 1 | \<img src=x\> a\|b<br>\*c\* \[d\](javascript:e) \\ | <https://example.org/a_b> |`,
      '| 2 | Oak |  |',
      '',
    ]);
    await quick('scrape', live.url, '-o', 'all.md');
    live.state.name = 'Elm';
    await quick('scrape', live.url, '-o', 'all.md', '--changes', 'changes.jsonl');
    expect(recordsIn(read('changes.jsonl')).map(({ fields }) => fields)).toEqual([
      { name: { old: 'Oak', new: 'Elm' } },
    ]);
  });

  test('writes pages as documents, in a scrape, an extraction and a crawl', async ({ start }) => {
    const live = await start(blog);
    const [first] = live.data;
    for (const command of ['scrape', 'extract']) {
      const { code, stdout } = await quick(command, `${live.origin}/blog/${first.id}`, '--format', 'markdown');
      expect([code, stdout]).toEqual([0, expect.stringMatching(new RegExp(`^# .*${first.name}`, 'm'))]);
      expect(stdout).toContain(`\n\n${paragraphsOf(first)[0].replace('water', `[water](${live.origin}/water)`)}\n\n`);
    }
    const crawl = ['crawl', live.url, '--match', '/blog/*', '-o', 'posts.md', '--save-recipe', 'r.yaml'];
    const { code, report, stderr } = await reported(crawl);
    const posts = read('posts.md');
    expect([code, posts.match(/^# /gm).length], stderr).toEqual([0, report.records]);
    const again = await reported(['run', 'r.yaml', '-o', 'posts.md', '--changes', 'changes.jsonl']);
    expect([again.code, read('posts.md'), read('changes.jsonl')]).toEqual([0, posts, '']);
  });

  test("leaves a person's note in a document alone", async ({ start }) => {
    const live = await start(blog);
    const write = () => quick('extract', `${live.origin}/blog/${live.data[0].id}`, '-o', 'post.md');
    await write();
    expect((await write()).code).toBe(0);
    appendFileSync(here('post.md'), 'Ask about the ferns.\n');
    const before = read('post.md');
    expect([(await write()).code, read('post.md')]).toEqual([3, before]);
  });

  test("leaves a person's own text alone", async ({ start }) => {
    const live = await start({ path: '/all', answer: (q, { data }) => q.path === '/all' && json(data) });
    writeFileSync(here('README.md'), '# My project\n');
    await quick('scrape', live.url, '-o', 'noted.md');
    appendFileSync(here('noted.md'), '\nAsk about the ferns.\n');
    for (const name of ['README.md', 'noted.md']) {
      const before = read(name);
      expect([(await quick('scrape', live.url, '-o', name)).code, read(name)]).toEqual([3, before]);
    }
  });
});
