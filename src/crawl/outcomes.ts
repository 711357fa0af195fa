// Sorts what came of a crawl's pages into its counts and the report's lists, and says what they add up to.

import type { Fault } from '../model/errors.ts';
import type { Doubt, Evidence } from '../model/evidence.ts';
import { doubt, evidence } from '../model/evidence.ts';
import { groupBy } from '../model/groups.ts';
import { counted } from '../model/log.ts';
import { shellWord } from '../model/shell.ts';
import { formOf } from '../model/urls.ts';
import type { CrawlSettings } from '../recipe/schema.ts';
import type { Facts } from '../run/report.ts';
import { noteProblem } from '../run/report.ts';
import type { CrawlPages } from '../state/crawl-pages.ts';
import type { Ledger, Outcome } from '../state/ledger.ts';
import { unreachedIn } from './link-guard.ts';
import { familyOf } from './traps.ts';

const LISTS = { failed: 'failures', gone: 'gone', skipped: 'skipped' } as const;
const MOST_MISFITS = 20;

const kindOfAddress = (url: string): string => `${familyOf(url)} ${formOf(url)}`;

/** A glob for the largest group of some addresses. */
function globFor(urls: string[]): string {
  const paths = urls
    .map((url) => new URL(url))
    .map(({ pathname, search }) => pathname.replace(/[^/]*\d[^/]*/g, '*') + search.replace(/=.*/, '=*'));
  const groups = groupBy(paths, (path) => path.replace(/(?<=.\/)[^/?]+\/?(?=\?|$)/, '*'));
  const [[glob, [path = '', ...others]] = ['', []]] = [...groups].sort(([, a], [, b]) => b.length - a.length);
  return others.length > 0 ? glob : path;
}

export class CrawlOutcomes {
  readonly facts: Facts & { misfits: string[]; healing: string[] } = { misfits: [], healing: [] };
  /** Tasks that are still to be done. */
  left = 0;
  readonly #counts: Record<string, number> &
    Record<'taken' | 'passed' | 'gone' | 'skipped' | 'failed' | 'cut', number> = {
    taken: 0,
    passed: 0,
    gone: 0,
    skipped: 0,
    failed: 0,
    cut: 0,
  };
  readonly #sources = { api: 0, embedded: 0, dom: 0 };

  readonly #listingKinds = new Set<string>();
  /** Tasks that are neither done nor to be done. */
  #lost = 0;
  /** Links that a crawl has left because it is signed in. */
  #uncovered: string[] = [];
  #firstFault: Fault | undefined;

  static async of(ledger: Ledger, pages: CrawlPages): Promise<CrawlOutcomes> {
    const all = new CrawlOutcomes();
    for await (const some of ledger.outcomes()) {
      pages.add(some);
      for (const [url, outcome] of some) if (!outcome.mayBeListing) all.#note(url, outcome);
    }
    all.#judgeUnread(pages);
    all.left = await ledger.left();
    all.#lost = (await ledger.size()) - all.left - Object.values(all.#counts).reduce((sum, count) => sum + count);
    const unreached = await unreachedIn(ledger);
    all.#uncovered = unreached.flatMap(({ url, isUncovered }) => (isUncovered ? url : []));
    for (const { url, reason, isDoubt } of unreached)
      all.#note(url, {
        kind: isDoubt ? 'failed' : 'skipped',
        reason: `It was not followed, nor were its like. ${reason}`,
      });
    for (const url of pages.loops()) all.#note(url, { kind: 'failed', reason: 'It redirects in a loop.' });
    const { taken, gone, skipped, failed, cut } = all.#counts;
    const sources = all.#sources;
    const [source] = (['api', 'embedded', 'dom'] as const).toSorted((a, b) => sources[b] - sources[a]);
    Object.assign(all.facts, {
      source: taken > 0 ? source : null,
      pages: { taken, gone, skipped, failed, left: all.left + cut },
    });
    return all;
  }

  /** Why the pages are not all that were asked for; undefined if they are. `wasStopped`: by a limit of the user's. `mayHaveNone`: older pages were left out. */
  shortfall(wasStopped: boolean, { match, include }: CrawlSettings, mayHaveNone: boolean): Doubt | undefined {
    const { taken, passed, gone, skipped, failed } = this.#counts;
    const failure = this.facts.failures?.[0];
    const left = this.facts.skipped?.[0];
    if (this.#lost > 0)
      return doubt(
        'coverage',
        `the queue has lost the results of ${counted(this.#lost, 'page')}; check that nothing removes its keys, and run again`,
      );
    if (failure)
      return doubt(
        'tasks',
        `${counted(failed, 'page')} could not be read, such as ${failure.source}: ${failure.reason}`,
        this.#firstFault,
      );
    if (this.#uncovered.length > 0 && !include?.length && !(wasStopped && taken > 0))
      return doubt(
        'coverage',
        `a link may act for someone who is signed in, so those that no glob covers were left, such as ${this.#uncovered[0]}; name the ones that lead to records, as in --include ${shellWord(globFor(this.#uncovered))}, or add --include ${shellWord(match[0] ?? '')} if none does`,
      );
    if (this.left > 0 && !wasStopped) return doubt('stopped', `${counted(this.left, 'page')} had not been visited`);
    if (taken > 0 || mayHaveNone) return undefined;
    const aside = gone + skipped > 0 ? `${gone} more are gone and ${skipped} were skipped, as --report lists; ` : '';
    const hint = left ? `such as ${left.source} (${left.reason}); ` : '';
    return doubt(
      'coverage',
      `none of the ${counted(passed, 'page')} that were visited matches ${match.join(' or ')}; ${aside}${hint}a glob is matched against the path, as in --match '/item/*'`,
    );
  }

  /** For a crawl with no shortfall. */
  evidence({ depth }: CrawlSettings): Evidence {
    const { taken, passed, gone, skipped, cut } = this.#counts;
    const visited = counted(taken + passed, 'page');
    if (this.left > 0) return evidence('limit', `stopped after ${visited}, as asked`);
    const aside = [gone > 0 && `${gone} gone`, skipped > 0 && `${skipped} skipped`].filter(Boolean).join(', ');
    const through = `through ${visited}${aside && ` (${aside})`}`;
    return cut > 0
      ? evidence(
          'limit',
          `stopped at depth ${depth}, as asked, ${through}, with ${counted(cut, 'page')} left beyond it`,
        )
      : evidence('parts', `every link and sitemap was followed, ${through}`);
  }

  #note(url: string, { kind, source, reason = '', fault, misfits = [], healing = [], isListing }: Outcome): void {
    const { facts } = this;
    if (isListing) this.#listingKinds.add(kindOfAddress(url));
    if (kind === 'failed' && this.#counts.failed === 0) this.#firstFault = fault;
    this.#counts[kind] = (this.#counts[kind] ?? 0) + 1;
    if (source) this.#sources[source]++;
    if (kind === 'failed' || kind === 'gone' || kind === 'skipped') noteProblem(facts, LISTS[kind], url, reason);
    facts.misfits.push(...misfits.slice(0, MOST_MISFITS - facts.misfits.length));
    facts.healing.push(...healing);
  }

  /** Only when every page has been visited is it known which kinds are listings. */
  #judgeUnread(pages: CrawlPages): void {
    for (const [url, outcome] of pages.unread()) {
      const isMissed = this.#listingKinds.has(kindOfAddress(url)) && !pages.isListing(outcome.identity ?? '');
      const reason = `${outcome.reason} Pages like it list matching pages; if it has none, --exclude it.`;
      this.#note(url, isMissed ? { ...outcome, kind: 'failed', reason } : outcome);
    }
  }
}
