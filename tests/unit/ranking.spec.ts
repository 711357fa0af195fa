import { expect, test } from '@playwright/test';
import { parseHtml } from '../../dist/extract/formats/dom.js';
import { PageText } from '../../dist/extract/page-text.js';
import { rankCandidates } from '../../dist/network-sniffer/ranking/candidates.js';
import { Choice } from '../../dist/network-sniffer/ranking/choice.js';
import { feedersOf } from '../../dist/network-sniffer/ranking/feeders.js';
import { otherPlants, plants, TAG } from '../../fixtures/plants.ts';
import { recording } from '../../fixtures/recordings/recordings.ts';

function ranked(name: string, choice = new Choice(), keeps = (_exchange) => true) {
  const { url, html, opening } = recording(name);
  const [text, traffic] = [new PageText(parseHtml(html, url)), opening.filter(keeps)];
  const [best] = rankCandidates(text, traffic, url, choice);
  const [feeder] = best?.list ? feedersOf(best.list, traffic, choice) : [];
  const shown = best?.list?.items.map(
    (item) =>
      text
        .piecesIn(item)
        .map(({ node }) => node.nodeValue)
        .join()
        .match(TAG)[0],
  );
  return { best, shown, source: feeder && `${new URL(feeder.exchange.request.url).pathname} ${feeder.spec.path}` };
}

const tagsOf = (list) => list.map(({ name }) => name.match(TAG)[0]);

// Every page also fetches a longer list of regions, and one of other plants for its side column.
for (const [name, source] of Object.entries({
  'page numbers': '/api/plants $.plants[*]',
  'a GraphQL connection': '/gql $.data.stock.edges[*].node',
  'records in sections': '/l $.days[*].plants[*]',
  'a lookup table that fills one column': '/api/plants $.plants[*]',
  'a JSON script': '/ $.state.props.rows[*]',
  'links that say next': undefined,
})) {
  test(`${name}: the list is the one in the main part, and comes from ${source ?? 'no data'}`, () => {
    expect(ranked(name)).toMatchObject({ shown: tagsOf(plants(10)), source });
  });
}

test('no other call stands in for a missing one', () => {
  const result = ranked('page numbers', new Choice(), ({ request }) => !request.url.includes('/api/plants'));
  expect(result).toMatchObject({ shown: tagsOf(plants(10)), source: undefined });
});

test('wanted text picks the list in the side column, and its call', () => {
  const result = ranked('page numbers', new Choice(otherPlants(1)[0].name));
  expect(result).toMatchObject({ shown: tagsOf(otherPlants(3)), source: '/side/lately $.plants[*]' });
});

test('a page about one thing is its one record, with the reason', () => {
  expect(ranked('a page about one plant').best).toMatchObject({
    kind: 'data',
    collection: { isSingle: true, records: [{ name: expect.stringMatching(TAG) }] },
    reason: expect.stringMatching(/explains|fields/),
  });
});

test('menus and a footer are no list', () => {
  expect(ranked('a page with no list').best).toBeUndefined();
});
