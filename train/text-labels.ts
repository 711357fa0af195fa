// Which of a page's lines its labelled main text holds, and how well two texts agree.

import type { Line } from '../src/extract/items/main-text/lines.ts';
import { lettersOf } from '../src/extract/items/subject.ts';
import { groupBy } from '../src/model/groups.ts';
import { sum } from '../src/model/statistics.ts';

/** In letters. A line that is longer may have been retyped, so it is matched in runs of this length. */
const RUN = 24;
const MOST_PLACES = 30;

interface Match {
  line: Line;
  from: number;
  to: number;
  /** The letters of the best chain that ends with it. */
  gain: number;
  before?: Match;
}

/** The lines that stand in the text in their own order, so that a table of contents is not taken for the headings. */
function inOrder(lines: Line[], text: string): Set<Line> {
  let ends: Match[] = [];
  for (const line of lines) {
    const letters = lettersOf(line.text);
    const found: Match[] = [];
    for (let from = text.indexOf(letters); letters && from >= 0; from = text.indexOf(letters, from + 1)) {
      const before = ends.findLast(({ to }) => to <= from);
      // Of two lines that say the same, the one that stands among the others is meant.
      const bonus = before?.line.at === line.at - 1 && before.to === from ? 2 : 0;
      const gain = (before?.gain ?? 0) + letters.length + bonus;
      if (found.push({ line, from, to: from + letters.length, gain, before }) >= MOST_PLACES) break;
    }
    const all = [...found, ...ends].sort((a, b) => a.to - b.to || b.gain - a.gain);
    ends = [];
    for (const match of all) if (match.gain > (ends.at(-1)?.gain ?? 0)) ends.push(match);
  }
  const chain = new Set<Line>();
  for (let match = ends.at(-1); match; match = match.before) chain.add(match.line);
  return chain;
}

export function labelsOf(lines: Line[], mainText: string): boolean[] {
  const text = lettersOf(mainText);
  const chain = inOrder(lines, text);
  const taken = new Set([...chain].map((line) => line.text));
  return lines.map((line) => {
    const runs = lettersOf(line.text).match(new RegExp(`.{${RUN}}`, 'gu')) ?? [];
    const isRetyped = runs.length > 1 && runs.filter((run) => text.includes(run)).length * 2 > runs.length;
    return chain.has(line) || (isRetyped && !taken.has(line.text));
  });
}

/** The F1 of two texts as bags of words, which is WCXB's measure. */
export function wordF1(due: string, given: string): number {
  const [wanted = [], got = []] = [due, given].map((text) => text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? []);
  const gotten = groupBy(got, (word) => word);
  const shared = [...groupBy(wanted, (word) => word)].map(([word, all]) =>
    Math.min(all.length, gotten.get(word)?.length ?? 0),
  );
  return (2 * sum(shared)) / (wanted.length + got.length || 1);
}
