import { sentHome } from '../../extract/audit/asked-page.ts';
import { breaksOff } from '../../extract/audit/unfinished.ts';
import { asCount, complaintIn, cutShortFlagIn, factsOf, totalFacts } from '../../extract/formats/envelope.ts';
import { Payload } from '../../extract/formats/payload.ts';
import { noticeOf } from '../../extract/items/item-page.ts';
import { redirectWallOf, wallError, wallIn } from '../../extract/items/walls.ts';
import { textOfPage } from '../../extract/page-text.ts';
import type { Reading } from '../../extract/records.ts';
import { RecordReader, readingOf } from '../../extract/records.ts';
import type { RecordsSpec } from '../../extract/spec.ts';
import { selectorOf } from '../../extract/spec.ts';
import type { Encodings } from '../../model/encodings.ts';
import { DowserError } from '../../model/errors.ts';
import type { Doubt } from '../../model/evidence.ts';
import { doubt } from '../../model/evidence.ts';
import { isObject, isScalar } from '../../model/json.ts';
import type { HttpRequest, HttpResponse } from '../../model/observation.ts';
import { nameOf, succeeded } from '../../model/observation.ts';
import { EVERY, formatPath, selectAll, selectOne, tryParsePath } from '../../model/path.ts';
import { TELLS_OF_KEY } from '../../model/words/secret-names.ts';
import { TROUBLE } from '../../model/words/vocabulary.ts';
import { statusError } from '../../politeness/status.ts';
import type { Recipe } from '../../recipe/schema.ts';
import type { FetchedPage, Position } from '../position.ts';

/** Why an answer with no rows is no empty page: it is a wall, a notice or a complaint. */
function faultIn(payload: Payload, name: string, isItem: boolean | undefined): DowserError | undefined {
  const wall = payload.isHtml ? (wallIn(payload.dom) ?? redirectWallOf(payload.response)) : undefined;
  if (wall) return wallError(`${name} answered with`, wall);
  const text = payload.isHtml ? textOfPage(payload.dom) : undefined;
  const notice = text && noticeOf(text);
  if (notice === 'gone' && isItem) return new DowserError(`${name} shows that it is gone.`, { kind: 'gone' });
  const complaint = notice === 'outage' || text?.says(TROUBLE) ? 'on an error page' : complaintIn(payload.data);
  return complaint
    ? new DowserError(`${name} reported an error (${complaint}); try again later.`, {
        blamesKey: TELLS_OF_KEY.test(complaint),
      })
    : undefined;
}

/** An API that was made from XML sends a list of one as that one record. A key, or being a child, shows that rows have fields. */
export function specAsSent(spec: RecordsSpec, { key, child }: Recipe, payload: Payload): RecordsSpec {
  const list = (key ?? child?.list) !== undefined && !(spec.keyAs ?? spec.order ?? spec.parallel ?? spec.series);
  const path = list && spec.path?.endsWith('[*]') ? tryParsePath(spec.path)?.slice(0, -1) : undefined;
  const sent = path && !path.includes(EVERY) ? selectOne(payload.json, path) : undefined;
  const isRecord = isObject(sent) && (key === undefined ? Object.values(sent).some(isScalar) : key in sent);
  return path && isRecord ? { ...spec, path: formatPath(path) } : spec;
}

/** Reads the answers of one list as its pages, or says why one is none. */
export class AnswerReader {
  readonly #readers = new WeakMap<RecordsSpec, RecordReader>();
  /** The keys that the list's answers have had beside its rows. */
  readonly #envelopeKeys = new Set<string>();
  readonly #encodings: Encodings;
  #isUsuallyClosed = false;

  constructor(encodings: Encodings) {
    this.#encodings = encodings;
  }

  read(
    recipe: Recipe,
    position: Position,
    request: HttpRequest,
    response: HttpResponse,
    pastEnd = false,
  ): FetchedPage | DowserError {
    if (!succeeded(response)) return statusError(request.method, response);
    const spec: RecordsSpec = (position.page === 0 && recipe.first?.records) || recipe.records;
    const isPage = recipe.source !== 'api' || spec !== recipe.records;
    const payload = this.#payloadOf(response, recipe, isPage);
    const name = nameOf(request);

    const isFirstOfList = isPage && position.page === 0 && !recipe.one;
    const astray = isFirstOfList && sentHome(request.url, response.url);
    if (astray) return astray;
    const reading =
      response.status === 204 ? readingOf([]) : this.#readerFor(specAsSent(spec, recipe, payload)).read(payload);
    if (reading?.rows.length)
      return {
        ...reading,
        payload,
        flaw: this.#flawIn(payload, spec, name) ?? this.#breakIn(reading, payload, spec, name),
      };
    const fault = faultIn(payload, name, Boolean(spec.thing));
    if (fault) return fault;
    // A firewall's challenge comes as "Accepted", which says that the answer is still to come.
    if (response.status === 202) return statusError(request.method, response);
    const flaw = reading && this.#breakIn(reading, payload, spec, name);
    if (flaw) return new DowserError(`${flaw.reason}; try again later.`);
    if (reading || this.#leavesOutEmptyList(payload, pastEnd)) return { ...(reading ?? readingOf([])), payload };
    const what = spec.thing ? 'the record' : `the list at ${spec.path ?? selectorOf(spec)}`;
    return new DowserError(
      `${name} answered with something other than ${what}; if the site has changed, scrape the page again.`,
      { kind: 'no-list' },
    );
  }

  #payloadOf(response: HttpResponse, { child, one, page }: Recipe, isPage: boolean): Payload {
    const payload = Payload.of(this.#encodings.stamp(response, isPage));
    if (child && !one && payload.isHtml) payload.dom.recordUrl = page;
    return payload;
  }

  #readerFor(spec: RecordsSpec): RecordReader {
    const reader = this.#readers.get(spec) ?? new RecordReader(spec);
    this.#readers.set(spec, reader);
    return reader;
  }

  /** GraphQL reports a record that it could not make as an error, and leaves a null in its place. */
  #flawIn({ data }: Payload, { path }: RecordsSpec, name: string): Doubt | undefined {
    for (const key of isObject(data) ? Object.keys(data) : []) this.#envelopeKeys.add(key);
    const complaint = complaintIn(data);
    const lacksSome = complaint && selectAll(data, tryParsePath(path) ?? []).includes(null);
    if (lacksSome) return doubt('coverage', `${name} left out records (${complaint})`);
    return isObject(data) && cutShortFlagIn(data)
      ? doubt('unfinished', `${name} says that its answer is not whole (${cutShortFlagIn(data)})`)
      : undefined;
  }

  #breakIn(
    { dom: ofRows, items = [] }: Reading,
    payload: Payload,
    { thing }: RecordsSpec,
    name: string,
  ): Doubt | undefined {
    const dom = thing ? payload.dom : ofRows;
    if (!dom) return undefined;
    const isCut = breaksOff(dom, items, this.#isUsuallyClosed);
    this.#isUsuallyClosed ||= dom.unclosed === undefined && dom.nodes.some(({ nodeName }) => nodeName === 'body');
    return isCut ? doubt('unfinished', `the HTML of ${name} breaks off before its end`) : undefined;
  }

  #leavesOutEmptyList(payload: Payload, pastEnd: boolean): boolean {
    const { data, text } = payload;
    const saysNothingNew = isObject(data)
      ? Object.keys(data).every((key) => this.#envelopeKeys.has(key))
      : /^\s*(?:0|null|false)?\s*$/.test(text);
    const [total] = totalFacts(factsOf(payload, { path: '$.none' }));
    return (pastEnd && saysNothingNew) || (total !== undefined && asCount(total.value) === 0 && !text.includes('[{'));
  }
}
