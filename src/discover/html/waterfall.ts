import { counted, seconds } from '../../model/log.ts';
import { html, type Markup } from '../../output/markup.ts';
import type { ApiMap, TrafficLine } from '../map.ts';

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
