import type { JustBefore, MergeQueue, Pull, QueueState } from '@nightcrew/forge';
import { z } from 'zod';
import type { RepoRoutes } from './repo-routes.ts';

const QUEUE_STATE = `query ($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) {
    pullRequest(number: $number) { isMergeQueueEnabled isInMergeQueue reviewDecision }
  }
}`;
const queueShape = z.object({
  repository: z.object({
    pullRequest: z.object({
      isMergeQueueEnabled: z.boolean(),
      isInMergeQueue: z.boolean(),
      reviewDecision: z.string().nullable(),
    }),
  }),
});

const ENQUEUE = `mutation ($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $head }) { clientMutationId }
}`;
const DEQUEUE = 'mutation ($id: ID!) { dequeuePullRequest(input: { id: $id }) { clientMutationId } }';

export class GitHubMergeQueue implements MergeQueue {
  constructor(private readonly routes: RepoRoutes) {}

  async state(number: number): Promise<QueueState> {
    const { owner, repo, transport } = this.routes;
    const { pullRequest } = (await transport.graphql(QUEUE_STATE, { owner, repo, number }, queueShape)).repository;
    const { isMergeQueueEnabled: enabled, isInMergeQueue: queued, reviewDecision } = pullRequest;
    return { enabled, queued, approved: reviewDecision === null ? null : reviewDecision === 'APPROVED' };
  }

  async enqueue({ nodeId }: Pull, head: string, justBefore: JustBefore): Promise<void> {
    await this.routes.transport.graphql(ENQUEUE, { id: nodeId, head }, z.unknown(), justBefore);
  }

  async dequeue({ nodeId }: Pull): Promise<void> {
    await this.routes.transport.graphql(DEQUEUE, { id: nodeId }, z.unknown());
  }
}
