import { z } from 'zod';
import { addReaction, REACTIONS } from '../model/reactions.ts';
import type { Comment } from '../model/state.ts';
import { authoredBy, timestamp } from '../model/world.ts';
import {
  allow,
  allowAuthorOr,
  bodyText,
  byId,
  issueOf,
  parse,
  type RepoCall,
  type RepoRoutes,
} from '../server/call.ts';
import type { Site } from '../server/incoming.ts';
import { chronological, paged } from '../server/listing.ts';
import { created, NO_CONTENT, ok } from '../server/reply.ts';
import type { View } from '../views/accounts.ts';
import { commentsOn, commentView, reactionView } from '../views/issues.ts';

export const commentBody = z.object({
  body: bodyText.refine((body) => body.trim() !== '', { error: 'Body cannot be blank' }),
});

const newReaction = z.object({ content: z.enum(REACTIONS) });

/** The repository-wide list, and reading, editing, deleting and reacting: the same for conversation and inline comments. */
export function commentStoreRoutes<T extends Comment>(
  path: string,
  store: (call: RepoCall) => T[],
  view: (site: Site, comment: T) => View,
  visible: (comment: T) => boolean = () => true,
): RepoRoutes {
  const commentOf = (call: RepoCall): T => byId(store(call), call.param('comment_id'));
  return {
    [`GET ${path}`]: (call) =>
      paged(call, chronological(call, store(call).filter(visible), 'asc'), (comment) => view(call.site, comment)),

    [`GET ${path}/{comment_id}`]: (call) => ok(view(call.site, commentOf(call))),

    [`PATCH ${path}/{comment_id}`]: (call) => {
      const comment = commentOf(call);
      allowAuthorOr(call, comment, 'write');
      Object.assign(comment, parse(call.json, 'IssueComment', commentBody), { updatedAt: timestamp() });
      return ok(view(call.site, comment));
    },

    [`DELETE ${path}/{comment_id}`]: (call) => {
      const comment = commentOf(call);
      allowAuthorOr(call, comment, 'write');
      store(call).splice(store(call).indexOf(comment), 1);
      return NO_CONTENT;
    },

    [`GET ${path}/{comment_id}/reactions`]: (call) =>
      paged(call, commentOf(call).reactions ?? [], (reaction) => reactionView(call.site, reaction)),

    [`POST ${path}/{comment_id}/reactions`]: (call) => {
      const [by, comment] = [allow(call, 'read'), commentOf(call)];
      const before = comment.reactions?.length;
      const reaction = addReaction(by, comment, parse(call.json, 'Reaction', newReaction).content);
      return (comment.reactions?.length === before ? ok : created)(reactionView(call.site, reaction));
    },
  };
}

export const commentRoutes: RepoRoutes = {
  ...commentStoreRoutes('/issues/comments', ({ repo }) => repo.comments, commentView),

  'GET /issues/{issue_number}/comments': (call) =>
    paged(call, chronological(call, commentsOn(issueOf(call)), 'asc'), (comment) => commentView(call.site, comment)),

  'POST /issues/{issue_number}/comments': (call) => {
    const { world, actor } = allow(call, 'read');
    const issue = issueOf(call);
    const comment = { ...parse(call.json, 'IssueComment', commentBody), ...authoredBy(world, actor), issue };
    call.repo.comments.push(comment);
    issue.updatedAt = comment.createdAt;
    return created(commentView(call.site, comment));
  },
};
