import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

// Three suites; a file belongs to the first that matches it.
const SUITES = {
  // Needs more than Node and git: a Postgres server, bubblewrap, the real agent CLIs or a browser.
  full: ['{apps,packages,test}/**/*.full.test.ts'],
  // Boots the built command, or runs git by the hundred.
  slow: ['test/!(quick)/**/*.test.ts', 'apps/worker/src/{base,clone,git,publish}/**/*.test.ts'],
  // `npm test`, which should stay within two minutes on two cores.
  quick: ['{apps,packages,test}/**/*.test.ts'],
};

export default defineConfig({
  test: {
    // The default leaves a core idle, and these tests spend much of their time waiting for other processes.
    maxWorkers: Math.min(Math.max(2, availableParallelism()), 8),
    testTimeout: 300_000,
    hookTimeout: 180_000,
    projects: Object.entries(SUITES).map(([name, include], index) => ({
      extends: true,
      test: { name, include, exclude: ['**/node_modules/**', ...Object.values(SUITES).slice(0, index).flat()] },
    })),
  },
});
