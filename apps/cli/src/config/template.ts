import { stringify } from 'yaml';

export interface RepoAnswers {
  name: string;
  agent?: string;
  setup?: string;
  check?: string;
  review?: { agents: string[]; bots: string[] };
  /** What to show in place of the usual examples. */
  examples?: { setup?: string; check?: string };
}

export const CONFIG_HEADING =
  "# Nightcrew's configuration. All of it is optional: docs/reference/configuration.md lists every setting.";

/** A short config.yaml. What was not answered is there as a commented example. */
export function configTemplate(repos: RepoAnswers[]): string {
  return [
    CONFIG_HEADING,
    '',
    'repos:',
    ...repos.flatMap(({ name, agent, setup, check, review, examples }) => [
      `  - name: ${scalar(name)}`,
      setting('agent', agent, 'claude', 'who does the work; else the first agent that is ready'),
      setting('setup', setup, scalar(examples?.setup ?? 'npm ci'), 'prepares a fresh checkout'),
      setting('check', check, scalar(examples?.check ?? 'npm test'), 'must pass before a change is ready'),
      setting('draftOnFailure', true, '', 'work that fails the check becomes a draft pull request'),
      reviewSetting(review),
    ]),
    '',
    'worker:',
    `${'  slots: 2'.padEnd(26)} # how many jobs this machine runs at once`,
    '',
  ].join('\n');
}

function setting(key: string, value: string | true | undefined, example: string, meaning: string): string {
  const line = value === undefined ? `    # ${key}: ${example}` : `    ${key}: ${scalar(value)}`;
  return `${line.padEnd(26)} # ${meaning}`;
}

function reviewSetting({ agents, bots }: RepoAnswers['review'] = { agents: [], bots: [] }): string {
  if (agents.length + bots.length === 0)
    return setting('review', undefined, '{ agents: [codex] }', 'a second opinion on every change');
  const review = { agents, bots: bots.map((login) => ({ login })) };
  return stringify({ review }).trimEnd().replace(/^/gm, '    ');
}

function scalar(value: string | true): string {
  return stringify(value, { lineWidth: 0, blockQuote: false }).trimEnd();
}
