// A labelled page, and changed forms of it, as lines to learn from.

import { type Dom, type DomNode, isolate, parseHtml } from '../src/extract/formats/dom.ts';
import { type MeasuredPage, measured } from '../src/extract/items/main-text/choose-lines.ts';
import { LinedPage } from '../src/extract/items/main-text/line-features.ts';
import type { Line } from '../src/extract/items/main-text/lines.ts';
import { subjectOf } from '../src/extract/items/subject.ts';
import { textOfPage } from '../src/extract/page-text.ts';
import { groupBy } from '../src/model/groups.ts';
import { sum } from '../src/model/statistics.ts';
import type { LabelledPage } from './sets.ts';
import { labelsOf } from './text-labels.ts';
import { withoutClasses } from './variants.ts';

export interface TextExample extends MeasuredPage {
  /** For each line, whether it is main text. Undefined where the label cannot be trusted. */
  labels: (boolean | undefined)[];
}

const LEAST_PARAGRAPH = 150;

const linedPageOf = (dom: Dom): LinedPage => new LinedPage(subjectOf(textOfPage(dom)));
const lengthOf = (lines: Line[]): number => sum(lines.map(({ length }) => length));
const sourceOf = ({ pieces }: Line): DomNode['source'] => pieces[0]?.node.source;

/** Some labels are abridged. Paragraphs that they leave out of the text's own box are neither right nor wrong. */
function trustedLabels(page: LinedPage, text: string): TextExample['labels'] {
  const labels = labelsOf(page.lines, text);
  const own = page.lines.filter(({ at }) => labels[at]);
  const box = own[0]?.block.closest((node) => node.contains((own.at(-1) as Line).block));
  const builds = new Set(
    own.filter(({ length }) => length >= LEAST_PARAGRAPH).map((line) => page.builtAlike.get(line)),
  );
  const isDoubtful = (line: Line): boolean =>
    !labels[line.at] &&
    box?.contains(line.block) === true &&
    (line.block.nodeName === 'pre' ||
      (line.length - line.linked >= LEAST_PARAGRAPH && builds.has(page.builtAlike.get(line))));
  const isAbridged = lengthOf(page.lines.filter(isDoubtful)) > lengthOf(own) * 0.15;
  return page.lines.map((line) =>
    isDoubtful(line) || (isAbridged && !labels[line.at] && box?.contains(line.block)) ? undefined : labels[line.at],
  );
}

/** The same page with only the first lines of its text, as a short post has. */
function shortened({ page, labels }: TextExample): Dom {
  const { lines, subject, count } = page;
  const kept = lines.filter(({ at, length }) => labels[at] && length >= 60).slice(0, 1 + (lines.length % 3));
  const end = lines.findLastIndex(({ at }) => labels[at] !== false);
  const dropped = lines.slice((kept.at(-1)?.at ?? end) + 1, end + 1);
  const nodes = dropped.flatMap(({ block, pieces }) =>
    count.in(block) === 1 ? block : pieces.map(({ node }) => node),
  );
  return isolate(subject.dom.root.children, nodes);
}

export function textExamplesOf({ html, url, text = '' }: LabelledPage): TextExample[] {
  const dom = parseHtml(html(), url);
  const page = linedPageOf(dom);
  const whole = { ...measured(page), labels: trustedLabels(page, text) };
  const bySource = groupBy(page.lines, sourceOf);
  const changed = (other: Dom): TextExample => {
    const lined = linedPageOf(other);
    const labels = lined.lines.map((line) => whole.labels[bySource.get(sourceOf(line))?.[0]?.at ?? -1]);
    return { ...measured(lined), labels };
  };
  return [whole, changed(shortened(whole)), changed(withoutClasses(dom, []).dom)];
}
