import {
  clip,
  type Finding,
  type Ledger,
  type LedgerFinding,
  type Reviewed,
  type Round,
  sameName,
  type Verdict,
} from '@nightcrew/protocol';

// The ledger's own rules. It is part of an item's state, so what goes in is bounded.

const TITLE_CHARS = 200;
const BODY_CHARS = 4000;
const FINDINGS_A_SEAT = 40;

export type NewFinding = Omit<Finding, 'severity'> &
  Pick<LedgerFinding, 'severity'> &
  Partial<Pick<LedgerFinding, 'origin'>>;

export function openRound({ rounds }: Ledger): Round | null {
  const last = rounds.at(-1);
  return last?.outcome === 'open' ? last : null;
}

export function unsettled({ findings }: Ledger, of: Reviewed, severity?: LedgerFinding['severity']): LedgerFinding[] {
  return findings.filter(
    (finding) => finding.of === of && finding.status !== 'settled' && (!severity || finding.severity === severity),
  );
}

/** The last round on the code that reached a verdict. */
export function lastVerdict({ rounds }: Ledger): Round | undefined {
  return rounds.findLast(({ of, outcome }) => of === 'code' && (outcome === 'passed' || outcome === 'failed'));
}

/** The commit that stands as reviewed: the last verdict's if it was a pass, or what that was carried over to. */
export function passedCommit(ledger: Ledger): { head: string; baseBranch: string } | null {
  const round = lastVerdict(ledger);
  if (round?.outcome !== 'passed' || !round.head || !round.baseBranch) return null;
  // A round that was abandoned since may have found something first.
  if (unsettled(ledger, 'code', 'blocking').length > 0) return null;
  const head = ledger.carryOvers.reduce((commit, { from, to }) => (from === commit ? to : commit), round.head);
  return { head, baseBranch: round.baseBranch };
}

/** Enters one reviewer's findings, and returns their ids. Blocking ones go first, so a cut never makes a pass. */
export function raiseAll(ledger: Ledger, round: Round, source: string, reports: NewFinding[]): string[] {
  const blockingFirst = reports.toSorted(
    (a, b) => Number(b.severity === 'blocking') - Number(a.severity === 'blocking'),
  );
  return [
    ...new Set(
      blockingFirst.slice(0, FINDINGS_A_SEAT).map((report) => raise(ledger, round.of, source, report, round.number).id),
    ),
  ];
}

/** Enters a finding, or opens again the one that it repeats. */
export function raise(
  ledger: Ledger,
  of: Reviewed,
  source: string,
  report: NewFinding,
  round: number | null,
): LedgerFinding {
  const wording = {
    title: clip(report.title.replace(/\s+/g, ' ').trim(), TITLE_CHARS).replace('\n', ' '),
    body: clip(report.body, BODY_CHARS),
    path: report.path ? report.path.replace(/^\.\//, '').slice(0, 500) : null,
    line: report.line ?? null,
  };
  const finding = ledger.findings.find(
    (known) => known.of === of && isSame(known, { ...report, ...wording }, round),
  ) ?? {
    id: `F${ledger.findings.length + 1}`,
    of,
    source,
    ...wording,
    severity: report.severity,
    status: 'open',
    rounds: [],
    verdicts: [],
    origin: report.origin ?? null,
  };
  if (!ledger.findings.includes(finding)) ledger.findings.push(finding);
  const raisedThisRound = round !== null && finding.rounds.includes(round);
  // One reviewer cannot lower the severity that another gave.
  if (!(raisedThisRound && finding.severity === 'blocking'))
    Object.assign(finding, wording, { severity: report.severity });
  finding.status = 'open';
  finding.origin = report.origin ?? finding.origin;
  if (round !== null && !raisedThisRound) finding.rounds.push(round);
  return finding;
}

function isSame(
  known: LedgerFinding,
  { id, title, path, line, origin, severity }: NewFinding,
  round: number | null,
): boolean {
  if (id && sameName(known.id, id)) return true;
  if (origin && known.origin?.key === origin.key) return true;
  // Line numbers shift between rounds, so they tell findings apart only within one round.
  if (round !== null && known.rounds.includes(round) && known.line !== line) return false;
  // Two people's comments are two things to answer, however alike.
  return known.severity !== 'comment' && severity !== 'comment' && sameName(known.title, title) && known.path === path;
}

/** Records an author's verdicts, and returns the findings that they answer. Only a review can settle a blocker. */
export function answer(ledger: Ledger, verdicts: Verdict[]): LedgerFinding[] {
  const answered = new Set<LedgerFinding>();
  for (const { finding: id, verdict, body } of verdicts) {
    const finding = ledger.findings.find((known) => sameName(known.id, id) && known.status !== 'settled');
    if (!finding || answered.has(finding)) continue;
    finding.verdicts.push({ verdict, body: clip(body, BODY_CHARS) });
    finding.status = finding.severity === 'blocking' ? 'answered' : 'settled';
    answered.add(finding);
  }
  return [...answered];
}

/** Gives a round its verdict. Its reviewers saw every earlier blocker, so those that none raised again are settled. */
export function closeRound(ledger: Ledger, round: Round): { blockers: LedgerFinding[]; settled: LedgerFinding[] } {
  const standing = unsettled(ledger, round.of, 'blocking');
  const blockers = standing.filter((finding) => finding.rounds.includes(round.number));
  const settled = standing.filter((finding) => !blockers.includes(finding));
  for (const finding of settled) finding.status = 'settled';
  round.outcome = blockers.length > 0 ? 'failed' : 'passed';
  return { blockers, settled };
}

/** What a verdict line must name, so that a late answer to an earlier round cannot pass this one. */
export function roundTag({ head, number }: Round): string {
  return head?.slice(0, 7) ?? `design-${number}`;
}
