import type { Explorer } from '../../browser/explorer.ts';
import { findWayBack } from '../../extract/controls/pager.ts';
import { isBlank } from '../../extract/formats/reference.ts';
import { asInteger, asText, type JsonObject } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';
import { getRequest } from '../../model/observation.ts';
import { changedLeaves, differences, type Leaf, labelOf, leavesOf, withValues } from '../../model/request-tree.ts';
import { PAGE_NAME } from '../../model/words/position-names.ts';
import { regionOf } from '../../network-sniffer/ranking/list-view.ts';

/** What a page showed when it opened. */
export interface Opening {
  /** Neither its address nor its pager suggests an earlier page. */
  looksFirst: boolean;
  /** Whether these are the records that it began with. */
  beganWith(records: JsonObject[]): boolean;
}

/** The places in a page's own address that say which page of its list it shows. `following` is the next page's. */
export function pageMarks(url: string, following = url): Leaf[] {
  const changed = changedLeaves(differences(getRequest(url), getRequest(following)))
    .filter(({ before, after }) => !isBlank(before) && !isBlank(after))
    .map(({ at, before }) => ({ at, value: before ?? null }));
  const named = leavesOf(getRequest(url)).filter(({ at, value }) => {
    const name = wordsOf(labelOf(at));
    if (asInteger(value) === undefined) return /cursor|^after$|^next$|page token/.test(name);
    if (/^(?:path|hash)$/.test(name)) return new RegExp(`/(?:page|seite|pagina)/${asText(value)}\\b`).test(url);
    return PAGE_NAME.test(name) || /^(?:offset|skip|start)$/.test(name);
  });
  return changed.length ? changed : named;
}

/** The address of the list's first page, as far as the address alone can tell. */
export function firstPageUrl(url: string, following?: string): string {
  const inPath = (at: string): boolean => /^(?:hash\.)?path\./.test(at) || /\.#\d+$/.test(at);
  const marks = pageMarks(url, following).filter(({ at, value }) => !inPath(at) || (asInteger(value) ?? 0) > 1);
  return withValues(
    getRequest(url),
    marks.map(({ at }) => [at, inPath(at) ? 1 : undefined]),
  ).url;
}

/** Whether a value that the call pages by stands in the page's address under a name that says nothing. */
function holdsNumber(url: string): boolean {
  return leavesOf(getRequest(url)).some(({ value }) => (asInteger(value) ?? 0) > 0 || asText(value).length >= 16);
}

/** `sample` are records of the list that the page has shown. */
export function openingOf(url: string, explorer: Explorer | undefined, sample: JsonObject[]): Opening {
  if (!explorer) return { looksFirst: false, beganWith: () => true };
  const { text, items } = explorer.opening;
  const title = explorer.titleOf(sample);
  // A few advertisements may stand above the first record.
  const top = regionOf({ text, items: items.slice(0, Math.min(5, Math.ceil(items.length / 2))) });
  return {
    looksFirst:
      pageMarks(text.dom.url, explorer.turns[0]?.text.dom.url).length === 0 &&
      !holdsNumber(url) &&
      !findWayBack(text, items),
    beganWith: (records) =>
      top.countShown(records, title) >= Math.min(records.length, items.length, 4) / 2 ||
      // With none of the top rows they may be a second page, which the list loaded as it opened.
      regionOf(explorer.opening).countShown(records, title) >
        items.length * (top.countShown(records, title) > 0 ? 0.6 : 0.95),
  };
}
