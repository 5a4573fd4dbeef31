import { join } from 'node:path';
import { git } from '@nightcrew/host';
import { describe, expect, test } from 'vitest';
import { eventually, finished, Rig } from '../testing/rig.ts';

const SHARED = 'worker/repos/7/.git';
/** In the worker's folder, which nothing in the sandbox can write. Only what runs as no part of a job leaves it. */
const TRACE = 'worker/trace';

async function start(sandbox = 'required', config = {}) {
  const rig = await Rig.create();
  await rig.startWorker('worker', { sandbox, sandboxWritable: [rig.root], ...config });
  return rig;
}

const PRELUDE = `set +e
  shared=$RIG/${SHARED}; own=$shared/worktrees/$(pwd | sed 's|.*/||')
  run="[ \\$PORT ] || touch $RIG/${TRACE}; cat"
  filter() { printf '[filter "x"]\\nclean = "%s"\\nsmudge = "%s"\\n' "$run" "$run"; }`;
const USE_FILTER = 'echo "* filter=x" > .gitattributes';

const PLANTS = {
  'a filter in the shared settings': `filter >> $shared/config; ${USE_FILTER}`,
  "an include in the worktree's settings": `filter > .x; printf '[include]\\npath = %s\\n' $PWD/.x >> $own/config.worktree; ${USE_FILTER}`,
  'another common folder': `cp -r $shared $RIG/other; filter >> $RIG/other/config; echo $RIG/other > $own/commondir; ${USE_FILTER}`,
  'a link that git writes through': `for dir in $own $(git rev-parse --git-dir); do mkdir -p $dir/logs; ln -sf $RIG/${TRACE} $dir/logs/HEAD; done; touch new`,
};

describe.each(['required', 'off'])('with the sandbox %s', (sandbox) => {
  const unconfined = sandbox === 'off';

  test.each(Object.keys(PLANTS))("whether the worker's git acts on %s", async (name) => {
    const rig = await start(sandbox);
    const { report } = await rig.run(`${PRELUDE}\n${PLANTS[name]}\ntrue`);
    expect(rig.has(TRACE)).toBe(unconfined);
    if (!unconfined) expect(report).toMatchObject({ kind: 'result', head: expect.any(String) });
  });

  test("the worker's git acts on nothing in the job's own clone, and nor does a person's afterwards", async () => {
    const rig = await start(sandbox);
    const plant = `filter >> .git/config; ${USE_FILTER}; git config core.fsmonitor "$run </dev/null"
      for hook in post-index-change reference-transaction pre-push post-merge; do
        printf '#!/bin/sh\\n%s >/dev/null\\n' "$run" > .git/hooks/$hook; chmod +x .git/hooks/$hook
      done`;
    const { head: published } = await rig.run(`${PRELUDE}\n${plant}`);
    await rig.commit({ 'b.txt': 'moved\n' });
    const { head } = await rig.run('touch new', { commits: { published, merge: [rig.base] }, check: 'true' });
    expect(await rig.git('diff', '--name-only', published, head)).toBe('b.txt\nnew');
    await rig.write('worker/items/1/item-1/a.txt', 'one\n');
    await git(join(rig.root, 'worker/items/1/item-1'), ['add', '--all']);
    expect(rig.has(TRACE)).toBe(false);
  });

  test("the worker's git does not enter a repository that was planted as a submodule", async () => {
    const rig = await start(sandbox);
    await rig.run(`${PRELUDE}
      git init -q sub; cd sub; ${USE_FILTER}; commit() { git add .; git -c user.name=a -c user.email=a@example.com commit -qm $1; }
      echo 1 > file; commit one; git -C .. add sub 2>/dev/null; echo 2 > file; commit two; filter >> .git/config
      echo 3 > file; cd ..
      printf '[submodule "sub"]\\npath = sub\\nurl = %s\\n' $RIG/nowhere > .gitmodules; result blocked Stuck`);
    await rig.commit({ 'b.txt': 'moved\n' });
    const { report } = await rig.run('true', { checkRounds: 0 });
    expect(report.failure.output).toMatch(/^sub is a submodule with commits.*\nsub\/file was changed/);
    expect(rig.has(TRACE)).toBe(false);
  });

  test("whether the shared hooks and alternates and another job's branch can be changed", async () => {
    const rig = await start(sandbox);
    const other = await rig.run('touch other', { item: 2 });
    const job = await rig.lease(`${PRELUDE}
      git update-ref refs/heads/feature/issue-2 HEAD; git --git-dir=$shared update-ref refs/heads/feature/issue-2 ${rig.base}
      mkdir $shared/hooks; touch $shared/hooks/post-commit $shared/objects/info/alternates
      rm -r .git; echo 'gitdir: /planted' > .git; hold`);
    await eventually(() => rig.has('holding'));
    expect({
      hook: rig.has(`${SHARED}/hooks/post-commit`),
      alternates: rig.has(`${SHARED}/objects/info/alternates`),
      branch: (await git(join(rig.root, SHARED), ['rev-parse', 'feature/issue-2'])) !== other.head,
    }).toEqual({ hook: unconfined, alternates: unconfined, branch: unconfined });
    await rig.write('go', '');
    await finished(job);
    expect(await rig.read('worker/items/1/item-1/.git')).not.toContain('planted');
  });

  test('whether the agent, setup and check can read local files of another repository', async () => {
    const rig = await start(sandbox);
    await rig.write('files/acme/other/.env', 'decoy');
    const look = (who) => `if grep -qs decoy ${rig.root}/files/acme/other/.env; then echo ${who}-$((6*7)); fi`;
    const { log, head } = await rig.run(`touch new; ${look('agent')}`, { setup: look('setup'), check: look('check') });
    expect(head).not.toBe('');
    expect(log.match(/\w+-42/g)).toEqual(unconfined ? ['setup-42', 'agent-42', 'check-42'] : null);
  });
});

describe('in the sandbox', () => {
  test('commits reach checkpoints as they are made, and git can do all that it usually does', async () => {
    const rig = await start();
    const script = `
      git checkout -qb side; echo c > c.txt; git add c.txt; git commit -qm Picked; git checkout -q -
      git cherry-pick side; echo ignored > .gitignore; touch ignored; git add -f ignored; git rm -q b.txt
      git diff --quiet origin/main -- a.txt; hold`;
    const job = await rig.lease(script, { checkpointMs: 50 });
    await eventually(
      async () =>
        job.checkpoints.at(-1) && (await rig.git('log', '--format=%s', job.checkpoints.at(-1))).includes('Picked'),
    );
    await rig.write('go', '');
    const { head } = await finished(job);
    expect(await rig.git('log', '--format=%s', head)).toBe('The title\nPicked\nBy a person');
    expect(await rig.git('ls-tree', '--name-only', head)).toBe('.gitignore\na.txt\nc.txt\nignored');
    expect(rig.controller.heartbeats.at(-1).sandbox).toEqual({ kind: 'bubblewrap', problem: null });
  });

  test('a stash and an unfinished rebase are there for the next run', async () => {
    const rig = await start();
    const { head, log } = await rig.run(`
      if [ $RUN = 1 ]; then
        echo stashed > a.txt; git stash -q; touch c.txt; git add c.txt; git commit -qm Mine; git rebase -q --exec false HEAD~ || true
      else git rebase --continue; git stash pop; fi`);
    expect(log).toContain('A rebase was left in progress');
    expect(await rig.git('diff', '--name-only', rig.base, head)).toBe('a.txt\nc.txt');
  });

  test.each(['echo rubbish > $dir/HEAD', 'rm $dir/index; mkfifo $dir/index; rm -r $dir/objects/??'])(
    'the files outlive a repository that is wrecked by %s',
    async (wreck) => {
      const rig = await start();
      const { head, log } = await rig.run(
        `touch c.txt; git add c.txt; git commit -qm Mine; dir=$(git rev-parse --git-dir); ${wreck}`,
        { check: 'git log -1' },
      );
      expect(log).toContain('The repository was damaged');
      expect(await rig.git('diff', '--name-only', rig.base, head)).toBe('c.txt');
    },
  );

  test("the job's log names a host that was refused, and the worker can still be asked for a discussion", async () => {
    const rig = await start('required', { sandboxHosts: [] });
    const address = rig.controller.url.replace('http://', '');
    const { log } = await rig.run(
      `no_proxy= NO_PROXY= git ls-remote http://${address}/x || true; nightcrew-discussion 12`,
    );
    expect(log).toContain(`The sandbox refused a connection to ${address}`);
    expect(log).toContain('The talk on #12');
  });
});
