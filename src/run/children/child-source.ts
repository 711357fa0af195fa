// Reads a child table's list on one page, by a recipe, and holds what came against what the page says.

import PQueue from 'p-queue';
import { runsScripts } from '../../extract/controls/links.ts';
import { linkToAll } from '../../extract/controls/list-links.ts';
import { opensMidway } from '../../extract/controls/pager.ts';
import { yearsOf } from '../../extract/controls/part-rows.ts';
import type { Dom } from '../../extract/formats/dom.ts';
import { Payload } from '../../extract/formats/payload.ts';
import { areNamed, countInHeading } from '../../extract/lists/named-lists.ts';
import { textOfPage } from '../../extract/page-text.ts';
import { refinedRows } from '../../extract/shape/refine.ts';
import { Client } from '../../harvest/client.ts';
import type { Context } from '../../harvest/context.ts';
import type { Auth } from '../../harvest/credentials.ts';
import { DECLARED_EMPTY } from '../../harvest/endings/common.ts';
import type { Plan } from '../../harvest/harvest.ts';
import { RecordPages } from '../../harvest/items/record-pages.ts';
import { keyOf, numberedPosition } from '../../harvest/position.ts';
import { PageFetcher } from '../../harvest/sources/fetcher.ts';
import { DowserError, isRefusal } from '../../model/errors.ts';
import type { Doubt } from '../../model/evidence.ts';
import { collect, doubt, evidence } from '../../model/evidence.ts';
import type { JsonObject } from '../../model/json.ts';
import { entriesOf, objectFrom } from '../../model/json.ts';
import { counted } from '../../model/log.ts';
import type { HttpResponse } from '../../model/observation.ts';
import type { Row } from '../../model/row.ts';
import { PART_FIELD } from '../../model/row.ts';
import { parseListName, rowsNamed } from '../../network-sniffer/ranking/list-name.ts';
import type { ListView } from '../../network-sniffer/ranking/list-view.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';
import type { Result, Task } from '../../state/ledger.ts';
import { readQuery } from '../sources/read-query.ts';
import { HostHealth } from '../tasks/host-health.ts';
import type { TaskSource } from '../tasks/task-source.ts';
import { resultWithout } from '../tasks/task-source.ts';

const MIDWAY = doubt('more', 'the page shows a later page of its list');
export const UNLEARNED = doubt('coverage', 'no recipe is known for its list');

/** A task's address is that of a record's own page, and its recipe is bound to that page. */
export class ChildSource implements TaskSource {
  /** One browser serves the reading that needs it, and all learning. */
  readonly browser = new PQueue({ concurrency: 1 });
  readonly pages: RecordPages;
  readonly context: Context;
  readonly #health: HostHealth;
  readonly #most: number;
  /** The credentials that last worked, by the origin that they are for. */
  readonly #auths = new Map<string, Auth>();

  /** A list is read no further once it has `most` rows. */
  constructor(context: Context, most = Infinity) {
    this.#most = most;
    this.pages = new RecordPages(context);
    // What the user's steps, the state and `--since` say is about the list that the run starts from.
    const own = { steps: [], stepCookies: [], session: {}, pages: undefined, earlyEnd: undefined, onOpen: undefined };
    this.context = { ...context, ...own, keepsBrowser: true, isOfChild: true };
    this.#health = new HostHealth(context);
  }

  async read({ url, recipe, tries }: Task): Promise<Result> {
    if (!recipe) return resultWithout(UNLEARNED);
    const { browser, totalOnPage, credentials } = recipe;
    const hasAuth = credentials?.perInput ? credentials.from : this.#auths.has(originOfCalls(recipe));
    const read = (): Promise<Result> => this.#health.watch(url, tries === 0, () => this.#read(url, recipe));
    return browser || totalOnPage || (credentials && !hasAuth) ? this.browser.add(read) : read();
  }

  async excuse(_: Task, fault: DowserError): Promise<Result | undefined> {
    return fault.kind === 'gone' ? resultWithout(evidence('gone', fault.message)) : undefined;
  }

  mayRetry(fault: DowserError): boolean {
    return this.#health.mayRetry(fault);
  }

  /** The rows of a plan, under the names that they are written with. */
  async readPlan(plan: Plan, page?: HttpResponse): Promise<Result> {
    const { recipe } = plan;
    let opening: ListView | undefined;
    const onOpening = (view: ListView): void => {
      opening = view;
    };
    const { rows, ending } = await collect(
      readQuery(plan, this.context, { onOpening }),
      (_, count) => count >= this.#most,
    );
    const refined = refinedRows(recipe.records, withoutOwnTab(rows, recipe), recipe.page).map((row) => ({
      ...row,
      base: row.base ?? recipe.page,
    }));
    if (rows.length >= this.#most) return { rows: refined, ending: evidence('limit', '') };
    // A page may embed only a sample of the rows that it shows or counts.
    const around =
      page && recipe.source === 'embedded' ? { text: textOfPage(Payload.of(page).dom), items: [] } : undefined;
    const view = plan.seen?.[0] ?? opening ?? around;
    const flaw = view && (ending.isEnd || blankOf({ rows, ending })) ? flawIn(view, recipe, rows.length) : undefined;
    if (flaw === 'other list')
      return { rows: [], ending: DECLARED_EMPTY, isScripted: runsScripts(view?.text.dom as Dom) };
    const isScripted = !recipe.browser && (!opening || runsScripts(opening.text.dom));
    const isMidway = opening && !recipe.browser && opensMidway(opening.text, opening.items, recipe.paging?.link);
    return { rows: refined, ending: flaw ?? (ending.isEnd && isMidway ? MIDWAY : ending), isScripted };
  }

  async #read(url: string, recipe: Recipe): Promise<Result> {
    const { credentials } = recipe;
    const origin = originOfCalls(recipe);
    const client = new Client(
      this.context,
      credentials,
      credentials && !credentials.perInput ? this.#auths.get(origin) : undefined,
    );
    const fetcher = new PageFetcher(client);
    const page = recipe.request || recipe.page !== url ? undefined : await this.pages.get(url);
    if (page) fetcher.inHand.set(keyOf(numberedPosition(recipe, 0)), page);
    if (page) client.auth?.cookies.keep(page);
    const result = await this.readPlan({ recipe, fetcher }, page);
    if (credentials && client.auth) this.#auths.set(origin, client.auth);
    const { fault } = result.ending;
    // A host that is down or has shut us out must be seen as such.
    if (fault instanceof DowserError && result.rows.length === 0 && (fault.wait !== undefined || isRefusal(fault)))
      throw fault;
    return result;
  }
}

/** A list's one tab is no part of it, and a count on that tab would make every row change with each new one. */
function withoutOwnTab(rows: Row[], { records, parts }: Recipe): Row[] {
  const tabs = new Set(rows.map(({ record }) => record[PART_FIELD]));
  if (!records.panels || parts || tabs.size > 1) return rows;
  const without = (record: JsonObject): JsonObject =>
    objectFrom(entriesOf(record).filter(([name]) => name !== PART_FIELD));
  return rows.map((row) => ({ ...row, record: without(row.record) }));
}

const originOfCalls = (recipe: Recipe): string => new URL(requestOf(recipe).url).origin;

/** How a page with no rows has answered, if that may be all that a page without the list does. */
export function blankOf({ rows, ending: { isEnd, kind, fault } }: Result): string | undefined {
  if (rows.length > 0 || kind === 'gone') return undefined;
  return isEnd || fault?.kind === 'no-list' ? 'nothing' : fault?.status === 404 ? '404' : undefined;
}

/** What a page shows against the rows that were read of its list. */
function flawIn(
  { text, items }: ListView,
  { child, source, parts }: Recipe,
  count: number,
): Doubt | 'other list' | undefined {
  const list = parseListName(child?.list ?? '');
  const { name } = list;
  const isOwn = name === undefined || child?.page !== undefined || areNamed(text, items, name);
  const isInDoubt = count === 0 || !isOwn || source === 'embedded';
  const shown = isInDoubt ? (rowsNamed(text, list)?.items.length ?? 0) : 0;
  if (!isOwn && source === 'dom')
    return shown > 0 ? doubt('coverage', `the rows that were read are not its "${name}"`) : 'other list';
  if (shown > count) return doubt('coverage', `the page shows ${counted(shown, 'row')}, and ${count} were read`);
  const year = parts ? undefined : yearsOf(text, items)?.current;
  if (year) return doubt('more', `the page shows only the rows of ${year.label}`);
  if (name === undefined) return undefined;
  const stated = countInHeading(text, name) ?? 0;
  if (stated > count) return doubt('total', `its heading counts ${stated}, and ${counted(count, 'row')} came`);
  const link = child?.page === undefined ? linkToAll(text, name, items, count) : undefined;
  return link && count <= items.length && count > 0 ? doubt('more', `the page links to "${link.label}"`) : undefined;
}
