import type { Dom } from '../../extract/formats/dom.ts';
import { readText } from '../../extract/formats/dom.ts';
import { subjectOf } from '../../extract/items/subject.ts';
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

/** Reads the pages that a list's records lead to. */
export class DetailSource implements TaskSource<Detail> {
  readonly #reader: ItemReader;
  readonly #health: HostHealth;
  readonly #hasRows: boolean;
  readonly #rows: RecordReader | undefined;

  constructor(context: Context, store: TemplateStore, options: ItemReaderOptions & { selection?: Selection }) {
    this.#reader = new ItemReader(context, new Templates(context, store, options.selection), options);
    this.#health = new HostHealth(context);
    const { css, xpath, namespaces } = options.selection ?? {};
    this.#hasRows = selectorOf(options.selection ?? {}) !== undefined;
    this.#rows = (css ?? xpath) ? new RecordReader({ css, xpath, namespaces }) : undefined;
  }

  async read({ url, names, tries }: Detail): Promise<Result> {
    const { rows, healing, landing, misfits, dom } = await this.#health.watch(url, tries === 0, () =>
      this.#reader.read(url),
    );
    // The fields that the user chose need not name the thing, but the page's heading does.
    if (landing && !keepsLastPart(landing.url, url) && !mentions({ ...rows[0]?.record, h1: headingOf(dom) }, names))
      throw faultOfRedirect(url, landing);
    const ending = evidence('taken', '');
    const layout = dom && this.#rows && layoutOf(dom, this.#rows.readDom(dom).items ?? []);
    return {
      rows: this.#hasRows ? rows : rows.slice(0, 1),
      ending,
      healing,
      layout,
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
