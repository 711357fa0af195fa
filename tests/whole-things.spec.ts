// The record of a page about one thing is in doubt where it may not be whole, however that page is reached.

import { writeFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { html, json } from '../fixtures/server.ts';
import { blog, post } from '../fixtures/sites/things.ts';
import { here, reported } from './support/command.ts';
import { test } from './support/scraping.ts';

async function outcomeOf(...args) {
  const { code, report } = await reported(args);
  return [code, report.reason];
}

const NEXT = '<link rel="next" href="?page=2">';
const goesOn = (path) => [3, expect.stringContaining(`${path}?page=2`)];

/** A blog without comments, whose posts in `state.cut` have a second page. `state.declare` says so. */
const cutBlog = {
  ...blog,
  answer(q, site) {
    const plant = site.data.find(({ id }) => q.path === `/blog/${id}`);
    if (!plant) return blog.answer(q, site);
    const { cut = [], declare = NEXT } = site.state;
    const article = post(plant).replace(/<section id="comments">.*<\/section>/s, '');
    return html(cut.includes(plant.id) ? article.replace('</head>', `${declare}$&`) : article);
  },
};

test('a recipe sees at each run whether its article goes on', async ({ start }) => {
  const live = await start(cutBlog);
  const { id } = live.data[0];
  expect((await outcomeOf('scrape', `${live.origin}/blog/${id}`, '--save-recipe', 'r.yaml'))[0]).toBe(0);
  live.state.cut = [id];
  expect(await outcomeOf('run', 'r.yaml')).toEqual(goesOn(id));
  expect((await outcomeOf('run', 'r.yaml', '--accept', 'more'))[0]).toBe(0);
});

test('a recipe keeps the browser where only a script declares the later page', async ({ start }) => {
  const live = await start(cutBlog);
  const { id } = live.data[0];
  live.state.cut = [id];
  live.state.declare = `<script>document.head.insertAdjacentHTML('beforeend', '${NEXT}')</script>`;
  expect(await outcomeOf('scrape', `${live.origin}/blog/${id}`, '--save-recipe', 'r.yaml')).toEqual(goesOn(id));
  expect(await outcomeOf('run', 'r.yaml')).toEqual(goesOn(id));
  live.state.cut = [];
  expect((await outcomeOf('run', 'r.yaml'))[0]).toBe(0);
});

test("a record's own page that goes on is named, unless its text is not taken", async ({ start }) => {
  const live = await start(cutBlog);
  const { id } = live.data[4];
  live.state.cut = [id];
  const { code, report, records } = await reported(['scrape', live.url, '--details']);
  expect([code, report.reason]).toEqual(goesOn(id));
  expect(records.filter(({ text }) => text)).toHaveLength(live.data.length);
  for (const options of [
    ['--accept', 'more'],
    ['--detail-field', 'by=.byline a'],
  ])
    expect((await outcomeOf('scrape', live.url, '--details', ...options))[0]).toBe(0);
});

test('a sweep names the article that goes on', async ({ start }) => {
  const live = await start(cutBlog);
  const ids = live.data.slice(0, 3).map(({ id }) => id);
  live.state.cut = [ids[2]];
  writeFileSync(here('ids.txt'), ids.join('\n'));
  const sweep = ['scrape', `${live.origin}/blog/{id}`, '--each', 'id=ids.txt'];
  expect(await outcomeOf(...sweep)).toEqual(goesOn(ids[2]));
  expect((await outcomeOf(...sweep, '--accept', 'more'))[0]).toBe(0);
});

test('a recipe from a page whose call failed is in doubt until the call answers, and then has its text', async ({
  start,
}) => {
  const script =
    'fetch("/api/streets").then((r) => r.ok && r.text()).then((t) => t && document.querySelector("p").append(t))';
  const live = await start({
    answer(q, { state }) {
      if (q.path === '/api/streets') return state.isUp ? html(' Mill Lane') : json({}, 500);
      return q.path === '/' && html(`<h1>Outages</h1><p>These are dry:</p><script>${script}</script>`);
    },
  });
  const failed = [3, expect.stringMatching(/shows little, and .*answered 500/)];
  expect(await outcomeOf('scrape', live.url, '--one', '--retry-for', '0', '--save-recipe', 'r.yaml')).toEqual(failed);
  expect(await outcomeOf('run', 'r.yaml', '--retry-for', '0')).toEqual(failed);
  live.state.isUp = true;
  const { code, records } = await reported(['run', 'r.yaml']);
  expect([code, records[0].text]).toEqual([0, expect.stringContaining('These are dry: Mill Lane')]);
});

test('a call that the site does not know hides no failed one', async ({ start }) => {
  const script = 'fetch("/api/banner").then(() => fetch("/api/streets"))';
  const live = await start({
    answer(q) {
      if (q.path.startsWith('/api/')) return json({}, q.path === '/api/streets' ? 500 : 404);
      return q.path === '/' && html(`<h1>Outages</h1><p>These are dry.</p><script>${script}</script>`);
    },
  });
  const { code, report } = await reported(['scrape', live.url, '--one', '--retry-for', '0']);
  expect([code, report.reason]).toEqual([3, expect.stringMatching(/shows little, and .*answered 500/)]);
});

test('an article that is read from data is in doubt too, where it has a later page', async ({ start }) => {
  const paragraphs = ['Dig', 'Sow', 'Weed', 'Reap'].map(
    (word) => `${word} ${'and so the bed is dug once more, '.repeat(9)}`,
  );
  const story = {
    id: 7,
    title: 'A year in the north bed',
    author: 'Grower 7',
    date: '2024-06-30',
    body: paragraphs.join('\n'),
  };
  const page = `<html><head><title>${story.title}</title><meta property="og:type" content="article"><link rel="next" href="?page=2"></head><body><main></main>
    <script>fetch('/api/story/7').then((answer) => answer.json()).then(({ title, author, date, body }) => {
      document.querySelector('main').innerHTML = '<article><h1>' + title + '</h1><p>By ' + author + ' <time>' + date + '</time></p><p>' + body.replaceAll('\\n', '<p>');
    })</script></body></html>`;
  const live = await start({
    answer: (q) => (q.path === '/api/story/7' ? json(story) : q.path === '/story/7' && html(page)),
  });
  for (const options of [[], ['--one']]) {
    const { code, report } = await reported([
      'scrape',
      `${live.origin}/story/7`,
      '--save-recipe',
      'r.yaml',
      ...options,
    ]);
    expect([code, report.source, report.reason]).toEqual([3, 'api', expect.stringContaining('/story/7?page=2')]);
    expect(await outcomeOf('run', 'r.yaml')).toEqual([3, expect.stringContaining('had later pages')]);
    expect((await outcomeOf('run', 'r.yaml', '--accept', 'more'))[0]).toBe(0);
  }
});

test('an article whose text is many short parts is in doubt like one long text', async ({ start }) => {
  const lines = Array.from(
    { length: 30 },
    (_, n) => `<p>In week ${n + 1} the north bed is dug and raked once more.</p>`,
  );
  const head = `<title>A year</title><meta property="og:type" content="article">${NEXT}`;
  const live = await start({
    answer: (q) =>
      q.path === '/story' && html(`<head>${head}</head><article><h1>A year</h1>${lines.join('')}</article>`),
  });
  const fields = ['--one', '--field', 'lines=article p |> all'];
  expect(await outcomeOf('scrape', `${live.origin}/story`, ...fields)).toEqual(goesOn('/story'));
});

test('a recipe with fields or a kind is in doubt too, while its page shows little and a call fails', async ({
  start,
}) => {
  const page = '<h1>Outages</h1><p>These are dry:</p><script>fetch("/api/streets")</script>';
  const live = await start({
    answer: (q) => (q.path === '/api/streets' ? json({}, 500) : q.path === '/' && html(page)),
  });
  const failed = [3, expect.stringMatching(/shows little, and .*answered 500/)];
  for (const options of [
    ['--field', 'streets=p'],
    ['--kind', 'article'],
  ]) {
    const args = [live.url, '--one', ...options, '--retry-for', '0', '--save-recipe', 'r.yaml'];
    expect(await outcomeOf('scrape', ...args)).toEqual(failed);
    expect(await outcomeOf('run', 'r.yaml', '--retry-for', '0')).toEqual(failed);
  }
});
