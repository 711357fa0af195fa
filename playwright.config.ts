import { defineConfig } from '@playwright/test';

export default defineConfig({
  testDir: 'tests',
  fullyParallel: true,
  workers: 3,
  timeout: 120_000,
  forbidOnly: Boolean(process.env.CI),
  reporter: [['dot'], ['./tests/support/tally-reporter.ts']],
});
