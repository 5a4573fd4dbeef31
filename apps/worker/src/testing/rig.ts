import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createLogger, git, type Logger } from '@nightcrew/host';
import {
  type Base,
  type Brief,
  configSchema,
  leaseRefPrefix,
  type Report,
  type Stage,
  type WorkerConfig,
} from '@nightcrew/protocol';
import { execa } from 'execa';
import { onTestFinished, vi } from 'vitest';
import { type RunningWorker, startWorker } from '../worker.ts';
import { type Granted, StandInController, TOKEN } from './controller.ts';

// The agent runs the shell script that its prompt holds. `$RUN` counts its runs under this lease, from 1.
const AGENT = String.raw`
prompt=$(cat)
printf '%s\n' "$prompt" > "$RIG/prompt"
counter=$(dirname "$NIGHTCREW_RESULT_FILE")/runs; echo >> "$counter"; RUN=$(($(wc -l < "$counter")))
result() { printf '{"outcome":"%s","body":"%s","title":"%s","findings":[]}' "$1" "$2" "$3" > "$counter.result"; }
# An agent is stopped soon after it has given its result, so that comes last.
trap 'mv "$counter.result" "$NIGHTCREW_RESULT_FILE"' EXIT
hold() { touch "$RIG/holding"; until [ -f "$RIG/go" ]; do sleep 0.05; done; }
result changed 'The description' 'The title'
set -e
eval "$(printf '%s\n' "$prompt" | sed -n '/^#begin/,/^#end/p')"
`;

const PERSON = { 'user.name': 'A person', 'user.email': 'person@example.com', 'commit.gpgSign': 'false' };

const SETTINGS = {
  repo: { id: 7, name: 'acme/shop' },
  baseBranch: 'main',
  setup: null,
  check: null,
  author: { name: 'Night "Owl" Crew', email: 'crew@example.com' },
  timeoutMs: 120_000,
};

export type JobOptions = Partial<Omit<Brief, 'commits'>> & {
  commits?: Partial<Brief['commits']>;
  item?: number;
  agent?: string;
  stage?: Stage;
};

export function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  return vi.waitUntil(check, { timeout: 90_000, interval: 20 });
}

/** A repository, a stand-in controller and real workers, all removed when the test ends. */
export class Rig {
  readonly root: string;
  readonly mirror: string;
  readonly controller: StandInController;
  readonly warnings: string[] = [];
  readonly #workers: RunningWorker[] = [];
  /** The tip of `main`. */
  base = '';

  private constructor(root: string) {
    this.root = root;
    this.mirror = join(root, 'mirror');
    this.controller = new StandInController(this.mirror);
  }

  static async create(files: Record<string, string> = {}): Promise<Rig> {
    const rig = new Rig(await realpath(await mkdtemp(join(tmpdir(), 'nightcrew-worker-'))));
    onTestFinished(async () => {
      await Promise.all(rig.#workers.map((worker) => worker.stop()));
      await rig.controller.stop();
      await rm(rig.root, { recursive: true, force: true });
    });
    await git(rig.root, ['init', '--quiet', '--initial-branch=main', 'mirror']);
    await rig.commit({ 'a.txt': 'one\n', 'b.txt': 'two\n', ...files });
    await rig.controller.start();
    return rig;
  }

  git(...args: string[]): Promise<string> {
    return git(this.mirror, args, { config: PERSON });
  }

  /** Commits on `main`, or else on top of `parent` and on no branch. */
  async commit(files: Record<string, string>, parent?: string): Promise<string> {
    if (parent) await this.git('checkout', '--quiet', '--detach', parent);
    for (const [path, text] of Object.entries(files)) await this.write(join('mirror', path), text);
    await this.git('add', '--force', '--', ...Object.keys(files));
    await this.git('commit', '--quiet', '--message=By a person');
    const commit = await this.git('rev-parse', 'HEAD');
    if (parent) await this.git('checkout', '--quiet', 'main');
    else this.base = commit;
    return commit;
  }

  async write(path: string, text: string): Promise<void> {
    await mkdir(dirname(join(this.root, path)), { recursive: true });
    await writeFile(join(this.root, path), text);
  }

  read(path: string): Promise<string> {
    return readFile(join(this.root, path), 'utf8');
  }

  has(path: string): boolean {
    return existsSync(join(this.root, path));
  }

  workerConfig(config: Partial<WorkerConfig>): WorkerConfig {
    const scripted = { command: ['sh', '-c', AGENT], env: { RIG: this.root } };
    const { worker: defaults } = configSchema.parse({ worker: { sandbox: 'off', agents: { scripted } } });
    return { ...defaults, ...config };
  }

  async startWorker(
    name = 'worker',
    config: Partial<WorkerConfig> = {},
    env?: NodeJS.ProcessEnv,
  ): Promise<RunningWorker> {
    const worker = await startWorker({
      url: this.controller.url,
      token: TOKEN,
      dir: join(this.root, name),
      filesDir: join(this.root, 'files'),
      config: this.workerConfig(config),
      // No agent CLI that happens to be installed is within reach.
      env: env ?? {
        PATH: await this.#tools(),
        HOME: this.root,
        DEPLOY_KEY: 'passed-on-secret',
        OTHER: 'not-passed-on',
      },
      version: '0.0.0',
      logger: this.#logger(),
    });
    this.#workers.push(worker);
    return worker;
  }

  /** The tip of `main`, with a repository's settings. */
  baseWith(settings: Partial<Base> = {}): Base {
    return { ...SETTINGS, commit: this.base, ...settings };
  }

  /** Leases a job whose agent runs `script`. */
  async lease(
    script: string,
    { commits, item = 1, agent = 'scripted', stage: given, ...overrides }: JobOptions = {},
  ): Promise<Granted> {
    const id = this.controller.granted.size + 1;
    const published = commits?.published ?? this.base;
    const brief: Brief = {
      ...SETTINGS,
      number: item,
      branch: `feature/issue-${item}`,
      access: 'write',
      trusted: true,
      commits: { base: this.base, published, start: published, checkpoint: null, merge: [], ...commits },
      keepWorktreeFromLease: 0,
      conversationFromLease: null,
      prompt: `#begin\n${script}\n#end`,
      model: null,
      checkRounds: 2,
      commitMessage: 'Work on the issue',
      silenceMs: 120_000,
      checkpointMs: 120_000,
      ...overrides,
    };
    for (const commit of Object.values(brief.commits).flat())
      if (commit) await this.git('update-ref', leaseRefPrefix(id) + commit, commit);
    const stage = given ?? ({ write: 'build', read: 'design', review: 'review' } as const)[brief.access];
    return this.controller.grant({ id, itemId: item, item: `acme/shop#${item}`, stage, agent }, brief);
  }

  /** Runs a job to its report. */
  async run(script: string, options: JobOptions = {}): Promise<Finished> {
    return finished(await this.lease(script, options));
  }

  /** Tells the workers that these items are finished, and gives those whose worktrees are kept all the same. */
  async cleanUp(items: number[]): Promise<number[]> {
    this.controller.finishedItems = items;
    const left = (): number[] => this.controller.heartbeats.at(-1)?.worktrees ?? items;
    const kept = (): number => this.warnings.filter((warning) => warning.includes('so it is kept')).length;
    await eventually(() => left().length === kept());
    return left();
  }

  async #tools(): Promise<string> {
    const folder = join(this.root, 'tools');
    if (existsSync(folder)) return folder;
    await mkdir(folder);
    const tools = `sh git cat sed wc dirname basename uname touch truncate sleep rm mkdir mv cp ls grep mktemp ps du ln \
      chmod mkfifo bwrap git-lfs`;
    await execa('sh', ['-c', `for tool in ${tools}; do ln -s "$(which $tool)" . || true; done`], { cwd: folder });
    return folder;
  }

  #logger(): Logger {
    const logger = createLogger({ level: 'silent' });
    const warn = (...parts: unknown[]): number => this.warnings.push(JSON.stringify(parts));
    return Object.assign(logger, { warn, child: () => logger });
  }
}

export interface Finished {
  report: Report;
  /** Empty when the report names no commit. */
  head: string;
  log: string;
  checkpoint: string | null | undefined;
}

export async function finished(granted: Granted): Promise<Finished> {
  await eventually(() => granted.reports.length > 0);
  const report = granted.reports[0] as Report;
  const chunks = [...granted.chunks].sort(([a], [b]) => a - b);
  const head = (report.kind === 'result' && report.head) || '';
  return { report, head, log: chunks.map(([, text]) => text).join(''), checkpoint: granted.checkpoints.at(-1) };
}
