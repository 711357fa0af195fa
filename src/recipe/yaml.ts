import {
  Document,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  type Pair,
  parseDocument,
  type Scalar,
  visit,
} from 'yaml';
import type { z } from 'zod';
import { UsageError } from '../model/errors.ts';
import type { Step } from '../model/step.ts';
import { withLearnedApart, withLearnedJoined } from './learned.ts';
import { migrated } from './migrate.ts';
import type { JobSettings } from './schema.ts';
import {
  type AnyRecipe,
  crawlRecipeSchema,
  FORMAT_VERSION,
  hasOneSelector,
  recipeSchema,
  selectionSchema,
  settingsSchema,
  shapeSchema,
  stepSchema,
} from './schema.ts';
import { COMMENTS, FOUND, OWN, type Setting } from './setting-help.ts';

const SECTIONS: [heading: string, settings: object][] = [
  ['How the records are read and checked. Dowser found this, and you may edit it.', FOUND],
  ['What Dowser has learned for itself. A review can stop here.', OWN],
];

/** Leaves out what the reader fills in by default. */
function withoutDefaults(key: unknown, value: unknown): unknown {
  const isEmpty = typeof value === 'object' && value !== null && Object.keys(value).length === 0;
  return (isEmpty && (key === 'headers' || key === 'optional')) || (key === 'method' && value === 'GET')
    ? undefined
    : value;
}

export const formatRecipe = (recipe: AnyRecipe): string => formatSettings(withLearnedApart(recipe));

export function formatSettings(recipe: object): string {
  const keys = Object.keys(COMMENTS) as Setting[];
  const document = new Document(
    Object.fromEntries(keys.map((key) => [key, (recipe as Record<Setting, unknown>)[key]])),
    withoutDefaults,
    {
      aliasDuplicateObjects: false,
    },
  );
  document.commentBefore = ' A Dowser recipe. Run it with: dowser run THIS_FILE';
  const written = (isMap(document.contents) ? document.contents.items : []).map(({ key }) => key as Scalar<Setting>);
  for (const key of written) {
    const [heading] = SECTIONS.find(([, settings]) => written.find(({ value }) => value in settings) === key) ?? [];
    const comment = [heading && ` ---- ${heading}`, COMMENTS[key.value] && ` ${COMMENTS[key.value]}`].filter(Boolean);
    if (comment.length > 0) Object.assign(key, { commentBefore: comment.join('\n\n'), spaceBefore: true });
  }
  visit(document, (_, node, path) => {
    const isShortList = isSeq(node) && node.items.every(isScalar) && node.items.length <= 40;
    const isRule = isMap(node) && isSeq(path.at(-1)) && (node.has('at') || node.has('min'));
    const isPrints = isMap(node) && isPair(path.at(-3)) && `${(path.at(-3) as Pair).key}` === 'prints';
    const isRates = isMap(node) && `${(path.at(-1) as Pair).key}` === 'filled';
    const isKnown = isMap(node) && `${(path.at(-1) as Pair).key}` === 'known';
    if (isShortList || isRule || isPrints || isRates || isKnown) node.flow = true;
  });
  return document.toString({ lineWidth: 0 });
}

function faultOf(issue: z.core.$ZodIssue): { path: PropertyKey[]; text: string } {
  const name = issue.path.join('.');
  if (issue.code === 'unrecognized_keys') {
    const path = [...issue.path, issue.keys[0] as string];
    return { path, text: `"${path.join('.')}" is no setting of a recipe` };
  }
  const message = issue.code === 'invalid_key' ? (issue.issues[0]?.message ?? '') : issue.message;
  if (message.endsWith('received undefined')) return { path: issue.path, text: `"${name}" is missing` };
  return { path: issue.path, text: `"${name}" ${message.replace(/^(?:Invalid \w+|Too \w+): expected/, 'must be')}` };
}

/** Finds a setting in its file. */
type LineFinder = (path: PropertyKey[]) => number | undefined;

/** Checks a recipe that was parsed or built by hand. */
export function checkRecipe(data: unknown, name = 'The recipe', lineOf?: LineFinder): AnyRecipe {
  const version = typeof data === 'object' && data !== null && 'version' in data ? data.version : undefined;
  if (version === undefined) {
    throw new UsageError(
      `${name} is not a Dowser recipe, as it has no "version"; make one with dowser scrape URL --save-recipe FILE.`,
    );
  }
  if (typeof version === 'number' && version > FORMAT_VERSION) {
    throw new UsageError(
      `${name} has format version ${version}, and this Dowser reads version ${FORMAT_VERSION}; upgrade Dowser.`,
    );
  }
  return migrated(withLearnedJoined(data), (current) => bySchema(current, name, lineOf));
}

function bySchema(data: unknown, name: string, lineOf?: LineFinder): AnyRecipe {
  const result = ('crawl' in (data as object) ? crawlRecipeSchema : recipeSchema).safeParse(data);
  if (result.success) return result.data;
  // A misspelt key is also a missing one, and the spelling is the better news.
  const issue = result.error.issues.find(({ code }) => code === 'unrecognized_keys') ?? result.error.issues[0];
  const { path, text } = faultOf(issue as z.core.$ZodIssue);
  const line = lineOf?.(path);
  throw new UsageError(`${name}${line ? `, line ${line}` : ''}: ${text}; correct it as docs/recipes.md describes.`);
}

/** Reads a recipe from YAML. `name` is how messages call it. */
export function parseRecipe(text: string, name = 'The recipe'): AnyRecipe {
  const lineCounter = new LineCounter();
  const document = parseDocument(text.replace(/\r\n?/g, '\n').replace(/^```.*$/gm, ''), {
    lineCounter,
    prettyErrors: false,
  });
  const [error] = document.errors;
  if (error) {
    const { line } = lineCounter.linePos(error.pos[0]);
    const cause = /:\u00a0|^ *\u00a0/m.test(text) ? 'it has no-break spaces where plain ones belong' : error.message;
    throw new UsageError(`${name}, line ${line}: this is not valid YAML (${cause}); correct it.`);
  }
  const lineOf = (path: PropertyKey[]): number | undefined => {
    if (path.length === 0) return undefined;
    const node = document.getIn(path, true) ?? document.getIn(['learned', ...path], true);
    return isNode(node) && node.range ? lineCounter.linePos(node.range[0]).line : lineOf(path.slice(0, -1));
  };
  let data: unknown;
  try {
    data = document.toJS();
  } catch {
    throw new UsageError(
      `${name} has a YAML alias that leads nowhere or expands too far; quote any value that begins with *.`,
    );
  }
  return checkRecipe(data, name, lineOf);
}

export function checkSteps(steps: unknown[]): Step[] {
  return steps.map((step, index) => {
    const result = stepSchema.safeParse(step);
    if (result.success) return result.data;
    throw new UsageError(
      `Step ${index + 1} is not valid; it must be fill or select with a value, click, press, goto with a URL, or a wait of at most 600 s.`,
    );
  });
}

/** The part of some options that chooses records and fields. */
export function checkSelection(options: object): z.infer<typeof selectionSchema> {
  const result = selectionSchema.safeParse(options);
  if (!result.success)
    throw new UsageError(`The option ${faultOf(result.error.issues[0] as z.core.$ZodIssue).text}; correct it.`);
  if (hasOneSelector(result.data)) return result.data;
  throw new UsageError('Only one of --xpath, --css and --table can choose the records; use the others in a --field.');
}

/** The part of some options that shapes the final records; undefined if there is none. */
export function checkShape(options: object): z.infer<typeof shapeSchema> | undefined {
  const result = shapeSchema.safeParse(options);
  if (!result.success)
    throw new UsageError(`The option ${faultOf(result.error.issues[0] as z.core.$ZodIssue).text}; correct it.`);
  const { columns, types, keep, explode } = result.data;
  return (columns ?? types ?? keep ?? explode) === undefined ? undefined : JSON.parse(JSON.stringify(result.data));
}

export function checkSettings(settings: object): JobSettings {
  const result = settingsSchema.safeParse(settings);
  if (result.success) return JSON.parse(JSON.stringify(result.data));
  throw new UsageError(`The option ${faultOf(result.error.issues[0] as z.core.$ZodIssue).text}; correct it.`);
}
