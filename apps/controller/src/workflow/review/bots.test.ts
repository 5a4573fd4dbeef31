import { expect, test } from 'vitest';
import { readBot } from './bots.ts';

const HEAD = 'abc1234'.padEnd(40, '0');
const EARLIER = 'def5678'.padEnd(40, '0');
const BOT = { login: 'lint[bot]', passPhrases: ["Didn't find any major issues"] };
const ROUND = { number: 2, head: HEAD, startedAt: '2030-01-01T00:00:00Z', pingedAt: '2030-01-01T00:00:05Z' };

const says = (body, more) => ({
  id: 1,
  surface: 'conversation',
  author: 'Lint[bot]',
  body,
  updatedAt: '2030-01-01T00:00:09Z',
  ...more,
});
const reviews = (verdict, commit = HEAD) => says('', { surface: 'review', verdict, commit });
const inline = says('Null here.', {
  surface: 'inline',
  commit: HEAD,
  place: { path: 'a.ts', line: 1, inReplyTo: null },
});

function outcome(remarks, unanswered = false) {
  const answer = readBot(BOT, ROUND, { heads: [EARLIER], unanswered }, remarks);
  if (answer.state !== 'answered') return answer.state;
  return answer.findings.some(({ severity }) => severity === 'blocking') ? 'fail' : 'pass';
}

test.each([
  ['a verdict on this commit', [says('Fine.\r\n\r\n**VERDICT: PASS abc1234**\r\n')], 'pass'],
  ['an approval, with a remark on a line', [reviews('APPROVED'), inline], 'pass'],
  ['its pass phrase', [says("Didn't find any major issues. Nice!")], 'pass'],
  ['a failing verdict', [says('It leaks.\nVERDICT: FAIL abc1234')], 'fail'],
  ['both verdicts', [says('VERDICT: PASS abc1234\nVERDICT: FAIL abc1234')], 'fail'],
  ['a request for changes with no words', [reviews('CHANGES_REQUESTED')], 'fail'],
  ['a review with comments on lines', [reviews('COMMENTED'), inline], 'fail'],
  ['a usage-limit notice', [says('You have reached your Codex usage limits for code reviews.')], 'absent'],
  ['its pass phrase, negated', [says("I can't say that I didn't find any major issues")], 'waiting'],
  ['a spent quota', [says('Monthly quota exceeded.')], 'absent'],
  ['progress that mentions a quota', [says('Reading quota.ts…')], 'waiting'],
  ['silence', [], 'waiting'],
  ['praise with no verdict', [says('LGTM, looks good, approved!')], 'waiting'],
  [
    'our own request, quoted',
    [says('> VERDICT: PASS abc1234\nEnd with `VERDICT: PASS abc1234` if there are none')],
    'waiting',
  ],
  ['a verdict on an earlier commit', [says('VERDICT: PASS def5678'), reviews('APPROVED', EARLIER)], 'waiting'],
  ['its pass phrase about an earlier commit', [says("Didn't find any major issues in def5678")], 'waiting'],
  [
    'a verdict from before it was asked',
    [says('VERDICT: PASS abc1234', { updatedAt: '2030-01-01T00:00:04Z' })],
    'waiting',
  ],
  ["somebody else's verdict", [says('VERDICT: PASS abc1234', { author: 'lint' })], 'waiting'],
])('%s', (_what, remarks, expected) => {
  expect(outcome(remarks)).toBe(expected);
});

test('a bot that still owes an earlier answer must name the commit with its pass phrase', () => {
  const phrase = "Codex Review: Didn't find any major issues.";
  expect([outcome([says(phrase)], true), outcome([says(`${phrase} Reviewed abc1234`)], true)]).toEqual([
    'waiting',
    'pass',
  ]);
});
