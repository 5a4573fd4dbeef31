import { graphql } from 'graphql';
import { z } from 'zod';
import { isPull, openIssue, recordEvent, removeIssue } from '../model/issues.ts';
import { dequeue, enqueue, queueEntryOf, queueObstacle } from '../model/merge-queue.ts';
import type { Issue, Pull, Role } from '../model/state.ts';
import { atLeast, findRepo, hasDrafts, NO_DRAFTS, roleOn } from '../model/world.ts';
import { type Call, parse, type Routes, signedIn } from '../server/call.ts';
import { ok } from '../server/reply.ts';
import { nodeId, type View } from '../views/accounts.ts';
import { issueNodeId } from '../views/issues.ts';
import { issueNode, queueEntryNode, refuse, repoNode, unresolved } from './nodes.ts';
import { ownerNode, projectPart } from './project-nodes.ts';
import { projectRoot } from './projects.ts';
import { reactionRoot, reviewNode } from './reactions.ts';
import { schema } from './schema.ts';

const request = z.object({
  query: z.string(),
  variables: z.record(z.string(), z.unknown()).nullish(),
  operationName: z.string().nullish(),
});

interface Input<Fields> {
  input: Fields & { clientMutationId?: string };
}

/** The fields of Query and Mutation. */
function rootOf(call: Call): View {
  const { world } = call;
  const { user, role } = signedIn(call);
  const by = { world, actor: user };

  const issues = new Map(
    world.repos.flatMap((repo) => repo.issues.map((issue) => [issue.pull?.id ?? issue.id, issue])),
  );
  function withId(id: string): Issue {
    const issue = issues.get(Number(Buffer.from(id.replace(/^[A-Z]+_/, ''), 'base64url')));
    return issue && !issue.gone && issueNodeId(issue) === id ? issue : unresolved(id);
  }
  const node = (id: string): View => reviewNode(call, id) ?? projectPart(call, id) ?? issueNode(call, withId(id));

  function removable(id: string, needed: Role): Issue {
    const issue = withId(id);
    if (isPull(issue)) unresolved(id);
    if (atLeast(roleOn(issue.repo, user, role), needed)) return issue;
    return refuse('FORBIDDEN', `${user.login} does not have the correct permissions to execute this mutation`);
  }

  function changeable(id: string, authorMay = false): Pull {
    const issue = withId(id);
    if (!isPull(issue))
      return refuse('NOT_FOUND', `Could not resolve to PullRequest node with the global id of '${id}'`);
    if (atLeast(roleOn(issue.repo, user, role), 'write') || (authorMay && issue.author === user)) return issue;
    return refuse('FORBIDDEN', `${user.login} does not have the correct permissions to execute this mutation`);
  }

  const setDraft =
    (draft: boolean) =>
    ({ input }: Input<{ pullRequestId: string }>): View => {
      const issue = changeable(input.pullRequestId, true);
      if (draft && !hasDrafts(world, issue.repo)) refuse('UNPROCESSABLE', NO_DRAFTS);
      if (issue.pull.draft !== draft) recordEvent(by, issue, draft ? 'convert_to_draft' : 'ready_for_review');
      issue.pull.draft = draft;
      return { ...input, pullRequest: issueNode(call, issue) };
    };

  return {
    ...projectRoot(call, withId),
    ...reactionRoot(call),
    viewer: ownerNode(call, user),
    node: ({ id }: { id: string }) => node(id),
    // As promises, so that one which is not found fails alone.
    nodes: ({ ids }: { ids: string[] }) => ids.map(async (id) => node(id)),
    deleteIssue({ input }: Input<{ issueId: string }>): View {
      const issue = removable(input.issueId, 'admin');
      removeIssue(world, issue);
      return { repository: repoNode(call, issue.repo) };
    },
    transferIssue({ input }: Input<{ issueId: string; repositoryId: string }>): View {
      const issue = removable(input.issueId, 'write');
      const repo =
        world.repos.find(({ id }) => nodeId('R', id) === input.repositoryId) ?? unresolved(input.repositoryId);
      const moved = openIssue({ world, actor: issue.author }, repo, issue.title, issue.body);
      removeIssue(world, issue, moved);
      return { issue: issueNode(call, moved) };
    },
    repository({ owner, name }: { owner: string; name: string }): View {
      const repo = findRepo(world, owner, name);
      if (!repo) return refuse('NOT_FOUND', `Could not resolve to a Repository with the name '${owner}/${name}'.`);
      return repoNode(call, repo);
    },
    async enqueuePullRequest({ input }: Input<{ pullRequestId: string; expectedHeadOid?: string }>): Promise<View> {
      const issue = changeable(input.pullRequestId);
      const moved = input.expectedHeadOid && input.expectedHeadOid !== issue.pull.head.sha;
      const reason = moved ? 'Head branch was modified. Review and try again.' : await queueObstacle(issue);
      if (reason) refuse('UNPROCESSABLE', reason);
      return { ...input, mergeQueueEntry: queueEntryNode(call, enqueue(by, issue)) };
    },
    dequeuePullRequest({ input }: Input<{ id: string }>): View {
      const issue = changeable(input.id);
      const entry = queueEntryOf(issue) ?? refuse('UNPROCESSABLE', 'Pull request is not in the queue');
      const mergeQueueEntry = queueEntryNode(call, entry);
      dequeue(by, issue);
      return { ...input, mergeQueueEntry };
    },
    convertPullRequestToDraft: setDraft(true),
    markPullRequestReadyForReview: setDraft(false),
  };
}

export const graphqlRoutes: Routes = {
  'POST /graphql': async (call) => {
    const rootValue = rootOf(call);
    const { query: source, variables: variableValues, operationName } = parse(call.json, 'Query', request);
    const { data, errors } = await graphql({ schema, source, rootValue, variableValues, operationName });
    return ok({
      data,
      errors: errors?.map(({ extensions, path, locations, message }) => ({ ...extensions, path, locations, message })),
    });
  },
};
