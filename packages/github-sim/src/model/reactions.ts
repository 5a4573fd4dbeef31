import type { Agency } from './issues.ts';
import type { Reactable, Reaction } from './state.ts';
import { authoredBy } from './world.ts';

/** REST's name for each of GraphQL's. */
export const REACTIONS = {
  THUMBS_UP: '+1',
  THUMBS_DOWN: '-1',
  LAUGH: 'laugh',
  CONFUSED: 'confused',
  HEART: 'heart',
  HOORAY: 'hooray',
  ROCKET: 'rocket',
  EYES: 'eyes',
} as const;

/** An account has each reaction once. Adding one moves no `updated_at`. */
export function addReaction({ world, actor }: Agency, to: Reactable, content: string): Reaction {
  to.reactions ??= [];
  const known = to.reactions.find((reaction) => reaction.author === actor && reaction.content === content);
  if (known) return known;
  const reaction = { ...authoredBy(world, actor), content };
  to.reactions.push(reaction);
  return reaction;
}
