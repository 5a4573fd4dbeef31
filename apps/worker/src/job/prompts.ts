import { basename } from 'node:path';
import type { AgentResult, Brief, Failure } from '@nightcrew/protocol';
import type { Doubt } from '../publish/doubts.ts';
import { listed } from '../publish/obstacles.ts';
import question from './question.md?raw';
import repair from './repair.md?raw';

export const UNFINISHED_NOTE =
  'This worktree holds unfinished work on this task from an earlier run. Look at `git status` and `git log` first, ' +
  'and continue from there rather than starting again.';

export const HELD_NOTE =
  'Rewriting the unpublished commits is done for you: they will be replaced by one commit of the files that you leave. ' +
  'If only their messages are at fault, reword them and change no file, and they are published as you leave them.';

export const SUBMODULES_NOTE = 'Changes to files inside a submodule cannot be published.';

export const NO_SUBMODULES_NOTE = 'Submodules are not checked out for this job.';

export function conflictNote(files: string[]): string {
  const task = 'Resolve it, keeping the intent of both sides, and stage the result. Do not abort it or rebase.';
  if (files.length === 0) return 'A merge is in progress and its conflicts seem resolved. Check them; do not abort it.';
  return `A merge is in progress, with conflicts in these files. ${task}\n\n${fenced(files.join('\n'))}`;
}

/** `limits` say what the sandbox allows, and `failure` is that of `setup`. */
export function environmentNote(
  { setup, access, signOff }: Pick<Brief, 'setup' | 'access' | 'signOff'>,
  limits: string[] | null,
  failure: Failure | null,
): string {
  const passed = setup
    ? `The repository's setup command, \`${setup}\`, has passed here.`
    : 'No setup command has been run here.';
  const mayRun = limits ? " You may run the project's tests." : '';
  const checkouts: Record<Brief['access'], string> = {
    write:
      "This is an ordinary clone. The repository's hooks run on each commit, also on the one of what you leave uncommitted.",
    read: 'This is an ordinary clone, but nothing that you change or commit now is published.',
    review: `This checkout is yours alone, and is thrown away afterwards.${mayRun}`,
  };
  const lines = [
    failure ? `${failure.message} So dependencies may be missing.` : passed,
    checkouts[access],
    ...(signOff && access === 'write' ? ['Commits need a sign-off here, so commit with `--signoff`.'] : []),
    ...(limits ?? ['There is no sandbox: the network, and Docker if it is installed, are those of the machine.']),
  ];
  return lines.map((line) => `- ${line}`).join('\n');
}

/** Gives the paths, since a reviewer may have no shell to read a variable with. */
export function foldersNote(folders: Record<string, string>, images: { path: string }[]): string {
  const lines = Object.entries(folders).map(([name, path]) => `- \`$${name}\` is \`${path}\`, outside the checkout.`);
  const names = images.map(({ path }) => `\`${basename(path)}\``).join(', ');
  const order = `- Any images that come with this prompt are from among ${names}, in that order. Open the others yourself.`;
  return [...lines, ...(names ? [order] : [])].join('\n');
}

export function leftoversNote(files: string[]): string {
  const rule = 'They are not published unless you change them, or commit them with nothing else.';
  return `The repository's own commands wrote these files. ${rule}\n\n${fenced(listed(files))}`;
}

export function withNotes(prompt: string, notes: string[]): string {
  return notes.length === 0 ? prompt : [prompt.trimEnd(), '# About this worktree', ...notes].join('\n\n');
}

type Task = Pick<Brief, 'baseBranch' | 'prompt'>;

export function repairPrompt(task: Task, { message, output }: Failure): string {
  return followUp(repair, task, { problem: message, output: fenced(output || '(nothing)') });
}

export function baseVerdict({ baseBranch, commits }: Brief, fails: boolean): string {
  const where = `the base branch, \`${baseBranch}\` at ${commits.base.slice(0, 7)}`;
  return fails ? `The check also fails on ${where}, without this change.` : `The check passes on ${where}.`;
}

export function questionPrompt(task: Task, doubts: Doubt[]): string {
  const lines = doubts.map(({ name, fact, advice }) => `${name} ${fact}. ${advice}`);
  return followUp(question, task, { doubts: fenced(listed(lines)) });
}

/** Whole in itself, for an agent that cannot resume its conversation. */
function followUp(template: string, { baseBranch, prompt }: Task, more: Record<string, string>): string {
  const values: Record<string, string> = { base: baseBranch, task: prompt, ...more };
  return template.replace(/\{\{(\w+)\}\}/g, (_placeholder, name: string) => values[name] ?? '');
}

/** Names, to the person who reads the result, what the agent made and the change goes without. */
export function withLeftOut(result: AgentResult, doubts: Doubt[]): AgentResult {
  const lines = doubts.filter(({ leftOut }) => leftOut).map(({ name, fact }) => `${name} ${fact}.`);
  if (lines.length === 0) return result;
  return {
    ...result,
    body: `${result.body.trimEnd()}\n\n**Left out of this change**\n\n${fenced(listed(lines))}`.trim(),
  };
}

/** The result after a repair. "Fixed the test" must not become the description of the whole change. */
export function mergeResults(first: AgentResult, later: AgentResult): AgentResult {
  const replaces = Boolean(later.title?.trim()) && later.body.trim().length * 2 > first.body.trim().length;
  const verdicts = new Map([...(first.verdicts ?? []), ...(later.verdicts ?? [])].map((one) => [one.finding, one]));
  return {
    ...first,
    ...(replaces && { title: later.title, body: later.body }),
    ...(later.pull && {
      pull: { title: later.pull.title || first.pull?.title, body: later.pull.body || first.pull?.body },
    }),
    ...(verdicts.size > 0 && { verdicts: [...verdicts.values()] }),
  };
}

function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}\n${text.trimEnd()}\n${fence}`;
}
