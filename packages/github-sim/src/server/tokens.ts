import { randomBytes } from 'node:crypto';
import type { Role, User, World } from '../model/state.ts';
import { sameName, signIn, type TokenLimits, userNamed, type Viewer } from '../model/world.ts';

/** A token that a person makes in their settings: classic with `scopes`, or fine-grained with `permissions`. */
export interface PersonalToken extends TokenLimits {
  login: string;
  role: Role;
}

interface Issued extends TokenLimits {
  user: User;
  role?: Role;
  expiresAt: number;
  /** For an installation's token: the account whose repositories it may write. */
  owner?: string;
}

const OWNER_IN_PATH = /^\/repos\/([^/]+)\/|^\/([^/]+)\/[^/]+\/(?:info\/refs|git-\w+-pack)$/;

/** The tokens that were issued to apps and people, beside the `sim_LOGIN_ROLE` ones that are always valid. */
export class Tokens {
  readonly issued = new Map<string, Issued>();

  constructor(private readonly world: World) {}

  /** Shaped unlike GitHub's, so that a client which masks them must really know them. */
  issue(grant: Issued): string {
    const token = `issued-${randomBytes(16).toString('hex')}`;
    this.issued.set(token, grant);
    return token;
  }

  create({ login, ...grant }: PersonalToken): string {
    if (grant.permissions?.checks) throw new Error('GitHub offers fine-grained tokens no Checks permission');
    const user = Object.assign(userNamed(this.world, login), { lastRole: grant.role });
    return this.issue({ ...grant, user, expiresAt: Infinity });
  }

  isInstallation(token: string): boolean {
    return this.issued.get(token)?.owner !== undefined;
  }

  signIn(token: string, path: string): Viewer | undefined {
    const grant = this.issued.get(token);
    if (!grant) return signIn(this.world, token);
    if (Date.now() >= grant.expiresAt || this.world.revokedTokens.has(token)) return undefined;
    const [, inApi, inGit] = OWNER_IN_PATH.exec(path) ?? [];
    const owner = inApi ?? inGit;
    const { role = grant.owner && owner && !sameName(grant.owner, owner) ? 'read' : 'write' } = grant;
    return { ...grant, role };
  }
}
