// What sites call the fields and lists of their answers.

export const TOTAL_NAME =
  /total|gesamt|totaal|toplam|всего|\b(?:count|found|matches|matched|hits|results|anzahl|nombre|cantidad|antal|aantal)$|records filtered|^content range$|^num (?:items|records|rows)$|^number of (?:items|records|elements)$/;
export const NOT_A_TOTAL =
  /page|seiten|p[aá]gina|price|amount|cost|time|duration|size|bytes|estimat|approx|unread|cart|max|limit|remaining|returned|shards|facet|score|view|like/;
export const PAGES_NAME =
  /^(?:x (?:wp )?)?(?:(?:total|nb|num|number of|last|max) ?pages?|pages? (?:count|total)|pages|seiten|paginas)$/;
export const MORE_NAME =
  /(?:has|is|can load|show|load) ?(?:more|next)|^more(?: \w+)?$|^next(?: page)?$|exceeded transfer|truncated/;
export const LAST_NAME = /^(?:is )?(?:last(?: page)?|done|finished|end(?: of \w+)?|eof|exhausted|no more(?: \w+)?)$/;

export const CUT_SHORT_NAME = /^(?:timed ?out|incomplete results)$/;
/** What a page past the end may well be the first to say. */
export const OF_THE_END =
  /\b(?:empty|last|end|ended|done|finished|exhausted|prev|previous|first|cached?|no more|out of range)\b/;

// A number or flag with no telling name may still be a total or an end mark, unless it has one of these.
export const NOT_A_COUNT =
  /status|code|version|year|time|took|stamp|ttl|expire|\bid\b|price|build|size|per ?page|limit|max|\bms\b|seed|zip|radius/;
export const NOT_AN_END_FLAG = /cap|limit|trunc|prev|first|cache|success|ok/;

// The parts of a chart.
export const SERIES_POINTS = /^(?:data|values|points|datapoints|observations|y|series)$/i;
export const SERIES_NAME = /^(?:name|label|key|title|series_?name|metric|target|id)$/i;
export const SERIES_STYLE =
  /colou?r|^type$|^mode$|border|background|fill|stroke|stack|axis|tension|radius|width|dash|marker|visible|hidden|smooth|^show|symbol/i;
export const SERIES_AXIS = /^(?:x|t|ts|label|date|time|timestamp|datetime|day|week|month|quarter|year|period)$/i;

// The parts of a search's facets.
export const FACET_VALUES = /^(?:buckets|values|options|items|counts|data|terms)$/;
export const FACET_NAME = /^(?:facet_?parameter|param\w*|field\w*|attribute|key|id|code|name)$/i;
export const NOT_A_FACET = /page|total|limit|offset|size|took|time|count|shards|failed|skipped|^(?:min|max|avg|sum)$/i;

// Lists that a page shows within its main one.
export const PAID_ROWS = /\b(?:ads?|advert\w*|sponsor\w*|promo\w*|paid|banners?)\b/g;
const PAID_LABEL =
  /^\W*(?:ads?|advert\w*|sponsor\w*|promot\w*|featured|pinned|sticky|anzeige|gesponsert|patrocinado|annonce)\W*$/im;
export const isPaidFor = (record: object): boolean =>
  Object.values(record).some((value) => typeof value === 'string' && PAID_LABEL.test(value));
export const PINNED_ROWS = /\b(?:pinned|pins|stick(?:y|ies|ied)|featured|announcements?)\b/;

export const ABOUT_THE_USER = /notif|alert|message|cart|basket|favou?rite|wishlist|error|warning|banner/i;

// What says which kind of block a page's data describes.
export const KIND_KEY =
  /^(?:(?:widget|block|component|section)_?)?(?:type|kind|__typename|component|widget|template|command)$/i;
export const ENVELOPE_KEY = /^(?:cursor|__typename|kind|type)$/;

// What an app loads for itself.
export const APP_DATA =
  /\b(?:config\w*|settings?|i18n|l10n|locales?|translations?|lang\w*|menus?|nav\w*|flags?|suggest\w*|recommend\w*|related|trending|popular|recent\w*|lately|ads?|banners?|promo\w*|consent|facets?|filters?|manifest)\b/;
/** These fill a site's menus, unless its main part shows them. */
export const LOOKUP_DATA = /\b(?:countries|regions|currencies|categories)\b/;

// What an item's page loads besides the item.
export const NOT_OF_THE_ITEM =
  /recommend|related|similar|suggest|upsell|review|comment|cart|basket|user|session|config|track|nav|menu|i18n|translation|seo|breadcrumb/i;

/** Fields that say how a record stands to the query, and nothing about the record. */
export const ABOUT_QUERY =
  /\b(?:dist|distance|distanz|distancia|distanza|entfernung|afstand|avstånd|relevance|relevancy|highlight\w*|snippet|matched|query id|tracking)\b/;
/** A search has these too, but so has a league table, where they are the data. */
export const MAYBE_ABOUT_QUERY = /\b(?:miles|km|score|rank|ranking|position|sort)\b/;
export const IDENTIFYING_NAME = /\b(?:id|uuid|sku|key|url|links?|slug|address)$/;

// Even a list of a few records is held to these fields.
export const VITAL_NAME = /(?:^|\.)(?:id|sku|name|title|price|cost|amount|preis|prix|precio)$/i;

export const LATITUDE = /\b(?:lat|latitude|latitud|latitudine|breite|breitengrad)\b/;
export const LONGITUDE = /\b(?:lng|lon|long|longitude|longitud|longitudine|laenge|länge|längengrad|laengengrad)\b/;

/** A number of this name may have a fraction, though none has had one yet. */
export const MEASURE_NAME =
  /\b(?:price|cost|amount|preis|prix|precio|rating|score|rate|average|percent|weight|lat|latitude|lon|lng|longitude)$/;
