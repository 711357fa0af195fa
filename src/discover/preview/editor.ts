import type { PreviewColumn } from './sample.ts';

/**
 * Keeps each list's table and command as its columns are ticked, renamed, moved and typed.
 * It goes into the page as source text, so it may use nothing from outside itself but what it is given.
 */
export function editColumns(word: (text: string) => string, escaped: (name: string) => string): void {
  const cell = (tag: string, text: string): HTMLElement =>
    Object.assign(document.createElement(tag), { textContent: text, title: text });
  const line = (cells: HTMLElement[]): HTMLElement => {
    const row = document.createElement('tr');
    row.append(...cells);
    return row;
  };

  function enliven(editor: HTMLElement): void {
    const part = <T extends HTMLElement>(selector: string, root: ParentNode = editor): T =>
      root.querySelector(selector) as T;
    const columns: PreviewColumn[] = JSON.parse(editor.dataset.columns ?? '[]');
    const rows = (): HTMLElement[] => [...editor.querySelectorAll<HTMLElement>('[data-column]')];
    const stateOf = (row: HTMLElement) => {
      const column = columns[Number(row.dataset.column)] as PreviewColumn;
      const input = part<HTMLInputElement>('[type=text]', row);
      const isOn = part<HTMLInputElement>('[type=checkbox]', row).checked;
      return {
        column,
        input,
        isOn,
        name: input.value.trim() || column.name,
        type: part<HTMLSelectElement>('select', row).value,
      };
    };

    const update = (): void => {
      const states = rows().map(stateOf);
      const on = states.filter(({ isOn }) => isOn);
      const twice = on.find(({ name }, index) => on.findIndex((other) => other.name === name) < index);
      for (const { input, name, isOn } of states) input.setAttribute('aria-invalid', `${isOn && name === twice?.name}`);
      const count = Math.max(0, ...columns.map(({ values }) => values.length));
      const valuesOf = ({ column, type }: (typeof on)[number]): string[] => column.typed[type] ?? column.values;
      part('.sample thead').replaceChildren(line(on.map(({ name }) => cell('th', name))));
      part('.sample tbody').replaceChildren(
        ...Array.from({ length: count }, (_, at) => line(on.map((one) => cell('td', valuesOf(one)[at] ?? '')))),
      );
      const entryOf = ({ name, column: { source } }: (typeof on)[number]): string =>
        name === source ? escaped(name) : `${escaped(name)}=${escaped(source).replace(/(?<=\|>.*)\\([\\=])/g, '$1')}`;
      const isAsFound =
        on.length === columns.length &&
        on.every(({ name, column }, at) => column === columns[at] && name === column.source);
      const words = [
        ...(isAsFound ? [] : ['--columns', on.map(entryOf).join()]),
        ...on.flatMap(({ name, type }) => (type ? ['--type', `${name}=${type}`] : [])),
      ];
      const fault = twice
        ? `Two columns are named "${twice.name}"; rename one.`
        : on.length === 0
          ? 'Tick at least one column.'
          : '';
      part('.warning').textContent = fault;
      part('.code').hidden = fault !== '';
      part('.code code').textContent = [editor.dataset.command, ...words.map(word), '-o data.csv'].join(' ');
    };

    const markEnds = (): void => {
      for (const row of rows()) {
        part('[data-way=up]', row).setAttribute('aria-disabled', `${!row.previousElementSibling}`);
        part('[data-way=down]', row).setAttribute('aria-disabled', `${!row.nextElementSibling}`);
      }
    };

    editor.addEventListener('input', update);
    for (const button of editor.querySelectorAll<HTMLElement>('[data-way]'))
      button.onclick = () => {
        const row = button.closest('tr') as HTMLElement;
        // The neighbour is the one that moves, so that the button keeps the focus.
        if (button.dataset.way === 'up') row.after(...[row.previousElementSibling ?? []].flat());
        else row.before(...[row.nextElementSibling ?? []].flat());
        part('#said', document).textContent = `${stateOf(row).name} is column ${rows().indexOf(row) + 1}`;
        markEnds();
        update();
      };
    markEnds();
    update();
  }

  for (const editor of document.querySelectorAll<HTMLElement>('[data-columns]')) enliven(editor);
}
