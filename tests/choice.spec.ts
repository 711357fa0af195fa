// The doubt `choice`, and pointing on live pages.

import { writeFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { parse } from 'yaml';
import { layout, tiles } from '../fixtures/pages.ts';
import { TAG } from '../fixtures/plants.ts';
import { html, json } from '../fixtures/server.ts';
import { others, twoLists } from '../fixtures/sites/close-call.ts';
import { post } from '../fixtures/sites/things.ts';
import { here, NO_BROWSER, read, reported, runCommand } from './support/command.ts';
import { tagsOf, test } from './support/scraping.ts';

const tagsIn = (records) => records.map((record) => JSON.stringify(record).match(TAG)[0]);

test('a close call names its rival, is settled by either option, and is not in the recipe', async ({ start }) => {
  const live = await start(twoLists);
  let url = '';
  for (let count = 3; count <= 30 && !url; count++) {
    const { code } = await reported(['extract', `${live.url}?n=${count}`]);
    if (code === 3) url = `${live.url}?n=${count}`;
  }
  const unsure = await reported(['scrape', url, '--save-recipe', 'r.yaml']);
  expect([unsure.code, unsure.report.doubts.map(({ kind }) => kind)]).toEqual([3, ['choice']]);
  expect(unsure.report.reason).toMatch(
    /not sure that you meant \d+ rows such as ".+": for \d+ rows such as ".+", add --want /,
  );
  const lists = [tagsOf(live.data.slice(0, Number(url.split('=')[1]))), tagsOf(others)];
  const rival = await reported(['scrape', url, '--want', unsure.report.alternative]);
  expect([rival.code, [tagsIn(unsure.records), tagsIn(rival.records)].sort()]).toEqual([0, lists.sort()]);
  for (const args of [
    ['scrape', url, '--accept', 'choice'],
    ['extract', url, '--accept', 'choice'],
    ['run', 'r.yaml'],
  ]) {
    const { code, records } = await reported(args);
    expect([code, records], args.join(' ')).toEqual([0, unsure.records]);
  }
});

test("a post's comments are not surely what was meant, however many they are", async ({ start }) => {
  const live = await start({
    count: 40,
    answer(q, { data }) {
      const remarks = data.map(
        ({ id, name, added }) =>
          `<li class="comment"><a href="/grower/${id}">Grower ${id}</a> <time>${added}</time><p>My ${name} has stood three winters on a slope.</p></li>`,
      );
      return q.path === '/' && html(post(others[0]).replace(/<ol>.*<\/ol>/s, `<ol>${remarks.join('')}</ol>`));
    },
  });
  const { code, report } = await reported(['scrape', live.url]);
  expect([code, report.records, report.reason]).toEqual([3, 40, expect.stringContaining('--one')]);
  expect((await reported(['scrape', live.url, '--one'])).records).toMatchObject([{ title: others[0].name }]);
});

test('one thing is the whole of an object, and one that lacks a page or a call is in doubt', async ({ start }) => {
  const live = await start({
    answer(q, { data }) {
      if (q.path === '/bed.json') return json({ bed: 'North', soil: 'clay', plants: data.slice(0, 12) });
      if (q.path === '/api/streets') return json({}, 500);
      if (q.path === '/dry') return html('<h1>Outages</h1><p>These are dry.</p><script>fetch("/api/streets")</script>');
      const article = post(data[0]).replace(/<section id="comments">.*<\/section>/s, '');
      return q.path === '/story' && html(article.replace('</head>', '<link rel="next" href="?page=2">$&'));
    },
  });
  expect((await reported(['scrape', `${live.origin}/bed.json`, '--one'])).records).toMatchObject([{ bed: 'North' }]);
  const { code, report } = await reported(['scrape', `${live.origin}/story`]);
  expect([code, report.records, report.reason]).toEqual([3, 1, expect.stringContaining('/story?page=2')]);
  const thin = await reported(['scrape', `${live.origin}/dry`, '--one', '--retry-for', '0']);
  expect([thin.code, thin.report.reason]).toEqual([3, expect.stringMatching(/shows little, and .*answered 500/)]);
});

test('to accept that an article goes on is not to choose it over a list', async ({ start }) => {
  const live = await start({
    answer(q, { data }) {
      const page = post(data[0]).replace(
        /<section id="comments">.*<\/section>/s,
        `<ul>${tiles(data.slice(0, q.number('n')))}</ul>`,
      );
      return q.path === '/' && html(page.replace('</head>', `<link rel="next" href="?n=${q.number('n')}&page=2">$&`));
    },
  });
  const outcomeWith = async (...kinds) => {
    const { code, report } = await reported([
      'scrape',
      `${live.url}?n=6`,
      ...kinds.flatMap((kind) => ['--accept', kind]),
    ]);
    return [code, report.reason];
  };
  expect(await outcomeWith('more')).toEqual([3, expect.stringContaining('not sure that you meant')]);
  expect(await outcomeWith('choice')).toEqual([3, expect.stringContaining('the article goes on')]);
  expect((await outcomeWith('more', 'choice'))[0]).toBe(0);
});

test('a lone field that matches nothing is named, whatever doubts are accepted', async ({ start }) => {
  const live = await start(withSmallLists);
  const { code, stderr } = await reported(['scrape', live.url, '--field', 'x=.nope', '--accept', 'pager']);
  expect([code, stderr]).toEqual([1, expect.stringContaining('The field "x" (.nope) matches nothing')]);
});

const withSmallLists = {
  count: 25,
  answer: (q, { data }) =>
    q.path === '/' &&
    html(
      layout(
        `<ul>${tiles(data)}</ul><ol>${others
          .slice(0, 3)
          .map(
            ({ name }, at) =>
              `<li><span>${849 + at * q.number('day')} sold</span> <a href="/top/${at}">${name}</a></li>`,
          )
          .join(
            '',
          )}</ol><form>${['Name', 'Mail', 'Town'].map((name) => `<p class="field"><label>${name}</label> <i>Required</i> <input></p>`).join('')}</form>`,
      ),
    ),
};

test('a preview offers a small list, by words that will last', async ({ start }) => {
  const live = await start(withSmallLists);
  const { stdout } = await runCommand(['preview', `${live.url}?day=1`, '--delay', '0']);
  const [, flags] = /\nOther list.*3 records.*?: (--want .*)/.exec(stdout) ?? [];
  expect(flags, stdout).not.toMatch(/\d/);
  expect(stdout).not.toContain('Required');
  const words = [...flags.matchAll(/--want (?:'(.*?)'|(\S+))/g)].flatMap(([, quoted, bare]) => [
    '--want',
    quoted ?? bare,
  ]);
  const { code, records } = await reported(['scrape', `${live.url}?day=2`, ...words]);
  expect([code, tagsIn(records)]).toEqual([0, tagsOf(others.slice(0, 3))]);
});

const drawnFromData = {
  count: 12,
  answer: (q, { data }) =>
    q.path === '/l'
      ? json(
          data.map(({ name, soil, grower }) => ({
            name,
            note: `Likes ${soil} soil, by ${grower.code}`,
            bed: grower.code.slice(1),
          })),
        )
      : q.path === '/' &&
        html(
          layout(`<ul id="out"></ul><script>fetch('/l').then((r) => r.json()).then((all) => {
            out.innerHTML = all.map((p) => '<li><h3>' + p.name + '</h3><p>' + p.note + '</p><i>row ' + (p.bed * 7 + 100) + '</i></li>').join('');
          });</script>`),
        ),
};

test('a recipe holds what an example stands for, in data and in markup', async ({ start }) => {
  const live = await start(drawnFromData);
  const soils = await reported(['scrape', live.url, '--field', 'soil=like:peat', '--save-recipe', 'r.yaml']);
  expect([soils.report.source, soils.records.map(({ soil }) => soil)]).toEqual([
    'api',
    live.data.map(({ soil }) => soil),
  ]);
  expect([Object.keys(soils.records[0]), read('r.yaml').includes('like:')]).toEqual([
    ['name', 'note', 'bed', 'soil'],
    false,
  ]);
  expect((await reported(['run', 'r.yaml'], NO_BROWSER)).records).toEqual(soils.records);

  // The page works this value out, so the API lacks it.
  const rows = await reported(['scrape', live.url, '--columns', 'title,row=like:114', '--save-recipe', 'rows.yaml']);
  expect(rows.records).toEqual(
    live.data.map(({ name, grower }) => ({ title: name, row: `${grower.code.slice(1) * 7 + 100}` })),
  );
  expect(parse(read('rows.yaml')).source).toBe('dom');

  const refused = await runCommand(['run', 'r.yaml', '--columns', 'x=like:peat']);
  expect([refused.code, refused.stderr]).toEqual([
    2,
    expect.stringContaining('like: is for scrape, preview and extract'),
  ]);
});

test('rows that were pointed at in a side column are in the recipe too', async ({ start }) => {
  const live = await start({
    count: 12,
    answer: (q, { data }) =>
      q.path === '/' && html(layout(`<ul>${tiles(data)}</ul><aside><ul>${tiles(others)}</ul></aside>`)),
  });
  const want = ['--want', live.data[1].name, '--want', others[1].name];
  for (const args of [
    ['scrape', live.url, ...want, '--save-recipe', 'r.yaml'],
    ['run', 'r.yaml'],
  ]) {
    const { code, records } = await reported(args);
    expect([code, tagsIn(records)], args[0]).toEqual([0, expect.arrayContaining(tagsOf([...live.data, ...others]))]);
  }
});

test('an example that a second call fills in is read from the page', async ({ start }) => {
  const load = `const rows = await ask('/rows'), yards = await ask('/yards');
    return { html: rows.map(({ name, yard }) => '<li><h3>' + name + '</h3><p>' + yards[yard].title + '</p></li>').join('') };`;
  const live = await start({
    count: 12,
    app: { ui: 'none', load },
    answer: ({ path }, { data }) =>
      (path === '/rows' && json(data.map(({ id, name }, at) => ({ id, name, yard: at % 8 })))) ||
      (path === '/yards' && json([...'ABCDEFGH'].map((letter, id) => ({ id, title: `Yard ${letter}` })))),
  });
  const { code, records } = await reported(['scrape', live.url, '--field', 'grown=like:Yard C']);
  expect([code, records.map(({ grown }) => grown.at(-1)).join('')]).toEqual([0, 'ABCDEFGHABCD']);
});

test('bare text that may end a row or begin the next is in doubt, and the recipe settles it', async ({ start }) => {
  const notes = ['粘土を好む', '日向が必要', '風に弱い', '高く育つ', '甘い香り', 'よく広がる', null];
  const rows = notes.map((note, n) => `<h3><a href="/p/${n}">Plant number ${n}</a></h3>\n${note ?? ''}\n`);
  const live = await start({ answer: (q) => q.path === '/' && html(layout(`<div>植物一覧\n${rows.join('')}</div>`)) });
  for (const args of [
    ['extract', live.url],
    ['scrape', live.url, '--save-recipe', 'r.yaml'],
  ]) {
    const { code, report } = await reported(args);
    expect([code, report.reason]).toEqual([3, expect.stringContaining('remove "linesBefore"')]);
  }
  writeFileSync(here('r.yaml'), read('r.yaml').replace(/^ *linesBefore: .*\n/m, ''));
  const { code, records } = await reported(['run', 'r.yaml']);
  expect([code, records.map((record) => Object.values(record)[2])]).toEqual([0, notes]);
});
