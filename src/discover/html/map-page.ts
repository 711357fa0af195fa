import type { Picture } from '../../browser/picture.ts';
import { counted, seconds } from '../../model/log.ts';
import { html, type Markup } from '../../output/markup.ts';
import { amountOf, listNameOf, shortNameOf } from '../facts.ts';
import type { ApiMap, Feed, TrafficLine } from '../map.ts';
import type { Snippet } from '../snippets/snippets.ts';
import { endpointDetail, listDetail } from './detail.ts';
import { chooser, copyable, type Entry, screenshot, wholePage } from './frame.ts';

/** A longer list of leads is folded. */
const MOST_OPEN = 10;

function entriesOf(map: ApiMap, snippets: Snippet[][]): Entry[] {
  const { list } = map;
  const entry = (mark: string, name: Markup, about: string, feeds: Feed | null, detail: Markup): Entry => ({
    mark,
    name,
    about: feeds ? `${about} · ${feeds.part}` : about,
    outline: feeds?.box ? { box: feeds.box, label: `${mark} feeds ${feeds.part}` } : undefined,
    detail,
  });
  const own = list
    ? [entry('L', html`${listNameOf(map)}`, amountOf(list), list.feeds, listDetail(list, listNameOf(map)))]
    : [];
  const endpoints = map.endpoints.map((endpoint, index) =>
    entry(
      `${endpoint.number}`,
      html`<span class="method">${endpoint.method}</span> ${shortNameOf(endpoint, map.url)}`,
      endpoint.status === null ? endpoint.robots : amountOf(endpoint.records),
      endpoint.feeds,
      endpointDetail(endpoint, snippets[index] ?? []),
    ),
  );
  return [...own, ...endpoints];
}

function leadList(title: string, note: string, lines: [string | null, string, string][]): Markup | false {
  const row = ([kind, url, more]: (typeof lines)[number]): Markup =>
    html`<li><span class="method">${kind}</span> <code>${url}</code> <small>${more}</small></li>`;
  const sorted = lines.toSorted(([, a], [, b]) => a.localeCompare(b));
  return (
    lines.length > 0 &&
    html`<section><details ${lines.length <= MOST_OPEN && 'open'}><summary><h2>${title} <small>${lines.length}, ${note}</small></h2></summary>
<ul class="leads" tabindex="0" aria-label="${title}">${sorted.map(row)}</ul></details></section>`
  );
}

/** The map as one page that needs nothing from outside itself. */
export function renderPage(map: ApiMap, picture: Picture | undefined, snippets: Snippet[][]): string {
  const entries = entriesOf(map, snippets);
  const shot =
    picture && screenshot(picture, entries, 'Each outline is a part of the page that the entry of its number feeds.');
  const main = html`<p class="summary">${map.summary}</p>${map.command && copyable(map.command, 'the command')}
${chooser(entries, 'Endpoints, best first', shot)}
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
`;
  return wholePage({ kind: 'API map', title: map.title, url: map.url }, main);
}

const MOST_LINES = 500;

function sizeOf({ bytes }: TrafficLine): string {
  return bytes === 0 ? '' : bytes < 1000 ? `${bytes} B` : `${(bytes / 1000).toFixed(1)} kB`;
}

export function waterfall({ traffic, url }: ApiMap): Markup {
  const lines =
    traffic.length > MOST_LINES ? traffic.filter(({ kind }) => kind !== 'asset').slice(0, MOST_LINES) : traffic;
  const span = Math.max(1, ...lines.map(({ start, duration }) => start + duration));
  const share = (time: number): string => `${((time / span) * 100).toFixed(2)}%`;
  const row = (line: TrafficLine): Markup => html`<tr class="${line.kind}" data-number="${line.endpoint ?? ''}">
<td>${line.endpoint ? html`<span class="badge">${line.endpoint}</span>` : line.kind}</td>
<td class="address" title="${line.url}">${line.method} ${line.url.replace(`${new URL(url).origin}/`, '/')}</td>
<td title="${line.note}">${line.status ?? (line.sent ? line.note && 'failed' : 'not sent')}</td><td class="value">${sizeOf(line)}</td><td class="value">${line.duration} ms</td>
<td class="track"><span style="margin-left:${share(line.start)};width:${share(line.duration)}"></span></td></tr>`;
  const assets = lines.filter(({ kind }) => kind === 'asset').length;
  const ticks = [0, 0.25, 0.5, 0.75, 1].map(
    (part) => html`<span>${part ? `${Number(((span * part) / 1000).toPrecision(2))} s` : '0'}</span>`,
  );
  return html`<section class="requests"><h2>Requests <small>${lines.length < traffic.length && `${lines.length} of `}${counted(traffic.length, 'request')} in ${seconds(span)}</small></h2>
${assets > 0 && html`<label><input type="checkbox"> Show ${counted(assets, 'asset')}</label>`}
<div class="scroller tall" tabindex="0" role="group" aria-label="Request waterfall"><table class="waterfall">
<thead><tr>${['Kind', 'Request', 'Status', 'Size', 'Time'].map((name) => html`<th scope="col">${name}</th>`)}<th scope="col" class="track" aria-label="When"><div class="axis">${ticks}</div></th></tr></thead>
<tbody>${lines.map(row)}</tbody></table></div></section>`;
}
