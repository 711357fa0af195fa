import type { Picture } from '../../browser/picture.ts';
import { counted } from '../../model/log.ts';
import { html, type Markup } from '../../output/markup.ts';
import { amountOf, listNameOf, shortNameOf } from '../facts.ts';
import type { ApiMap, Feed } from '../map.ts';
import type { Snippet } from '../snippets/snippets.ts';
import { endpointDetail, listDetail } from './detail.ts';
import { chooser, copyable, type Entry, screenshot, wholePage } from './frame.ts';
import { waterfall } from './waterfall.ts';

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
