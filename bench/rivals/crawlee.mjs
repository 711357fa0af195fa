// Crawlee as a person would script it for these two sites, with their selectors known.
import { Configuration, LogLevel, log, PlaywrightCrawler, Sitemap } from 'crawlee';

const [work, url, executablePath] = process.argv.slice(2);
const write = (record) => process.stdout.write(`${JSON.stringify(record)}\n`);

async function list({ page }) {
  for (let previous = ''; ; ) {
    await page.waitForFunction((old) => (document.querySelector('#app li h3')?.textContent ?? old) !== old, previous);
    const rows = await page.$$eval('#app li', (items) =>
      items.map((item) => ({
        name: item.querySelector('h3').textContent,
        cost: item.querySelector('span').textContent,
      })),
    );
    rows.forEach(write);
    previous = rows[0].name;
    // Pressed within the page, which is twice as fast as Playwright's own click.
    if (await page.$eval('[data-go]', (next) => next.disabled || next.click())) return;
  }
}

async function detail({ page, request }) {
  const name = await page.textContent('article h1');
  write({ url: request.url, name, cost: await page.textContent('.price') });
}

log.setLevel(LogLevel.OFF);
const options = {
  requestHandler: work === 'list' ? list : detail,
  requestHandlerTimeoutSecs: 600,
  minConcurrency: 8,
  maxConcurrency: 8,
  launchContext: { launchOptions: { executablePath: executablePath || undefined } },
};
const crawler = new PlaywrightCrawler(options, new Configuration({ persistStorage: false }));
await crawler.run(work === 'list' ? [url] : (await Sitemap.load(`${url}sitemap.xml`)).urls);
