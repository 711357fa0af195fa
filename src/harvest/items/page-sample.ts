import type { Tab } from '../../browser/tab.ts';
import { Payload } from '../../extract/formats/payload.ts';
import { LEAST_TEXT, noticeOf } from '../../extract/items/item-page.ts';
import { wallError, wallIn } from '../../extract/items/walls.ts';
import { PageText } from '../../extract/page-text.ts';
import { RecordReader } from '../../extract/records.ts';
import { type RecordsSpec, selectorOf } from '../../extract/spec.ts';
import { TROUBLE } from '../../extract/words/vocabulary.ts';
import type { Example } from '../../learn/inputs/generalise.ts';
import { isEmbedded } from '../../learn/list/series.ts';
import { DowserError, isRefusal } from '../../model/errors.ts';
import { asText, entriesOf, type JsonObject, objectFrom } from '../../model/json.ts';
import { type Exchange, getRequest, type HttpResponse, nameOf } from '../../model/observation.ts';
import { partsOf } from '../../model/urls.ts';
import type { Choice } from '../../network-sniffer/ranking/choice.ts';
import { asksAbout, findItemData, type ItemData, partsFor } from '../../network-sniffer/ranking/item-data.ts';
import { look } from '../../network-sniffer/ranking/list-view.ts';
import { couldCarryData } from '../../network-sniffer/traffic/kinship.ts';
import { obstacleIn } from '../../network-sniffer/traffic/obstacles.ts';
import type { Recipe } from '../../recipe/schema.ts';

/** A page about one thing, as a browser shows it. */
export interface PageSample extends Example {
  /** Its HTML as it was sent. */
  sent: HttpResponse;
  text: PageText;
  source: Recipe['source'];
  spec: RecordsSpec;
  records: JsonObject[];
  /** Its data, unless the records are read from its markup. */
  thing?: ItemData;
}

/** How a page's markup is read as one record: by the user's selectors, or else whole. */
export function markupSpecOf(choice: Choice): RecordsSpec {
  const { fields, regex } = choice.selection;
  return choice.over(
    choice.rowsIn || regex !== undefined ? {} : fields ? { xpath: '/*', visible: true } : { thing: true },
  );
}

function sampleFrom(
  url: string,
  sent: HttpResponse,
  text: PageText,
  traffic: Exchange[],
  choice: Choice,
  usual?: string,
): PageSample | undefined {
  const base = { url, sent, text, traffic, values: partsOf(url) };
  const thing = findItemData(text, traffic, url, choice, usual);
  if (thing) {
    const added = (partsFor(thing, (request) => request) ?? []).map(({ as }, index): [string, JsonObject] => [
      as,
      thing.others[index]?.records[0] ?? {},
    ]);
    const records = thing.main.records.map((record) =>
      added.length > 0 ? objectFrom([...entriesOf(record), ...added]) : record,
    );
    return {
      ...base,
      thing,
      records,
      spec: choice.over(thing.main.spec),
      source: isEmbedded(thing.main) ? 'embedded' : 'api',
    };
  }
  const spec = markupSpecOf(choice);
  const records = choice.namesData ? [] : new RecordReader(spec).readDom(text.dom).records;
  return records.length > 0 ? { ...base, records, spec, source: 'dom' } : undefined;
}

/** What stands between a page and its record, if anything does. */
function hindrance(
  url: string,
  text: PageText,
  traffic: Exchange[],
  sample: PageSample | undefined,
): DowserError | undefined {
  const name = nameOf(getRequest(url));
  const own = traffic.filter(
    (exchange) => exchange.kind === 'data' && couldCarryData(exchange, url) && asksAbout(exchange, url),
  );
  const isLacking = ({ response }: Exchange): boolean => [404, 410].includes(response?.status ?? 0);
  const obstacle = obstacleIn(
    own.filter((exchange) => !isLacking(exchange)),
    url,
  );
  const [notice, isUnknown] = [noticeOf(text), own.length > 0 && own.every(isLacking)];
  // A page whose own call has answered may yet say that a part of it went wrong.
  const hasOwnData = sample?.thing && (isEmbedded(sample.thing.main) || own.includes(sample.thing.main.exchange));
  const gone = new DowserError(`${name} shows that it is gone.`, { kind: 'gone' });
  if (notice && !hasOwnData) {
    if (notice === 'gone' || isUnknown) return gone;
    return (
      obstacle ??
      new DowserError(`${name} shows an error or a maintenance notice; try again later.`, { kind: 'outage' })
    );
  }
  // A call about the thing that failed may have held a part of it, such as its price.
  if (sample?.thing) return isRefusal(obstacle) ? undefined : obstacle;
  const wall = wallIn(text.dom);
  if (wall) return wallError(`${name} shows`, wall);
  const isThin = Object.values(sample?.records[0] ?? {}).join('').length < LEAST_TEXT;
  if (isUnknown && isThin) return gone;
  if (obstacle && (isThin || !isRefusal(obstacle))) return obstacle;
  return isThin && sample?.spec.thing && (text.isWaiting || text.says(TROUBLE))
    ? (obstacleIn(traffic, url) ??
        new DowserError(`${name} shows an error, or does not finish loading; try again later.`))
    : undefined;
}

/** Reads the one thing of a page: in its tab, or with none from HTML that runs no script. */
export async function samplePage(
  url: string,
  sent: HttpResponse,
  tab: Tab | undefined,
  choice: Choice,
  usual?: string,
): Promise<PageSample> {
  const document: Exchange = {
    request: getRequest(url),
    response: sent,
    kind: 'document',
    action: 0,
    background: false,
  };
  const take = async (): Promise<[PageText, PageSample | undefined]> => {
    const text = tab ? await look(tab) : new PageText(Payload.of(sent).dom);
    return [text, sampleFrom(url, sent, text, tab ? [...tab.exchanges] : [document], choice, usual)];
  };
  let [text, sample] = await take();
  if (tab && (sample?.source !== 'api' || text.isWaiting || (await tab.hasTimers()))) {
    await tab.waitLonger();
    [text, sample] = await take();
  }
  const fault = hindrance(url, text, tab?.exchanges ?? [], sample);
  if (fault) throw fault;
  // Where its like have data, a page with none and little text has failed to get its own.
  const isHollow =
    sample?.spec.thing &&
    asText(sample.records[0]?.text ?? '').length < (usual ? LEAST_TEXT : 1) &&
    Object.keys(sample.records[0] ?? {}).length <= 2;
  if (sample && !isHollow) return sample;
  const selector = selectorOf(choice.selection);
  throw new DowserError(
    `${nameOf(getRequest(url))} ${selector ? `has nothing that matches ${selector}; check the expression` : 'shows nothing to make a record of; check it in a browser'}.`,
  );
}
