import type { MapPage } from '../discover/discover.ts';
import { amountOf, factsAbout, listNameOf, shortNameOf } from '../discover/facts.ts';
import type { ApiMap, Feed, TrafficLine } from '../discover/map.ts';
import { counted, seconds } from '../model/log.ts';
import { Chooser, type Entry } from './chooser.tsx';
import { Copyable, Facts, useKept, type View } from './elements.tsx';
import { EndpointDetail, SampleRecords } from './endpoint-detail.tsx';

/** A longer list of leads is folded. */
const MOST_OPEN = 10;
const MOST_LINES = 500;

type Lead = [kind: string | null, url: string, more: string];

function Leads({ title, note, leads }: { title: string; note: string; leads: Lead[] }): View {
  if (leads.length === 0) return null;
  return (
    <section>
      <details open={leads.length <= MOST_OPEN}>
        <summary>
          <h2>
            {title} <small>{`${leads.length}, ${note}`}</small>
          </h2>
        </summary>
        <ul class="leads" aria-label={title}>
          {leads
            .toSorted(([, a], [, b]) => a.localeCompare(b))
            .map(([kind, url, more], at) => (
              <li key={at}>
                <span class="method">{kind}</span> <code>{url}</code> <small>{more}</small>
              </li>
            ))}
        </ul>
      </details>
    </section>
  );
}

function sizeOf({ bytes }: TrafficLine): string {
  return bytes === 0 ? '' : bytes < 1000 ? `${bytes} B` : `${(bytes / 1000).toFixed(1)} kB`;
}

function Waterfall({ map: { traffic, url }, chosen }: { map: ApiMap; chosen: string }): View {
  const lines =
    traffic.length > MOST_LINES ? traffic.filter(({ kind }) => kind !== 'asset').slice(0, MOST_LINES) : traffic;
  const span = Math.max(1, ...lines.map(({ start, duration }) => start + duration));
  const share = (time: number): string => `${(time / span) * 100}%`;
  const assets = lines.filter(({ kind }) => kind === 'asset').length;
  const ticks = [0.25, 0.5, 0.75, 1].map((part) => `${Number(((span * part) / 1000).toPrecision(2))} s`);
  return (
    <section class="requests">
      <h2>
        Requests{' '}
        <small>{`${lines.length < traffic.length ? `${lines.length} of ` : ''}${counted(traffic.length, 'request')} in ${seconds(span)}`}</small>
      </h2>
      {assets > 0 && (
        <label>
          <input type="checkbox" /> Show {counted(assets, 'asset')}
        </label>
      )}
      <div class="scroller tall">
        <table class="waterfall" aria-label="Request waterfall">
          <thead>
            <tr>
              {['Kind', 'Request', 'Status', 'Size', 'Time'].map((name) => (
                <th key={name} scope="col">
                  {name}
                </th>
              ))}
              <th scope="col" class="track" aria-label="When">
                <div class="axis">
                  {['0', ...ticks].map((tick, at) => (
                    <span key={at}>{tick}</span>
                  ))}
                </div>
              </th>
            </tr>
          </thead>
          <tbody>
            {lines.map((line, at) => (
              <tr key={at} class={`${line.kind} ${`${line.endpoint}` === chosen ? 'chosen' : ''}`}>
                <td>{line.endpoint ? <span class="badge">{line.endpoint}</span> : line.kind}</td>
                <td class="address" title={line.url}>
                  {line.method} {line.url.replace(`${new URL(url).origin}/`, '/')}
                </td>
                <td title={line.note ?? undefined}>
                  {line.status ?? (line.sent ? line.note && 'failed' : 'not sent')}
                </td>
                <td class="value">{sizeOf(line)}</td>
                <td class="value">{line.duration} ms</td>
                <td class="track">
                  <span style={{ marginLeft: share(line.start), width: share(line.duration) }} />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </section>
  );
}

const entryOf = (mark: string, name: View, about: string, feeds: Feed | null, detail: View): Entry => ({
  mark,
  name,
  about: feeds ? `${about} · ${feeds.part}` : about,
  outline: feeds?.box ? { box: feeds.box, label: `${mark} feeds ${feeds.part}` } : undefined,
  detail,
});

export function ApiMapView({ map, picture, snippets }: MapPage): View {
  const [language, setLanguage] = useKept('language', '');
  const { list, unseen, downloads, analytics } = map;
  const ownDetail = list && (
    <>
      <h2>{listNameOf(map)}</h2>
      <Facts facts={factsAbout({ ...list, records: list })} />
      <SampleRecords {...list} />
    </>
  );
  const endpoints = map.endpoints.map((endpoint, at) =>
    entryOf(
      `${endpoint.number}`,
      <>
        <span class="method">{endpoint.method}</span> {shortNameOf(endpoint, map.url)}
      </>,
      endpoint.status === null ? endpoint.robots : amountOf(endpoint.records),
      endpoint.feeds,
      <EndpointDetail endpoint={endpoint} snippets={snippets[at] ?? []} language={language} onLanguage={setLanguage} />,
    ),
  );
  return (
    <>
      <p class="summary">{map.summary}</p>
      {map.command && <Copyable code={map.command} label="the command" />}
      <Chooser
        entries={
          list ? [entryOf('L', listNameOf(map), amountOf(list), list.feeds, ownDetail), ...endpoints] : endpoints
        }
        label="Endpoints, best first"
        picture={picture}
        caption="Each outline is a part of the page that the entry with its mark feeds."
        below={(chosen) => <Waterfall map={map} chosen={chosen} />}
      />
      <Leads
        title="Unseen endpoints"
        note="named in scripts, never requested"
        leads={unseen.map(({ method, url, namedIn }) => [method, url, `in ${namedIn}`])}
      />
      <Leads
        title="Downloads and feeds"
        note="offered by the page, not requested"
        leads={downloads.map(({ type, url, label }) => [type, url, label])}
      />
      <Leads
        title="Analytics"
        note="set apart"
        leads={analytics.map(({ method, url, calls }) => [method, url, counted(calls, 'call')])}
      />
    </>
  );
}
