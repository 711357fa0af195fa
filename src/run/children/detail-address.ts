// How a list's record leads to its own page.

import { linksIn } from '../../extract/controls/links.ts';
import { linkFor, linkPattern } from '../../extract/controls/record-links.ts';
import { anchorsIn, PageLinks } from '../../extract/controls/row-links.ts';
import { isHeading, within } from '../../extract/formats/dom.ts';
import { UsageError } from '../../model/errors.ts';
import { groupBy } from '../../model/groups.ts';
import { asText, entriesOf, flatEntries, type JsonObject, objectFrom } from '../../model/json.ts';
import type { Row } from '../../model/row.ts';
import { canonicalUrl, formOf, namesFile } from '../../model/urls.ts';
import { tokenIn } from '../../model/words/secret-names.ts';
import type { ListView } from '../../network-sniffer/ranking/list-view.ts';
import { withEnvironment, withoutGivenSecrets } from '../../recipe/values.ts';
import type { Table } from '../table.ts';

/** The share of the items whose links a pattern must give. */
const LEAST_LINKED = 0.6;
const LINK_NAME = /^(?:url|link|href|permalink|(?:html|web|detail|canonical|absolute)_?url)$/i;

/** A field that is named as the record's link; or else the one that leads most records to a page that no other has. */
function linkFieldOf(
  records: JsonObject[],
  base: string,
  isWanted: (link: string, name: string) => boolean,
): string | undefined {
  const links = records.flatMap((record) =>
    flatEntries(record).flatMap(([name, value]) => {
      const link = typeof value === 'string' && value !== '' && canonicalUrl(value, base);
      return link && (LINK_NAME.test(name) || /^https?:/.test(value)) && isWanted(link, name) ? { name, link } : [];
    }),
  );
  const fields = [...groupBy(links, ({ name }) => name)].map(([name, all]) => ({
    name,
    share: new Set(all.map(({ link }) => link)).size / all.length,
    count: all.length,
  }));
  const own = fields.filter(({ share }) => share >= LEAST_LINKED).sort((a, b) => b.count * b.share - a.count * a.share);
  return (fields.find(({ name }) => LINK_NAME.test(name)) ?? own[0])?.name;
}

/** From the links that the page showed for the first records. In a list of data, other addresses may be those of its API. */
export function detailPatternOf(rows: Row[], seen: ListView[], base: string, isMarkup: boolean): string | undefined {
  const records = rows.slice(0, 300).map(({ whole }) => whole);
  const items = seen.flatMap((shown) => shown.items);
  // A card also links to its seller or category; the link in its heading is its own.
  const headings = items.flatMap((item) =>
    within(item.dom, item)
      .filter(isHeading)
      .map((node) => node.closest(({ nodeName }) => nodeName === 'a') ?? node),
  );
  const doms = [...new Set(items.map(({ dom }) => dom))];
  const actions = new Set(
    doms.flatMap((dom) => new PageLinks(anchorsIn(dom)).repeated().flatMap(({ url, own }) => (url === own ? [] : url))),
  );
  const reads = (link: string): boolean => !actions.has(link) && !tokenIn(link)?.guardsAction && !namesFile(link);
  const links = [...new Set([...headings, ...items].flatMap((node) => linksIn(node.dom, [node])))].filter(reads);
  const best = linkPattern(records, links, base);
  if (best && best.found.size >= Math.min(records.length, items.length) * LEAST_LINKED) return best.pattern;
  // Other fields' links count only where the page has shown what they are, as it has not for a row's "Trash" on a later page.
  const shown = new Set(links.map((link) => formOf(link)));
  const isWanted = (link: string, name: string): boolean =>
    reads(link) && (LINK_NAME.test(name) || (isMarkup && shown.has(formOf(link))));
  const name = linkFieldOf(records, base, isWanted);
  return name && `{${name}}`;
}

/** Gives a table's rows the addresses of their own pages, for its child tables. */
export class Addresses {
  readonly #table: Table;
  readonly #seen: () => ListView[];
  #pattern: string | undefined;

  constructor(table: Table, seen: () => ListView[]) {
    this.#table = table;
    this.#seen = seen;
  }

  add(rows: Row[]): Row[] {
    const { recipe, context } = this.#table;
    const { page = '', one, link } = recipe.ofList ?? {};
    const ready = withEnvironment({ page, url: link }, context.environment, context.secrets);
    if (rows.length > 0 && !one) this.#pattern ??= ready.url ?? this.#learn(rows, ready.page);
    return rows.map((row) => {
      const { record, whole, base } = row;
      // In a sweep over pages about one thing, each row has its page already.
      const address = this.#pattern
        ? linkFor(this.#pattern, base || ready.page, record, whole)
        : asText(record._url ?? ready.page);
      const shown = address === undefined ? null : context.secrets.inRecord(address);
      return { ...row, address, record: objectFrom([...entriesOf(record), ['_url', shown]]) };
    });
  }

  #learn(rows: Row[], base: string): string {
    const { recipe, context, name, children } = this.#table;
    const pattern = detailPatternOf(rows, this.#seen(), base, recipe.ofList?.source === 'dom');
    const child = children[0]?.child?.table as string;
    const hasOwnRows = rows.some(({ record }) => Array.isArray(record[child]));
    const advice = name === undefined ? "say how, as in --details '/item/{id}'" : `say how with "link" in the recipe`;
    if (!pattern)
      throw new UsageError(
        `No link leads from ${name === undefined ? 'a record' : `a row of "${name}"`} to its own page; ${advice}${hasOwnRows ? `, or take the records' own with --explode ${child}` : ''}.`,
      );
    recipe.amend({ link: withoutGivenSecrets({ page: pattern }, context.secrets).page });
    return pattern;
  }
}
