import { codeBlock, inlineCode } from '@nightcrew/forge';
import { byteLength, type Redactor } from '@nightcrew/protocol';
import { BOUNDS } from './limits.ts';
import instructions from './prompt.md?raw';

export interface SelectedFile {
  path: string;
  before: string | null;
  after: string | null;
  diff: string;
  /** Of the text in the working tree, by which a later edit is noticed. */
  hash: string;
}

/** Quotes whole files beside their diffs if that fits, or else the diffs alone. Null if neither does. */
export function composePrompt(files: SelectedFile[], redact: Redactor): string | null {
  const prompts = [true, false].map((whole) =>
    [instructions.trim(), ...files.flatMap((file) => quote(file, redact(file.path), whole))].join('\n\n'),
  );
  return prompts.find((prompt) => byteLength(prompt) <= BOUNDS.promptBytes) ?? null;
}

function quote({ before, after, diff }: SelectedFile, name: string, whole: boolean): string[] {
  const heading = `## ${inlineCode(name)}`;
  const change = codeBlock(diff.trimEnd(), 'diff');
  if (after === null) return [`${heading}, deleted`, change];
  if (before === null) return [`${heading}, new`, numbered(after)];
  const fits = whole && byteLength(after) <= BOUNDS.quotedBytes;
  return [`${heading}, changed`, change, ...(fits ? ['The whole file, as it is now:', numbered(after)] : [])];
}

function numbered(text: string): string {
  const lines = text.trimEnd().split('\n');
  return codeBlock(lines.map((line, at) => `${at + 1}\t${line}`).join('\n'), 'text');
}

/** A changed file, redacted. `before` is null for a new one, and `after` for a deleted one. */
