import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkDraft, draftIssue } from './draft.ts';
import { wordFor } from './status-words.ts';
import { parseTask, titleOf, withStatus } from './task.ts';

const CLEAN = '---\nstatus: todo\ntitle: Café menu\nphase: 2\n---\n\n## Objective\nList it.\n\n## Done\nListed.\n';
const read = (text) => parseTask(text, 'a.md');
const withTitle = (written) => read(`---\ntitle:${written}\nstatus: todo\n---\n`);

test.each([
  ['a byte-order mark', `\uFEFF${CLEAN}`],
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['CR', CLEAN.replaceAll('\n', '\r')],
  ['capitals', CLEAN.replace('status: todo', 'Status: TODO').replace('title', 'TITLE')],
  ['"To do"', CLEAN.replace('todo', 'To do')],
  ['decomposed accents', CLEAN.normalize('NFD')],
  ['blank lines', `\n\n${CLEAN.replace('todo\n', 'todo\n\n')}\n\n`],
  ['no-break spaces', CLEAN.replaceAll(': ', ':\u00a0')],
  ['comments', CLEAN.replace('todo', "'todo' # or doing\n# status: done").replace('menu', 'menu # short')],
  ['indented keys', CLEAN.replace(/^(?=\w+:)/gm, '  ')],
  ['a status under another key', CLEAN.replace('phase', 'review:\n  status: done\nphase')],
])('%s changes nothing about the issue', (_, text) => {
  expect(read(text)).toMatchObject({ status: 'todo', title: 'Café menu', phase: '2' });
  expect(draftIssue(read(text), '')).toEqual(draftIssue(read(CLEAN), ''));
});

test.each([
  [' Cart: fix #12', 'Cart: fix #12'],
  [' [API] *all* routes', '[API] *all* routes'],
  [' "Say \\"hi\\"" # why', 'Say "hi"'],
  [' "Buy" button', '"Buy" button'],
  [' “Curly”', 'Curly'],
  [' >-\n  Two\n  lines', 'Two lines'],
  [' Two\n  lines', 'Two lines'],
  ['', 'a'],
])('the title %j is %j', (written, title) => {
  expect(titleOf(withTitle(written))).toBe(title);
});

test('a first heading stands in for a missing title', () => {
  expect(titleOf(read('---\nstatus: todo\n---\n\n# Add search\nNow.'))).toBe('Add search');
});

test.each(['', '# Notes\nNothing.', '---\ntitle: Index\n---\nSee the others.'])('%j is no task', (text) => {
  expect(read(text)).toBeNull();
});

test.each([
  ['---\r\ntitle: a\r\nstatus: soon\r\n---', 'a.md:3: "soon" is not a status'],
  ['---\nstatus:\n---', 'a.md:2: "" is not a status'],
  ['---\nstatus: todo\nStatus: done\n---', 'a.md:3: "status" is set twice'],
  ['\n---\nstatus: todo\n\n## Objective', 'a.md:2: The front matter that starts here never ends'],
  ['# Task\n---\nstatus: todo\n---', 'a.md:3: Write the status as'],
  ['---\nstaus: todo\n---', 'a.md:2: The front matter has no "status"'],
  ['---\nstatus: todo\nnightcrew-issue: soon\n---', 'a.md:3: "nightcrew-issue" must be'],
])('%j is refused with its line and cause', (text, message) => {
  expect(() => read(text)).toThrow(message);
});

test.each([
  ['To Do', 'todo'],
  ['"In Progress" # since Monday', 'doing'],
  ['in_progress', 'doing'],
  ['Completed', 'done'],
  ['on-hold', 'blocked'],
])('the status %s is %s', (word, status) => {
  expect(read(CLEAN.replace('todo', word)).status).toBe(status);
});

test.each([
  ['todo', [], 'doing', 'doing'],
  ['TODO', ['DONE'], 'doing', 'DOING'],
  ['To Do', [], 'doing', 'In Progress'],
  ['To do', [], 'doing', 'In progress'],
  ['Done', ['To Do'], 'doing', 'In Progress'],
  ['pending', [], 'doing', 'in-progress'],
  ['blocked', ['not_started'], 'doing', 'in_progress'],
  ['In Progress', [], 'done', 'Done'],
  ['In Progress', ['Completed'], 'done', 'Completed'],
  ['To Do', [], 'blocked', 'Blocked'],
])('a file that says %j, beside %j, calls %s %j', (current, others, status, word) => {
  expect(wordFor(status, current, others)).toBe(word);
});

test("a tool's markers stay hidden in the issue, and its numbered criteria link to no other", () => {
  const criteria = '<!-- AC:BEGIN -->\n- [ ] #1 Lists it, as #7 does\n<!-- AC:END -->';
  const { body } = draftIssue(read(`---\nstatus: To Do\n---\n${criteria}`), '');
  expect(body).toContain(criteria.replace('#1', '#\u20601'));
});

test('only a todo has to fit in an issue', () => {
  const long = CLEAN + 'word '.repeat(13_000);
  expect(() => checkDraft(read(long))).toThrow(/a.md: The text has .* over the limit of 60,000/);
  expect(() => checkDraft(read(long.replace('todo', 'done')))).not.toThrow();
  expect(() => checkDraft(withTitle(` ${'x'.repeat(257)}`))).toThrow('over the limit of 256');
});

test('however a task is saved, it reads the same, and writing a status changes that word alone', () => {
  const pick = fc.constantFrom;
  const status = pick('todo', 'doing', 'done', 'blocked');
  const others = fc.array(pick('', '# status: done', 'tags: [a, b]', 'meta:\n  status: done', 'note: 🌙 é: todo'));
  const file = fc.record({
    start: pick('', '\uFEFF', '\n', '\uFEFF\n \n'),
    eol: pick('\n', '\r\n', '\r'),
    key: pick('status:', 'Status: ', 'STATUS :\t', '"status":  '),
    quote: pick('', '"', "'"),
    tail: pick('', '  ', ' # todo | done'),
    before: others,
    after: others,
    body: fc.oneof(fc.string({ unit: 'binary' }), pick('---\nstatus: todo\n---')),
  });
  const save = ({ start, eol, key, quote, tail, before, after, body }, word) =>
    [`${start}---`, ...before, key + quote + word + quote + tail, ...after, '---', body]
      .join('\n')
      .replaceAll('\n', eol);
  const property = fc.property(file, status, fc.boolean(), status, (form, from, shout, to) => {
    const text = save(form, shout ? from.toUpperCase() : from);
    expect(read(text).status).toBe(from);
    expect(withStatus(text, read(text), to)).toBe(save(form, to));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('a quoted title and a body come back as they were written, whatever they hold', () => {
  const pieces = fc.constantFrom(...'"\'\\#:-[{|>*& aé🌙', '---', ' # ', 'status: done');
  const line = fc.array(pieces, { minLength: 1 }).map((parts) => parts.join('').replace(/ +/g, ' ').trim());
  const quoting = fc.constantFrom(JSON.stringify, (text) => `'${text.replaceAll("'", "''")}'`);
  const property = fc.property(line.filter(Boolean), quoting, fc.array(line), (title, quote, lines) => {
    const body = lines.join('\n');
    const task = read(`---\ntitle: ${quote(title)} # why\nstatus: todo\n---\n${body}`);
    expect(task).toMatchObject({ status: 'todo', title, body: body.trim() });
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a task with a damaged line is read or refused at a line that it has, and never passed over', () => {
  const lines = CLEAN.split('\n');
  const damage = fc.constantFrom('', '---', '  indented', 'status', 'status: soon', 'title: "', '# note', '\t');
  const property = fc.property(fc.nat(lines.length - 1), fc.nat(1), damage, (at, replaced, line) => {
    fc.pre(!(replaced && lines[at].startsWith('status')));
    const damaged = lines.toSpliced(at, replaced, line);
    try {
      return read(damaged.join('\n'))?.status === 'todo';
    } catch (error) {
      return Number(/^a\.md:(\d+): \S/.exec(error.message)?.[1]) <= damaged.length;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
