import { existsSync, mkdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { waitForFileLock } from '@nightcrew/host';
import { execa } from 'execa';
import which from 'which';

// Each function gives a folder for the PATH. What is missing is installed in .cache/toolchains when a test first asks.

const CACHE = fileURLToPath(new URL('../../.cache/toolchains', import.meta.url));

export const PNPM_9 = '9.15.9';
export const PNPM_10 = '10.34.10';
export const YARN_1 = 'yarn@1.22.22';
export const YARN_4 = '@yarnpkg/cli-dist@4.19.0';
export const HOOK_PACKAGES = { husky: '9.1.7', 'lint-staged': '15.5.2', lefthook: '2.3.3' };

async function installed(name: string, install: (folder: string) => Promise<unknown>): Promise<string> {
  const folder = join(CACHE, name.replace(/[^\w.]+/g, '-'));
  const lock = await waitForFileLock(`${folder}.lock`);
  try {
    if (existsSync(`${folder}.done`)) return folder;
    console.error(`Installing ${name} into ${folder}`);
    rmSync(folder, { recursive: true, force: true });
    await install(folder);
    writeFileSync(`${folder}.done`, '');
    return folder;
  } finally {
    lock.release();
  }
}

export async function fromNpm(spec: string): Promise<string> {
  const folder = await installed(spec, (prefix) => {
    mkdirSync(prefix);
    return execa('npm', ['install', '--prefix', prefix, '--no-audit', '--no-fund', spec]);
  });
  return join(folder, 'node_modules/.bin');
}

/** The machine's own program, or else conda-forge's package. */
export async function program(name: string, condaPackage = name): Promise<string> {
  const found = which.sync(name, { nothrow: true });
  if (found) return dirname(realpathSync(found));
  const folder = await installed(condaPackage, async (prefix) => {
    if (!which.sync('micromamba', { nothrow: true })) throw new Error(`Install ${name}, or micromamba to fetch it.`);
    await execa('micromamba', ['create', '--yes', '--prefix', prefix, '--channel', 'conda-forge', condaPackage]);
  });
  return join(folder, 'bin');
}

/** Past rustup, whose settings are in the real home folder. */
export async function rust(): Promise<string> {
  const { stdout } = await execa('rustc', ['--print', 'sysroot'], { reject: false });
  return stdout ? join(stdout, 'bin') : program('cargo', 'rust');
}

/** Python, with uv and pre-commit. */
export async function python(): Promise<string> {
  const packages = ['uv==0.12.21', 'pre-commit==4.3.0'];
  const folder = await installed(packages.join(' '), async (venv) => {
    await execa('python3', ['-m', 'venv', venv]);
    await execa(join(venv, 'bin/pip'), ['install', ...packages]);
  });
  return join(folder, 'bin');
}
