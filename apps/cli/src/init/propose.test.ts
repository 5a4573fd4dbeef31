import { describe, expect, test } from 'vitest';
import { FILES_TO_READ } from './project.ts';
import { propose } from './propose.ts';

/** `[setup, check]` for a project with these files, of which only those that `init` reads have their text. */
function proposed(files) {
  const texts = Object.entries(files)
    .filter(([name]) => FILES_TO_READ.test(name))
    .map(([name, content]) => [name, typeof content === 'string' ? content : JSON.stringify(content)]);
  const { setup, check } = propose({ names: Object.keys(files), texts: Object.fromEntries(texts) });
  return [setup, check];
}

const empty = (names) => Object.fromEntries(names.split(' ').map((name) => [name, '']));
const TESTED = { scripts: { test: 'vitest run' } };
const VENV = 'python3 -m venv .venv && .venv/bin/pip install';

describe('a Node project', () => {
  test.each([
    ['package-lock.json', 'npm ci', 'npm test'],
    ['npm-shrinkwrap.json', 'npm ci', 'npm test'],
    ['pnpm-lock.yaml', 'pnpm install --frozen-lockfile', 'pnpm test'],
    ['pnpm-lock.yaml package-lock.json', 'pnpm install --frozen-lockfile', 'pnpm test'],
    ['pnpm-workspace.yaml', 'pnpm install', 'pnpm test'],
    ['yarn.lock', 'yarn install --frozen-lockfile', 'yarn test'],
    ['yarn.lock .yarnrc.yml', 'yarn install --immutable', 'yarn test'],
    ['bun.lock', 'bun install --frozen-lockfile', 'bun run test'],
    ['bun.lockb yarn.lock', 'bun install --frozen-lockfile', 'bun run test'],
    ['README.md', 'npm install', 'npm test'],
  ])('with %s is set up by `%s`', (names, ...commands) => {
    expect(proposed({ 'package.json': TESTED, ...empty(names) })).toEqual(commands);
  });

  test.each([
    ['npm@10.9.0', 'package-lock.json yarn.lock', 'npm ci'],
    ['pnpm@10.4.1+sha512.abc', 'package-lock.json', 'pnpm install'],
    ['yarn@1.22.22', 'yarn.lock', 'yarn install --frozen-lockfile'],
    ['yarn@4.6.0', 'yarn.lock', 'yarn install --immutable'],
    ['touch pwned; npm@1', 'yarn.lock', 'yarn install --frozen-lockfile'],
  ])('whose packageManager is %s, with %s, is set up by `%s`', (packageManager, names, setup) => {
    expect(proposed({ 'package.json': { ...TESTED, packageManager }, ...empty(names) })[0]).toBe(setup);
  });

  test.each([
    [{ test: 'echo "Error: no test specified" && exit 1' }, undefined],
    [{ test: 'exit 0' }, undefined],
    [{ test: '' }, undefined],
    [{ test: 7 }, undefined],
    [{ test: 'echo testing && node --test' }, 'npm test'],
    [{ test: 'echo none', lint: 'eslint .' }, 'npm run lint'],
    [{ test: 'jest --watch', 'test:ci': 'jest' }, 'npm run test:ci'],
    [{ test: 'jest --watchAll=false' }, 'npm test'],
  ])('with the scripts %j is checked by %s', (scripts, check) => {
    expect(proposed({ 'package.json': { scripts }, 'package-lock.json': '' })).toEqual(['npm ci', check]);
  });

  test.each(['{ "scripts": ', 'null', '[]', '{ "scripts": null, "packageManager": 4 }'])(
    'whose package.json reads %s is still set up from its lockfile',
    (text) => {
      expect(proposed({ 'package.json': text, 'package-lock.json': '' })).toEqual(['npm ci', undefined]);
    },
  );

  test('is read through a byte-order mark', () => {
    expect(proposed({ 'package.json': `\uFEFF${JSON.stringify(TESTED)}` })).toEqual(['npm install', 'npm test']);
  });

  test('with nothing to install or run needs no command', () => {
    expect(proposed({ 'package.json': { name: 'notes' } })).toEqual([undefined, undefined]);
  });
});

describe('a Python project', () => {
  const GROUP = '[project]\nname = "a"\n[dependency-groups]\ndev = ["pytest>=8"]\n';
  const EXTRA =
    '\uFEFF[project]\r\n[project.optional-dependencies]\r\ndocs = ["sphinx"]\r\ntests = [\r\n  "pytest",\r\n]\r\n[tool.ruff]\r\n';

  test.each([
    [{ 'uv.lock': '', 'pyproject.toml': GROUP }, 'uv sync --locked', 'uv run pytest'],
    [{ 'uv.lock': '', 'pyproject.toml': EXTRA }, 'uv sync --locked --extra tests', 'uv run pytest'],
    [{ 'pyproject.toml': '[project]\n# no pytest yet\n[tool.uv]\n' }, 'uv sync', undefined],
    [{ 'poetry.lock': '', 'pytest.ini': '' }, 'poetry install', 'poetry run pytest'],
    [{ 'pdm.lock': '', 'pyproject.toml': GROUP }, 'pdm install', 'pdm run pytest'],
    [{ Pipfile: '[dev-packages]\npytest = "*"' }, 'pipenv install --dev', 'pipenv run pytest'],
    [{ 'pyproject.toml': EXTRA }, `${VENV} -e '.[tests]' pytest`, '.venv/bin/pytest'],
    [{ 'setup.py': '' }, `${VENV} -e .`, undefined],
    [
      { 'requirements-dev.txt': 'pytest==8.0', 'requirements-docs.txt': '', 'requirements.txt': 'flask' },
      `${VENV} -r requirements-dev.txt -r requirements.txt pytest`,
      '.venv/bin/pytest',
    ],
    [
      { 'requirements.txt': 'django', 'manage.py': '' },
      `${VENV} -r requirements.txt`,
      '.venv/bin/python manage.py test',
    ],
    [{ 'pyproject.toml': '[tool.ruff]\n' }, undefined, undefined],
  ])('of %j is set up by `%s`', (files, ...commands) => {
    expect(proposed(files)).toEqual(commands);
  });

  test.each([
    [{}, ''],
    [{ 'uv.lock': '' }, 'uv sync --locked && uvx '],
    [{ 'uv.lock': '', 'pyproject.toml': 'dev = ["pre-commit"]' }, 'uv sync --locked && uv run '],
    [{ 'requirements.txt': 'pre-commit' }, `${VENV} -r requirements.txt pre-commit && .venv/bin/`],
  ])('of %j gets its pre-commit hooks after `%s`', (files, before) => {
    const [setup] = proposed({ ...files, '.pre-commit-config.yaml': '' });
    expect(setup).toBe(`${before}pre-commit install --install-hooks`);
  });
});

test.each([
  ['Cargo.toml Cargo.lock', 'cargo fetch --locked', 'cargo test --workspace'],
  ['Cargo.toml', 'cargo fetch', 'cargo test --workspace'],
  ['go.mod', 'go mod download', 'go test ./...'],
  ['pom.xml', undefined, 'mvn -B verify'],
  ['pom.xml mvnw', undefined, './mvnw -B verify'],
  ['build.gradle.kts', undefined, 'gradle --no-daemon check'],
  ['build.gradle gradlew', undefined, './gradlew --no-daemon check'],
  ['Gemfile .rspec', 'bundle install', 'bundle exec rspec'],
  ['Gemfile', undefined, undefined],
  ['composer.json phpunit.xml.dist', 'composer install', 'vendor/bin/phpunit'],
  ['Shop.sln', 'dotnet restore', 'dotnet test'],
  ['README.md', undefined, undefined],
])('a project of %s gets `%s` and `%s`', (names, ...commands) => {
  expect(proposed(empty(names))).toEqual(commands);
});

test('a project in two languages gets the commands of both', () => {
  expect(proposed({ 'package.json': TESTED, ...empty('package-lock.json go.mod') })).toEqual([
    'npm ci && go mod download',
    'npm test && go test ./...',
  ]);
});

test.each([
  [{ Makefile: 'all:\n\tcc a.c\ncheck: all\n\t./a.out\n' }, 'make check'],
  [{ Makefile: '\uFEFFtest:\r\n\t./run\r\n' }, 'make test'],
  [{ Makefile: 'test := 1\nlatest:\n' }, undefined],
  [{ justfile: 'test:\n  ./run\n' }, 'just test'],
  [{ Makefile: 'test:\n', 'go.mod': '' }, 'go test ./...'],
])('a task runner is the last resort: %j is checked by %s', (files, check) => {
  expect(proposed(files)[1]).toBe(check);
});
