import { setTimeout as sleep } from 'node:timers/promises';
import type { Frame, Locator, Page } from 'playwright';
import { DowserError, messageOf } from '../model/errors.ts';
import { escapedForRegExp } from '../model/names.ts';
import type { Step } from '../model/step.ts';
import type { Gate } from '../politeness/gate.ts';
import { fieldBeside, setReadOnly } from './in-page/form-fields.ts';

/** What a step does with its target. */
export type Use = 'fill' | 'select' | 'click';

const FIND_TIMEOUT = 10_000;
const BEFORE_SCROLLING = 5000;
const ACTING = { timeout: 3000 };
const TYPED = 'input:not([type=button], [type=submit], [type=checkbox], [type=radio]), textarea, [contenteditable]';
const FIELDS = { fill: TYPED, select: `select, ${TYPED}, button, [role=combobox], [aria-haspopup], div, span` };

async function* readings(frame: Frame, target: string, use: Use): AsyncGenerator<Locator> {
  const [, language, expression] = /^(css|xpath):(.*)$/s.exec(target) ?? [];
  if (language) return yield frame.locator(`${language}=${expression}`);
  const exact = { exact: true };
  const byLabel =
    use === 'click'
      ? [frame.getByRole('button', { name: target, ...exact }), frame.getByLabel(target, exact)]
      : [frame.getByLabel(target, exact), frame.getByLabel(target), frame.getByPlaceholder(target)];
  byLabel.push(use === 'click' ? frame.getByText(target, exact) : frame.locator(`[name=${JSON.stringify(target)}]`));
  // A bare word such as "Search" is also the name of an element, and the label is what was meant.
  yield* /^[\p{L} ]+$/u.test(target) ? [...byLabel, frame.locator(target)] : [frame.locator(target), ...byLabel];
  if (use === 'click') return;
  const fields = frame.locator(FIELDS[use]);
  const beside = await fields.evaluateAll(fieldBeside, target).catch(() => -1);
  if (beside >= 0) yield fields.nth(beside);
  // A drawn menu may have no label but what it shows.
  if (use === 'select') yield frame.getByText(target, exact);
}

/** The element that a target names now, with its frame. */
export async function lookFor(page: Page, target: string, use: Use): Promise<[Locator, Frame] | undefined> {
  for (const frame of page.frames())
    for await (const locator of readings(frame, target, use)) {
      const shown = locator.filter({ visible: true });
      // A drawn menu often stands for a real one, which is hidden.
      const usable = use === 'select' ? [shown, locator.and(frame.locator('select'))] : [shown];
      // A label is often no valid CSS.
      for (const one of usable) if (await one.count().catch(() => 0)) return [one.first(), frame];
    }
  return undefined;
}

async function until<T>(find: () => Promise<T | undefined>, time: number, signal: AbortSignal): Promise<T | undefined> {
  for (const deadline = performance.now() + time; ; await sleep(100, undefined, { signal })) {
    const found = await find();
    if (found || performance.now() > deadline) return found;
  }
}

/** `mayScroll`: a page may draw a part only once that is near the window, and a person's scrolling is no step. */
async function find(
  page: Page,
  target: string,
  use: Use,
  signal: AbortSignal,
  mayScroll = true,
): Promise<[Locator, Frame]> {
  const look = (): ReturnType<typeof lookFor> => lookFor(page, target, use);
  const early = await until(look, BEFORE_SCROLLING, signal);
  if (!early && mayScroll)
    await page.evaluate(() => scrollTo(0, document.documentElement.scrollHeight)).catch(() => undefined);
  const found = early ?? (await until(look, FIND_TIMEOUT - BEFORE_SCROLLING, signal));
  if (found) return found;
  throw new DowserError(
    `Nothing on the page matches the step's target "${target}"; give its CSS selector or its label.`,
    { kind: 'no-target' },
  );
}

async function click(control: Locator): Promise<void> {
  // An overlay may cover it, and a real click would then land on the overlay.
  const isFree = await control.click({ trial: true, timeout: 1000 }).then(
    () => true,
    () => false,
  );
  await (isFree ? control.click({ ...ACTING, noWaitAfter: true }) : control.dispatchEvent('click', undefined, ACTING));
}

/** A picker may write a date in its own way. But it may also put back what it had, or misread the date. */
export function showsValue(shown: string, typed: string): boolean {
  const numbersIn = (text: string): number[] => text.match(/\d+/g)?.map(Number) ?? [];
  const own = numbersIn(shown);
  const [year = 0, month, day] = /^\d{4}-\d\d-\d\d$/.test(typed) ? numbersIn(typed) : [];
  if (day === undefined) return shown === typed || (own.length > 1 && `${own}` === `${numbersIn(typed)}`);
  const parts = [day, own.includes(year) ? year : year % 100, ...(/\p{L}{3}/u.test(shown) ? [] : [month])];
  return `${own.slice(0, parts.length).sort()}` === `${parts.sort()}`;
}

async function fill(field: Locator, value: string): Promise<void> {
  if ((await field.getAttribute('readonly', ACTING)) === null) {
    await field.fill(value, ACTING);
    // Filling presses no key, and many a filter waits for one.
    return field.page().keyboard.press('Shift');
  }
  await field.evaluate(setReadOnly, value, ACTING);
  const now = await sleep(100).then(() => field.inputValue(ACTING).catch(() => value));
  if (!showsValue(now, value))
    throw new Error(`it is read-only, and now shows "${now}": write the date as the page does, or as 2026-03-31`);
}

/** Opens a menu that the page draws itself, and clicks the option that this brings to view. */
async function chooseDrawn([menu, frame]: [Locator, Frame], value: string, signal: AbortSignal): Promise<void> {
  const named = frame.getByText(value, { exact: true }).filter({ visible: true });
  // By its text, since a style may add a hint to its name under the mouse.
  const options = frame
    .locator('[role=option]')
    .filter({ visible: true, hasText: new RegExp(`^\\s*${escapedForRegExp(value)}\\s*$`) });
  // The list's own rows may have the same text.
  const before = await named.elementHandles();
  const option = async (): Promise<Locator | undefined> => {
    if (await options.count()) return options.first();
    const at = await named.evaluateAll((all, old) => all.findIndex((one) => !old.includes(one)), before);
    return at < 0 ? undefined : named.nth(at);
  };
  await click(menu);
  let found = await until(option, 1000, signal);
  // A long menu shows an option only once it is searched for.
  if (!found && (await frame.locator('input:focus').count())) await menu.page().keyboard.type(value);
  found ??= await until(option, ACTING.timeout, signal);
  if (!found) throw new Error('it is not a menu with that option');
  await click(found);
}

async function select(found: [Locator, Frame], value: string, signal: AbortSignal): Promise<void> {
  const [menu] = found;
  const optionsOf = (element: Element): string[] | undefined => {
    const own = element instanceof HTMLLabelElement ? element.control : element;
    return own instanceof HTMLSelectElement ? [...own.options].map(({ label }) => label) : undefined;
  };
  if (!(await menu.evaluate(optionsOf, undefined, ACTING))) return chooseDrawn(found, value, signal);
  await menu.selectOption(value, { ...ACTING, force: !(await menu.isVisible()) }).catch(async () => {
    const labels = (await menu.evaluate(optionsOf, undefined, ACTING)) ?? [];
    throw new Error(`it has no such option, only ${labels.slice(0, 20).join(', ')}`);
  });
}

/** Takes a step. Gives true if it typed into a password field. */
export async function takeStep(page: Page, step: Step, gate: Gate): Promise<boolean> {
  const { signal } = gate;
  const fieldFor = async (target: string, use: Use, value: string): Promise<[Locator, Frame]> => {
    const found = await find(page, target, use, signal);
    gate.checkConfined(new URL(found[1].url() || 'about:blank'), [value]);
    return found;
  };
  try {
    if ('fill' in step) {
      const [field] = await fieldFor(step.fill, 'fill', step.value);
      const isPassword = (await field.getAttribute('type', ACTING)) === 'password';
      await fill(field, step.value);
      return isPassword;
    }
    if ('select' in step) await select(await fieldFor(step.select, 'select', step.value), step.value, signal);
    else if ('goto' in step) await page.goto(step.goto, { waitUntil: 'commit' });
    else if ('press' in step) await page.keyboard.press(step.press);
    else if ('click' in step) await click((await find(page, step.click, 'click', signal))[0]);
    else if (typeof step.wait === 'number') await sleep(step.wait * 1000, undefined, { signal });
    else await find(page, step.wait, 'click', signal, false);
    return false;
  } catch (error) {
    if (error instanceof DowserError || signal.aborted) throw error;
    const [verb, target] = Object.entries(step)[0] ?? [];
    const cause = messageOf(error)
      .split('\n')[0]
      ?.replace(/^\S+: (?:Error: )?/, '');
    throw new DowserError(`The step ${verb} "${target}" failed (${cause}); correct its target or value.`, {
      kind: 'no-target',
    });
  }
}
