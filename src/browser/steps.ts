import { setTimeout as sleep } from 'node:timers/promises';
import type { Frame, Locator, Page } from 'playwright';
import { DowserError, messageOf } from '../model/errors.ts';
import type { Step } from '../model/step.ts';

const FIND_TIMEOUT = 10_000;
const ACT_TIMEOUT = 3000;

function readings(frame: Frame, target: string, isField: boolean): Locator[] {
  const [, language, expression] = /^(css|xpath):(.*)$/s.exec(target) ?? [];
  if (language) return [frame.locator(`${language}=${expression}`)];
  const exact = { exact: true };
  const byLabel = isField
    ? [frame.getByLabel(target), frame.getByPlaceholder(target), frame.locator(`[name=${JSON.stringify(target)}]`)]
    : [
        frame.getByRole('button', { name: target, ...exact }),
        frame.getByLabel(target, exact),
        frame.getByText(target, exact),
      ];
  // A bare word such as "Search" is also the name of an element, and the label is what was meant.
  return /^[\p{L} ]+$/u.test(target) ? [...byLabel, frame.locator(target)] : [frame.locator(target), ...byLabel];
}

async function find(page: Page, target: string, isField: boolean, signal: AbortSignal): Promise<Locator> {
  const deadline = performance.now() + FIND_TIMEOUT;
  while (performance.now() < deadline) {
    for (const locator of page.frames().flatMap((frame) => readings(frame, target, isField))) {
      const shown = locator.filter({ visible: true }).first();
      // A label is often no valid CSS.
      if (await shown.count().catch(() => 0)) return shown;
    }
    await sleep(100, undefined, { signal });
  }
  throw new DowserError(
    `Nothing on the page matches the step's target "${target}"; give its CSS selector or its label.`,
  );
}

/** Takes a step. Gives true if it typed into a password field. */
export async function takeStep(page: Page, step: Step, signal: AbortSignal): Promise<boolean> {
  const options = { timeout: ACT_TIMEOUT };
  try {
    if ('fill' in step) {
      const field = await find(page, step.fill, true, signal);
      await field.fill(step.value, options);
      // Filling presses no key, and many a filter waits for one.
      await page.keyboard.press('Shift');
      return (await field.getAttribute('type', options)) === 'password';
    }
    if ('select' in step) await (await find(page, step.select, true, signal)).selectOption(step.value, options);
    else if ('goto' in step) await page.goto(step.goto, { waitUntil: 'commit' });
    else if ('press' in step) await page.keyboard.press(step.press);
    else if ('click' in step) {
      const control = await find(page, step.click, false, signal);
      // An overlay may cover it, and a real click would then land on the overlay.
      const isFree = await control.click({ trial: true, timeout: 1000 }).then(
        () => true,
        () => false,
      );
      await (isFree
        ? control.click({ ...options, noWaitAfter: true })
        : control.dispatchEvent('click', undefined, options));
    } else if (typeof step.wait === 'number') await sleep(step.wait * 1000, undefined, { signal });
    else await find(page, step.wait, false, signal);
    return false;
  } catch (error) {
    if (error instanceof DowserError || signal.aborted) throw error;
    const [verb, target] = Object.entries(step)[0] ?? [];
    const cause =
      'select' in step
        ? 'it is no menu with that option'
        : messageOf(error)
            .split('\n')[0]
            ?.replace(/^\S+: (?:Error: )?/, '');
    throw new DowserError(`The step ${verb} "${target}" failed (${cause}); correct its target or value.`);
  }
}
