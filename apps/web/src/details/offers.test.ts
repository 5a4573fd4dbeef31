import { expect, test } from 'vitest';
import { handOver, otherOffers, sendBack, takesReply } from './offers.ts';

const situation = (more) => ({
  entry: { repo: 'acme/shop', kind: 'issue', state: 'open', labels: [] },
  view: { busy: false, need: { kind: 'design', retry: 'approve-design' } },
  design: { text: 'A plan.' },
  catalogue: {
    repos: [{ name: 'acme/shop', mode: 'agents', autopilot: true }],
    labelNames: { agent: 'pending/agent', autopilot: 'autopilot' },
  },
  review: null,
  ...more,
});
const needing = (kind, retry) => ({ view: { busy: false, need: { kind, retry } } });

test('whatever would build a design names its text, and none is approved unread', () => {
  expect(handOver(situation()).edit).toMatchObject({ label: 'pending/agent', design: 'A plan.' });
  expect(handOver(situation(needing('failure', 'build')))).toMatchObject({
    label: 'Retry',
    edit: { design: 'A plan.' },
  });
  expect(otherOffers(situation())[0].edit).toMatchObject({ add: ['autopilot'], design: 'A plan.' });
  expect(handOver(situation({ design: null })).edit).toBeNull();
  expect(handOver(situation({ design: null, ...needing('design', null) }))).toBeNull();
});

test('sending a design back never builds it, and sending a held change back never publishes it', () => {
  const body = '/nightcrew redesign\n\nNo cookies.';
  expect(sendBack(situation({ reply: 'No cookies.' })).edit).toEqual({ kind: 'comment', body });
  expect(sendBack(situation({ reply: body })).edit).toEqual({ kind: 'comment', body });
  const held = { ...needing('held', 'approve-secrets'), design: null };
  expect(sendBack(situation(held)).edit).toBeNull();
  expect(sendBack(situation({ ...held, reply: 'Take it out.' })).edit).toMatchObject({
    kind: 'flow',
    reply: 'Take it out.',
  });
  expect(handOver(situation(held))).toBeNull();
});

test('no work starts without the unsent comments on lines', () => {
  const failed = situation({ ...needing('failure', 'build'), review: { kind: 'review' } });
  expect(handOver(failed)).toBeNull();
  expect(otherOffers(failed)[0]).toMatchObject({ label: 'Put on autopilot', edit: null });
  expect(sendBack(failed).edit).toEqual({ kind: 'review', design: 'A plan.' });
});

test('a button away from the box takes the reply exactly when its name says so', () => {
  const entries = [{}, { labels: ['autopilot'] }, { state: 'closed' }].map((more) => ({
    ...situation().entry,
    ...more,
  }));
  const offers = entries.flatMap((entry) =>
    [undefined, 'Words.'].flatMap((reply) => otherOffers(situation({ entry, reply }))),
  );
  expect(offers.map(({ edit }) => takesReply(edit))).toEqual(offers.map(({ label }) => label.endsWith('with comment')));
  expect(offers.filter(({ edit }) => takesReply(edit))).toHaveLength(6);
});
