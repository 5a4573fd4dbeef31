export interface AddedSecret {
  /** Such as "a GitHub token". Never the secret itself. */
  kind: string;
  commit: string;
  /** Null for the commit's message. */
  path: string | null;
}

export interface OversizedFile {
  commit: string;
  path: string;
  bytes: number;
}
