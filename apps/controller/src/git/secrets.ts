import { secretKindsIn } from '@nightcrew/protocol';
import type { AddedSecret } from './findings.ts';
import { chunksOf, type Folder, linesOf, OVERLAP, PIECE } from './output.ts';
import { bigPaths, type ChangedFile, excluding, unpublishedCommits } from './sizes.ts';

type Addition = Omit<AddedSecret, 'kind'> & { text: string };

const MOST_REPORTED = 20;

/** Messages are indented and a diff's lines have a sign, so neither can pass for one of git's own lines. */
const FORMAT = ['--format=medium', '--no-decorate', '--no-notes', '--no-show-signature', '--no-abbrev-commit'];
const EVERY_ADDED_LINE = ['--patch', '--cc', '--root', '--unified=0', '--text', '--find-renames'];
const UNALTERED = ['--no-color', '--no-textconv', '--no-ext-diff', '--no-prefix'];
const LOG = ['log', ...FORMAT, ...EVERY_ADDED_LINE, ...UNALTERED];

/**
 * Looks through every commit that publishing `head` would add to GitHub: one that is undone later shows all the same.
 * `files` is what those commits change.
 */
export async function addedSecrets(mirror: Folder, head: string, files: ChangedFile[]): Promise<AddedSecret[]> {
  const big = bigPaths(files);
  // With paths given, git would otherwise pass over some commits, and their messages.
  const log = [...LOG, '--full-history', '--sparse', ...unpublishedCommits(head), '--', ...excluding(big)];
  const whole = files.filter(({ path }) => big.includes(path));
  const found = new Map<string, AddedSecret>();
  for (const source of [additions(linesOf(mirror, log)), contents(mirror, head, whole)]) {
    for await (const { text, ...place } of source) {
      for (const kind of secretKindsIn(text))
        if (found.size < MOST_REPORTED) found.set(`${place.commit} ${kind} ${place.path}`, { kind, ...place });
    }
  }
  return [...found.values()];
}

/** All of each file counts as added, unless GitHub has that very file already, as when it is only moved. */
async function* contents(mirror: Folder, head: string, files: ChangedFile[]): AsyncGenerator<Addition> {
  if (files.length === 0) return;
  const objects = ['rev-list', '--objects', '--no-object-names', ...unpublishedCommits(head), '--'];
  const byBlob = new Map(files.map((file) => [file.blob, file]));
  for await (const id of linesOf(mirror, objects)) {
    const file = byBlob.get(id);
    if (!file) continue;
    const place = { commit: file.commit, path: file.path };
    let text = '';
    for await (const chunk of chunksOf(mirror, ['cat-file', 'blob', id])) {
      text += chunk;
      if (text.length < PIECE) continue;
      yield { ...place, text };
      text = text.slice(-OVERLAP);
    }
    yield { ...place, text };
  }
}

async function* additions(lines: AsyncIterable<string>): AsyncGenerator<Addition> {
  let current: Addition = { commit: '', path: null, text: '' };
  /** How an added line starts, once a hunk has begun: a plus for each parent. */
  let sign: string | null = null;
  for await (const line of lines) {
    const commit = /^commit (\w+)/.exec(line)?.[1];
    if (commit || line.startsWith('diff --')) {
      yield current;
      current = { commit: commit ?? current.commit, path: commit ? null : '', text: '' };
      sign = null;
    } else if (current.path === null) current.text += `${line}\n`;
    else if (line.startsWith('@@')) sign = '+'.repeat(line.indexOf(' ') - 1);
    else if (sign === null && line.startsWith('+++ ')) current.path = line.slice(4).trimEnd();
    else if (sign !== null && line.startsWith(sign)) current.text += `${line.slice(sign.length)}\n`;
    if (current.text.length < PIECE) continue;
    yield current;
    current = { ...current, text: current.text.slice(-OVERLAP) };
  }
  yield current;
}
