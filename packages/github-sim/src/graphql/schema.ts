import { buildSchema } from 'graphql';
import { PROJECT_SCHEMA } from './project-schema.ts';
import { REACTION_SCHEMA } from './reactions.ts';

const CONVERSATION = `
  id: ID!
  number: Int!
  title: String!
  body: String!
  url: URI!
  author: Actor
  editor: Actor
  createdAt: DateTime!
  updatedAt: DateTime!
  lastEditedAt: DateTime
  closedAt: DateTime
  repository: Repository!
  milestone: Milestone
  assignees(first: Int, after: String): UserConnection!
  labels(first: Int, after: String): LabelConnection
  comments(first: Int, after: String): IssueCommentConnection!
`;

/** A subset of GitHub's schema: a test fails on any name or type that GitHub's does not have. */
export const schema = buildSchema(`
  scalar DateTime
  scalar GitObjectID
  scalar URI

  interface Node { id: ID! }
  interface Actor { login: String! }
  type User implements Actor { login: String! }
  type Bot implements Actor { login: String! }

  type Query {
    viewer: User!
    node(id: ID!): Node
    nodes(ids: [ID!]!): [Node]!
    repository(owner: String!, name: String!): Repository
  }

  type Repository {
    id: ID!
    nameWithOwner: String!
    object(oid: GitObjectID): GitObject
    issue(number: Int!): Issue
    pullRequest(number: Int!): PullRequest
    issueOrPullRequest(number: Int!): IssueOrPullRequest
  }

  interface GitObject { oid: GitObjectID! }
  type Commit implements GitObject { oid: GitObjectID!, statusCheckRollup: StatusCheckRollup }

  union IssueOrPullRequest = Issue | PullRequest
  enum IssueState { CLOSED OPEN }
  enum PullRequestState { CLOSED MERGED OPEN }
  enum PullRequestReviewDecision { APPROVED CHANGES_REQUESTED REVIEW_REQUIRED }
  enum MergeQueueEntryState { QUEUED }

  type Issue implements Node {
    ${CONVERSATION}
    state: IssueState!
    stateReason: IssueStateReason
    parent: Issue
    blockedBy(first: Int, after: String): IssueConnection!
    subIssuesSummary: SubIssuesSummary!
  }

  enum IssueStateReason { COMPLETED DUPLICATE NOT_PLANNED REOPENED }
  enum StatusState { FAILURE PENDING SUCCESS }
  type StatusCheckRollup { state: StatusState! }
  type SubIssuesSummary { total: Int!, completed: Int! }
  type Milestone { number: Int!, title: String! }
  type Label { name: String!, color: String! }
  type IssueConnection { nodes: [Issue], totalCount: Int! }
  type UserConnection { nodes: [User], totalCount: Int! }
  type LabelConnection { nodes: [Label], totalCount: Int! }
  type IssueCommentConnection { totalCount: Int! }

  type PullRequest implements Node {
    ${CONVERSATION}
    state: PullRequestState!
    merged: Boolean!
    isDraft: Boolean!
    statusCheckRollup: StatusCheckRollup
    closingIssuesReferences(first: Int, after: String): IssueConnection
    baseRefName: String!
    headRefName: String!
    headRefOid: GitObjectID!
    reviewDecision: PullRequestReviewDecision
    isMergeQueueEnabled: Boolean!
    isInMergeQueue: Boolean!
    mergeQueueEntry: MergeQueueEntry
  }

  type MergeQueueEntry {
    id: ID!
    position: Int!
    state: MergeQueueEntryState!
    enqueuedAt: DateTime!
    enqueuer: Actor!
    pullRequest: PullRequest
  }

  type Mutation {
    deleteIssue(input: DeleteIssueInput!): DeleteIssuePayload
    transferIssue(input: TransferIssueInput!): TransferIssuePayload
    enqueuePullRequest(input: EnqueuePullRequestInput!): EnqueuePullRequestPayload
    dequeuePullRequest(input: DequeuePullRequestInput!): DequeuePullRequestPayload
    convertPullRequestToDraft(input: ConvertPullRequestToDraftInput!): ConvertPullRequestToDraftPayload
    markPullRequestReadyForReview(input: MarkPullRequestReadyForReviewInput!): MarkPullRequestReadyForReviewPayload
  }

  input DeleteIssueInput { issueId: ID! }
  input TransferIssueInput { issueId: ID!, repositoryId: ID! }
  type DeleteIssuePayload { repository: Repository }
  type TransferIssuePayload { issue: Issue }
  input EnqueuePullRequestInput { clientMutationId: String, pullRequestId: ID!, expectedHeadOid: GitObjectID }
  input DequeuePullRequestInput { clientMutationId: String, id: ID! }
  input ConvertPullRequestToDraftInput { clientMutationId: String, pullRequestId: ID! }
  input MarkPullRequestReadyForReviewInput { clientMutationId: String, pullRequestId: ID! }
  type EnqueuePullRequestPayload { clientMutationId: String, mergeQueueEntry: MergeQueueEntry }
  type DequeuePullRequestPayload { clientMutationId: String, mergeQueueEntry: MergeQueueEntry }
  type ConvertPullRequestToDraftPayload { clientMutationId: String, pullRequest: PullRequest }
  type MarkPullRequestReadyForReviewPayload { clientMutationId: String, pullRequest: PullRequest }

  ${PROJECT_SCHEMA}
  ${REACTION_SCHEMA}
`);
