// Data may explain a list's text and yet not be its source, as a site's search index is for any of its pages.

import { Payload } from '../../extract/formats/payload.ts';
import { type PageText, textOfPage } from '../../extract/page-text.ts';
import { type Exchange, wasAnswered } from '../../model/observation.ts';
import { isEmbedded } from './collections.ts';
import { Region } from './match.ts';
import type { Ranked } from './ranking.ts';

/** The share of the rows that may go unmatched, or be matched by chance. */
const SLACK = 0.1;

/**
 * Whether the server drew the rows, and chose them from among a call's records. Those that it left out are then no part
 * of the list. A first page would have the call's first records, and a map draws the rest.
 */
export function isBystander({ collection, anchors, explained }: Ranked, text: PageText, traffic: Exchange[]): boolean {
  const [{ records }, shown] = [collection, anchors.length];
  if (isEmbedded(collection) || shown < 2 || records.length <= shown * (1 + SLACK) || text.showsGraphic) return false;
  const sent = traffic.findLast(
    ({ kind, response }) => kind === 'document' && response?.url === text.dom.url.split('#')[0],
  );
  if (!sent || !wasAnswered(sent)) return false;
  const isMost = (count: number): boolean => count >= shown * (1 - SLACK);
  const served = new Set(textOfPage(Payload.of(sent.response).dom).pieces.map((piece) => piece.text));
  const titles = new Set(anchors);
  const rows = [...explained].filter(({ node }) => titles.has(node));
  return (
    isMost(rows.filter((piece) => served.has(piece.text)).length) &&
    !isMost(new Region([...explained]).match(records.slice(0, shown)).anchors.length)
  );
}
