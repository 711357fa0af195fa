import { type Browser, chromium, type Page } from 'playwright';
import { DowserError, messageOf } from '../model/errors.ts';
import { type BrowserChoice, findBrowsers } from './locate.ts';

export interface BrowserOptions {
  /** The path of a Chromium or Chrome. Default: DOWSER_BROWSER, Playwright's own install, then PATH. */
  browser?: string;
  /** Chromium's sandbox. Default: on for everyone but root, for whom it cannot start. */
  sandbox?: boolean;
  /** Show the browser's window, for a person to use. */
  headed?: boolean;
  /** A file that `dowser login` saved: every visit begins with its cookies and storage. */
  storageState?: string;
  /** Gets each page that is rendered, once it has loaded and before any steps. What it makes the page ask for passes the gate. */
  onPage?: (page: Page) => unknown;
}

const NO_BACKGROUND_TRAFFIC = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-domain-reliability',
  '--disable-sync',
  '--disable-quic',
  '--dns-prefetch-disable',
  '--no-pings',
];

// Interception does not see WebSockets, so they go to a proxy that cannot exist; sockets.ts opens the page's instead.
const through = (relay: string): string[] => [
  `--proxy-server=http=${relay};https=${relay};socks=socks5://sockets.invalid:1`,
  '--proxy-bypass-list=<-loopback>',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

function checkWindow(choice: BrowserChoice | undefined): void {
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY)
    throw new DowserError('There is no display to show a browser on; run this on a desktop.');
  if (!choice || /headless.shell/.test(choice.executablePath ?? ''))
    throw new DowserError(
      'No browser with a window was found; run "dowser install-browser --headed", or name Chrome in DOWSER_BROWSER.',
    );
}

/** Starts the first browser that will. Ubuntu's AppArmor, for one, lets Chrome have its sandbox and not Chromium. */
export async function launch(options: BrowserOptions, userAgent: string, relayPort: number): Promise<Browser> {
  const choices = findBrowsers(options.browser, options.headed);
  if (options.headed) checkWindow(choices[0]);
  let firstFault: unknown;
  for (const choice of choices) {
    const browser = await start(choice, options, userAgent, relayPort).catch((error: unknown) => {
      firstFault ??= error;
    });
    if (browser) return browser;
  }
  throw (
    firstFault ??
    new DowserError('No browser was found; run "dowser install-browser", or name one in DOWSER_BROWSER.', {
      kind: 'no-browser',
    })
  );
}

async function start(
  choice: BrowserChoice,
  options: BrowserOptions,
  userAgent: string,
  relayPort: number,
): Promise<Browser> {
  const sandbox = options.sandbox ?? process.getuid?.() !== 0;
  try {
    return await chromium.launch({
      ...choice,
      headless: !options.headed,
      chromiumSandbox: sandbox,
      args: [...NO_BACKGROUND_TRAFFIC, ...through(`socks5://127.0.0.1:${relayPort}`), `--user-agent=${userAgent}`],
      timeout: 30_000,
      // The run closes the browser itself, after it has finished its output.
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
    });
  } catch (error) {
    const message = messageOf(error);
    if (
      sandbox &&
      /no usable sandbox|sandboxing failed|without --no-sandbox|suid sandbox|new namespace/i.test(message)
    ) {
      throw new DowserError(
        "Chromium's sandbox cannot start on this machine; if you trust the site, add --no-sandbox.",
      );
    }
    const cause = /error while loading.*/.exec(message)?.[0] ?? message.split('\n')[0]?.replace(/^\S+: /, '');
    throw new DowserError(
      `The browser ${choice.executablePath ?? 'of Playwright'} did not start (${cause}); name another in DOWSER_BROWSER, or unset that and run "dowser install-browser".`,
    );
  }
}
