import type { LedgerFinding, Stage } from '@nightcrew/protocol';
import type { Item } from '../../workflow/item.ts';
import { unsettled } from '../../workflow/review/ledger.ts';
import type { Section } from './fit.ts';
import { quoted } from './quoting.ts';

const ORDER: LedgerFinding['severity'][] = ['blocking', 'comment', 'minor'];

/** The findings that a stage must attend to, most serious first. */
export function findingsFor(stage: Stage, { ledger, pull }: Item): LedgerFinding[] {
  if (stage === 'fix-ci' || stage === 'resolve-conflict') return [];
  const standing = unsettled(ledger, pull?.open ? 'code' : 'design');
  // A reviewer reads people's comments in the discussion, and has no need to answer them.
  const relevant = standing.filter(({ severity }) => stage !== 'review' || severity !== 'comment');
  return relevant.sort((a, b) => ORDER.indexOf(a.severity) - ORDER.indexOf(b.severity));
}

export function quotedFindings(findings: LedgerFinding[]): Section {
  return quoted('Findings', findings.map(describe).join('\n\n----\n\n'));
}

function describe({ id, severity, source, title, body, path, line, verdicts }: LedgerFinding): string {
  return [
    `id: ${id} (${severity}, from ${source}) ${title}`,
    path && `at ${path}${line ? `:${line}` : ''}`,
    body !== title && body,
    ...verdicts.map((answer) => `The author answered "${answer.verdict}": ${answer.body}`),
  ]
    .filter(Boolean)
    .join('\n');
}
