// A table's API may send its cells as HTML, ready to be put on the page.

import { entriesOf, type Json, type JsonObject, objectFrom } from '../../model/json.ts';
import { cellLink, cellText } from '../selectors/shown-values.ts';
import { parseHtml } from './dom.ts';

export const holdsMarkup = (value: Json | undefined): value is string =>
  typeof value === 'string' && /<([a-z][a-z\d]*)\b[^<>]*>.*<\/\1>|<(?:br|img|input)\b[^<>]*>/is.test(value);

/** A record with the text of these cells, each followed by its link if it has one. */
export function withCellsAsText(record: JsonObject, cells: string[], base: string): JsonObject {
  return objectFrom(
    entriesOf(record).flatMap(([name, value]): [string, Json][] => {
      if (!cells.includes(name) || typeof value !== 'string' || !/[<&]/.test(value)) return [[name, value]];
      const { root } = parseHtml(value, base, true);
      const [text, link] = [cellText(root), cellLink(root)];
      return link && !(`${name} url` in record)
        ? [
            [name, text],
            [`${name} url`, link],
          ]
        : [[name, text]];
    }),
  );
}
