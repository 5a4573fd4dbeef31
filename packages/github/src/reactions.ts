import type { CommentRef, Reaction } from '@nightcrew/forge';
import { z } from 'zod';
import type { RepoRoutes } from './repo-routes.ts';

const ADD_REACTION = `mutation ($id: ID!, $content: ReactionContent!) {
  addReaction(input: { subjectId: $id, content: $content }) { clientMutationId }
}`;
const nodeShape = z.object({ node_id: z.string() });

/** REST has no reactions to a review, but GraphQL has. */
export async function react(routes: RepoRoutes, { on, surface, id }: CommentRef, content: Reaction): Promise<void> {
  if (surface === 'review') {
    const { node_id } = await routes.get('/pulls/{on}/reviews/{id}', { on, id }, nodeShape);
    await routes.transport.graphql(ADD_REACTION, { id: node_id, content: content.toUpperCase() }, z.unknown());
  } else {
    const store = surface === 'inline' ? 'pulls' : 'issues';
    await routes.write(`POST /${store}/comments/{id}/reactions`, { id, content }, z.unknown());
  }
}
