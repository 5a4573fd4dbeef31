import { describe, expect, test } from 'vitest';
import { Rig } from '../testing/rig.ts';

// The tree that reaches GitHub is the agent's work: no less, and no more.

async function start(files) {
  const rig = await Rig.create(files);
  await rig.startWorker();
  return rig;
}

const changes = (rig, head) => rig.git('diff', '--name-status', '--no-renames', rig.base, head);
/** Every path that any of the new commits touches. */
const everTouched = async (rig, head) =>
  [...new Set((await rig.git('log', '--format=', '--name-only', `${rig.base}..${head}`)).split('\n'))].sort();
const first = (script) => `[ $RUN = 1 ] || exit 0\n${script}`;

const WAYS_TO_COMMIT = [
  ['left uncommitted', ''],
  ['staged', 'git add -A 2>/dev/null || :'],
  ['committed', 'git add -A 2>/dev/null || :; git commit -qm Own || :'],
];

describe('a repository within the repository', () => {
  const INNER = 'git -C web add .; git -C web -c user.name=a -c user.email=a@example.com commit -qm Inner';
  const MAKE =
    'git init -q web; echo x > web/index.js; echo dist > web/.gitignore; git init -q web/ui; echo y > web/ui/y';

  test.each([
    ['no commit', 'left uncommitted', '', ''],
    ['no commit', 'committed', '', WAYS_TO_COMMIT[2][1]],
    ...WAYS_TO_COMMIT.map(([name, outer]) => ['a commit', name, `mv web/ui ui; ${INNER}; mv ui web/ui`, outer]),
  ])('that has %s and is %s is published as files', async (_inner, _outer, inner, outer) => {
    const rig = await start();
    const { head } = await rig.run(`${MAKE}; touch web/dist\n${inner}\n${outer}`, { checkRounds: 0 });
    expect(await everTouched(rig, head)).toEqual(['web/.gitignore', 'web/index.js', 'web/ui/y']);
    expect(await rig.cleanUp([1])).toEqual([]);
  });

  test('that is a clone of another is handed back by name, and its folder is kept', async () => {
    const rig = await start();
    const { report } = await rig.run(
      first('git clone -q $RIG/mirror other; git add -A 2>/dev/null; git commit -qm Own'),
    );
    expect(report.failure).toMatchObject({ kind: 'check', output: expect.stringMatching(/^other\/ is a checkout/) });
    expect(await rig.cleanUp([1])).toEqual([1]);
  });

  test('that setup began with git init adds nothing to the change', async () => {
    const rig = await start();
    const { head } = await rig.run('echo x > a.txt', { setup: 'git init -q fixture; touch fixture/file' });
    expect(await everTouched(rig, head)).toEqual(['a.txt']);
  });

  test('that setup made stays out, though the agent commits everything', async () => {
    const rig = await start();
    const { head } = await rig.run('echo x > a.txt; git add -A 2>/dev/null; git commit -qm Own', {
      setup: 'git clone -q $HOME/mirror vendor',
    });
    expect(await everTouched(rig, head)).toEqual(['a.txt']);
  });
});

describe('a file that git converts as it is checked out', () => {
  async function withOldLineEndings() {
    const rig = await start({ 'gradlew.bat': 'one\r\ntwo\r\n', 'mixed.bat': 'one\r\ntwo\n', 'run.sh': 'one\r\n' });
    await rig.commit({ '.gitattributes': '*.bat text eol=crlf\n*.sh text eol=lf\n' });
    return rig;
  }
  // Git looks at a file again only when its time has changed.
  const TOUCH = 'touch *.bat *.sh';

  test.each(WAYS_TO_COMMIT)('stays out of other work that is %s', async (_name, commit) => {
    const rig = await withOldLineEndings();
    const { head } = await rig.run(`${TOUCH}; echo x > a.txt\n${commit}`);
    expect(await everTouched(rig, head)).toEqual(['a.txt']);
    expect(await rig.cleanUp([1])).toEqual([]);
  });

  test('is published along with the rule that converts it', async () => {
    const rig = await start({ 'run.sh': 'one\r\n' });
    const { head } = await rig.run(`
      echo '*.sh text eol=lf' > .gitattributes; git add .gitattributes; git add --renormalize .; git commit -qm Own`);
    expect(await changes(rig, head)).toBe('A\t.gitattributes\nM\trun.sh');
  });

  test('does not make a change of a plain answer, and is published once it is edited or committed alone', async () => {
    const rig = await withOldLineEndings();
    expect((await rig.run(`${TOUCH}; result reply Because`)).head).toBe('');
    const edited = await rig.run('echo three >> gradlew.bat', { item: 2 });
    expect(await changes(rig, edited.head)).toBe('M\tgradlew.bat');
    const alone = await rig.run('git add --renormalize .; git commit -qm Normalise', { item: 3 });
    expect(await changes(rig, alone.head)).toBe('M\tgradlew.bat\nM\tmixed.bat\nM\trun.sh');
  });
});

describe('what setup left', () => {
  const setup = 'echo made > made.txt; echo made > lock.txt; echo locked > b.txt';

  test.each(WAYS_TO_COMMIT)('stays out of work that is %s, but for what the agent edits', async (_name, commit) => {
    const rig = await start();
    const { head } = await rig.run(`echo edited >> made.txt; echo made > lock.txt; touch b.txt\n${commit}`, { setup });
    expect(await everTouched(rig, head)).toEqual(['made.txt']);
    expect(await rig.git('show', `${head}:made.txt`)).toBe('made\nedited');
  });

  test("does not replace the agent's edit when setup runs again before the commit", async () => {
    const rig = await start();
    const script = 'if [ $RUN = 1 ]; then echo x > a.txt; else echo y > a.txt; echo edited > b.txt; fi';
    const { head } = await rig.run(script, { setup, check: 'grep -q y a.txt' });
    expect(await rig.git('show', `${head}:b.txt`)).toBe('edited');
  });

  test('is named in the prompt, and published when it is committed alone', async () => {
    const rig = await start();
    const { head } = await rig.run('git add lock.txt; git commit -qm Lock; echo x > a.txt', { setup });
    expect(await rig.read('prompt')).toContain('```\nb.txt\nlock.txt\nmade.txt\n```');
    expect(await changes(rig, head)).toBe('M\ta.txt\nA\tlock.txt');
  });
});

describe('large files', () => {
  test.each(WAYS_TO_COMMIT)('one past the limit that is %s never leaves the worker', async (_name, commit) => {
    const rig = await start();
    const { report, checkpoint } = await rig.run(first(`echo x > a.txt; truncate -s 101M zeros\n${commit}`));
    expect(report.failure).toMatchObject({ kind: 'check', output: expect.stringMatching(/^zeros is 101 MB/) });
    expect(await everTouched(rig, checkpoint)).toEqual(['a.txt']);
    expect(await rig.cleanUp([1])).toEqual([1]);
  });

  test.each(['101M', '11M'])('one of %s that the agent deletes when asked is in no commit', async (size) => {
    const rig = await start();
    const { head } = await rig.run(`
      if [ $RUN = 1 ]; then echo x > a.txt; truncate -s ${size} zeros; git add -A; git commit -qm Own
      else git rm -q zeros; git commit -qm Removed; fi`);
    expect(await everTouched(rig, head)).toEqual(['a.txt']);
    expect(await rig.git('log', '--format=%s', `${rig.base}..${head}`)).toBe('Own');
  });

  test('one above 10 MB that the agent keeps is asked about once', async () => {
    const rig = await start();
    const { head, log, report } = await rig.run('truncate -s 11M model; echo run');
    expect(log.match(/^run$/gm)).toHaveLength(2);
    expect(await rig.read('prompt')).toContain('model is 11 MB');
    expect(await changes(rig, head)).toBe('A\tmodel');
    expect(report.result.body).toBe('The description');
  });
});

describe('a held change', () => {
  async function held() {
    const rig = await start();
    const made = await rig.commit({ 'a.txt': 'work\n', refused: 'too big for this host' }, rig.base);
    return { rig, commits: { start: made } };
  }

  test('is published without the history that was refused', async () => {
    const { rig, commits } = await held();
    const { head } = await rig.run('git rm -q refused; git commit -qm Removed', { commits, held: {} });
    expect(await rig.read('prompt')).toContain('is done for you');
    expect(await everTouched(rig, head)).toEqual(['a.txt']);
  });

  test('keeps the messages that the agent gave it, if no file changed', async () => {
    const { rig, commits } = await held();
    const { head } = await rig.run('git commit -q --amend -m "fix: reworded"', { commits, held: {} });
    expect(await rig.git('log', '--format=%s', `${rig.base}..${head}`)).toBe('fix: reworded');
  });

  test("is checked and committed under today's settings with no agent, unless that fails", async () => {
    const { rig, commits } = await held();
    const result = { outcome: 'changed', title: 'As before', body: 'Done.' };
    const options = { commits, held: { result }, author: { name: 'Today', email: 'today@example.com' } };
    const { head, report } = await rig.run('exit 1', { ...options, check: 'test -f refused' });
    expect(await rig.git('log', '--format=%s %ae', `${rig.base}..${head}`)).toBe('As before today@example.com');
    expect(report.result).toEqual(result);
    const mended = await rig.run('rm refused', { ...options, item: 2, check: '! test -f refused' });
    expect(await everTouched(rig, mended.head)).toEqual(['a.txt']);
  });
});

describe('work that git would not show', () => {
  test('an ignored file like those of the change goes back to the agent; a build product is only logged', async () => {
    const rig = await start({ '.gitignore': 'lib/\n*.log\ndeps/\n' });
    const write = 'mkdir -p src/lib; echo x > src/main.js; echo x > src/lib/util.js; echo x > test.log';
    const setup = 'mkdir deps; touch deps/dep.js';
    const added = await rig.run(`${write}; [ $RUN = 1 ] || git add -f src/lib`, { setup });
    expect(await rig.read('prompt')).toMatch(/```\nsrc\/lib\/util.js is ignored by git.*\n```/);
    expect(await changes(rig, added.head)).toBe('A\tsrc/lib/util.js\nA\tsrc/main.js');
    expect(added.log).toContain('so they stay here:\ntest.log');

    const { head: published, report } = await rig.run(first(write), { item: 2 });
    expect(report.result.body).toContain('src/lib/util.js is ignored by git.');
    const later = await rig.run('echo y > src/main.js', { item: 2, commits: { published } });
    expect(later.report.result.body).toBe('The description');
  });

  test('a stash and a side branch are named to the agent and then a person, and their folder is kept', async () => {
    const rig = await start();
    const { head, report } = await rig.run(
      first(`git checkout -qb picked; touch p; git add p; git commit -qm P; git checkout -qb side
        touch s; git add s; git commit -qm S; git checkout -q feature/issue-1; git cherry-pick -x picked
        echo x > b.txt; git stash -q; git pack-refs --all`),
    );
    expect(await changes(rig, head)).toBe('A\tp');
    expect(report.result.body).toMatch(/```\nside holds work[^\n]*\nstash@\{0\} holds work[^\n]*\n```$/);
    expect(await rig.cleanUp([1])).toEqual([1]);
  });

  test('a branch of its own that the agent stays on is the work, also when its commits are rewritten', async () => {
    const rig = await start();
    const script = 'git checkout -qb mine; echo x > a.txt; git add -A; git commit -qm Own';
    const { head, report } = await rig.run(script, { setup: 'touch leftover' });
    expect([await changes(rig, head), report.result.body]).toEqual(['M\ta.txt', 'The description']);
    expect(await rig.cleanUp([1])).toEqual([]);
  });

  test('edits are published whatever the index says of them, and files left out of a sparse checkout stay', async () => {
    const rig = await start({ 'docs/far.txt': 'far\n' });
    const { head } = await rig.run(`
      git sparse-checkout set --cone elsewhere; test ! -e docs/far.txt
      git update-index --assume-unchanged a.txt; git update-index --skip-worktree b.txt; echo x > a.txt; echo x > b.txt`);
    expect(await changes(rig, head)).toBe('M\ta.txt\nM\tb.txt');
  });

  test("what the clone's own list of ignored files hides is not added", async () => {
    const rig = await start();
    const { head } = await rig.run('echo notes.md >> .git/info/exclude; touch notes.md; echo x > a.txt');
    expect(await changes(rig, head)).toBe('M\ta.txt');
  });

  test('a change made in git alone, which the files would undo, goes back to the agent', async () => {
    const rig = await start();
    const { head } = await rig.run(`
      if [ $RUN = 1 ]; then git rm -q --cached b.txt; git update-index --chmod=+x a.txt; git commit -qm Own
      else rm b.txt; chmod +x a.txt; fi`);
    expect(await rig.read('prompt')).toMatch(
      /a.txt is executable in git but not on disk.*\nb.txt was removed from git/,
    );
    expect(await rig.git('ls-tree', '--format=%(objectmode) %(path)', head)).toBe('100755 a.txt');
  });
});
