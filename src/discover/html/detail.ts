import { asText, flatEntries, indentJson, type JsonObject } from '../../model/json.ts';
import { html, type Markup } from '../../output/markup.ts';
import { factsAbout } from '../facts.ts';
import type { ApiMap, EndpointSummary, RecordsSummary } from '../map.ts';
import { snippetsFor } from '../snippets.ts';
import { copyable, factList } from './frame.ts';

const MOST_COLUMNS = 40;
const LONGEST_CELL = 200;

function sampleTable(samples: JsonObject[]): Markup {
  const rows = samples.map((record) => new Map(flatEntries(record)));
  const columns = [...new Set(rows.flatMap((row) => [...row.keys()]))].slice(0, MOST_COLUMNS);
  const cell = (row: (typeof rows)[number], name: string): Markup => {
    const text = row.has(name) ? asText(row.get(name) ?? null) : '';
    return html`<td class="${typeof row.get(name) === 'string' ? 'text' : 'value'}">${text.slice(0, LONGEST_CELL)}${text.length > LONGEST_CELL && '…'}</td>`;
  };
  return html`<div class="scroller" tabindex="0" role="group" aria-label="Sample records"><table>
<thead><tr>${columns.map((name) => html`<th scope="col">${name}</th>`)}</tr></thead>
<tbody>${rows.map((row) => html`<tr>${columns.map((name) => cell(row, name))}</tr>`)}</tbody></table></div>`;
}

function snippetTabs({ number, request, minimal, credentials }: EndpointSummary, placeholders: string[]): Markup {
  const snippets = Object.entries(snippetsFor(minimal?.request ?? request, placeholders));
  const idOf = (name: string): string => `code-${number}-${name}`;
  const needsSecrets = credentials.some(({ needed }) => needed !== false);
  return html`<h3>${minimal ? 'The smallest request that gives the same records' : 'The request'}</h3>
<div role="tablist" aria-label="Language" class="languages">${snippets.map(
    ([name], index) =>
      html`<button role="tab" aria-controls="${idOf(name)}" aria-selected="${`${index === 0}`}" tabindex="${index ? -1 : 0}">${name}</button>`,
  )}</div>
${snippets.map(([name, code], index) => html`<div role="tabpanel" aria-label="${name}" id="${idOf(name)}" ${index > 0 && 'hidden'}>${copyable(code, name)}</div>`)}
${needsSecrets && html`<p class="hint">Set each SECRET_ variable to its value as the page sends it.</p>`}`;
}

function recordsPart(records: RecordsSummary | null): Markup | false {
  return (
    records !== null &&
    records.samples.length > 0 &&
    html`<h3>Sample records</h3>${sampleTable(records.samples)}
<details><summary>JSON Schema</summary>${copyable(indentJson(records.schema), 'the schema')}</details>`
  );
}

export function endpointDetail(endpoint: EndpointSummary, placeholders: string[]): Markup {
  return html`<h2><span class="method">${endpoint.method}</span> ${endpoint.template} ${endpoint.operation}</h2>
${factList(factsAbout(endpoint))}${recordsPart(endpoint.records)}${snippetTabs(endpoint, placeholders)}`;
}

export function listDetail(list: NonNullable<ApiMap['list']>, name: string): Markup {
  return html`<h2>${name}</h2>${factList(factsAbout({ ...list, records: list }))}${recordsPart(list)}`;
}
