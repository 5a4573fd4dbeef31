import { dirname, join } from 'node:path';
import type { WorkerConfig } from '@nightcrew/protocol';
import { execa } from 'execa';
import { expect, onTestFinished, vi } from 'vitest';
import { type Finished, finished, type JobOptions, Rig } from '../../apps/worker/src/testing/rig.ts';
import { pickVariables } from '../../packages/agents/src/environment.ts';

const NIGHTCREW = 'home/.local/share/nightcrew';
/** A job here downloads and compiles. */
const JOB_MS = 240_000;
const CERTIFICATES = ['SSL_CERT_FILE', 'SSL_CERT_DIR', 'NODE_EXTRA_CA_CERTS', 'REQUESTS_CA_BUNDLE', 'CURL_CA_BUNDLE'];

interface Story {
  /** The repository's files. */
  project: Record<string, string>;
  /** Folders for the PATH. */
  tools?: string[];
  /** The user's settings, by their path in the home folder. */
  settings?: Record<string, string>;
  /** Their variables, given the folder that holds `home`. */
  variables?(root: string): Record<string, string>;
  /** What they have run in a clone of their own, which fills their stores. What it leaves there is committed. */
  before?: string;
  worker?: Partial<WorkerConfig>;
}

export interface User {
  rig: Rig;
  /** Runs a job that must end with a result. */
  job(script: string, options: JobOptions): Promise<Finished>;
  /**
   * A job runs `setup`, and its agent and the worker run `check`. So do the item's next job, which finds `setup` done,
   * and a reviewer, with a `setup` of its own.
   */
  night(setup: string, check: string): Promise<void>;
}

/** Someone with a lived-in home folder, and a sandboxed worker in it. The test fails if a job changes their files. */
export async function newUser({ project, tools = [], settings = {}, variables, before, worker }: Story): Promise<User> {
  const rig = await Rig.create(project);
  const home = join(rig.root, 'home');
  const path = [join(home, '.local/bin'), ...tools, dirname(process.execPath), '/usr/bin', '/bin'].join(':');
  const env = { ...pickVariables(process.env, CERTIFICATES), HOME: home, PATH: path, ...variables?.(rig.root) };
  const registry = (await execa('npm', ['config', 'get', 'registry'], { cwd: rig.root })).stdout;
  const npmrc = `registry=${registry}\nupdate-notifier=false\naudit=false\n${settings['.npmrc'] ?? ''}`;
  for (const [name, text] of Object.entries({ ...settings, '.npmrc': npmrc })) await rig.write(`home/${name}`, text);
  await rig.write(`${NIGHTCREW}/config.yaml`, '');
  if (before) {
    await execa('sh', ['-ec', before], { cwd: rig.mirror, env, extendEnv: false, stdin: 'ignore' });
    await rig.git('add', '--all');
    await rig.commit({ 'a.txt': 'used\n' });
  }

  const theirFiles = async (): Promise<string> => {
    const pruned = [NIGHTCREW, 'mirror', 'files'].flatMap((name) => ['-path', `./${name}`, '-prune', '-o']);
    return (await execa('find', ['.', ...pruned, '-printf', '%p %s %T@\n'], { cwd: rig.root })).stdout;
  };
  const untouched = await theirFiles();
  const running = await rig.startWorker(`${NIGHTCREW}/worker`, { sandbox: 'required', ...worker }, env);
  onTestFinished(async () => {
    await running.stop();
    const now = await theirFiles();
    // Go makes folders that their owner cannot empty.
    await execa('chmod', ['-R', 'u+rwX', rig.root]);
    expect(now).toBe(untouched);
  });

  async function job(script: string, options: JobOptions): Promise<Finished> {
    const outcome = options.access === 'review' ? 'reviewed' : 'changed';
    const whole = `${script}; result ${outcome} Done Done`;
    const leased = await rig.lease(whole, { timeoutMs: JOB_MS, silenceMs: JOB_MS, checkRounds: 0, ...options });
    await vi.waitUntil(() => leased.reports.length > 0, { timeout: 2 * JOB_MS });
    const done = await finished(leased);
    expect(done.report, done.log).toMatchObject({ kind: 'result' });
    expect(done.log).not.toContain('The home folder is read-only');
    return done;
  }

  async function night(setup: string, check: string): Promise<void> {
    const tests = `(${check}) || exit 1`;
    const { head } = await job(`echo edited > b.txt; ${tests}`, { setup, check });
    expect(await rig.git('diff', '--name-only', rig.base, head)).toBe('b.txt');
    const commits = { published: head };
    expect((await job(tests, { setup, commits })).log).not.toContain('Running setup');
    await job(tests, { setup, commits, access: 'review' });
  }
  return { rig, job, night };
}
