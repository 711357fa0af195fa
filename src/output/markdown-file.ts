// Records in Markdown: a table, or where each has a text in Markdown already, one document after another.

import { hash } from 'node:crypto';
import { asText, type Json, type JsonObject, objectFrom } from '../model/json.ts';
import type { Destination } from './destination.ts';
import { asMarkdown, printable } from './printable.ts';
import type { ColumnFacts, SpooledTable } from './spooled-table.ts';

const ADDRESS = /^https?:\/\/[^\s<>|\\\p{C}]+$/u;
/** It begins each document, with the columns of its heading and its body, and its checksum. */
const MARK = /^<!-- record: (.*), (.*), (\w+) -->\n/gm;

/** A body may hold any text, so only this shows that a person has written in it. */
const checksumOf = (document: string): string => hash('sha256', document.trimEnd()).slice(0, 8);

function cellOf(value: Json): string {
  const text = asText(value ?? '');
  return ADDRESS.test(text) ? `<${text}>` : text.split(/\r?\n/).map(asMarkdown).join('<br>');
}

function textOf(cell: string): string {
  const plain = (mark: string, escaped?: string): string => escaped ?? (mark === '<br>' ? '\n' : '');
  return cell.trim().replace(/\\(.)|<br>|[<>]/g, plain);
}

export const markdownRow = (cells: Json[]): string => `| ${cells.map(cellOf).join(' | ')} |\n`;

export const markdownHeader = (names: string[]): string => markdownRow(names) + markdownRow(names.map(() => '---'));

function documentOf(names: string[], row: Json[], body: number): string {
  const heading = names.findIndex((name) => name === 'title' || name === 'name');
  const facts = names.flatMap((name, at) =>
    at === heading || at === body || row[at] === null ? [] : `- **${cellOf(name)}:** ${cellOf(row[at] ?? null)}\n`,
  );
  const text = printable(asText(row[body] ?? ''), '\n\t').replace(MARK, ' $&');
  const document = `# ${cellOf(row[heading] ?? null)}\n\n${facts.join('')}\n---\n\n${text}\n\n`;
  return `<!-- record: ${names[heading] ?? ''}, ${cellOf(names[body] ?? '')}, ${checksumOf(document)} -->\n${document}`;
}

export async function writeMarkdown(table: SpooledTable, to: Destination, { markdown }: ColumnFacts): Promise<void> {
  const names = table.columns.map(({ name }) => name);
  const body = markdown === undefined ? -1 : names.indexOf(markdown);
  if (body < 0 && names.length > 0) await to.write(markdownHeader(names));
  for await (const rows of table.rows())
    await to.write(rows.map((row) => (body < 0 ? markdownRow(row) : documentOf(names, row, body))).join(''));
}

function recordOfDocument([heading = '', body = '', checksum, text = '']: string[]): JsonObject {
  const [, title = '', facts = '', content] = /^# (.*)\n\n((?:- .*\n)*)\n---\n\n([\s\S]*)$/.exec(text) ?? [];
  if (content === undefined || checksumOf(text) !== checksum) throw new Error('a record has been edited');
  const others = [...facts.matchAll(/^- \*\*(.*?):\*\* (.*)$/gm)].map(([, name = '', value = '']): [string, Json] => [
    textOf(name),
    textOf(value),
  ]);
  const first: [string, Json][] = heading ? [[heading, textOf(title)]] : [];
  return objectFrom([...first, ...others, [textOf(body), content.replace(/\n\n$/, '')]]);
}

/** The records of a file that `writeMarkdown` wrote. Any other text in it is a person's, so it is not read. */
export function* readMarkdown(file: string): Generator<JsonObject> {
  const text = file.replaceAll('\r\n', '\n');
  const [above = '', ...parts] = text.split(MARK);
  if (above.trim() === '') {
    for (let at = 0; at < parts.length; at += 4) yield recordOfDocument(parts.slice(at, at + 4));
    return;
  }
  const lines = text.trim().split('\n');
  if (!lines.every((line) => /^\|.*\|\s*$/.test(line))) throw new Error('it has other text than a table');
  const cellsOf = (line: string): string[] =>
    [...line.slice(1).matchAll(/((?:\\.|[^\\|])*)\|/g)].map(([, cell = '']) => textOf(cell));
  const names = cellsOf(lines[0] as string);
  for (const cells of lines.slice(2).map(cellsOf)) yield objectFrom(names.map((name, at) => [name, cells[at] ?? '']));
}
