// Pages that answer 200 and show a notice in place of what was asked for.
import { comparable, wordsOf } from '../../model/names.ts';
import { REGION_MARKS } from '../../model/words/markup-names.ts';
import {
  ASIDE_HEADING,
  GONE,
  GONE_CODE,
  GONE_SUBJECT,
  NO_HITS,
  OUTAGE,
  OUTAGE_TITLE,
  STAND_INS,
} from '../../model/words/vocabulary.ts';
import { type DomNode, isHeading, isShownText, isSnapshot, perView, readText } from '../formats/dom.ts';

const LONGEST_NOTICE = 120;
const BRIEF_WORDS = 4;
const MOST_PIECES = 8;
const PARAGRAPH = 80;
const MOST_PROSE = 300;

const isGoneNotice = (words: string): boolean =>
  words.length < LONGEST_NOTICE &&
  GONE.test(words) &&
  (words.split(' ').length <= BRIEF_WORDS || GONE_SUBJECT.test(words));

/** What a page with this title and text reports. The same words within a description report nothing. */
export function noticeIn(title: string, texts: string[]): 'gone' | 'outage' | undefined {
  const heading = title || (texts[0] ?? '');
  const prose = texts.filter(({ length }) => length >= PARAGRAPH).join('');
  // An article may have any headline.
  if (prose.length >= MOST_PROSE) return undefined;
  const isShort = texts.length <= MOST_PIECES;
  const isSession = /\bsession\b/.test(heading);
  if (
    !isSession &&
    (GONE_CODE.test(heading) || isGoneNotice(heading) || (isShort && texts.slice(0, 3).some(isGoneNotice)))
  )
    return 'gone';
  const isTitled = heading.length < LONGEST_NOTICE && (OUTAGE.test(heading) || OUTAGE_TITLE.test(heading));
  return isTitled || (isShort && texts.some((text) => OUTAGE.test(text))) ? 'outage' : undefined;
}

/** Where a search says that it found nothing and goes on to show other things, the node after which those stand. */
export const standInsAfter = perView((dom): DomNode | undefined => {
  const { nodes } = dom;
  // A saved page has lost the style sheet that hid the notice until it was needed.
  const isVeiled = ({ attribs }: DomNode): boolean => REGION_MARKS.veiled.test(wordsOf(attribs.class ?? ''));
  const notice = nodes.find(
    (node) =>
      isShownText(node) &&
      (node.nodeValue ?? '').length < 200 &&
      NO_HITS.test(node.nodeValue ?? '') &&
      (isSnapshot(dom) || !node.closest(isVeiled)),
  );
  if (!notice || notice.closest(({ nodeName }) => nodeName === 'a' || nodeName === 'li')) return undefined;
  if (notice.closest(({ nodeName }) => nodeName === 'h1')) return notice;
  // One section of a search may be empty while the next has hits, so only a heading that offers something else counts.
  const heading = nodes.slice(notice.order).find((node) => isHeading(node) && !node.hidden);
  const words = heading ? comparable(readText(heading.dom, heading)) : '';
  return heading?.nodeName !== 'h1' && (ASIDE_HEADING.test(words) || STAND_INS.test(words)) ? heading : undefined;
});
