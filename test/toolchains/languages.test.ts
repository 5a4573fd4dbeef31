import { test } from 'vitest';
import { program, python, rust } from './tools.ts';
import { newUser } from './user.ts';

test('uv makes a virtual environment, and installs a tool in the home folder', async () => {
  const { night } = await newUser({
    project: {
      'pyproject.toml': '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = ["six"]\n',
      '.gitignore': '.venv\n',
    },
    tools: [await python()],
    before: 'uv sync',
  });
  await night(
    'uv sync --offline && uv tool install pyflakes',
    `uv run python -c 'import six' && ~/.local/bin/pyflakes -V`,
  );
});

test("Cargo fetches a crate, and finds the user's settings", async () => {
  const { night } = await newUser({
    project: {
      'Cargo.toml': '[package]\nname = "shop"\nedition = "2021"\n[dependencies]\nitoa = "1"\n',
      'src/lib.rs': '#[test] fn it() { assert_eq!(itoa::Buffer::new().format(7), env!("FROM_SETTINGS")); }',
      '.gitignore': 'target\n',
    },
    tools: [await rust()],
    settings: { '.cargo/config.toml': '[env]\nFROM_SETTINGS = "7"\n' },
    before: 'cargo generate-lockfile',
  });
  await night('cargo fetch --locked', 'cargo test --lib --offline');
});

test('Go fills a GOPATH outside the home folder, and builds from it', async () => {
  const { night } = await newUser({
    project: {
      'go.mod': 'module shop\ngo 1.19\nrequire github.com/golang/groupcache v0.0.0-20210331224755-41bb18bfe9da\n',
      'shop.go': 'package shop\nimport "github.com/golang/groupcache/lru"\nvar Cache = lru.New(1)\n',
    },
    tools: [await program('go')],
    variables: (root) => ({ GOPATH: `${root}/go` }),
    before: 'go telemetry off || true; go mod tidy; go clean -modcache',
  });
  await night('go mod download', 'GOPROXY=off go build ./...');
});

test("Maven fills the local repository that the user's settings name", async () => {
  const plugin = 'org.apache.maven.plugins:maven-compiler-plugin:3.13.0:compile';
  const { night } = await newUser({
    project: {
      'pom.xml': `<project><modelVersion>4.0.0</modelVersion><groupId>acme</groupId><artifactId>shop</artifactId>
        <version>1</version></project>`,
      'src/main/java/Shop.java': 'class Shop {}',
      '.gitignore': 'target\n',
    },
    tools: [await program('mvn', 'maven')],
    settings: { '.m2/settings.xml': `<settings><localRepository>\${user.home}/.m2/mine</localRepository></settings>` },
    // Java takes the home folder from the account, and not from HOME.
    variables: (root) => ({ MAVEN_OPTS: `-Duser.home=${root}/home` }),
    worker: { passEnv: ['MAVEN_OPTS'] },
  });
  await night(`mvn -B -q ${plugin}`, `rm -r target && mvn -B -q --offline ${plugin} && ls ~/.m2/mine`);
});
