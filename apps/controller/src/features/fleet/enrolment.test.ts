import { expect, test } from 'vitest';
import { nameFor } from './enrolment.ts';

const KNOWN = [
  { name: 'nas', token_hash: 'a', revoked: false },
  { name: 'nas-2', token_hash: 'b', revoked: false },
  { name: 'sold', token_hash: 'c', revoked: true },
];

test.each([
  ['a name that nobody chose is numbered', { name: 'nas', chosen: false }, 'nas-3'],
  ['a revoked name is free', { name: 'sold', chosen: true }, 'sold'],
  ['a machine that joins again may ask for its own name', { name: 'nas', chosen: true, formerly: 'a' }, 'nas'],
  ['a machine that joins again keeps its name unasked', { name: 'host', chosen: false, formerly: 'b' }, 'nas-2'],
])('%s', (_, applicant, name) => {
  expect(nameFor(applicant, KNOWN)).toBe(name);
});

test.each([undefined, 'b', 'c'])("another machine's name is refused (formerly %s)", (formerly) => {
  expect(() => nameFor({ name: 'nas', chosen: true, formerly }, KNOWN)).toThrow(/Another worker is called nas/);
});
