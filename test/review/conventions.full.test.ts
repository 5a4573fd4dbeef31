import { expect, test } from 'vitest';
import { eventually, REPO } from '../support/crew.ts';
import { giveSigningKey, SIGNING_KEY } from '../support/keys.ts';
import { obliging } from '../support/puppet.ts';
import { startCi, startGatedCrew } from './support.ts';

const TEMPLATE = '## Why\n<!-- Say why. -->';
const SIGN_OFF = { type: 'commit_message_pattern', parameters: { operator: 'contains', pattern: 'Signed-off-by:' } };

test('comments take an issue to a merge, past a template, a title check, sign-off, signatures and a flaky check', async () => {
  const crew = await startGatedCrew({
    files: { '.github/pull_request_template.md': TEMPLATE },
    repo: { skipDesign: false, signOff: true, signingKey: SIGNING_KEY },
    autopilot: { checksGraceSeconds: 600 },
    async before({ machine, owner }) {
      await giveSigningKey(machine, owner);
      await owner.addRules(REPO, ['required_signatures', SIGN_OFF]);
    },
    play(run) {
      if (run.stage === 'fix-ci')
        return { outcome: 'changed', body: 'Retitled.', pull: { title: 'feat: add a queue' } };
      const result = obliging(run);
      return run.stage === 'build' ? { ...result, body: `${TEMPLATE}\nOrders were lost.` } : result;
    },
  });
  const { owner } = crew;
  const ana = crew.as('ana', 'write');
  const issue = await ana.openIssue(REPO, { title: 'Orders get lost' });
  const command = async (text) => {
    const comment = await ana.comment(REPO, issue, text);
    await eventually(async () => expect(await ana.reactions(comment)).toEqual(['eyes']));
  };
  const untilDesigns = async (count) => {
    await eventually(async () => expect((await crew.said(issue)).join().split('A plan for')).toHaveLength(count + 1));
    await crew.settled();
  };
  const conclusions = ['failure', 'success'];
  startCi(crew, async ({ sha }) => {
    if (conclusions.length === 2) await owner.setStatus(REPO, sha, 'failure', 'title');
    return { name: 'test', conclusion: conclusions.shift() };
  });

  await command('/nightcrew Look into this, please.');
  await untilDesigns(1);
  await command('/nightcrew redesign Use a queue.');
  await untilDesigns(2);
  expect(crew.stages()).not.toContain('build');
  expect(crew.runs[1].prompt).toContain('Use a queue.');

  await command('/nightcrew build');
  // The one label that a person adds: a merge rests on it, and no command stands for it.
  await ana.addLabels(REPO, issue, 'autopilot');
  await eventually(async () => expect((await owner.pulls(REPO))[0]?.title).toBe('feat: add a queue'));
  const { number, head, body, requested_reviewers } = await owner.pull(REPO, 2);
  await owner.setStatus(REPO, head.sha, 'success', 'title');
  await crew.untilMerged(number);

  const authored = crew.runs.filter(({ stage }) => stage !== 'review');
  expect(authored.map(({ stage }) => stage)).toEqual(['design', 'design', 'build', 'fix-ci']);
  expect(authored[2].prompt).toContain(TEMPLATE);
  expect(body).toContain(`${TEMPLATE}\nOrders were lost.`);
  expect(requested_reviewers).toMatchObject([{ login: 'ana' }]);
  expect(conclusions).toEqual([]);
  expect(crew.runs.findLast(({ stage }) => stage === 'review').prompt).toContain(`The diff of commit ${head.sha}`);
  const [{ commit: published }] = await owner.list(`/repos/${REPO}/pulls/${number}/commits`);
  expect(published.message).toContain(`Signed-off-by: ${published.author.name} <${published.author.email}>`);
  const { commit: merged } = await owner.call('GET', `/repos/${REPO}/commits/main`);
  expect(merged.message).toMatch(/^feat: add a queue \(#2\).*Signed-off-by:/s);
  await crew.untilLabels(issue, 'autopilot', 'Done');
});
