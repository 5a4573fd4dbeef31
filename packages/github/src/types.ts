// For code that must import nothing that does I/O.
export type { Check } from './checks.ts';
export type { OpenIssue } from './open-issues.ts';
export type { LineComment } from './pulls.ts';
export type * from './shapes.ts';
