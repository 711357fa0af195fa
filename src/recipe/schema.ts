// The recipe's format. This folder reads and writes recipes, and fills in their inputs and variables.

import * as z from 'zod';
import type { Schema } from '../model/column-types.ts';
import { COLUMN_TYPES } from '../model/column-types.ts';
import { messageOf } from '../model/errors.ts';
import { ACCEPTABLE } from '../model/evidence.ts';
import type { Json } from '../model/json.ts';
import { KINDS } from '../model/kinds.ts';
import { splitColumns } from '../model/names.ts';
import { PART_KINDS } from '../model/part-kinds.ts';
import { parsePath } from '../model/path.ts';
import { isTimeZone } from '../model/time-format.ts';

export const FORMAT_VERSION = 1;

const webAddress = z
  .string()
  .refine((text) => /^https?:\/\//.test(text) && URL.canParse(text), 'must be an http or https URL');
const place = z
  .string()
  .regex(/^(?:path|query|hash|header|body)(?:\.|$)/, 'must begin with path, query, header or body');
const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'is not a header name');

function checkPath(text: string, context: z.RefinementCtx): void {
  try {
    parsePath(text);
  } catch (error) {
    context.addIssue({ code: 'custom', message: `is not a path: ${messageOf(error).replace(/^The path |\.$/g, '')}` });
  }
}

const path = z.string().superRefine(checkPath);
const reference = z.string().superRefine((text, context) => {
  if (!/^(?:header|link|xpath|regex|cookie):./.test(text)) checkPath(text, context);
});

const request = z
  .strictObject({
    method: z
      .string()
      .toUpperCase()
      .regex(/^(?:GET|POST)$/, 'must be GET or POST, since Dowser only reads')
      .default('GET'),
    url: webAddress,
    headers: z
      .record(headerName.toLowerCase(), z.coerce.string().regex(/^[\t -ÿ]*$/, 'is not a header value'))
      .default({}),
    body: z.string().optional(),
  })
  .refine(({ method, body }) => method === 'POST' || body === undefined, 'has a body, so its method must be POST');

type FieldSpec = string | { select?: string; fields: { [name: string]: FieldSpec } };

const field: z.ZodType<FieldSpec> = z.lazy(() =>
  z.union(
    [z.string(), z.strictObject({ select: z.string().optional(), fields: z.record(z.string(), field) })],
    'must be an expression, or have "fields" and perhaps "select"',
  ),
);
const texts = z.record(z.string(), z.string());

export const selectionSchema = z.object({
  path: z.string().min(1).optional(),
  xpath: z.string().min(1).optional(),
  css: z.string().min(1).optional(),
  table: z.union([z.string().min(1), z.int().positive()], 'must be a selector or a number from 1').optional(),
  regex: z.string().min(1).optional(),
  fields: z.record(z.string(), field).optional(),
  kind: z.string().toLowerCase().pipe(z.enum(KINDS)).optional(),
  markdown: z.boolean().optional(),
  ignoreCase: z.boolean().optional(),
  literal: z.boolean().optional(),
  namespaces: texts.optional(),
});

const shaping = {
  types: texts.optional(),
  keep: z.record(z.string(), z.union([z.string(), z.number().transform(String)])).optional(),
  explode: z.string().optional(),
};

export const shapeSchema = z.object({
  columns: z
    .preprocess((value) => (typeof value === 'string' ? splitColumns(value) : value), z.array(z.coerce.string()).min(1))
    .optional(),
  ...shaping,
  ignoreCase: z.boolean().optional(),
  literal: z.boolean().optional(),
});

export const hasOneSelector = ({ xpath, css, table }: z.infer<typeof selectionSchema>): boolean =>
  [xpath, css, table].filter((selector) => selector !== undefined).length <= 1;

const records = z
  .strictObject({
    ...selectionSchema.shape,
    ...shaping,
    pick: z.string().optional(),
    rename: texts.optional(),
    standard: texts.optional(),
    unmapped: z.array(z.string()).optional(),
    series: z.union([z.boolean(), z.literal('labelled')]).optional(),
    thing: z.union([z.boolean(), z.enum(['page', ...KINDS])]).optional(),
    columns: z.array(z.coerce.string()).optional(),
    keyAs: z.string().optional(),
    order: path.optional(),
    lookups: z.record(z.string(), path).optional(),
    within: z.record(z.string(), z.record(z.string(), z.string())).optional(),
    unwrap: z.array(z.string()).optional(),
    except: z.record(z.string(), z.array(z.coerce.string())).optional(),
    parallel: z.boolean().optional(),
    having: z.string().optional(),
    withAttributes: z.array(z.string()).optional(),
    pinned: z.array(path).optional(),
    visible: z.boolean().optional(),
    neighbours: z.boolean().optional(),
    anywhere: z.boolean().optional(),
    panels: z.boolean().optional(),
    part: z.string().min(1).optional(),
    siblings: z.boolean().optional(),
    linesBefore: z.int().positive().optional(),
    optional: z.array(z.string()).optional(),
    known: texts.optional(),
    header: z.array(z.coerce.string()).optional(),
    skip: z.array(z.string()).optional(),
    html: z.array(z.coerce.string()).optional(),
    rest: z.string().optional(),
    orBlank: z.boolean().optional(),
    fallback: z.strictObject({ xpath: z.string().optional(), fields: texts.optional() }).optional(),
  })
  .refine(
    ({ path: data, xpath, css, table, regex, thing }) =>
      (data ?? xpath ?? css ?? table ?? regex ?? thing) !== undefined,
    'needs a path, xpath, css, table or regex',
  )
  .refine(hasOneSelector, 'takes only one of xpath, css and table')
  .refine(({ standard, kind }) => !standard || kind, 'needs a kind for its standard fields');

const counter = z.strictObject({
  at: place,
  start: z.int(),
  step: z.union([z.int().positive(), z.literal('records')]),
});
const copy = z.strictObject({
  at: place,
  from: reference,
  part: z.string().optional(),
  plus: z.int().optional(),
  decode: z.boolean().optional(),
  keep: z.boolean().optional(),
});
const clock = z.strictObject({
  at: place,
  now: z
    .string()
    .regex(
      /^(?:milliseconds|seconds|fractional|iso|date)$|%/,
      'must be the name of a format, or have codes such as %Y',
    ),
  zone: z.string().refine(isTimeZone, 'is not a time zone').optional(),
  ago: z.number().optional(),
  once: z.boolean().optional(),
});
const nonce = z.strictObject({ at: place, random: z.literal(true) });

const paging = z.strictObject({
  set: z.array(z.union([counter, copy], 'needs "at", with "start" and "step" or with "from"')).optional(),
  next: reference.optional(),
  ids: z.strictObject({ request, path, at: place }).optional(),
  link: z.string().optional(),
  submit: z.boolean().optional(),
  press: z.string().optional(),
  scroll: z.boolean().optional(),
  trust: z.boolean().optional(),
  size: z.int().positive().optional(),
  sizeAt: place.optional(),
  cumulative: z.boolean().optional(),
  more: reference.optional(),
  last: reference.optional(),
  pages: reference.optional(),
});

const typed = z.union([z.string(), z.number().transform(String)]);
export const stepSchema = z.union(
  [
    z.strictObject({ fill: z.string(), value: typed }),
    z.strictObject({ select: z.string(), value: typed }),
    z.strictObject({ click: z.string() }),
    z.strictObject({ press: z.string() }),
    z.strictObject({ goto: webAddress }),
    z.strictObject({ wait: z.union([z.string(), z.number().min(0).max(600)]) }),
  ],
  'must be fill or select with a value, or click, press, goto or wait',
);

const byValues = z.strictObject({ at: place, values: z.array(z.custom<Json>()) });
const byRange = z.strictObject({ min: place, max: place, of: z.enum(['numbers', 'dates']) });

const secretPlaces = z.record(place, z.string());

const credentials = z.strictObject({
  cookies: z.boolean().optional(),
  perInput: z.boolean().optional(),
  send: secretPlaces.optional(),
  from: z
    .array(z.strictObject({ request, send: secretPlaces.optional(), take: z.record(z.string(), reference).optional() }))
    .optional(),
});

const inputPlace = z
  .string()
  .regex(
    /^(?:(?:page|request|first|totalRequest|ids|(?:credentials|also|links)\.\d+)\.)?(?:path|query|hash|header|body)(?:\.|$)|^steps\.\d+$/,
    'must begin with path, query, header, body, page or steps',
  );
const binding = z.union(
  [inputPlace, z.strictObject({ at: inputPlace, as: z.string() })],
  'must be a place, or have "at" and "as"',
);
const names = z.preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(z.string()));
const expect = z.strictObject({
  atLeast: z.int().min(0).optional(),
  required: names.optional(),
  fields: names.optional(),
  filled: z.record(z.string(), z.number().min(0).max(1)).optional(),
});

const source = z
  .string()
  .toLowerCase()
  .pipe(z.enum(['api', 'embedded', 'dom']));
const fresh = z.array(z.union([clock, nonce], 'needs "at", with "now" or "random"'));
const part = z.strictObject({ as: z.string(), request: request.optional(), path });
const linkRule = z.strictObject({ request: request.optional(), path, url: z.string() });

const area = z.strictObject({
  bounds: z.tuple([z.number(), z.number(), z.number(), z.number()]),
  set: z.record(place, z.string()),
  radius: z.number().positive().optional(),
  unit: z.number().positive().optional(),
});

const crawl = z.strictObject({
  start: z.array(webAddress).optional(),
  match: names.refine(({ length }) => length > 0, 'needs a glob'),
  include: names.optional(),
  exclude: names.optional(),
  hosts: names.optional(),
  depth: z.int().min(0).optional(),
  maxPages: z.int().positive().optional(),
  sitemaps: z.array(webAddress).optional(),
  robotsSitemaps: z.boolean().optional(),
});

const download = z.strictObject({ fields: names, files: z.string().min(1).default('files') });

/** The settings that one run of a recipe may replace. */
export const settingsSchema = z.object({
  since: z.coerce.string().optional(),
  newOnly: z.boolean().optional(),
  perInput: z.boolean().optional(),
  download: download.optional(),
  encoding: z.string().optional(),
});

/** What a child's recipe knows of the pages that it serves: a list's name and page, or how a record is known to fit. */
const childOf = z.strictObject({
  list: z.string().optional(),
  page: z.string().optional(),
  fields: z.array(z.coerce.string()).optional(),
  echo: z.strictObject({ field: z.string(), is: z.string() }).optional(),
  plain: z.boolean().optional(),
  readsPage: z.boolean().optional(),
  links: z.array(linkRule).optional(),
  menu: z.array(webAddress).optional(),
  selection: z.coerce.string().optional(),
  prints: z.record(z.string(), z.record(z.string(), z.coerce.string())).optional(),
});

/** What renders have shown to need none: lists up to some length, and the ways in which a page with no rows answers. */
const proved = z.strictObject({ upTo: z.int().min(0).optional(), blank: z.array(z.coerce.string()).optional() });

const changes = z.strictObject({ key: names.optional(), ignore: names.optional(), alert: names.optional() });

const columnTypes: z.ZodType<Schema> = z.lazy(() =>
  z.record(z.string(), z.union([z.enum(COLUMN_TYPES), columnTypes], `must be one of ${COLUMN_TYPES.join(', ')}`)),
);

/** The settings that every kind of recipe has. */
const common = {
  version: z.preprocess(Number, z.literal(FORMAT_VERSION)),
  page: webAddress,
  needsHeaders: z.array(headerName.toLowerCase()).optional(),
  needsSignIn: z.boolean().optional(),
  charset: z.string().optional(),
  shape: z.strictObject(shapeSchema.shape).optional(),
  ...settingsSchema.shape,
  accept: z
    .preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(z.enum(ACCEPTABLE)))
    .optional(),
  expect: expect.optional(),
  changes: changes.optional(),
  schema: columnTypes.optional(),
  fingerprint: z.strictObject({ query: z.coerce.string(), fields: z.record(z.string(), z.coerce.string()) }).optional(),
};

const listSchema = z
  .strictObject({
    ...common,
    link: z.string().optional(),
    child: childOf.optional(),
    one: z.boolean().optional(),
    ordered: z.union([z.string(), z.boolean()]).optional(),
    each: z.record(z.string(), z.array(typed).min(1)).optional(),
    area: area.optional(),

    also: z.array(part).optional(),
    source,
    browser: z.boolean().optional(),
    inputs: z.record(z.string(), z.array(binding)).optional(),
    declineConsent: z.boolean().optional(),
    steps: z.array(stepSchema).optional(),
    request: request.optional(),
    fresh: fresh.optional(),
    credentials: credentials.optional(),
    records,
    language: z.string().optional(),
    key: z.string().optional(),
    total: reference.optional(),
    totalOnPage: z.boolean().optional(),
    hasLaterPages: z.boolean().optional(),
    totalRequest: request.optional(),
    paging: paging.optional(),
    parts: z
      .strictObject({
        of: z.enum(PART_KINDS).optional(),
        name: z.string().optional(),
        queries: z
          .array(z.strictObject({ label: z.coerce.string(), set: z.record(place, z.custom<Json>()) }))
          .min(1)
          .optional(),
      })
      .refine(({ of, queries }) => (of === undefined) !== (queries === undefined), 'needs either "of" or "queries"')
      .optional(),

    settled: z.partialRecord(z.enum(ACCEPTABLE), z.int().min(0)).optional(),
    split: z.array(z.union([byValues, byRange], 'needs "at" and "values", or "min", "max" and "of"')).optional(),
    first: z
      .strictObject({
        request,
        records: records.optional(),
        from: z.record(place, reference).optional(),
        next: reference.optional(),
      })
      .optional(),
  })
  .refine((recipe) => recipe.source !== 'api' || recipe.request, {
    path: ['source'],
    message: 'is api, which needs a request',
  })
  .refine((recipe) => recipe.browser || !(recipe.paging?.press || recipe.paging?.scroll), {
    path: ['paging'],
    message: 'presses or scrolls, which needs "browser: true"',
  });

const template = listSchema.safeExtend({ child: childOf.required({ fields: true }) });

/** A table of the rows that a list has on each record's own page. */
export interface Child {
  table: string;
  /** What the list is known by, if not by the table's name. */
  what?: string;
  shape?: z.infer<typeof shapeSchema>;
  changes?: z.infer<typeof changes>;
  expect?: Expectations;
  schema?: Schema;
  /** How a row leads to its own page, for the children of this table. */
  link?: string;
  recipes?: z.infer<typeof listSchema>[];
  proved?: z.infer<typeof proved>;
  children?: Child[];
}

const child: z.ZodType<Child> = z.lazy(() =>
  z.strictObject({
    table: z.string(),
    what: z.coerce.string().optional(),
    shape: z.strictObject(shapeSchema.shape).optional(),
    changes: changes.optional(),
    expect: expect.optional(),
    schema: columnTypes.optional(),
    link: z.string().optional(),
    recipes: z.array(listSchema).optional(),
    proved: proved.optional(),
    children: z.array(child).optional(),
  }),
);

const details = z.strictObject({
  url: z.string(),
  reuse: z.boolean().optional(),
  records: z
    .strictObject(selectionSchema.shape)
    .refine(hasOneSelector, 'takes only one of xpath, css and table')
    .optional(),
  templates: z.array(template).optional(),
  recipes: z.array(listSchema).optional(),
  proved: proved.optional(),
});

export const recipeSchema = listSchema.safeExtend({ details: details.optional(), children: z.array(child).optional() });

export const crawlRecipeSchema = z.strictObject({
  ...common,
  children: z.array(child).optional(),
  crawl,
  records: z
    .strictObject({ ...selectionSchema.shape, ...shaping })
    .refine(hasOneSelector, 'takes only one of xpath, css and table')
    .optional(),
  templates: z.array(template).optional(),
  plainPages: z.record(z.string(), z.int()).optional(),
});

/** How to get a list again: where its records are, how it pages, and how to get credentials. It holds no secret. */
export type Recipe = z.infer<typeof recipeSchema>;
export type Parts = NonNullable<Recipe['parts']>;
export type Paging = z.infer<typeof paging>;
export type Counter = z.infer<typeof counter>;
export type Copy = z.infer<typeof copy>;
export type ClockRule = z.infer<typeof clock>;
export type Fresh = ClockRule | z.infer<typeof nonce>;
export type CredentialPlan = z.infer<typeof credentials>;
export type CredentialSource = NonNullable<CredentialPlan['from']>[number];
export type Split = z.infer<typeof byValues> | z.infer<typeof byRange>;
/** How to crawl a site again, and what was learned of its pages. */
export type CrawlRecipe = z.infer<typeof crawlRecipeSchema>;
export type AnyRecipe = Recipe | CrawlRecipe;
export type CrawlSettings = z.infer<typeof crawl>;
/** A child's recipe for the record of one kind of page, which it reads with no browser. */
export type Template = z.infer<typeof template>;
export type AddedPart = z.infer<typeof part>;
export type LinkRule = z.infer<typeof linkRule>;
export type Binding = z.infer<typeof binding>;
export type Expectations = z.infer<typeof expect>;
export type Area = z.infer<typeof area>;
export type Download = z.infer<typeof download>;
export type JobSettings = z.infer<typeof settingsSchema>;
