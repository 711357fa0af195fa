// The page as a person sees and uses it: a tab of Dowser's own browser, behind the gate.

import { snapshotOf, takeUsersStep } from '../browser/open-page.ts';
import type { Picture } from '../browser/picture.ts';
import type { Tab } from '../browser/tab.ts';
import { isPressable } from '../extract/controls/controls.ts';
import { isField, isTickBox, labelsOf, targetsOf } from '../extract/controls/targets.ts';
import { type DomNode, isShownText, readText, within } from '../extract/formats/dom.ts';
import type { PageText } from '../extract/page-text.ts';
import type { Context } from '../harvest/context.ts';
import { DowserError } from '../model/errors.ts';
import type { Box } from '../model/observation.ts';
import { Secrets } from '../model/secrets.ts';
import type { Step } from '../model/step.ts';
import { withEnvironment } from '../recipe/values.ts';
import { closeContext, maskedLog, openContext } from '../run/contexts.ts';
import type { Draft } from './draft.ts';
import type { SessionOptions } from './draft-samples.ts';

/** Something in the window that can be pointed at. */
export interface Part {
  id: string;
  box: Box;
  label: string;
  takes: 'click' | 'text' | 'password' | 'choice';
  /** For a choice. */
  options?: string[];
}

/** What the window showed at one moment. */
export interface Sight {
  number: number;
  text: PageText;
  picture: Picture;
  /** Of the elements that can be seen, within the window. */
  boxes: Map<string, Box>;
  parts: Part[];
}

const LONGEST_LABEL = 80;

const hasOwnText = ({ firstChild }: DomNode): boolean => {
  for (let node = firstChild; node; node = node.nextSibling) if (isShownText(node)) return true;
  return false;
};

function partAt(node: DomNode, box: Box): Part | undefined {
  const { dom, nodeName, attribs, layout, handle = '' } = node;
  const isValue = nodeName === 'img' || hasOwnText(node);
  const isIcon = (isPressable(node) || layout.includes('heard')) && !within(dom, node).some(isShownText);
  if (!(isValue || isIcon || isField(node))) return undefined;
  const label = (isValue && !isField(node) ? readText(dom, node) || attribs.alt : labelsOf(node)[0]) || nodeName;
  const part = { id: handle, box, label: label.slice(0, LONGEST_LABEL) };
  if (!isField(node) || isTickBox(node)) return { ...part, takes: 'click' };
  if (nodeName !== 'select') return { ...part, takes: attribs.type === 'password' ? 'password' : 'text' };
  const options = within(dom, node).filter((one) => one.nodeName === 'option');
  return { ...part, takes: 'choice', options: options.map((one) => readText(dom, one)) };
}

export class LivePage {
  sight: Sight | undefined;
  /** The steps that have been taken on it. */
  taken: Step[] = [];
  readonly #onLook: () => void;
  #looks = 0;
  #visit: { url: string; record?: string; context: Context; tab?: Tab } | undefined;

  constructor(onLook: () => void) {
    this.#onLook = onLook;
  }

  /** Brings the page to where a draft has it. */
  async show({ url, steps, record }: Draft, options: SessionOptions): Promise<void> {
    const visit = this.#visit;
    const isOnTheWay =
      visit?.url === url &&
      visit.tab?.isGone === false &&
      (visit.record === undefined || visit.record === record) &&
      this.taken.every((step, at) => JSON.stringify(step) === JSON.stringify(steps[at]));
    if (isOnTheWay && visit.record === record && this.taken.length === steps.length) return;
    try {
      if (!isOnTheWay) await this.#open(url, options);
      for (const step of steps.slice(this.taken.length)) await this.take(step);
      if (record !== undefined) await this.#goTo(record);
    } finally {
      if (this.#visit?.tab) await this.look();
    }
  }

  async take(step: Step): Promise<void> {
    const { secrets } = (this.#visit as { context: Context }).context;
    await takeUsersStep(this.#tab, withEnvironment(step, process.env, secrets), secrets);
    this.taken = [...this.taken, step];
  }

  async look(): Promise<void> {
    const tab = this.#tab;
    const text = await snapshotOf(tab);
    const [onPage, picture] = await Promise.all([tab.boxes(true), tab.picture([])]);
    const { x, y } = picture.box;
    const boxes = new Map([...onPage].map(([handle, box]) => [handle, { ...box, x: box.x - x, y: box.y - y }]));
    const parts = text.dom.nodes.flatMap((node) => {
      const box = node.hidden ? undefined : boxes.get(node.handle ?? '');
      return (box && partAt(node, box)) ?? [];
    });
    this.sight = { number: ++this.#looks, text, picture, boxes, parts };
    this.#onLook();
  }

  async scroll(at: { x: number; y: number }, by: { x: number; y: number }): Promise<void> {
    await this.#tab.wheel(at, by);
    await this.look();
  }

  async bringToView(node: DomNode | undefined): Promise<void> {
    if (!node?.handle || this.sight?.boxes.has(node.handle)) return;
    await this.#tab.bringToView(node.handle);
    await this.look();
  }

  /** The element of a part, as the picture of that number showed it. */
  nodeAt({ picture, part }: { picture: number; part: string }): [DomNode, PageText] {
    const { text, number } = this.sight ?? {};
    const node = text?.dom.nodes.find(({ handle }) => handle === part);
    if (!text || !node || number !== picture) throw new DowserError('The page has moved; click again.');
    return [node, text];
  }

  /** An element of an earlier picture, in the page as it is now. */
  twinOf(earlier: DomNode | undefined): DomNode | undefined {
    const isSame = (node: DomNode): boolean =>
      node.nodeName === earlier?.nodeName && readText(node.dom, node) === readText(earlier.dom, earlier);
    const same = (earlier && this.sight?.text.dom.nodes.filter(isSame)) ?? [];
    return same.find(({ handle }) => handle === earlier?.handle) ?? same[0];
  }

  /** The step that clicks an element, or gives it a value, by a target that the browser has found it by. */
  async stepAt(node: DomNode, value: string | undefined): Promise<Step> {
    const use = value === undefined ? 'click' : node.nodeName === 'select' ? 'select' : 'fill';
    const control = use === 'click' && !isField(node) && !hasOwnText(node) ? (node.closest(isPressable) ?? node) : node;
    const pressable = control.closest(isPressable);
    const isAll = pressable && readText(node.dom, pressable) === readText(node.dom, control);
    const meant = use === 'click' && isAll ? pressable : control;
    const target = await this.#tab.targetFor(meant.handle ?? '', targetsOf(meant), use);
    if (target === undefined) throw new DowserError('That is no longer on the page; click it again.');
    return { [use]: target, ...(value !== undefined && { value }) } as Step;
  }

  async close(): Promise<void> {
    const { context } = this.#visit ?? {};
    this.#visit = this.sight = undefined;
    this.taken = [];
    if (context) await closeContext(context);
  }

  /** The record whose own page it has gone on to. */
  get record(): string | undefined {
    return this.#visit?.record;
  }

  get #tab(): Tab {
    if (!this.#visit?.tab) throw new DowserError('No page is open; give its address.');
    return this.#visit.tab;
  }

  async #open(url: string, options: SessionOptions): Promise<void> {
    if (this.#visit?.url !== url) await this.close();
    const secrets = this.#visit?.context.secrets ?? new Secrets();
    const { page } = withEnvironment({ page: url }, process.env, secrets);
    const base = { secrets, signal: options.signal, log: maskedLog(options.log, secrets) };
    const context = this.#visit?.context ?? openContext([page], options, base);
    this.#visit = { url, context };
    this.taken = [];
    // A sign-in form is a page like any other, whatever its status.
    const tab = await context.renderer.visit(page, { hasSteps: true, isHasty: true, isWatched: true });
    this.#visit.tab = tab;
    await this.look();
    await tab.waitLonger(true);
  }

  async #goTo(record: string): Promise<void> {
    const visit = this.#visit as { context: Context; record?: string };
    await visit.context.gate.admit(new URL(record));
    visit.record = record;
    await this.#tab.step({ goto: record });
  }
}
