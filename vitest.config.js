import { defineConfig } from 'vitest/config';

// End-to-end tests run `dist`, which `npm test` builds first.
export default defineConfig({
  test: {
    include: ['tests/**/*.test.{js,ts}'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    maxWorkers: 3,
    expect: { poll: { timeout: 20_000, interval: 20 } },
  },
});
