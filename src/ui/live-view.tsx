// The picture of the site's page, with a button over each thing in it that can be pointed at.

import { useEffect, useRef, useState } from 'preact/hooks';
import type { Part } from '../session/live-page.ts';
import type { PageState } from '../session/session-state.ts';
import { moveBy, placeOf, type View } from './elements.tsx';
import { act } from './use-session.ts';

interface Props {
  page: PageState;
  lists: { name: string }[];
  /** A click on a field asks for its value. */
  isUsing: boolean;
  onPoint(at: { picture: number; part: string }): void;
}

type Point = { x: number; y: number };

const LINE_HEIGHT = 40;

/** Turns of the wheel that come while the page is still moving are sent as one. */
function useScrolling(): (at: Point, by: Point) => void {
  const waiting = useRef({ x: 0, y: 0, isSent: false }).current;
  return async (at, by) => {
    waiting.x += by.x;
    waiting.y += by.y;
    if (waiting.isSent) return;
    waiting.isSent = true;
    while (waiting.x !== 0 || waiting.y !== 0) {
      const { x, y } = waiting;
      waiting.x = waiting.y = 0;
      await act({ type: 'scroll', at, by: { x, y } });
    }
    waiting.isSent = false;
  };
}

function FieldForm({ part, page, onClose }: { part: Part; page: PageState; onClose(): void }): View {
  const field = useRef<HTMLInputElement & HTMLSelectElement>(null);
  useEffect(() => field.current?.focus(), []);
  const use = (value?: string, pressesEnter?: boolean): void => {
    onClose();
    void act({ type: 'use', picture: page.picture, part: part.id, value, pressesEnter });
  };
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    use(field.current?.value);
  };
  const { x, y, height } = part.box;
  const { left, top } = placeOf(
    { ...part.box, y: Math.min(y + height, page.box.height * 0.8), x: Math.min(x, page.box.width * 0.45) },
    page.box,
  );
  return (
    <form
      class="field"
      style={{ left, top }}
      aria-label={`Use ${part.label}`}
      onSubmit={submit}
      onKeyDown={({ key }) => key === 'Escape' && onClose()}
    >
      {part.options ? (
        <select ref={field} aria-label={`Option of ${part.label}`}>
          {part.options.map((one) => (
            <option key={one}>{one}</option>
          ))}
        </select>
      ) : (
        <input
          ref={field}
          {...(part.takes === 'password' ? { type: 'password' } : { type: 'text' })}
          autocomplete="off"
          aria-label={`Text for ${part.label}`}
          placeholder={part.label}
        />
      )}
      <div class="chips">
        <button type="submit" class="primary">
          {part.options ? 'Choose' : 'Type'}
        </button>
        {!part.options && (
          <button type="button" onClick={() => use(field.current?.value, true)}>
            Type and press Enter
          </button>
        )}
        {!part.options && (
          <button type="button" onClick={() => use()}>
            Only click
          </button>
        )}
        <button type="button" class="quiet" aria-label="Cancel" onClick={onClose}>
          ×
        </button>
      </div>
    </form>
  );
}

export function LiveView({ page: latest, lists, isUsing, onPoint }: Props): View {
  const root = useRef<HTMLDivElement>(null);
  const [loaded, setLoaded] = useState<PageState>();
  const [focused, setFocused] = useState(0);
  const [field, setField] = useState<Part>();
  const scroll = useScrolling();
  // Outlines wait for their picture, so that the two move together.
  const page = loaded && loaded.picture !== latest.picture ? loaded : latest;
  const { box, parts, rows, whole } = page;
  useEffect(() => setField(undefined), [isUsing, page.picture]);
  const middle = { x: box.width / 2, y: box.height / 2 };
  const onWheel = (event: WheelEvent): void => {
    event.preventDefault();
    const { left, top, width } = (root.current as HTMLElement).getBoundingClientRect();
    const scale = box.width / width;
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? scale : LINE_HEIGHT;
    scroll(
      { x: (event.clientX - left) * scale, y: (event.clientY - top) * scale },
      { x: event.deltaX * unit, y: event.deltaY * unit },
    );
  };
  const at = Math.min(focused, parts.length - 1);
  const onKeyDown = (event: KeyboardEvent): void => {
    const way = { PageDown: 1, PageUp: -1 }[event.key];
    const next = moveBy(event, at, parts.length);
    if (way) event.preventDefault();
    if (way) scroll(middle, { x: 0, y: way * box.height * 0.8 });
    if (next !== undefined) root.current?.querySelectorAll<HTMLElement>('.part')[next]?.focus({ preventScroll: true });
  };
  return (
    <div class="live" aria-busy={page !== latest}>
      <div class={`shot ${isUsing ? 'using' : ''}`} ref={root} onWheel={onWheel}>
        <img
          alt="The page, as Dowser's browser shows it"
          width={box.width}
          height={box.height}
          src={`picture?${latest.picture}`}
          onLoad={() => setLoaded(latest)}
          onError={() => setLoaded(latest)}
        />
        {!isUsing && rows.map((row, index) => <span key={index} class="row" style={placeOf(row, box)} />)}
        {!isUsing &&
          page.lists.map((list, index) => list && <span key={index} class="outline" style={placeOf(list, box)} />)}
        {page.marked && <span class="marked" style={placeOf(page.marked, box)} />}
        <div
          role="toolbar"
          aria-label="The parts of the page; arrow keys move among them, and Page Down scrolls"
          onKeyDown={onKeyDown}
        >
          {parts.map((part, index) => (
            <button
              key={index}
              type="button"
              class="part"
              style={{
                ...placeOf(part.box, box),
                zIndex: Math.round(box.width - Math.sqrt(part.box.width * part.box.height) / 2),
              }}
              aria-label={part.label}
              tabIndex={index === at ? 0 : -1}
              onFocus={() => setFocused(index)}
              onClick={() =>
                isUsing && part.takes !== 'click' ? setField(part) : onPoint({ picture: page.picture, part: part.id })
              }
            />
          ))}
        </div>
        {!isUsing &&
          page.lists.map(
            (list, index) =>
              list && (
                <button
                  key={index}
                  type="button"
                  class="region badge"
                  tabIndex={-1}
                  title={`Take "${lists[index]?.name}"`}
                  style={{
                    left: `calc(${Math.min(1, (list.x + list.width) / box.width) * 100}% - 24px)`,
                    top: `${(Math.max(0, list.y) / box.height) * 100}%`,
                  }}
                  onClick={() => act({ type: 'choose-list', list: index })}
                >
                  {index + 1}
                </button>
              ),
          )}
      </div>
      {field && (
        <FieldForm
          part={field}
          page={page}
          onClose={() => {
            setField(undefined);
            root.current?.querySelectorAll<HTMLElement>('.part')[at]?.focus({ preventScroll: true });
          }}
        />
      )}
      <div class="scrollbar">
        <button
          type="button"
          class="quiet"
          aria-label="Scroll up"
          onClick={() => scroll(middle, { x: 0, y: -box.height * 0.8 })}
        >
          ▴
        </button>
        <div>
          {whole > box.height && (
            <span style={{ top: `${(box.y / whole) * 100}%`, height: `${(box.height / whole) * 100}%` }} />
          )}
        </div>
        <button
          type="button"
          class="quiet"
          aria-label="Scroll down"
          onClick={() => scroll(middle, { x: 0, y: box.height * 0.8 })}
        >
          ▾
        </button>
      </div>
    </div>
  );
}
