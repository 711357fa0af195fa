import type { JsonObject } from '../../model/json.ts';
import { ROLE_MARKS } from '../../model/words/markup-names.ts';
import { FACT_LABELS } from '../../model/words/vocabulary.ts';
import { type DomNode, fold, readText, within } from '../formats/dom.ts';
import { imageOf, seenText } from '../selectors/shown-values.ts';
import { articleBodyOf } from './article-body.ts';
import { textsAt, valuesAt } from './declared.ts';
import { isInComments } from './own-prose.ts';
import { dateOf } from './page-date.ts';
import { lettersOf, type Subject } from './subject.ts';

const BY = /^(?:(?:posted|written|published|story|text) )?(?:by|von|par|por|di|door|av|автор)\b:?(?:\s+|$)/i;
const isName = (text: string | undefined): text is string => /^(?!https?:|@)[^\d\n$€£]{2,80}$/.test(text ?? '');

/** The element that holds the heading and the body, and so the article's byline and footer. */
export function frameOf(subject: Subject): DomNode | undefined {
  const { heading } = subject;
  const last = articleBodyOf(subject)?.texts.at(-1);
  return (
    last &&
    (last.closest(({ nodeName }) => nodeName === 'article') ?? heading)?.closest(
      (node) => node.contains(last) && (!heading || node.contains(heading)),
    )
  );
}

/** What a link says that it is, and the kind of archive that it leads to. */
const marksOfLink = ({ attribs: { rel = '', href = '' } }: DomNode): string =>
  `${rel} ${/\/categor(?:y|ies)\/./.test(href) ? 'category' : /\/tags?\/./.test(href) ? 'tag' : ''}`;

const linksIn = (subject: Subject, rel: RegExp): DomNode[] => {
  const frame = frameOf(subject);
  return (frame ? within(subject.dom, frame) : []).filter(
    (node) => node.nodeName === 'a' && !node.hidden && rel.test(marksOfLink(node)) && !isInComments(node, subject),
  );
};

function shownAuthor(subject: Subject): string | undefined {
  // A heading's id is made of its words, and says nothing of what it is.
  const isAnchor = (node: DomNode): boolean => lettersOf(node.attribs.id ?? '') === lettersOf(seenText(node));
  const marked = subject.marked(ROLE_MARKS.author).filter((node) => !isInComments(node, subject) && !isAnchor(node));
  const frame = frameOf(subject);
  const own = [subject.nearest(marked, 25) ?? [], marked.filter((node) => frame?.contains(node))].flat();
  const lines = subject.heading
    ? subject.text.piecesAfter(subject.heading, 6).map(({ node }) => fold(node.nodeValue ?? '').trim())
    : [];
  const nameIn = (node: DomNode): string | undefined => {
    const link = [node, ...within(node.dom, node)].find(({ nodeName }) => nodeName === 'a');
    return link && isName(seenText(link)) ? seenText(link) : seenText(node);
  };
  const texts = [
    ...linksIn(subject, /\bauthor\b/).map((node) => seenText(node)),
    ...own.map(nameIn),
    subject.fact(FACT_LABELS.author),
    ...lines.filter((line) => BY.test(line)),
  ];
  return texts
    .map((text) =>
      text
        ?.replace(BY, '')
        .replace(/(?:\s[|·•–-]|,? on)\s.*/s, '')
        .trim(),
    )
    .find(isName);
}

function codeIn(pre: DomNode): string {
  const shown = within(pre.dom, pre).filter(({ hidden }) => !hidden);
  const parts = shown.map(({ nodeName, nodeValue }) =>
    nodeName === '#text' ? nodeValue : nodeName === 'br' ? '\n' : '',
  );
  return parts.join('').replace(/^\n+/, '').trimEnd();
}

/** A line for each block, where code keeps its indents and its empty lines. */
function textWithCode(root: DomNode): string {
  const text = readText(root.dom, root);
  const lined = `\n${text}`;
  const parts: string[] = [];
  let from = 0;
  for (const pre of root.dom.nodes.filter(({ nodeName }) => nodeName === 'pre')) {
    const folded = readText(pre.dom, pre);
    const code = codeIn(pre);
    const at = lined.indexOf(`\n${folded}`, from);
    // Where elements make the lines, the code's own text has no breaks.
    if (at < 0 || fold(code).trim() !== fold(folded)) continue;
    parts.push(text.slice(from, at), code);
    from = at + folded.length;
  }
  return parts.join('') + text.slice(from);
}

export function readArticle(subject: Subject): JsonObject {
  const fields = subject.fieldsOf('article');
  const { declared, locale } = subject;
  const body = articleBodyOf(subject);
  const [shown, stated = ''] = [body ? textWithCode(body.root) : '', textsAt(fields, 'articleBody')[0]];
  const authors = [
    ...new Set(
      textsAt(fields, 'author')
        .map((name) => name.replace(BY, ''))
        .filter(isName),
    ),
  ];
  const tagged = ['author', 'article:author', 'dc.creator', 'parsely-author']
    .flatMap((name) => declared.metas(name))
    .find(isName);
  const picture = body && within(body.root.dom, body.root).find(({ nodeName }) => nodeName === 'img');
  return {
    title: subject.nameAmong([...textsAt(fields, 'headline'), ...textsAt(fields, 'name')]) ?? null,
    author: authors.join(', ') || (shownAuthor(subject) ?? tagged ?? null),
    date: dateOf(subject, textsAt(fields, 'datePublished'), FACT_LABELS.date, frameOf(subject)) ?? null,
    // Where scripts draw the body, a saved page has it only as declared.
    text: (stated.length > shown.length * 4 ? stated : shown) || null,
    language: locale.language?.replace('_', '-') ?? textsAt(fields, 'inLanguage')[0] ?? null,
    image: subject.images(valuesAt(fields, 'image'))[0] ?? (picture && imageOf(picture)) ?? null,
    url: subject.url ?? null,
  };
}

/** Where a site files an article. */
export function topicsOf(subject: Subject): JsonObject {
  const fields = subject.fieldsOf('article');
  const { declared } = subject;
  const body = articleBodyOf(subject)?.texts ?? [];
  const frame = frameOf(subject);
  const isOwn = (link: DomNode): boolean =>
    (frame?.nodeName === 'article' || Boolean(link.attribs.rel)) && !body.some((node) => link.contains(node));
  const links = linksIn(subject, /\b(?:category|tag)\b/).filter(isOwn);
  const nameOf = (link: DomNode): string => seenText(link).replace(/^#\s*/, '');
  const isCategory = (link: DomNode): boolean => /category/.test(marksOfLink(link));
  const first = (...all: string[][]): string[] => [...new Set(all.find(({ length }) => length > 0))];
  const topics = {
    categories: first(
      links.filter(isCategory).map(nameOf),
      textsAt(fields, 'articleSection'),
      declared.metas('article:section'),
    ),
    tags: first(links.filter((node) => !isCategory(node)).map(nameOf), declared.metas('article:tag')),
  };
  return Object.fromEntries(Object.entries(topics).filter(([, { length }]) => length > 0));
}
