// Shows what a run would give, from a sample.

import { exportPage, type InlinePicture, inlined } from '../../discover/export-page.ts';
import { boxAround } from '../../discover/feeds.ts';
import { findPartRows } from '../../extract/controls/part-rows.ts';
import { languageOf, readText } from '../../extract/formats/dom.ts';
import { wantFlags } from '../../network-sniffer/ranking/unsure.ts';
import type { AnyRecipe } from '../../recipe/schema.ts';
import { pagingInWords } from '../../run/plain-words.ts';
import { originOf } from '../../run/stages/shaping.ts';
import type { Table } from '../../run/table.ts';
import { headingAbove } from '../other-lists.ts';
import { type PreviewOptions, Sample, type Start } from '../sample.ts';
import { choiceFor, commandFor } from './command.ts';
import { estimate } from './estimate.ts';
import { columnsOf, ROWS_SHOWN } from './preview-columns.ts';
import { factsOf, type Preview, type PreviewList } from './preview-facts.ts';

/** What the page of `preview --html` is made from. */
export interface PreviewPage extends Pick<Preview, 'lists' | 'command'> {
  url: string;
  facts: [label: string, text: string][];
  picture: InlinePicture | null;
}

function partsOf({ plan }: Sample): Preview['parts'] {
  const [shown] = plan?.seen ?? [];
  const rows = shown ? findPartRows(shown.text, shown.items).filter(({ current }) => current) : [];
  const first = rows.find(({ of }) => of === 'filters');
  return rows
    .filter((row) => row === first || row.of === plan?.recipe.parts?.of)
    .map(({ of, name, current, options }) => ({
      name: of === 'filters' ? name : of,
      shown: current?.label ?? null,
      all: options.map(({ label }) => label),
      option: of === plan?.recipe.parts?.of ? null : '--all-parts',
    }));
}

function listsOf(sample: Sample): PreviewList[] {
  const { opened, options, run } = sample;
  const isRecipe = typeof sample.source !== 'string';
  const text = opened?.view.text;
  const items = sample.itemsIn(text);
  const written = sample.records.map(({ record }) => record);
  // The options of `run` name the columns as the recipe writes them.
  const full = isRecipe ? written : sample.records.map((one) => one.full);
  const shape = isRecipe ? { columns: options.columns, types: options.types } : run.engine.table.shaping.shape;
  const language = text && languageOf(text.dom);
  const own: PreviewList = {
    name: (text && headingAbove({ text, items })) ?? null,
    options: choiceFor(options),
    want: null,
    records: written.length,
    rows: written.slice(0, ROWS_SHOWN),
    columns: columnsOf(written, full, shape, { ...originOf(run.recipe), language }),
    box: boxAround(items, opened?.view),
  };
  return [
    own,
    ...(isRecipe ? [] : sample.others).map(({ view, want, records, isData }) => ({
      name: headingAbove(view) ?? null,
      options: wantFlags(want),
      want,
      records: records.length,
      rows: records.slice(0, ROWS_SHOWN),
      columns: columnsOf(records, records, {}, { language, isData }),
      box: boxAround(view.items, opened?.view),
    })),
  ];
}

function tableOf({ name = '', sample, shaping, recipe }: Table): Preview['tables'][number] {
  const written = sample.map(({ record }) => record);
  const full = sample.map((one) => one.full);
  const columns = columnsOf(written, full, shaping.shape, originOf(recipe.current));
  return { name, records: written.length, rows: written.slice(0, ROWS_SHOWN), columns };
}

/** What a sample tells of the whole run. */
export function factsOfSample(sample: Sample): Omit<Preview, 'title' | 'lists' | 'command' | 'html'> {
  const { run, plan, options, crawlDelay } = sample;
  const { report, recipe, engine } = run;
  return {
    report,
    paging: plan ? pagingInWords(plan.recipe) : null,
    estimate: estimate(report, plan, Math.max(options.delay ?? 1, crawlDelay)),
    tables: engine.table.all.slice(1).map(tableOf),
    parts: partsOf(sample),
    mapping: recipe?.records && 'standard' in recipe.records ? (recipe.records.standard ?? null) : null,
  };
}

export async function previewOf(source: string | AnyRecipe, options: PreviewOptions, start: Start): Promise<Preview> {
  const sample = await Sample.take(source, options, start);
  if (sample.fault) throw sample.fault;
  const { secrets, table } = sample.run.engine;
  const { text, picture } = sample.opened?.view ?? {};
  const heading = text?.dom.nodes.find(({ nodeName }) => nodeName === 'title');
  const page = typeof source === 'string' ? (table.job.site?.urls[0] ?? '') : source.page;
  const { report, ...rest } = factsOfSample(sample);
  const found = {
    title: (heading && readText(heading.dom, heading)) || new URL(page).host,
    lists: listsOf(sample),
    ...rest,
  };
  const command = commandFor(
    page,
    typeof source === 'string' ? undefined : (options.file ?? 'RECIPE'),
    options,
    secrets,
  );
  const all = { ...secrets.maskAll(found), report, command };
  const content = (): PreviewPage => ({
    url: report.url ?? '',
    lists: all.lists.map((list) => ({ ...list, rows: [] })),
    command,
    facts: factsOf(all),
    picture: inlined(picture),
  });
  return { ...all, html: () => exportPage('Preview', all.title, content()) };
}
