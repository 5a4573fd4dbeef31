import { readdirSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { eventually, REPO, startCrew } from '../support/crew.ts';
import { startPostgres } from '../support/postgres.ts';
import { realClis } from '../support/real-clis.ts';

const servers = [];
beforeAll(async () => servers.push(await startPostgres()));
afterAll(() => servers[0]?.stop());

function model({ prompt, toolResults }) {
  const work = (shell, result) => (toolResults.length === 0 ? { shell } : { result });
  if (prompt.includes('# Design a solution')) return work('cat README.md', { outcome: 'proposal', body: 'THE-PLAN' });
  if (prompt.includes('# Build it'))
    return work('echo foo > name.txt', { outcome: 'changed', title: 'Add a name', body: 'Built.' });
  if (prompt.includes('Why bar?')) return { result: { outcome: 'reply', body: 'You asked for it.' } };
  return work('echo bar > name.txt', { outcome: 'changed', title: 'Rename foo', body: 'Renamed.' });
}

test.each([
  ['claude', 'embedded'],
  ['codex', 'server'],
])('the real %s takes an issue to a merge in one conversation, on the %s database', async (agent, engine) => {
  const { server, env } = await realClis(model);
  const database = engine === 'server' ? { DATABASE_URL: await servers[0].createDatabase() } : {};
  const crew = await startCrew({ repo: { agent }, env: { ...env, ...database } });
  const { owner } = crew;
  const answer = async (number, comment) => {
    if (comment) await owner.comment(REPO, number, comment);
    await crew.label(number);
  };

  const issue = await crew.ask();
  await crew.untilLabels(issue, 'pending/human');
  expect(await crew.said(issue)).toEqual([expect.stringContaining('THE-PLAN')]);
  await answer(issue);
  const pull = await crew.untilPull(issue);
  expect((await owner.pull(REPO, pull)).body).toContain('Closes #1');

  await answer(pull, 'rename foo');
  await crew.untilLabels(pull, 'pending/human');
  expect(await owner.readFile(REPO, 'name.txt', 'feature/issue-1')).toBe('bar\n');
  expect(server.requests.at(-1).raw).toContain('# Design a solution');

  const { head } = await owner.pull(REPO, pull);
  await answer(pull, 'Why bar?');
  await crew.untilLabels(pull, 'pending/human');
  expect((await crew.said(pull)).at(-1)).toContain('You asked for it.');
  expect((await owner.pull(REPO, pull)).head.sha).toBe(head.sha);

  const worktrees = () =>
    readdirSync(crew.machine.home, { recursive: true }).filter((path) => path.endsWith('name.txt'));
  // The last lease's folder may vanish while it is being listed.
  await eventually(() => expect(worktrees()).toHaveLength(1));
  await owner.merge(REPO, pull);
  await crew.untilLabels(issue, 'Done');
  await eventually(() => expect(worktrees()).toEqual([]));
  const { runs, usage } = await crew.history(issue);
  expect(runs.map((run) => [run.agent, run.ending])).toEqual(
    ['proposal', 'changed', 'changed', 'reply'].map((ending) => [agent, ending]),
  );
  expect(usage.outputTokens).toBeGreaterThan(0);
  expect(await crew.cli('logs', issue)).toContain('echo bar > name.txt');
});
