// The page of `preview --html`: the app's table with no server behind it, and the command for what it shows.

import { useState } from 'preact/hooks';
import { counted } from '../model/log.ts';
import { shellWord } from '../model/shell.ts';
import { type ColumnEdit, edited, faultIn, optionsOfColumns } from '../session/column-edits.ts';
import type { PreviewPage } from '../session/preview/preview.ts';
import type { PreviewList } from '../session/preview/preview-facts.ts';
import { Chooser } from './chooser.tsx';
import { DataTable } from './data-table.tsx';
import { Copyable, Facts, say, type View } from './elements.tsx';

const UNREAD: PreviewPage['facts'] = [
  ['Read', 'Only what the page shows at first. Preview it with its --want to see how it pages.'],
];

function ListDetail({
  list,
  name,
  command,
  facts,
}: { list: PreviewList; name: string } & Pick<PreviewPage, 'command' | 'facts'>): View {
  const [columns, setColumns] = useState(
    list.columns.map((column) => ({ ...column, id: column.name, types: Object.keys(column.typed) })),
  );
  const onEdit = (edit: ColumnEdit): void => {
    const next = edited(columns, edit);
    const fault = faultIn(next);
    if (fault) say(fault, true);
    else setColumns(next);
  };
  const { columns: entries, types = {} } = optionsOfColumns(
    columns,
    list.columns.map(({ source }) => source),
  );
  const words = [
    ...(entries ? ['--columns', entries.join()] : []),
    ...Object.entries(types).flatMap((pair) => ['--type', pair.join('=')]),
  ];
  return (
    <>
      <h2>{name}</h2>
      <Facts facts={facts} />
      <h3>The first rows</h3>
      <DataTable
        columns={columns.map((one) => ({ ...one, values: one.typed[one.type ?? ''] ?? one.values }))}
        onEdit={onEdit}
      />
      <h3>The command</h3>
      <Copyable
        code={[command, list.options, ...words.map(shellWord), '-o data.csv'].filter(Boolean).join(' ')}
        label="the command"
      />
    </>
  );
}

export function PreviewExport({ lists, command, facts, picture }: PreviewPage): View {
  const entries = lists.map((list, at) => {
    const mark = `${at + 1}`;
    const name = list.name ?? (at === 0 ? 'The main list' : `List ${mark}`);
    return {
      mark,
      name,
      about: `${counted(list.records, 'record')} read, ${counted(list.columns.length, 'column')}`,
      outline: list.box ? { box: list.box, label: `List ${mark}: ${name}` } : undefined,
      detail: <ListDetail list={list} name={name} command={command} facts={at === 0 ? facts : UNREAD} />,
    };
  });
  return (
    <Chooser
      entries={entries}
      label="Lists"
      picture={picture}
      caption="Each outline is a list. Choose one, then its columns."
    />
  );
}
