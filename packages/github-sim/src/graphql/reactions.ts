import { isPull } from '../model/issues.ts';
import { addReaction, REACTIONS } from '../model/reactions.ts';
import type { Review, World } from '../model/state.ts';
import { type Call, signedIn } from '../server/call.ts';
import { nodeId, type View } from '../views/accounts.ts';
import { connection, unresolved } from './nodes.ts';

// Of all that GraphQL can react to, only reviews are here: REST reaches the rest.

export const REACTION_SCHEMA: string = `
  enum ReactionContent { ${Object.keys(REACTIONS).join(' ')} }
  type Reaction { content: ReactionContent! }
  type ReactionConnection { nodes: [Reaction], totalCount: Int! }
  type PullRequestReview implements Node { id: ID!, reactions(first: Int, after: String): ReactionConnection! }
  input AddReactionInput { clientMutationId: String, subjectId: ID!, content: ReactionContent! }
  type AddReactionPayload { clientMutationId: String }
  extend type Mutation { addReaction(input: AddReactionInput!): AddReactionPayload }
`;

function findReview({ repos }: World, id: string): Review | undefined {
  if (!id.startsWith('PRR_')) return undefined;
  const reviews = repos.flatMap(({ issues }) => issues.filter(isPull).flatMap(({ pull }) => pull.reviews));
  return reviews.find((review) => nodeId('PRR', review.id) === id);
}

export function reviewNode({ world }: Call, id: string): View | undefined {
  const review = findReview(world, id);
  if (!review) return undefined;
  const reactions = connection(review.reactions ?? [], ({ content }) => ({
    content: Object.entries(REACTIONS).find(([, name]) => name === content)?.[0],
  }));
  return { __typename: 'PullRequestReview', id, reactions };
}

export function reactionRoot(call: Call): View {
  return {
    addReaction({ input }: { input: { subjectId: string; content: keyof typeof REACTIONS } }): View {
      const review = findReview(call.world, input.subjectId) ?? unresolved(input.subjectId);
      addReaction({ world: call.world, actor: signedIn(call).user }, review, REACTIONS[input.content]);
      return input;
    },
  };
}
