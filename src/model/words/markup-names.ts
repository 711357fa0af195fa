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
export const SALE_MARK = /\b(?:sale|special|now|new|discounted|offer|reduced)\b/;
export const SIDE_PRICE_MARK = /\b(?:shipping|delivery|postage|save|savings?|unit|monthly|instal+ments?|deposit|fee)\b/;

export const SCREEN_READER_CLASS =
  /^(?:\w+-)?(?:sr-only|visually-?hidden|hidden-visually|screen-?reader(?:-\w+)?|element-invisible|assistive-text|off-?screen|show-for-sr)$/i;

// What marks and labels say of a value's role, tested against their words.
export const ROLE_MARKS = {
  title: /(?<!sub )\b(?:title|name|headline|heading|subject|titel|titre|titulo)\b/,
  author: /\b(?:author|byline|user ?(?:name|link)|poster|creator|submitter|auteur|autor)\b/,
  date: /\b(?:date|time|timestamp|published|posted|pubdate|datum|fecha)\b/,
  description: /\b(?:desc|descr|description|summary|excerpt|teaser|abstract|snippet|intro|blurb|dek|lead)\b/,
  price: /\b(?:price|preis|prix|precio|prezzo)\b/,
  pay: /\b(?:salary|wage|pay|budget|revenue)\b/,
  avatar: /\b(?:avatar|logo|flag|badge)\b/,
};
export const ROLE_LABELS: Record<keyof typeof ROLE_MARKS, RegExp> = {
  title: /^title$/i,
  author: /^(?:\p{L}+ )?(?:by|authors?|von|par|por)$/iu,
  date: /^(?:date|(?:posted|published|submitted|written)(?: on| at)?|on|at)$/i,
  description: /^(?:description|summary)$/i,
  price: /^(?:(?:our |sale |regular )?price|now|from|only)$/i,
  pay: /^salary$/i,
  avatar: /^avatar$/i,
};

// These say how an element looks, and so make no name for a field.
export const LAYOUT_CLASS =
  /^(?:text|col|row|flex|grid|font|align|float|pull|hidden|block|inline|truncate|small|muted|bold)\b/;
export const STYLE_CLASS =
  /^(?:bg|border|rounded|shadow|items|justify|self|leading|tracking|whitespace|overflow|btn|fa[srb]?|glyphicon|is|has|no|js|ng|ui|[dmpwh][trblxy]?)(?:-|$)|^Mui|^(?:small|large|normal|big)(?:text|font)|^(?:\w+case|capitalize|italic|underline|relative|absolute|clear\w*|left|right|center|middle|top|bottom|first|last|odd|even|active|alt|nowrap|large|medium|gr[ae]y|red|green|blue|black|white|light|dark|primary|secondary|icon|external|highlight|default|unstyled|ajax|simple|align\w+|size-\w+|img-\w+|(?:\w+-)?gridcol)$/;

// These stand in the classes of any value.
export const VAGUE_WORD =
  /^(?:entry|post|item|card|list|listing|result|field|fields|views|block|content|text|txt|value|val|wrap|wrapper|inner|outer|container|holder|box|links?|meta|info|data|cell|col|column|row|body|main|the|and|node|widget|module|element|line|span|div|section|detail|vcard|url|product|article|search)$/;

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
  /(?<!\b(?:no|with|has) )\b(?:sidebar|footer|navbar|nav|navigation|menu|breadcrumbs?|related|recommend\w*|suggest\w*|upsell|cookies?|consent|facets?|filters)\b/;
export const PAGE_HEADER =
  /^(?:(?:site|top|main|global)[-_]?header|header[-_](?:container|wrapper|top)|masthead|top-?bar)(?:[-_]\w+)?$/i;

// What an element's tag, role, id and classes say of the region that it is. Ranking has a fitted weight for each.
export const REGION_MARKS = {
  main: /\b(?:main|content|primary)\b/,
  results: /\b(?:results?|search|listings?|hits?|products?|catalog\w*|collection|archive|feed)\b/,
  record: /\b(?:article|item|card|tile|teaser|post|entry|story|event|row|result|product|message|listitem)\b/,
  comments: /\b(?:comments?|repl(?:y|ies)|reviews?)\b/,
  prose: /\b(?:article|prose|markdown|rich ?text|wysiwyg|(?:entry|post) (?:content|body)|docs?)\b/,
  menu: /\b(?:nav\w*|menu\w*|breadcrumbs?|dropdown|tabs|tablist|toc|toolbar)\b/,
  edge: /(?<!\b(?:no|with|has) )\b(?:header|footer|banner|contentinfo|masthead)\b/,
  side: /(?<!\b(?:no|with|has) )\b(?:aside|side\w*|complementary|widget|rail)\b/,
  extra:
    /\b(?:related|recommend\w*|suggest\w*|popular|trending|featured|promo\w*|ads?|advert\w*|sponsor\w*|faqs?|social|share)\b/,
  slider: /carousel|slider|swiper|slick/,
  overlay: /\b(?:dialog|modal|popup|overlay|drawer|cookies?|consent)\b/,
  veiled: /^(?!.*\b(?:block|flex|grid)\b).*(?<!\boverflow )\b(?:hidden|hide|d none|no ?display)\b/,
  pager: PAGER_MARK,
};

// What a page's address, or the classes of its body, say that it is.
export const ONE_THING_MARK =
  /\b(?:single|products?|pdp|dp|p|itm|details?|articles?|posts?|story|news|blog|docs?|wiki|guides?)\b/;
export const LISTING_MARK =
  /\b(?:archives?|categor\w+|collections?|search|results|list\w*|plp|catalog\w*|browse|tags?|topics?|forums?|threads?|c|q|page|paged)\b/;

export const ELEMENT_NAME =
  /^(?:a|abbr|article|aside|b|big|button|caption|cite|code|d[dlt]|del|div|em|fig\w+|font|footer|form|h[1-6]|header|i|img|input|ins|li|main|meta|[ou]l|p|pre|s|script|section|select|small|span|strong|su[bp]|t[dhr]|table|tbody|time|u)(?:$|[ .,+~])/;

export const PRICE_ASIDE_MARK =
  /\b(?:shipping|delivery|postage|sav(?:e|ings?)|per unit|unit price|base price|monthly|instal+ments?|financ\w+|credit|deposit|fee|minicart|subtotal|coupon|voucher|warranty|insurance|converted|approx\w*)\b/;

// What stands within an article and is no part of its text.
export const ARTICLE_MARKS = {
  caption: /\b(?:captions?|credits?|gallery|slideshow|pull ?quote)\b/,
  byline: /\b(?:byline|authors?|bio|timestamp|posted on|date|meta|tags)\b/,
  appeal: /\b(?:shar(?:e|ing)|sharedaddy|newsletter|subscri\w+|signup|cta|read more|feedback)\b/,
  legal: /\b(?:disclaimer|disclosure|copyright|legal|footnotes?|references)\b/,
};
export const COMMENTS_MARK =
  /\b(?:comment(?:s|list)?|kommentare?|commentaires?|comentarios?|repl(?:y|ies)|responses?|reviews?)\b/;
