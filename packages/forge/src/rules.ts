/** A text that a rule wants, or with `negate` forbids. */
export interface Pattern {
  operator: 'starts_with' | 'ends_with' | 'contains' | 'regex';
  pattern: string;
  negate: boolean;
}

/** One thing that a branch asks of those who push to it or merge into it. */
export type Rule = (
  | { kind: 'signatures' | 'linear-history' | 'no-creation' | 'no-update' | 'pull-request' | 'queue' }
  | { kind: 'checks'; names: string[] }
  /** More than a number of approvals: a code owner's, say. */
  | { kind: 'particular-approval' | 'resolved-threads' | 'deployments' }
  | { kind: 'merge-methods'; allowed: string[] }
  | ({ kind: 'message' | 'author-email' | 'committer-email' | 'branch-name' } & Pattern)
) & {
  /** Whether the account may break it. */
  mayBypass?: boolean;
};

/** A public key that an account signs commits with. */
export interface SigningKey {
  /** An SSH key's base64, or the 16 digits of the id of a GPG key and of each of its subkeys. */
  ids: string[];
  /** The addresses that it is good for. Null for any of the account's. */
  emails: string[] | null;
}

/** What must be known to tell beforehand whether work can be published and merged. */
export interface Rules {
  /** The branch need not exist. What the account may not read is left out. */
  on(branch: string): Promise<Rule[]>;
  signingKeysOf(login: string): Promise<SigningKey[]>;
}
