import { expect, test } from 'vitest';
import { createTranscript } from './transcript.ts';

function transcriptOf(...events) {
  let log = '';
  const transcript = createTranscript((text) => {
    log += text;
  });
  for (const event of events) transcript.add(event);
  transcript.end();
  return log;
}

test('shows what was said, called and returned', () => {
  expect(
    transcriptOf(
      { type: 'said', text: 'Let me ', continues: true },
      { type: 'said', text: 'look.', continues: true },
      { type: 'called', tool: 'Bash', input: { description: 'List', command: 'ls' } },
      { type: 'returned', output: 'a\nb\n' },
    ),
  ).toBe('Let me look.\n→ Bash ls\n    a\n    b\n');
});

test('shortens a result without cutting a secret in two', () => {
  const log = transcriptOf({ type: 'returned', output: `${'x'.repeat(1990)} secret-0123456789` });

  expect(log).toMatch(/x \[… 18 more characters\]\n$/);
});

test('gives what it cuts whole as well, and nothing else', () => {
  const wholes = [];
  const transcript = createTranscript((_, whole) => wholes.push(whole));
  transcript.add({ type: 'returned', output: 'short\n' });
  transcript.add({ type: 'returned', output: 'line\n'.repeat(13) });

  expect(wholes).toEqual([undefined, '    line\n'.repeat(13)]);
});
