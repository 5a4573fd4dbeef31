import { configSchema, UsageError } from '@nightcrew/protocol';
import { Document } from 'yaml';
import { CAVIL_RULES, type Lookup, type Outcome } from './cavil-rules.ts';
import { explainIssue, findConflicts, nameOf, refusal } from './problems.ts';
import type { Path } from './shape.ts';
import { type Assignment, readShellFile } from './shell-file.ts';
import { CONFIG_HEADING } from './template.ts';
import { plainText } from './text-file.ts';

export interface Conversion {
  yaml: string;
  /** Each setting that was written, and the key that it came from. */
  taken: { key: string; setting: string }[];
  /** Keys, never their values, by the reason why they were left out. */
  leftOut: Map<string, string[]>;
}

const CREDENTIAL = /(?:^|_)(?:TOKEN|SECRET|PASSWORD|KEY)$/;

/** Turns a Cavil Loop configuration into ours. `repo` takes the place of its REPO. */
export function convertCavil(text: string, file: string, repo?: string): Conversion {
  const { assignments, commandLines } = readShellFile(plainText(text), file);
  const named = assignments.get('REPO');
  const name = repo ?? named?.value;
  if (!name) {
    const cause = named ? `:${named.line}: REPO cannot be read, as ${named.problem ?? 'it is empty'}` : ' sets no REPO';
    throw new UsageError(`${file}${cause}. Write REPO="owner/repo", or run \`nightcrew init owner/repo --from FILE\`.`);
  }
  assignments.set('REPO', { key: 'REPO', line: named?.line ?? 1, value: name });
  const get: Lookup = (key) => assignments.get(key)?.value;

  const document = new Document({ repos: [{ name, draftOnFailure: true }] });
  const sources: (Assignment & { path: Path })[] = [];
  const leftOut = new Map<string, string[]>();
  for (const assignment of assignments.values()) {
    const outcome = outcomeOf(assignment, get);
    if ('leftOut' in outcome) {
      const keys = leftOut.get(outcome.leftOut) ?? [];
      keys.push(assignment.key);
      leftOut.set(outcome.leftOut, keys);
      continue;
    }
    for (const [path, value] of outcome.settings) {
      document.setIn(path, value);
      sources.push({ ...assignment, path });
    }
  }
  if (commandLines.length) {
    const lines = commandLines.map((line) => `line ${line}`);
    leftOut.set('commands are never run', lines);
  }

  const parsed = configSchema.safeParse(document.toJS(), { reportInput: true });
  const problems = parsed.success ? findConflicts(parsed.data) : parsed.error.issues.flatMap(explainIssue);
  if (problems.length) {
    throw refusal(problems, ({ message }) => {
      // Every message names the setting that it is about.
      const source = sources.findLast(({ path }) => message.includes(nameOf(path)));
      return source ? `${file}:${source.line}: ${source.key} cannot be used. ${message}` : `${file}: ${message}`;
    });
  }
  return {
    yaml: `${CONFIG_HEADING}\n\n${document.toString({ lineWidth: 0 })}`,
    taken: sources.map(({ key, path }) => ({ key, setting: nameOf(path) })),
    leftOut,
  };
}

function outcomeOf({ key, value, problem }: Assignment, get: Lookup): Outcome {
  if (CREDENTIAL.test(key) && (value || problem)) return { leftOut: 'credentials belong in the environment' };
  if (problem) return { leftOut: problem };
  if (!value) return { settings: [] };
  const rule = Object.hasOwn(CAVIL_RULES, key) ? CAVIL_RULES[key] : undefined;
  return rule?.(value, get) ?? { leftOut: 'no setting corresponds directly' };
}
