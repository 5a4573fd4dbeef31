import { once } from 'node:events';
import { existsSync, linkSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { type FileHandle, mkdir, open, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { clearWayTo, forget, makeFolder, obstacleTo, obstacleToLink, removeTree, yieldToUser } from './layer-files.ts';
import type { LayerPlan } from './layer-plan.ts';
import type { Layering, Rule } from './policy.ts';

const TIMEOUT_MS = 60_000;
const SYSTEM_PATH = '/usr/bin:/bin:/usr/sbin:/sbin:/run/current-system/sw/bin';

/**
 * Runs in new namespaces, with the right to mount there; bubblewrap before 0.11 cannot mount an overlay itself.
 * It waits while the stage is set. Links stand for the folders, whose names the options could not always hold.
 */
const MOUNT = `set -e
cd "$1"; mknod whiteout c 0 0; echo $$; read -r _
for piece in pieces/*; do
  (cd $piece; mount -t overlay -o userxattr,lowerdir=mask:lower,upperdir=upper,workdir=work overlay merged)
done`;

export interface MountRequest {
  bwrap: string;
  nsenter: string;
  /** Holds what is written. Nothing else may have it mounted. */
  dir: string;
  plan: LayerPlan;
  /** A mount of the same plan, to lie on in place of the machine's own folders. */
  below?: Mount;
}

export interface Mount extends Layering {
  plan: LayerPlan;
  rules: Rule[];
  /** Where the namespaces hold each piece, with the layer over it. */
  views: string[];
  unmount(): Promise<void>;
}

/**
 * Mounts a layer in namespaces of its own, which any number of programs can join. No process stays in them: they last
 * as long as this one holds them open.
 */
export async function mountLayer({ bwrap, nsenter, dir, plan, below }: MountRequest): Promise<Mount> {
  const [upper, work, stage] = [join(dir, 'upper'), join(dir, 'work'), join(dir, 'stage')];
  await tidy(upper, plan);
  await removeTree(work);
  await mkdir(stage, { recursive: true });
  const views = plan.pieces.map((_, index) => join(stage, 'pieces', String(index), 'merged'));

  async function setStage(seen: string): Promise<void> {
    makeMask(seen, plan);
    for (const [index, { path, split }] of plan.pieces.entries()) {
      const piece = join(seen, 'pieces', String(index));
      const targets = {
        mask: join(stage, 'mask', path),
        lower: below?.views[index] ?? (split ? join(stage, 'links', path) : path),
        upper: await makeFolder(upper, path),
        work: await makeFolder(work, `/${index}`),
      };
      await mkdir(join(piece, 'merged'), { recursive: true });
      for (const [name, target] of Object.entries(targets)) await symlink(target, join(piece, name));
    }
  }

  const flags = ['--die-with-parent', '--unshare-user', '--cap-add', 'ALL', '--dev-bind', '/', '/', '--tmpfs', stage];
  const [file = '', ...args] = [...(below?.enter() ?? []), bwrap, ...flags, '/bin/sh', '-c', MOUNT, 'sh', stage];
  const mounter = execa(file, args, {
    env: { PATH: SYSTEM_PATH },
    extendEnv: false,
    timeout: TIMEOUT_MS,
    reject: false,
  });
  const handles: FileHandle[] = [];
  const obstacles = new Set<string>();
  const unmount = async (): Promise<void> => {
    await Promise.all(handles.splice(0).map((handle) => handle.close()));
    for (const path of obstacles) await clearWayTo(upper, path);
  };
  try {
    const pid = await Promise.race([
      once(mounter.stdout, 'data').then(([text]) => Number(text)),
      mounter.then(() => 0),
    ]);
    if (pid) {
      for (const kind of ['user', 'mnt']) handles.push(await open(`/proc/${pid}/ns/${kind}`));
      await setStage(`/proc/${pid}/root${stage}`);
      mounter.stdin.end('\n');
    }
    const { failed, stderr, shortMessage } = await mounter;
    if (failed) throw new Error(stderr.trim() || shortMessage);
  } catch (error) {
    mounter.stdin.end();
    await Promise.all([mounter, unmount()]);
    throw error;
  }

  return {
    plan,
    views,
    unmount,
    rules: [
      ...plan.pieces.map(({ path }, index): Rule => ({ path, access: 'write', from: views[index] })),
      ...plan.fixed.map(({ path, kind }): Rule => {
        return { path, access: 'read', ...(kind === 'missing' && { from: join(stage, 'mask', path) }) };
      }),
    ],
    hidden: plan.hidden,
    enter(): string[] {
      const [user, mount] = handles.map(({ fd }) => `/proc/${process.pid}/fd/${fd}`);
      if (!mount) throw new Error('The private home folder is no longer mounted.');
      return [nsenter, '--preserve-credentials', `--user=${user}`, `--mount=${mount}`, '--'];
    },
    async check(folders: string[]): Promise<void> {
      const found = [
        ...folders.map((path) => obstacleTo(upper, path)),
        ...plan.sealedLinks.map((sealed) => obstacleToLink(upper, sealed)),
      ];
      const obstacle = found.find(Boolean);
      if (obstacle) {
        obstacles.add(obstacle);
        throw new Error(`A job replaced ${obstacle}, which the sandbox does not allow. It is put back between jobs.`);
      }
      await below?.check(folders);
    },
  };
}

async function tidy(upper: string, { pieces, guarded }: LayerPlan): Promise<void> {
  const paths = pieces.map(({ path }) => path);
  for (const path of paths) await clearWayTo(upper, path);
  for (const path of guarded) await forget(upper, path);
  for (const path of paths) await yieldToUser(upper, path, paths);
}

/**
 * The mask lies between the layer and the user's files. It blanks what is hidden, and has every folder that is mounted
 * on: the kernel then lets no job move those, or the folders around them. It is in memory, because the kernel refuses a
 * lower folder that lies inside another.
 */
function makeMask(stage: string, { pieces, hidden, fixed, sealedLinks, links }: LayerPlan): void {
  const mask = join(stage, 'mask');
  const at = (tree: string, path: string): string => {
    mkdirSync(dirname(join(stage, tree, path)), { recursive: true });
    return join(stage, tree, path);
  };
  for (const { path } of pieces) for (const tree of ['mask', 'links']) mkdirSync(at(tree, path), { recursive: true });
  for (const { path, kind } of fixed) {
    // A CLI would take an empty file of settings for a damaged one.
    if (kind === 'file' || (kind === 'missing' && path.endsWith('.json'))) writeFileSync(at('mask', path), '{}');
    else mkdirSync(at('mask', path), { recursive: true });
  }
  for (const path of hidden) {
    const blank = outermostMissing(path, mask);
    if (!obstacleTo(mask, blank)) linkSync(join(stage, 'whiteout'), at('mask', blank));
  }
  // Links come last, so that nothing above is made through one.
  for (const [tree, list] of [['mask', sealedLinks] as const, ['links', links] as const])
    for (const { path, target } of list) if (!obstacleTo(join(stage, tree), path)) symlinkSync(target, at(tree, path));
}

/** Blanking `a/b` would make an `a` appear where the user has none. */
function outermostMissing(path: string, mask: string): string {
  const parent = dirname(path);
  return existsSync(parent) || existsSync(join(mask, parent)) ? path : outermostMissing(parent, mask);
}
