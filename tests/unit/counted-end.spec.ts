// Rows that follow a number above the list are held back only while no later page has rows.

import { expect, test } from '@playwright/test';
import { Pass } from '../../dist/harvest/pass.js';

test('rows that were held back come out with a later page, even one whose breaks cannot be told', () => {
  const pass = Pass.first({ records: {} });
  const breaks = { rowsAfter: [], counts: [14], isHeaded: false, isMoved: false, isSection: false };
  const add = (from: number, own?: object) => {
    const rows = Array.from({ length: 10 }, (_, at) => ({ record: { id: from + at }, whole: { id: from + at } }));
    return pass.add({ facts: { kind: 'shown' }, rows, breaks: own }).length;
  };
  expect([add(0, breaks), add(10, { ...breaks, rowsAfter: [6], words: 'Shrubs' }), add(20)]).toEqual([10, 4, 16]);
  expect(pass.flaw?.reason).toContain('goes on under "Shrubs"');
});
