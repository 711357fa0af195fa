import type { Command } from 'commander';
import { crawl, work } from '../index.ts';
import type { CrawlSettings } from '../recipe/schema.ts';
import { optionsTakenBy } from '../run/option-names.ts';
import type { WorkerOptions } from '../worker.ts';
import { carryOut, EXIT, guarded } from './carry-out.ts';
import {
  type Flags,
  numberFor,
  optionsFrom,
  QUEUE,
  repeated,
  SAVE_RECIPE,
  withLogFlags,
  withRunFlags,
  withScheduleFlags,
} from './flags.ts';
import { selectionFrom, withSelectionFlags } from './selection.ts';

type CrawlFlags = Flags & Omit<CrawlSettings, 'sitemaps'> & { host?: string[]; sitemap?: string[]; sitemaps?: boolean };

export function addCrawlCommands(program: Command, finish: (code: number) => void): void {
  const crawling = program
    .command('crawl')
    .description('find pages by links and sitemaps, and write a record for each that matches')
    .argument('<url...>', 'where to start')
    .option('--match <glob>', "the paths of the pages that become records, such as '/item/*'", repeated)
    .option('--include <glob>', 'follow only links to these, and to matching pages', repeated)
    .option('--exclude <glob>', 'never visit these', repeated)
    .option('--host <glob>', "another host to go to, such as '*.example.org'", repeated)
    .option('--depth <n>', 'the most links to follow from a start page', numberFor('depth'))
    .option('--max-pages <n>', 'stop after visiting this many pages', numberFor('max-pages'))
    .option('--sitemap <url>', 'a sitemap, beside those in robots.txt', repeated)
    .option('--no-sitemaps', 'leave out the sitemaps in robots.txt')
    .option(...QUEUE)
    .option(...SAVE_RECIPE);
  withRunFlags(withScheduleFlags(withSelectionFlags(crawling, false))).action(
    async (urls: string[], flags: CrawlFlags) => {
      const settings = {
        match: flags.match,
        hosts: flags.host,
        sitemaps: flags.sitemap,
        robotsSitemaps: flags.sitemaps,
      };
      finish(
        await carryOut(flags, (options) =>
          crawl(urls, optionsTakenBy('crawl', { ...options, ...selectionFrom(flags), ...settings })),
        ),
      );
    },
  );

  const working = program
    .command('worker')
    .description('work for the runs that are started with the same --queue')
    .requiredOption('--queue <redis-url>', 'such as redis://localhost:6379')
    .option('--once', 'end when a run has ended and no other is waiting')
    .option('--origin <url>', 'the site that --header, --storage-state and DOWSER_ variables are for')
    .option('--header <"Name: value">', 'a header for that site; it never goes into Redis', repeated)
    .option('--storage-state <file>', 'be signed in to that site')
    .option('--no-sandbox', "turn off Chromium's sandbox, where it cannot start");
  withLogFlags(working).action(async (flags: Flags & WorkerOptions & { queue: string }) => {
    finish(
      await guarded(flags, ({ log }, signal) =>
        work(flags.queue, optionsTakenBy('work', { ...optionsFrom(flags), log, signal })).then(() => EXIT.complete),
      ),
    );
  });
}
