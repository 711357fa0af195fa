/** Ends a test run with one plain line of counts, for CI logs. */
export default class TallyReporter {
  counts = { passed: 0, failed: 0, skipped: 0 };

  onTestEnd(_, { status }) {
    this.counts[status === 'passed' || status === 'skipped' ? status : 'failed']++;
  }

  onExit() {
    console.log(`${this.counts.passed} passed, ${this.counts.failed} failed, ${this.counts.skipped} skipped`);
  }
}
