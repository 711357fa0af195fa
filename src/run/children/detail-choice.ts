// What `--detail-rows` and `--detail-field` choose on each record's own page.

import type { FieldSpec } from '../../extract/selectors/fields.ts';
import { markupLanguageOf, partsOfExpression } from '../../extract/selectors/fields.ts';
import type { Selection } from '../../extract/spec.ts';
import { selectorOf } from '../../extract/spec.ts';
import { rowsOf } from '../../network-sniffer/ranking/list-name.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { checkSelection } from '../../recipe/yaml.ts';
import type { ScrapeOptions } from '../options/options.ts';

type Details = NonNullable<Recipe['details']>;

/** One option has both languages of markup, so a field need not be in that of its rows. */
function inItsLanguage(field: FieldSpec, { css, xpath }: Selection): FieldSpec {
  if (typeof field !== 'string') return field;
  const [head] = partsOfExpression(field);
  if (/^:root\b/.test(head)) return `xpath:/ |> css:${field}`;
  if (/^(?:xpath|css|jsonpath|regex|replace|split|keep|attr|value|link):(?!:)|^\.$/.test(head)) return field;
  const language = markupLanguageOf(head);
  const isOther =
    language === 'xpath' ? css !== undefined : xpath !== undefined && /^[\w-]*[.#][a-z]|::(?:attr|text)/i.test(head);
  return isOther ? `${language}:${field}` : field;
}

/** A recipe's `details` as some options ask for them; undefined if they ask for none. */
export function askedDetails({ details, detailFields, detailRows }: ScrapeOptions): Details | undefined {
  const url = typeof details === 'string' ? details : '';
  if (detailFields === undefined && detailRows === undefined) return details ? { url } : undefined;
  const rows = checkSelection({ ...(detailRows !== undefined && rowsOf(`${detailRows}`)), fields: detailFields });
  const fields = Object.entries(rows.fields ?? {}).map(([name, field]) => [name, inItsLanguage(field, rows)]);
  return { url, records: JSON.parse(JSON.stringify({ ...rows, fields: rows.fields && Object.fromEntries(fields) })) };
}

/** How a recipe's detail pages are read. */
export function detailSelectionOf({ details, records: { kind } }: Recipe): Selection | undefined {
  return details?.records
    ? { ...details.records, ...(kind && !selectorOf(details.records) && { kind }), orBlank: true }
    : kind && { kind };
}
