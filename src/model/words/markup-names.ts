// What sites call their elements, in classes, ids and roles.

export const NEXT_MARK = /\bnext\b|\b(?:load|show|view) more\b|\b(?:chevron|arrow|angle|caret) (?:right|forward)\b/;
export const PREVIOUS_MARK = /\bprev(?:ious)?\b|\b(?:chevron|arrow|angle|caret) (?:left|back)\b|\bnavigate before\b/;
export const EDGE_MARK = /\b(?:first|last|double|top)\b/;
export const PAGER_MARK = /pagina|paging|\bpager\b|\bpage ?(?:nav|numbers|links)/;
// These have arrows too, which page no list.
export const SLIDER_MARK =
  /carousel|slider|swiper|slick|gallery|calendar|datepicker|leaflet-|mapbox|maplibre|gm-style/i;

export const FORMER_PRICE_MARK =
  /\b(?:old|was|before|regular|original|strike\w*|compare|list|rrp|msrp|previous|shipping|delivery|save|saving)\b/;

// These say how an element looks, and so make no name for a field.
export const LAYOUT_CLASS =
  /^(?:text|col|row|flex|grid|font|align|float|pull|hidden|block|inline|truncate|small|muted|bold)\b/;

// These come and go, so no selector may rest on them.
export const STATE_CLASS =
  /active|select|current|odd|even|first|last|hover|focus|load|open|show|visible|anim|page-?\d/i;

// Advertisements and the headings of groups stand among the records, and are built much like them.
export const NO_ROW_CLASS =
  /^(?:is-|\w+--)?(?:ads?|advert\w*|sponsored)$|(?:^|[-_])(?:group|header|divider|separator)(?:-row)?$/i;

// What stands around a page's content.
export const SURROUNDING_ROLE =
  /^(?:navigation|complementary|banner|contentinfo|dialog|alertdialog|menu|menubar|tablist)$/;
export const SURROUNDING_NAME =
  /\b(?:sidebar|footer|navbar|nav|navigation|menu|breadcrumbs?|related|recommend\w*|suggest\w*|upsell|cookies?|consent|facets?|filters)\b/;
export const PAGE_HEADER =
  /^(?:(?:site|top|main|global)[-_]?header|header[-_](?:container|wrapper|top)|masthead|top-?bar)(?:[-_]\w+)?$/i;
