/** The page's script. It goes in as source text, so it may use nothing from outside itself. */
export function enliven(): void {
  const all = (selector: string, root: ParentNode = document): HTMLElement[] => [
    ...root.querySelectorAll<HTMLElement>(selector),
  ];
  const choose = (tab: HTMLElement): void => {
    for (const other of all('[role=tab]', tab.parentElement as HTMLElement)) {
      other.setAttribute('aria-selected', `${other === tab}`);
      other.tabIndex = other === tab ? 0 : -1;
      document.getElementById(other.getAttribute('aria-controls') ?? '')?.toggleAttribute('hidden', other !== tab);
    }
    for (const marked of tab.dataset.number ? all('[data-number]') : [])
      marked.classList.toggle('chosen', marked.dataset.number === tab.dataset.number);
  };

  for (const list of all('[role=tablist]')) {
    const tabs = all('[role=tab]', list);
    for (const [index, tab] of tabs.entries()) {
      tab.onclick = () => choose(tab);
      tab.onkeydown = (event) => {
        const moves: Record<string, number> = {
          ArrowDown: index + 1,
          ArrowRight: index + 1,
          ArrowUp: index - 1,
          ArrowLeft: index - 1,
          Home: 0,
          End: -1,
        };
        const next = event.key in moves ? tabs.at((moves[event.key] ?? 0) % tabs.length) : undefined;
        if (!next) return;
        event.preventDefault();
        next.focus();
        choose(next);
      };
    }
  }
  for (const region of all('.region'))
    region.onclick = () => all(`[role=tab][data-number="${region.dataset.number}"]`)[0]?.click();
  all('.entries [role=tab]')[0]?.click();

  for (const button of all('.copy')) {
    button.onclick = async () => {
      const code = button.previousElementSibling as HTMLElement;
      const outcome = await Promise.resolve()
        .then(() => navigator.clipboard.writeText(code.textContent ?? ''))
        .then(
          () => 'Copied',
          () => {
            getSelection()?.selectAllChildren(code);
            return 'Selected';
          },
        );
      for (const label of [button, ...all('#said')]) label.textContent = outcome;
      setTimeout(() => button.replaceChildren('Copy'), 1500);
    };
  }

  const root = document.documentElement;
  all('#theme')[0]?.addEventListener('click', () => {
    const isDark = root.dataset.theme
      ? root.dataset.theme === 'dark'
      : matchMedia('(prefers-color-scheme: dark)').matches;
    root.dataset.theme = isDark ? 'light' : 'dark';
  });
}
