import { factsAbout } from '../discover/facts.ts';
import type { EndpointSummary, RecordsSummary } from '../discover/map.ts';
import type { Snippet } from '../discover/snippets/snippets.ts';
import { asText, flatEntries, indentJson, type Json } from '../model/json.ts';
import { counted } from '../model/log.ts';
import { Copyable, Facts, Tabs, type View } from './elements.tsx';

const MOST_COLUMNS = 40;
const LONGEST_CELL = 45;
const NAMING = /^(?:id|name|title|label|key)$/i;

function Cell({ value }: { value: Json | undefined }): View {
  const text = value === undefined ? '' : asText(value);
  return (
    <td class={typeof value === 'string' ? 'text' : 'value'}>
      {text.length > LONGEST_CELL ? (
        <details>
          <summary>{text.slice(0, LONGEST_CELL)}…</summary>
          {text}
        </details>
      ) : (
        text
      )}
    </td>
  );
}

export function SampleRecords({ samples, shown, schema }: RecordsSummary): View {
  const rows = samples.map((record) => new Map(flatEntries(record)));
  const names = rows.flatMap((row) => [...row.keys()]);
  const first = [...shown.filter((name) => names.includes(name)), ...names.filter((name) => NAMING.test(name))];
  const all = [...new Set([...first, ...names])];
  const columns = all.slice(0, MOST_COLUMNS);
  const more = all.length - columns.length;
  if (!samples[0]) return null;
  return (
    <>
      <h3>Sample records</h3>
      <div class="scroller">
        <table aria-label="Sample records">
          <thead>
            <tr>
              {columns.map((name) => (
                <th key={name} scope="col">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row, at) => (
              <tr key={at}>
                {columns.map((name) => (
                  <Cell key={name} value={row.get(name)} />
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {more > 0 && (
        <p class="hint">{`${counted(more, 'more field')} ${more > 1 ? 'are' : 'is'} in the whole record.`}</p>
      )}
      <details>
        <summary>One whole record</summary>
        <Copyable code={indentJson(samples[0])} label="the record" />
      </details>
      <details>
        <summary>JSON Schema</summary>
        <Copyable code={indentJson(schema)} label="the schema" />
      </details>
    </>
  );
}

interface Props {
  endpoint: EndpointSummary;
  snippets: Snippet[];
  language: string;
  onLanguage(language: string): void;
}

export function EndpointDetail({ endpoint, snippets, language, onLanguage }: Props): View {
  const { number, method, template, operation, records, minimal, paging } = endpoint;
  const languages = snippets.map((one) => one.language);
  const chosen = Math.max(0, languages.indexOf(language));
  return (
    <>
      <h2>
        <span class="method">{method}</span> {template} {operation}
      </h2>
      <Facts facts={factsAbout(endpoint)} />
      {records && <SampleRecords {...records} />}
      <h3>{minimal ? 'The smallest request that gives the same records' : 'The request'}</h3>
      <Tabs
        label="Language"
        class="tabs"
        tabs={languages}
        chosen={chosen}
        onChoose={(at) => onLanguage(languages[at] ?? '')}
      />
      {snippets.map(({ language: name, once, pages }, at) => (
        <div key={name} role="tabpanel" aria-label={name} id={`code-${number}-${name}`} hidden={at !== chosen}>
          <Copyable code={once} label={name} />
          {pages && (
            <div data-pages={`${number} ${name}`}>
              <h3>Every page, as JSON Lines</h3>
              <Copyable code={pages} label={`the ${name} loop`} />
            </div>
          )}
        </div>
      ))}
      {paging && !snippets[0]?.pages && (
        <p class="hint">
          A short loop would not get this list whole. Take it with <code>dowser scrape</code>.
        </p>
      )}
      {snippets.some(({ once, pages }) => `${once}${pages}`.includes('SECRET_')) && (
        <p class="hint">Set each SECRET_ variable to its value as the page sends it.</p>
      )}
    </>
  );
}
