import { expect, test } from 'vitest';
import { arrangeMedia, arrangeRuns } from './arrange.ts';

const names = (files) => files.map(({ name }) => name);

test('a picture from before is put ahead of its twin from after', () => {
  const images = ['cart-after.png', 'aftermath.png', 'cart-before.png', 'menu-before.png', 'After.png', 'Before.png'];
  const { pairs, singles, others } = arrangeMedia([
    ...images.map((name) => ({ name, type: 'image/png', url: '/x' })),
    { name: 'menu-after.png', type: 'image/png', url: null },
    { name: 'report.txt', type: 'text/plain', url: '/x' },
  ]);
  expect(pairs.map(names)).toEqual([
    ['cart-before.png', 'cart-after.png'],
    ['Before.png', 'After.png'],
  ]);
  expect([names(singles), names(others)]).toEqual([
    ['aftermath.png', 'menu-before.png'],
    ['menu-after.png', 'report.txt'],
  ]);
});

test('evidence of another commit never passes for that of the one on the page', () => {
  const evidence = [
    { commit: 'held', stage: 'revise' },
    { commit: 'first', stage: 'build' },
    { commit: null, stage: 'build' },
    { commit: 'base', stage: 'design' },
  ];
  const labels = (unpublished, head) =>
    Object.values(arrangeRuns({ evidence, unpublished }, head)).map((runs) => runs.map(({ look }) => look.label));

  expect(labels('held', 'first')).toEqual([
    ['Not published', 'This commit'],
    ['No commit', 'With the design'],
  ]);
  expect(labels(null, 'pushed by a person')[0]).toEqual(['Not the latest commit']);
  expect(labels(null, null).flat()).not.toContain('This commit');
});
