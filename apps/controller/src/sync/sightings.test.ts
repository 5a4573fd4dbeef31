import { expect, test } from 'vitest';
import { Sightings } from './sightings.ts';

const row = (comments) => ({ number: 1, updatedAt: 'then', open: true, labels: [], listed: { summary: { comments } } });

test('a change gets a few looks and then none, even one within the same second', () => {
  const sightings = new Sightings();
  const looks = [0, 2, 4, 6, 14, 16, 18, 60, 62].filter((second) => {
    const [recent, now] = [[row(second < 62 ? 0 : 1)], second * 1000];
    const isDue = sightings.due(recent, now).length > 0;
    sightings.looked(recent, now);
    return isDue;
  });
  expect(looks).toEqual([0, 2, 4, 16, 62]);
});
