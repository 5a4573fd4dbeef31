import { gitEnvironment } from '@nightcrew/host';
import { type Brief, type RepoConfig, sameName } from '@nightcrew/protocol';
import { execa } from 'execa';
import { MIRROR_CONFIG, type Mirror } from './mirror.ts';
import { sign } from './signing-key.ts';
import { unpublishedCommits } from './sizes.ts';

export interface Signer extends Pick<RepoConfig, 'signOff' | 'signingKey'> {
  author: Brief['author'];
}

/**
 * Gives `head` with a sign-off and a signature, as configured, on each unpublished commit that was made in a job or
 * handed back under the refs that match `handedBack`. No tree, author or date changes. What was merged in from
 * elsewhere keeps its id, and so does what a person has signed, unless its parent had to change.
 */
export async function signCommits(mirror: Mirror, head: string, signer: Signer, handedBack?: string): Promise<string> {
  if (!signer.signOff && !signer.signingKey) return head;
  const log = ['log', '--no-show-signature', '--reverse', '--topo-order', '--format=%H %P%x00%ce'];
  const listed = await mirror.run([...log, ...unpublishedCommits(head), '--']);
  const byHand = handedBack
    ? await mirror.run(['rev-list', '--first-parent', ...unpublishedCommits(`--glob=${handedBack}`)])
    : '';
  const ident = await mirror.run(['var', 'GIT_COMMITTER_IDENT'], { env: identityOf(signer.author) });
  const us = Buffer.from(ident.slice(0, ident.indexOf('>') + 1)).toString('latin1');
  const replaced = new Map<string, string>();
  for (const line of listed.split('\n').filter(Boolean)) {
    const [ids = '', committer = ''] = line.split('\0');
    const [id = '', ...parents] = ids.trim().split(' ');
    const moved = parents.some((parent) => replaced.has(parent));
    if (!moved && !byHand.includes(id) && !sameName(committer, emailIn(us))) continue;
    const commit = await readCommit(mirror, id);
    if (!moved && byHand.includes(id) && commit.headers.some(isSignature)) continue;
    const message = signer.signOff ? signedOff(commit, us) : commit.message;
    if (!moved && !signer.signingKey && message === commit.message) continue;
    // A forge verifies a signature against the committer's keys.
    const headers = commit.headers
      .filter((header) => !isSignature(header))
      .map((header) => header.replace(/^committer .*>/, () => `committer ${us}`))
      .map((header) => header.replace(/^parent (\w+)$/, (_all, old) => `parent ${replaced.get(old) ?? old}`));
    const signed = await writeCommit(mirror, { headers, message }, signer.signingKey);
    if (signed !== id) replaced.set(id, signed);
  }
  return replaced.get(head) ?? head;
}

/** The variables that make git commit under this name. */
export function identityOf({ name, email }: Signer['author']): Record<string, string> {
  return { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };
}

/** In Latin-1, which keeps every byte whatever the commit's own encoding. */
interface Commit {
  headers: string[];
  message: string;
}

function isSignature(header: string): boolean {
  return header.startsWith('gpgsig');
}

function emailIn(person: string): string {
  return /<(.*)>/.exec(person)?.[1] ?? '';
}

/** A sign-off is a person's own statement, so ours goes on a commit that somebody else wrote and did not sign off. */
function signedOff({ headers, message }: Commit, us: string): string {
  const author = /^author (.*>)/m.exec(headers.join('\n'))?.[1] ?? us;
  const line = `Signed-off-by: ${sameName(emailIn(author), emailIn(us)) ? author : us}`;
  const text = message.replace(/[\r\n]+$/, '');
  if (text.split(/\r?\n/).some((one) => one === line || one === `Signed-off-by: ${author}`)) return message;
  const [, ...paragraphs] = text.split('\n\n');
  const endsInTrailers = paragraphs
    .at(-1)
    ?.split('\n')
    .every((one) => /^[\w-]+: /.test(one));
  return `${text}${endsInTrailers ? '\n' : '\n\n'}${line}\n`;
}

async function readCommit(mirror: Mirror, id: string): Promise<Commit> {
  const [head = '', ...paragraphs] = (await rawGit(mirror, ['cat-file', 'commit', id])).split('\n\n');
  return { headers: head.split(/\n(?! )/), message: paragraphs.join('\n\n') };
}

async function writeCommit(mirror: Mirror, { headers, message }: Commit, key: string | undefined): Promise<string> {
  const bytes = (...more: string[]): Buffer => Buffer.from([...headers, ...more, '', message].join('\n'), 'latin1');
  const signature = key ? [`gpgsig ${(await sign(key, bytes())).armoured.replaceAll('\n', '\n ')}`] : [];
  return (await rawGit(mirror, ['hash-object', '-w', '-t', 'commit', '--stdin'], bytes(...signature))).trim();
}

async function rawGit({ dir }: Mirror, args: string[], input?: Buffer): Promise<string> {
  const env = gitEnvironment({ config: MIRROR_CONFIG });
  const options = { cwd: dir, env, extendEnv: false, input, encoding: 'latin1', stripFinalNewline: false } as const;
  return (await execa('git', args, options)).stdout;
}
