import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Rig } from '../testing/rig.ts';

async function start(files) {
  const rig = await Rig.create(files);
  await rig.startWorker();
  return rig;
}

const changes = (rig, from, to) => rig.git('diff', '--name-status', '--no-renames', from, to);

describe('what is published', () => {
  test("commits what the agent leaves on top of its own commits, under the brief's identity", async () => {
    const rig = await start();
    const { head } = await rig.run(`
      echo own > own.txt; git add own.txt; git commit -qm 'Own commit'; git config commit.gpgSign true
      echo new > 'new "file" 名.txt'; rm b.txt`);
    expect(await rig.git('log', '--format=%s|%an|%ce', `${rig.base}..${head}`)).toBe(
      'The title|Night "Owl" Crew|crew@example.com\nOwn commit|Night "Owl" Crew|crew@example.com',
    );
    expect(await changes(rig, rig.base, head)).toBe('D\tb.txt\nA\t"new \\"file\\" 名.txt"\nA\town.txt');
  });

  test('reports no commit when the agent only says that it changed something', async () => {
    const rig = await start();
    expect((await rig.run('true')).report).toMatchObject({ kind: 'result', head: null });
  });

  test('takes the work from wherever HEAD is, and saves what was left on the branch', async () => {
    const rig = await start();
    const { head, log } = await rig.run(`
      echo x > left.txt; git add .; git commit -qm Left
      git checkout -q --detach origin/main; echo y > taken.txt`);
    expect(await changes(rig, rig.base, head)).toBe('A\ttaken.txt');
    expect(log).toContain('refs/nightcrew/rescue/item-1/');
  });

  test('puts an amended commit on top of the published one', async () => {
    const rig = await start();
    const published = await rig.commit({ 'a.txt': 'first try\n' }, rig.base);
    const { head } = await rig.run('echo second try > a.txt; git commit -qa --amend -m Amended', {
      commits: { published },
    });
    expect(await rig.git('rev-parse', `${head}^@`)).toBe(published);
    expect(await rig.git('show', `${head}:a.txt`)).toBe('second try');
  });

  test('says that a new message for a published commit goes nowhere', async () => {
    const rig = await start();
    const published = await rig.commit({ 'a.txt': 'ours\n' }, rig.base);
    const script = '[ $RUN = 2 ] || git rebase -q --signoff origin/main';
    const { head, report } = await rig.run(script, { commits: { published } });
    expect(await rig.read('prompt')).toContain('"By a person" is for a commit that is already published');
    expect([head, report.result.body]).toEqual(['', expect.stringMatching(/Left out.*force-push/s)]);
  });

  test('signs off for a hook that wants it, and runs no second setup when the controller signs the commit', async () => {
    const rig = await start();
    const hook = `echo 'grep -q ^Signed-off-by "$1"' > .git/hooks/commit-msg; chmod +x .git/hooks/commit-msg`;
    const options = { signOff: true, setup: `echo ran >> $HOME/setups; mkdir -p .git/hooks; ${hook}` };
    const { head } = await rig.run('echo x > a.txt', { ...options, checkRounds: 0 });
    const published = await rig.git('commit-tree', `${head}^{tree}`, '-p', rig.base, '-m', 'Signed');
    const next = await rig.run('echo y > a.txt', { ...options, commits: { published }, keepWorktreeFromLease: 2 });
    expect([await rig.git('rev-parse', `${next.head}^@`), await rig.read('setups')]).toEqual([published, 'ran\n']);
  });

  test("turns a rebase into a merge, so that the base's changes are not shown as the branch's", async () => {
    const rig = await start();
    const published = await rig.commit({ 'a.txt': 'ours\n' }, rig.base);
    await rig.commit({ 'b.txt': 'theirs\n' });
    const { head } = await rig.run('git rebase -q origin/main', { commits: { published } });
    expect(await rig.git('rev-parse', `${head}^@`)).toBe(`${published}\n${rig.base}`);
    expect(await changes(rig, rig.base, head)).toBe('M\ta.txt');
  });

  test('a reply that edits nothing leaves earlier unfinished work unpublished, and one that edits publishes it', async () => {
    const rig = await start();
    await rig.run('echo half > half.txt; result blocked Stuck');
    const answer = await rig.run('result reply Because');
    expect(answer.head).toBe('');
    expect(await rig.git('show', `${answer.checkpoint}:half.txt`)).toBe('half');
    const { head } = await rig.run('echo more > more.txt; result reply Done');
    expect(await changes(rig, rig.base, head)).toBe('A\thalf.txt\nA\tmore.txt');
  });
});

describe('merges', () => {
  async function conflicting() {
    const rig = await start();
    const published = await rig.commit({ 'a.txt': 'ours\n' }, rig.base);
    await rig.commit({ 'a.txt': 'theirs\n', 'b.txt': 'also theirs\n' });
    return { rig, published, commits: { published, merge: [rig.base] } };
  }

  test('tells the agent of a conflict, and concludes the merge once the file is resolved', async () => {
    const { rig, published, commits } = await conflicting();
    const { head } = await rig.run('echo both > a.txt', { commits });
    expect(await rig.read('prompt')).toMatch(/merge is in progress[^`]*```\na\.txt\n/);
    expect(await rig.git('rev-parse', `${head}^@`)).toBe(`${published}\n${rig.base}`);
    expect(await changes(rig, rig.base, head)).toBe('M\ta.txt');
  });

  test.each([
    ['left as they are', 'true'],
    ['committed', 'git commit -qam Markers || true'],
    ['avoided by aborting the merge', 'git merge --abort; echo $RUN > c.txt'],
  ])('never publishes conflicts that are %s', async (_name, script) => {
    const { rig, commits } = await conflicting();
    const { report } = await rig.run(script, { commits, checkRounds: 1 });
    expect(report).toMatchObject({ kind: 'failure', failure: { kind: 'bad-result', output: 'a.txt' } });
  });

  test('does not take a binary conflict that nobody touched for resolved', async () => {
    const rig = await start({ 'logo.png': '\0old' });
    const published = await rig.commit({ 'logo.png': '\0ours' }, rig.base);
    await rig.commit({ 'logo.png': '\0theirs' });
    const { report } = await rig.run('true', { commits: { published, merge: [rig.base] }, checkRounds: 0 });
    expect(report.failure.output).toBe('logo.png');
  });

  test("merges a person's push into unfinished work", async () => {
    const rig = await start();
    await rig.run('echo half > a.txt; result blocked Stuck');
    const published = await rig.commit({ 'b.txt': 'pushed\n' }, rig.base);
    const { head } = await rig.run('true', { commits: { published } });
    expect(await rig.git('merge-base', head, published)).toBe(published);
    expect(await changes(rig, published, head)).toBe('M\ta.txt');
  });
});

describe('setup and check', () => {
  test('gives a failed check back, keeps the first description and commits nothing that check leaves', async () => {
    const rig = await start();
    const { report, head } = await rig.run('echo $RUN > a.txt; [ $RUN = 1 ] || result changed Fixed', {
      check: 'echo junk > junk.txt; echo junk > b.txt; echo "got $(cat a.txt)"; grep -q 2 a.txt',
    });
    expect(await rig.read('prompt')).toContain('got 1');
    expect(report.result).toMatchObject({ title: 'The title', body: 'The description' });
    expect(await changes(rig, rig.base, head)).toBe('M\ta.txt');
  });

  test('fails after the last round, with the work in a checkpoint', async () => {
    const rig = await start();
    const { report, checkpoint } = await rig.run('echo $RUN > a.txt', { check: 'echo broken; exit 3' });
    expect(report.failure).toMatchObject({ kind: 'check', output: expect.stringContaining('broken') });
    expect(await rig.git('show', `${checkpoint}:a.txt`)).toBe('3');
  });

  test('says that the base fails too, keeps what the agent said, and does not ask again if it changed nothing', async () => {
    const rig = await start();
    const script = 'echo x > a.txt; echo $RUN > "$RIG/runs"; [ $RUN = 1 ] || result changed "Main is red"';
    const { report, log } = await rig.run(script, { setup: 'touch ready', check: 'test ! -f ready' });
    expect(report.failure).toMatchObject({
      message: expect.stringContaining(`also fails on the base branch, \`main\` at ${rig.base.slice(0, 7)}`),
      note: 'Main is red\n\nThe description',
    });
    expect([await rig.read('runs'), log.includes('Checking out main')]).toEqual(['2\n', true]);
    expect(await readdir(join(rig.root, 'worker/checkouts'))).toEqual([]);

    const blocked = 'echo x > a.txt; [ $RUN = 1 ] || result blocked "Not mine"';
    const second = await rig.run(blocked, { setup: 'touch ready', check: 'test ! -f ready', item: 2 });
    expect(second.report.result).toMatchObject({
      outcome: 'blocked',
      body: expect.stringMatching(/Not mine.*also fails/s),
    });
    expect(second.log).not.toContain('Checking out main');
  });

  test('with draftOnFailure, reports the commit that failed, and later that it passes as it is', async () => {
    const rig = await start();
    const options = { check: 'echo broken; grep -q one a.txt', draftOnFailure: true };
    const { report, head } = await rig.run('echo $RUN > a.txt; [ $RUN = 1 ] || result blocked Stuck', options);
    expect(report).toMatchObject({
      result: { outcome: 'changed', body: 'The description' },
      failedCheck: { message: expect.stringContaining('passes on the base'), output: 'broken\n', note: 'Stuck' },
    });
    expect(await rig.git('show', `${head}:a.txt`)).toBe('2');

    const again = { ...options, recheck: true, commits: { published: head } };
    expect((await rig.run('result reply Same', again)).head).toBe('');
    const passing = await rig.run('result reply Same', { ...again, check: 'true' });
    expect([passing.head, passing.report.failedCheck]).toEqual([head, undefined]);
  });

  test("what setup leaves or rewrites is not the agent's change, until the agent edits it", async () => {
    const rig = await start();
    const setup = 'mkdir -p deps; echo x > deps/lib; echo locked > a.txt; echo locked > b.txt';
    expect((await rig.run('result reply Nothing', { setup })).head).toBe('');
    const { head } = await rig.run('test -f deps/lib; echo edited >> b.txt', { setup });
    expect(await changes(rig, rig.base, head)).toBe('M\tb.txt');
  });

  test('runs setup again only when the command, its variables or the commits under it change', async () => {
    const rig = await start();
    const setup = 'echo ran >> ~/setups';
    await rig.run('true', { setup });
    await rig.run('true', { setup });
    expect(await rig.read('setups')).toBe('ran\n');
    await rig.commit({ 'b.txt': 'moved\n' });
    await rig.run('true', { setup });
    await rig.run('true', { setup: `${setup} # changed` });
    await rig.run('true', { setup: `${setup} # changed`, env: { MODE: 'test' } });
    expect(await rig.read('setups')).toBe('ran\n'.repeat(4));
  });

  test('a failed setup ends the job before the agent starts', async () => {
    const rig = await start();
    const { report } = await rig.run('true', { setup: 'echo no network; exit 1' });
    expect(report.failure).toMatchObject({ kind: 'setup', output: expect.stringContaining('no network') });
    expect(rig.has('prompt')).toBe(false);
  });
});

describe('local files', () => {
  const SECRET = 'hunter2-hunter2';

  async function withSecrets(files) {
    const rig = await start(files);
    await rig.write('files/Acme/shop/.env', `DB_PASSWORD=${SECRET}\n`);
    await rig.write('files/Acme/shop/config/app.yml', `key: ${SECRET}\n`);
    return rig;
  }

  const everythingPushed = (rig) => rig.git('log', '--all', '--patch', '--cc');

  test.each([
    ['changed', 'changed'],
    ['checkpointed', 'blocked'],
  ])('are in no commit that is %s, however the agent commits them', async (_name, outcome) => {
    const rig = await withSecrets({ '.gitignore': '!.env\n', 'config/app.yml': 'key: example\n' });
    const { head, checkpoint, log, report } = await rig.run(`
      [ $RUN = 1 ] || exit 0; cat .env
      echo work > a.txt; cp .env backup; git add -f .; git commit -qm 'With secrets'
      git rm -q --cached .env backup; git commit -qm 'Without again'
      echo more > b.txt; git add -f .env; result ${outcome} "It is $(cat .env)"`);
    expect(await everythingPushed(rig)).not.toContain(SECRET);
    expect(await changes(rig, rig.base, head || checkpoint)).toBe('M\ta.txt\nM\tb.txt');
    expect(await rig.git('log', '--format=%s', `${rig.base}..${head || checkpoint}~`)).toBe('With secrets');
    expect(log).toContain('DB_PASSWORD=[redacted]');
    expect(report.result.body).toMatch(/^It is DB_PASSWORD=\[redacted\]/);
    expect(report.result.body.includes("backup is a copy of one of the worker's local files")).toBe(Boolean(head));
  });

  test('one that replaces a tracked file does not get in the way of a merge, and is there for check', async () => {
    const rig = await withSecrets({ 'config/app.yml': 'key: example\n' });
    const { head: published } = await rig.run('echo work > a.txt');
    await rig.commit({ 'config/app.yml': 'key: newer\n' });
    const { head } = await rig.run('true', {
      commits: { published, merge: [rig.base] },
      check: 'grep hunter config/*',
    });
    expect(await rig.git('show', `${head}:config/app.yml`)).toBe('key: newer');
  });

  test('an edit of one goes back to the agent, and is then named to a person', async () => {
    const rig = await withSecrets({ 'config/app.yml': 'key: example\n' });
    const { head, report } = await rig.run('echo work > a.txt; echo "new: 1" >> config/app.yml', {
      setup: 'echo BY=setup >> .env',
    });
    expect(await rig.read('prompt')).toContain("```\nconfig/app.yml is one of the worker's local files");
    expect(report.result.body).toMatch(/Left out of this change\*\*\n\n```\nconfig\/app.yml is [^\n]+\n```$/);
    expect(await changes(rig, rig.base, head)).toBe('M\ta.txt');
  });

  test('a copy of one that the agent commits is named to a person', async () => {
    const rig = await withSecrets();
    const { report } = await rig.run('echo x > a.txt; cp .env backup; git add a.txt backup; git commit -qm Own', {
      checkRounds: 0,
    });
    expect(report.result.body).toContain("backup is a copy of one of the worker's local files");
  });

  test('what setup wrote in one is there for the next job too', async () => {
    const rig = await withSecrets();
    const setup = 'echo BY=setup >> .env';
    await rig.run('true', { setup });
    expect((await rig.run('echo "found $(grep -c BY= .env)"', { setup })).log).toContain('found 1');
  });

  test('the path of one that is withdrawn is free again, and what was committed of it still stays out', async () => {
    const rig = await withSecrets();
    await rig.run('echo MORE=1 >> .env; echo x > a.txt; git add -f .env a.txt; git commit -qm Own; exit 1');
    await rm(join(rig.root, 'files/Acme/shop/.env'));
    const { head } = await rig.run('echo EXAMPLE=1 >> .env', { checkRounds: 0 });
    expect(await rig.git('show', `${head}:.env`)).toBe('EXAMPLE=1');
    expect(await everythingPushed(rig)).not.toContain(SECRET);
  });

  test('are not given to a fork or a review', async () => {
    const rig = await withSecrets();
    const fork = await rig.run('ls -A', { trusted: false });
    const review = await rig.run('ls -A; result reviewed', { access: 'review', item: 2 });
    for (const { log } of [fork, review]) expect(log).toBe('.git\na.txt\nb.txt\n');
  });

  test('are refused where the repository has no plain folder for them', async () => {
    const rig = await withSecrets({ config: 'a file, not a folder' });
    expect((await rig.run('true')).report.failure).toMatchObject({
      kind: 'setup',
      message: expect.stringContaining('config/app.yml'),
    });
  });
});

describe('what the mirror does not hold', () => {
  const POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${'a'.repeat(64)}\nsize 3\n`;

  test('LFS pointers may stay or move, but new contents for one are refused', async () => {
    const rig = await start({ '.gitattributes': '*.bin filter=lfs -text\n', 'big.bin': POINTER });
    const moved = await rig.run('mv big.bin moved.bin');
    expect(await rig.git('show', `${moved.head}:moved.bin`)).toBe(POINTER.trim());
    expect(moved.log).toContain('uses Git LFS');
    const { report } = await rig.run('echo raw > big.bin', { item: 2, checkRounds: 0 });
    expect(report.failure).toMatchObject({
      kind: 'check',
      output: expect.stringMatching(/^big\.bin is stored in Git LFS/),
    });
  });

  test('a submodule that cannot be fetched says what the worker needs', async () => {
    const rig = await start();
    await rig.git('update-index', '--add', '--cacheinfo', `160000,${rig.base},lib`);
    await rig.commit({ '.gitmodules': '[submodule "lib"]\npath = lib\nurl = ../lib.git\n' });
    const repo = { id: 7, name: 'acme/shop', cloneUrl: `${rig.controller.url}/acme/shop.git` };
    const { failure } = (await rig.run('true', { repo })).report;
    expect(failure).toMatchObject({ kind: 'setup', message: expect.stringContaining('.gitmodules') });
    expect(failure.output).toContain(`${rig.controller.url}/acme/lib.git`);
  });
});
