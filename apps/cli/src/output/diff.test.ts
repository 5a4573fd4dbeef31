import { expect, test } from 'vitest';
import { renderDiff } from './diff.ts';

const CHANGE = { showing: 'published', baseBranch: 'main', commits: [], files: [], omitted: 0, notes: [] };

test('a patch that has lost bytes which were not UTF-8 says so, since it would still apply', () => {
  expect(renderDiff({ ...CHANGE, patch: '+caf\uFFFD' }, false)).toContain('not UTF-8');
  expect(renderDiff({ ...CHANGE, patch: '+café' }, false)).not.toContain('not UTF-8');
});
