import type { Json } from '../../model/json.ts';
import { asText, flatEntries, indentJson } from '../../model/json.ts';
import { counted } from '../../model/log.ts';
import { html, type Markup } from '../../output/markup.ts';
import { factsAbout } from '../facts.ts';
import type { ApiMap, EndpointSummary, RecordsSummary } from '../map.ts';
import type { Snippet } from '../snippets/snippets.ts';

import { copyable, factList } from './frame.ts';

const MOST_COLUMNS = 40;
const LONGEST_CELL = 45;
const NAMING = /^(?:id|name|title|label|key)$/i;

function cellOf(value: Json | undefined): Markup {
  const text = value === undefined ? '' : asText(value);
  const shown =
    text.length > LONGEST_CELL
      ? html`<details><summary>${text.slice(0, LONGEST_CELL)}…</summary>${text}</details>`
      : text;
  return html`<td class="${typeof value === 'string' ? 'text' : 'value'}">${shown}</td>`;
}

function sampleTable({ samples, shown }: RecordsSummary): Markup {
  const rows = samples.map((record) => new Map(flatEntries(record)));
  const names = rows.flatMap((row) => [...row.keys()]);
  const all = [
    ...new Set([
      ...shown.filter((name) => names.includes(name)),
      ...names.filter((name) => NAMING.test(name)),
      ...names,
    ]),
  ];
  const columns = all.slice(0, MOST_COLUMNS);
  const more = all.length - columns.length;
  return html`<div class="scroller" tabindex="0" role="group" aria-label="Sample records"><table>
<thead><tr>${columns.map((name) => html`<th scope="col">${name}</th>`)}</tr></thead>
<tbody>${rows.map((row) => html`<tr>${columns.map((name) => cellOf(row.get(name)))}</tr>`)}</tbody></table></div>
${more > 0 && html`<p class="hint">${counted(more, 'more field')} ${more > 1 ? 'are' : 'is'} in the whole record.</p>`}`;
}

function snippetTabs({ number, minimal, paging }: EndpointSummary, snippets: Snippet[]): Markup {
  const idOf = (language: string): string => `code-${number}-${language}`;
  const panel = ({ language, once, pages }: Snippet, index: number): Markup =>
    html`<div role="tabpanel" aria-label="${language}" id="${idOf(language)}" ${index > 0 && 'hidden'}>${copyable(once, language)}
${pages && html`<h3>Every page, as JSON Lines</h3><div data-pages="${number} ${language}">${copyable(pages, `the ${language} loop`)}</div>`}</div>`;
  return html`<h3>${minimal ? 'The smallest request that gives the same records' : 'The request'}</h3>
<div role="tablist" aria-label="Language" class="languages">${snippets.map(
    ({ language }, index) =>
      html`<button role="tab" data-language="${language}" aria-controls="${idOf(language)}" aria-selected="${`${index === 0}`}" tabindex="${index ? -1 : 0}">${language}</button>`,
  )}</div>
${snippets.map(panel)}
${paging && !snippets[0]?.pages && html`<p class="hint">A short loop would not get this list whole. Take it with <code>dowser scrape</code>.</p>`}
${snippets.some(({ once, pages }) => `${once}${pages}`.includes('SECRET_')) && html`<p class="hint">Set each SECRET_ variable to its value as the page sends it.</p>`}`;
}

function recordsPart(records: RecordsSummary | null): Markup | false {
  const [first] = records?.samples ?? [];
  return (
    records !== null &&
    first !== undefined &&
    html`<h3>Sample records</h3>${sampleTable(records)}
<details><summary>One whole record</summary>${copyable(indentJson(first), 'the record')}</details>
<details><summary>JSON Schema</summary>${copyable(indentJson(records.schema), 'the schema')}</details>`
  );
}

export function endpointDetail(endpoint: EndpointSummary, snippets: Snippet[]): Markup {
  return html`<h2><span class="method">${endpoint.method}</span> ${endpoint.template} ${endpoint.operation}</h2>
${factList(factsAbout(endpoint))}${recordsPart(endpoint.records)}${snippetTabs(endpoint, snippets)}`;
}

export function listDetail(list: NonNullable<ApiMap['list']>, name: string): Markup {
  return html`<h2>${name}</h2>${factList(factsAbout({ ...list, records: list }))}${recordsPart(list)}`;
}
