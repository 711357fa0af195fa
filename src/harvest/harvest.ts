import type { Log } from '../model/log.ts';
import { type Batches, type Ending, ended, type PageSource, stuck } from './ending.ts';
import { Pass, type Tally } from './tally.ts';

const MOST_PASSES = 8;
const MOST_FRUITLESS_PASSES = 2;

/** Why the list must be walked again. */
type Again = { again: string };

function against(total: number, pass: Pass, ending: Ending, everShrank: boolean): Ending | Again {
  const { count } = pass.tally;
  // Once records have left the list, those in hand from earlier passes no longer count towards its total.
  const held = everShrank ? pass.count : count;
  const reached = ended(
    total === 0 ? 'the site says that the list is empty' : `the distinct records reach the site's total of ${total}`,
  );
  if (pass.totalShrank) return ending.error ? ending : { again: 'the total fell during the run' };
  // Pinned records and advertisements come on top of a total; far more than that means that it was none.
  if (held >= total)
    return ending.isEnd || held - total <= total / 50
      ? held === total
        ? reached
        : { ...ending, isEnd: true }
      : ending;
  if (ending.error) return ending;
  if (pass.totalGrew) return { again: 'the total rose during the run' };
  if (pass.sawShift) return { again: 'records moved between pages' };
  if (pass.sawGap) return { again: 'a page in the middle was empty' };
  if (ending.isEnd && held + pass.tally.pinned.size === total) return reached;
  return stuck(ending.isEnd ? `the site counts ${total} but gives no more: ${ending.reason}` : ending.reason);
}

function judge(pass: Pass, ending: Ending, added: number, everShrank: boolean): Ending | Again {
  if (pass.total !== undefined) return against(pass.total, pass, ending, everShrank);
  const isUnsettled = pass.round === 0 ? pass.sawShift : added > 0;
  return ending.isEnd && isUnsettled ? { again: 'records moved between pages' } : ending;
}

/** Takes a list from its source, going back for what a shifting list made it miss, and gives the verdict. */
export async function* harvest(source: PageSource, tally: Tally, log: Log): Batches {
  let fruitless = 0;
  let everShrank = false;
  for (let round = 0; ; round++) {
    const before = tally.count;
    const pass = new Pass(tally, round);
    const pages = source(pass);
    let ending: Ending;
    try {
      for (;;) {
        const step = await pages.next();
        if (step.done) {
          ending = step.value;
          break;
        }
        tally.expected = pass.total !== undefined && pass.count <= pass.total * 1.02 ? pass.total : undefined;
        yield step.value;
        // What a later pass lacks is found once the count is full.
        if (round > 0 && !everShrank && !pass.totalShrank && pass.total !== undefined && tally.count >= pass.total) {
          ending = ended("the records reached the site's total");
          break;
        }
      }
    } finally {
      await pages.return(stuck('stopped'));
    }
    everShrank ||= pass.totalShrank;
    const verdict = judge(pass, ending, tally.count - before, everShrank);
    if (!('again' in verdict)) return verdict;
    fruitless = tally.count > before ? 0 : fruitless + 1;
    if (round + 1 === MOST_PASSES || fruitless === MOST_FRUITLESS_PASSES) {
      return stuck(`${verdict.again}, and ${round + 1} passes through the list did not settle it`);
    }
    log.info(`Going through the list again, because ${verdict.again}`);
  }
}
