// `dowser open` as a process, and a person at it in a real browser.

import { expect, type Page } from '@playwright/test';
import { openBrowser } from './browser.ts';
import { dowser, launch, MAIN, read, recordsIn, runCommand } from './command.ts';
import { test as base } from './scraping.ts';

const PATIENTLY = { timeout: 60_000 };

export class Person {
  readonly page: Page;

  constructor(page: Page) {
    this.page = page;
  }

  button = (name: string | RegExp) => this.page.getByRole('button', { name, exact: true });

  /** Does something, and waits until the session has answered and is at rest. */
  async does(action: () => Promise<unknown>) {
    await Promise.all([this.page.waitForResponse(/\/act$/, PATIENTLY), action()]);
    await this.rests();
  }

  async rests() {
    await expect(this.page.locator('body:not([data-pending]) .workbench:not(:has([aria-busy=true]))')).toBeVisible(
      PATIENTLY,
    );
  }

  presses = (name: string | RegExp) => this.does(() => this.button(name).click());
  takes = (tool: string) => this.page.getByRole('tab', { name: tool, exact: true }).click();
  part = (name: string | RegExp) => this.page.getByRole('toolbar').getByRole('button', { name, exact: true }).first();
  points = (name: string | RegExp) => this.does(() => this.part(name).click());

  async types(field: string, text: string, button = 'Type') {
    await this.part(field).click();
    await this.page.getByLabel(`Text for ${field}`).fill(text);
    await this.presses(button);
  }

  async writes(label: string, text: string) {
    await this.page.getByLabel(label, { exact: true }).fill(text);
    await this.does(() => this.page.keyboard.press('Enter'));
  }

  /** The table as records of texts. */
  table(): Promise<Record<string, string>[]> {
    return this.page.locator('table.sample').evaluate((table: HTMLTableElement) => {
      const names = [...table.querySelectorAll('th[scope=col]')].map(({ ariaLabel }) => ariaLabel);
      const cellsOf = (row: Element) =>
        [...row.querySelectorAll('td')].map((cell, at) => [names[at], cell.textContent]);
      return [...table.tBodies[0].rows].map((row) => Object.fromEntries(cellsOf(row)));
    });
  }

  /** Saves the recipe, and holds both it and the command that is shown to the table. Gives all the records. */
  async checks(env = {}) {
    const shown = await this.table();
    await this.writes('Recipe file', 'r.yaml');
    await expect(this.page.getByRole('status')).toHaveText('Saved r.yaml.');
    const ran = await runCommand(['run', 'r.yaml', '--delay', '0'], env);
    const records = recordsIn(ran.stdout);
    const asShown = (record: object) =>
      Object.entries(record).flatMap(([name, value]) =>
        Array.isArray(value) || /_(?:path|size|sha256)$/.test(name) ? [] : [[name, `${value ?? ''}`]],
      );
    expect([ran.code, shown.length > 0], ran.stderr).toEqual([0, true]);
    expect(records.slice(0, shown.length).map(asShown), read('r.yaml')).toEqual(shown.map(Object.entries));
    const [command] = await this.page.locator('.outputs .code code').allTextContents();
    const script = `dowser() { "$NODE" "$MAIN" "$@"; }; ${command?.replace(/ -o \S+$/, '') ?? 'dowser run r.yaml --delay 0'}`;
    const typed = await launch('bash', ['-c', script], { NODE: process.execPath, MAIN, ...env });
    expect([typed.code, recordsIn(typed.stdout)], `${script}\n${typed.stderr}`).toEqual([0, records]);
    return records;
  }
}

export async function startApp(args: string[], env = {}) {
  const app = dowser(['open', ...args], { BROWSER: 'none', ...env });
  await expect.poll(() => app.output.stdout || app.child.exitCode, PATIENTLY).toMatch(/\n/);
  const stop = () => app.child.kill('SIGINT') && app;
  return { url: app.output.stdout.trim(), output: app.output, stop };
}

export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads the fixtures that one needs from this pattern
  async open({}, use) {
    const browser = await openBrowser();
    const apps = [];
    const troubles = [];
    await use(async (source?: string, delay = '0') => {
      const app = await startApp([source ?? [], '--delay', delay].flat());
      const page = await browser.newPage({ viewport: { width: 1500, height: 900 } });
      apps.push(app);
      page.setDefaultTimeout(20_000);
      page.on('pageerror', (error) => troubles.push(error.message));
      page.on('request', (request) => request.url().startsWith(app.url) || troubles.push(request.url()));
      await page.goto(app.url);
      const person = new Person(page);
      if (source) await person.rests();
      return person;
    });
    await browser.close();
    const ends = await Promise.all(apps.map(({ stop }) => stop()));
    expect([troubles, ends.filter(({ code }) => code !== 0)]).toEqual([[], []]);
  },
});
