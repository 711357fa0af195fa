// Gives each column its name: a standard one for the usual roles, and else the page's own.

import { unusedName, wordsOf } from '../../../model/names.ts';
import { ROLE_LABELS, ROLE_MARKS } from '../../../model/words/markup-names.ts';
import { type DomNode, fold, isHeading, within } from '../../formats/dom.ts';
import { seenText, trimmed } from '../../selectors/shown-values.ts';
import { leadsAnywhere } from './boilerplate.ts';
import { type Column, nodesOf, textsOf } from './column.ts';
import { belongsTo, isRowAction, leadsToFiles, mainLink } from './item-links.ts';
import { marksOf, nameFrom } from './marks.ts';
import { repeats } from './merge.ts';
import { isOwnPrice } from './prices.ts';
import { contentOf, meanLength, shareOf } from './value-types.ts';

type Standard = keyof typeof ROLE_MARKS;

/** A part with no name that fewer items have than this goes with the rest. */
const RARE = 0.2;
const LEAST_DESCRIPTION = 40;

const labelOf = ({ label }: Column): string | undefined =>
  (label &&
    trimmed(fold(label))
      .replace(/\s*[:：]$/, '')
      .trim()) ||
  undefined;
const isMarkedAs = (column: Column, role: Standard): boolean =>
  marksOf(column).some((mark) => ROLE_MARKS[role].test(mark));
const isLabelledAs = (column: Column, role: Standard): boolean => ROLE_LABELS[role].test(labelOf(column) ?? '');
const isFreeFor = (column: Column, role: Standard): boolean =>
  !labelOf(column) ||
  isLabelledAs(column, role) ||
  (role === 'author' && isMarkedAs(column, role)) ||
  (role === 'date' && /published|posted|entry date/.test(marksOf(column).join()));

function linkAround(node: DomNode): DomNode | undefined {
  return node.closest(leadsAnywhere) ?? within(node.dom, node).find(leadsAnywhere);
}

function isMostlyLink(node: DomNode): boolean {
  const link = linkAround(node);
  return link !== undefined && seenText(link).length * 2 >= seenText(node).length;
}

/** The kind of page that a column's links lead to, as the folder or the parameter that they share. */
function targetOf(column: Column): string {
  const links = nodesOf(column).map((node) => linkAround(node)?.attribs.href ?? '');
  const kinds = links.map(
    (href) =>
      /[/?&=](author|user|member|profile|people|categor(?:y|ies)|tag|topic|brand|genre|cat)(?:s|ged|list\.php|\.php)?(?:[/=?]|$)/i
        .exec(href)?.[1]
        ?.toLowerCase() ?? '',
  );
  return shareOf(kinds, (kind) => kind === kinds[0]) >= 0.8 ? (kinds[0] ?? '').replace(/^cat.*/, 'category') : '';
}

/** Whether a text is in a heading, and is not what follows the heading's link. */
function beginsHeading(node: DomNode): boolean {
  const heading = node.closest((one) => isHeading(one) || one.nodeName === 'dt');
  return (
    heading !== undefined &&
    !within(node.dom, heading).some(
      (one) => leadsAnywhere(one) && one.end < node.order && seenText(one).length > 3 && !linkAround(node),
    )
  );
}

function scoreAsTitle(column: Column, count: number): number {
  const texts = textsOf(column);
  const nodes = nodesOf(column);
  const length = meanLength(texts);
  const variety = new Set(texts).size / count;
  const isHeaded = shareOf(nodes, (node) => beginsHeading(node)) > 0.5;
  // What is left of a text without its link is no link, but most of a link's own words are.
  const isInLink = (node: DomNode): boolean => length > 20 && node.closest(leadsAnywhere) !== undefined;
  const isLinked = shareOf(nodes, column.without ? isInLink : isMostlyLink) > 0.5;
  const isPerson =
    (isMarkedAs(column, 'author') || isLabelledAs(column, 'author')) && (!column.heading || marksOf(column).length > 1);
  const evidence =
    (isHeaded ? 3 : 0) + (isLinked ? 2 : 0) + (isMarkedAs(column, 'title') || isLabelledAs(column, 'title') ? 2 : 0);
  const isFigure = column.valueType !== undefined || (evidence === 0 && !/\p{L}/u.test(texts.join()));
  const fit =
    Math.min(1, length / 20) -
    (length > 150 ? 2.5 : 0) -
    (shareOf(texts, (text) => text.includes('\n')) > 0.2 && !isHeaded ? 1.5 : 0) -
    Number(isFigure) * 4 -
    (isPerson ? 3 : 0) -
    (isFreeFor(column, 'title') ? 0 : 2);
  const isOther =
    !isHeaded &&
    (isMarkedAs(column, 'description') ||
      /categ|tag/.test(targetOf(column)) ||
      (evidence === 0 && length > LEAST_DESCRIPTION && shareOf(texts, (text) => /[.!?…。]$/.test(text)) > 0.7));
  return (
    (evidence + fit + 0.5 - (isOther ? 2 : 0)) *
    (0.3 * (texts.length / count) + 0.7 * variety) *
    (texts.length >= count / 2 ? 1 : 0.3)
  );
}

function best(columns: Column[], score: (column: Column) => number, least = 0): Column | undefined {
  const scored = columns.map((column, index) => ({ column, score: score(column) - index * 0.01 }));
  return scored.filter((one) => one.score > least).sort((a, b) => b.score - a.score)[0]?.column;
}

/** Names the columns of one list, and leaves out those that add nothing. */
class Naming {
  readonly #names = new Map<Column, string>();
  readonly #count: number;
  readonly #ofItem: string[];
  #columns: Column[];
  #main: Column | undefined;

  constructor(columns: Column[], items: DomNode[]) {
    this.#columns = columns;
    this.#count = items.length;
    this.#ofItem = wordsOf(items[0]?.classes.slice(0, 2).join(' ') ?? '').split(' ');
  }

  get named(): [name: string, column: Column][] {
    const texts = this.#columns.filter(({ kind }) => kind === 'text');
    const title = best(texts, (column) => scoreAsTitle(column, this.#count), 0.5);
    this.#main = mainLink(this.#ofKind('link'), title);
    this.#dropNeedless(title);
    this.#nameCells();
    this.#claim('title', title);
    this.#nameRoles();
    for (const column of this.#unnamed.filter(({ kind }) => kind !== 'link' && kind !== 'stated'))
      if (!this.#illustrates(column)) this.#nameByPage(column);
    for (const link of this.#ofKind('link')) this.#claim(this.#nameOfLink(link), link);
    for (const column of this.#ofKind('stated')) this.#claim(this.#nameOfStated(column), column);
    const rank = (column: Column): number => ['url', 'title'].indexOf(this.#names.get(column) as string);
    const kept = this.#columns.filter((column) => this.#names.has(column));
    const ordered = kept.some(({ heading }) => heading)
      ? this.#withLinksAfterTexts(kept)
      : this.#withLinksAfterTexts(kept).sort((a, b) => rank(b) - rank(a));
    return ordered.map((column) => [this.#names.get(column) as string, column]);
  }

  /** The columns that say again what a named one says, or are buttons. */
  readonly dropped: Column[] = [];

  get #unnamed(): Column[] {
    return this.#columns.filter((column) => !this.#names.has(column));
  }

  #ofKind(kind: Column['kind']): Column[] {
    return this.#unnamed.filter((column) => column.kind === kind);
  }

  #claim(name: string | undefined, column: Column | undefined): void {
    if (name && column && !this.#names.has(column))
      this.#names.set(column, unusedName(name, new Set(this.#names.values())));
  }

  #isTaken(name: string): boolean {
    return [...this.#names.values()].includes(name);
  }

  #dropNeedless(title: Column | undefined): void {
    const links = this.#ofKind('link');
    const kept = [title ?? [], this.#main ?? []].flat();
    const hasNoWords = (link: Column): boolean =>
      link.kind === 'link' && (link.says !== undefined || nodesOf(link).every((node) => seenText(node) === ''));
    const weight = (column: Column): number =>
      column.values.size - (column.kind === 'icon' || column.kind === 'stated' || hasNoWords(column) ? 1000 : 0);
    for (const column of this.#columns.toSorted((a, b) => weight(b) - weight(a)).filter((one) => !kept.includes(one))) {
      const isAction = column.kind === 'link' && isRowAction(column, links, this.#main, this.#count);
      if (isAction || (column.values.size > 0 && kept.some((other) => repeats(column, other))))
        this.dropped.push(column);
      else kept.push(column);
    }
    this.#columns = this.#columns.filter((column) => kept.includes(column));
  }

  /** The main value of each cell has the cell's heading. */
  #nameCells(): void {
    for (const heading of new Set(this.#columns.flatMap((column) => column.heading ?? []))) {
      const inCell = this.#unnamed.filter((column) => column.heading === heading && column.kind !== 'link');
      const score = (column: Column): number =>
        column.kind === 'text' || column.kind === 'list'
          ? 3 +
            Math.round((column.values.size / this.#count) * 2) +
            Math.max(0, scoreAsTitle(column, this.#count)) / 10 -
            (column.label || column.isFormerPrice ? 2 : 0) -
            inCell.indexOf(column) * 0.2
          : 1;
      this.#claim(heading, best(inCell, score));
    }
  }

  #nameRoles(): void {
    const free = (role: Standard): Column[] =>
      this.#unnamed.filter((column) => /^(?:text|icon|list)$/.test(column.kind) && isFreeFor(column, role));
    const fill = ({ values }: Column): number => values.size / this.#count;
    const prices = this.#unnamed.filter(
      (column) =>
        isOwnPrice(column) ||
        (isMarkedAs(column, 'price') &&
          column.kind === 'text' &&
          shareOf(textsOf(column), (text) => /\d/.test(text)) > 0.5),
    );
    this.#claim(
      'old_price',
      prices.find(({ isFormerPrice }) => isFormerPrice),
    );
    this.#claim(
      'price',
      best(
        prices.filter((one) => free('price').includes(one) && !isMarkedAs(one, 'pay')),
        (one) => fill(one) + Number(one.valueType === 'price') + Number(isMarkedAs(one, 'price')) / 2,
      ),
    );
    const isDate = (column: Column): boolean =>
      column.valueType === 'date' ||
      (!column.valueType &&
        (nodesOf(column)[0]?.nodeName === 'time' ||
          (isMarkedAs(column, 'date') && meanLength(textsOf(column)) < 40 && /\d/.test(textsOf(column).join()))));
    this.#claim(
      'date',
      best(
        free('date').filter(isDate),
        (one) =>
          fill(one) +
          Number(one.valueType === 'date') +
          shareOf(textsOf(one), (text) => /\d{4}/.test(text)) -
          Number(/updated|modified|\bend\b|last/.test(marksOf(one).join())) / 2,
      ),
    );
    const isPerson = (column: Column): number =>
      !column.valueType &&
      meanLength(textsOf(column)) < 60 &&
      shareOf(textsOf(column), (text) => /\p{L}/u.test(text)) > 0.7
        ? Number(isMarkedAs(column, 'author') || isLabelledAs(column, 'author')) +
          Number(/author|user|member|profile/.test(targetOf(column))) / 2
        : 0;
    this.#claim(
      'author',
      best(free('author').filter(isPerson), (one) => isPerson(one) + fill(one) * 2),
    );
    const asDescription = (column: Column): number => {
      const length = meanLength(textsOf(column));
      const isMarked = isMarkedAs(column, 'description') || isLabelledAs(column, 'description');
      const isOwn = !this.#nameByMarks(column)?.match(/address|location|title|name/);
      return column.kind === 'text' && !column.valueType && (isMarked || (length >= LEAST_DESCRIPTION && isOwn))
        ? Math.log(2 + length) * fill(column) + Number(isMarked)
        : 0;
    };
    this.#claim('description', best(free('description'), asDescription));
    const images = this.#ofKind('image').filter((one) => !isMarkedAs(one, 'avatar'));
    const image = best(
      images.length > 0 ? images : this.#ofKind('image'),
      (one) => 1 + new Set(textsOf(one)).size / this.#count,
    );
    this.#claim(image?.stages.includes('all') ? 'images' : 'image', image);
  }

  /** A further picture within the item's text is a part of that, and no two items have theirs in one place. */
  #illustrates(column: Column): boolean {
    const isInText = (node: DomNode): boolean => node.closest(({ nodeName }) => nodeName === 'p') !== undefined;
    return column.kind === 'image' && this.#isTaken('description') && nodesOf(column).every(isInText);
  }

  #nameByMarks(column: Column): string | undefined {
    const names = marksOf(column, true)
      .map((mark) => nameFrom(mark, this.#ofItem))
      .filter(Boolean);
    return names.find((name) => !this.#isTaken(name)) ?? names[0];
  }

  #nameByContent(column: Column): string | undefined {
    const texts = textsOf(column);
    const target = targetOf(column);
    const units = texts.map((text) => /^\(?\d[\d.,]*k?\s+(\p{L}{3,})\)?$/u.exec(text)?.[1]?.toLowerCase() ?? '');
    const unit = units.toSorted((a, b) => b.length - a.length)[0];
    if (unit && shareOf(units, (one) => one && unit.startsWith(one)) >= 0.7) return unit;
    const isBadge =
      column.kind !== 'image' &&
      new Set(texts).size <= 2 &&
      texts.length < this.#count * 0.8 &&
      meanLength(texts) < 25 &&
      !column.valueType;
    const content = column.kind === 'text' && contentOf(texts);
    return target || (column.valueType !== 'number' && column.valueType) || content || (isBadge ? 'badge' : undefined);
  }

  /** What the markup states for machines is kept where nothing that a person sees has its name. */
  #nameOfStated(column: Column): string | undefined {
    const name = nodesOf(column)[0]?.attribs.itemprop ?? '';
    const standard = { name: 'title', headline: 'title', datePublished: 'date', thumbnailUrl: 'image' }[name] ?? name;
    const isOfPart = (
      nodesOf(column)[0]?.closest(({ attribs }) => 'itemscope' in attribs)?.attribs.itemprop ?? ''
    ).match(/author|publisher|logo|image/);
    const tells = new Set(textsOf(column)).size > 1 || /currency|availab/i.test(name);
    return tells && !isOfPart && !this.#isTaken(standard) && name !== 'position' ? standard : undefined;
  }

  #nameByPage(column: Column): void {
    const { kind, heading, valueType } = column;
    const label = labelOf(column);
    const marked = this.#nameByMarks(column);
    const isNote = column.roles[0]?.steps[0]?.startsWith('following-sibling::*');
    // Words such as "in" or "Filed under" lead up to a value, and do not name it.
    const isName =
      label &&
      (/[:：]\s*$/.test(column.label ?? '') || (!/^\p{Ll}{1,3}$/u.test(label) && !/categ|tag/.test(targetOf(column))));
    const names = [
      isName && label,
      isNote && 'note',
      /categ|tag/.test(targetOf(column)) && targetOf(column),
      marked,
      this.#nameByContent(column),
    ].flatMap((name) => name || []);
    if (column.values.size < this.#count * RARE && this.#count >= 10 && (names.length === 0 || (heading && !label)))
      return;
    if (kind === 'image' && names.length === 0 && column.values.size < this.#count / 2) return;
    const plain = { image: 'image', list: 'tags', icon: 'icon' }[kind as string] ?? valueType ?? 'text';
    const spare = plain === 'text' ? namesForWords(textsOf(column)) : [plain];
    const all = [...names, ...(names.length > 0 ? [] : spare)].map((name) => (kind === 'list' ? pluralOf(name) : name));
    const options = heading ? all.map((name) => `${heading} ${name}`) : all;
    this.#claim(options.find((name) => !this.#isTaken(name)) ?? (options[0] as string), column);
  }

  #ownerOf(link: Column): Column | undefined {
    return link.says
      ? undefined
      : this.#columns.find((one) => one.kind !== 'link' && this.#names.has(one) && belongsTo(link, one));
  }

  /** Whether a link's address says more than its text. That of a tag or a date does not. */
  #isWorthKeeping(link: Column, owner: Column | undefined): boolean {
    if (link === this.#main || leadsToFiles(link)) return true;
    const urls = textsOf(link);
    const isList = link.stages.includes('all');
    if (owner && this.#names.get(owner) === link.heading && !isList) return true;
    const isImplied =
      owner &&
      (isList ||
        owner.valueType ||
        /categ|tag/.test(`${targetOf(owner)} ${marksOf(owner)}`) ||
        this.#names.get(owner) === 'description' ||
        urls.every((url) => /^(?:mailto|tel):/.test(url)));
    const isRare = link.says ? !/\p{L}/u.test(link.says) : link.values.size < this.#count * RARE;
    return !isImplied && !isRare && new Set(urls).size > 1;
  }

  #nameOfLink(link: Column): string | undefined {
    const owner = this.#ownerOf(link);
    const { heading, says } = link;
    if (link === this.#main && !heading) return 'url';
    if (!this.#isWorthKeeping(link, owner)) return undefined;
    const isAlone = this.#columns.filter((one) => one.heading === heading).length === 1;
    const names = [
      isAlone && heading,
      says && trimmed(says),
      owner && this.#names.get(owner),
      heading,
      labelOf(link),
      this.#nameByMarks(link),
    ];
    const base = names.find(Boolean) || 'link';
    const isOurs = /^[a-z_\d]+$/.test(base) && !heading && !says;
    return `${base}${isOurs ? '_' : ' '}${link.stages.includes('all') ? 'urls' : 'url'}`;
  }

  #withLinksAfterTexts(columns: Column[]): Column[] {
    const owners = new Map(
      columns.map((column) => [column, column.kind === 'link' ? this.#ownerOf(column) : undefined]),
    );
    return columns.flatMap((column) =>
      owners.get(column) ? [] : [column, ...columns.filter((link) => owners.get(link) === column)],
    );
  }
}

/** For words that nothing names: what they are like, the likeliest first. */
function namesForWords(texts: string[]): string[] {
  if (meanLength(texts) >= LEAST_DESCRIPTION) return ['details', 'text'];
  const kinds = new Set(texts).size;
  const recur = kinds > 1 && kinds * 2 <= texts.length && !texts.some((text) => /\d/.test(text));
  const areNames = shareOf(texts, (text) => /^\p{Lu}[\p{L}.'’-]*(?: \p{Lu}[\p{L}.'’-]*){1,3}$/u.test(text)) >= 0.7;
  return [...(recur ? ['category', 'type'] : areNames && kinds > 1 ? ['name'] : []), 'text'];
}

const pluralOf = (name: string): string =>
  ({ tag: 'tags', category: 'categories', cat: 'categories', author: 'authors' })[name] ?? name;

/** The columns that are written, by name and in order, and those that are left out on purpose. */
export function nameColumns(columns: Column[], items: DomNode[]): { named: [string, Column][]; dropped: Column[] } {
  const naming = new Naming(columns, items);
  return { named: naming.named, dropped: naming.dropped };
}
