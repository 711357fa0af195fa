// The first records, with the controls for each column in its heading.

import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { counted } from '../model/log.ts';
import type { ColumnEdit } from '../session/column-edits.ts';
import type { ShownColumn } from '../session/sample-table.ts';
import type { View } from './elements.tsx';

interface Props {
  columns: ShownColumn[];
  onEdit(edit: ColumnEdit): unknown;
  /** What only a live page can do. */
  live?: {
    onSplit(column: string, row: number, text: string): void;
    /** A child table's rows are on other pages than the one that is shown. */
    onPointAgain?(column: string): void;
    onOpen?(row: number): void;
  };
}

type Selected = { column: string; row: number; text: string };

const MOST_OFFERED = 12;

const typeInWords = (type: string): string =>
  type.replace('-or-null', ' or empty').replace(/:\.$/, ' as 1.5').replace(/:,$/, ' as 1,5');

interface TypedProps {
  value: string;
  label: string;
  class: string;
  placeholder?: string;
  onCommit(text: string): unknown;
}

/** Keeps what is being typed while the table changes around it, and goes back to its value if the change is refused. */
function Typed({ value, label, onCommit, ...rest }: TypedProps): View {
  const [typed, setTyped] = useState<string>();
  const commit = async (text: string): Promise<void> => {
    if (text !== value) await onCommit(text);
    setTyped((now) => (now === text ? undefined : now));
  };
  return (
    <input
      {...rest}
      type="text"
      aria-label={label}
      spellcheck={false}
      autocomplete="off"
      value={typed ?? value}
      onInput={({ currentTarget }) => setTyped(currentTarget.value)}
      onChange={({ currentTarget }) => commit(currentTarget.value)}
    />
  );
}

function Heading({
  column,
  onEdit,
  live,
  onSplit,
}: Pick<Props, 'onEdit' | 'live'> & { column: ShownColumn; onSplit(): void }): View {
  const { id, name, source, type = '', types, filter = '', filled, isLink, isDownloaded, isMissing } = column;
  const tool = (label: string, sign: string, onClick: () => unknown, isPressed?: boolean): View => (
    <button type="button" class="quiet" aria-label={label} title={label} aria-pressed={isPressed} onClick={onClick}>
      {sign}
    </button>
  );
  return (
    <th
      scope="col"
      aria-label={name}
      class={isMissing ? 'missing' : ''}
      title={`${source}; ${Math.round(filled * 100)}% filled`}
    >
      <Typed
        class="column-name"
        label={`Name of ${name}`}
        value={name}
        onCommit={(text) => onEdit({ id, name: text })}
      />
      {isMissing ? (
        <small class="lacking">missing</small>
      ) : (
        <div class="settings">
          <select
            aria-label={`Type of ${name}`}
            class={type && 'set'}
            value={type}
            onChange={({ currentTarget }) => onEdit({ id, type: currentTarget.value })}
          >
            <option value="">as it is</option>
            {[...new Set([...types, type])].filter(Boolean).map((one) => (
              <option key={one} value={one}>
                {typeInWords(one)}
              </option>
            ))}
          </select>
          {live && (
            <Typed
              class={filter && 'set'}
              label={`Filter of ${name}`}
              placeholder="filter"
              value={filter}
              onCommit={(text) => onEdit({ id, filter: text.trim() })}
            />
          )}
        </div>
      )}
      <div class="column-tools">
        {tool(`Move ${name} left`, '←', () => onEdit({ id, move: -1 }))}
        {tool(`Move ${name} right`, '→', () => onEdit({ id, move: 1 }))}
        {live && tool(`Split ${name}`, '✂', onSplit)}
        {live?.onPointAgain && tool(`Point at ${name} again`, '◎', () => live.onPointAgain?.(id))}
        {live?.onPointAgain &&
          (isLink || isDownloaded) &&
          tool(
            `Download the files of ${name}`,
            '↓',
            () => onEdit({ id, isDownloaded: !isDownloaded }),
            isDownloaded ?? false,
          )}
        {tool(`Remove ${name}`, '×', () => onEdit({ id, isWritten: false }))}
      </div>
    </th>
  );
}

/** The part of a value that is to have a column of its own: selected in its cell, or cut down here by keyboard. */
function SplitBar({
  selected,
  onSplit,
  onClose,
}: {
  selected: Selected;
  onSplit(text: string): void;
  onClose(): void;
}): View {
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    const {
      value,
      selectionStart: from,
      selectionEnd: to,
    } = (event.currentTarget as HTMLFormElement).elements[0] as HTMLInputElement;
    onSplit(value.slice(from ?? 0, to ?? 0) || value);
    onClose();
  };
  return (
    <form class="split" onSubmit={submit} onKeyDown={({ key }) => key === 'Escape' && onClose()}>
      <label>
        The part to split out <input key={selected.text} type="text" defaultValue={selected.text} />
      </label>
      <button type="submit" class="primary">
        Split out
      </button>
      <button type="button" class="quiet" onClick={onClose}>
        Cancel
      </button>
    </form>
  );
}

function Unused({ columns, onEdit }: Pick<Props, 'columns' | 'onEdit'>): View {
  const [showsAll, setShowsAll] = useState(false);
  const more = showsAll ? 0 : columns.length - MOST_OFFERED;
  if (columns.length === 0) return null;
  return (
    <div class="chips unused">
      <span class="hint">Not written</span>
      {columns.slice(0, showsAll ? undefined : MOST_OFFERED).map(({ id, name, values }) => (
        <button
          key={id}
          type="button"
          aria-label={`Add ${name}`}
          title={values[0]}
          onClick={() => onEdit({ id, isWritten: true })}
        >
          + {name}
        </button>
      ))}
      {more > 0 && (
        <button type="button" class="quiet" onClick={() => setShowsAll(true)}>
          {counted(more, 'other')}
        </button>
      )}
    </div>
  );
}

export function DataTable({ columns, onEdit, live }: Props): View {
  const root = useRef<HTMLDivElement>(null);
  const [selected, setSelected] = useState<Selected & { isByKey?: boolean }>();
  const written = columns.filter(({ isWritten }) => isWritten);
  const count = Math.max(0, ...written.map(({ values }) => values.length));
  const focused = globalThis.document?.activeElement;
  // A heading that is moved loses the focus.
  useLayoutEffect(() => {
    if (focused instanceof HTMLElement && root.current?.contains(focused) && document.activeElement !== focused)
      focused.focus();
  });
  useEffect(() => {
    if (selected?.isByKey) root.current?.querySelector<HTMLElement>('.split input')?.focus();
  }, [selected]);
  const known = useRef<string[]>(undefined);
  useEffect(() => {
    const added = written.findIndex(({ id }) => known.current?.includes(id) === false);
    if (added > 0)
      root.current?.querySelectorAll('th[scope=col]')[added]?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
    known.current = written.map(({ id }) => id);
  });
  const noteSelection = (column: string, row: number, cell: Element): void => {
    const selection = getSelection();
    const text = selection?.toString().trim();
    if (live && text && text !== cell.textContent && cell.contains(selection?.anchorNode ?? null))
      setSelected({ column, row, text });
  };
  return (
    <div class="data" ref={root}>
      {selected && (
        <SplitBar
          selected={selected}
          onSplit={(text) => live?.onSplit(selected.column, selected.row, text)}
          onClose={() => setSelected(undefined)}
        />
      )}
      <div class="scroller">
        <table class="sample" aria-label="The first records">
          <thead>
            <tr>
              {live?.onOpen && <td class="opener" />}
              {written.map((column) => {
                const row = Math.max(0, column.values.findIndex(Boolean));
                const onSplit = (): void =>
                  setSelected({ column: column.id, row, text: column.values[row] ?? '', isByKey: true });
                return <Heading key={column.id} column={column} onEdit={onEdit} live={live} onSplit={onSplit} />;
              })}
            </tr>
          </thead>
          <tbody>
            {Array.from({ length: count }, (_, row) => (
              <tr key={row}>
                {live?.onOpen && (
                  <th scope="row" class="opener">
                    <button
                      type="button"
                      class="quiet"
                      tabIndex={row === 0 ? 0 : -1}
                      aria-label={`Open the page of row ${row + 1}`}
                      title="Open its own page"
                      onClick={() => live.onOpen?.(row)}
                    >
                      ↗
                    </button>
                  </th>
                )}
                {written.map(({ id, values, type }) => (
                  <td
                    key={id}
                    class={type?.startsWith('number') ? 'number' : ''}
                    title={values[row]}
                    onMouseUp={({ currentTarget }) => noteSelection(id, row, currentTarget)}
                  >
                    {values[row]}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <Unused columns={columns.filter(({ isWritten }) => !isWritten)} onEdit={onEdit} />
    </div>
  );
}
