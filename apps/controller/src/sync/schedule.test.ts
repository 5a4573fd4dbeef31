import { expect, test } from 'vitest';
import { earlyLookAt, nextPoll, Timeline } from './schedule.ts';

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

/** Two hours on the default budget, with 50 feeds and 100 watched pull requests. Gives each kind's longest pause. */
function longestPauses(awaited, cost) {
  const some = (count, poll) => Array.from({ length: count }, () => ({ dueAt: 0, startedAt: 0, ...poll }));
  const polls = [
    ...some(50, { kind: 'feed', urgent: true, everyMs: 2000, cost: 1 }),
    ...some(100, { kind: 'other', everyMs: 20_000, cost: 6 }),
    ...some(awaited, { kind: 'awaited', everyMs: 30_000, patienceMs: 10_000, cost }),
  ];
  const [timeline, seconds] = [new Timeline(), { requestsAMinute: 0 }];
  for (let now = 0; now < 7_200_000; ) {
    const next = timeline.take(polls, { pollGapMs: 259, isShort: false }, now);
    if (typeof next === 'number') now += next;
    else {
      seconds[next.kind] = Math.max(seconds[next.kind] ?? 0, (now - next.startedAt) / 1000);
      seconds.requestsAMinute += next.cost / 120;
      Object.assign(next, { startedAt: now, dueAt: now + next.everyMs });
    }
  }
  return seconds;
}

test.each([
  [1, 6],
  [10, 6],
  [30, 2],
])('with 50 repositories, %i polls of %i requests that are waited for each run within a minute', (count, cost) => {
  const { awaited, feed, other, requestsAMinute } = longestPauses(count, cost);
  expect(awaited).toBeLessThan(60);
  expect(feed).toBeLessThan(30);
  expect(other).toBeLessThan(3600);
  expect(requestsAMinute).toBeLessThan(233);
});

test('more polls that are waited for than the budget allows shut out neither the feeds nor the rest', () => {
  const { feed, other } = longestPauses(200, 6);
  expect(feed).toBeLessThan(30);
  expect(other).toBeLessThan(3600);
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
