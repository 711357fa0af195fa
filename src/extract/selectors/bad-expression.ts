import { UsageError } from '../../model/errors.ts';

const CLOSERS: Record<string, string> = { '[': ']', '(': ')' };
const MOST_SEARCHED = 400;

/** An error that quotes an expression and says where it goes wrong. */
export function badExpression(language: string, source: string, index: number, cause = ''): UsageError {
  const place =
    index >= source.length ? 'at its end' : `at character ${index + 1}, «${source.slice(index, index + 12)}»`;
  return new UsageError(
    `The ${language} ${source} goes wrong ${place}${cause && ` (${cause.replace(/\.$/, '')})`}; correct it.`,
  );
}

function closed(prefix: string, filler: string): string {
  const open: string[] = [];
  for (const character of prefix.replace(/\\./gs, '')) {
    const isInString = /['"]/.test(open.at(-1) ?? '');
    if (character === open.at(-1)) open.pop();
    else if (!isInString && /['"[(]/.test(character)) open.push(CLOSERS[character] ?? character);
  }
  return prefix + filler + open.reverse().join('');
}

/** For a parser that does not say where it failed: the length of the longest beginning that could still be completed. */
export function placeOfError(source: string, parse: (text: string) => unknown, fillers: string[]): number {
  const parses = (text: string): boolean => {
    try {
      parse(text);
      return true;
    } catch {
      return false;
    }
  };
  let length = Math.min(source.length, MOST_SEARCHED);
  while (length > 0 && !['', ...fillers].some((filler) => parses(closed(source.slice(0, length), filler)))) length--;
  return length;
}
