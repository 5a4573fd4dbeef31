import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support/machine.ts';

/** The files and settings of a repository whose app can be previewed. */
export const SHOP = {
  files: { 'app.cjs': readFileSync(join(ROOT, 'test/previews/app.cjs'), 'utf8'), '.gitignore': 'set-up\n' },
  repo: {
    skipDesign: true,
    setup: 'echo done > set-up; echo Installed',
    preview: 'node app.cjs',
    env: { WS_MODULE: join(ROOT, 'node_modules/ws') },
  },
};
