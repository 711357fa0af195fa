import { expect, test } from '@playwright/test';
import { harvest } from '../../dist/harvest/harvest.js';
import { Pass } from '../../dist/harvest/pass.js';
import { countedOn, numberedPosition } from '../../dist/harvest/position.js';
import { DowserError } from '../../dist/model/errors.js';
import { collect } from '../../dist/model/evidence.js';
import { rowOf } from '../../dist/model/row.js';
import { plants } from '../../fixtures/plants.ts';
import { logInto } from '../support/scraping.ts';

const LIST = { page: 'http://nursery.test/', source: 'api', key: 'id', records: { path: '$[*]' } };
const NUMBERED = { ...LIST, paging: { set: [{ at: 'query.page', start: 1, step: 1 }], size: 10 } };
const PRESSED = { ...LIST, source: 'dom', browser: true, paging: { press: 'Next', size: 10 } };

const rowsOf = (count: number, page: number) => plants(count).slice(page * 10 - 10, page * 10);
const fault = (status: number) =>
  new DowserError(`It answered ${status}.`, { kind: status >= 500 ? 'outage' : 'other', status });

async function outcome(recipe, read) {
  const { rows, ending } = await collect(harvest({ read }, Pass.first(recipe), logInto([])));
  return `${rows.length} ${ending.isEnd ? 'by' : 'in doubt:'} ${ending.kind}`;
}

/** Walks numbered pages. `answer` gives a page's `rows` with its marks, or a status. */
function fetched(answer, facts = {}) {
  return outcome(NUMBERED, async (seen, position = numberedPosition(NUMBERED, 0)) => {
    const page = answer(position.page + 1, seen.round.number);
    if (typeof page === 'number') return { facts: { kind: 'failed', position, fault: fault(page), ...facts } };
    const { rows, ...marks } = page;
    const next = countedOn(NUMBERED, position, rows.length);
    return { rows: rows.map(rowOf), marks: { envelope: [], ...marks }, facts: { kind: 'fetched', position, next } };
  });
}

for (const [name, [answer, wanted, facts]] of Object.entries({
  'a total that is reached': [(page) => ({ rows: rowsOf(27, page), total: 27 }), '27 by total'],
  'a total of none': [() => ({ rows: [], total: 0 }), '0 by declared-empty'],
  'a count on the page that the rows pass': [
    (page) => ({ rows: rowsOf(46, page), total: 45, more: page < 5 }),
    '46 in doubt: total',
  ],
  'a number with no telling name that the rows pass': [
    (page) => ({
      rows: rowsOf(46, page),
      more: page < 5,
      envelope: [{ reference: '$.north', name: 'north', value: 45 }],
    }),
    '46 by end-mark',
  ],
  'an empty page': [(page) => ({ rows: rowsOf(30, page) }), '30 by empty-page'],
  'a has-more flag': [(page) => (page > 3 ? 500 : { rows: rowsOf(30, page), more: page < 3 }), '30 by end-mark'],
  'a short page in the middle': [(page) => ({ rows: rowsOf(40, page).slice(page === 2 ? 1 : 0) }), '39 by empty-page'],
  'the short last page again': [(page) => ({ rows: rowsOf(27, Math.min(page, 3)) }), '27 by short-page'],
  'a 404 after a short page that still answers': [
    (page) => (page > 3 ? 404 : { rows: rowsOf(27, page) }),
    '27 by short-page',
    { lastStillAnswers: true },
  ],
  'a 404 after a short page that has gone too': [
    (page) => (page > 3 ? 404 : { rows: rowsOf(27, page) }),
    '27 in doubt: fault',
  ],
  'a 500 just past the total': [(page) => (page > 3 ? 500 : { rows: rowsOf(30, page), total: 30 }), '30 by total'],
  'a 500 after more rows than the total': [
    (page) => (page > 7 ? 500 : { rows: rowsOf(99, page), total: 69 }),
    '70 in doubt: fault',
  ],
  'a 500 at the total, where more was promised': [
    (page) => (page > 3 ? 500 : { rows: rowsOf(99, page), total: 30, more: true }),
    '30 in doubt: fault',
  ],
  'a full page that repeats': [(page) => ({ rows: rowsOf(99, Math.min(page, 3)) }), '30 in doubt: cap'],
  'empty pages short of the total': [(page) => ({ rows: rowsOf(30, page), total: 99 }), '30 in doubt: more'],
  'an end mark short of the total': [
    (page) => ({ rows: rowsOf(30, page), total: 99, more: page < 3 }),
    '30 in doubt: total',
  ],
  'a page that is empty in the first pass only': [
    (page, pass) => ({ rows: page === 2 && pass === 0 ? [] : rowsOf(37, page), total: 37 }),
    '37 by total',
  ],
  'a total that falls in every pass': [
    (page, pass) => ({ rows: rowsOf(27, page), total: 99 - page - pass * 9, more: page < 3 }),
    '27 in doubt: shifting',
  ],
})) {
  test(`over HTTP, ${name} gives ${wanted}`, async () => {
    expect(await fetched(answer, facts)).toBe(wanted);
  });
}

const shown = (count: number, page: number) => ({ rows: rowsOf(count, page).map(rowOf), facts: { kind: 'shown' } });
const turned = (facts: object) => ({
  facts: { kind: 'turned', hasMoved: false, turns: 1, idleTurns: 0, itemsShown: 10, ...facts },
});
const twoPages = (count: number) => [shown(count, 1), shown(count, 2), turned({ hasMoved: true })];

for (const [name, [pages, wanted]] of Object.entries({
  'a pager that worked and is disabled': [[...twoPages(20), turned({ pager: 'disabled' })], '20 by pager-ended'],
  'a live pager after a short page': [[...twoPages(17), turned({ pager: 'live' })], '17 by short-page'],
  'a live pager after a full page': [[...twoPages(20), turned({ pager: 'live' })], '20 in doubt: pager'],
  'a full first page with no pager': [[shown(20, 1), turned({ turns: 0 })], '10 in doubt: pager'],
  'words that promise more': [[...twoPages(20), turned({ promisesMore: true })], '20 in doubt: more'],
  'a request that was held back': [[...twoPages(20), turned({ withheld: fault(0) })], '20 in doubt: fault'],
  'a list that is opened again': [
    [...twoPages(27), { facts: { kind: 'reopened' } }, ...twoPages(27), shown(27, 3), turned({})],
    '27 by pager-ended',
  ],
})) {
  test(`in the browser, ${name} gives ${wanted}`, async () => {
    const left = [...pages];
    expect([await outcome(PRESSED, async () => left.shift()), left]).toEqual([wanted, []]);
  });
}
