import { writeFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { parseRecipe } from 'dowser';
import { otherPlants, plants } from '../fixtures/plants.ts';
import { html, json } from '../fixtures/server.ts';
import { changing, redesigned } from '../fixtures/sites/changing.ts';
import { here, NO_BROWSER, read, recordsIn, reported } from './support/command.ts';
import { test } from './support/scraping.ts';

async function learned(start, site, ...flags: string[]) {
  const live = await start(site);
  const { code, records } = await reported(['scrape', live.url, '--save-recipe', 'r.yaml', ...flags]);
  expect(code).toBe(0);
  return { live, records };
}

test('a moved endpoint with renamed fields is healed, and written back around the comments', async ({ start }) => {
  const { live } = await learned(start, changing());
  expect(parseRecipe(read('r.yaml')).expect).toEqual({
    atLeast: 44,
    fields: ['id', 'name', 'cost', 'soil', 'added', 'grower.code', 'grower.organic'],
    filled: { id: 1, name: 1, cost: 1, soil: 1, added: 1, 'grower.code': 1, 'grower.organic': 1 },
  });
  writeFileSync(
    here('r.yaml'),
    `${read('r.yaml').replace('source: api', '# Mine.\nsource: api # And mine.')}\nchanges: { ignore: [id] } # Not of interest.\n`,
  );
  const nightly = ['run', 'r.yaml', '--state', 'state', '-o', 'out.jsonl', '--changes', 'c.jsonl'];
  await reported(nightly);
  live.state.version = 2;
  live.data[3].cost = 99;
  const before = read('out.jsonl');
  expect([(await reported([...nightly, '--no-heal'])).code, read('out.jsonl')]).toEqual([1, before]);

  const { code, report, stderr } = await reported([...nightly, '--update-recipe']);
  expect([code, read('out.jsonl')], stderr).toEqual([
    0,
    live.data.map((plant) => `${JSON.stringify(plant)}\n`).join(''),
  ]);
  expect(report).toMatchObject({ healed: true, changes: { added: 0, changed: 1, removed: 0 } });
  expect(report.healing).toEqual(
    expect.arrayContaining([
      expect.stringMatching(/^endpoint: was .*plants, is .*catalog$/),
      'field cost: is now taken from pricing.amount',
    ]),
  );
  expect(read('r.yaml')).toMatch(/# Mine\.\nsource: api # And mine\.[\s\S]*v2\/catalog[\s\S]*# Not of interest/);
  expect((await reported(nightly, NO_BROWSER)).report).toMatchObject({
    status: 'complete',
    healed: false,
    changes: { baseline: 'state', changed: 0 },
  });
});

test("with no earlier run at hand, the recipe's fingerprint keeps the user's fields", async ({ start }) => {
  const { live, records } = await learned(
    start,
    changing(),
    '--field',
    'what=name |> regex:PL-\\d+',
    '--field',
    'price=cost',
    '--field',
    'by=grower.code',
  );
  live.state.version = 2;
  expect(await reported(['run', 'r.yaml'])).toMatchObject({ code: 0, records, report: { healed: true } });
});

test('paging that has changed is healed with no record twice, and the state keeps the cure', async ({ start }) => {
  const { live } = await learned(start, changing());
  live.state.version = 3;
  const command = ['run', 'r.yaml', '--state', 'state'];
  expect(await reported(command)).toMatchObject({
    code: 0,
    records: live.data,
    report: { healing: [expect.stringContaining('query.pg')] },
  });
  expect(await reported(command, NO_BROWSER)).toMatchObject({ code: 0, records: live.data });
});

test('a field that is renamed in place is found; one that is gone fails loudly', async ({ start }) => {
  const { live } = await learned(start, changing());
  live.state.reshape = ({ added, ...plant }) => ({ ...plant, since: added });
  expect(await reported(['run', 'r.yaml'])).toMatchObject({
    code: 0,
    records: live.data,
    report: { healing: ['field added: is now taken from since'] },
  });
  live.state.reshape = ({ added, ...plant }) => plant;
  expect((await reported(['run', 'r.yaml'])).report).toMatchObject({
    status: 'partial',
    healed: false,
    reason: expect.stringContaining('no record has added'),
  });
});

for (const [name, data] of Object.entries({
  'another list': otherPlants(87),
  'another list with the same ids': otherPlants(87).map((plant, n) => ({
    ...plant,
    id: plants(87)[n].id,
    cost: n + 0.5,
    soil: `s${n % 4}`,
    grower: { code: `H${n % 7}` },
  })),
  'the list without its filter': plants(900),
})) {
  test(`${name} is not taken for the old one`, async ({ start }) => {
    const { live } = await learned(start, changing(), '-o', 'out.jsonl');
    const before = read('out.jsonl');
    Object.assign(live, { data, state: { version: 2 } });
    const { code, report } = await reported(['run', 'r.yaml', '-o', 'out.jsonl', '--update-recipe']);
    expect([code, report.reason, read('out.jsonl')]).toEqual([
      1,
      expect.stringContaining('not recognisably the same'),
      before,
    ]);
  });
}

for (const flags of [[], ['--css', 'article.plant', '--field', 'plant=h3', '--field', 'euros=.price |> number']]) {
  test(`a redesign is healed, with ${flags.length ? "the user's" : 'learned'} selectors`, async ({ start }) => {
    const { live } = await learned(start, redesigned, '-o', 'out.jsonl', ...flags);
    const before = recordsIn(read('out.jsonl'));
    live.state.redesigned = true;
    const { code, report, stderr } = await reported(['run', 'r.yaml', '-o', 'out.jsonl', '--update-recipe']);
    expect([code, report.healed, recordsIn(read('out.jsonl'))], stderr).toEqual([0, true, before]);
    expect((await reported(['run', 'r.yaml'], NO_BROWSER)).records).toEqual(before);
  });
}

test('a site cannot have a variable sent to it by naming one', async ({ start }) => {
  const site = changing();
  const { live } = await learned(start, {
    ...site,
    app: (one) => ({ load: site.app(one).load.replace('plants?', () => `plants?x=$' + '{DOWSER_SECRET}&`) }),
  });
  const { code, stderr } = await reported(['run', 'r.yaml'], { DOWSER_SECRET: 'hush-hush' });
  expect(code, stderr + read('r.yaml')).toBe(0);
  expect(live.log.filter(({ url }) => url.includes('hush'))).toEqual([]);
});

for (const isUnwrapped of [true, false])
  test(`a healed recipe keeps its names, ${isUnwrapped ? 'without' : 'with'} the site's wrappers`, async ({
    start,
  }) => {
    const site = {
      count: 12,
      app: ({ state }) => ({
        ui: 'none',
        load: `return { rows: (await ask('/v${state.version ?? 1}/plants')).map(({ id, fields }) => ({ id, ...fields })) };`,
      }),
      answer: (q, { data, state }) =>
        q.path === `/v${state.version ?? 1}/plants` && json(data.map(({ id, ...fields }) => ({ id, fields }))),
    };
    const { live } = await learned(start, site);
    if (!isUnwrapped) {
      writeFileSync(
        here('r.yaml'),
        read('r.yaml')
          .replace(/ +unwrap:.*\n/, '')
          .replace(/^expect:.*/ms, ''),
      );
    }
    const nightly = ['run', 'r.yaml', '--state', 'state'];
    const { records } = await reported(nightly);
    expect('fields' in records[0]).toBe(!isUnwrapped);
    live.state.version = 2;
    expect(await reported(nightly)).toMatchObject({ code: 0, records, report: { healed: true } });
  });

test("a healed recipe keeps the names of a map's arrays", async ({ start }) => {
  const { live, records } = await learned(start, {
    count: 30,
    answer: (q, { data, state }) => {
      const pins = data.map(({ id, name }, at) => {
        const place = [52.1 + at / 100, 4.5 + at / 100];
        return [...(state.name ? place.toReversed() : place), `<b>${name}</b><br>${id} Mill Road`];
      });
      const map = '<div class="leaflet-container" style="height:400px"><img src="/tiles/7/65/42.png" alt=""></div>';
      return q.path === '/' && html(`${map}<script>var ${state.name ?? 'pins'} = ${JSON.stringify(pins)};</script>`);
    },
  });
  expect(Object.keys(records[0])).toEqual(['title', 'address', 'lat', 'lon', 'popup']);
  live.state.name = 'places';
  expect(await reported(['run', 'r.yaml'])).toMatchObject({ code: 0, records, report: { healed: true } });
});
