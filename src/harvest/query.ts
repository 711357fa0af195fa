// What a recipe asks its site for, in words and as a print.

import { hash } from 'node:crypto';
import { asText } from '../model/json.ts';
import { wordsOf } from '../model/names.ts';
import { getRequest } from '../model/observation.ts';
import { isWithin, keysOf, labelOf, leavesOf } from '../model/request-tree.ts';
import { SIZE_NAME } from '../model/words/position-names.ts';
import { NOT_A_FILTER } from '../model/words/request-names.ts';
import { holdsSecret, isSecretName } from '../model/words/secret-names.ts';
import { managedPlaces } from '../network-sniffer/paging/filters.ts';
import type { Recipe } from '../recipe/schema.ts';
import { requestOf } from '../recipe/values.ts';

export function describePaging({ paging, parts }: Recipe): string {
  const rules = (paging?.set ?? []).map((rule) => {
    if ('from' in rule) return `${rule.at} is copied from ${rule.from}`;
    return rule.step === 'records'
      ? `${rule.at} advances by the records received`
      : `${rule.at} counts up by ${rule.step}`;
  });
  const ways = [
    ...rules,
    paging?.next && `the next address is at ${paging.next}`,
    paging?.link !== undefined && `the "${paging.link}" ${paging.submit ? 'form is sent' : 'link is followed'}`,
    paging?.press && `the browser presses "${paging.press}"`,
    paging?.ids && `${paging.ids.at} takes the ids in batches`,
    paging?.scroll && 'the browser scrolls',
  ].filter(Boolean);
  const each = parts && `for each of its ${parts.queries ? 'sections' : parts.of === 'filters' ? 'parts' : parts.of}`;
  const size = paging?.size && `${paging.size} records a page`;
  return [...(ways.length > 0 ? [...ways, size] : ['one page']), each].filter(Boolean).join(', ');
}

const LONGEST_FILTER = 120;

export function scopeOf(recipe: Recipe, except: string[] = []): Record<string, string> {
  const { paging } = recipe;
  const ofParts = recipe.parts?.queries?.flatMap(({ set }) => Object.keys(set)) ?? [];
  const others = [...managedPlaces(recipe), ...except, ...ofParts, 'path'];
  const request =
    recipe.source === 'api' ? requestOf(recipe) : getRequest(recipe.browser ? recipe.page : requestOf(recipe).url);
  const filters = leavesOf(request).filter(({ at, value }) => {
    const name = wordsOf(labelOf(at));
    const text = asText(value ?? '');
    const isPlumbing =
      NOT_A_FILTER.test(name) ||
      (isSecretName(name) && holdsSecret(name, text)) ||
      (SIZE_NAME.test(name) && text === `${paging?.size}`) ||
      /^body\.columns/.test(at);
    return (
      text !== '' &&
      text.length <= LONGEST_FILTER &&
      !text.includes('{') &&
      !isPlumbing &&
      !others.some((place) => isWithin(at, place))
    );
  });
  return Object.fromEntries(filters.map(({ at, value }) => [keysOf(at).slice(1).join('.') || at, asText(value)]));
}

/** Changes when the user edits a recipe's filters, after which its fingerprint is that of another list. */
export function queryPrintOf(recipe: Recipe): string {
  return hash('sha1', JSON.stringify(Object.entries(scopeOf(recipe)).sort()), 'base64url').slice(0, 8);
}
