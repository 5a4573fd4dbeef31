import { type Requirements, requirementsOf } from '../model/rules.ts';
import type { Commit, Pattern, Repo } from '../model/state.ts';
import { roleOn, type Viewer } from '../model/world.ts';
import { readCommits } from './history.ts';
import { unverified } from './signatures.ts';

/** One ref's part in a push. With no `from` it is created, and with no `to` deleted. */
export interface RefUpdate {
  ref: string;
  from?: string;
  to?: string;
}

const FIELDS: Record<string, [name: string, read: (commit: Commit) => string]> = {
  commit_message_pattern: ['Commit message', ({ message }) => message],
  commit_author_email_pattern: ['Commit author email address', ({ author }) => author.email],
  committer_email_pattern: ['Committer email address', ({ committer }) => committer.email],
};

function fits(text: string, { operator, pattern, negate = false }: Pattern): boolean {
  const tests = {
    starts_with: () => text.startsWith(pattern),
    ends_with: () => text.endsWith(pattern),
    contains: () => text.includes(pattern),
    regex: () => new RegExp(pattern).test(text),
  };
  return tests[operator]() !== negate;
}

function unmatched(name: string, { operator, pattern, negate }: Pattern): string {
  const verb = { starts_with: 'start with', ends_with: 'end with', contains: 'contain', regex: 'match' }[operator];
  const kind = operator === 'regex' ? 'given regex' : 'matching';
  return `${name} must ${negate ? 'not ' : ''}${verb} a ${kind} pattern: ${pattern}`;
}

/** The rules about commits that these break, in GitHub's words. */
async function commitViolations(repo: Repo, required: Requirements, commits: Commit[]): Promise<string[]> {
  const unsigned = required.signatures && (await unverified(repo, commits)).length > 0;
  const patterns = required.patterns.flatMap((rule) => {
    const [name, read] = FIELDS[rule.type] ?? [];
    return name && read && commits.some((commit) => !fits(read(commit), rule)) ? unmatched(name, rule) : [];
  });
  return [...(unsigned ? ['Commits must have verified signatures.'] : []), ...patterns];
}

/** The rules about a branch and its new commits that an update breaks. */
export async function ruleViolations(viewer: Viewer, repo: Repo, { ref, from, to }: RefUpdate): Promise<string[]> {
  if (!ref.startsWith('refs/heads/') || !to) return [];
  const branch = ref.slice('refs/heads/'.length);
  const required = requirementsOf(repo, branch, roleOn(repo, viewer.user, viewer.role));
  const readsCommits = required.signatures || required.linear || required.patterns.length > 0;
  // A new branch is judged only by the commits that no other has.
  const commits = readsCommits ? await readCommits(repo, [to, '--not', from ?? '--branches']) : [];
  const names = required.patterns.filter((rule) => rule.type === 'branch_name_pattern' && !from && !fits(branch, rule));
  return [
    !from && required.noCreation && 'Cannot create ref due to creations being restricted.',
    from && required.noUpdate && 'Cannot update this protected ref.',
    ...names.map((rule) => unmatched('Branch name', rule)),
    required.linear &&
      commits.some(({ parents }) => parents.length > 1) &&
      'This branch must not contain merge commits.',
    ...(await commitViolations(repo, required, commits)),
  ].filter((violation): violation is string => Boolean(violation));
}
