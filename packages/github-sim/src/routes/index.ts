import { graphqlRoutes } from '../graphql/route.ts';
import type { RepoRoutes, Routes } from '../server/call.ts';
import { accountRoutes } from './accounts.ts';
import { actionsRoutes, logRoutes } from './actions.ts';
import { checkRoutes } from './checks.ts';
import { commentRoutes } from './comments.ts';
import { commitRoutes } from './commits.ts';
import { contentRoutes } from './contents.ts';
import { issueRoutes } from './issues.ts';
import { keyRoutes } from './keys.ts';
import { labelRoutes } from './labels.ts';
import { mergeRoutes } from './merges.ts';
import { milestoneRoutes } from './milestones.ts';
import { projectViewRoutes } from './project-views.ts';
import { protectionRoutes } from './protection.ts';
import { pullRoutes } from './pulls.ts';
import { refRoutes } from './refs.ts';
import { relationRoutes } from './relations.ts';
import { repoCreationRoutes, repoRoutes } from './repos.ts';
import { reviewRoutes } from './reviews.ts';

export const ROOT_ROUTES: Routes = {
  ...keyRoutes,
  ...accountRoutes,
  ...repoCreationRoutes,
  ...logRoutes,
  ...projectViewRoutes,
  ...graphqlRoutes,
};

// Order matters where a name may hold slashes: `/commits/{ref}/status` must come before `/commits/{ref}`.
export const REPO_ROUTES: RepoRoutes = {
  ...repoRoutes,
  ...labelRoutes,
  ...milestoneRoutes,
  ...issueRoutes,
  ...commentRoutes,
  ...pullRoutes,
  ...mergeRoutes,
  ...reviewRoutes,
  ...relationRoutes,
  ...checkRoutes,
  ...actionsRoutes,
  ...commitRoutes,
  ...protectionRoutes,
  ...refRoutes,
  ...contentRoutes,
};
