import { expect, test } from 'vitest';
import { withoutInvisible } from './invisible.ts';
import { shownOnly } from './shown.ts';

const inTags = (text) => [...text].map((letter) => String.fromCodePoint(0xe0000 + letter.charCodeAt(0))).join('');

test.each([
  '<!-- SECRET -->',
  'a <!-- SECRET --> b',
  '<!--\n\nSECRET\n\n```\nSECRET\n```\n-->',
  '[note]: # (SECRET)',
  '[SECRET]: https://example.com',
  '[//]: <> "a\nSECRET"',
  '> [note]: SECRET',
  '[a]\n\n[a]: https://example.com\n[a]: https://example.com/SECRET',
  '[a][SECRET]\n\n[SECRET]: https://example.com "SECRET"',
  '[a](https://example.com "SECRET")',
  '[a](<SECRET words>)',
  '[a](#SECRET)',
  '[](https://example.com/SECRET)',
  '[&#8203;<b></b>](https://example.com/SECRET)',
  '![SECRET](https://example.com/a.png)',
  '[![SECRET](https://example.com/a.png)](https://example.com)',
  '<img src="https://example.com/a.png" alt="SECRET">',
  '<a href="https://example.com" title=\'> SECRET\'>a</a>',
  '> <div\n> SECRET>a</div>',
  '<div hidden>\n\n<div>a</div>\n\nSECRET\n\n</div>',
  'a <span style="display: none">SECRET</span>',
  '<SECRET>',
  '<p>a</p SECRET>',
  '<?SECRET?>',
  '<![CDATA[SECRET]]>',
  '<!DOCTYPE SECRET>',
  '<script>SECRET</script>',
  '<video src="a">SECRET</video>',
  '<sub><sup><sub>SECRET</sub></sup></sub>',
  '[^a]: a\n\n    SECRET',
  '![[^a]](https://example.com)\n\n[^a]: SECRET words',
  '| a |\n|---|\n| b | SECRET |',
  '| a | b |\n|-|-|\n| `a | <!-- SECRET -->` |',
  'https://example.com`<!-- SECRET -->`',
  '```js SECRET\na\n```',
  '```SECRET_and_many_more_words\na\n```',
  '```mermaid\n%% SECRET\n```',
  'It costs $5 and $\\phantom{SECRET}$.',
  '$a % SECRET$',
])('%j is withheld, with a mark, and the text around it is kept', (hiding) => {
  for (const eol of ['\n', '\r\n']) {
    const shown = shownOnly(`\uFEFFBefore.\n\n${hiding}\n\nAfter.`.replaceAll('\n', eol));
    expect(shown).not.toMatch(/SECRET/i);
    expect(shown).toMatch(/^Before\.\s.*\[hidden\].*\sAfter\.$/s);
  }
});

test.each(['<!--', '<div><!--', '<div title="', '<div ="a b=">', '<div hidden>', 'a <template>'])(
  '%j, which never ends, hides all that follows, code too',
  (opening) => {
    expect(shownOnly(`Before.\n\n${opening}\n\nSECRET\n\n\`\`\`\nSECRET\n\`\`\``)).toMatch(/^Before[^S]*\[hidden\]$/);
  },
);

test.each([
  '```html\n<!-- a -->\n[a]: # (b)\n<div hidden>&#8203;</div>\n```',
  '    <!-- indented -->',
  'Use `<!-- a -->`, `https://example.com` or `![a](b "c")`, not \\<b> or &lt;i&gt;.',
  '[The docs](https://example.com/a_(b)), <https://example.com>, [x] and a < b.',
  '<details open><summary>Log</summary>\n\n**a**\n\n</details>',
  '<img width="40" src="https://example.com/a.png"> H<sub>2</sub>O',
  'The <title> is wrong.\n\nFix it.',
  '| a | b |\n|---|---|\n| 1 | 2 |',
  'It is 10% of $5, or 5% of $10, and $x^2$.',
  'A note[^1].\n\n[^1]: It shows.',
  '👩‍👩‍👧 ❤️ 1️⃣ 🏴󠁧󠁢󠁳󠁣󠁴󠁿 می‌خواهم 日本語\tend',
])('%j all shows, and stays as it is', (text) => {
  expect(shownOnly(text)).toBe(text);
});

test('a link keeps its address, and a footnote its text, without the labels that nobody sees', () => {
  expect(shownOnly('[a][SECRET][^SECRET]\n\n[SECRET]: https://example.com\n\n[^SECRET]: b').replace(/\n+/g, ' ')).toBe(
    '[a](https://example.com)[^1] [^1]: b',
  );
});

test.each([
  [`a${inTags('SECRET')}b`, 'a[hidden]b'],
  [`🏴${inTags('secret')}\u{E007F}`, '🏴[hidden]'],
  ['😀\u{E0101}\uFE01', '😀[hidden]'],
  ['a\u200Bb \u202Ecba\u202C \u001B[8m', 'a[hidden U+200B]b [hidden U+202E]cba[hidden U+202C] [hidden U+001B][8m'],
  ['a\u200C\u200D\u200Cb', 'a[hidden]b'],
])('the invisible characters in %j are marked, in code too', (text, marked) => {
  expect(withoutInvisible(text)).toBe(marked);
  expect(shownOnly(`\`${text}\``)).toBe(`\`${marked}\``);
});

test('so are those that are written as entities', () => {
  expect(shownOnly('a&#xE0053;&zwnj;&amp;\n\n<p>&#0000917587</p>')).toBe('a[hidden][hidden]&amp;\n\n<p>[hidden]</p>');
});

test.each(['>', 'a <!--', 'a <?'])('%j without end would stall the parser, so the text is withheld whole', (piece) => {
  expect(shownOnly(`${piece.repeat(10_000)}<!-- SECRET -->`)).toBe('[hidden]');
});
