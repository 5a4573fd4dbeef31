import { expect, test } from 'vitest';
import { HOOK_PACKAGES, program, python } from './tools.ts';
import { newUser } from './user.ts';

/** The agent commits one file, and leaves another for the commit that is made for it. */
const AGENT = 'echo quiet > own.md; git add own.md; git commit -m Own; echo quiet > left.md';
const SHOUT = '#!/bin/sh\nsed -i s/quiet/LOUD/ "$@"\n';

async function published({ rig, job }, setup) {
  const { head, log } = await job(AGENT, { setup });
  expect(await rig.git('diff', '--name-only', rig.base, head), log).toBe('left.md\nown.md');
  return Promise.all([`${head}~:own.md`, `${head}:left.md`].map((file) => rig.git('show', file)));
}

function nodeProject(names, more, files) {
  const devDependencies = Object.fromEntries(names.map((name) => [name, HOOK_PACKAGES[name]]));
  const manifest = JSON.stringify({ name: 'shop', private: true, devDependencies, ...more });
  const project = { 'package.json': manifest, '.gitignore': 'node_modules\n', 'shout.sh': SHOUT, ...files };
  return { project, before: 'npm install --package-lock-only --ignore-scripts' };
}

test('husky runs lint-staged on both commits', async () => {
  const manifest = { scripts: { prepare: 'husky' }, 'lint-staged': { '*.md': 'sh shout.sh' } };
  const user = await newUser(nodeProject(['husky', 'lint-staged'], manifest, { '.husky/pre-commit': 'lint-staged\n' }));
  expect(await published(user, 'npm ci')).toEqual(['LOUD', 'LOUD']);
});

test('lefthook runs on both commits', async () => {
  const hooks = { 'pre-commit': { commands: { shout: { run: 'sh shout.sh {staged_files}', stage_fixed: true } } } };
  const user = await newUser(nodeProject(['lefthook'], {}, { 'lefthook.yml': JSON.stringify(hooks) }));
  expect(await published(user, 'npm ci && npx lefthook install')).toEqual(['LOUD', 'LOUD']);
});

test('pre-commit runs a hook, from the environment that it built in the home folder, on both commits', async () => {
  const hook = { id: 'sign', name: 'sign', language: 'python', entry: 'python sign.py', stages: ['commit-msg'] };
  const repos = [{ repo: 'local', hooks: [{ ...hook, additional_dependencies: ['six==1.16.0'] }] }];
  const { rig, job } = await newUser({
    project: {
      '.pre-commit-config.yaml': JSON.stringify({ repos }),
      'sign.py': 'import six, sys\nopen(sys.argv[1], "a").write(f"\\nChecked-with: {six.__version__}\\n")\n',
    },
    tools: [await python()],
  });
  const { head } = await job(AGENT, { setup: 'pre-commit install --install-hooks --hook-type commit-msg' });
  expect((await rig.git('log', `${rig.base}..${head}`)).match(/Checked-with: 1\.16\.0/g)).toHaveLength(2);
});

test('git lfs installs its hooks and filters, and both commits go through', async () => {
  const user = await newUser({ project: {}, tools: [await program('git-lfs')] });
  const setup = 'git lfs install --local && grep lfs "$(git rev-parse --git-path hooks/post-commit)"';
  expect(await published(user, setup)).toEqual(['quiet', 'quiet']);
});
