// The right side of the app: what a run would give, its doubts, and the way to a file or a recipe.

import { useRef, useState } from 'preact/hooks';
import { counted } from '../model/log.ts';
import type { Button, OpenDoubt } from '../session/doubt-buttons.ts';
import type { RunState } from '../session/session-files.ts';
import type { SessionState, TableState } from '../session/session-state.ts';
import { DataTable } from './data-table.tsx';
import { Copyable, Facts, Tabs, type View } from './elements.tsx';
import type { Tool } from './page-pane.tsx';
import { act } from './use-session.ts';

interface Props {
  state: SessionState;
  onTool(tool: Tool): void;
}

const FORMATS = ['csv', 'xlsx', 'json', 'jsonl', 'parquet', 'sqlite', 'geojson', 'md'];

function Doubts({
  doubts,
  onTool,
  onReplace,
}: { doubts: OpenDoubt[]; onReplace?(): void } & Pick<Props, 'onTool'>): View {
  const apply = ({ tool, accept, one, replaces }: Button): unknown =>
    tool ? onTool({ name: tool }) : replaces ? onReplace?.() : act({ type: 'set', accept, one });
  return doubts.map(({ reason, buttons }) => (
    <div key={reason} class="doubt" role="alert">
      <p>{reason}</p>
      <div class="chips">
        {buttons.map((button) => (
          <button key={button.label} type="button" onClick={() => apply(button)}>
            {button.label}
          </button>
        ))}
      </div>
    </div>
  ));
}

function Records({ table, onTool }: { table: TableState } & Pick<Props, 'onTool'>): View {
  const { name, columns, read, kept, facts, doubts, tables, isWhole, hasOwnPages, hasOtherParts } = table;
  const [at, setAt] = useState(0);
  const child = tables[at - 1];
  const missing = columns.filter(({ isMissing }) => isMissing);
  const live = {
    onSplit: (column: string, row: number, text: string) =>
      act({ type: 'split-column', table: child?.name, column, row, text }),
    onPointAgain: (column: string) => onTool({ name: 'value', column }),
    onOpen: hasOwnPages ? (row: number) => act({ type: 'open-record', row }) : undefined,
  };
  return (
    <>
      <h2>
        {name ?? 'Records'}{' '}
        <small>
          {kept < read
            ? `${kept} of the first ${read} pass the filters`
            : isWhole
              ? counted(read, 'record')
              : `a sample of ${counted(read, 'record')}`}
        </small>
      </h2>
      <Facts facts={facts} />
      {hasOtherParts && (
        <div class="chips">
          <button type="button" onClick={() => act({ type: 'set', allParts: true })}>
            Take all the parts
          </button>
        </div>
      )}
      <Doubts doubts={doubts} onTool={onTool} />
      {missing.length > 0 && (
        <div class="doubt" role="alert">
          <p>These rows lack some of the columns. Point at the value of each, or remove it.</p>
          <div class="chips">
            {missing.map(({ id, name: lacked }) => (
              <button key={id} type="button" onClick={() => live.onPointAgain(id)}>
                Point at {lacked}
              </button>
            ))}
          </div>
        </div>
      )}
      {tables.length > 0 && (
        <div class="toolbar">
          <Tabs
            label="Tables"
            class="tabs"
            tabs={['records', ...tables.map((one) => one.name)]}
            chosen={child ? at : 0}
            onChoose={setAt}
          />
          {child && (
            <button type="button" class="quiet" onClick={() => act({ type: 'remove-table', name: child.name })}>
              Remove this table
            </button>
          )}
        </div>
      )}
      <DataTable
        key={child?.name}
        columns={child?.columns ?? columns}
        onEdit={(edit) => act({ type: 'edit-column', table: child?.name, edit })}
        live={child ? { onSplit: live.onSplit } : live}
      />
    </>
  );
}

function Progress({ run, onTool, onReplace }: { run: RunState; onReplace(): void } & Pick<Props, 'onTool'>): View {
  const { status, records, expected, reason, files, notes, buttons } = run;
  if (!status)
    return (
      <div class="toolbar">
        <progress aria-label="The run" {...(expected ? { max: expected, value: records } : {})} />
        <span>{expected ? `${records} of ${expected} records` : counted(records, 'record')}</span>
        <button type="button" onClick={() => act({ type: 'stop' })}>
          Stop
        </button>
      </div>
    );
  return (
    <section class={`outcome ${status}`} aria-label="The run">
      {status === 'complete' ? (
        <p>
          <b>Complete: {counted(records, 'record')}.</b> {reason}
        </p>
      ) : (
        <Doubts doubts={[{ reason: `Not complete. ${reason}`, buttons }]} onTool={onTool} onReplace={onReplace} />
      )}
      {notes.map((note) => (
        <p key={note}>{note}</p>
      ))}
      {files.length > 0 && (
        <p class="chips">
          Written:{' '}
          {files.map((file) => (
            <a key={file} href={`file?name=${encodeURIComponent(file)}`} download>
              {file}
            </a>
          ))}
        </p>
      )}
    </section>
  );
}

function Outputs({ state, onTool }: Props): View {
  const { stem, recipeFile, savedAs, command, run, folder, table } = state;
  const [typed, setTyped] = useState<{ stem?: string; recipe?: string }>({});
  const [format, setFormat] = useState('csv');
  const [isSaving, setIsSaving] = useState(false);
  const file = `${(typed.stem ?? stem).replace(new RegExp(`\\.${format}$`), '')}.${format}`;
  const submitting =
    (work: () => Promise<unknown>) =>
    (event: Event): void => {
      event.preventDefault();
      void work();
    };
  const save = async (): Promise<void> => {
    setIsSaving(true);
    await act({ type: 'save', file: typed.recipe ?? recipeFile });
    setIsSaving(false);
  };
  const output = /^[\w./-]+$/.test(file) ? ` -o ${file}` : '';
  return (
    <div class="outputs">
      <div class="toolbar" title={`Files go into ${folder}`}>
        <form onSubmit={submitting(() => act({ type: 'run', file }))}>
          <label for="file">File</label>
          <input
            id="file"
            type="text"
            aria-label="File name"
            value={typed.stem ?? stem}
            onInput={({ currentTarget }) => setTyped({ ...typed, stem: currentTarget.value })}
          />
          <select aria-label="Format" value={format} onChange={({ currentTarget }) => setFormat(currentTarget.value)}>
            {FORMATS.map((one) => (
              <option key={one} value={one}>
                .{one}
              </option>
            ))}
          </select>
          <button type="submit" class="primary" disabled={!table || (run !== null && !run.status)}>
            Run
          </button>
        </form>
        <form onSubmit={submitting(save)}>
          <label for="recipe">Recipe</label>
          <input
            id="recipe"
            type="text"
            aria-label="Recipe file"
            value={typed.recipe ?? recipeFile}
            onInput={({ currentTarget }) => setTyped({ ...typed, recipe: currentTarget.value })}
          />
          <button type="submit" disabled={!table || isSaving}>
            {isSaving ? 'Trying it…' : 'Save recipe'}
          </button>
        </form>
      </div>
      {run && <Progress run={run} onTool={onTool} onReplace={() => act({ type: 'run', file, replaces: true })} />}
      {table &&
        (command ? (
          <Copyable code={command + output} label="the command" />
        ) : (
          !savedAs && <p class="hint">Save the recipe to get its command.</p>
        ))}
      {savedAs && !command?.startsWith('dowser run') && (
        <p class="hint">
          The recipe is saved. <code>dowser run {savedAs}</code> repeats it.
        </p>
      )}
      {command?.includes('${DOWSER_') && (
        <p class="hint">
          No secret is saved. Set {[...new Set(command.match(/DOWSER_\w+/g))].join(' and ')} before you run the command
          or the recipe.
        </p>
      )}
    </div>
  );
}

export function TablePane({ state, onTool }: Props): View {
  const { table, reading, fault } = state;
  const last = useRef<{ source: string; table: TableState }>(undefined);
  if (table) last.current = { source: state.source, table };
  // The last table stays in its place, out of reach, while the next is read or if that has failed.
  const shown = table ?? ((reading ?? fault) && last.current?.source === state.source ? last.current.table : undefined);
  return (
    <section class="table-pane" aria-label="The table" aria-busy={reading !== null}>
      <label class="widen">
        <input type="checkbox" /> Wide
      </label>
      {reading && <p class="reading">{reading}…</p>}
      {fault && <Doubts doubts={[fault]} onTool={onTool} />}
      {fault && shown && (
        <div>
          <button type="button" class="primary" onClick={() => act({ type: 'undo' })}>
            Go back to this table
          </button>
        </div>
      )}
      {shown ? (
        <div class="records" inert={!table}>
          <Records table={shown} onTool={onTool} />
        </div>
      ) : (
        <div class="records waiting">
          {!reading && !fault && (
            <p class="hint">When the page shows what you want, Dowser takes your steps again and reads it.</p>
          )}
          {!reading && (
            <button
              type="button"
              class={fault ? '' : 'primary'}
              onClick={() => act({ type: 'read' }).then(() => onTool({ name: 'value' }))}
            >
              {fault ? 'Try again' : 'Read the list'}
            </button>
          )}
        </div>
      )}
      <Outputs key={state.stem} state={state} onTool={onTool} />
    </section>
  );
}
