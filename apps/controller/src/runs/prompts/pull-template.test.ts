import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { git } from '@nightcrew/host';
import { expect, onTestFinished, test } from 'vitest';
import { Mirror } from '../../git/mirror.ts';
import { readPullTemplates } from './pull-template.ts';

async function templatesIn(files) {
  const dir = mkdtempSync(join(tmpdir(), 'nightcrew-template-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
  await git(dir, ['init', '--quiet']);
  await git(dir, ['add', '--force', '.']);
  const repo = {
    mirror: new Mirror(join(dir, '.git')),
    forge: { templatePlaces: { folders: ['.github', '', 'docs'] } },
    remember: (_key, _caching, read) => read(),
  };
  const { sections, problems } = await readPullTemplates(repo, await git(dir, ['write-tree']), 'build');
  return [...sections.map(({ text }) => text), ...problems];
}

test.each([
  [{ '.GitHub/PULL_REQUEST_TEMPLATE.md': 'A', 'pull_request_template.md': 'B' }, ['A']],
  [{ 'Pull_Request_Template.TXT': 'A', 'docs/pull_request_template.md': 'B' }, ['A']],
  [{ 'docs/PULL_REQUEST_TEMPLATE': 'A', '.github/PULL_REQUEST_TEMPLATE/b.md': 'B' }, ['A']],
  [{ 'docs/pull_request_template/a.md': 'A', 'docs/pull_request_template/b é.md': 'B' }, ['A', 'B']],
  [{ 'src/pull_request_template.md': 'A', 'pull_request_template.md.bak': 'B' }, []],
  [{ 'pull_request_template.md': '\uFEFF## Why\r\n<!-- hint -->\r\n' }, ['## Why\n<!-- hint -->']],
  [{ 'pull_request_template.md': Buffer.from('\uFEFFA', 'utf16le') }, [expect.stringMatching(/md` is not UTF-8/)]],
])('the templates of %j', async (files, found) => {
  expect(await templatesIn(files)).toEqual(found);
});
