import { asCount, asFlag, moreFact, pageCountFact, totalFacts } from '../../extract/formats/envelope.ts';
import type { Paging } from '../../recipe/schema.ts';
import type { Sample } from './explain.ts';
import { factsOfSample } from './guess.ts';

export interface EndMarks {
  total?: string;
  paging: Pick<Paging, 'more' | 'last' | 'pages'>;
}

/**
 * Where successive pages give their total, page count and has-more flag.
 * `seen` is how many distinct records they held, and `stated` the total that the page shows to a person.
 */
export function endMarksOf(samples: Sample[], seen: number, stated: number | undefined): EndMarks {
  const [first = [], ...later] = samples.map(factsOfSample);
  const holds = (reference: string, count: number): boolean =>
    later.every((facts) => {
      const again = asCount(facts.find((fact) => fact.reference === reference)?.value);
      // A live list may move a little between two pages; a count of what remains moves by a whole page.
      return (
        !again || Math.abs(again - count) < Math.max(1, Math.min(count / 10, (samples[0]?.records.length ?? 0) / 2))
      );
    });
  const isTotal = ({ reference, value }: (typeof first)[number]): boolean =>
    (asCount(value) ?? -1) >= seen && holds(reference, asCount(value) as number);
  const named = totalFacts(first).filter(isTotal);
  const shown = [...named, ...first.filter(isTotal)].find(({ value }) => asCount(value) === stated);
  const flag = moreFact(first);
  // A flag that denied more on a page that was followed by another means something else.
  const flagHolds =
    flag && (samples.length === 1 || asFlag(flag.fact.value) === flag.meaningMore || samples[1]?.records.length === 0);
  const pages = pageCountFact(first);
  const filled = samples.filter(({ records }) => records.length > 0).length;
  return {
    total: (shown ?? named[0])?.reference,
    paging: {
      ...(flagHolds && { [flag.meaningMore ? 'more' : 'last']: flag.fact.reference }),
      ...(pages && (asCount(pages.value) as number) >= filled && { pages: pages.reference }),
    },
  };
}
