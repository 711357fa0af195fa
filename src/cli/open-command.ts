import { once } from 'node:events';
import { serveApp } from '../app/app-server.ts';
import { messageOf } from '../model/errors.ts';
import { onDemand } from '../model/on-demand.ts';
import { checkOptions, optionsTakenBy } from '../run/options/options.ts';
import { EXIT, guarded } from './carry-out.ts';
import type { Flags } from './flags.ts';

const opener = onDemand<typeof import('open')>('open');

async function openInBrowser(url: string): Promise<void> {
  const { BROWSER: name } = process.env;
  if (name === 'none') return;
  await opener().default(url, name ? { app: { name } } : {});
}

export function openCommand(source: string | undefined, flags: Flags): Promise<number> {
  return guarded(flags, async ({ log }, signal) => {
    const options = { ...checkOptions(optionsTakenBy('run', flags)), log, signal };
    const app = await serveApp(source, checkOptions(flags).port ?? 0, options);
    process.stdout.write(`${app.url}\n`);
    log.info('Dowser is open at that address. Press Ctrl-C here to end it');
    openInBrowser(app.url).catch((error: unknown) =>
      log.warn(`No browser could be started (${messageOf(error)}); open the address yourself`),
    );
    if (!signal.aborted) await once(signal, 'abort');
    await app.close();
    return EXIT.complete;
  });
}
