// The parts that the API map and the preview share: the frame, the screenshot with its outlines, and the list to choose from.

import { hash } from 'node:crypto';
import type { Picture } from '../../browser/picture.ts';
import type { Box } from '../../model/observation.ts';
import { html, Markup } from '../../output/markup.ts';
import { enliven, spreadNumbers } from './behaviour.ts';
import { STYLE } from './style.ts';

/** Something that can be chosen, in the list or on the screenshot. */
export interface Entry {
  mark: string;
  name: Markup;
  about: string;
  /** Where it stands on the page, and what that outline is called. */
  outline?: { box: Box; label: string };
  detail: Markup;
}

export interface Frame {
  kind: string;
  title: string;
  url: string;
  /** Run after the shared script. */
  script?: string;
}

const LARGEST_SHARE = 0.7;

export function copyable(code: string, label: string): Markup {
  return html`<div class="code"><pre tabindex="0"><code>${code}</code></pre><button class="copy" aria-label="Copy ${label}">Copy</button></div>`;
}

export function factList(facts: [string, string][]): Markup {
  return html`<dl>${facts.map(([label, text]) => html`<dt>${label}</dt><dd>${text}</dd>`)}</dl>`;
}

export function screenshot({ jpeg, box: frame }: Picture, entries: Entry[], caption: string): Markup {
  const outlineOf = ({ mark, outline }: Entry, index: number): Markup | undefined => {
    if (!outline) return undefined;
    const { box, label } = outline;
    const left = Math.max(0, box.x - frame.x);
    const top = Math.max(0, box.y - frame.y);
    const width = Math.min(box.x + box.width - frame.x, frame.width) - left;
    const height = Math.min(box.y + box.height - frame.y, frame.height) - top;
    // An outline round the whole page tells nothing, unless the main list fills it.
    const spansPage = index > 0 && width * height > frame.width * frame.height * LARGEST_SHARE;
    if (width <= 0 || height <= 0 || spansPage) return undefined;
    const share = (part: number, whole: number): string => `${((part / whole) * 100).toFixed(2)}%`;
    const corner = `left:${share(left, frame.width)};top:${share(top, frame.height)}`;
    // A small outline must stay in reach above a large one around it.
    const size = `width:${share(width, frame.width)};height:${share(height, frame.height)};--level:${Math.round(2000 - Math.sqrt(width * height) / 2)}`;
    return html`<span class="outline" data-number="${mark}" style="${corner};${size}"></span><button class="region badge" data-number="${mark}" style="${corner}" aria-label="${label}">${mark}</button>`;
  };
  return html`<figure><div class="shot"><img alt="The page as it was rendered" width="${frame.width}" height="${frame.height}" src="data:image/jpeg;base64,${jpeg.toString('base64')}">${entries.map(outlineOf)}</div>
<figcaption>${caption}</figcaption></figure>`;
}

/** The screenshot and the entries on one side, and the chosen entry's detail on the other. */
export function chooser(entries: Entry[], label: string, picture: Markup | undefined): Markup {
  const tab = ({ mark, name, about }: Entry, index: number): Markup =>
    html`<button role="tab" data-number="${mark}" aria-controls="entry-${mark}" aria-selected="${`${index === 0}`}" tabindex="${index ? -1 : 0}">
<span class="badge">${mark}</span><span class="name">${name}</span><small>${about}</small></button>`;
  return html`<div class="columns"><div>${picture}
${entries.length > 0 && html`<div role="tablist" aria-label="${label}" aria-orientation="vertical" class="entries">${entries.map(tab)}</div>`}</div>
<div class="details">${entries.map(({ mark, detail }, index) => html`<section role="tabpanel" aria-label="Entry ${mark}" id="entry-${mark}" ${index > 0 && 'hidden'}>${detail}</section>`)}</div></div>`;
}

/** One page that needs nothing from outside itself, and may run no script but its own. */
export function wholePage({ kind, title, url, script: own = '' }: Frame, main: Markup): string {
  const script = `(${enliven})();(${spreadNumbers})();${own}`;
  const policy = `default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-${hash('sha256', script, 'base64')}'`;
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta http-equiv="content-security-policy" content="${policy}">
<meta name="viewport" content="width=device-width"><title>${title}: ${kind}</title><style>${new Markup(STYLE)}</style></head>
<body><header><div><p class="brand">Dowser · ${kind}</p><h1>${title}</h1><p><code>${url}</code></p></div>
<button id="theme">Light or dark</button></header>
<main>${main}</main><p id="said" role="status"></p><script>${new Markup(script)}</script></body></html>
`.text;
}
