// What each setting of a recipe means. A saved recipe's comments, the JSON Schema and docs/recipes.md come from here.

import type {
  Area,
  Child,
  CrawlRecipe,
  CrawlSettings,
  CredentialPlan,
  Expectations,
  Paging,
  Parts,
  Recipe,
} from './schema.ts';

export type Setting = keyof Recipe | keyof CrawlRecipe | 'learned';

// Each section's settings, in the order of the file, which has these as its comments.
export const ASKED = {
  version: '',
  page: 'The page to start from.',
  crawl: 'Which pages become records, and which links are followed.',
  one: 'The page is about one thing, which is its only record.',
  inputs: 'Values that --input NAME=VALUE replaces, and their places in the request.',
  each: 'The values of the inputs; the list is read once for each.',
  area: 'The region to cover, and the places in the request that say where to look.',
  steps: 'What the browser does before the list appears.',
  needsHeaders: 'The headers that must be given with --header. Their values are never saved.',
  needsSignIn: 'It needs --storage-state, with a file that "dowser login" saved.',
  shape: 'What is written: the columns, their types, and which records.',
  since: 'Only the records of this date or later are taken, and added to those in the file.',
  newOnly: 'Only the records that the last run did not have are taken, and added to those in the file.',
  perInput: 'A record is written once for each input that finds it.',
  details: "Each record's own page, and how such pages are read.",
  children: "Tables of the rows on each record's own page, and how those were learned.",
  download: 'The fields that link to files, and where those are kept.',
  encoding: 'What the site is read as, whatever it declares.',
  changes: 'How changes tell records apart, the fields that they ignore, and those that are alerts.',
  accept: 'The kinds of doubt that you accept on this site.',
};
export const FOUND = {
  source: '',
  browser: 'The browser turns the pages; plain HTTP could not.',
  declineConsent: 'A consent notice is in the way. It is refused or hidden, never accepted.',
  request: 'The call that delivers the records.',
  fresh: 'Values that are made anew, not replayed.',
  credentials: 'How to get what the call needs. With no "from", the page is rendered once for it.',
  records: 'Where the records are.',
  also: 'What other calls add to the record.',
  link: 'How a record leads to its own page.',
  child: '',
  key: 'The field that tells records apart.',
  total: "The site's own count, which a complete run must reach.",
  hasLaterPages: 'The article goes on beyond its data, so each run has the doubt `more`.',
  totalOnPage: 'The calls gave less than the page counts, so the page is rendered for its count.',
  totalRequest: 'The call that gives the total.',
  paging: 'How one page leads to the next.',
  parts: 'The list comes in parts, and each is read: by the controls that the page has for them, or by these queries.',
  split: 'Filters that cut the query into parts, when the site caps its results.',
  first: 'The first page, which is asked for in another way than the rest.',
  expect: 'A run with fewer records, without one of these fields, or with one filled far less often, is not complete.',
  schema: 'The columns that every file has, and their types.',
};
export const OWN = {
  charset: 'What the browser read the page as. It holds for pages that declare none.',
  language: "The page's language, which says how its numbers are written.",
  ordered: 'Pages far down the list have shown that it runs from new to old by this field.',
  settled: 'Doubts that a probe has ruled out, for a list of up to this many records.',
  templates: 'How each kind of page is read with no browser.',
  plainPages: 'The kinds of other page whose links are all in their HTML.',
  fingerprint: 'What healing knows the list and its fields by: hashes of a few values, unless the list is private.',
  learned: 'What belongs to the settings above, and is not for editing.',
};

/** A new key of the recipe does not compile until it is explained. */
export const COMMENTS: Record<Setting, string> = { ...ASKED, ...FOUND, ...OWN };

/** For the settings that need no comment in a file. */
export const UNCOMMENTED: Partial<Record<Setting, string>> = {
  version: 'Always 1.',
  source: 'api, embedded or dom.',
  child: "For a template or a child table's recipe: which pages it fits.",
};

type Members<T> = Record<keyof NonNullable<T>, string>;

const RECORDS = {
  path: 'As --jsonpath. With a selector in markup too, it leads to HTML within the data.',
  xpath: 'As --xpath.',
  css: 'As --css.',
  table: 'As --table.',
  regex: 'As --regex.',
  fields: 'Each field is an expression, or has "fields" of its own and perhaps a "select" that they are relative to.',
  kind: 'As --kind.',
  standard: 'For a kind: the expression that gives each standard field.',
  thing: 'Read the whole page as one record of this kind, or of none for "page" or true.',
  markdown: "A whole page's text is its main content, in Markdown.",
  namespaces: 'As --namespace.',
  ignoreCase: 'As --ignore-case.',
  literal: 'As --literal.',
  types: 'As --type.',
  keep: 'As --keep.',
  explode: 'As --explode.',
  rename: 'Each new name, with the old one.',
  optional: 'Fields that may match nothing in a whole run.',
  orBlank: 'A page with no match gives one record.',
};

const LEARNED_RECORDS = {
  pick: 'JSONPath for the part of each record that is written.',
  series: 'Each point of a chart is a record. With "labelled", each label of a series is a field.',
  columns: 'Names for the cells of records that are arrays.',
  parallel: 'Each index of some parallel arrays is a record.',
  keyAs: "Where the records are an object's values: the field for each key.",
  order: 'The path to the keys that are in the list.',
  lookups: 'For a field of codes, the path to their names.',
  html: 'Cells that hold HTML, whose text and link are written.',
  within: 'More fields within such a cell, by XPath.',
  unwrap: 'Keys that are left out of names.',
  except: 'Values that mark a member as no record.',
  having: 'A first or last member without this field is no record.',
  withAttributes:
    'For XML: the elements whose text is in `#text`. Any other has its attributes beside it, as `title@type`.',
  pinned: 'Paths to featured rows, which the paging does not count.',
  unmapped: 'Standard fields to look for in later records.',
  visible: 'Skip what is hidden, empty or outside the main part.',
  anywhere: 'Take matches in side columns too.',
  neighbours: 'Take similar elements beside the matches too. Remove it if you narrow the selector.',
  panels: 'Read closed tabs and accordions.',
  part: 'What gives _part: XPath to headings, or a field.',
  siblings: 'A record is an element and its siblings up to the next.',
  linesBefore: 'With siblings: the lines of text before the element that are part of its record.',
  known: 'The fields as they were learned.',
  header: "A table's headings, which its fields follow.",
  skip: 'What is no part of any field.',
  rest: 'The field for text that no other took.',
  fallback: "Selectors for when a bundler's class names change.",
} satisfies Omit<Members<Recipe['records']>, keyof typeof RECORDS>;

/** The members of settings that a person may write. */
export const MEMBERS = {
  crawl: {
    start: 'More start URLs.',
    match: 'As --match.',
    include: 'As --include.',
    exclude: 'As --exclude.',
    hosts: 'As --host.',
    depth: 'As --depth.',
    maxPages: 'As --max-pages.',
    sitemaps: 'As --sitemap.',
    robotsSitemaps: 'As --no-sitemaps, if it is false.',
  } satisfies Members<CrawlSettings>,
  area: {
    bounds: 'West, south, east and north, in degrees.',
    set: 'For each place, a pattern with {west}, {south}, {east} and {north}, or {lat}, {lon} and {radius}.',
    radius: 'The largest radius to ask for.',
    unit: 'The kilometres in one unit of the radius. Default: 1.',
  } satisfies Members<Area>,
  shape: {
    columns: 'As --columns.',
    types: 'As --type.',
    keep: 'As --keep.',
    explode: 'As --explode.',
    ignoreCase: 'As --ignore-case.',
    literal: 'As --literal.',
  } satisfies Members<Recipe['shape']>,
  details: {
    url: "A pattern that gives a record's own page.",
    records: 'The selectors and fields to take there.',
    reuse: 'As --reuse-details.',
    templates: 'Learned.',
    recipes: 'Learned.',
    proved: 'Learned.',
  } satisfies Members<Recipe['details']>,
  children: {
    table: "The table's name.",
    what: 'What its list is known by. After changing it, delete what was learned.',
    shape: 'As for the records.',
    changes: 'As for the records.',
    expect: 'As for the records.',
    schema: 'As for the records.',
    link: 'As for the records.',
    children: 'As for the records.',
    recipes: 'Learned.',
    proved: 'Learned.',
  } satisfies Members<Child>,
  download: { fields: 'As --download.', files: 'As --files.' } satisfies Members<Recipe['download']>,
  changes: { key: 'As --key.', ignore: 'As --ignore.', alert: 'As --alert.' } satisfies Members<Recipe['changes']>,
  credentials: {
    from: 'Requests to make first. Each may "take" named values by reference, and "send" earlier ones.',
    send: 'The text for each place of the call, with {name} for a value that was taken.',
    cookies: 'The call needs cookies.',
    perInput: 'Get them anew for each input.',
  } satisfies Members<CredentialPlan>,
  records: RECORDS,
  paging: {
    set: 'The places that change from page to page.',
    next: "A reference to the next page's address.",
    link: 'The label of the link to follow.',
    submit: 'That control sends its form.',
    press: 'The label of the control to press, or "page numbers", "page menu" or "target:…".',
    scroll: 'The browser scrolls.',
    trust: 'You know that the pager only reads, so its POSTs and one-time tokens go out.',
    ids: 'The "request" and "path" that give all ids, and the place "at" that takes a page of them.',
    size: 'The records in a full page.',
    sizeAt: 'The place that sets the size.',
    cumulative: 'Each answer repeats the earlier ones.',
    more: 'A reference to a flag that says more follows.',
    last: 'A reference to a flag that marks the last page.',
    pages: 'A reference to the number of pages.',
  } satisfies Members<Paging>,
  parts: {
    of: 'letters, ranges, groups or filters.',
    name: "The filter's name.",
    queries: 'For each part, its "label" and the values to "set" by place.',
  } satisfies Members<Parts>,
  expect: {
    atLeast: 'The least count. A first run sets half of its own.',
    fields: 'Fields that some record must have.',
    required: 'Fields that every record must have a value for. Only you set these.',
    filled: 'The share of records that usually have each field.',
  } satisfies Members<Expectations>,
};

/** The members that only Dowser writes. */
export const LEARNED_MEMBERS = {
  records: LEARNED_RECORDS,
  child: {
    list: 'The list that it reads.',
    page: "The page that has that list, if not the record's own.",
    fields: 'The fields by which a page is known to fit.',
    echo: 'A field that must repeat a part of the address.',
    plain: 'A page with no script fits even if it lacks a field.',
    readsPage: 'Fetch the HTML as well as the call.',
    links: 'How links are found with no browser.',
    menu: 'The links that every page shows.',
    selection: 'A checksum of the selectors that it was learned for.',
    prints: "Hashes of the example pages' values, for healing.",
  } satisfies Members<Recipe['child']>,
};
