import { expect, test } from '@playwright/test';
import fc from 'fast-check';
import { parseColumn } from '../../dist/extract/shape/picking.js';
import { withHowToAccept } from '../../dist/model/evidence.js';
import { splitColumns } from '../../dist/model/names.js';
import { listedDoubt } from '../../dist/run/remedies.js';
import { edited, optionsOfColumns } from '../../dist/session/column-edits.js';
import { withButtons } from '../../dist/session/doubt-buttons.js';

const column = (name, more = {}) => ({ id: name, name, source: name, isWritten: true, ...more });

test('a column moves past those that are not written, and not past the end', () => {
  const columns = [column('a'), column('b', { isWritten: false }), column('c')];
  const moved = (move) => edited(columns, { id: 'c', move }).map(({ id }) => id);
  expect([moved(-1), moved(1)]).toEqual([
    ['c', 'b', 'a'],
    ['a', 'b', 'c'],
  ]);
});

test('a filter is comparisons, and then a text or a pattern', () => {
  const keepOf = (filter) => optionsOfColumns([column('a', { filter })], ['a']).keep;
  expect(['>3 <=10', '1.5 (x)', '>= 2026-03 /^2/', '<b'].map(keepOf)).toEqual([
    { 'a>': '3', 'a<=': '10' },
    { a: '(?i)1\\.5 \\(x\\)' },
    { 'a>=': '2026-03', a: '^2' },
    { a: '(?i)<b' },
  ]);
});

test('any name and any pattern come back from --columns as they were', () => {
  const name = fc.stringMatching(/^[a-c,=\\ .'-]{1,8}$/).filter((text) => text === text.trim());
  fc.assert(
    fc.property(name, name, (own, field) => {
      const source = `${field} |> regex:^(?=\\d{1,2})(\\d[\\d.,]*)`;
      const { columns } = optionsOfColumns([column(own, { source }), column('z')], []);
      expect(splitColumns(columns.join()).map(parseColumn)[0]).toEqual({ name: own, expression: source });
    }),
    { seed: 1 },
  );
});

test('a doubt has buttons in place of the options that it names', () => {
  const reason = 'Dowser is not sure that you meant 9 rows such as "Oak": for 4 rows such as "Elm", add --want Elm.';
  const doubt = withButtons(listedDoubt(withHowToAccept({ isEnd: false, kind: 'choice', reason })));
  expect([doubt.reason, doubt.buttons.at(-1).accept]).toEqual([
    'Dowser is not sure that you meant 9 rows such as "Oak".',
    'choice',
  ]);
});
