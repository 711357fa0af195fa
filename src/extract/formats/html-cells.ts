// A table's API may send its cells as HTML, ready to be put on the page.

import { entriesOf, type Json, type JsonObject, objectFrom } from '../../model/json.ts';
import { ROW_ACTION } from '../../model/words/vocabulary.ts';
import { cellLink, cellText, looksLikeButton } from '../selectors/shown-values.ts';
import { type DomNode, isShownText, parseHtml, within } from './dom.ts';

export const holdsMarkup = (value: Json | undefined): value is string =>
  typeof value === 'string' && /<([a-z][a-z\d]*)\b[^<>]*>.*<\/\1>|<(?:br|img|input)\b[^<>]*>/is.test(value);

export const boxOf = (html: string, base: string): DomNode =>
  parseHtml(`<div>${html}</div>`, base, true).root.children[0] as DomNode;

/** A cell that has only buttons, such as "Edit" and "Delete". */
function isOfActions(cell: DomNode): boolean {
  const texts = within(cell.dom, cell).filter(isShownText);
  return (
    texts.every((node) => node.closest(looksLikeButton)) &&
    texts.some(({ nodeValue }) => ROW_ACTION.test(`${nodeValue}`.trim().toLowerCase()))
  );
}

/** A record with the text of these cells, each followed by its link if it has one. */
export function withCellsAsText(record: JsonObject, cells: string[], base: string): JsonObject {
  return objectFrom(
    entriesOf(record).flatMap(([name, value]): [string, Json][] => {
      if (!cells.includes(name) || typeof value !== 'string' || !/[<&]/.test(value)) return [[name, value]];
      const { root } = parseHtml(value, base, true);
      const [text, link] = isOfActions(root) ? [''] : [cellText(root), cellLink(root)];
      return link && !(`${name} url` in record)
        ? [
            [name, text],
            [`${name} url`, link],
          ]
        : [[name, text]];
    }),
  );
}
