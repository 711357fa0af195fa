// The parts of an item that say nothing about it: controls, labels, and links that every item repeats.

import { comparable, wordsOf } from '../../../model/names.ts';
import { ROW_ACTION } from '../../../model/words/vocabulary.ts';
import { type DomNode, fold, isHeading, isShownText, TEXT, within } from '../../formats/dom.ts';
import {
  isControl,
  isForScreenReaders,
  isLigature,
  isTemplateText,
  looksLikeButton,
  seenText,
} from '../../selectors/shown-values.ts';
import { columnName } from './headings.ts';
import { firstOf, isCell, type Role, rolesIn, statesValue } from './roles.ts';
import { linkOf } from './traits.ts';
import { commonValueType, meanLength, shareOf, valueTypeOf } from './value-types.ts';

/**
 * `hidden` and `control` are left out wherever they stand. A `label` may name the value beside it.
 * A `link` says the same in every item, so that only its address can be a value.
 */
export type Boilerplate = 'hidden' | 'control' | 'label' | 'link';

const LABEL_CLASS = /label|key|term|caption|prep|sep/i;

export const leadsAnywhere = ({ nodeName, attribs }: DomNode): boolean =>
  nodeName === 'a' && /^(?!#!?$|javascript:)\S/i.test(attribs.href?.trim() ?? '');

/** A title is spelt out in its page's address, where "Read more" is not. So it is a value, even if every row has the same. */
function namesItsPage({ attribs: { href = '' } }: DomNode, text: string): boolean {
  const words = wordsOf(text);
  const steps = href.replace(/[?#].*/s, '').split('/');
  return words.includes(' ') && !ROW_ACTION.test(words) && steps.some((step) => wordsOf(step) === words);
}

function isPunctuation(node: DomNode): boolean {
  const texts = [node, ...within(node.dom, node)].filter(isShownText);
  return texts.every((text) => isTemplateText(text) || /^[\s|<>=~+→]+$/.test(text.nodeValue ?? ''));
}

/** Whether the box around a role stands with two more that have a part of its class. */
function hasLikeNeighbours(role: Role): boolean {
  const holdsLike = (box: Role): boolean =>
    rolesIn(box).some(
      (one) => firstOf(one).attribs.class === firstOf(role).attribs.class || one.steps.at(-1) === role.steps.at(-1),
    );
  const outer = role.parent?.parent;
  return [outer, outer?.parent].some((box) => (box?.children.filter(holdsLike).length ?? 0) > 2);
}

/** An item's first heading may be its title, even where all on one page have the same. */
function hasEarlierHeading(role: Role): boolean {
  let root = role;
  while (root.parent) root = root.parent;
  const roles = rolesIn(root);
  return roles.slice(0, roles.indexOf(role)).some((one) => one.parent && isHeading(firstOf(one)));
}

/** Tells what each role of a list is, and what it says without the boilerplate within it. */
export class Template {
  readonly #kinds = new Map<Role, Boilerplate>();
  readonly #texts = new Map<Role, string[]>();
  /** The nodes that are no part of the text around them. */
  readonly skipped = new Set<DomNode>();

  constructor(root: Role) {
    const roles = rolesIn(root).filter(({ parent }) => parent);
    for (const role of roles.toReversed()) {
      this.#skipBarsIn(role);
      const kind = this.#unseenOrPressed(role);
      if (kind) this.#kinds.set(role, kind);
      for (const node of kind ? role.nodes : []) this.skipped.add(node);
    }
    for (const role of roles) if (!this.kindOf(role) && this.#isLabel(role)) this.#kinds.set(role, 'label');
  }

  kindOf(role: Role): Boilerplate | undefined {
    return this.#kinds.get(role);
  }

  /** One for each of its nodes. */
  textsOf(role: Role): string[] {
    const texts = this.#texts.get(role) ?? role.nodes.map((node) => (node.hidden ? '' : seenText(node, this.skipped)));
    this.#texts.set(role, texts);
    return texts;
  }

  /** Whether it has text, and is no boilerplate. */
  says(role: Role): boolean {
    return !this.kindOf(role) && this.textsOf(role).some(Boolean);
  }

  /** The text that it has in every item, but for a plural's ending. */
  constantOf(role: Role): string | undefined {
    const texts = this.textsOf(role).filter(Boolean);
    const [shortest, ...others] = [...new Set(texts.map(fold))].sort((a, b) => a.length - b.length);
    const isPlural = (text: string): boolean =>
      text.startsWith(shortest ?? '') && /^\p{Ll}{1,2}$/u.test(text.slice(shortest?.length));
    return texts.length > 1 && others.every(isPlural) ? (others.at(-1) ?? shortest) : undefined;
  }

  holdsControls(role: Role): boolean {
    return rolesIn(role).some((inner) => this.kindOf(inner) === 'control' || this.kindOf(inner) === 'link');
  }

  /** The label before a value, or the word after a count. */
  labelBeside(role: Role): string | undefined {
    const siblings = role.parent?.children ?? [];
    const at = siblings.indexOf(role);
    const isCount =
      commonValueType(this.textsOf(role)) === 'number' && !siblings.slice(at + 1).some((one) => this.says(one));
    const before =
      (siblings[at - 1]?.nodes.length ?? 0) >= new Set(role.items).size * 0.7 ? siblings[at - 1] : undefined;
    return this.#wordsOfLabel(before) ?? (isCount ? this.#wordsOfLabel(siblings[at + 1]) : undefined);
  }

  /** A label may be there for screen readers alone. */
  #wordsOfLabel(role: Role | undefined): string | undefined {
    const isLabel = role && (this.kindOf(role) === 'label' || role.nodes.every(isForScreenReaders));
    const text = isLabel ? (role.nodes.length === 1 ? this.textsOf(role)[0] : this.constantOf(role)) : undefined;
    return text && /\p{L}/u.test(text) ? text : undefined;
  }

  /** The bars between a row's actions go with them, and so does the name of one that is not to be had. */
  #skipBarsIn(role: Role): void {
    const runs = role.children.filter((child) => firstOf(child).nodeType === TEXT);
    const named = role.children.filter((child) => this.kindOf(child) === 'link').map((link) => this.constantOf(link));
    const isBar = (run: Role): boolean =>
      run.nodes.every((node) => isPunctuation(node) || named.includes(seenText(node)));
    const isIdle = (child: Role): boolean => (runs.includes(child) ? isBar(child) : !this.says(child));
    if (runs.length === 0 || !role.children.every(isIdle) || !this.holdsControls(role)) return;
    for (const run of runs) this.#kinds.set(run, 'control');
    for (const node of runs.flatMap(({ nodes }) => nodes)) this.skipped.add(node);
  }

  #unseenOrPressed(role: Role): Boilerplate | undefined {
    const { nodes } = role;
    const first = firstOf(role);
    if (nodes.every((node) => (node.hidden && !statesValue(node)) || isForScreenReaders(node) || isLigature(node)))
      return 'hidden';
    if (first.nodeType === TEXT) return undefined;
    const texts = this.textsOf(role);
    const isAlike =
      new Set(texts).size <= Math.max(1, Math.min(3, texts.length / 3)) &&
      !texts.some((text) => /\d/.test(text) && valueTypeOf(text));
    const isScripted = (node: DomNode): boolean =>
      node.nodeName === 'a' &&
      Object.keys(node.attribs).some((name) => /^(?:href$|data-url$|onclick$)/.test(name)) &&
      !leadsAnywhere(node);
    const labelsControl = (node: DomNode): boolean =>
      node.nodeName === 'label' && ('for' in node.attribs || within(node.dom, node).some(isControl));
    const isPressed = (node: DomNode): boolean =>
      isControl(node) || isScripted(node) || labelsControl(node) || (looksLikeButton(node) && !leadsAnywhere(node));
    const holdsMore = rolesIn(role).some(
      (inner) => inner !== role && leadsAnywhere(firstOf(inner)) && (this.kindOf(inner) === 'link' || this.says(inner)),
    );
    if (/^(?:select|input|textarea)$/.test(first.nodeName)) return 'control';
    if (shareOf(nodes, isPressed) > 0.7 && isAlike && !holdsMore && !leadsAnywhere(first)) return 'control';
    return this.#isRepeatedLink(role, isAlike) ? 'link' : undefined;
  }

  #isRepeatedLink(role: Role, isAlike: boolean): boolean {
    const first = firstOf(role);
    const text = this.constantOf(role) ?? (isAlike && looksLikeButton(first) ? this.textsOf(role)[0] : undefined);
    if (!leadsAnywhere(first) || !text || text.length > 40 || valueTypeOf(text) || first.closest(isHeading))
      return false;
    // A script may take its target from another attribute.
    const targets = new Set(role.nodes.map(({ attribs }) => Object.values(attribs).join()));
    // A column of its own may say the same on all of one page, as a status does.
    const cell = first.closest(isCell);
    const isValue =
      cell && !ROW_ACTION.test(text.toLowerCase()) && !looksLikeButton(first) && seenText(cell) === seenText(first);
    if (isValue && role.steps[0]?.startsWith('*[') && columnName(cell)) return false;
    if (role.nodes.every((link) => namesItsPage(link, text)) && !looksLikeButton(first)) return false;
    const isTool = [first, first.parentNode].some((node) => /tool|action|control/i.test(node?.attribs.class ?? ''));
    const staysOnPage = role.nodes.every(
      ({ attribs }) => attribs.href === first.attribs.href && /^#\w/.test(attribs.href ?? ''),
    );
    return looksLikeButton(first) || isTool || staysOnPage || targets.size > role.nodes.length * 0.8;
  }

  #isLabel(role: Role): boolean {
    const first = firstOf(role);
    const siblings = role.parent?.children ?? [];
    const others = siblings.filter((one) => one !== role && this.says(one));
    if (!this.textsOf(role).some(Boolean) || (isCell(first) && role.steps.length === 1)) return false;
    if (role.nodes.every(isPunctuation))
      return (
        others.some(({ items }) => items.includes(role.items[0] as number)) ||
        (siblings.length > 1 && this.constantOf(role) !== undefined) ||
        this.textsOf(role).every((text) => /[:：]$/.test(text))
      );
    // A term that is a link, and not the same in all, is a name.
    if (first.nodeName === 'dt' && (this.constantOf(role) !== undefined || !linkOf(first)))
      return (
        role.steps.length > 1 || role.nodes.length > new Set(role.items).size || this.constantOf(role) !== undefined
      );
    return others.length > 0 && this.#isBareLabel(role, others);
  }

  /** Words with no colon that every item has beside a value. `others` are the values in the same element. */
  #isBareLabel(role: Role, others: Role[]): boolean {
    const first = firstOf(role);
    const siblings = role.parent?.children ?? [];
    const text = this.constantOf(role);
    if (!text || text.length > 30 || /\d/.test(text)) return false;
    if (role.parent?.label && comparable(role.parent.label) === comparable(text)) return true;
    const at = siblings.indexOf(role);
    const before = others.findLast((one) => siblings.indexOf(one) < at);
    const after = others.find((one) => siblings.indexOf(one) > at);
    const isLinked = [first, ...within(first.dom, first)].some(leadsAnywhere);
    // A few words before a long run of text only begin it.
    const beginsProse = others.some((one) => firstOf(one).nodeType === TEXT && meanLength(this.textsOf(one)) > 60);
    const isMarked =
      (first.nodeType === TEXT && !beginsProse) ||
      /^(?:th|label)$/.test(first.nodeName) ||
      /[:：]$|^\p{Ll}\p{Ll}$/u.test(text) ||
      (isHeading(first) && hasEarlierHeading(role)) ||
      LABEL_CLASS.test(first.attribs.class ?? '');
    const isCounted =
      before && shareOf(this.textsOf(before), (one) => valueTypeOf(one) === 'number') > 0.7 && others.length === 1;
    // A class may mark a value that happens to be the same in all, so then the pair needs another sign.
    const isOneOfPairs = first.attribs.class !== undefined && hasLikeNeighbours(role);
    const leadsToLink = /^\p{L}\p{Ll}{1,2}$/u.test(text) && after !== undefined && leadsAnywhere(firstOf(after));
    const isPlain = !first.attribs.class || isOneOfPairs || leadsToLink;
    const isPaired =
      after && others.length === 1 && role.steps.length > 1 && isPlain && role.nodes.length === after.nodes.length;
    return (
      !isLinked && Boolean((after && isMarked) || isCounted || (isPaired && (isOneOfPairs || !this.constantOf(after))))
    );
  }
}
