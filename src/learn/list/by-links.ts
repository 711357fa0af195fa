import type { Explorer } from '../../browser/explorer.ts';
import { findNextLink, findWayBack, isPlainPageLink } from '../../extract/controls/pager.ts';
import { type DomNode, readText } from '../../extract/formats/dom.ts';
import { specOfList } from '../../extract/lists/list-spec.ts';
import { PageText } from '../../extract/page-text.ts';
import { RecordReader } from '../../extract/records.ts';
import { markupSelectorOf, type RecordsSpec } from '../../extract/spec.ts';
import { type Context, type Plan, StepDown } from '../../harvest/context.ts';
import { Credentials, emptyGrant } from '../../harvest/credentials.ts';
import type { Page } from '../../harvest/position.ts';
import { isMiss, PageFetcher } from '../../harvest/sources/fetcher.ts';
import { withoutAdvice } from '../../model/errors.ts';
import { inferKey, shareNew } from '../../model/identity.ts';
import { asText, type JsonObject } from '../../model/json.ts';
import { getRequest } from '../../model/observation.ts';
import { type ListView, regionOf } from '../../network-sniffer/ranking/list-view.ts';
import { FORMAT_VERSION, type Recipe } from '../../recipe/schema.ts';
import { firstPageUrl } from './opening.ts';
import { keepInHand, type PositionedPage } from './prove.ts';

const MOST_STEPS_BACK = 500;

/** The XPath of the list that was explored, and of its fields. */
export function domSpecOf({ xpath, opening, turns, choice }: Explorer): RecordsSpec {
  return choice.over(
    choice.rowsIn
      ? {}
      : specOfList(
          opening,
          turns.map(({ fresh }) => fresh.items),
          xpath,
        ),
  );
}

/** Whether the HTML as sent holds what the browser showed, or scripts fill some of it in. */
function holdsTheSame(sent: JsonObject[], rendered: JsonObject[], spec: RecordsSpec): boolean {
  const names = Object.keys(rendered[0] ?? {}).filter((name) => !/src\)?$/.test(`${spec.fields?.[name]}`));
  const squeezed = (record: JsonObject | undefined, name: string): string =>
    asText(record?.[name] ?? '').replace(/\s/g, '');
  const agrees = (name: string): boolean =>
    rendered.filter((record, index) => squeezed(sent[index], name).includes(squeezed(record, name))).length >=
    rendered.length * 0.8;
  return sent.length === rendered.length && names.every(agrees);
}

function holdsAny({ items = [] }: Page, shown: ListView): boolean {
  const squeezed = (item: DomNode): string =>
    readText(item.dom, item).replace(/\s/g, '').slice(0, 40) + (item.attribs.href ?? '');
  const sent = new Set(items.map(squeezed));
  return shown.items.some((item) => sent.has(squeezed(item))) || items.length === shown.items.length;
}

/** Plans a list that is in each page's HTML, as markup or as embedded state, and whose pager is a link. */
export async function planByLinks(
  url: string,
  explorer: Explorer,
  records: RecordsSpec,
  context: Context,
): Promise<Plan> {
  const { gate, secrets } = context;
  const { opening, turns, obstacle } = explorer;
  const move = explorer.move ?? explorer.stoppedMove;
  const known = move && 'press' in move ? move.press : undefined;
  const isMarkup = markupSelectorOf(records) !== undefined;
  const source = isMarkup ? 'dom' : 'embedded';
  const landing = opening.text.dom.url;
  const fetcher = new PageFetcher(gate, new Credentials(gate, undefined, secrets, emptyGrant(gate)));
  const size =
    turns.length || obstacle
      ? Math.max(opening.items.length, ...turns.map(({ fresh }) => fresh.items.length))
      : undefined;
  const recipe: Recipe = { version: FORMAT_VERSION, page: url, source, records };
  const get = async (address: string): Promise<Page> => {
    const page = await fetcher.fetch(recipe, { page: 0, values: {}, url: address }, { tentative: true });
    if (isMiss(page)) throw new StepDown(withoutAdvice(page.error.message));
    return page;
  };
  const nextLink = ({ payload, items }: Page): string | undefined =>
    findNextLink(new PageText(payload.dom), items ?? [], { known, page: 1 });

  let first = await get(landing);
  const title = explorer.titleOf(first.records);
  const isSame = isMarkup
    ? holdsTheSame(first.records, new RecordReader(records).readDom(opening.text.dom).records, records)
    : regionOf(opening).countShown(first.records, title) >= opening.items.length * 0.8;
  if (!isSame) throw new StepDown('the HTML as sent does not hold what the browser shows');
  const link = nextLink(first);
  if ((move || explorer.idlePager) && !link) throw new StepDown('the pager is no link');
  const later: PositionedPage[] = [];
  if (link && turns[0]) {
    const second = await get(link);
    const isFollowing =
      shareNew(second.records, first.records) >= 0.5 &&
      (isMarkup ? holdsAny(second, turns[0].fresh) : regionOf(turns[0].fresh).countShown(second.records, title) > 0);
    if (!isFollowing) throw new StepDown("the pager's link does not bring the following records without a browser");
    later.push({ position: { page: 1, values: {}, url: link }, page: second });
  }

  let start = landing;
  const byAddress = firstPageUrl(landing, link);
  const earlier = byAddress === landing ? undefined : await get(byAddress).catch(() => undefined);
  if (earlier?.records.length && (link || shareNew(earlier.records, first.records) > 0) && nextLink(earlier))
    [start, first] = [byAddress, earlier];
  for (let steps = 0; ; steps++) {
    const back = findWayBack(new PageText(first.payload.dom), first.items ?? [])?.control.url;
    if (back && !isPlainPageLink(back)) throw new StepDown('its link back has a one-time token');
    const previous = back ? await get(back) : undefined;
    if (!back || !previous || shareNew(previous.records, first.records) === 0) break;
    if (steps === MOST_STEPS_BACK) throw new StepDown('its first page could not be reached');
    [start, first] = [back, previous];
  }

  const isOwnStart = start !== url && !secrets.isOfVisit(start);
  if (start !== landing && secrets.isOfVisit(start))
    throw new StepDown("its first page's address holds the visit's session");
  keepInHand(fetcher, [{ position: { page: 0, values: {} }, page: first }, ...later]);
  const isPaged = link !== undefined || start !== landing;
  return {
    recipe: {
      ...recipe,
      ...(isOwnStart && { request: getRequest(start) }),
      key: isMarkup ? undefined : inferKey([first, ...later.map(({ page }) => page)].flatMap((page) => page.records)),
      paging: isPaged ? { link: known ?? 'next', size: Math.max(size ?? 0, first.records.length) } : undefined,
    },
    fetcher,
  };
}
