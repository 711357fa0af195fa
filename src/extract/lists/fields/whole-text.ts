// Reads an element's text as one value, without its label and its separators.

import { escapedForRegExp } from '../../../model/names.ts';
import { type DomNode, fold, isHeading, TEXT, within } from '../../formats/dom.ts';
import { exactValueOf, piecesOf, seenText, trimmed } from '../../selectors/shown-values.ts';
import type { Template } from './boilerplate.ts';
import { type Column, columnOf, type Names } from './column.ts';
import { firstOf, type Role } from './roles.ts';
import { commonValueType, meanLength, shareOf, valueTypeOf } from './value-types.ts';

const LEAD_IN =
  /^(?:[^\d:：\n]{1,30}(?::(?=\s)|：)|(?:posted|published|written|submitted|started|updated|added|created)(?: (?:by|on|at|in))?\s|(?:by|von|par|por)\s)/iu;
const MOST_PIECES = 6;

/** The label that all these texts begin with. */
export function leadInOf(texts: string[]): string | undefined {
  const filled = texts.filter(Boolean);
  const [first = ''] = filled;
  const beforeDate = [1, 2, 3]
    .map((count) => first.split(' ', count).join(' '))
    .find(
      (words) =>
        /^[\p{L} ]+$/u.test(words) &&
        (!valueTypeOf(first) || /^\p{Ll}{2} \p{L}.*\d{4}/u.test(first)) &&
        valueTypeOf(first.slice(words.length + 1)) === 'date',
    );
  const label = LEAD_IN.exec(first)?.[0].trim() ?? beforeDate;
  const begins = (text: string): boolean => label !== undefined && text.startsWith(label);
  return filled.length > 1 && filled.every(begins) && filled.some((text) => text !== label) ? label : undefined;
}

/** A column for each value in a line such as "Ghent · 3 rooms", if nearly all items have as many. */
export function pieceColumns(role: Role, texts: string[]): Column[] | undefined {
  const pieces = texts.map((text, index) => piecesOf(role.nodes[index] as DomNode, text));
  const width = pieces[Math.floor(pieces.length / 2)]?.length ?? 0;
  const isBlank = pieces.some((some) => some.length === width && some.some((piece) => !/[\p{L}\p{N}-]/u.test(piece)));
  if (isBlank || width < 2 || width > MOST_PIECES || shareOf(pieces, ({ length }) => length === width) < 0.9)
    return undefined;
  return Array.from({ length: width }, (_, at) => {
    const own = pieces.map((some) => (some.length === width ? (some[at] as string) : ''));
    const label = leadInOf(own);
    const stages = [`piece:${at + 1}/${width}`, ...(label ? [`after:${label}`] : [])];
    return columnOf(
      'text',
      role,
      own.map((text) => text.slice(label?.length).trim()),
      { label, stages, isPiece: true },
    );
  });
}

const BYLINES = [
  String.raw`^(?:\p{L}+ ){0,3}?(?<date>(?:\p{L}+\.? (?=\d\w*,? \d{4}))?\d.*?),? (?:by|von|par|por|di|door|av) (?<author>[^,|]+)$`,
  String.raw`^(?:\p{L}+ )?(?:[Bb]y|[Vv]on|[Pp]ar|[Pp]or|[Dd]oor) (?<author>.+?)(?:,? (?:on|am|le|el|op|[-–»])|,) (?<date>.+)$`,
];

/** The date and the author of a line that has both, with no markup between them. */
function bylineColumns(role: Role, texts: string[]): Column[] | undefined {
  for (const source of meanLength(texts) < 100 ? BYLINES : []) {
    const found = texts.map((text) => new RegExp(source, 'u').exec(text)?.groups);
    if (shareOf(found, (groups) => groups && valueTypeOf(groups.date as string) === 'date') < 0.9) continue;
    return ['date', 'author'].map((label) => {
      const pattern = source.replace(`?<${label}>`, '').replace(/\?<\w+>/, '?:');
      return columnOf(
        'text',
        role,
        found.map((groups) => groups?.[label]),
        { label, stages: [`regex:${pattern}`], isPiece: true },
      );
    });
  }
  return undefined;
}

/** A column for each label of a text such as "Floor: 3 Rooms: 2", which is what an excerpt makes of a list of facts. */
function labelledColumns(role: Role, texts: string[]): Column[] | undefined {
  const first = leadInOf(texts);
  if (!first?.endsWith(':')) return undefined;
  const filled = texts.filter(Boolean);
  // A label begins with the capital that all the texts have there, so the value before it may end in a name.
  const later = [...(filled[0] as string).slice(first.length).matchAll(/ (\p{Lu}[\p{Ll}-]+(?: \p{Ll}+){0,2}:)(?= )/gu)]
    .map(([, label]) => label as string)
    .filter((label) => shareOf(filled, (text) => text.includes(` ${label} `)) >= 0.9);
  const labels = [...new Set([first, ...later])];
  if (labels.length < 2 || filled.length < 3) return undefined;
  return labels.map((label) => {
    const others = labels.filter((one) => one !== label).map(escapedForRegExp);
    const pattern = `(?:^| )${escapedForRegExp(label)} (.*?)(?: (?:${others.join('|')}) |$)`;
    const values = texts.map((text) => new RegExp(pattern).exec(text)?.[1]);
    return columnOf('text', role, values, { label, stages: [`regex:${pattern}`], isPiece: true });
  });
}

const mayStateMore = (node: DomNode): boolean =>
  [node, ...within(node.dom, node)].some(({ attribs }) => attribs.title || attribs.datetime);

/** The label that these texts begin with. In a title or under a heading, only the markup can show one. */
function labelWithin(texts: string[], { label, heading }: Names, isTitle: boolean): string | undefined {
  const given = label && fold(label).trim();
  if (given && texts.some(Boolean) && texts.every((text) => !text || text.startsWith(given))) return given;
  return isTitle || heading ? undefined : leadInOf(texts);
}

/** `without` are its parts that are no part of the value. An empty cell may have an icon for its value. */
export function wholeColumns(
  role: Role,
  template: Template,
  names: Names,
  without: Role[] = [],
  isCell = false,
): Column[] {
  const left =
    without.length > 0 ? new Set([...template.skipped, ...without.flatMap(({ nodes }) => nodes)]) : undefined;
  let texts = left ? role.nodes.map((node) => seenText(node, left)) : template.textsOf(role);
  const isTitle = firstOf(role).closest((node) => isHeading(node) || node.nodeName === 'a') !== undefined;
  const pieces =
    left || isTitle || names.heading
      ? undefined
      : (pieceColumns(role, texts) ?? labelledColumns(role, texts) ?? bylineColumns(role, texts));
  if (pieces) return pieces;
  const stages: string[] = [];
  const apply = (stage: string, change: (text: string, node: DomNode) => string, isDue = false): void => {
    const changed = texts.map((text, index) => change(text, role.nodes[index] as DomNode));
    if (isDue || changed.some((text, index) => text !== texts[index])) stages.push(stage);
    texts = changed;
  };
  const isFragment = left !== undefined || firstOf(role).nodeType === TEXT;
  // A later page may draw its dates in another way.
  const isDue = commonValueType(texts) === 'date' && role.nodes.some(mayStateMore);
  if (!isFragment) apply('exact', (text, node) => (text || isCell ? exactValueOf(node, text) : text), isDue);
  const isSetOff = !isTitle && !isCell && texts.every((text) => text === '' || trimmed(text) !== text);
  if (isFragment || isSetOff) apply('trim', trimmed);
  const label = labelWithin(texts, names, isTitle);
  if (label) apply(`after:${label}`, (text) => text.slice(label.length).trim());
  return [columnOf('text', role, texts, { ...names, label: label ?? names.label, stages, without: left && without })];
}
