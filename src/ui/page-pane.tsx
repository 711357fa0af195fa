// The left side of the app: the tools, the live page, its other lists and the steps that were taken on it.

import { counted } from '../model/log.ts';
import type { Step } from '../model/step.ts';
import type { SessionState } from '../session/session-state.ts';
import { Tabs, type View } from './elements.tsx';
import { LiveView } from './live-view.tsx';
import { act } from './use-session.ts';

const TOOLS = {
  value: ['Column', 'Click a value to add it as a column.'],
  file: ['File', 'Click a link or a picture to download it for each record.'],
  rows: ['Rows', 'Click the same value in two rows to make a list of them.'],
  pager: ['Pager', 'Click the control that leads to the next page.'],
  use: ['Use the page', 'Click, type and choose as on the site. Each action is a step that every run repeats.'],
};

/** What a click on the page does. With `column`, its value goes to that column. */
export interface Tool {
  name: keyof typeof TOOLS;
  column?: string;
}

interface Props {
  state: SessionState;
  tool: Tool;
  onTool(tool: Tool): void;
}

function inWords(step: Step): string {
  if ('fill' in step) return `Type ${step.value.startsWith('${') ? step.value : `"${step.value}"`} into ${step.fill}`;
  if ('select' in step) return `Choose "${step.value}" in ${step.select}`;
  if ('click' in step) return `Click ${step.click}`;
  if ('press' in step) return `Press ${step.press}`;
  return 'goto' in step ? `Open ${step.goto}` : `Wait for ${step.wait}${typeof step.wait === 'number' ? ' s' : ''}`;
}

function Steps({ steps, stepsTaken, pageFault }: SessionState): View {
  if (steps.length === 0) return null;
  return (
    <div class="chips">
      <span class="hint">Steps</span>
      <ol aria-label="Steps">
        {steps.map((step, at) => (
          <li key={at} class={at < stepsTaken ? '' : at === stepsTaken && pageFault ? 'bad' : 'hint'}>
            {inWords(step)}
            <button
              type="button"
              class="quiet"
              aria-label={`Remove step ${at + 1}`}
              onClick={() => act({ type: 'remove-step', step: at })}
            >
              ×
            </button>
          </li>
        ))}
      </ol>
    </div>
  );
}

function Lists({ lists, isOnRecord, table }: SessionState): View {
  if (lists.length === 0) return null;
  return (
    <div class="chips">
      <span class="hint">{isOnRecord ? 'Add as a table' : table ? 'Other lists' : 'Lists'}</span>
      {lists.map(({ name, records }, list) => (
        <button key={list} type="button" onClick={() => act({ type: 'choose-list', list })}>
          <span class="badge other" aria-hidden="true">
            {list + 1}
          </span>{' '}
          {name} <small>{counted(records, 'row')}</small>
        </button>
      ))}
    </div>
  );
}

export function PagePane({ state, tool, onTool }: Props): View {
  const { page, isOnRecord, pageFault, isBusy, lists, table } = state;
  const names = (Object.keys(TOOLS) as Tool['name'][]).filter((name) => !(isOnRecord && /pager|use/.test(name)));
  const mended = table?.columns.find(({ id }) => id === tool.column);
  const onPoint = async (at: { picture: number; part: string }): Promise<void> => {
    const { name, column } = tool;
    if (name === 'use' || name === 'rows') await act({ type: name === 'use' ? 'use' : 'point-row', ...at });
    else if (
      await act(
        name === 'pager'
          ? { type: 'point-pager', ...at }
          : { type: 'point-value', ...at, isFile: name === 'file', column },
      )
    )
      onTool({ name: 'value' });
  };
  return (
    <section class="page-pane" aria-label="The page" aria-busy={isBusy}>
      <div class="toolbar">
        <Tabs
          label="What a click does"
          class="tabs"
          tabs={names.map((name) => TOOLS[name][0])}
          chosen={Math.max(0, names.indexOf(tool.name))}
          onChoose={(at) => onTool({ name: names[at] ?? 'value' })}
        />
        {isOnRecord && (
          <button type="button" onClick={() => act({ type: 'set', details: true })}>
            Take all its fields
          </button>
        )}
        {isOnRecord && (
          <button type="button" onClick={() => act({ type: 'open-record' })}>
            ← Back to the list
          </button>
        )}
      </div>
      <p class="hint">
        {isOnRecord && "This is one record's own page. "}
        {mended
          ? `Click the value that "${mended.name}" should have.`
          : isOnRecord && tool.name === 'rows'
            ? 'Click two rows to add a table of them.'
            : TOOLS[tool.name][1]}
      </p>
      {pageFault && (
        <p class="doubt bad" role="alert">
          {pageFault}
        </p>
      )}
      {page ? (
        <LiveView page={page} lists={lists} isUsing={tool.name === 'use'} onPoint={onPoint} />
      ) : (
        <div class="shot blank">{!pageFault && 'Opening the page…'}</div>
      )}
      <Steps {...state} />
      {tool.name !== 'use' && <Lists {...state} />}
    </section>
  );
}
