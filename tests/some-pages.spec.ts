// What a script or a redesign changes on only some of a site's pages.
import { expect } from '@playwright/test';
import { html, json, type Site } from '../fixtures/server.ts';
import { read, recordsIn, reported } from './support/command.ts';
import { test } from './support/scraping.ts';

const page = (main: string, head = '') => html(`<!doctype html><title>Nursery</title>${head}<main>${main}</main>`);
const links = (plants) =>
  plants.map(({ id, name, cost }) => `<li><a href="/item/${id}">${name}</a> <b>£${cost}</b></li>`).join('');
const plantAt = (path: string, data) => data.find(({ id }) => path.endsWith(`/${id}`));

test('a crawl finds the links that a script adds to only the longer listings', async ({ start }) => {
  const bounds = { bulbs: [0, 4], ferns: [4, 10], herbs: [10, 13], shrubs: [13, 24] };
  const menu = Object.keys(bounds).map((name) => `<a href="/aisle/${name}">${name}</a>`);
  const live = await start({
    count: 24,
    answer({ path }, { data }) {
      const [, kind, name] = path.split('/');
      const own = data.slice(...(bounds[name] ?? []));
      const script = `fetch('/rest/${name}').then((got) => got.json()).then((rest) => { document.querySelector('ul').innerHTML += (${links})(rest); })`;
      if (kind === 'rest') return json(own.slice(6));
      if (kind === 'aisle') return page(`<h1>${name}</h1><ul>${links(own.slice(0, 6))}</ul><script>${script}</script>`);
      if (kind === 'item')
        return page(`<h1>${plantAt(path, data).name}</h1><p>It likes a sunny wall and a soil that drains well.</p>`);
      return path === '/' && page(`<nav>${menu.join(' ')}</nav>`);
    },
  });
  const { code, records, stderr } = await reported(['crawl', live.url, '--match', '/item/*']);
  expect([code, records.length], stderr).toEqual([0, 24]);
});

test('an author whom a script fills in on the later posts is found', async ({ start }) => {
  const text =
    '<p>It grows slowly, wants little water, and should be pruned late in the winter, before the sap has begun to rise.</p>';
  const live = await start({
    count: 7,
    answer({ path }, { data }) {
      const plant = plantAt(path, data);
      if (!plant) return path === '/' && page(`<h1>Notes</h1><ul>${links(data)}</ul>`);
      const fill = `document.querySelector('.author').textContent ||= 'Guest Writer'`;
      const byline = `<p>By <span class="author">${data.indexOf(plant) < 5 ? 'Staff Writer' : ''}</span></p>`;
      const article = `<article><h1>${plant.name}</h1>${byline}<time datetime="${plant.added}">June</time>${text.repeat(5)}</article>`;
      return page(`${article}<script>${fill}</script>`, '<meta property="og:type" content="article">');
    },
  });
  const { code, records, stderr } = await reported(['crawl', live.url, '--match', '/item/*']);
  const wanted = [...Array(5).fill('Staff Writer'), ...Array(2).fill('Guest Writer')];
  expect([code, records.map(({ author }) => author)], stderr).toEqual([0, wanted]);
});

const redesigned: Site = {
  count: 12,
  answer({ path }, { data, state }) {
    const plant = plantAt(path, data);
    const box = (kind: string, tag: string, { name, cost }) =>
      `<div class="${kind}"><${tag} class="name">${name}</${tag}><p class="price">£${cost}</p></div>`;
    if (!plant) return path === '/' && page(`<h1>Plants</h1><ul>${links(data)}</ul>`);
    const other = data[(data.indexOf(plant) + 1) % data.length];
    return page(
      state.isNew
        ? `${box('sheet', 'h1', plant)}<aside>${box('plant', 'h3', other)}</aside>`
        : box('plant', 'h1', plant),
    );
  },
};

test("a crawl's selector that has come to match a suggestion is healed, or else doubted", async ({ start }) => {
  const live = await start(redesigned);
  const selectors = ['--css', '.plant', '--field', 'name=.name', '--field', 'price=.price'];
  const files = ['-o', 'p.jsonl', '--state', 's'];
  await reported(['crawl', live.url, '--match', '/item/*', ...selectors, ...files, '--save-recipe', 'r.yaml']);
  const before = recordsIn(read('p.jsonl'));
  live.state.isNew = true;
  const unhealed = await reported(['run', 'r.yaml', ...files, '--no-heal']);
  expect([unhealed.code, unhealed.report.reason]).toEqual([3, expect.stringContaining('what other pages gave')]);
  const healed = await reported(['run', 'r.yaml', ...files]);
  expect([healed.code, healed.report.healed, recordsIn(read('p.jsonl'))], healed.stderr).toEqual([0, true, before]);
});
