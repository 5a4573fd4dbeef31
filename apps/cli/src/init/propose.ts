import { z } from 'zod';
import { plainText } from '../config/text-file.ts';
import { node } from './node.ts';
import { type Commands, found, jsonIn, type Project } from './project.ts';
import { dependsOn, python } from './python.ts';

export type Proposal = Pick<Commands, 'setup' | 'check'>;

type Toolchain = (project: Project) => Commands | undefined;

const hasTestScript = z.object({ scripts: z.object({ test: z.union([z.string(), z.array(z.string())]) }) });

/** A project may have several of these, and then needs them all. */
const TOOLCHAINS: Toolchain[] = [
  node,
  python,
  first(
    [['Cargo.lock'], { setup: 'cargo fetch --locked', check: 'cargo test --workspace' }],
    [['Cargo.toml'], { setup: 'cargo fetch', check: 'cargo test --workspace' }],
  ),
  first([['go.mod'], { setup: 'go mod download', check: 'go test ./...' }]),
  first(
    [['mvnw'], { check: './mvnw -B verify' }],
    [['gradlew'], { check: './gradlew --no-daemon check' }],
    [['pom.xml'], { check: 'mvn -B verify' }],
    [
      ['build.gradle', 'build.gradle.kts', 'settings.gradle', 'settings.gradle.kts'],
      { check: 'gradle --no-daemon check' },
    ],
  ),
  first([['deno.json', 'deno.jsonc'], { setup: 'deno install', check: 'deno test -A' }]),
  first([['mix.exs'], { setup: 'mix deps.get', check: 'mix test' }]),
  first([['Package.swift'], { setup: 'swift package resolve', check: 'swift test' }]),
  (project) => {
    // A Gemfile alone is as likely to be for a documentation site.
    const runner = found(project, '.rspec') ? 'rspec' : found(project, 'Rakefile') && 'rake';
    return found(project, 'Gemfile') && runner
      ? { setup: 'bundle install', check: `bundle exec ${runner}` }
      : undefined;
  },
  (project) => {
    if (!found(project, 'composer.json')) return undefined;
    const scripted = hasTestScript.safeParse(jsonIn(project, 'composer.json')).success;
    const phpunit = found(project, 'phpunit.xml', 'phpunit.xml.dist') && 'vendor/bin/phpunit';
    return { setup: 'composer install', check: scripted ? 'composer test' : phpunit };
  },
  ({ names }) =>
    names.some((name) => /\.(?:slnx?|[cf]sproj)$/.test(name))
      ? { setup: 'dotnet restore', check: 'dotnet test' }
      : undefined,
];

/** Asked only when no toolchain has a check, since a target often needs tools that nothing here installs. */
const TASK_RUNNERS = { make: ['GNUmakefile', 'makefile', 'Makefile'], just: ['justfile', 'Justfile', '.justfile'] };

/** The `setup` and `check` that a project's files suggest. It is a guess, which a rehearsal then tries. */
export function propose({ names, texts }: Project): Proposal {
  const plain = Object.entries(texts).map(([name, text]) => [name, plainText(text)] as const);
  const project = { names, texts: Object.fromEntries(plain) };
  const toolchains = TOOLCHAINS.flatMap((toolchain) => toolchain(project) ?? []);
  return {
    setup: all([...toolchains.map(({ setup }) => setup), preCommit(project, toolchains)]),
    check: all(toolchains.map(({ check }) => check)) ?? task(project),
  };
}

/** The commands of the first row one of whose files the project has. */
function first(...rows: [files: string[], commands: Commands][]): Toolchain {
  return (project) => rows.find(([files]) => found(project, ...files))?.[1];
}

function all(commands: (string | undefined)[]): string | undefined {
  return commands.filter(Boolean).join(' && ') || undefined;
}

/** The hooks' own tools are installed at once, so that a rehearsal shows whether they can be. */
function preCommit(project: Project, toolchains: Commands[]): string | undefined {
  if (!found(project, '.pre-commit-config.yaml')) return undefined;
  const run = toolchains.find(({ run }) => run)?.run;
  const prefix = run && dependsOn(project, 'pre-commit') ? run : run === 'uv run ' ? 'uvx ' : '';
  return `${prefix}pre-commit install --install-hooks`;
}

function task(project: Project): string | undefined {
  for (const [program, files] of Object.entries(TASK_RUNNERS)) {
    const text = project.texts[found(project, ...files) ?? ''] ?? '';
    const target = ['test', 'check'].find((name) => new RegExp(`^${name} *:(?!:?=)`, 'm').test(text));
    if (target) return `${program} ${target}`;
  }
  return undefined;
}
