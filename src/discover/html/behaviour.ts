/** The page's script. It goes in as source text, so it may use nothing from outside itself. */
export function enliven(): void {
  const all = (selector: string, root: ParentNode = document): HTMLElement[] => [
    ...root.querySelectorAll<HTMLElement>(selector),
  ];
  // A browser may refuse storage to a file, and the page then only forgets.
  const remembered = (name: string, value?: string): string | null => {
    try {
      if (value !== undefined) localStorage.setItem(name, value);
      return localStorage.getItem(name);
    } catch {
      return null;
    }
  };
  const ENTRY = `dowser entry ${document.title} ${location.pathname}`;
  const select = (tab: HTMLElement): void => {
    for (const other of all('[role=tab]', tab.parentElement as HTMLElement)) {
      other.setAttribute('aria-selected', `${other === tab}`);
      other.tabIndex = other === tab ? 0 : -1;
      document.getElementById(other.getAttribute('aria-controls') ?? '')?.toggleAttribute('hidden', other !== tab);
    }
    for (const marked of tab.dataset.number ? all('[data-number]') : [])
      marked.classList.toggle('chosen', marked.dataset.number === tab.dataset.number);
  };
  const selectLanguage = (language: string | null): void => {
    for (const tab of all('[data-language]')) if (tab.dataset.language === language) select(tab);
  };
  const entryOf = (number: string | null | undefined): HTMLElement | undefined =>
    all('.entries [role=tab]').find(({ dataset }) => dataset.number === number);
  const choose = (tab: HTMLElement): void => {
    const { language, number } = tab.dataset;
    remembered(language ? 'dowser language' : ENTRY, language ?? number);
    if (language) selectLanguage(language);
    else showEntry(tab);
  };
  const showEntry = (tab: HTMLElement): void => {
    select(tab);
    const [list, details] = [tab.parentElement, all('.details')[0]] as [HTMLElement, HTMLElement];
    list.scrollTop +=
      Math.min(0, tab.getBoundingClientRect().top - list.getBoundingClientRect().top) ||
      Math.max(0, tab.getBoundingClientRect().bottom - list.getBoundingClientRect().bottom);
    details.scrollTop = 0;
    // In one column, the detail stands below the list.
    if (getComputedStyle(details).position !== 'sticky') list.scrollIntoView();
    else if (details.getBoundingClientRect().top < 0) details.scrollIntoView();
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
  for (const region of all('.region, .outline')) region.onclick = () => entryOf(region.dataset.number)?.click();
  const opening = entryOf(remembered(ENTRY)) ?? all('.entries [role=tab]')[0];
  if (opening) select(opening);
  selectLanguage(remembered('dowser language'));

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

/** Moves each outline's number to the nearest free place from its corner. A number keeps its size while the picture shrinks. */
export function spreadNumbers(): void {
  const shot = document.querySelector<HTMLElement>('.shot');
  const spread = (): void => {
    const taken = [] as [x: number, y: number][];
    const { clientWidth, clientHeight } = shot as HTMLElement;
    const numbers = [...document.querySelectorAll<HTMLElement>('.region')];
    const side = Math.max(...numbers.map(({ offsetWidth }) => offsetWidth)) + 2;
    const steps = numbers.flatMap((_, down) => numbers.map((__, right) => [right, down] as const));
    const moves = steps
      .flatMap(
        ([x, y]) =>
          [
            [x, y],
            [-x, y],
            [x, -y],
            [-x, -y],
          ] as const,
      )
      .sort(([a, b], [c, d]) => Math.abs(a) + Math.abs(b) * 1.5 - Math.abs(c) - Math.abs(d) * 1.5);
    const isFree = ([x, y]: [number, number]): boolean =>
      x >= 0 &&
      y >= 0 &&
      x <= clientWidth - side &&
      y <= clientHeight - side &&
      taken.every(([left, top]) => Math.abs(left - x) >= side || Math.abs(top - y) >= side);
    for (const number of numbers) {
      const { offsetLeft, offsetTop, offsetWidth } = number.previousElementSibling as HTMLElement;
      const x = Math.max(0, Math.min(offsetLeft + offsetWidth - side, clientWidth - side));
      const y = Math.min(offsetTop, clientHeight - side);
      const [left, top] = moves
        .map(([right, down]): [number, number] => [x + right * side, y + down * side])
        .find(isFree) ?? [x, y];
      taken.push([left, top]);
      Object.assign(number.style, { left: `${left}px`, top: `${top}px` });
    }
  };
  if (shot) new ResizeObserver(spread).observe(shot);
}
