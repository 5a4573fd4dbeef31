import { join } from 'node:path';
import { expect, test } from 'vitest';
import { blocker, reviewed, startGatedCrew } from '../review/support.ts';
import { eventually, REPO } from '../support/crew.ts';
import { installSigners, makeSshKey, SIGNING_KEY } from '../support/keys.ts';
import { obliging } from '../support/puppet.ts';

test('work waits for a usable key, then goes signed through a moved branch, a revision and a moved base to a merge', async () => {
  const crew = await startGatedCrew({
    repo: { signOff: true, signingKey: SIGNING_KEY, check: 'true', setup: 'echo ran' },
    autopilot: { mergeMethod: 'merge' },
    before: ({ owner, machine }) => {
      installSigners(machine);
      return owner.addRules(REPO, ['required_signatures']);
    },
  });
  const { owner, machine } = crew;
  // GitHub signs what is committed through its API.
  const addFile = (branch, path) =>
    owner.call('PUT', `/repos/${REPO}/contents/${path}`, { branch, message: `Add ${path}`, content: btoa('x') });
  crew.puppet.play = async (run) => {
    const nth = crew.runs.length;
    if (nth === 1) run.sh('echo x > own.txt; git add own.txt; git commit -qm "Own commit"');
    if (nth === 2) return reviewed(blocker('Half built'));
    if (nth === 3) await addFile('feature/issue-1', 'theirs.txt');
    if (nth === 4) await addFile('main', 'base.txt');
    return obliging(run);
  };
  await owner.commit(REPO, 'unsigned', { a: '1' }).then(expect.fail, ({ message }) => {
    expect(message).toContain('Commits must have verified signatures');
  });
  const untilRefused = async (times, text) => {
    await eventually(async () => expect(await crew.said(1)).toHaveLength(times));
    expect((await crew.said(1)).at(-1)).toMatch(text);
    await crew.untilLabels(1, 'pending/human');
  };

  await crew.ask();
  await untilRefused(1, /signingKey ~\/.ssh\/nightcrew does not exist.*work is kept/s);
  const publicKey = makeSshKey(join(machine.dir, '.ssh/nightcrew'));
  await crew.label(1);
  await untilRefused(2, /registered.*verified signatures/s);
  await owner.addSigningKey(publicKey);
  crew.sim.inject({ method: 'POST', path: /git-receive-pack/, times: 1, drop: true });
  await crew.label(1, ['pending/agent', 'autopilot']);
  await crew.untilLabels(1, 'autopilot', 'Done');

  expect(crew.stages()).toEqual(['build', 'review', 'revise', 'revise', 'review']);
  const commits = await owner.list(`/repos/${REPO}/pulls/2/commits`);
  const shown = commits.map(({ commit: { message, author } }) =>
    message.replace(`\n\nSigned-off-by: ${author.name} <${author.email}>`, ' ✓').replace(/^Merge .*?( ✓)?$/, 'Merge$1'),
  );
  expect(shown.sort()).toEqual(['Add theirs.txt', ...Array(3).fill('Do #1 ✓'), 'Merge ✓', 'Merge ✓', 'Own commit ✓']);
  const { prompt } = crew.runs.at(-1);
  expect(prompt).toContain(`The diff of commit ${commits.at(-1).parents[0].sha}`);
  expect(prompt).toContain('passed on this very commit');
  expect(crew.process.output).not.toContain('exists nowhere else');
});
