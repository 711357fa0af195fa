import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { snapshotOf } from '../browser/open-page.ts';
import type { Context } from '../harvest/context.ts';
import { messageOf } from '../model/errors.ts';
import { formatHar } from '../network-sniffer/traffic/har-writer.ts';
import { Redactor } from '../network-sniffer/traffic/redactor.ts';
import { cacheOf } from './contexts.ts';

const LONGEST_VISIT = 15_000;

/** Keeps a picture of the page, the last traffic and a cache that replays the run, with no secret in any. `mayVisit` allows a render for the picture. */
export async function writeDebugFiles(folder: string, url: string, context: Context, mayVisit: boolean): Promise<void> {
  const { gate, renderer, secrets } = context;
  const calls = [...(gate.recent ?? [])];
  try {
    if (mayVisit && !renderer.isOpen)
      await Promise.race([renderer.visit(url).catch(() => undefined), sleep(LONGEST_VISIT, undefined, { ref: false })]);
    const tab = await renderer.current();
    const traffic = [...calls, ...(tab?.allTraffic ?? [])].sort(
      (a, b) => (a.timing?.startedAt ?? 0) - (b.timing?.startedAt ?? 0),
    );
    const redactor = new Redactor(traffic, url, secrets);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await writeFile(
      join(folder, 'traffic.har'),
      formatHar(
        traffic.map((one) => redactor.exchange(one)),
        { title: redactor.text(url) },
      ),
    );
    const cache = cacheOf(context);
    if (!cache?.isRead) {
      await rm(join(folder, 'cache', 'answers'), { recursive: true, force: true });
      await cache?.save(false, join(folder, 'cache'));
    }
    const picture = await (tab && snapshotOf(tab).then(({ dom }) => tab.picture(redactor.shownIn(dom))))?.catch(
      () => undefined,
    );
    await (picture
      ? writeFile(join(folder, 'screenshot.jpg'), picture.jpeg)
      : rm(join(folder, 'screenshot.jpg'), { force: true }));
    gate.log.info(`The traffic${picture ? ' and a screenshot are' : ' is'} in ${folder}`);
  } catch (error) {
    // The run's own fault matters more than this one.
    gate.log.warn(`Nothing could be kept in ${folder} (${messageOf(error)})`);
  }
}
