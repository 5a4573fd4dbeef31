import { resolve } from 'node:path';
import which from 'which';
import type { Environment } from './variables.ts';

export async function findExecutable(name: string, env: Environment): Promise<string | null> {
  const found = await which(name, { path: env.PATH || '/usr/bin:/bin', nothrow: true });
  return found && resolve(found);
}

export function notFound(name: string): string {
  return name.includes('/') ? `${name} is missing or not executable.` : `${name} is not on the worker's PATH.`;
}
