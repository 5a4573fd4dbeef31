import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { eventually, REPO, startCrew } from '../support/crew.ts';
import { gate, obliging } from '../support/puppet.ts';

test('a labelled issue becomes a design, a pull request, a revision and an answer, and is done when merged', async () => {
  const reading = gate();
  const crew = await startCrew({ boot: true, play: (run) => reading.opened.then(() => obliging(run)) });
  const { owner } = crew;

  const issue = await crew.ask('Add retries', { body: 'Retry failed payments twice.' });
  await crew.untilLabels(issue, 'doing/agent');
  reading.open();
  await crew.untilLabels(issue, 'pending/human');
  expect(await crew.said(issue)).toEqual([expect.stringContaining('A plan for #1.')]);
  expect(crew.runs[0]).toMatchObject({ stage: 'design', item: 'acme/shop#1' });
  expect(crew.runs[0].prompt).toContain('Retry failed payments twice.');

  await crew.label(issue);
  const pull = await crew.untilPull(issue);
  await crew.untilLabels(issue, 'pending/PR');
  expect(crew.runs[1].prompt).toContain('A plan for #1.');
  expect(await owner.pull(REPO, pull)).toMatchObject({
    title: 'Do #1',
    body: expect.stringContaining('Closes #1'),
    base: { ref: 'main' },
  });

  await owner.comment(REPO, pull, 'rename foo');
  await crew.label(pull);
  await crew.untilLabels(pull, 'pending/human');
  expect(crew.runs[2]).toMatchObject({
    stage: 'revise',
    item: 'acme/shop#1',
    prompt: expect.stringContaining('rename foo'),
  });
  expect(await owner.readFile(REPO, 'issue-1.txt', 'feature/issue-1')).toBe('build\nrevise\n');

  const { head } = await owner.pull(REPO, pull);
  crew.puppet.play = () => ({ outcome: 'reply', body: 'Because twice is enough.' });
  await owner.comment(REPO, pull, 'Why twice?');
  await crew.label(pull);
  await crew.untilLabels(pull, 'pending/human');
  expect((await crew.said(pull)).at(-1)).toContain('Because twice is enough.');
  expect((await owner.pull(REPO, pull)).head.sha).toBe(head.sha);

  await owner.merge(REPO, pull, 'squash');
  await crew.untilLabels(issue, 'Done');
  await crew.untilLabels(pull, 'Done');
  await eventually(() => expect(existsSync(crew.runs[0].cwd)).toBe(false));
  await crew.settled();
  expect((await crew.history(pull)).runs.map(({ ending }) => ending)).toEqual([
    'proposal',
    'changed',
    'changed',
    'reply',
  ]);
});
