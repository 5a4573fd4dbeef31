import { GitHub } from '@nightcrew/github';
import { actAs } from '@nightcrew/github-sim/person';
import { startCheckedSimulator } from '@nightcrew/github-sim/testing';
import { configSchema } from '@nightcrew/protocol';
import { expect, onTestFinished, test } from 'vitest';
import { checkRules, unmetRules } from '../../apps/cli/src/doctor/rules.ts';

const SHOP = 'acme/shop';
const configWith = (settings) => configSchema.parse({ repos: [{ name: SHOP, ...settings }] });
const autopilot = (more) => ({ review: { agents: ['codex'] }, autopilot: { enabled: true, ...more } });
const pattern = (kind, operator, text, negate = false) => ({ kind, operator, pattern: text, negate });

function unmet(settings, onBase, onOwn = []) {
  const [repo] = configWith(settings).repos;
  const author = repo.commitAuthor ?? { name: 'Acme', email: 'acme@example.org' };
  const found = unmetRules({ repo, author, base: 'main', own: `${repo.branchPrefix}1` }, onBase, onOwn);
  return found.map(({ detail, certain }) => `${certain ? 'stops' : 'may stop'}: ${detail}`);
}

test.each([
  [{ kind: 'signatures' }, /^stops: .*Set signingKey/, { signingKey: 'ABCD' }],
  [pattern('message', 'regex', '(?im)^signed-off-by: .+\\z'), /^stops: .*Set signOff/, { signOff: true }],
  [pattern('committer-email', 'ends_with', '.com'), /commitAuthor/, { commitAuthor: { name: 'A', email: 'a@b.com' } }],
  [pattern('branch-name', 'starts_with', 'feature/', true), /must not start.*branchPrefix/, { branchPrefix: 'bot/' }],
])('a rule on every branch is named once, until the fix is made: %o', (rule, message, fix) => {
  expect(unmet({}, [rule], [rule])).toEqual([expect.stringMatching(message)]);
  expect(unmet(fix, [rule], [rule])).toEqual([]);
});

test.each([
  [{ kind: 'linear-history' }, 'merge', /^stops: .*linear history. Set it to squash/],
  [{ kind: 'merge-methods', allowed: ['rebase'] }, 'squash', /^stops: .*Set it to rebase/],
  [{ kind: 'resolved-threads' }, 'squash', /^may stop: .*wait for a person/],
  [{ kind: 'no-update' }, 'squash', /^stops: main is locked/],
])('a rule about merging concerns only autopilot, unless that may pass it by: %o', (rule, mergeMethod, message) => {
  const bypassable = [{ ...rule, mayBypass: true }];
  expect(unmet({}, [rule])).toEqual([]);
  expect(unmet(autopilot({ mergeMethod }), bypassable)).toEqual([expect.stringMatching(message)]);
  expect(unmet(autopilot({ mergeMethod, adminOverride: true }), bypassable)).toEqual([]);
});

test('a rule about commits on the base stops only autopilot for certain', () => {
  const dco = { kind: 'checks', names: ['test', 'DCO'] };
  expect(unmet({}, [dco])).toEqual(['may stop: main requires the check "DCO". Set signOff: true.']);
  expect(unmet(autopilot(), [dco])).toEqual([expect.stringMatching(/^stops/)]);
  expect(unmet({ signingKey: 'ABCD', ...autopilot({ mergeMethod: 'rebase' }) }, [{ kind: 'signatures' }])).toEqual([
    expect.stringContaining('cannot sign a rebase'),
  ]);
  expect(unmet({}, [pattern('message', 'regex', '^(feat|fix): ')])).toEqual([expect.stringContaining('commit-msg')]);
  expect(unmet({}, [pattern('message', 'regex', '(?U)not JavaScript')])).toEqual([]);
});

test('rulesets and classic protection are read, and GitHub refuses what is named', async () => {
  const sim = await startCheckedSimulator();
  onTestFinished(() => sim.close());
  const owner = actAs(sim.url, 'acme', 'admin');
  await owner.createRepo('shop');
  const address = { type: 'commit_author_email_pattern', parameters: { operator: 'ends_with', pattern: '.org' } };
  await owner.addRules(SHOP, [address], ['refs/heads/feature/*']);
  await owner.call('POST', `/repos/${SHOP}/rulesets`, {
    name: 'Only administrators make branches',
    enforcement: 'active',
    bypass_actors: [{ actor_type: 'RepositoryRole', actor_id: 5 }],
    conditions: { ref_name: { include: ['~ALL'], exclude: [] } },
    rules: [{ type: 'creation' }],
  });
  const none = { required_status_checks: null, required_pull_request_reviews: null, restrictions: null };
  const linear = { ...none, enforce_admins: true, required_linear_history: true };
  await owner.call('PUT', `/repos/${SHOP}/branches/main/protection`, linear);
  const config = configWith(autopilot({ mergeMethod: 'merge' }));
  async function seenWith(token) {
    const forge = new GitHub({ apiUrl: sim.url, token });
    const [{ state, detail }] = await checkRules(forge, await forge.account(), config.repos[0], config);
    return [state, ...detail.split('\n')];
  }
  const has = (text) => expect.stringContaining(text);

  expect(await seenWith(owner.token)).toEqual(['failed', has('commitAuthor'), has('linear history')]);
  const writer = actAs(sim.url, 'writer', 'write');
  expect(await seenWith(writer.token)).toEqual(['failed', has('commitAuthor'), has('forbids creating')]);
  await expect(writer.commit(SHOP, 'feature/issue-1', { a: '1' })).rejects.toThrow(/GH013.*creations.*author email/s);
  await owner.commit(SHOP, 'mine', { a: '1' });
  await expect(owner.merge(SHOP, await owner.openPull(SHOP, { head: 'mine' }))).rejects.toThrow('not allowed');
});
