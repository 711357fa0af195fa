// Decides which of a list's roles are values: which are read whole, and which are taken apart.

import { type DomNode, fold, isBlock, isHeading, TEXT, within } from '../../formats/dom.ts';
import { attributeOf } from '../../selectors/node-values.ts';
import { imageOf, labelOfIcon, trimmed } from '../../selectors/shown-values.ts';
import { leadsAnywhere, type Template } from './boilerplate.ts';
import { type Column, columnOf, type Names, nodesOf, textsOf } from './column.ts';
import { headingOf } from './headings.ts';
import { priceColumns } from './prices.ts';
import { isUsual, LEAST_PROSE, presenceOf, proseIn } from './prose.ts';
import { firstOf, isCell, type Role, rolesIn, statesValue } from './roles.ts';
import { commonValueType, meanLength, shareOf } from './value-types.ts';
import { wholeColumns } from './whole-text.ts';

/** Whether an element holds what people wrote, with quotes and lists here and there, and no fixed parts. */
function isRichText({ items }: Role, columns: Column[]): boolean {
  const words = columns.filter(({ kind }) => kind === 'text' || kind === 'list');
  const steady = words.filter(({ values }) => values.size >= new Set(items).size * 0.7);
  const stray = words.filter((column) => !steady.includes(column) && !column.valueType);
  const isLong = (column: Column): boolean => textsOf(column).some(({ length }) => length >= LEAST_PROSE * 2);
  return (
    steady.length <= 1 &&
    steady.every((column) => isLong(column) && !nodesOf(column)[0]?.closest(isHeading)) &&
    stray.length >= 3 &&
    words.some(isLong) &&
    shareOf(stray, ({ label }) => label) < 0.7
  );
}

/** A cell that someone has typed has its one link in other wrappers from row to row. */
function withOneLink(cell: Role, columns: Column[], names: Names): Column[] {
  const links = columns.filter(({ kind }) => kind === 'link');
  // "Agenda" and "Minutes" are two columns, even if no row so far has both.
  if (links.length < 2 || new Set(links.map(({ says }) => says)).size > 1) return columns;
  const found = cell.nodes.map((node) => within(node.dom, node).filter(({ nodeName }) => nodeName === 'a'));
  if (found.some(([link, other]) => other || (link && !leadsAnywhere(link)))) return columns;
  const role: Role = {
    steps: [...cell.steps, 'descendant::a'],
    parent: cell,
    children: [],
    nodes: found.flat(),
    items: cell.items.filter((_, at) => found[at]?.length),
    isMany: false,
  };
  const addresses = role.nodes.map((node) => attributeOf(node, 'href'));
  const others = columns.filter((column) => !links.includes(column));
  return [...others, columnOf('link', role, addresses, { ...names, attribute: 'href' })];
}

/** Gathers the columns of a list, in the order of the page. */
export class ColumnFinder {
  readonly #template: Template;
  readonly #items: DomNode[];

  constructor(template: Template, items: DomNode[]) {
    this.#template = template;
    this.#items = items;
  }

  columnsIn(role: Role, above: Names = {}): Column[] {
    const first = firstOf(role);
    const kind = this.#template.kindOf(role);
    const own = role.parent && !above.heading ? this.#headingOf(role) : undefined;
    const names = { heading: above.heading ?? own, label: role.label ?? above.label };
    if (kind) return kind === 'link' ? this.#addresses(role, names, this.#template.textsOf(role).find(Boolean)) : [];
    if (statesValue(first)) {
      const attribute = first.nodeName === 'meta' ? 'content' : 'href';
      return [
        columnOf(
          'stated',
          role,
          role.nodes.map((node) => attributeOf(node, attribute)),
          { attribute },
        ),
      ];
    }
    const columns = [...this.#addresses(role, names), ...this.#picture(role, names), ...this.#contentOf(role, names)];
    const isTitle =
      (isHeading(first) || first.nodeName === 'dt') && columns.filter((column) => column.kind === 'text').length > 1;
    return own || isTitle ? this.#asCell(role, withOneLink(role, columns, names), names) : columns;
  }

  #headingOf(role: Role): string | undefined {
    const at = role.nodes.findIndex(({ attribs }) => !attribs.colspan);
    const node = role.nodes[at];
    const item = this.#items[role.items[at] ?? 0] as DomNode;
    const first = this.#items.find(({ parentNode }) => parentNode === item.parentNode) as DomNode;
    return node && node.nodeType !== TEXT ? headingOf(node, item, first) : undefined;
  }

  /** Links, stresses and line breaks do not part a cell's text. A box, a class or a price does, and so does a plain list of links. */
  #isRunningText(cell: Role, columns: Column[]): boolean {
    const template = this.#template;
    const said = columns.filter(({ kind }) => kind === 'text' || kind === 'list');
    const [only] = said.length === 1 ? said : [];
    const lettersOf = (texts: string[]): number => texts.join('').replace(/[^\p{L}\p{N}]/gu, '').length;
    const isAllOfIt = only && lettersOf(textsOf(only)) === lettersOf(template.textsOf(cell));
    const isSetApart = (role: Role): boolean => {
      const node = firstOf(role);
      const isInline = node.closest(({ nodeName }) => /^(?:a|sup)$/.test(nodeName)) !== undefined;
      const isMarked =
        node.attribs.class !== undefined &&
        !isInline &&
        lettersOf(template.textsOf(role)) < lettersOf(template.textsOf(cell));
      return (
        role !== cell &&
        template.says(role) &&
        (isMarked || (isBlock(node) && role.nodes.length * 5 > cell.nodes.length))
      );
    };
    const hasPrices = said.some(({ isFormerPrice }) => isFormerPrice);
    // Each row has the same few elements, and no words between them.
    const parts = cell.children.filter((part) => template.says(part));
    const isTemplate =
      parts.length > 1 &&
      parts.every((part) => firstOf(part).nodeName === 'span' && presenceOf(part) === 1 && !part.isMany);
    return (
      said.length > 0 &&
      !isTemplate &&
      !isAllOfIt &&
      !hasPrices &&
      !rolesIn(cell).some(isSetApart) &&
      !template.holdsControls(cell) &&
      !(only?.kind === 'text' && only.label && only.values.size === cell.nodes.length)
    );
  }

  /** A cell or a heading with one value is read whole, which also takes what only later rows have in it. */
  #asCell(cell: Role, columns: Column[], names: Names): Column[] {
    const isWords = ({ kind }: Column): boolean => kind === 'text' || kind === 'icon';
    const words = columns.filter(isWords);
    const others = columns.filter((column) => !isWords(column));
    if (isCell(firstOf(cell)) && this.#isRunningText(cell, columns)) {
      const links = columns.filter(({ kind }) => kind === 'link');
      const [link] = links.sort((a, b) => b.values.size - a.values.size || a.stages.length - b.stages.length);
      return [
        ...wholeColumns(cell, this.#template, names, [], true),
        ...this.#datesWithin(cell, names),
        ...columns.filter((column) => column === link || column.kind === 'image'),
      ];
    }
    const sizes = words.map(({ values }) => values.size);
    const areAlternatives =
      new Set(words.flatMap(({ values }) => [...values.keys()])).size === sizes.reduce((a, b) => a + b, 0);
    const isPlain = words.every(({ label, without, isFormerPrice }) => !label && !without && !isFormerPrice);
    if (!areAlternatives || !isPlain || others.some(({ kind }) => kind === 'list')) return columns;
    if (words.length > 0) return [...wholeColumns(cell, this.#template, names, [], true), ...others];

    const isBlank = others.length === 0 && !this.#template.holdsControls(cell);
    return isBlank ? [columnOf('text', cell, [], { ...names, stages: ['exact'] })] : others;
  }

  /** A cell that has a date on one line and a place on the next stays whole, and its date is a column too. */
  #datesWithin(cell: Role, names: Names): Column[] {
    const lines = cell.children.filter((part) => this.#template.says(part) && isUsual(part));
    const isWholeDate = commonValueType(this.#template.textsOf(cell)) === 'date';
    const dates =
      isWholeDate || lines.length < 2 ? [] : lines.flatMap((part) => wholeColumns(part, this.#template, names));
    return dates.filter(({ valueType }) => valueType === 'date');
  }

  #addresses(role: Role, names: Names, says?: string): Column[] {
    if (!role.nodes.some(leadsAnywhere)) return [];
    const links = role.nodes.map((node) => (leadsAnywhere(node) ? attributeOf(node, 'href') : undefined));
    const label = says ?? (this.#template.says(role) ? undefined : this.#iconOfLink(role));
    const stages = role.nodes.length > new Set(role.items).size ? ['all'] : [];
    return [columnOf('link', role, links, { ...names, attribute: 'href', stages, says: label && fold(label) })];
  }

  #iconOfLink({ nodes }: Role): string | undefined {
    const labels = new Set(nodes.map(labelOfIcon));
    return labels.size === 1 && nodes.length > 1 ? [...labels][0] : undefined;
  }

  #picture(role: Role, names: Names): Column[] {
    const isImage = (node: DomNode): boolean =>
      node.nodeName === 'img' || /background[^;]*url\(/.test(node.attribs.style ?? '');
    if (!role.nodes.some(isImage)) return [];
    const sources = role.nodes.map(imageOf);
    const kinds = new Set(sources).size;
    const labels = new Set(role.nodes.map(labelOfIcon)).size;
    const isTiny = role.nodes.every(({ attribs }) => Number.parseInt(attribs.width ?? attribs.height ?? '', 10) <= 24);
    const isIcon =
      isTiny ||
      (sources.length >= 3 &&
        kinds <= sources.length / 2 &&
        (kinds === 1 || labels <= kinds + 1) &&
        !/avatar|logo|thumb/i.test(firstOf(role).attribs.class ?? ''));
    if (isIcon && (kinds <= 2 || isTiny || role.nodes.every(labelOfIcon))) return this.#icon(role, names);
    const isGallery = role.isMany && role.nodes.length >= this.#items.length * 1.5;
    return [columnOf('image', role, sources, { ...names, stages: isGallery ? ['image', 'all'] : ['image'] })];
  }

  /** A picture that stands for a value: by its label, or for stars by its class. */
  #icon(role: Role, names: Names): Column[] {
    const labels = role.nodes.map(labelOfIcon);
    const isDecoration = new Set(labels).size === 1 && !names.heading && role.nodes.length >= this.#items.length * 0.9;
    const isPressed =
      role.parent &&
      firstOf(role).closest(leadsAnywhere) &&
      (new Set(labels).size === 1 || role.nodes.length > new Set(role.items).size);
    if (labels.some(Boolean))
      return isDecoration || isPressed
        ? []
        : [columnOf('icon', role, labels, { ...names, stages: role.isMany ? ['exact', 'join:,\\s'] : ['exact'] })];
    const classes = role.nodes.map(({ attribs }) => fold(attribs.class ?? '').trim());
    const [stem] = /^.*(?:rating|stars?)\b[\s_-]*/i.exec(classes[0] ?? '') ?? [];
    const isRating =
      stem &&
      !role.isMany &&
      new Set(classes).size > 1 &&
      classes.every((one) => one.startsWith(stem) && /^\w+$/.test(one.slice(stem.length)));
    const stages = [`after:${stem?.trim()}`];
    return isRating
      ? [
          columnOf(
            'icon',
            role,
            classes.map((one) => one.slice(stem.length)),
            { label: 'rating', attribute: 'class', stages },
          ),
        ]
      : [];
  }

  #contentOf(role: Role, names: Names): Column[] {
    const template = this.#template;
    if (!template.says(role)) {
      const inner = this.#eachOf(role.children, role, names);
      const hasImage = rolesIn(role).some((one) => firstOf(one).nodeName === 'img');
      const isDrawn =
        inner.length === 0 &&
        role.parent &&
        firstOf(role).nodeName !== 'a' &&
        !hasImage &&
        !template.holdsControls(role);
      return isDrawn ? this.#icon(role, names) : inner;
    }
    if (role.isMany) return [this.#members(role, names), ...this.#quietly(role.children, names)];
    if (firstOf(role).nodeType === TEXT) return wholeColumns(role, template, names);
    const prices = role.parent && priceColumns(role, template, names);
    if (prices) return [...prices, ...this.#quietly(role.children, names)];
    const prose = proseIn(role, template);
    const columns =
      prose.length === 0 ? this.#eachOf(role.children, role, names) : this.#aroundProse(role, prose, names);
    return role.parent && isRichText(role, columns) ? this.#aroundProse(role, role.children, names) : columns;
  }

  /** An element's own text as one column, and each of its other parts by itself. */
  #aroundProse(role: Role, prose: Role[], names: Names): Column[] {
    const template = this.#template;
    const apart = role.children.filter((part) => template.says(part) && !prose.includes(part));
    const labels = role.children.filter(
      (child) =>
        template.kindOf(child) === 'label' &&
        !prose.includes(child) &&
        (apart.length > 0 || firstOf(child).nodeType !== TEXT),
    );
    const label = names.label ?? (apart.length === 0 ? template.labelBeside(prose[0] as Role) : undefined);
    const loose = role.children.filter((child) => !apart.includes(child));
    const own = [
      ...wholeColumns(role, template, { ...names, label }, [...apart, ...labels]),
      ...this.#quietly(loose, names),
    ];
    const others = this.#eachOf(apart, role, names);
    return role.children.indexOf(apart[0] as Role) < role.children.indexOf(prose[0] as Role)
      ? [...others, ...own]
      : [...own, ...others];
  }

  #eachOf(children: Role[], parent: Role, names: Names): Column[] {
    const isAlone = parent.children.filter((child) => this.#template.says(child)).length <= 1;
    return children.flatMap((child) =>
      this.columnsIn(child, {
        heading: names.heading,
        label:
          this.#template.labelBeside(child) ?? (isAlone || names.label?.trim().endsWith(':') ? names.label : undefined),
      }),
    );
  }

  /** The links and pictures within a text. */
  #quietly(roles: Role[], names: Names): Column[] {
    return roles.flatMap((role) => {
      const kind = this.#template.kindOf(role);
      if (kind) return kind === 'link' ? this.columnsIn(role, names) : [];
      const hasOwnLink = names.heading !== undefined || isUsual(role);
      const own = [...(hasOwnLink ? this.#addresses(role, names) : []), ...this.#picture(role, names)];
      return [...own.filter(({ kind }) => kind !== 'icon'), ...this.#quietly(role.children, names)];
    });
  }

  #members(role: Role, names: Names): Column {
    const texts = this.#template.textsOf(role);
    return firstOf(role).nodeName === 'p' || meanLength(texts) > LEAST_PROSE * 2
      ? columnOf('text', role, texts, { ...names, stages: ['join:\\n'] })
      : columnOf('list', role, texts, {
          ...names,
          stages: texts.some((text) => trimmed(text) !== text) ? ['trim', 'all'] : ['all'],
        });
  }
}
