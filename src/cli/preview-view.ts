import { counted } from '../model/log.ts';
import { printable } from '../output/printable.ts';
import type { PreviewColumn } from '../session/preview/preview-columns.ts';
import type { Preview, PreviewList } from '../session/preview/preview-facts.ts';
import { factsOf } from '../session/preview/preview-facts.ts';

const ROWS = 5;
const NARROWEST = 14;
const WIDEST = 40;
const WIDE =
  /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\p{Emoji_Presentation}\u3000-\u303f\uff01-\uff60]/u;

const lettersOf = (text: string): string[] =>
  [...new Intl.Segmenter().segment(printable(text.replace(/\s+/g, ' ')))].map(({ segment }) => segment);
const widthOf = (letters: string[]): number => letters.reduce((sum, letter) => sum + (WIDE.test(letter) ? 2 : 1), 0);

/** Text cut or padded to so many places of a terminal. A link keeps its end, which tells it from the others. */
function fitted(text: string, width: number): string {
  const letters = lettersOf(text);
  const isLink = /^https?:/.test(text);
  const isCut = widthOf(letters) > width;
  while (widthOf(letters) > width - Number(isCut)) letters.splice(isLink ? 0 : -1, 1);
  const shown = isCut ? (isLink ? ['…', ...letters] : [...letters, '…']) : letters;
  return shown.join('') + ' '.repeat(width - widthOf(shown));
}

const cellsOf = ({ name, filled, values }: PreviewColumn): string[] => [
  name,
  `${Math.round(filled * 100)}% filled`,
  ...values.slice(0, ROWS),
];

/** The columns as tables one below the other, each as wide as the terminal. */
function tablesOf(columns: PreviewColumn[], room: number): string[] {
  const longest = columns.map((column) =>
    Math.max(...cellsOf(column).map((text) => widthOf(lettersOf(text.slice(0, WIDEST * 2))))),
  );
  const widthsUpTo = (most: number): number[] => longest.map((width) => Math.min(width, most));
  const fits = (most: number): boolean => widthsUpTo(most).reduce((sum, width) => sum + width + 2, 0) <= room + 2;
  const choices = Array.from({ length: WIDEST - NARROWEST + 1 }, (_, step) => WIDEST - step);
  const widths = widthsUpTo(choices.find(fits) ?? Math.min(24, room));
  const tables: string[][] = [];
  let used = room;
  for (const [index, column] of columns.entries()) {
    const width = widths[index] as number;
    if (used + width > room) [used] = [0, tables.push([])];
    const lines = tables.at(-1) as string[];
    const cells = cellsOf(column).map((text) => fitted(text, width));
    for (const [at, text] of cells.toSpliced(2, 0, '─'.repeat(width)).entries())
      lines[at] = `${lines[at] ?? ''}${text}  `;
    used += width + 2;
  }
  return tables.flatMap((lines) => [...lines.map((line) => line.trimEnd()), '']);
}

const describeOther = ({ name, records, columns, options }: PreviewList): string =>
  `${name ? `"${name}", ` : ''}${counted(records, 'record')} with ${columns
    .slice(0, 5)
    .map((column) => column.name)
    .join(', ')}: ${options}`;

/** `room` is the terminal's width. */
export function previewText(preview: Omit<Preview, 'html'>, room: number): string {
  const [own, ...others] = preview.lists;
  const columns = own?.columns.filter(({ isWritten }) => isWritten) ?? [];
  const facts = [...factsOf(preview), ...others.map((list) => ['Other list', describeOther(list)])];
  return [
    printable(
      `${preview.title}: ${counted(own?.records ?? 0, 'record')} read, with ${counted(columns.length, 'column')}`,
    ),
    '',
    ...tablesOf(columns, Math.max(room, NARROWEST)),
    ...preview.tables.flatMap(({ name, records, columns: all }) => [
      `Table ${name}: ${counted(records, 'row')} read`,
      '',
      ...tablesOf(
        all.filter(({ isWritten }) => isWritten),
        Math.max(room, NARROWEST),
      ),
    ]),
    ...facts.map(([label = '', text]) => printable(`${label.padEnd(11)}${text}`)),
    '',
  ].join('\n');
}
