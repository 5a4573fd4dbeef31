import { type Account, type Forge, ForgeError, type Repository, type TokenGap } from '@nightcrew/forge';
import type { Logger } from '@nightcrew/host';
import { type Config, messageOf, type RepoConfig, sameName, UsageError } from '@nightcrew/protocol';
import { type ForgeClient, saveRepo } from '../store/repos.ts';
import type { Db } from '../store/schema.ts';
import { readSetting, writeSetting } from '../store/settings.ts';

export interface Access {
  account: Account;
  /** By the name in the configuration. */
  repositories: Map<string, { details: Repository; gaps: TokenGap[] }>;
}

/** Checks the token and each repository. When GitHub is merely out of reach, returns the error instead of throwing it. */
export async function checkAccess(forge: Forge, config: Config, log: Logger): Promise<Access | Error> {
  try {
    const account = await forge.account();
    return { account, repositories: await verifyRepos({ forge, account }, config.repos, log) };
  } catch (error) {
    if (error instanceof Error && error.cause instanceof ForgeError) return error;
    throw error;
  }
}

/** A machine may boot before its network does, so what an earlier start stored can stand in for GitHub's answer. */
export async function rememberAccess(db: Db, access: Access | Error, config: Config, log: Logger): Promise<Account> {
  if (!(access instanceof Error)) {
    await saveRepos(db, access.repositories, log);
    await writeSetting(db, 'account', access.account);
    return access.account;
  }
  const account = await readSetting(db, 'account');
  const known = await db.selectFrom('repos').select('configured_as').execute();
  const allKnown = config.repos.every(({ name }) => known.some((row) => sameName(row.configured_as, name)));
  if (!account || !allKnown) throw access;
  log.warn({ reason: access.message }, 'starting without GitHub, and trying again in the background');
  return account;
}

export async function verifyRepos(
  { forge, account }: ForgeClient,
  repos: RepoConfig[],
  log: Logger,
): Promise<Access['repositories']> {
  const verified: Access['repositories'] = new Map();
  for (const { name, baseBranch } of repos) {
    const details = await forge.verifyRepository(account, name, baseBranch);
    // GitHub's git can be down while its API is up.
    const gaps = await forge.tokenGaps(details).catch((error: unknown) => {
      log.warn({ repo: name, reason: messageOf(error) }, 'could not test what the token may do');
      return [];
    });
    verified.set(name, { details, gaps });
  }
  return verified;
}

/** Only a new repository is refused. A token that has served so far, if only for reviews, must not stop a restart. */
export async function saveRepos(db: Db, verified: Access['repositories'], log: Logger): Promise<void> {
  const known = await db.selectFrom('repos').select('configured_as').execute();
  for (const [name, { gaps }] of verified) {
    const fatal = gaps.filter((gap) => gap.fatal).map(({ problem }) => problem);
    if (fatal.length > 0 && !known.some((row) => sameName(row.configured_as, name)))
      throw new UsageError(`${name}: ${fatal.join(' ')}`);
    for (const { problem } of gaps) log.warn({ repo: name }, problem);
  }
  for (const [name, { details }] of verified) await saveRepo(db, name, details);
}

/** Whether a repository has been verified already, with this base branch. */
export function isAmong(verified: RepoConfig[], { name, baseBranch }: RepoConfig): boolean {
  return verified.some((known) => sameName(known.name, name) && known.baseBranch === baseBranch);
}
