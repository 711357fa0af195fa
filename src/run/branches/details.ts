import { hash } from 'node:crypto';
import { BrowserPool } from '../../browser/pool.ts';
import { linksIn } from '../../extract/controls/links.ts';
import { linkFor, linkPattern } from '../../extract/controls/record-links.ts';
import { anchorsIn, PageLinks } from '../../extract/controls/row-links.ts';
import { isHeading, within } from '../../extract/formats/dom.ts';
import { lineageOf, wholeOf } from '../../extract/lineage.ts';
import type { Context } from '../../harvest/context.ts';
import { type Batches, type Ending, stuck } from '../../harvest/ending.ts';
import { faultOfRedirect } from '../../harvest/items/redirects.ts';
import { ownTemplateStore, Templates } from '../../learn/item/templates.ts';
import { DowserError, isFault, UsageError } from '../../model/errors.ts';
import {
  asText,
  entriesOf,
  flatEntries,
  type Json,
  type JsonObject,
  objectFrom,
  parseJson,
  stringifyJson,
} from '../../model/json.ts';
import { counted } from '../../model/log.ts';
import { comparable, ignoring, unusedName, wordsOf } from '../../model/names.ts';
import { keysOf } from '../../model/request-tree.ts';
import { tokenIn } from '../../model/secret-names.ts';
import { canonicalUrl, partsOf } from '../../model/urls.ts';
import { Choice } from '../../network-sniffer/ranking/choice.ts';
import type { ListView } from '../../network-sniffer/ranking/list-view.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { withEnvironment, withoutGivenSecrets } from '../../recipe/values.ts';
import { HostHealth } from '../host-health.ts';
import { PageReader } from '../item-reader.ts';
import type { RecipeOptions } from '../options.ts';
import { noteProblem } from '../report.ts';
import type { JobContext } from '../run.ts';

const LEAST_LINKED = 0.6;
const ATTEMPTS = 2;
const MOSTLY_GONE = 0.5;

/** How a record leads to its own page, from the links that the page showed for the first of them. */
function patternFrom(rows: JsonObject[], seen: ListView[], base: string): string | undefined {
  const records = rows.slice(0, 300).map(wholeOf);
  const items = seen.flatMap((shown) => shown.items);
  // A card also links to its seller or category; the link in its heading is its own.
  const headings = items.flatMap((item) =>
    within(item.dom, item)
      .filter(isHeading)
      .map((node) => node.closest(({ nodeName }) => nodeName === 'a') ?? node),
  );
  const doms = [...new Set(items.map(({ dom }) => dom))];
  const actions = new Set(
    doms.flatMap((dom) => new PageLinks(anchorsIn(dom)).repeated().flatMap(({ url, own }) => (url === own ? [] : url))),
  );
  const reads = (link: string): boolean => !actions.has(link) && !tokenIn(link)?.guardsAction;
  const links = [...new Set([...headings, ...items].flatMap((node) => linksIn(node.dom, [node])))].filter(reads);
  const best = linkPattern(records, links, base);
  if (best && best.found.size >= Math.min(records.length, items.length) * LEAST_LINKED) return best.pattern;
  const [name] =
    flatEntries(records[0] ?? {}).find(
      ([field, value]) =>
        /^(?:url|link|href|permalink|(?:html|web|detail|canonical|absolute)_?url)$/i.test(field) &&
        typeof value === 'string' &&
        canonicalUrl(value, base) &&
        reads(canonicalUrl(value, base) as string),
    ) ?? [];
  return name && `{${name}}`;
}

/** The row, then what only its page says. Where the two disagree, the page's value gets a name of its own. */
function merged(row: JsonObject, url: string | undefined, detail: JsonObject = {}): JsonObject {
  const entries: [string, Json][] = [...entriesOf(row), ['_url', url ?? null]];
  for (const [name, value] of entriesOf(detail)) {
    const isNew = !(name in row) || row[name] === null;
    if (isNew || stringifyJson(value) !== stringifyJson(row[name] ?? null))
      entries.push([isNew ? name : unusedName(`${name}_detail`, new Set(entries.map(([one]) => one))), value]);
  }
  return objectFrom(entries);
}

/** Whether a redirect keeps the id or name that the address ends with. */
function keepsLastPart(landed: string, asked: string): boolean {
  const last = [...partsOf(asked).values()].findLast(Boolean) ?? '';
  const mark = last.match(/\d{3,}/g)?.at(-1) ?? last;
  // A waiting room keeps the whole address in a parameter, to send its visitor back.
  const own = [...partsOf(landed)].filter(([at]) => keysOf(at).length <= 2 || at.startsWith('hash'));
  return own.some(([, part]) => part === mark || wordsOf(part).split(' ').includes(mark));
}

/** Whether a page's record is called what the row is. */
function namesRow(detail: JsonObject, row: JsonObject): boolean {
  const texts = flatEntries(wholeOf(row)).filter(([, value]) => typeof value === 'string' && /\p{L}{3}/u.test(value));
  const titles = texts.filter(([name]) => /^(?:title|name|headline|label)$/i.test(name));
  const own = flatEntries(detail).flatMap(([name, value]) => (name === 'text' ? [] : comparable(asText(value))));
  return (titles.length > 0 ? titles : texts).some(([, value]) =>
    own.some((text) => text.includes(comparable(`${value}`))),
  );
}

/** Follows each record of a list to its own page. The list is read first, so that it has no time to shift. */
export async function* withDetails(
  list: Batches,
  seen: () => ListView[],
  context: Context,
  job: JobContext,
  options: RecipeOptions,
): Batches {
  const { run, report, log } = job;
  const rows: JsonObject[] = [];
  let ending: Ending = stuck('stopped');
  try {
    for (let step = await list.next(); ; step = await list.next()) {
      if (step.done) ending = step.value;
      else for (const row of step.value) rows.push(row);
      if (step.done || rows.length >= (options.limit ?? Infinity)) break;
    }
  } finally {
    await list.return(stuck('stopped'));
  }
  if (rows.length === 0) return ending;
  rows.length = Math.min(rows.length, options.limit ?? Infinity);
  const recipe = (): Recipe => run.recipe as Recipe;
  const { secrets } = context;
  const { page: base, details } = withEnvironment(recipe(), context.environment, secrets);
  const pattern = details?.url || patternFrom(rows, seen(), base);
  if (!pattern)
    throw new UsageError(
      "No link on the page leads from a record to its own page; say how, as in --details '/item/{id}'.",
    );
  const remember = (templates = recipe().details?.templates): void =>
    run.amend({
      details: {
        ...recipe().details,
        url: withoutGivenSecrets({ page: pattern }, secrets).page,
        templates: templates?.length ? templates : undefined,
      },
    });
  if (!details?.url) remember();
  const urls = rows.map((row) => linkFor(pattern, lineageOf(row)?.base || base, row, wholeOf(row)));
  if (!urls.some(Boolean)) throw new DowserError(`No record has the values for the address ${pattern}; correct it.`);

  const own = { ...context, steps: [] };
  const [browsers, health] = [new BrowserPool(own), new HostHealth(own)];
  const book = new Templates(own, ownTemplateStore(recipe().details?.templates ?? [], remember));
  const sql = run.memory?.store.isLasting ? run.memory.store.sql : undefined;
  const earlier = async (url: string): Promise<JsonObject | undefined> => {
    const json = sql?.value<string>('SELECT json FROM details WHERE url = ?', secrets.sealed(url));
    return json === undefined ? undefined : (parseJson(json) as JsonObject);
  };
  const reader = new PageReader(own, browsers, book, { choice: new Choice(), heal: options.heal !== false, earlier });
  const isIgnored = ignoring(run.tracking.ignore ?? []);
  const reuses = !options.allDetails && (options.reuseDetails || details?.reuse);
  const counts = { gone: 0, failed: 0 };
  const detailOf = async (row: JsonObject, url: string | undefined): Promise<JsonObject> => {
    if (!url) return merged(row, url);
    const [shown, stored] = [secrets.inRecord(url), secrets.sealed(url)];
    const print = hash('sha1', stringifyJson(flatEntries(row).filter(([name]) => !isIgnored(name))), 'base64');
    // What this run fetched before it was stopped is kept even when all are asked for.
    const isKept = sql?.run(
      'UPDATE details SET is_current = max(is_current, 1) WHERE url = ? AND row = ? AND is_current >= ?',
      stored,
      print,
      reuses ? 0 : 2,
    );
    if (isKept) return merged(row, shown, await earlier(url));
    for (let attempt = 1; ; attempt++) {
      try {
        const {
          records: [detail = {}],
          healing = [],
          landing,
        } = await health.watch(url, attempt === 1, () => reader.read(url));
        if (landing && !keepsLastPart(landing.url, url) && !namesRow(detail, row)) throw faultOfRedirect(url, landing);
        for (const change of healing) log.warn(`Healed ${change}`);
        Object.assign(report, {
          healed: report.healed || healing.length > 0,
          healing: [...report.healing, ...healing],
        });
        sql?.run('INSERT OR REPLACE INTO details VALUES (?, ?, ?, 2)', stored, print, stringifyJson(detail));
        return merged(row, shown, detail);
      } catch (error) {
        if (!(error instanceof DowserError) || job.signal.aborted) throw error;
        const isGone = isFault(error, 'gone');
        if (!isGone && attempt < ATTEMPTS && health.mayRetry(error)) continue;
        counts[isGone ? 'gone' : 'failed']++;
        noteProblem(report, isGone ? 'gone' : 'failures', url, error.message, context.secrets);
        log[isGone ? 'info' : 'warn'](error.message);
        return merged(row, shown);
      }
    }
  };

  try {
    await Promise.all([book.refresh(), context.renderer.close()]);
    log.info(`Following each record to its own page, such as ${urls.find(Boolean)}`);
    const ahead: Promise<JsonObject>[] = [];
    const width = context.gate.concurrency * Math.min(new Set(urls.map((url) => url && new URL(url).host)).size, 16);
    for (let index = 0; index < rows.length; index++) {
      for (let next = index + ahead.length; ahead.length < width && next < rows.length; next++)
        ahead[ahead.push(detailOf(rows[next] as JsonObject, urls[next])) - 1]?.catch(() => undefined);
      yield [await (ahead.shift() as Promise<JsonObject>)];
    }
  } finally {
    await browsers.close();
  }
  if (!ending.isEnd) return ending;
  if (counts.failed > 0)
    return {
      ...stuck(`${counted(counts.failed, 'page')} could not be read, the first because: ${report.failures[0]?.reason}`),
      mayResume: true,
    };
  if (counts.gone > Math.max(2, rows.length * MOSTLY_GONE))
    return stuck(
      `the page is gone for ${counted(counts.gone, 'record')}, so ${pattern} is probably not their address; correct it`,
    );
  return {
    ...ending,
    reason:
      counts.gone > 0 ? `${ending.reason}; the page is gone for ${counted(counts.gone, 'record')}` : ending.reason,
  };
}
