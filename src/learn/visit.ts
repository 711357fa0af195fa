import type { Tab } from '../browser/tab.ts';
import { consentOverlays, REFUSAL } from '../extract/consent.ts';
import { controlsOf } from '../extract/controls.ts';
import type { PageText } from '../extract/page-text.ts';
import type { Context } from './context.ts';
import { look } from './shown.ts';

/** Gets past the page's consent notices without consenting: by refusing where that is offered, else by hiding them. */
async function passConsent(tab: Tab, { dom }: PageText): Promise<void> {
  for (const overlay of consentOverlays(dom)) {
    const refusal = controlsOf(dom, (node) => overlay.contains(node)).find(({ label, spoken }) =>
      REFUSAL.test(label || spoken),
    );
    if (refusal?.node.handle) await tab.press(refusal.node.handle);
    else if (overlay.handle) await tab.putAside(overlay.handle);
    if (refusal) return;
  }
}

/** Opens a page and does what must be done before its list appears. */
export async function openPage(url: string, context: Context): Promise<Tab> {
  const tab = await context.renderer.visit(url);
  if (context.declinesConsent) {
    await tab.waitLonger();
    await passConsent(tab, await look(tab));
  }
  for (const step of context.steps) {
    const typedPassword = await tab.step(step);
    if (typedPassword && 'value' in step) context.secrets.addGiven(step.value, 'password');
  }
  return tab;
}
