import { expect, test } from 'vitest';
import { checkRehearsal } from '../doctor/rehearsal.ts';
import { adviceFor } from './advice.ts';

const AT = '2030-01-01T00:00:00Z';
const TODAY = { setup: 'run setup', check: 'run check' };

function rehearsal(outcomes, output = undefined) {
  const steps = Object.entries(outcomes).map(([kind, outcome]) => ({ kind, outcome, command: TODAY[kind] }));
  return {
    repo: 'acme/shop',
    commit: 'a'.repeat(40),
    at: AT,
    steps,
    failure: output === undefined ? null : { message: 'It failed.', output },
  };
}

test.each([
  [{ setup: 'failed' }, '/bin/sh: 1: pnpm: not found', /^pnpm was not found.*corepack.*`setup` in config.yaml/],
  [{ setup: 'failed' }, 'ok\n/bin/sh: line 1: uv: command not found', /^uv was not found/],
  [{ setup: 'failed' }, '/usr/bin/env: ‘ruby’: No such file or directory', /^ruby was not found/],
  [{ setup: 'passed', check: 'failed' }, 'sh: .venv/bin/pytest: No such file or directory', /Have `setup` make it/],
  [{ check: 'failed' }, 'sh: 1: vitest: not found', /There is no `setup`/],
  [{ setup: 'passed', check: 'failed' }, 'Error: user: not found', /fresh clone.*`check`.*\/files\/acme\/shop/s],
  [{ setup: 'passed' }, undefined, /no `check`/],
])('after %j with %j, the advice is %s', (outcomes, output, advice) => {
  expect(adviceFor(rehearsal(outcomes, output), { configuredIn: 'config.yaml', filesDir: '/files' })).toMatch(advice);
});

test.each([
  [TODAY, rehearsal({ setup: 'passed', check: 'passed' }), /^ok: passed 1m 0s ago at aaaaaaa$/],
  [{ setup: null, check: null }, rehearsal({}), /^ok: nothing to run/],
  [TODAY, rehearsal({ setup: 'passed', check: 'skipped' }), /^warning: setup passed/],
  [TODAY, rehearsal({ setup: 'skipped', check: 'skipped' }, ''), /^warning: checkout failed/],
  [TODAY, rehearsal({}), /^warning: Not rehearsed with its present setup and check/],
  [{ check: TODAY.check }, rehearsal({ setup: 'passed', check: 'passed' }), /^warning: .* its present setup\./],
])('doctor trusts only a whole, passed rehearsal of the commands %j', (today, last, finding) => {
  const { state, detail } = checkRehearsal('acme/shop', today, last, Date.parse(AT) + 60_000);
  expect(`${state}: ${detail}`).toMatch(finding);
});

test('no guess is added to a failure that names what the sandbox blocked', () => {
  const failure = { message: 'The sandbox kept it from writing /opt/sdk. Add it to worker.sandboxWritable.' };
  expect(adviceFor({ ...rehearsal({ setup: 'failed' }), failure }, { configuredIn: '', filesDir: '' })).toBeNull();
});
