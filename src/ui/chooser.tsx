// A picture of a page and a list of entries on one side, and the chosen entry's detail on the other.

import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { InlinePicture } from '../discover/export-page.ts';
import type { Box } from '../model/observation.ts';
import { placeOf, Tabs, useKept, type View } from './elements.tsx';

export interface Entry {
  mark: string;
  name: View;
  about: string;
  /** Where it stands on the page, and what that outline is called. */
  outline?: { box: Box; label: string };
  detail: View;
}

interface Props {
  entries: Entry[];
  label: string;
  picture: InlinePicture | null;
  caption: string;
}

type Point = [x: number, y: number];

const LARGEST_SHARE = 0.7;
/** The side of an outline's number in pixels, which it keeps while the picture shrinks. */
const SIDE = 26;

function clipped({ x, y, width, height }: Box, frame: Box): Box {
  const left = Math.max(0, x - frame.x);
  const top = Math.max(0, y - frame.y);
  return {
    x: left,
    y: top,
    width: Math.min(x + width - frame.x, frame.width) - left,
    height: Math.min(y + height - frame.y, frame.height) - top,
  };
}

/** For each corner, the nearest place in the room where its number covers no other. */
function spread(corners: Point[], [right, bottom]: Point): Point[] {
  const offsets = corners.flatMap((_, step) => [step * SIDE, -step * SIDE]);
  const moves = offsets.flatMap((x) => offsets.map((y): Point => [x, y]));
  moves.sort(([a, b], [c, d]) => Math.abs(a) + Math.abs(b) * 1.5 - Math.abs(c) - Math.abs(d) * 1.5);
  const taken: Point[] = [];
  const isFree = ([x, y]: Point): boolean =>
    Math.min(x, y, right - SIDE - x, bottom - SIDE - y) >= 0 &&
    taken.every(([left, top]) => Math.abs(left - x) >= SIDE || Math.abs(top - y) >= SIDE);
  for (const corner of corners) {
    const x = Math.max(0, Math.min(corner[0], right) - SIDE);
    const y = Math.min(corner[1], bottom - SIDE);
    taken.push(moves.map(([across, down]): Point => [x + across, y + down]).find(isFree) ?? [x, y]);
  }
  return taken;
}

function Screenshot(props: Props & { picture: InlinePicture; chosen: number; onChoose(at: number): void }): View {
  const { entries, picture, caption, chosen, onChoose } = props;
  const shot = useRef<HTMLDivElement>(null);
  const [scale, setScale] = useState(1);
  const frame = picture.box;
  useLayoutEffect(() => {
    const measure = (): void => setScale((shot.current?.clientWidth ?? 0) / frame.width);
    const observer = new ResizeObserver(measure);
    observer.observe(shot.current as Element);
    measure();
    return () => observer.disconnect();
  }, [frame]);
  const outlines = entries.flatMap(({ mark, outline }, at) => {
    const box = outline && clipped(outline.box, frame);
    // An outline round the whole page tells nothing, unless the main list fills it.
    const spansPage = box && at > 0 && box.width * box.height > frame.width * frame.height * LARGEST_SHARE;
    return box && box.width > 0 && box.height > 0 && !spansPage ? { ...outline, box, mark, at } : [];
  });
  const corners = outlines.map(({ box }): Point => [(box.x + box.width) * scale, box.y * scale]);
  const places = spread(corners, [frame.width * scale, frame.height * scale]);
  const stateOf = (at: number): string => (at === chosen ? 'chosen' : '');
  return (
    <figure>
      <div class="shot" ref={shot}>
        <img alt="The page as it was rendered" width={frame.width} height={frame.height} src={picture.src} />
        {/* A small outline must stay in reach above a large one around it. */}
        {outlines
          .toSorted((a, b) => b.box.width * b.box.height - a.box.width * a.box.height)
          .map(({ box, mark, at }) => (
            <span
              key={mark}
              aria-hidden="true"
              class={`outline ${stateOf(at)}`}
              style={placeOf(box, frame)}
              onClick={() => onChoose(at)}
            />
          ))}
        {outlines.map(({ mark, label, at }, index) => (
          <button
            key={mark}
            type="button"
            class={`region badge ${stateOf(at)}`}
            data-number={mark}
            aria-label={label}
            style={{ left: `${places[index]?.[0]}px`, top: `${places[index]?.[1]}px` }}
            onClick={() => onChoose(at)}
          >
            {mark}
          </button>
        ))}
      </div>
      <figcaption>{caption}</figcaption>
    </figure>
  );
}

export function Chooser(props: Props & { below?(mark: string): View }): View {
  const { entries, label, picture, below } = props;
  const [mark, setMark] = useKept(`entry ${globalThis.location?.pathname}`, '');
  const chosen = Math.max(
    0,
    entries.findIndex((entry) => entry.mark === mark),
  );
  const details = useRef<HTMLDivElement>(null);
  const choose = (at: number): void => {
    const panel = details.current as HTMLElement;
    const list = panel.parentElement?.querySelector('.entries') as HTMLElement;
    setMark(entries[at]?.mark ?? '');
    const [tab, room] = [list.children[at], list].map((one) => one?.getBoundingClientRect()) as [DOMRect, DOMRect];
    list.scrollTop += Math.min(0, tab.top - room.top) || Math.max(0, tab.bottom - room.bottom);
    panel.scrollTop = 0;
    // In one column, the detail stands below the list.
    if (getComputedStyle(panel).position !== 'sticky') list.scrollIntoView();
    else if (panel.getBoundingClientRect().top < 0) panel.scrollIntoView();
  };
  const tabs = entries.map((entry) => (
    <>
      <span class="badge">{entry.mark}</span>
      <span class="name">{entry.name}</span>
      <small>{entry.about}</small>
    </>
  ));
  return (
    <>
      <div class="columns">
        <div>
          {picture && <Screenshot {...props} picture={picture} chosen={chosen} onChoose={choose} />}
          {entries.length > 0 && <Tabs label={label} class="entries" tabs={tabs} chosen={chosen} onChoose={choose} />}
        </div>
        <div class="details" ref={details}>
          {entries.map((entry, at) => (
            <section
              key={entry.mark}
              role="tabpanel"
              aria-label={`Entry ${entry.mark}`}
              id={`entry-${entry.mark}`}
              hidden={at !== chosen}
            >
              {entry.detail}
            </section>
          ))}
        </div>
      </div>
      {below?.(entries[chosen]?.mark ?? '')}
    </>
  );
}
