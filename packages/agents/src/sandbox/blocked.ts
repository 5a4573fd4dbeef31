import { isAbsolute, join, normalize } from 'node:path';
import { isWithin, type Rule, ruleOver } from './policy.ts';

const MOST_NAMED = 3;

/** How the kernel, Seatbelt and the usual tools say that something cannot be written. */
const UNWRITABLE = /read-only file ?system|\bEROFS\b|operation not permitted|\bEPERM\b|could not create/i;
const UNREACHABLE =
  /no such file|\bENOENT\b|not found|permission denied|\bEACCES\b|(?:cannot|could not|failed to) connect/i;
const PATH = /(?<=^|[\s'"`‘“(=[]|unix:\/\/|unix:)~?\/[^\s'"`’”:,;()[\]]+/g;

export interface Blocks {
  rules: Rule[];
  home: string;
  /** The addresses to which a connection was refused. */
  hosts: string[];
  /** What the repository asks to write, and the worker does not allow. */
  withheld: string[];
}

/** Says what the sandbox kept from a command that failed with this `output`, and which setting opens it. */
export function explainBlocks(output: string, { rules, home, hosts, withheld }: Blocks): string[] {
  const lines = output.split('\n');
  const pathsIn = (text: string): string[] =>
    (text.match(PATH) ?? []).map((path) => normalize(expandHome(path, home)).replace(/(?<=\w)\.$/, ''));
  const accessTo = (path: string): string => ruleOver(rules, path)?.access ?? 'read';
  const unwritable = lines
    .flatMap((line, index) => {
      if (!UNWRITABLE.test(line)) return [];
      // Cargo and others give the path first, and the cause a few lines on.
      const nearest = lines.slice(Math.max(0, index - 3), index + 1).findLast((near) => pathsIn(near).length > 0);
      return pathsIn(nearest ?? '').slice(-1);
    })
    .filter((path) => ['read', 'overlay'].includes(accessTo(path)));
  const hidden = lines
    .filter((line) => UNREACHABLE.test(line) || UNWRITABLE.test(line))
    .flatMap(pathsIn)
    .filter((path) => accessTo(path) === 'hide');
  // The text becomes a comment that anyone may read, so it does not give the user's name away.
  const list = (items: string[]): string =>
    [...new Set(items)]
      .slice(0, MOST_NAMED)
      .map((item) => `\`${isAbsolute(item) && isWithin(item, home) ? `~${item.slice(home.length)}` : item}\``)
      .join(', ');
  const setting = "the repository's `sandboxWritable`";
  const sentences = [
    [
      unwritable,
      `The sandbox does not let it write ${list(unwritable)}. To allow that, add the path or its folder to ${setting}.`,
    ],
    [hidden, `The sandbox hides ${list(hidden)}. To show that to jobs, add the path to ${setting}.`],
    [
      hosts,
      `The sandbox refused a connection to ${list(hosts)}. To allow that, add the host to \`worker.sandboxHosts\`.`,
    ],
    [
      withheld,
      `This worker did not open ${list(withheld)}. To allow that, list it in the worker's own configuration too, in ${setting} or in \`worker.sandboxWritable\`.`,
    ],
  ] as const;
  return sentences.flatMap(([items, sentence]) => (items.length > 0 ? [sentence] : []));
}

export function expandHome(path: string, home: string): string {
  return path.startsWith('~/') ? join(home, path.slice(2)) : path;
}
