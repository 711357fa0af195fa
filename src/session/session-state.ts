// All that there is to show of a session, as plain data.

import { boxAround } from '../discover/feeds.ts';
import type { DomNode } from '../extract/formats/dom.ts';
import { nodesOf } from '../extract/lists/dom-list.ts';
import type { Box } from '../model/observation.ts';
import type { Step } from '../model/step.ts';
import { type OpenDoubt, withButtons } from './doubt-buttons.ts';
import type { Part, Sight } from './live-page.ts';
import { headingAbove, itemsShowing, type OtherList } from './other-lists.ts';
import { factsOfSample } from './preview/preview.ts';
import { factsOf } from './preview/preview-facts.ts';
import type { SampleTable, ShownColumn } from './sample-table.ts';
import type { RunState } from './session-files.ts';

export interface PageState {
  /** The number of its picture. */
  picture: number;
  /** The part of the page that the picture shows, and the height of the whole. */
  box: Box;
  whole: number;
  parts: Part[];
  /** The rows that are taken, the other lists, and a first row that waits for its second. */
  rows: Box[];
  lists: (Box | null)[];
  marked: Box | null;
}

export interface TableState {
  name: string | null;
  columns: ShownColumn[];
  /** How many records were read, and how many of those pass the filters. */
  read: number;
  kept: number;
  isWhole: boolean;
  hasOwnPages: boolean;
  hasOtherParts: boolean;
  facts: [label: string, text: string][];
  doubts: OpenDoubt[];
  tables: { name: string; columns: ShownColumn[] }[];
}

export interface SessionState {
  /** The number of the draft, by which it can be gone back to. */
  draft: number;
  canUndo: boolean;
  /** The address or the recipe that was opened. */
  source: string;
  steps: Step[];
  stepsTaken: number;
  isOnRecord: boolean;
  page: PageState | null;
  /** What keeps the page from being as the draft has it. */
  pageFault: string | null;
  isBusy: boolean;
  /** The other lists of the page; on a record's own page, those that can be child tables. */
  lists: { name: string; records: number }[];
  table: TableState | null;
  /** What the sample is doing, while it is taken; or why it has no table. */
  reading: string | null;
  fault: OpenDoubt | null;
  /** Null for changes to a recipe that have not been saved. */
  command: string | null;
  run: RunState | null;
  folder: string;
  /** What to call the files, and whether the recipe is on disk as it is shown. */
  stem: string;
  recipeFile: string;
  savedAs: string | null;
}

export function nameOfList({ view, records: [first = {}] }: OtherList): string {
  const text = Object.values(first).find((value) => typeof value === 'string' && value !== '');
  return headingAbove(view) ?? `${text ?? 'A list'}`.slice(0, 40);
}

export function pageState(
  { number, text, picture, boxes, parts }: Sight,
  table: SampleTable | undefined,
  lists: OtherList[],
  marked: DomNode | undefined,
): PageState {
  const around = (nodes: DomNode[]): Box | null => {
    const seen = nodes.filter(({ handle = '' }) => boxes.has(handle));
    return boxAround(seen, { text, boxes });
  };
  const items = table && !table.draft.record ? table.sample.itemsIn(text) : [];
  const rows = nodesOf({ items, siblings: table?.sample.plan?.seen?.[0]?.siblings });
  return {
    picture: number,
    box: picture.box,
    whole: picture.whole,
    parts,
    rows: rows.flatMap((row) => around([row]) ?? []),
    lists: lists.map(({ view }) => around(itemsShowing(text, view))),
    marked: marked ? around([marked]) : null,
  };
}

export function tableState(table: SampleTable): TableState {
  const { sample } = table;
  const { columns, kept, doubt } = table.show();
  const children = [...table.children].map(([name, child]) => ({ name, ...child.show() }));
  const misfits = [doubt, ...children.map((child) => child.doubt)].flatMap((reason) =>
    reason ? { reason, buttons: [] } : [],
  );
  const facts = factsOfSample(sample);
  const text = sample.opened?.view.text;
  return {
    name: (text && headingAbove({ text, items: sample.itemsIn(text) })) ?? null,
    columns,
    read: table.records.length,
    kept,
    hasOwnPages: table.addressOf(0) !== undefined,
    hasOtherParts: facts.parts.some(({ option }) => option),
    facts: factsOf({ ...facts, command: '' }).filter(([label]) => label !== 'Doubt'),
    doubts: [...facts.report.doubts.map(withButtons), ...misfits],
    isWhole: facts.estimate.basis === 'read' && facts.estimate.total === table.records.length,
    tables: children.map(({ name, columns: own }) => ({ name, columns: own })),
  };
}
