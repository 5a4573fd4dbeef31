import { type BotConfig, clip, DAY_MS, MINUTE_MS, type Round, sameName } from '@nightcrew/protocol';
import type { Decision } from '../decision.ts';
import type { Remark } from '../events.ts';
import { findingOf } from './comments.ts';
import { type NewFinding, openRound, raiseAll, roundTag } from './ledger.ts';
import { SUMMARY_CHARS } from './rounds.ts';

export type BotAnswer =
  | { state: 'waiting' }
  | { state: 'absent'; summary: string }
  | { state: 'answered'; summary: string; findings: NewFinding[] };

/** What a bot was asked before this round. */
export interface Earlier {
  heads: string[];
  /** The bot did not answer the last round that it was in. */
  unanswered: boolean;
}

const VERDICT_LINE = /^[\s*_`]*VERDICT:?[\s*_`]*(PASS|FAIL)\b[\s*_`]*([0-9a-f]{7,64}|design-\d+)[\s*_`.]*$/gim;
const CANNOT_REVIEW =
  /usage limit|limit (?:reached|exceeded)|quota (?:is |was |has been )?(?:reached|exceeded|exhausted)|(?:out of|exceeded your(?: current)?) quota|credit balance|encountered an error|unable to review/i;

/**
 * Reads what a bot has said since it was asked. Only a plain verdict on this commit counts: a bot may post "working on
 * it" and edit that in place, and anything else is silence.
 */
export function readBot(bot: BotConfig, round: Round, earlier: Earlier, remarks: Remark[]): BotAnswer {
  const { pingedAt, head } = round;
  const said = remarks.filter(({ author, updatedAt, commit }) => {
    const isAboutThis = commit ? commit === head : pingedAt !== null;
    const since = Date.parse(updatedAt) >= Date.parse(pingedAt ?? round.startedAt);
    return sameName(author ?? '', bot.login) && isAboutThis && since;
  });
  const inline = said.filter(({ place }) => place && place.inReplyTo === null);
  const general = said.filter(({ place }) => !place);
  const verdicts = general.map((remark) => ({ remark, verdict: verdictOf(remark, bot, round, earlier) }));
  const failure = verdicts.findLast(({ verdict }) => verdict === 'fail')?.remark;
  const pass = verdicts.findLast(({ verdict }) => verdict === 'pass')?.remark;
  const hasReviewed = general.some(({ surface }) => surface === 'review');

  if (failure || (!pass && hasReviewed && inline.length > 0)) {
    const findings = (inline.length > 0 ? inline : [failure]).flatMap((remark) =>
      remark ? [{ ...findingOf(remark, 'blocking'), id: /\bF\d+\b/.exec(remark.body)?.[0] }] : [],
    );
    return { state: 'answered', summary: inline.length > 0 ? (failure?.body ?? '') : '', findings };
  }
  if (pass)
    return { state: 'answered', summary: pass.body, findings: inline.map((remark) => findingOf(remark, 'minor')) };
  const notice = general.find(({ body }) => body.length < 600 && CANNOT_REVIEW.test(body));
  return notice ? { state: 'absent', summary: notice.body } : { state: 'waiting' };
}

function verdictOf(
  { verdict, body, commit }: Remark,
  bot: BotConfig,
  round: Round,
  earlier: Earlier,
): 'pass' | 'fail' | null {
  const ownWords = body.replace(/^\s*>.*$/gm, '');
  const lines = [...ownWords.matchAll(VERDICT_LINE)];
  const names = (tag = ''): boolean =>
    round.head ? round.head.startsWith(tag.toLowerCase()) : tag === roundTag(round);
  const words = lines.filter((line) => names(line[2])).map((line) => line[1]?.toUpperCase());
  if (verdict === 'CHANGES_REQUESTED' || words.includes('FAIL')) return 'fail';
  if (verdict === 'APPROVED' || words.includes('PASS')) return 'pass';
  // A phrase names no commit, so it may be the late answer to an earlier round unless the comment shows otherwise.
  const isInDoubt = earlier.unanswered && !commit && !body.includes(roundTag(round));
  if (isInDoubt || lines.length > 0 || earlier.heads.some((head) => body.includes(head.slice(0, 7)))) return null;
  const sentences = ownWords
    .toLowerCase()
    .split(/[\n.:!?]/)
    .map((sentence) => sentence.replace(/^\P{L}+/u, ''));
  const opensWith = (phrase: string): boolean =>
    sentences.some((sentence) => sentence.startsWith(phrase.toLowerCase().replace(/[.!]+$/, '')));
  return bot.passPhrases.some(opensWith) ? 'pass' : null;
}

function earlierFor({ login }: BotConfig, round: Round, rounds: Round[]): Earlier {
  const others = rounds.filter((other) => other !== round && (other.head === null || other.head !== round.head));
  const lastEntry = others.at(-1)?.seats.find(({ reviewer }) => reviewer === login);
  return {
    heads: others.flatMap(({ head }) => head ?? []),
    unanswered: lastEntry !== undefined && lastEntry.state !== 'answered',
  };
}

/**
 * Records each bot's answer in the open round, or marks it absent once its time is up. It may add findings until the
 * round closes.
 */
export function hearBots(decision: Decision, remarks: Remark[]): void {
  const { item, policy, now } = decision;
  const { bots, botWaitMinutes } = policy.repo.review;
  const round = openRound(item.ledger);
  if (!round) return;

  // An outage can hold back the comment that calls them, and must not use up their time.
  const deadline = round.pingedAt
    ? Date.parse(round.pingedAt) + botWaitMinutes * MINUTE_MS
    : Date.parse(round.startedAt) + DAY_MS;
  for (const entry of round.seats.filter(({ kind }) => kind === 'bot')) {
    const bot = bots.find(({ login }) => login === entry.reviewer);
    const answer: BotAnswer = bot
      ? readBot(bot, round, earlierFor(bot, round, item.ledger.rounds), remarks)
      : { state: 'waiting' };
    if (answer.state === 'answered') {
      const raised = raiseAll(item.ledger, round, entry.reviewer, answer.findings);
      entry.findings = [...new Set([...entry.findings, ...raised])];
    } else if (entry.state !== 'waiting' || (answer.state === 'waiting' && now.getTime() <= deadline)) continue;
    entry.state = answer.state === 'answered' ? 'answered' : 'absent';
    entry.summary =
      answer.state === 'waiting' ? `No verdict within ${botWaitMinutes} minutes.` : clip(answer.summary, SUMMARY_CHARS);
  }
}
