// A run of like elements is only where a list shows most plainly. This finds its true records, and all of them.

import { type DomNode, ELEMENT, TEXT, within } from '../formats/dom.ts';
import type { PageText } from '../page-text.ts';
import { headerOf } from '../selectors/html-table.ts';
import type { DomList } from './dom-list.ts';
import { membersOfGroups } from './headed-groups.ts';
import { inDocumentOrder, isBuiltLike, linkIn } from './likeness.ts';
import { isDataRow, recordsAround } from './neighbours.ts';
import { hasOpenPanels } from './panels.ts';
import { rowsOfOtherSections } from './sections.ts';
import { runsFrom } from './siblings.ts';
import { repliesIn } from './threads.ts';

const TYPED_IN = /^(?:text|search|email|tel|url|password|date|number)?$/i;

/** Whether the items are the lines of a form: each a label and a field. */
function isForm(text: PageText, items: DomNode[]): boolean {
  const isLine = (item: DomNode): boolean => {
    const fields = within(text.dom, item).filter(
      ({ nodeName, attribs, hidden }) =>
        !hidden &&
        (/^(?:select|textarea)$/.test(nodeName) || (nodeName === 'input' && TYPED_IN.test(attribs.type ?? ''))),
    );
    const words = text.countIn(item) - fields.reduce((sum, field) => sum + text.countIn(field), 0);
    return fields.length > 0 && words <= fields.length + 1 && !linkIn(item);
  };
  const sample = items.slice(0, 20);
  return sample.filter(isLine).length >= sample.length * 0.7;
}

/** Rows that take turns are records each if they differ only in their stripes or replies, or each fills the table's columns. */
function unpaired(text: PageText, list: DomList): DomList {
  const runs = runsFrom(list.items).map((run) =>
    run.filter((node) => node.nodeType === ELEMENT && text.countIn(node) > 0),
  );
  const hasColumns = list.items[0]?.nodeName === 'tr' && headerOf(list.items[0]).length > 0;
  const fillsColumns = (row: DomNode, start: DomNode): boolean =>
    isDataRow(row) &&
    row.children.every(({ attribs }) => !(Number(attribs.colspan) > 1)) &&
    (hasColumns || (row.children.length > 2 && row.children.length === start.children.length));
  const isOwnRecord = (row: DomNode, start: DomNode): boolean =>
    fillsColumns(row, start) || (!hasColumns && isBuiltLike(row, start) && text.countIn(row) > 1);
  const tails = runs.flatMap(([start, ...rest]) => rest.map((row) => isOwnRecord(row, start as DomNode)));
  const areAll = tails.length > 0 && tails.filter(Boolean).length >= tails.length * 0.8;
  return areAll || repliesIn(runs.flat()).length > 0 ? { items: runs.flat(), score: list.score } : list;
}

/** In a directory's index each link is followed by bare text, which is of its record. */
function withLooseText(list: DomList): DomList {
  const followed = list.items.filter(
    ({ nextSibling }) => nextSibling?.nodeType === TEXT && /[\p{L}\p{N}]/u.test(nextSibling.nodeValue ?? ''),
  );
  const isOnePlace = new Set(list.items.map(({ parentNode }) => parentNode)).size === 1;
  return isOnePlace && followed.length >= list.items.length * 0.75 ? { ...list, siblings: true } : list;
}

/** A definition is no record without its term. */
function withTerms(text: PageText, { items: [first], score }: DomList): DomList | undefined {
  const lines = /^d[dt]$/.test(first?.nodeName ?? '') ? (first?.parentNode?.children ?? []) : [];
  const terms = lines.filter((line) => line.nodeName === 'dt' && text.countIn(line) > 0);
  return terms.length > 1 && terms.length < lines.length ? { items: terms, siblings: true, score } : undefined;
}

/** Undefined if the elements are no records at all. `isWanted`: the user has picked this list by a text in it. */
export function wholeList(text: PageText, found: DomList, isWanted = false): DomList | undefined {
  if (isForm(text, found.items)) return undefined;
  const rows = found.siblings ? unpaired(text, found) : (withTerms(text, found) ?? withLooseText(found));
  const members = membersOfGroups(text, rows);
  const { items, siblings, score } = members ? { ...rows, items: members, siblings: undefined } : rows;
  const rest = siblings ? [] : rowsOfOtherSections(text, items);
  // To pick one of two sections is to leave the other.
  const isOneOfTwo =
    isWanted && !hasOpenPanels(text.dom) && new Set([...items, ...rest].map(({ parentNode }) => parentNode)).size === 2;
  const others = isOneOfTwo ? [] : rest;
  return { items: recordsAround(inDocumentOrder([...items, ...others]), siblings), siblings, score };
}
