/** The fields that every Project has, and that only show what is on the issue. */
export const BUILT_IN_FIELDS: readonly string[] = [
  'Title',
  'Assignees',
  'Labels',
  'Linked pull requests',
  'Milestone',
  'Repository',
  'Reviewers',
];
