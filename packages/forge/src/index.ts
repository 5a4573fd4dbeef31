export type * from './board.ts';
export { RECENT_ROWS } from './board.ts';
export { ForgeError, retryInMs, TryLater } from './errors.ts';
export type * from './forge.ts';
export { codeBlock, inert, inlineCode, MAX_BODY_CHARS } from './markdown.ts';
export { hasMarker, splitPageMarker, withMarker, withoutMarker, withPageMarker } from './marker.ts';
export type * from './projects.ts';
export { projectOn } from './projects.ts';
export type * from './types.ts';
