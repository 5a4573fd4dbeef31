import { ForgeError } from '@nightcrew/forge';
import { expect, test } from 'vitest';
import { readBlockers } from './blockers.ts';

function readWhenTheOtherRepositoryIs(kind) {
  const blockersOf = () => Promise.reject(new ForgeError(kind, kind));
  const repo = {
    name: 'acme/shop',
    forge: { relations: { blockersOf: async () => [{ repo: 'other/library', number: 7, open: true }] } },
    client: { forge: { repo: () => ({ relations: { blockersOf } }) } },
  };
  return readBlockers({ repos: { named: () => undefined } }, repo, 1, null, true);
}

test.each(['unauthorized', 'refused'])('a blocker whose own links are %s still blocks', async (kind) => {
  expect(await readWhenTheOtherRepositoryIs(kind)).toMatchObject({
    blockers: [{ ref: 'other/library#7', state: 'open' }],
    cycle: null,
  });
});

test('an outage is not taken to mean that there is no cycle', async () => {
  await expect(readWhenTheOtherRepositoryIs('unclear')).rejects.toThrow('unclear');
});
