import { unescape as percentDecode } from 'node:querystring';
import { wordsOf } from '../model/names.ts';
import { holdsSecret } from '../model/words/secret-names.ts';
import type { AnyRecipe, CrawlRecipe, Recipe } from '../recipe/schema.ts';
import type { JobIdentity } from '../state/store.ts';
import { askedOf } from './children/child-options.ts';

function sorted(_: string, value: unknown): unknown {
  const isRecord = typeof value === 'object' && value !== null && !Array.isArray(value);
  return isRecord ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

// Part of state format 1: a job's name is a hash of text that these two have edited, so neither may ever change.
const BLANKED_NAME =
  /authori[sz]ation|\bauth\b|token|secret|passw|csrf|xsrf|\bjwt\b|bearer|credential|signature|nonce|sess(?:ion)? ?(?:id|key)?$|\b(?:sid|sig|sign|pwd)\b|(?:api|app|access|client|subscription|private) ?key/;
const KEPT_NAME = /cursor|next|after|continu|scroll|page ?token|skip ?token|marker|bookmark|since|before|older/;

/** What makes two runs the same job. A key in an address, and a password that a step types, may change. */
export function identityOf(...parts: unknown[]): JobIdentity {
  const filters: string[] = [];
  const blankKeys = (text: string): string =>
    text.replace(/([?&;])([^=&;?\s]+)=([^&?\s]+)/g, (pair, mark: string, name: string, value: string) => {
      if (!BLANKED_NAME.test(wordsOf(name)) || KEPT_NAME.test(wordsOf(name))) return pair;
      if (!value.startsWith('${') && !holdsSecret(name, percentDecode(value))) filters.push(pair);
      return `${mark}${name}=***`;
    });
  const text = JSON.stringify(parts, (name, value) => {
    const isPassword = typeof value === 'object' && /passw|pwd/i.test(value?.fill ?? '');
    return isPassword ? value.fill : typeof value === 'string' ? blankKeys(value) : sorted(name, value);
  });
  return { text, filters: filters.join('') };
}

/** How a recipe is judged, and how it gets its pages in crawling, do not change which records it is for. */
export function recipeIdentity(recipe: AnyRecipe, inputs: unknown): JobIdentity {
  const {
    expect,
    changes,
    schema,
    fingerprint,
    templates,
    plainPages,
    accept,
    settled,
    ordered,
    language,
    shape,
    since,
    newOnly,
    perInput,
    download,
    encoding,
    charset,
    link,
    children,
    ...query
  } = recipe as AnyRecipe & Partial<CrawlRecipe & Recipe>;
  // State format 1 names a job with its shape among the settings of its records.
  const { columns, ...others } = shape ?? {};
  const records = shape ? { ...query.records, ...others } : query.records;
  const own = 'details' in recipe ? recipe.details : undefined;
  const details = own?.records ? [own.url, own.records] : own?.url;
  return identityOf({ ...query, records, columns, details, children: askedOf(children) }, inputs);
}
