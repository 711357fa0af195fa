import { snapshotOf } from '../../browser/open-page.ts';
import type { Tab } from '../../browser/tab.ts';
import type { Dom } from '../../extract/formats/dom.ts';
import { Payload } from '../../extract/formats/payload.ts';
import { LEAST_TEXT, noticeOf, substanceOf } from '../../extract/items/item-page.ts';
import { kindOf } from '../../extract/items/page-kind.ts';
import { readThing } from '../../extract/items/read-thing.ts';
import { wallError, wallIn } from '../../extract/items/walls.ts';
import { type PageText, textOfPage } from '../../extract/page-text.ts';
import type { Reading } from '../../extract/records.ts';
import { RecordReader, readingOf } from '../../extract/records.ts';
import { type RecordsSpec, selectorOf } from '../../extract/spec.ts';
import { withKind } from '../../extract/standard/with-kind.ts';
import { DowserError, isRefusal, withoutAdvice } from '../../model/errors.ts';
import { type Doubt, doubt } from '../../model/evidence.ts';
import { entriesOf, type JsonObject, objectFrom } from '../../model/json.ts';
import { STANDARD_FIELDS } from '../../model/kinds.ts';
import { documentOf } from '../../model/network.ts';
import type { Answered } from '../../model/observation.ts';
import { type Exchange, getRequest, type HttpResponse, nameOf } from '../../model/observation.ts';
import { filledNamesOf, rowOf } from '../../model/row.ts';
import { partsOf } from '../../model/urls.ts';
import { TROUBLE } from '../../model/words/vocabulary.ts';
import type { Choice } from '../../network-sniffer/ranking/choice.ts';
import { isEmbedded } from '../../network-sniffer/ranking/collections.ts';
import {
  asksAbout,
  findItemData,
  type ItemData,
  isSameMarkupRecord,
  partsFor,
} from '../../network-sniffer/ranking/item-data.ts';
import { couldCarryData } from '../../network-sniffer/traffic/kinship.ts';
import { obstacleIn } from '../../network-sniffer/traffic/obstacles.ts';
import type { Recipe } from '../../recipe/schema.ts';

/** A page about one thing, as a browser shows it. */
export interface PageSample extends Reading {
  url: string;
  traffic: Exchange[];
  /** The parts of its address. */
  values: ReadonlyMap<string, string>;
  /** Its HTML as it was sent. */
  sent: HttpResponse;
  text: PageText;
  source: Recipe['source'];
  spec: RecordsSpec;
  /** Its data, unless the records are read from its markup. */
  thing?: ItemData;
}

/** The call that delivered a page's record, if one did. */
export const callOfSample = ({ source, thing }: PageSample): Answered | undefined =>
  source === 'api' ? thing?.main.exchange : undefined;

/** How a page's markup is read as one record: by the user's selectors, or else whole. `usual` is how its like are read. */
export function markupSpecOf(choice: Choice, text: PageText, usual = choice.constraints.usual): RecordsSpec {
  const { fields, regex, kind } = choice.selection;
  if (choice.rowsIn || regex !== undefined) return choice.over({});
  const standard = kind && Object.fromEntries(STANDARD_FIELDS[kind].map((name) => [name, `${name} |> optional`]));
  if (fields) return { ...choice.over({ xpath: '/*', visible: true, known: {} }), fields: { ...standard, ...fields } };
  return choice.over({ thing: kind ?? (usual?.thing === true || (kindOf(text) ?? usual?.thing ?? 'page')) });
}

/**
 * The data that is a page's record. Its API's record is taken as it is. What it embeds is only one source among others,
 * if the HTML as it was sent shows the thing.
 */
export function itemDataOf(
  text: PageText,
  sent: Dom,
  traffic: Exchange[],
  url: string,
  choice: Choice,
  usual = choice.constraints.usual,
): ItemData | undefined {
  if (choice.selection.markdown && !choice.isSelective) return undefined;
  const data = findItemData(text, traffic, url, choice, usual?.path);
  const isSettled = choice.isSelective || usual?.path !== undefined || usual?.thing === true;
  if (!data || !isEmbedded(data.main) || isSettled) return data;
  const kind = choice.selection.kind ?? kindOf(text);
  const [shown, asSent] = kind
    ? [readThing(text, kind), readThing(sent === text.dom ? text : textOfPage(sent), kind)]
    : [];
  return shown && asSent && isSameMarkupRecord(shown, asSent) ? undefined : data;
}

function sampleFrom(
  url: string,
  sent: HttpResponse,
  text: PageText,
  traffic: Exchange[],
  choice: Choice,
  usual?: RecordsSpec,
): PageSample | undefined {
  const base = { url, sent, text, traffic, values: partsOf(url) };
  const thing = itemDataOf(text, Payload.of(sent).dom, traffic, url, choice, usual);
  if (thing) {
    const added = (partsFor(thing, (request) => request) ?? []).map(({ as }, index): [string, JsonObject] => [
      as,
      thing.others[index]?.records[0] ?? {},
    ]);
    const records = thing.main.records.map((record) => objectFrom([...entriesOf(record), ...added]));
    const rows = added.length > 0 ? records.map(rowOf) : thing.main.rows;
    const { standard, unmapped } = (usual?.path === thing.main.spec.path && usual) || {};
    return {
      ...base,
      thing,
      ...readingOf(rows),
      spec: withKind({ ...choice.over(thing.main.spec), standard, unmapped }, rows, url, [{ text }]),
      source: isEmbedded(thing.main) ? 'embedded' : 'api',
    };
  }
  // Data may leave out a list that is empty.
  if (choice.namesData && choice.selection.orBlank)
    return { ...base, ...readingOf([rowOf({})]), spec: choice.over({ path: choice.path }), source: 'api' };
  const spec = markupSpecOf(choice, text, usual);
  const reading = choice.namesData ? undefined : new RecordReader(spec).readDom(text.dom);
  return reading?.rows.length
    ? { ...base, ...reading, spec: withKind(spec, reading.rows, url), source: 'dom' }
    : undefined;
}

/** What a page's calls about its own thing show: that one failed, or that the site does not know the thing. */
function ownCallsOf(
  url: string,
  traffic: Exchange[],
): { calls: Exchange[]; obstacle?: DowserError; isUnknown: boolean } {
  const calls = traffic.filter((call) => call.kind === 'data' && couldCarryData(call, url) && asksAbout(call, url));
  const found = calls.filter(({ response }) => response?.status !== 404 && response?.status !== 410);
  return { calls, obstacle: obstacleIn(found, url), isUnknown: calls.length > 0 && found.length === 0 };
}

const isThin = (record: JsonObject | undefined): boolean =>
  Object.values({ ...record, url: null }).join('').length < LEAST_TEXT;

const goneError = (url: string): DowserError =>
  new DowserError(`${nameOf(getRequest(url))} shows that it is gone.`, { kind: 'gone' });

/** What stands between a page whose record is in its markup and that record, if anything does. */
function markupHindrance(
  url: string,
  text: PageText,
  traffic: Exchange[],
  sample: PageSample | undefined,
): DowserError | undefined {
  const name = nameOf(getRequest(url));
  const wall = wallIn(text.dom);
  if (wall) return wallError(`${name} shows`, wall);
  const { obstacle, isUnknown } = ownCallsOf(url, traffic);
  if (!isThin(sample?.records[0])) return isRefusal(obstacle) ? undefined : obstacle;
  if (isUnknown) return goneError(url);
  const mayBeUnfinished =
    sample?.spec.thing || (sample?.spec.orBlank && filledNamesOf(sample.records[0] ?? {}).length === 0);
  if (obstacle || !mayBeUnfinished || !(text.isWaiting || text.says(TROUBLE))) return obstacle;
  return (
    obstacleIn(traffic, url) ?? new DowserError(`${name} shows an error, or does not finish loading; try again later.`)
  );
}

/** What stands between a page and its record, if anything does. */
function hindrance(
  url: string,
  text: PageText,
  traffic: Exchange[],
  sample: PageSample | undefined,
): DowserError | undefined {
  const { calls, obstacle, isUnknown } = ownCallsOf(url, traffic);
  const notice = noticeOf(text);
  const main = sample?.thing?.main;
  // A page whose own call has answered may yet say that a part of it went wrong.
  if (notice && !(main && (isEmbedded(main) || calls.includes(main.exchange)))) {
    if (notice === 'gone' || isUnknown) return goneError(url);
    const message = `${nameOf(getRequest(url))} shows an error or a maintenance notice; try again later.`;
    return obstacle ?? new DowserError(message, { kind: 'outage' });
  }
  if (!main) return markupHindrance(url, text, traffic, sample);
  // A call about the thing that failed may have held a part of it, such as its price.
  return isRefusal(obstacle) ? undefined : obstacle;
}

/** A page that shows little may lack what a failed call would have filled in. */
export function signOfFailedCall({ text, records, traffic }: PageSample): Doubt | undefined {
  const obstacle = isThin(records[0]) ? obstacleIn(traffic, text.dom.url) : undefined;
  return obstacle && obstacle.status !== 404
    ? doubt('unfinished', `the page shows little, and ${withoutAdvice(obstacle.message)}`)
    : undefined;
}

/** Whether the whole page has little text. A few fields of it may be short in any case. */
export const showsLittle = ({ text }: PageSample): boolean => isThin(readThing(text, 'page'));

/** Reads the one thing of a page: in its tab, or with none from HTML that runs no script. */
export async function samplePage(
  url: string,
  sent: HttpResponse,
  tab: Tab | undefined,
  choice: Choice,
  usual?: RecordsSpec,
): Promise<PageSample> {
  const take = async (): Promise<[PageText, PageSample | undefined]> => {
    const text = tab ? await snapshotOf(tab) : textOfPage(Payload.of(sent).dom);
    return [text, sampleFrom(url, sent, text, tab ? [...tab.exchanges] : [documentOf(sent, url)], choice, usual)];
  };
  let [text, sample] = await take();
  if (tab && (sample?.source !== 'api' || text.isWaiting || (await tab.hasTimers()))) {
    await tab.waitLonger();
    [text, sample] = await take();
  }
  const fault = hindrance(url, text, tab?.exchanges ?? [], sample);
  if (fault) throw fault;
  // The other pages of this kind have their record in data, so one with little text has failed to load its own.
  const { length, facts } = substanceOf(sample?.records[0] ?? {});
  const isHollow = sample?.spec.thing && length < (usual?.path ? LEAST_TEXT : 1) && facts === 0;
  if (sample && !isHollow) return sample;
  const selector = selectorOf(choice.selection);
  throw new DowserError(
    `${nameOf(getRequest(url))} ${selector ? `has nothing that matches ${selector}; check the expression` : 'shows nothing to make a record of; check it in a browser'}.`,
  );
}
