import { expect, test } from '@playwright/test';
import { doubt, evidence } from '../../dist/model/evidence.js';
import { mayResume, verdict } from '../../dist/run/verdict.js';

const END = evidence('total', 'the records reach the total');
const OUTAGE = doubt('fault', 'Page 3 answered 503.', { kind: 'outage', status: 503, wait: 0 });
const REFUSAL = doubt('fault', 'Page 1 answered 429.', { kind: 'rate-limit', status: 429 });

for (const [name, [endings, records, status]] of Object.entries({
  'evidence and no doubt': [[END], 5, 'complete'],
  'evidence of an empty list': [[END], 0, 'complete'],
  'no evidence': [[], 5, 'partial'],
  'a doubt after the evidence': [[END, doubt('history', 'far fewer than before')], 5, 'partial'],
  'a doubt before the evidence': [[OUTAGE, END], 5, 'partial'],
  'an outage before any record': [[OUTAGE], 0, 'failed'],
  'a refusal before any record': [[REFUSAL], 0, 'refused'],
  'a refusal after some records': [[REFUSAL], 5, 'partial'],
  'the time limit before any record': [[doubt('time-limit', 'time is up')], 0, 'partial'],
  'words of refusal in the message of an outage': [
    [{ ...OUTAGE, reason: '/sign-in-sheets/robots.txt forbids' }],
    0,
    'failed',
  ],
})) {
  test(`${name} is ${status}`, () => {
    expect(verdict({ endings, records }).status).toBe(status);
  });
}

test('the first doubt leads the message, and each finding is listed once', () => {
  expect(verdict({ endings: [END, OUTAGE, OUTAGE, REFUSAL], records: 20, expected: 87 })).toMatchObject({
    status: 'partial',
    reason: 'Got 20 of 87 records, but page 3 answered 503.',
    evidence: [{ kind: 'total', reason: 'The records reach the total.' }],
    doubts: [OUTAGE, REFUSAL].map(({ kind, reason }) => ({ kind, reason })),
  });
});

test('progress is kept only where another try may do better', () => {
  const endings = [OUTAGE, REFUSAL, doubt('tasks', 'two pages failed'), doubt('cap', 'a page repeats'), END];
  expect(endings.map((ending) => mayResume([ending]))).toEqual([true, true, true, false, false]);
});
