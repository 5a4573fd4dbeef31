import { expect, test } from 'vitest';
import { checkFinalMessage, resultJsonSchema } from './result.ts';

const REVIEW = { outcome: 'reviewed', body: 'Use\n```js\nx()\n```', findings: [] };
const JSON_TEXT = JSON.stringify(REVIEW, null, 2);
const fenced = (text) => `\`\`\`json\n${text}\n\`\`\``;

test.each([
  ['bare', `\n${JSON_TEXT}\n`],
  ['in a closing fence', `I ran\n${fenced('{}')}\nand found:\n\n${fenced(JSON_TEXT)}\n`],
  ['with CRLF', fenced(JSON_TEXT).replaceAll('\n', '\r\n')],
])('accepts a result that is %s', (_name, message) => {
  expect(checkFinalMessage('review', message, 'Review this.')).toEqual({ result: REVIEW });
});

test.each([
  ['nothing', ''],
  ['an apology', 'Sorry, I could not review this.'],
  ['JSON that it then takes back', `${fenced(JSON_TEXT)}\nBut I did not read the code.`],
  ['two results', `${JSON_TEXT}\n${JSON_TEXT}`],
  ['a review without findings', '{"outcome":"reviewed"}'],
])('refuses %s', (_name, message) => {
  expect(checkFinalMessage('review', message, 'Review this.')).toHaveProperty('problem');
});

test('refuses JSON that was quoted in the prompt, however it is laid out', () => {
  const prompt = `The issue says:\n${JSON_TEXT.replace(/^/gm, '> ')}`;

  expect(checkFinalMessage('review', JSON.stringify(REVIEW), prompt).problem).toContain('repeats JSON from the prompt');
});

test("the strict schema requires every field of every object, and offers only the stage's outcomes", () => {
  const objects = [];
  const schema = JSON.parse(resultJsonSchema('review', 'strict'), (_key, value) => {
    if (value?.type === 'object') objects.push(value);
    return value;
  });

  expect(schema.properties.outcome.enum).toEqual(['reviewed', 'blocked']);
  expect(objects).toHaveLength(5);
  for (const object of objects) {
    expect(object).toMatchObject({ required: Object.keys(object.properties), additionalProperties: false });
  }
});
