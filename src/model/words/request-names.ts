// What sites call their parameters, paths and hosts.

// A press may send nothing to these.
export const HARMFUL_PATH =
  /\b(?:cart|basket|checkout|purchase|buy|(?:un)?subscribe|newsletter|delete|remove|log ?out|sign ?(?:up|out)|consent)\b/;

// A lone control may send nothing with these in its path, its names or its values.
export const NAMES_WRITE =
  /\b(?:save|store|submit|send|confirm|accept\w*|agree\w*|terms|apply|answers?|step|wizard|draft|reserve|register|create)\b/;

// A crawl follows no link to these.
export const ACTION_PATH =
  /(?:^|\/)(?:log ?(?:out|off)|sign ?out|delete|remove|destroy|unsubscribe|subscribe|checkout|add to (?:cart|basket|wishlist)|(?:cart|basket)\/add|vote|buy)(?:\/|$)/;

export const LOOKS_LIKE_API =
  /(?:^|[/.])(?:api|graphql|gql|rest|ajax|odata|trpc|wp-json|v\d+)(?:[/.?]|$)|\.(?:json|geojson)(?:\?|$)/i;

// These say where a link stood, so they do not tell one row from another.
export const LINK_CONTEXT =
  /(?<=[?&])(?:utm_\w+|pos|position|rank|qid|ref|sr|sid|src|from|page|(?:search|query|click|tracking)_?id)=[^&#]*/gi;

// An address is the same page without these.
export const TRACKING_PARAMETER =
  /^(?:utm_\w+|gclid|fbclid|msclkid|dclid|yclid|mc_[ce]id|_ga|_gl|phpsessid|jsessionid|sessionid)(?:=|$)/i;

export const NOT_A_FILTER =
  /^(?:operation name|query id|sha256 hash|version|callback|format|f|fields?|out fields|draw)$/;

/** A header that is sent in the query, or a client's name or version. */
export const OF_THE_CLIENT = /^x .|\b(?:(?:client|app|api|sdk|lib) ver(?:sion)?|user agent|client name)$/;

// The parts of a map's query.
export const NORTH_SOUTH = /\b(?:north|south|top|bottom|ymin|ymax|miny|maxy|minlat|maxlat|swlat|nelat|[ns]|y)\b/;
export const EAST_WEST =
  /\b(?:east|west|left|right|xmin|xmax|minx|maxx|minlng|maxlng|minlon|maxlon|swlng|nelng|[ew]|x)\b/;
export const RADIUS = /\b(?:radius|distance|dist|range|within|umkreis|rayon|radio|raggio|r)\b/;

export const LOWER_BOUND = /\b(?:min|minimum|from|gte?|after|since|start|low|lo|von)\b/;
export const UPPER_BOUND = /\b(?:max|maximum|to|lte?|before|until|end|high|hi|bis)\b/;

export const TRACKER_HOST =
  /analytics|doubleclick|googletagmanager|googlesyndication|hotjar|segment\.(?:io|com)|mixpanel|amplitude|sentry|clarity\.ms|nr-data|browser-intake|criteo|taboola|outbrain|scorecardresearch|plausible|matomo|fullstory|optimizely|cookielaw|onetrust/;

export const TRACKER_PATH =
  /collect|analytic|track|telemetry|metric|beacon|pixel|\bevents?\b|\blogs?\b|\bstats?\b|\brum\b|\bping\b|sentry|\bads?\b/i;

export const NAMES_PAGING =
  /^page (?:\d+|next|prev|first|last)$|\b(?:next|prev|previous|goto) ?page\b|\b(?:load|show) ?more\b|\bpaginate\b/;
export const NAMES_OPERATION =
  /\b(?:(?:soap)?action|method|operation|op|cmd|command|(?:event)?target|sha256 hash|query ?id|doc id)\b/;

export const SORT_NAME = /sort|order|\bdir|\b(?:asc|desc)/;

export const PLACE_NAME = /\b(?:zip|zipcode|post ?code|postal|plz|near|address|city|town)\b/;

// These say how an answer is to be written, and so are left out where a person is told of a query.
export const PLUMBING_NAME =
  /\b(?:lang\w*|locale|currency|device|platform|client|app|channel|includes?|expand|embed|select|populate|facets?|attributes|highlight\w*|index name|cache\w*|timezone|tz|analytics|outputs?|changed prop ids|property|regex|escape|smart|case insensitive|ajax|json|extensions|context|return \w+)\b|^(?:[vt]|ts|rnd)?$/;

export const CATEGORY_PATH =
  /[/?&-](?:c|cat|cpath|categor(?:y|ies|ia|ie)|category_?id|kategorie?n?|collections?|departments?|rubri(?:k|que)s?)[/=][^/?]+(?:\/(?!products?\/)[^/?]*)*(?:\?.*)?$/i;
