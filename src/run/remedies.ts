// What can be done about a doubt or an error, as data. Reports, JSON logs, the app and the MCP server all offer these.

import {
  asDowserError,
  type FaultKind,
  NAME_ROWS,
  needing,
  type Remedy,
  TAKE_PAGE,
  TAKE_STEPS,
} from '../model/errors.ts';
import { type Doubt, type DoubtKind, doubtOf } from '../model/evidence.ts';
import { sentence } from '../model/log.ts';

/** A doubt as a report lists it. */
export interface ListedDoubt {
  kind: DoubtKind;
  /** For a request that failed or was refused: how. */
  fault?: FaultKind;
  reason: string;
  remedies: Remedy[];
}

const NAME_PAGER = needing('next', 'Name the control that turns the page.');
const AGAIN: Remedy = { advice: 'Try again later.', options: {} };

const OF_DOUBTS: Partial<Record<DoubtKind, Remedy[]>> = {
  choice: [NAME_ROWS, TAKE_PAGE],
  coverage: [NAME_ROWS],
  pager: [NAME_PAGER],
  more: [NAME_PAGER],
  total: [NAME_PAGER, NAME_ROWS],
  shifting: [AGAIN],
  unfinished: [AGAIN],
  tasks: [AGAIN],
  stopped: [{ advice: 'Run it again.', options: {} }],
  encoding: [needing('encoding', "Name the site's charset.")],
  history: [{ advice: 'Take the records as right, though there used to be more.', options: { acceptCount: true } }],
  file: [needing('output', 'Write to another file.')],
  'time-limit': [needing('maxTime', 'Allow more time.')],
};

const OF_FAULTS: Partial<Record<FaultKind, Remedy[]>> = {
  'no-list': [NAME_ROWS, TAKE_STEPS, TAKE_PAGE],
  'no-target': [needing('steps', 'Correct the target of the step.')],
  'sign-in': [needing('storageState', 'Sign in with "dowser login".'), TAKE_STEPS],
  outage: [AGAIN],
  'rate-limit': [AGAIN],
  'browser-crash': [AGAIN],
};

export const usualRemedies = (kind: DoubtKind, fault: FaultKind | undefined): Remedy[] =>
  (kind === 'fault' ? fault && OF_FAULTS[fault] : OF_DOUBTS[kind]) ?? [];

/** The options that say which list is meant. A recipe has settled those. */
const CHOOSING = ['want', 'one', 'next', 'steps'];

const choosesList = ({ options, needs }: Remedy): boolean =>
  CHOOSING.some((name) => name === needs || name in (options ?? {}));

/** For a doubt that no option settles. A message ends with the next step, where there is one. */
function adviceIn(reason: string): Remedy {
  const [, step = 'look at the site, as no option settles this'] = /; (.*)$/s.exec(reason) ?? [];
  return { advice: sentence(step), options: null };
}

/** The likeliest remedy comes first, and accepting the doubt last. `hasList`: no option can choose another list. */
export function listedDoubt(
  { kind, reason, fault, remedies: own = [], isOfChild }: Doubt,
  hasList = false,
): ListedDoubt {
  const usual = usualRemedies(kind, fault?.kind);
  const accepts = ({ options }: Remedy): number => Number(options?.accept !== undefined);
  const remedies = [...own, ...(fault?.remedies ?? []), ...usual]
    .filter((remedy) => !((hasList || isOfChild) && choosesList(remedy)))
    .sort((a, b) => accepts(a) - accepts(b));
  return {
    kind,
    ...(kind === 'fault' && fault && { fault: fault.kind }),
    reason: sentence(reason),
    remedies: remedies.length > 0 ? remedies : [adviceIn(reason)],
  };
}

/** The same for an error. One that ended a run has that run's first doubt. */
export function doubtOfError(error: unknown): ListedDoubt {
  const fault: Error & { report?: { doubts: ListedDoubt[] } } = asDowserError(error);
  return fault.report?.doubts[0] ?? listedDoubt(doubtOf(asDowserError(error)));
}
