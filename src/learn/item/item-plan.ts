import { hasSteps } from '../../browser/open-page.ts';
import type { Tab } from '../../browser/tab.ts';
import type { Dom } from '../../extract/formats/dom.ts';
import { Payload } from '../../extract/formats/payload.ts';
import { signOfCutArticle } from '../../extract/items/cut-article.ts';
import { adviceOnLists } from '../../extract/items/lists-beside.ts';
import { RecordReader } from '../../extract/records.ts';
import { Client } from '../../harvest/client.ts';
import type { Context } from '../../harvest/context.ts';
import type { Plan } from '../../harvest/harvest.ts';
import { markupSpecOf, type PageSample, samplePage, signOfFailedCall } from '../../harvest/items/page-sample.ts';
import { numberedPosition } from '../../harvest/position.ts';
import { PageFetcher } from '../../harvest/sources/fetcher.ts';
import { askBeside } from '../../harvest/sources/item-source.ts';
import { DowserError, orNothing } from '../../model/errors.ts';
import type { JsonObject } from '../../model/json.ts';
import { getRequest, type HttpRequest, type HttpResponse, nameOf } from '../../model/observation.ts';
import { parsePath, selectOne } from '../../model/path.ts';
import { isAbove, isSibling } from '../../model/urls.ts';
import { scrub } from '../../network-sniffer/credentials/credential-plan.ts';
import type { Choice } from '../../network-sniffer/ranking/choice.ts';
import { isSameMarkupRecord, partsFor } from '../../network-sniffer/ranking/item-data.ts';
import { replayable } from '../../network-sniffer/traffic/replayable.ts';
import { FORMAT_VERSION, type Recipe } from '../../recipe/schema.ts';
import { planOverHttp } from '../list/over-http.ts';
import { keepInHand } from '../list/prove.ts';
import { Unworkable } from '../list/unworkable.ts';

async function fromData({ url, thing, traffic, source }: PageSample, context: Context): Promise<Plan | undefined> {
  if (!thing || thing.main.exchange.kind === 'socket') return undefined;
  const anchor = { ...thing.main, isSingle: true };
  const plan = await planOverHttp({ url, anchor, exchanges: traffic, source }, context).catch((error: unknown) => {
    if (!(error instanceof Unworkable)) throw error;
    context.gate.log.info(`Not using the page's data over HTTP: ${error.message}`);
  });
  const around = {
    pageUrl: url,
    exchanges: traffic,
    secrets: context.secrets,
    clean: (request: HttpRequest) => replayable(request, url, context.ownHeaders),
  };
  const sent = Object.keys(plan?.recipe.credentials?.send ?? {});
  const also = partsFor(thing, (request) => scrub(request, around, sent));
  for (const { request, path } of also ?? []) {
    const answer = request && plan?.fetcher && (await orNothing(askBeside(plan.recipe, request, plan.fetcher.client)));
    // A record without its price would be worse than the page's own text.
    if (request && selectOne(answer?.json, parsePath(path)) === undefined) return undefined;
  }
  return plan ? { ...plan, recipe: { ...plan.recipe, paging: undefined, also } } : undefined;
}

/** Data does not tell that its article goes on, so its recipe keeps what the page showed. */
export function withLaterPage(plan: Plan, dom: Dom, record: JsonObject | undefined): Plan {
  const lack = signOfCutArticle(dom, record);
  return lack ? { ...plan, lack, recipe: { ...plan.recipe, hasLaterPages: true } } : plan;
}

/** Plans the one record of a page that is about one thing: from its calls, its embedded state or its markup. */
export async function planOneThing(
  asked: string,
  sent: HttpResponse,
  tab: Tab,
  context: Context,
  choice: Choice,
): Promise<Plan> {
  if (isAbove(sent.url, asked))
    throw new DowserError(`${nameOf(getRequest(asked))} redirects to ${sent.url}, so it is probably gone; check it.`, {
      kind: 'gone',
    });
  const url = isSibling(sent.url, asked) ? sent.url : asked;
  const sample = await samplePage(url, sent, tab, choice);
  const plan = await fromData(sample, context);
  const advice = choice.constraints.hasChildren ? undefined : adviceOnLists(sample.text);
  const { dom } = sample.text;
  if (plan) {
    const records = { ...plan.recipe.records, standard: sample.spec.standard, unmapped: sample.spec.unmapped };
    return withLaterPage({ ...plan, advice, recipe: { ...plan.recipe, records, one: true } }, dom, sample.records[0]);
  }
  const recipe: Recipe = {
    version: FORMAT_VERSION,
    page: url,
    one: true,
    source: 'dom',
    records: sample.thing ? markupSpecOf(choice, sample.text) : sample.spec,
  };
  const reader = new RecordReader(recipe.records);
  const { records: shown, rows: shownRows } = reader.readDom(dom);
  const payload = Payload.of(sent);
  const asSent = reader.readDom(payload.dom);
  const lack = choice.constraints.one && !context.isOfChild ? signOfFailedCall(sample) : undefined;
  // While a call fails, the page may look as it was sent only because it has not been filled in.
  const isAsSent =
    !lack &&
    shown.every((record, index) => isSameMarkupRecord(record, asSent.records[index] ?? {})) &&
    !signOfCutArticle(dom, shown[0]) === !signOfCutArticle(payload.dom, shown[0]);
  if (hasSteps(context) || !isAsSent) return { recipe: { ...recipe, browser: true }, advice, shownRows, lack };
  const fetcher = new PageFetcher(new Client(context));
  keepInHand(fetcher, [{ position: numberedPosition(recipe, 0), page: { payload, ...asSent } }]);
  return { recipe, fetcher, advice, shownRows };
}
