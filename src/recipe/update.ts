import { isDeepStrictEqual } from 'node:util';
import { type Document, isCollection, isScalar, parseDocument } from 'yaml';
import { isObject } from '../model/json.ts';
import { withLearnedApart } from './learned.ts';
import type { AnyRecipe } from './schema.ts';
import { formatRecipe, formatSettings, parseRecipe } from './yaml.ts';

/** Replaces a setting, and keeps its comments. */
function replace(document: Document, path: string[], replacement: unknown): void {
  const node = document.getIn(path, true);
  const notes =
    isCollection(node) || isScalar(node) ? { comment: node.comment, commentBefore: node.commentBefore } : {};
  if (isScalar(node) && isScalar(replacement)) node.value = replacement.value;
  else if (replacement !== undefined) document.setIn(path, Object.assign(replacement as object, notes));
  else if (node) document.deleteIn(path);
}

/** A recipe's text with only those settings changed that differ in `recipe`, so that comments and layout stay. */
export function updatedRecipe(text: string, recipe: AnyRecipe): string {
  const document = parseDocument(text.replace(/^```.*$/gm, ''));
  // A file keeps its layout, with what was learned apart or in place.
  const laidOut = (one: AnyRecipe): object => (document.has('learned') ? withLearnedApart(one) : one);
  const wanted = parseDocument(formatSettings(laidOut(recipe)));
  const edit = (old: unknown, now: unknown, path: string[]): void => {
    if (isDeepStrictEqual(old, now)) return;
    const node = document.getIn(path, true);
    const replacement = wanted.getIn(path, true);
    if (isObject(old) && isObject(now) && isCollection(node) && replacement)
      for (const key of new Set([...Object.keys(now), ...Object.keys(old)])) edit(old[key], now[key], [...path, key]);
    else replace(document, path, replacement);
  };
  edit(laidOut(parseRecipe(text)), laidOut(parseRecipe(formatRecipe(recipe))), []);
  return document.toString({ lineWidth: 0 });
}
