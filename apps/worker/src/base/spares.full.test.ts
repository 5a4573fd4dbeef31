import { mkdir, mkdtemp, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, Rig } from '../testing/rig.ts';

const SETUP = `echo "$PWD" > "$HOME/installed-for"
printf '#!/bin/sh\\necho "Hooked" >> "$1"\\n' > .git/hooks/commit-msg; chmod +x .git/hooks/commit-msg`;

test("in the sandbox, a job finds the hooks and the home folder as its spare's setup left them", async () => {
  const rig = await Rig.create();
  // Not among the temporary folders, where all may be written.
  await mkdir('.cache', { recursive: true });
  const home = await mkdtemp(join(process.cwd(), '.cache/home-'));
  onTestFinished(() => rm(home, { recursive: true }));
  await rig.startWorker(
    'worker',
    { sandbox: 'required', sandboxWritable: [rig.root] },
    { PATH: '/usr/bin:/bin', HOME: home },
  );
  await rig.run('true', { setup: SETUP });
  rig.controller.bases = [rig.baseWith({ setup: SETUP })];
  // It looks again only once the spare is made.
  const before = rig.controller.looks;
  await eventually(() => rig.controller.looks >= before + 2);

  const { head, log } = await rig.run('test "$(cat ~/installed-for)" = "$PWD"; pwd > a.txt', { item: 2, setup: SETUP });
  expect(log).not.toContain('Running setup');
  expect(await rig.git('show', `${head}:a.txt`)).toContain('/checkouts/spare-');
  expect(await rig.git('log', '-1', '--format=%B', head)).toContain('Hooked');
  expect(await readdir(home)).not.toContain('installed-for');
});
