import type { Picture } from '../../browser/picture.ts';
import { escapedName } from '../../extract/shape/picking.ts';
import { counted } from '../../model/log.ts';
import { shellWord } from '../../model/shell.ts';
import { html, type Markup } from '../../output/markup.ts';
import { chooser, copyable, type Entry, factList, screenshot, wholePage } from '../html/frame.ts';
import { editColumns } from './editor.ts';
import type { PreviewList } from './preview-facts.ts';
import { factsOf, type PreviewFacts } from './preview-facts.ts';
import type { PreviewColumn } from './sample.ts';

function columnRow({ name, source, isWritten, filled, type, typed }: PreviewColumn, index: number): Markup {
  const option = (one: string): Markup => html`<option ${one === type && 'selected'}>${one}</option>`;
  return html`<tr data-column="${index}"><td><input type="checkbox" aria-label="Write ${name}" ${isWritten && 'checked'}></td>
<td class="name" title="${source}">${source}</td>
<td><input type="text" aria-label="Name of ${name}" value="${name}" spellcheck="false" autocomplete="off"></td>
<td><select aria-label="Type of ${name}"><option value="">as it is</option>${Object.keys(typed).map(option)}</select></td>
<td class="value">${Math.round(filled * 100)}%</td>
<td><button data-way="up" aria-label="Move ${name} up">↑</button> <button data-way="down" aria-label="Move ${name} down">↓</button></td></tr>`;
}

function listDetail(
  { options, columns }: PreviewList,
  name: string,
  command: string,
  facts: [string, string][],
): Markup {
  const whole = `${command} ${options}`.trim();
  return html`<div data-columns="${JSON.stringify(columns)}" data-command="${whole}"><h2>${name}</h2>${factList(facts)}
<h3>The first rows</h3><div class="scroller" tabindex="0" role="group" aria-label="The first rows"><table class="sample"><thead></thead><tbody></tbody></table></div>
<h3>Columns</h3><div class="scroller tall"><table class="editor">
<thead><tr>${['Write', 'Field', 'Name', 'Type', 'Filled', 'Order'].map((label) => html`<th scope="col">${label}</th>`)}</tr></thead>
<tbody>${columns.map(columnRow)}</tbody></table></div>
<h3>The command</h3><p class="warning" role="alert"></p>${copyable(whole, 'the command')}</div>`;
}

export function renderPreview(preview: PreviewFacts, picture: Picture | undefined): string {
  const { title, report, lists, command } = preview;
  const entries = lists.map((list, index): Entry => {
    const mark = `${index + 1}`;
    const name = list.name ?? (index === 0 ? 'The main list' : `List ${index + 1}`);
    const about = `${counted(list.records, 'record')} read, ${counted(list.columns.length, 'column')}`;
    const facts: [string, string][] =
      index === 0
        ? factsOf(preview)
        : [['Read', 'Only what the page shows at first. Preview it with its --want to see how it pages.']];
    const outline = list.box ? { box: list.box, label: `List ${mark}: ${name}` } : undefined;
    return { mark, name: html`${name}`, about, outline, detail: listDetail(list, name, command, facts) };
  });
  const shot = picture && screenshot(picture, entries, 'Each outline is a list. Choose one, then its columns.');
  const script = `(${editColumns})(${shellWord}, ${escapedName})`;
  return wholePage({ kind: 'Preview', title, url: report.url ?? '', script }, chooser(entries, 'Lists', shot));
}
