import { expect, test } from 'vitest';
import { commandIn } from './command.ts';
import { withMarker } from './marker.ts';

test.each([
  ['/nightcrew', null, false],
  ['/nightcrew Use cents, not floats.', null, true],
  ['/nightcrew 改成中文', null, true],
  ['/nightcrew review.ts has a bug', null, true],
  ['/nightcrew build-script is broken', null, true],
  ['/nightcrew reduce the logging', null, true],
  ['/nightcrew\r\nstop using lodash', null, true],
  ['\uFEFF\r\n /Nightcrew: Build.\r\n', 'build', false],
  ['/nightcrew redesign\r\n\r\nUse a queue.', 'redesign', true],
  ['/nightcrew stop, wrong issue', 'stop', true],
  ['/nightcrew review', 'review', false],
  ['/nightcrew biuld', 'unknown', false],
  ['/nightcrew redesing with a queue', 'unknown', true],
  ['/nightcrew re-design', 'unknown', false],
  ['/nightcrew reveiw this please', 'unknown', true],
  ['/nightcrew sotp, wrong issue', 'unknown', true],
  ['/nightcrew please redesing it', 'unknown', true],
  ['/nightcrew `redesign` with a queue', 'redesign', true],
  ['/nightcrew **Redesign**: use a queue', 'redesign', true],
  ['/nightcrew redesign—use a queue', 'redesign', true],
  ['/nightcrew please redesign this', 'redesign', true],
  ['/nightcrew\r\nredesign with a queue', 'redesign', true],
  ['/nightcrew please stop!', 'stop', false],
  ['/nightcrew\nstop', 'stop', false],
  ['/nightcrew review?', 'review', false],
  ['/nightcrew `stop` should flush the buffer', null, true],
  ['/nightcrew please stop using lodash', null, true],
  ['/nightcrew step 2 is wrong', null, true],
  ['/nightcrew redesign.md is out of date', null, true],
])('%j chooses %s', (body, word, hasText) => {
  expect(commandIn(body)).toMatchObject({ word, hasText });
});

test.each([
  '> /nightcrew build',
  '`/nightcrew build`',
  '```\n/nightcrew build\n```',
  '    /nightcrew build',
  '\t/nightcrew build',
  '<!--\n/nightcrew build\n-->',
  'Write this:\n/nightcrew build',
  '/nightcrew/config.yaml is wrong',
  '/nightcrews',
  '',
])('%j is no command', (body) => {
  expect(commandIn(body)).toBeNull();
});

test('what Nightcrew posts is no command, even once its marker has been edited away', () => {
  const [text] = withMarker('\n/nightcrew build', 'ab').split('<!--');
  expect(text.trim()).toBe('\\/nightcrew build');
  expect(commandIn(text)).toBeNull();
});
