import { hash } from 'node:crypto';
import type { Picture } from '../../browser/picture.ts';
import { counted } from '../../model/log.ts';
import { amountOf, listNameOf, shortNameOf } from '../facts.ts';
import type { ApiMap, Feed } from '../map.ts';
import { enliven } from './behaviour.ts';
import { copyable, endpointDetail, listDetail } from './detail.ts';
import { html, Markup } from './markup.ts';
import { STYLE } from './style.ts';
import { waterfall } from './waterfall.ts';

/** Something that can be chosen: an endpoint, or the list that no endpoint delivers. */
interface Entry {
  mark: string;
  name: Markup;
  about: string;
  feeds: Feed | null;
  detail: Markup;
}

function entriesOf(map: ApiMap, placeholders: string[]): Entry[] {
  const { list } = map;
  const own = list && {
    mark: 'L',
    name: html`${listNameOf(map)}`,
    about: amountOf(list),
    feeds: list.feeds,
    detail: listDetail(list, listNameOf(map)),
  };
  const endpoints = map.endpoints.map((endpoint) => ({
    mark: `${endpoint.number}`,
    name: html`<span class="method">${endpoint.method}</span> ${shortNameOf(endpoint, map.url)}`,
    about: endpoint.status === null ? endpoint.robots : amountOf(endpoint.records),
    feeds: endpoint.feeds,
    detail: endpointDetail(endpoint, placeholders),
  }));
  return own ? [own, ...endpoints] : endpoints;
}

function screenshot({ jpeg, box: frame }: Picture, entries: Entry[]): Markup {
  const outline = ({ mark, feeds }: Entry): Markup | undefined => {
    if (!feeds?.box) return undefined;
    const [left, top] = [Math.max(0, feeds.box.x - frame.x), Math.max(0, feeds.box.y - frame.y)];
    const width = Math.min(feeds.box.x + feeds.box.width - frame.x, frame.width) - left;
    const height = Math.min(feeds.box.y + feeds.box.height - frame.y, frame.height) - top;
    if (width <= 0 || height <= 0) return undefined;
    const share = (part: number, whole: number): string => `${((part / whole) * 100).toFixed(2)}%`;
    // A small region must stay in reach above a large one around it.
    const place = `left:${share(left, frame.width)};top:${share(top, frame.height)};width:${share(width, frame.width)};height:${share(height, frame.height)};z-index:${Math.round(1000 - Math.sqrt(width * height) / 2)}`;
    return html`<button class="region" data-number="${mark}" style="${place}" aria-label="${mark} feeds ${feeds.part}"><span class="badge">${mark}</span></button>`;
  };
  return html`<figure><div class="shot"><img alt="The page as it was rendered" width="${frame.width}" height="${frame.height}" src="data:image/jpeg;base64,${jpeg.toString('base64')}">${entries.map(outline)}</div>
<figcaption>Each outline is a part of the page that the entry of its number feeds.</figcaption></figure>`;
}

function leadList(title: string, note: string, lines: [string | null, string, string][]): Markup | false {
  const row = ([kind, url, more]: (typeof lines)[number]): Markup =>
    html`<li><span class="method">${kind}</span> <code>${url}</code> <small>${more}</small></li>`;
  return (
    lines.length > 0 &&
    html`<section><h2>${title} <small>${note}</small></h2><ul class="leads">${lines.map(row)}</ul></section>`
  );
}

/** The map as one page that needs nothing from outside itself. */
export function renderPage(map: ApiMap, picture: Picture | undefined, placeholders: string[]): string {
  const entries = entriesOf(map, placeholders);
  const script = `(${enliven})()`;
  const policy = `default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-${hash('sha256', script, 'base64')}'`;
  const tab = ({ mark, name, about, feeds }: Entry, index: number): Markup =>
    html`<button role="tab" data-number="${mark}" aria-controls="entry-${mark}" aria-selected="${`${index === 0}`}" tabindex="${index ? -1 : 0}">
<span class="badge">${mark}</span><span class="name">${name}</span><small>${about}${feeds && ` · ${feeds.part}`}</small></button>`;
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta http-equiv="content-security-policy" content="${policy}">
<meta name="viewport" content="width=device-width"><title>${map.title}: API map</title><style>${new Markup(STYLE)}</style></head>
<body><header><div><p class="brand">Dowser · API map</p><h1>${map.title}</h1><p><code>${map.url}</code></p></div>
<button id="theme">Light or dark</button></header>
<main><p class="summary">${map.summary}</p>${map.command && copyable(map.command, 'the command')}
<div class="columns"><div>${picture && screenshot(picture, entries)}
${entries.length > 0 && html`<div role="tablist" aria-label="Endpoints, best first" aria-orientation="vertical" class="entries">${entries.map(tab)}</div>`}</div>
<div>${entries.map(({ mark, detail }, index) => html`<section role="tabpanel" aria-label="Entry ${mark}" id="entry-${mark}" ${index > 0 && 'hidden'}>${detail}</section>`)}</div></div>
${waterfall(map)}
${leadList(
  'Unseen endpoints',
  'named in scripts, never requested',
  map.unseen.map(({ method, url, namedIn }) => [method, url, `in ${namedIn}`]),
)}
${leadList(
  'Downloads and feeds',
  'offered by the page, not requested',
  map.downloads.map(({ type, url, label }) => [type, url, label]),
)}
${leadList(
  'Analytics',
  'set apart',
  map.analytics.map(({ method, url, calls }) => [method, url, counted(calls, 'call')]),
)}
</main><p id="said" role="status"></p><script>${new Markup(script)}</script></body></html>
`.text;
}
