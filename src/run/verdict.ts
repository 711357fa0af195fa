// The one place that says whether a run is complete. docs/verdict.md has its rules.

import { isRefusal } from '../model/errors.ts';
import type { DoubtKind, Ending, Evidence } from '../model/evidence.ts';
import { doubt } from '../model/evidence.ts';
import { counted, sentence } from '../model/log.ts';
import { type ListedDoubt, listedDoubt } from './remedies.ts';

export const STATUSES = ['complete', 'partial', 'refused', 'failed'] as const;
export type Status = (typeof STATUSES)[number];

/** What a run has found out, or one task of it. */
export interface Findings {
  /** How its tasks ended, and then what the checks of its records raised. The first doubt leads the message. */
  endings: Ending[];
  records: number;
  /** The site's own total. */
  expected?: number | null;
  /** Why healing did not help. */
  notHealed?: string | null;
  /** A recipe or a crawl has chosen the list, so no option can choose another. */
  hasList?: boolean;
}

export interface Verdict {
  status: Status;
  /** One or two sentences: the evidence for the end, or the cause of the shortfall. */
  reason: string;
  evidence: Pick<Evidence, 'kind' | 'reason'>[];
  doubts: ListedDoubt[];
}

const NO_EVIDENCE = doubt('stopped', 'the run has not finished');
/** With these, having no record is a shortfall and no failure: the site answered, or was not asked for long enough. */
const PARTIAL_EVEN_IF_EMPTY: DoubtKind[] = ['history', 'file', 'time-limit'];

export const asClause = (text: string): string =>
  text.replace(/^(?!Dowser)[A-Z](?=[a-z ])/, (first) => first.toLowerCase());

const distinct = <T extends Ending>(endings: T[]): T[] => [
  ...new Map(endings.map((one) => [one.reason, one])).values(),
];

/** Complete needs evidence for the end, and no open doubt. */
export function verdict({ endings, records, expected, notHealed, hasList }: Findings): Verdict {
  const evidence = endings.filter((ending) => ending.isEnd);
  const doubts = endings.length > 0 ? endings.filter((ending) => !ending.isEnd) : [NO_EVIDENCE];
  const lists = {
    evidence: distinct(evidence).map(({ kind, reason }) => ({ kind, reason: sentence(reason) })),
    doubts: distinct(doubts).map((one) => listedDoubt(one, hasList)),
  };
  const [first] = doubts;
  if (!first)
    return { status: 'complete', reason: sentence(evidence.map(({ reason }) => reason).join('; ')), ...lists };
  const cause = notHealed ? `${sentence(first.reason)} The recipe could not be healed: ${notHealed}` : first.reason;
  if (records === 0 && !PARTIAL_EVEN_IF_EMPTY.includes(first.kind))
    return { status: isRefusal(first.fault) ? 'refused' : 'failed', reason: sentence(cause), ...lists };
  const got = typeof expected === 'number' ? `${records} of ${expected} records` : counted(records, 'record');
  return { status: 'partial', reason: sentence(`Got ${got}, but ${asClause(cause)}`), ...lists };
}

/** Whether what went wrong may go right next time, so that the run's progress is worth keeping. */
export function mayResume(endings: Ending[]): boolean {
  const mayPass = ({ kind, fault }: Ending): boolean =>
    kind === 'tasks' || fault?.wait !== undefined || isRefusal(fault);
  return endings.some(mayPass);
}
