// Crawlee's crawler for server-rendered pages, with the selectors written in.
import { CheerioCrawler, Configuration, LogLevel, log } from 'crawlee';

async function requestHandler({ $, request, enqueueLinks }) {
  const rows = $('main li')
    .map((_, item) => ({
      title: $(item).find('h3').text(),
      url: new URL($(item).find('a').attr('href'), request.url).href,
      price: $(item).find('span').first().text(),
    }))
    .get();
  process.stdout.write(rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
  await enqueueLinks({ selector: process.argv[3] });
}

log.setLevel(LogLevel.OFF);
const options = { requestHandler, minConcurrency: 8, maxConcurrency: 8 };
await new CheerioCrawler(options, new Configuration({ persistStorage: false })).run([process.argv[2]]);
