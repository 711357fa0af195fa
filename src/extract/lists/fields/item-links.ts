// Which of an item's links is its own, and which others are worth a column.

import { tokenIn } from '../../../model/words/secret-names.ts';
import { HARMFUL, ROW_ACTION } from '../../../model/words/vocabulary.ts';
import { looksLikeButton } from '../../selectors/shown-values.ts';
import { type Column, nodesOf, textsOf } from './column.ts';
import { shareOf } from './value-types.ts';

const FILE = /\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|csv|txt|rtf|zip|gz|xml|json|epub|mp[34])(?:$|[?#])/i;

export const leadsToFiles = (link: Column): boolean => shareOf(textsOf(link), (url) => FILE.test(url)) > 0.5;
const varietyOf = (link: Column): number => new Set(textsOf(link)).size;

/** Whether a link's element stands in a text's element, or around it. */
export function belongsTo(link: Column, text: Column): boolean {
  const apart = text.without?.flatMap(({ nodes }) => nodes) ?? [];
  const links = nodesOf(link).slice(0, 8);
  const texts = nodesOf(text);
  return links.some(
    (node) =>
      texts.some((one) => one.dom === node.dom && (one.contains(node) || node.contains(one))) &&
      !apart.some((one) => one.dom === node.dom && one.contains(node)),
  );
}

function acts(link: Column): boolean {
  const words = link.says?.toLowerCase() ?? '';
  const hasToken = textsOf(link).some((url) => URL.canParse(url) && tokenIn(url)?.guardsAction);
  return link.says !== undefined && !leadsToFiles(link) && (hasToken || HARMFUL.test(words) || ROW_ACTION.test(words));
}

/** Of links that say the same in each item, one to a place on the list's page is the last choice: the item will move from there. */
const rankOf = (link: Column): number => (link.says ? 1 + Number(nodesOf(link)[0]?.attribs.href?.[0] === '#') : 0);

/** The link of the title; else the one that most items have for themselves. */
export function mainLink(links: Column[], title: Column | undefined): Column | undefined {
  const single = links.filter((link) => !link.stages.includes('all') && !acts(link));
  const ofTitle = single.filter(
    (link) => title && belongsTo(link, title) && !link.says && link.values.size * 2 >= title.values.size,
  );
  const distinct = single.filter(
    (link) =>
      varietyOf(link) >= (title?.values.size ?? 0) * 0.7 && textsOf(link).every((url) => !/^(?:mailto|tel):/.test(url)),
  );
  return (ofTitle.length > 0 ? ofTitle : distinct).toSorted(
    (a, b) => rankOf(a) - rankOf(b) || Math.round((varietyOf(b) - varietyOf(a)) / 3),
  )[0];
}

/** Whether a link is a button, a way to share the item, or one of a row of views that every item has. */
export function isRowAction(link: Column, links: Column[], main: Column | undefined, count: number): boolean {
  const [node] = nodesOf(link);
  const hostOf = (url = ''): string => (URL.canParse(url) ? new URL(url).host : '');
  const shares = [...link.values].some(([item, url]) => {
    const own = main?.values.get(item);
    const path = own?.replace(/^\w+:\/\/[^/]+/, '') ?? '';
    return (
      path.length > 3 &&
      hostOf(url) !== hostOf(own) &&
      [path, encodeURIComponent(path)].some((one) => url.split('?')[1]?.includes(one))
    );
  });
  if (shares || acts(link)) return true;
  const isView = (one: Column): boolean =>
    one.says !== undefined &&
    one.values.size >= count * 0.9 &&
    !leadsToFiles(one) &&
    [hostOf(node?.dom.url), ''].includes(hostOf(textsOf(one)[0]));
  const fellows = links.filter((other) => isView(other) && other.heading === link.heading);
  return isView(link) && (fellows.length > 1 || (node !== undefined && looksLikeButton(node) && !link.heading));
}
