import { hasSteps } from '../../browser/open-page.ts';
import type { Tab } from '../../browser/tab.ts';
import { declaredNext } from '../../extract/controls/pager.ts';
import { isLaterPage } from '../../extract/controls/pager-links.ts';
import { Payload } from '../../extract/formats/payload.ts';
import { LEAST_TEXT } from '../../extract/items/item-page.ts';
import { adviceOnComments, adviceOnLists } from '../../extract/items/lists-beside.ts';
import { kindOf } from '../../extract/items/page-kind.ts';
import type { PageText } from '../../extract/page-text.ts';
import { RecordReader } from '../../extract/records.ts';
import { Client } from '../../harvest/client.ts';
import type { Context } from '../../harvest/context.ts';
import type { Plan } from '../../harvest/harvest.ts';
import { markupSpecOf, type PageSample, samplePage } from '../../harvest/items/page-sample.ts';
import { numberedPosition } from '../../harvest/position.ts';
import { PageFetcher } from '../../harvest/sources/fetcher.ts';
import { askBeside } from '../../harvest/sources/item-source.ts';
import { DowserError, orNothing, withoutAdvice } from '../../model/errors.ts';
import { type Doubt, doubt } from '../../model/evidence.ts';
import { getRequest, type HttpRequest, type HttpResponse, nameOf } from '../../model/observation.ts';
import { parsePath, selectOne } from '../../model/path.ts';
import { isAbove, isSibling } from '../../model/urls.ts';
import { scrub } from '../../network-sniffer/credentials/credential-plan.ts';
import type { Choice } from '../../network-sniffer/ranking/choice.ts';
import { isSameMarkupRecord, partsFor } from '../../network-sniffer/ranking/item-data.ts';
import { obstacleIn } from '../../network-sniffer/traffic/obstacles.ts';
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

/** A page that shows little may lack what a failed call would have filled in. */
function signOfFailedCall({ text, records }: PageSample, tab: Tab, choice: Choice): Doubt | undefined {
  const isThin = choice.constraints.one && Object.values({ ...records[0], url: null }).join('').length < LEAST_TEXT;
  const obstacle = isThin ? obstacleIn(tab.exchanges, text.dom.url) : undefined;
  return obstacle && obstacle.status !== 404
    ? doubt('unfinished', `the page shows little, and ${withoutAdvice(obstacle.message)}`)
    : undefined;
}

export function signOfLaterPage(text: PageText): Doubt | undefined {
  const next = declaredNext(text.dom);
  return next && isLaterPage(text.dom.url, next) && kindOf(text) === 'article' && !adviceOnComments(text)
    ? doubt('more', `the article goes on at ${next}; give the address of each of its pages`)
    : undefined;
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
  const lack = context.isOfChild
    ? undefined
    : (!plan && signOfFailedCall(sample, tab, choice)) || signOfLaterPage(sample.text);
  if (plan)
    return {
      ...plan,
      advice,
      lack,
      recipe: {
        ...plan.recipe,
        records: { ...plan.recipe.records, standard: sample.spec.standard, unmapped: sample.spec.unmapped },
        one: true,
      },
    };
  const recipe: Recipe = {
    version: FORMAT_VERSION,
    page: url,
    one: true,
    source: 'dom',
    records: sample.thing ? markupSpecOf(choice, sample.text) : sample.spec,
  };
  const reader = new RecordReader(recipe.records);
  const { records: shown, rows: shownRows } = reader.readDom(sample.text.dom);
  const asSent = reader.readDom(Payload.of(sent).dom);
  if (hasSteps(context) || !shown.every((record, index) => isSameMarkupRecord(record, asSent.records[index] ?? {})))
    return { recipe: { ...recipe, browser: true }, advice, shownRows, lack };
  const fetcher = new PageFetcher(new Client(context));
  keepInHand(fetcher, [{ position: numberedPosition(recipe, 0), page: { payload: Payload.of(sent), ...asSent } }]);
  return { recipe, fetcher, advice, shownRows, lack };
}
