import { describe, expect, test } from 'vitest';
import { Rig } from '../testing/rig.ts';

const hook = (name, script) =>
  `printf '#!/bin/sh\\n%s\\n' '${script}' > .git/hooks/${name}; chmod +x .git/hooks/${name}`;

describe.each(['required', 'off'])('with the sandbox %s', (sandbox) => {
  async function start(files) {
    const rig = await Rig.create(files);
    await rig.startWorker('worker', { sandbox, sandboxWritable: [rig.root] });
    return rig;
  }

  test('a job sees an ordinary clone, from which it cannot push', async () => {
    const rig = await start();
    await rig.git('tag', 'v1');
    const repo = { id: 7, name: 'acme/shop', cloneUrl: rig.mirror };
    const { log } = await rig.run(
      `test -d .git/hooks; git rev-parse --git-dir --git-common-dir; git config core.hooksPath || echo unset
      git remote get-url origin; git rev-parse --abbrev-ref origin/HEAD; git describe --tags main
      git push -q origin HEAD:pushed 2>/dev/null || echo refused; result reply Seen`,
      { repo },
    );
    expect(log).toBe(`.git\n.git\nunset\n${rig.mirror}\norigin/main\nv1\nrefused\n`);
  });

  test("the hooks that setup installs run on the agent's commits and on the one made for it, also in a later job", async () => {
    const rig = await start({ 'lint.sh': '#!/bin/sh\necho "Checked-by: hook" >> "$1"\n' });
    const setup = `chmod +x lint.sh; ln -sf ../../lint.sh .git/hooks/commit-msg
      ${hook('pre-commit', 'sed -i s/ugly/tidy/ a.txt; git add a.txt; echo junk > junk; echo junk >> b.txt')}`;
    const script = 'echo ugly > a.txt; git commit -qm Own a.txt; rm junk; git checkout -q b.txt; echo ugly >> a.txt';
    const { head } = await rig.run(script, { setup, check: '[ "$(cat b.txt)" = two ]' });
    expect(await rig.git('log', '--format=%B', `${rig.base}..${head}`)).toBe(
      'The title\nChecked-by: hook\n\nOwn\nChecked-by: hook\n',
    );
    expect(await rig.git('diff', '--name-only', '--diff-filter=AM', rig.base, head, '--', ':!lint.sh')).toBe('a.txt');
    expect(await rig.git('show', `${head}:a.txt`)).toBe('tidy\ntidy');
    const later = await rig.run('echo ugly > a.txt', { setup, commits: { published: head } });
    expect(await rig.git('show', `${later.head}:a.txt`)).toBe('tidy');
  });

  test("a hook's refusal goes back to the agent, whose next title is the message, and in the end to a person", async () => {
    const rig = await start();
    const setup = hook('commit-msg', 'grep -q ^fix: "$1" || { echo "Start with fix:"; exit 1; }');
    const mended = await rig.run("echo x > a.txt; [ $RUN = 1 ] || result changed '' 'fix: the thing'", { setup });
    expect(await rig.read('prompt')).toMatch(/hooks refused the commit[^`]*`git commit`[^`]*```\nStart with fix:/);
    expect(await rig.git('log', '-1', '--format=%s', mended.head)).toBe('fix: the thing');
    const { report, checkpoint } = await rig.run('echo x > a.txt', { setup, item: 2, checkRounds: 1 });
    expect(report.failure).toMatchObject({ kind: 'check', output: 'Start with fix:\n' });
    expect(await rig.git('show', `${checkpoint}:a.txt`)).toBe('x');
  });

  test('a filter that setup configures cleans what is committed for the agent', async () => {
    const rig = await start({ '.gitattributes': '*.secret filter=hide\n' });
    const setup = 'git config filter.hide.clean "sed s/plain/hidden/"';
    const { head } = await rig.run('echo plain > key.secret', { setup });
    expect(await rig.git('log', '--patch', '--format=', `${rig.base}..${head}`)).toMatch(/^(?!.*plain).*\+hidden$/s);
  });

  test('a clone that is deleted is made anew and set up again, and the files are published through its hooks', async () => {
    const rig = await start();
    const setup = hook('commit-msg', 'echo Hooked > "$1"');
    const { head } = await rig.run('echo x > a.txt; rm -rf .git', { setup });
    expect(await rig.git('log', '--format=%s', `${rig.base}..${head}`)).toBe('Hooked');
  });

  test("submodules are the clone's own, and work inside one is handed back and never removed", async () => {
    const rig = await start();
    await rig.write('.gitconfig', '[protocol "file"]\nallow = always\n');
    await rig.git('clone', '--quiet', '.', '../lib');
    await rig.git('update-index', '--add', '--cacheinfo', `160000,${rig.base},lib`);
    await rig.commit({ '.gitmodules': '[submodule "lib"]\npath = lib\nurl = ../lib\n' });
    const options = {
      repo: { id: 7, name: 'acme/shop', cloneUrl: rig.mirror },
      setup: 'git submodule update --init; touch lib/built',
      checkRounds: 1,
    };
    const edit = 'echo x > a.txt; echo x > lib/a.txt';
    const undone = await rig.run(`if [ $RUN = 1 ]; then ${edit}; else git -C lib checkout -q .; fi`, options);
    expect(await rig.read('prompt')).toMatch(/```\nlib\/a.txt was changed inside a submodule.*\n```/);
    expect(await rig.git('diff', '--name-only', rig.base, undone.head)).toBe('a.txt');

    const commit = 'git -C lib -c user.name=a -c user.email=a@example.com commit -qam Inner; git add lib';
    const kept = await rig.run(edit, { ...options, item: 2 });
    const dead = await rig.run(`[ $RUN = 1 ] || exit 0; ${edit}; ${commit}`, { ...options, item: 3 });
    expect(kept.report.failure).toMatchObject({ kind: 'check', output: expect.stringMatching(/^lib\/a.txt was/) });
    expect(dead.report.failure.output).toMatch(/^lib is a submodule with commits/);
    expect(await rig.cleanUp([1, 2, 3])).toEqual([2, 3]);
  });

  test("a reviewer's checkout is set up, though a fork's only in the sandbox, and the prompt says so", async () => {
    const rig = await start();
    const review = { access: 'review', setup: 'touch installed' };
    const script = 'ls installed 2>/dev/null || :; result reviewed Fine';
    expect((await rig.run(script, review)).log).toMatch(/^installed$/m);
    expect(await rig.read('prompt')).toContain('`touch installed`, has passed here');
    const fork = await rig.run(script, { ...review, trusted: false });
    expect(/^installed$/m.test(fork.log)).toBe(sandbox === 'required');
    const broken = await rig.run(script, { ...review, setup: 'exit 3' });
    expect(broken.report.kind).toBe('result');
    expect(await rig.read('prompt')).toContain('exited with status 3. So dependencies may be missing');
  });
});
