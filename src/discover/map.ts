import type { JsonObject } from '../model/json.ts';
import type { Box, HttpRequest } from '../model/observation.ts';

/** Records that a page has, wherever they are. */
export interface RecordsSummary {
  /** JSONPath into the response or the embedded state, or XPath. */
  path: string;
  /** How many distinct ones were seen, and the site's own total. */
  count: number;
  total: number | null;
  schema: JsonObject;
  samples: JsonObject[];
  /** The fields whose values the page shows, in its order. */
  shown: string[];
}

export interface PagingSummary {
  description: string;
  /** A request that the browser never sent brought the following records over plain HTTP. */
  proved: boolean;
  /** The places in the request that say which page it is for, and the one that says how many records it is to have. */
  position: string[];
  size: string | null;
  /** A larger size than the page's own that the server has been shown to honour. */
  largestSize: number | null;
}

/** The part of the page that shows some records. */
export interface Feed {
  part: string;
  evidence: string;
  box: Box | null;
}

export interface Credential {
  /** Its place in the request. */
  at: string;
  placeholder: string;
  from: string;
  /** Whether the call fails without it; null where that was not tried. */
  needed: boolean | null;
}

export interface EndpointSummary {
  /** What `scrape --endpoint` takes. */
  number: number;
  method: string;
  /** One of its calls: for a list, that for its first page. */
  url: string;
  /** Such as `https://example.org/items/{id}`. */
  template: string;
  operation: string | null;
  calls: number;
  status: number | null;
  feeds: Feed | null;
  records: RecordsSummary | null;
  paging: PagingSummary | null;
  credentials: Credential[];
  robots: string;
  request: HttpRequest;
  /** The least that gave the same records, and the places that were left out. */
  minimal: { request: HttpRequest; dropped: string[]; isExhaustive: boolean } | null;
}

export interface TrafficLine {
  method: string;
  url: string;
  kind: 'page' | 'data' | 'analytics' | 'asset';
  status: number | null;
  bytes: number;
  /** Milliseconds since the first request. */
  start: number;
  duration: number;
  /** The number of its endpoint. */
  endpoint: number | null;
  /** False if Dowser held it back. */
  sent: boolean;
  /** Why it was not sent, or got no answer. */
  note: string | null;
}

/** A site's API as one page uses it. It holds no secret. */
export interface ApiMap {
  url: string;
  title: string;
  /** Where the page's main list comes from. */
  source: 'api' | 'embedded' | 'dom' | null;
  summary: string;
  endpoints: EndpointSummary[];
  /** The main list, where no call delivers it. */
  list: (RecordsSummary & { feeds: Feed | null; paging: PagingSummary | null }) | null;
  /** Named in the page's scripts, and never requested. */
  unseen: { method: string | null; url: string; namedIn: string; unseen: true }[];
  downloads: { url: string; type: string; label: string }[];
  analytics: { method: string; url: string; calls: number }[];
  traffic: TrafficLine[];
  /** What to run next. */
  command: string | null;
}
