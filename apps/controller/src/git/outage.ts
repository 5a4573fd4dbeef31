import { GitHubError } from '@nightcrew/github';
import { GitError } from '@nightcrew/host';

/** Each is a phrase or a word on its own, so that no name of a repository, branch or file can pass for one. */
const NETWORK_OR_TOKEN =
  /could not resolve|failed to connect|(?<!\S)connection[.,:]?(?!\S)|timed out|too slow|empty reply|early EOF|hung up|(?:error:|HTTP) (?:5\d\d|429)|authentication failed|could not read Username/i;

/** Whether a failure is GitHub's, the network's or the token's, and so worth waiting out however long it lasts. */
export function isOutage(error: unknown): boolean {
  if (error instanceof GitHubError) return error.passing;
  return error instanceof GitError && NETWORK_OR_TOKEN.test(error.message) && !error.message.includes('HTTP 413');
}
