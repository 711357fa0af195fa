// Makes the map of a page's APIs, from a visit or a HAR file.

import type { Tab } from '../browser/tab.ts';
import { htmlOf } from '../extract/selectors/node-values.ts';
import type { Context } from '../harvest/context.ts';
import type { Plan } from '../harvest/harvest.ts';
import { mapOfTraffic } from '../learn/choose/page-map.ts';
import { planFromRecording } from '../learn/list/from-recording.ts';
import { DowserError, isRefusal, messageOf } from '../model/errors.ts';
import { indentJson, type JsonObject } from '../model/json.ts';
import { Secrets } from '../model/secrets.ts';
import { Choice } from '../network-sniffer/ranking/choice.ts';
import type { DataSet } from '../network-sniffer/ranking/data-sets.ts';
import { formatHar } from '../network-sniffer/traffic/har-writer.ts';
import { Redactor } from '../network-sniffer/traffic/redactor.ts';
import type { Recipe } from '../recipe/schema.ts';
import { withEnvironment } from '../recipe/values.ts';
import { checkSteps } from '../recipe/yaml.ts';
import { closeContext, maskedLog, openContext, savable } from '../run/contexts.ts';
import { checkUrl } from '../run/options/option-values.ts';
import type { OptionsOf } from '../run/options/options.ts';
import { checkOptions } from '../run/options/options.ts';
import { describeSet, pagedRecipeOf } from './describe.ts';
import type { InlinePicture } from './export-page.ts';
import { exportPage, inlined } from './export-page.ts';
import type { ApiMap } from './map.ts';
import { minimise } from './minimal.ts';
import { type Observation, observationOf, observeFile, observePage, observePerson, type PageView } from './observe.ts';
import { openApiOf } from './openapi.ts';
import { flagsFor, overviewOf } from './overview.ts';
import { LANGUAGES } from './snippets/languages.ts';
import type { Snippet } from './snippets/snippets.ts';
import { expressionOf, snippetsFor } from './snippets/snippets.ts';
import { formatTypes } from './typescript.ts';

export type DiscoverOptions = OptionsOf<'discover'>;

/** A page's API, and the same in the formats of other tools. None of it holds a secret. */
export interface Discovery {
  map: ApiMap;
  /** For the page's main list. A recording that lacks the list's first page gives none. */
  recipe: Recipe | undefined;
  json(): string;
  html(): string;
  openApi(): string;
  har(): string;
  types(): string;
}

/** What the map's page is made from. */
export interface MapPage {
  map: ApiMap;
  picture: InlinePicture | null;
  /** For each endpoint. */
  snippets: Snippet[][];
}

function robotsWord({ exchanges, endpoint }: DataSet, { isOffline }: Observation, ignored: string[] = []): string {
  const rule = exchanges.find(({ robotsRule }) => robotsRule)?.robotsRule;
  if (rule) return `forbidden (${rule}), so not called`;
  if (isOffline) return 'not checked';
  const stopped = exchanges.every((exchange) => exchange.refusal) && exchanges[0]?.refusal;
  return stopped ? `not asked: ${stopped}` : ignored.includes(endpoint.origin) ? 'ignored, as you asked' : 'allowed';
}

async function conclude(
  observation: Observation,
  context: Context,
  options: DiscoverOptions,
): Promise<[Discovery, () => MapPage]> {
  const { url, traffic, sets, plan, isEmpty, isOffline, fault, view, anchor } = observation;
  if (isRefusal(fault) && !sets.some(({ exchanges, shown }) => shown || exchanges[0]?.refusal)) throw fault;
  const recordedPlans = sets.map((set) => planFromRecording(set, traffic, url, context.ownHeaders));
  const best =
    isOffline || sets[0]?.pages[0]?.exchange.kind === 'socket' || isEmpty || (plan && plan.recipe.source !== 'api')
      ? undefined
      : sets[0]?.pages[0];
  await context.renderer.close();
  if (best) context.gate.log.info('Finding the smallest request that gives the same records');
  const main = plan?.recipe.source === 'api' ? plan : undefined;
  const minimal =
    best && (await minimise(best, pagedRecipeOf(main, undefined) ?? recordedPlans[0]?.recipe, url, context));
  const redactor = new Redactor([...new Set([...traffic, ...(best ? [best.exchange] : [])])], url, context.secrets);
  const described = sets.map((set, index) => {
    const ownHeaders = isOffline ? {} : context.gate.headersFor(new URL(set.endpoint.origin));
    const findings = {
      number: index + 1,
      recorded: recordedPlans[index],
      robots: robotsWord(set, observation, options.ignoreRobots),
      ownHeaders,
    };
    return describeSet(set, observation, index === 0 ? { ...findings, plan: main, minimal } : findings, redactor);
  });
  const words = [
    'dowser',
    'scrape',
    url,
    // As they were given, so that a variable of the user's stays one.
    ...flagsFor(options.steps ?? []),
    ...[options.want ?? []].flat().flatMap((text) => ['--want', text]),
    ...Object.entries(options.headers ?? {}).flatMap(([name, value]) => ['--header', `${name}: ${value}`]),
    ...(typeof options.storageState === 'string' ? ['--storage-state', options.storageState] : []),
    ...(options.ignoreRobots ?? []).flatMap((origin) => ['--ignore-robots', origin]),
    ...(options.allowPrivate ? ['--allow-private'] : []),
  ];
  const command = words
    .map((word) => expressionOf(redactor.text(word), LANGUAGES.curl, redactor.placeholders))
    .join(' ');
  const whole = overviewOf(
    observation,
    described.map(({ summary }) => summary),
    command,
  );
  const map = redactor.json(whole as unknown as JsonObject) as unknown as ApiMap;
  const recipe =
    plan?.recipe ?? (map.source === 'api' && recordedPlans[0]?.startsAtFirst ? recordedPlans[0].recipe : undefined);
  const page = (): MapPage => ({
    map,
    picture: inlined(view?.picture),
    snippets: map.endpoints.map(({ request, minimal: least }, index) =>
      snippetsFor(least?.request ?? request, described[index]?.loop, redactor.placeholders),
    ),
  });
  const found: Discovery = {
    map,
    recipe: recipe && savable(recipe, context),
    json: () => `${indentJson(map as unknown as JsonObject)}\n`,
    html: () => exportPage('API map', map.title, page()),
    openApi: () => `${indentJson(openApiOf(map, [...new Set(sets.map(({ endpoint }) => endpoint))], redactor))}\n`,
    har: () =>
      formatHar(
        traffic.map((exchange) => redactor.exchange(exchange)),
        {
          title: map.url,
          _renderedHtml: view && redactor.text(htmlOf(view.text.dom.root.children)),
          _mainList: anchor && { entry: traffic.indexOf(anchor.exchange), path: anchor.spec.path },
        },
      ),
    types: () => formatTypes(map),
  };
  return [found, page];
}

/** The map of a visit that learning has made for another purpose. */
export async function mapOfVisit(
  { tab, view, plan }: { tab: Tab; view: PageView; plan: Plan | undefined },
  url: string,
  options: DiscoverOptions & { signal: AbortSignal },
  secrets: Secrets,
): Promise<MapPage> {
  const context = openContext([url], options, { secrets, signal: options.signal, log: maskedLog(undefined, secrets) });
  const observation = observationOf(url, mapOfTraffic(url, { tab, text: view.text }, plan), view);
  const [, page] = await conclude(observation, context, options).finally(() => closeContext(context));
  return page();
}

/** Maps the API of the page at a URL, or of the traffic in a HAR file. For a file nothing is requested. */
export async function discover(source: string, options: DiscoverOptions = {}): Promise<Discovery> {
  const checked = checkOptions(options);
  const secrets = new Secrets();
  const finished = new AbortController();
  const isUrl = /^[a-z][a-z\d+.-]+:\/\//i.test(source.trim());
  const recorded = isUrl ? undefined : await observeFile(source);
  const url = recorded?.url ?? checkUrl(source);
  secrets.addFromPaths([url]);
  const signal = AbortSignal.any([finished.signal, ...(checked.signal ? [checked.signal] : [])]);
  const steps = withEnvironment(checkSteps(checked.steps ?? []), process.env, secrets);
  const context = openContext([url], checked, { secrets, signal, steps, log: maskedLog(checked.log, secrets) });
  try {
    const observing =
      recorded ??
      (checked.headed
        ? observePerson(url, context, checked.until)
        : observePage(url, context, new Choice(checked.want)));
    return (await conclude(await observing, context, checked))[0];
  } catch (error) {
    if (checked.signal?.aborted) throw new DowserError('The discovery was interrupted.');
    throw error instanceof Error ? Object.assign(error, { message: secrets.mask(messageOf(error)) }) : error;
  } finally {
    finished.abort();
    await closeContext(context);
  }
}
