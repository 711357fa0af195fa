// What the list of a child table is known by, on each of the pages that have one.

import { isPressable } from '../../extract/controls/controls.ts';
import type { DomNode } from '../../extract/formats/dom.ts';
import { readingsOf } from '../../extract/lists/find-lists.ts';
import { isAlsoIn, listNamed, mainListOf, mentions } from '../../extract/lists/named-lists.ts';
import type { PageText } from '../../extract/page-text.ts';
import { RecordReader } from '../../extract/records.ts';
import { markupLanguageOf } from '../../extract/selectors/fields.ts';
import type { Selection } from '../../extract/spec.ts';
import type { Exchange } from '../../model/observation.ts';
import { tryParsePath } from '../../model/path.ts';
import type { ListName } from './choice.ts';
import { Choice } from './choice.ts';
import type { Collection } from './collections.ts';
import { collectionsOf, isEmbedded } from './collections.ts';
import type { ListView } from './list-view.ts';

const TAG = '(?:a|article|aside|dd|div|d[lt]|form|li|main|ol|option|p|section|select|span|table|tbody|tr|ul)';
/** "$19.99" and "example.org" are texts. */
const SELECTOR = new RegExp(
  String.raw`^(?:(?:css|xpath|jsonpath|table):|[.#][a-z_]|\.?//|\(/|\[|\$[.[]|${TAG}[.#[:][\w@]|${TAG}(?: ?[ >] ?(?:${TAG}\b|[.#][a-z_]).*)?$)`,
);
const WRAPPER = /^(?:items?|data|results?|edges|nodes?|list|rows|records|content|entries|values?|hits|elements)$/i;

/** Rows as one option names them: by CSS, XPath, a JSONPath from `$`, or `table:` and a table. */
export function rowsOf(selector: string): Selection {
  const [, named, source = ''] = /^(?:(css|xpath|jsonpath|table):(?!:))?(.*)$/s.exec(selector.trim()) ?? [];
  const language = named ?? (source.startsWith('$') ? 'jsonpath' : markupLanguageOf(source));
  return { [language === 'jsonpath' ? 'path' : language]: source };
}

/** `what` is a selector, a heading, a key or a text in one row. An empty one stands for the page's main list. */
export function parseListName(what: string, mayBeText = false): ListName {
  if (SELECTOR.test(what)) return { rows: rowsOf(what) };
  return what === '' ? {} : { name: what, text: mayBeText ? what : undefined };
}

/** The key that some data has its list under; or, where that says nothing, the last word of its address. */
function keyOf(collection: Collection): string {
  const own = (texts: string[]): string | undefined => texts.findLast((one) => /^\D+$/.test(one) && !WRAPPER.test(one));
  const steps = (tryParsePath(collection.spec.path) ?? []).filter((step) => typeof step === 'string');
  const path = isEmbedded(collection) ? [] : new URL(collection.exchange.request.url).pathname.split('/');
  return own(steps) ?? own(path) ?? '';
}

/** The data that a name stands for, with or without records. */
export function dataNamed(traffic: Exchange[], { name, rows }: ListName): Collection[] {
  if (rows?.path !== undefined) return new Choice(undefined, rows).collectionsIn(traffic);
  if (name === undefined) return [];
  return traffic.flatMap(collectionsOf).filter((one) => !one.isSingle && mentions(keyOf(one), name));
}

/** The rows that a name stands for in a page's markup. */
export function rowsNamed(text: PageText, { name, text: wanted, rows, elsewhere }: ListName): ListView | undefined {
  if (rows) {
    const items = rows.path === undefined ? new RecordReader(rows).rowsIn(text.dom) : [];
    return items.length > 0 ? { text, items } : undefined;
  }
  if (name === undefined) return mainListOf(text);
  const named = listNamed(text, name, elsewhere);
  const [holder] = named || wanted === undefined ? [] : readingsOf(text, [wanted]);
  // The user's text may be the label of the list's tab, and every record has the same tabs.
  const isControl = (item: DomNode): boolean => text.piecesIn(item).every(({ node }) => node.closest(isPressable));
  return holder && isAlsoIn(holder, elsewhere) && holder.items.every(isControl) ? undefined : (named ?? holder);
}
