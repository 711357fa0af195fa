import { defineConfig } from '@playwright/test';

export default defineConfig({
  testDir: 'tests',
  fullyParallel: true,
  // Most tests wait for part of their time, so more of them than there are cores keep the cores busy.
  workers: 6,
  timeout: 120_000,
  forbidOnly: Boolean(process.env.CI),
  reporter: [['dot'], ['./tests/support/tally-reporter.ts']],
});
