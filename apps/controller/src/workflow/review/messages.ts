import { codeBlock, inlineCode, type LineComment } from '@nightcrew/forge';
import {
  type BotConfig,
  clip,
  type Ledger,
  type LedgerFinding,
  type Reviewed,
  type Round,
  roundCount,
} from '@nightcrew/protocol';
import type { Item, Policy } from '../item.ts';
import { again, againWith, footer, paragraphs, said } from '../messages.ts';
import { lastVerdict, roundTag, unsettled } from './ledger.ts';

// What the review gate and autopilot say on GitHub.

const ONE_FINDING_CHARS = 1500;

export function reviewAgain({ labels }: Policy): string {
  return `add ${inlineCode(labels.review)} or comment \`/nightcrew review\``;
}

function heading({ id, title, path, line }: LedgerFinding): string {
  return `${said(`**${id}** ${title}`)}${path ? ` (${inlineCode(line ? `${path}:${line}` : path)})` : ''}`;
}

function inFull(finding: LedgerFinding, ledger: Ledger): string {
  const raisers = ledger.rounds.filter(({ number }) => finding.rounds.includes(number));
  const counts = [...new Set(raisers.map((round) => roundCount(ledger, round)))];
  const repeats = counts.length > 1 ? ` *Raised in rounds ${counts.join(', ')}.*` : '';
  return paragraphs(heading(finding) + repeats, said(finding.body, ONE_FINDING_CHARS));
}

/** As many as fit, then a count of the rest. */
function list(title: string, entries: string[], room: number): string | null {
  let used = 0;
  const kept = entries.filter((entry) => {
    used += entry.length + 2;
    return used <= room;
  });
  const cut = entries.length - kept.length;
  return entries.length > 0
    ? paragraphs(`### ${title}`, ...kept, cut > 0 && `… and ${cut} more, in \`nightcrew history\`.`)
    : null;
}

function raisedIn(round: Round, { findings }: Ledger): LedgerFinding[] {
  return findings.filter(({ rounds }) => rounds.includes(round.number));
}

function summary(round: Round, ledger: Ledger, settled: LedgerFinding[]): string {
  const raised = raisedIn(round, ledger);
  const blocking = raised.filter(({ severity }) => severity === 'blocking');
  const verdict =
    blocking.length > 0 ? `${blocking.length} blocking finding${blocking.length > 1 ? 's' : ''}` : 'passed';
  const described = (finding: LedgerFinding): string => inFull(finding, ledger);
  const seats = round.seats.map(({ reviewer, state, summary: words }) =>
    paragraphs(
      `**${inlineCode(reviewer)}**${state === 'absent' ? ' gave no verdict.' : words.trim() ? '' : ' has reviewed it.'}`,
      said(words, 2500),
    ),
  );
  return paragraphs(
    `## ${round.of === 'design' ? 'Design review' : 'Review'}, round ${roundCount(ledger, round)}: ${verdict}`,
    list('Blocking', blocking.map(described), 28_000),
    list('Minor', raised.filter(({ severity }) => severity === 'minor').map(described), 12_000),
    list('Settled since the last round', settled.map(heading), 4000),
    list('Reviewers', seats, 12_000),
    round.head && footer(`Reviewed ${round.head}.`),
  );
}

function tooManyRounds(limit: number, ledger: Ledger, of: Reviewed, policy: Policy): string {
  const blockers = unsettled(ledger, of, 'blocking');
  const disputes = blockers.map((finding) => {
    const last = finding.verdicts.at(-1);
    return paragraphs(
      inFull(finding, ledger),
      last ? `The author's answer, ${inlineCode(last.verdict)}:` : 'The author has not answered it.',
      last && said(last.body, 800),
    );
  });
  const paths = [...new Set(blockers.flatMap(({ path }) => path ?? []))].slice(0, 5).map(inlineCode);
  const part = paths.length > 0 ? `the changes to ${paths.join(', ')}` : 'the disputed part';
  return paragraphs(
    `**Stopped after ${limit} failed review round${limit > 1 ? 's' : ''}.**`,
    list('Still disputed', disputes, 40_000),
    `When rounds stop converging, the scope is often too wide. Consider narrowing it: move ${part} to an issue of its ` +
      'own, or rule on each finding in a comment.',
    footer(`To go on with a new count, ${againWith('your ruling', policy)}.`),
  );
}

function ping(round: Round, ledger: Ledger, bots: BotConfig[]): string {
  const calls = bots.map(({ login, ping: words }) => words ?? `@${login.replace(/\[bot\]$/, '')}`);
  const earlier = unsettled(ledger, round.of, 'blocking').map(heading);
  const tag = roundTag(round);
  return paragraphs(
    ...calls,
    `Please review ${round.head ? `commit ${round.head}` : 'the proposal above'} for bugs, security holes, data loss, ` +
      'serious performance problems and unmet acceptance criteria. Change nothing. End with one line of its own: ' +
      `\`VERDICT: PASS ${tag}\` if there are none, or else \`VERDICT: FAIL ${tag}\`.`,
    list('If one of these still stands, raise it again with its id', earlier, 10_000),
  );
}

function receipt({ ledger, autopilot }: Item, head: string, checks: string[]): string {
  const passed = lastVerdict(ledger);
  const reviewers = (passed?.seats ?? [])
    .filter(({ state }) => state === 'answered')
    .map(({ reviewer }) => inlineCode(reviewer));
  const lines = [
    `- Commit: ${head}${passed?.head === head ? '' : `, a clean merge of the base into the reviewed ${passed?.head}`}`,
    `- Reviewers: ${reviewers.join(', ')}`,
    `- Rounds: ${passed ? roundCount(ledger, passed) : 0}`,
    `- Checks: ${clip(checks.map(inlineCode).join(', '), 10_000) || 'none; the repository has no checks'}`,
    `- Authorised by: ${inlineCode(autopilot?.by ?? 'unknown')}${autopilot?.inherited ? `, on #${autopilot.on}` : ''}`,
  ];
  return paragraphs('**Merged by autopilot.**', lines.join('\n'));
}

export const reviewMessages = {
  summary,
  tooManyRounds,
  ping,
  receipt,

  /** A bot's findings are on their lines already, and so are those that an earlier round raised. */
  inline: (round: Round, ledger: Ledger): LineComment[] =>
    raisedIn(round, ledger).flatMap(({ path, line, origin, rounds, id, severity, title, body }) =>
      path && line && !origin && rounds.length === 1
        ? [{ path, line, body: paragraphs(said(`**${id}** (${severity}) ${title}`), said(body)) }]
        : [],
    ),

  verdict: ({ verdicts }: LedgerFinding): string => {
    const last = verdicts.at(-1);
    return paragraphs(inlineCode(last?.verdict ?? ''), said(last?.body ?? '', ONE_FINDING_CHARS));
  },

  verdicts: (answered: LedgerFinding[]): string | null =>
    list(
      'Answers to the findings',
      answered.map((finding) => `${heading(finding)}: ${reviewMessages.verdict(finding)}`),
      40_000,
    ),

  notReviewed: (reason: string, detail: string, policy: Policy): string =>
    paragraphs(
      `**Not reviewed:** ${said(reason)}. That is not a pass.`,
      detail.trim() && codeBlock(clip(detail.trim(), 6000)),
      footer(`To try again, ${reviewAgain(policy)}.`),
    ),

  noReviewer: (vendors: string[], policy: Policy): string =>
    vendors.length > 0 && policy.repo.review.agents.length > 0
      ? `**Not reviewed:** every reviewer is of the same vendor as the author (${vendors.map(inlineCode).join(', ')}). ` +
        `List another under \`review.agents\`, or set \`review.sameVendor\`; then ${reviewAgain(policy)}.`
      : '**Not reviewed:** this repository has no reviewer. List one under `review.agents` or `review.bots`.',

  nothingToReview: (policy: Policy): string =>
    `There is no proposal or pull request to review yet. To start, ${again(policy)}.`,

  mergeOrMend: (policy: Policy): string => `Merge it yourself, or put that right and ${reviewAgain(policy)}.`,

  notRepaired: (problem: string, advice: string): string =>
    paragraphs(`**Needs a person:** ${problem}.`, footer(advice)),
};
