// What sites call the standard fields in their data. Tested against the words of a field's whole path, best first.

/** Keys that only wrap a record or a value. */
export const WRAPPER_KEY =
  /^(?:node|attributes|fields|data|source|properties|document|item|product|job|posting|event|recipe|article|post|offers?|variants?|edges|pricing|rendered|value)$/;

const TITLE = [
  /^(?:(?:product|job|event|item) )?(?:title|name|headline)$/,
  /^(?:position|role|label|subject|titel|titre|t[ií]tulo|nom|nombre|bezeichnung|stelle|product|job|event)(?: title| name)?$/,
];
const IMAGE = [
  /^(?:image|picture|photo)s?(?: urls?| src)?$/,
  /^(?:(?:main|featured|primary|cover) )?(?:image|img|thumb(?:nail)?|picture|photo|media|cover|bild)s?(?: (?:url|src|large|original|source url))?$/,
];
const DESCRIPTION = [
  /^(?:(?:product|job|event|long|full) )?(?:description|beschreibung|descripci[oó]n)(?: html| text| plain)?$/,
  /^(?:body|content|summary|excerpt|teaser|snippet|desc|short description)(?: html| text)?$/,
];
const AMOUNT =
  '(?: (?:amount|gross|current|formatted|display|text|(?:in )?(?:cents|minor)(?: units)?|cent amount|eur|usd|gbp))*';
const NAMED = '(?: (?:display )?name| label| title| text)?';

export const FIELD_NAMES: Record<string, RegExp[]> = {
  name: TITLE,
  title: TITLE,
  price: [
    new RegExp(`^(?:prices? )?(?:(?:sale|current|final|selling) )?(?:price|preis|prix|precio|prezzo)${AMOUNT}$`),
    new RegExp(`^(?:cost|amount|prices current|(?:price range )?min(?: variant)? price)${AMOUNT}$`),
  ],
  old_price: [
    new RegExp(
      `^(?:prices? )?(?:(?:old|was|list|original|regular|previous|compare(?: at)?) price|rrp|msrp|uvp)${AMOUNT}$`,
    ),
    new RegExp(`^prices? (?:old|was|list|original|regular|previous)${AMOUNT}$`),
  ],
  currency: [/^(?:prices? )?(?:currency|währung|devise)(?: code| iso)?$/],
  sku: [/^sku$/, /^(?:(?:product|item|article) (?:code|number|no)|art(?:ikel)? ?(?:nr|nummer)|part number|reference)$/],
  gtin: [/^(?:gtin|ean|upc|isbn|barcode)(?: ?\d+)?$/],
  brand: [
    new RegExp(`^(?:brand|marke|marque|marca)${NAMED}$`),
    new RegExp(`^(?:manufacturer|vendor|hersteller)${NAMED}$`),
  ],
  availability: [
    /^(?:availability|stock status|(?:is )?(?:in stock|available|sold out|out of stock)(?: for sale)?)$/,
    /^(?:stock|inventory)(?: (?:count|level|quantity))?$/,
  ],
  description: DESCRIPTION,
  text: [/^(?:article body|body|content)(?: html| text)?$/],
  image: IMAGE,
  images: IMAGE,
  url: [/^(?:(?:absolute|canonical|web|html|job|product|event|detail|hosted) )?(?:url|link|href|permalink)$/],
  author: [new RegExp(`^(?:authors?|byline|by|creator|writer|autor|auteur)${NAMED}$`)],
  date: [
    /^(?:date |first )?(?:posted|published|publication|pub|publish|posting)(?: (?:at|on|date|time|ts|ms|epoch))*$/,
    /^(?:date|datum|fecha|veröffentlicht|timestamp|(?:date )?(?:created|listed|added)(?: (?:at|on|date|time|ts))?)$/,
  ],
  language: [/^(?:lang|language|locale|in language)$/],
  company: [
    new RegExp(
      `^(?:company|employer|(?:hiring )?organi[sz]ation|org|unternehmen|arbeitgeber|firma|entreprise|empresa|azienda)${NAMED}$`,
    ),
  ],
  location: [
    new RegExp(
      `^(?:(?:job |categories )?locations?|place|venue|where|(?:stand|arbeits)?ort|lieu|lugar|ubicación|luogo)${NAMED}$`,
    ),
    new RegExp(
      `^(?:(?:location|address|office)s? )?(?:city|town|stadt|ville|ciudad|offices?|address locality)${NAMED}$`,
    ),
  ],
  salary: [
    /^(?:base )?(?:salary|pay|compensation|wage|gehalt|vergütung|salaire|salario)(?: (?:range|text|display|label|summary))?$/,
  ],
  start: [/^(?:start|begin)(?:s|n)?(?: (?:at|on|date|time|local|utc|ts))*$/, /^(?:date|when|datum)$/],
  end: [/^end[se]?(?: (?:at|on|date|time|local|utc|ts))*$/],
  status: [/^event status$/, /^status$/],
  ingredients: [/^(?:recipe )?(?:ingredients?|zutaten)(?: text| name| lines)?$/],
  steps: [/^(?:recipe )?(?:steps|instructions|directions|method)(?: text)?$/],
  yield: [/^(?:recipe )?(?:yield|servings|serves|portions)$/],
};

export const CENTS_NAME = /\b(?:cents?|minor)\b/;
export const DECIMALS_NAME = /\b(?:fraction digits|minor units?|currency exponent)$/;
export const SOLD_OUT_NAME = /\b(?:sold out|out of stock)\b/;
export const SALARY_END_NAME =
  /^(?=.*\b(?:salary|pay|compensation|wage|gehalt)\b).*\b(?:(min|minimum|from|low)|max|maximum|to|high)\b/;
