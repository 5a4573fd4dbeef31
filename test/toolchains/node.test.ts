import { execa } from 'execa';
import { test } from 'vitest';
import { fromNpm, PNPM_9, PNPM_10, YARN_1, YARN_4 } from './tools.ts';
import { newUser } from './user.ts';

function project(more = {}, folder = '') {
  const scripts = { test: `node -e "assert(require('is-number')(1))"` };
  const manifest = { name: 'shop', private: true, scripts, dependencies: { 'is-number': '7.0.0' }, ...more };
  return { [`${folder}package.json`]: JSON.stringify(manifest), '.gitignore': 'node_modules\n.yarn\n.pnp.*\n' };
}

test("npm uses the user's cache and settings, and installs a global tool", async () => {
  const { night } = await newUser({
    project: project(),
    settings: { '.npmrc': 'prefix=~/.local\n' },
    before: 'npm install',
  });
  await night('npm ci --offline && npm install --global semver@7.6.3', 'npm test && ~/.local/bin/semver 1.0.0');
});

test.each([PNPM_9, PNPM_10])("pnpm %s installs from the user's store, and adds to it later", async (version) => {
  const tools = [await fromNpm(`pnpm@${version}`)];
  const { night } = await newUser({ project: project(), tools, before: 'pnpm install' });
  // pnpm refuses to add to a node_modules that was linked from a store at another path.
  await night(
    'pnpm install --offline',
    'pnpm add ms@2.1.3 && git checkout -q package.json pnpm-lock.yaml && pnpm test',
  );
});

test('pnpm installs a tool in a PNPM_HOME outside the home folder', async () => {
  const { night } = await newUser({
    project: project({ packageManager: `pnpm@${PNPM_10}` }),
    tools: [await fromNpm(`pnpm@${PNPM_10}`)],
    variables: (root) => ({ PNPM_HOME: `${root}/pnpm` }),
    before: 'mkdir $PNPM_HOME',
  });
  await night('PATH=$PNPM_HOME:$PATH pnpm add --global semver@7.6.3', '$PNPM_HOME/semver 1.0.0');
});

test.for(['10.15.1', PNPM_10])('pnpm %s fetches the version that packageManager pins', async (version, { skip }) => {
  const { stdout: signatures } = await execa('npm', ['view', `pnpm@${PNPM_9}`, 'dist.signatures']);
  skip(
    version === PNPM_10 && !signatures,
    'The registry serves no signatures, which this pnpm needs to change versions.',
  );
  const { night } = await newUser({
    project: project({ packageManager: `pnpm@${PNPM_9}` }),
    tools: [await fromNpm(`pnpm@${version}`)],
    before: 'pnpm install; rm -r ~/.local/share/pnpm/.tools',
  });
  await night('pnpm install', `pnpm test && [ $(pnpm --version) = ${PNPM_9} ]`);
});

test("pnpm in a subfolder uses the user's store too, and makes none in the checkout", async () => {
  const tools = [await fromNpm(`pnpm@${PNPM_10}`)];
  const { night } = await newUser({ project: project({}, 'web/'), tools, before: 'cd web; pnpm install' });
  await night('cd web && pnpm install --offline', '(cd web && pnpm test) && [ ! -e .pnpm-store ]');
});

test('Yarn 1 installs from its cache', async () => {
  const { night } = await newUser({
    project: project(),
    tools: [await fromNpm(YARN_1)],
    // For root it would choose a cache outside the home folder.
    before: `printf 'cache-folder "%s"\\ndisable-self-update-check true\\n' ~/.cache/yarn > ~/.yarnrc; yarn install`,
  });
  await night('yarn install --frozen-lockfile --offline', 'yarn test');
});

test('Yarn 4 loads packages from the global cache that setup filled', async () => {
  const { night } = await newUser({
    project: project(),
    tools: [await fromNpm(YARN_4)],
    settings: { '.yarnrc.yml': 'enableTelemetry: false\n' },
    before: 'yarn install; rm -r ~/.yarn/berry/cache/*',
  });
  await night('yarn install --immutable', 'yarn test');
});
