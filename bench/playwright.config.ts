import { defineConfig } from '@playwright/test';

// The test runner is used only because it loads the fixtures' TypeScript. Nothing here asserts a time.
export default defineConfig({
  testMatch: '*.bench.ts',
  outputDir: '../test-results/bench',
  workers: 1,
  timeout: 3_600_000,
  reporter: 'dot',
});
