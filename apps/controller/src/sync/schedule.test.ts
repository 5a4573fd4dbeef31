import { expect, test } from 'vitest';
import { earlyLookAt, nextPoll } from './schedule.ts';

/** Fifteen minutes at four requests a second, with a hundred other polls of six requests each. */
function saturate(feeds) {
  const polls = Array.from({ length: feeds + 100 }, (_, index) => ({ urgent: index < feeds, dueAt: 0, turns: 0 }));
  let streak = 0;
  for (let now = 0; now < 900_000; now += streak ? 250 : 1500) {
    const poll = nextPoll(polls, streak / 6, now);
    streak = poll.urgent ? streak + 1 : 0;
    Object.assign(poll, { dueAt: now + 2000, turns: poll.turns + 1 });
  }
  const feedRequests = polls.reduce((sum, { urgent, turns }) => sum + (urgent ? turns : 0), 0);
  return { feedShare: feedRequests / 3600, fewestTurns: Math.min(...polls.map(({ turns }) => turns)) };
}

test.each([
  [10, 0.5],
  [50, 0.8],
])('with more to poll than the budget allows, %i events feeds get %f of it and nothing starves', (feeds, share) => {
  const { feedShare, fewestTurns } = saturate(feeds);
  expect(feedShare).toBeCloseTo(share, 1);
  expect(fewestTurns).toBeGreaterThan(0);
});

test('what has never been read goes before other polls, and gets half of the budget however late the feeds are', () => {
  const [feed, routine, unread] = [
    { urgent: true, dueAt: 0 },
    { urgent: false, dueAt: 0 },
    { urgent: false, dueAt: 5, isNew: true },
  ];
  expect(nextPoll([feed, routine], 1, 60_000)).toBe(feed);
  expect(nextPoll([feed, routine, unread], 1, 60_000)).toBe(unread);
  expect(nextPoll([feed, routine, unread], 0.5, 60_000)).toBe(feed);
});

test('a request to poll early earns one look at once and three later ones, and then no more', () => {
  const looks = [];
  for (let at = earlyLookAt(100, 50); at < Infinity; at = earlyLookAt(100, at)) looks.push(at);
  expect(looks).toEqual([100, 1100, 4100, 15_100]);
  expect(earlyLookAt(-Infinity, -Infinity)).toBe(Infinity);
});
