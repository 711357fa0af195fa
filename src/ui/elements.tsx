// The small parts that every view uses.

import type { ComponentChildren } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Box } from '../model/observation.ts';

export type View = ComponentChildren;

interface Notice {
  text: string;
  isFault?: boolean;
}

const NOTICE_TIME = 5000;
let showNotice: (notice: Notice) => void = () => undefined;

/** Tells the person something, on the screen and to a screen reader. */
export const say = (text: string, isFault = false): void => showNotice({ text, isFault });

export function Announcer(): View {
  const [notice, setNotice] = useState<Notice>({ text: '' });
  showNotice = setNotice;
  useEffect(() => {
    const timer = notice.text ? setTimeout(setNotice, NOTICE_TIME * (notice.isFault ? 3 : 1), { text: '' }) : undefined;
    return () => clearTimeout(timer);
  }, [notice]);
  return (
    <p role="status" class={`notice ${notice.isFault ? 'bad' : ''}`}>
      {notice.text}
    </p>
  );
}

/** A choice that outlasts a reload. Node has no storage and a browser may refuse it to a file, and the page then only forgets. */
export function useKept(name: string, first: string): [string, (value: string) => void] {
  const kept = (value?: string): string | null => {
    try {
      if (value !== undefined) window.localStorage.setItem(`dowser ${name}`, value);
      return window.localStorage.getItem(`dowser ${name}`);
    } catch {
      return null;
    }
  };
  const [value, setValue] = useState(() => kept() ?? first);
  return [value, (next) => setValue(kept(next) ?? next)];
}

export function ThemeButton(): View {
  const toggle = (): void => {
    const { dataset } = document.documentElement;
    const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
    dataset.theme = isDark ? 'light' : 'dark';
  };
  return (
    <button type="button" class="quiet" aria-label="Light or dark" title="Light or dark" onClick={toggle}>
      ◐
    </button>
  );
}

export function Copyable({ code, label }: { code: string; label: string }): View {
  const shown = useRef<HTMLElement>(null);
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(code);
      say('Copied');
    } catch {
      getSelection()?.selectAllChildren(shown.current as HTMLElement);
      say('Selected');
    }
  };
  return (
    <div class="code">
      <pre>
        <code ref={shown}>
          {code.split(/(?<= )(--[\w-]+)/).map((part, at) =>
            at % 2 ? (
              <span key={at} class="flag">
                {part}
              </span>
            ) : (
              part
            ),
          )}
        </code>
      </pre>
      <button type="button" class="copy" aria-label={`Copy ${label}`} onClick={copy}>
        Copy
      </button>
    </div>
  );
}

export function Facts({ facts }: { facts: [string, string][] }): View {
  return (
    <dl>
      {facts.flatMap(([label, text]) => [
        <dt key={`${label} ${text}`}>{label}</dt>,
        <dd key={`${text} ${label}`}>{text}</dd>,
      ])}
    </dl>
  );
}

/** Where an arrow key, Home or End leads among so many things. */
export function moveBy(event: KeyboardEvent, at: number, count: number): number | undefined {
  const moves = { ArrowDown: at + 1, ArrowRight: at + 1, ArrowUp: at - 1, ArrowLeft: at - 1, Home: 0, End: -1 };
  if (!(event.key in moves) || event.altKey) return undefined;
  event.preventDefault();
  return (moves[event.key as keyof typeof moves] + count) % count;
}

interface TabsProps {
  label: string;
  class: string;
  tabs: View[];
  chosen: number;
  onChoose(at: number): void;
}

export function Tabs({ label, class: name, tabs, chosen, onChoose }: TabsProps): View {
  const list = useRef<HTMLDivElement>(null);
  const onKeyDown = (event: KeyboardEvent): void => {
    const next = moveBy(event, chosen, tabs.length);
    if (next === undefined) return;
    (list.current?.children[next] as HTMLElement | undefined)?.focus();
    onChoose(next);
  };
  return (
    <div role="tablist" aria-label={label} class={name} ref={list}>
      {tabs.map((tab, at) => (
        <button
          key={at}
          type="button"
          role="tab"
          aria-selected={at === chosen}
          tabIndex={at === chosen ? 0 : -1}
          onClick={() => onChoose(at)}
          onKeyDown={onKeyDown}
        >
          {tab}
        </button>
      ))}
    </div>
  );
}

/** The style that puts a box on a picture of some size, however large that is drawn. */
export function placeOf({ x, y, width, height }: Box, frame: Pick<Box, 'width' | 'height'>): Record<string, string> {
  const share = (part: number, whole: number): string => `${(part / whole) * 100}%`;
  return {
    left: share(x, frame.width),
    top: share(y, frame.height),
    width: share(width, frame.width),
    height: share(height, frame.height),
  };
}
