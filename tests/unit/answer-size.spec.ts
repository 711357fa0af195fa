import { expect, test } from '@playwright/test';
import fc from 'fast-check';
import { fitted, pieceOf } from '../../dist/mcp/answer-size.js';

const text = fc.string({ unit: 'binary', size: 'large' });

test('any answer fits its size, and keeps its status', () => {
  const answers = fc.record({
    reason: text,
    doubts: fc.array(
      fc.record({ reason: text, remedies: fc.array(fc.record({ arguments: fc.dictionary(text, text) })) }),
    ),
    data: fc.dictionary(text, fc.jsonValue({ depthSize: 'large' })),
  });
  fc.assert(
    fc.property(answers, fc.integer({ min: 1000, max: 20_000 }), (answer, most) => {
      const cut = fitted({ notice: 'Data.', status: 'partial', ...answer }, most);
      expect([JSON.stringify(cut).length <= most, cut.status]).toEqual([true, 'partial']);
    }),
    { seed: 1, numRuns: 50 },
  );
});

test('the pieces of a text fit, split no character, and add up to it', () => {
  fc.assert(
    fc.property(fc.array(text), fc.integer({ min: 100, max: 400 }), (lines, room) => {
      for (let rest = lines.join('\n'); rest !== ''; ) {
        const piece = pieceOf(rest, room);
        expect([
          piece !== '',
          rest.startsWith(piece),
          JSON.stringify(piece).length <= room,
          piece.isWellFormed(),
        ]).not.toContain(false);
        rest = rest.slice(piece.length);
      }
    }),
    { seed: 1, numRuns: 50 },
  );
});
