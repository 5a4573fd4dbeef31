import type { Account, Forge } from '@nightcrew/forge';
import type { RepoConfig } from '@nightcrew/protocol';
import { type Check, failed } from './check.ts';

/** Whether work can be published to a repository, and then what else the token may not do there. */
export async function checkAccess(forge: Forge, account: Account, { name, baseBranch }: RepoConfig): Promise<Check[]> {
  try {
    const details = await forge.verifyRepository(account, name, baseBranch);
    const gaps = await forge.tokenGaps(details);
    const problems = (fatal: boolean): string =>
      gaps.flatMap((gap) => (gap.fatal === fatal ? gap.problem : [])).join('\n');
    const [fatal, lesser] = [problems(true), problems(false)];
    const detail = `pull requests will target ${baseBranch ?? details.defaultBranch}`;
    const access: Check = fatal ? failed(name, fatal) : { name, state: 'ok', detail };
    return lesser ? [access, { name: `${name} token`, state: 'warning', detail: lesser }] : [access];
  } catch (error) {
    return [failed(name, error)];
  }
}
