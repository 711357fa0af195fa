import { signOfLaterPages } from '../../extract/audit/last-page.ts';
import { looksFull, signOfRest } from '../../extract/audit/list-end.ts';
import { runsScripts } from '../../extract/controls/links.ts';
import { isOfLaterSection } from '../../extract/controls/near.ts';
import type { Pager } from '../../extract/controls/pager.ts';
import { findPagers, opensMidway } from '../../extract/controls/pager.ts';
import type { Dom } from '../../extract/formats/dom.ts';
import { type DomNode, isSnapshot, readText } from '../../extract/formats/dom.ts';
import { signOfCutArticle } from '../../extract/items/cut-article.ts';
import { subjectOf } from '../../extract/items/subject.ts';
import { statedTotal } from '../../extract/lists/stated-total.ts';
import { textOfPage } from '../../extract/page-text.ts';
import { RecordReader } from '../../extract/records.ts';
import type { Selection } from '../../extract/spec.ts';
import { selectorOf } from '../../extract/spec.ts';
import type { Context } from '../../harvest/context.ts';
import { faultOfRedirect, keepsLastPart } from '../../harvest/items/redirects.ts';
import type { ItemReaderOptions } from '../../learn/item/item-reader.ts';
import { ItemReader } from '../../learn/item/item-reader.ts';
import type { TemplateStore } from '../../learn/item/template-store.ts';
import { Templates } from '../../learn/item/templates.ts';
import type { DowserError } from '../../model/errors.ts';
import { evidence } from '../../model/evidence.ts';
import type { JsonObject } from '../../model/json.ts';
import { asText, flatEntries } from '../../model/json.ts';
import { comparable } from '../../model/names.ts';
import type { Result, Task } from '../../state/ledger.ts';
import { HostHealth } from '../tasks/host-health.ts';
import type { TaskSource } from '../tasks/task-source.ts';
import { resultWithout } from '../tasks/task-source.ts';
import { layoutOf } from './other-layouts.ts';

/** A record's own page. */
export interface Detail extends Task {
  /** What its row is called, by which a page that it redirects to is known to be its own. */
  names: string[];
}

function mentions(detail: JsonObject, names: string[]): boolean {
  const texts = flatEntries(detail).flatMap(([name, value]) => (name === 'text' ? [] : comparable(asText(value))));
  return names.some((name) => texts.some((text) => text.includes(name)));
}

function headingOf(dom: Dom | undefined): string | null {
  const heading = dom && subjectOf(textOfPage(dom)).heading;
  return heading ? readText(dom, heading) : null;
}

/** What a list's own audit sees of further rows. */
function signOfMore(recordUrl: string, dom: Dom, items: DomNode[]): string | undefined {
  const text = textOfPage(Object.assign(dom, { recordUrl }));
  const total = statedTotal(text, items) ?? 0;
  if (total > items.length) return `the page counts ${total} rows, and shows ${items.length}`;
  if (opensMidway(text, items)) return 'the page shows a later page of its rows';
  const isLive = ({ sure, control }: Pager): boolean =>
    sure && !control.disabled && !isOfLaterSection(text, items, control);
  const pager = findPagers(text, items).find(isLive);
  return pager
    ? `the page has a "${pager.name}" pager`
    : (signOfLaterPages(text, items, 1) ?? signOfRest({ text, items }))?.reason;
}

/** Reads the pages that a list's records lead to. */
export class DetailSource implements TaskSource<Detail> {
  readonly #reader: ItemReader;
  readonly #health: HostHealth;
  readonly #hasRows: boolean;
  readonly #comparesLayouts: boolean;
  readonly #rows: RecordReader | undefined;

  constructor(context: Context, store: TemplateStore, options: ItemReaderOptions & { selection?: Selection }) {
    this.#reader = new ItemReader(context, new Templates(context, store, options.selection), options);
    this.#health = new HostHealth(context);
    const { css, xpath, table, namespaces } = options.selection ?? {};
    this.#hasRows = selectorOf(options.selection ?? {}) !== undefined;
    this.#rows =
      (css ?? xpath ?? table) === undefined ? undefined : new RecordReader({ css, xpath, table, namespaces });
    this.#comparesLayouts = table === undefined;
  }

  async read({ url, names, tries }: Detail): Promise<Result> {
    const {
      rows,
      healing,
      landing,
      misfits,
      dom,
      source,
      more: hint,
    } = await this.#health.watch(url, tries === 0, () => this.#reader.read(url));
    // The fields that the user chose need not name the thing, but the page's heading does.
    if (landing && !keepsLastPart(landing.url, url) && !mentions({ ...rows[0]?.record, h1: headingOf(dom) }, names))
      throw faultOfRedirect(url, landing);
    const ending = evidence('taken', '');
    const items = dom && this.#rows?.rowsIn(dom);
    const layout = items && this.#comparesLayouts ? layoutOf(dom, items) : undefined;
    const more = items?.length ? signOfMore(url, dom as Dom, items) : (hint ?? undefined);
    // An answer that hints at nothing may still be a full page.
    const mayGrow =
      source === 'api' ? hint === undefined || looksFull(rows.length) : dom && !isSnapshot(dom) && runsScripts(dom);
    const isScripted = this.#hasRows && mayGrow;
    return {
      rows: this.#hasRows ? rows : rows.slice(0, 1),
      ending,
      healing,
      layout,
      more,
      lack: dom && !this.#hasRows ? signOfCutArticle(dom, rows[0]?.record)?.reason : undefined,
      isScripted: isScripted || undefined,
      ...(misfits.length > 0 && { misfits }),
    };
  }

  async excuse(_: Detail, fault: DowserError): Promise<Result | undefined> {
    return fault.kind === 'gone' ? resultWithout(evidence('gone', fault.message)) : undefined;
  }

  mayRetry(fault: DowserError): boolean {
    return this.#health.mayRetry(fault);
  }

  close(): Promise<void> {
    return this.#reader.pool.close();
  }
}
