// Writes the configuration's reference from its zod schema. With --check, it only says whether the files are current.
import { readFileSync, writeFileSync } from 'node:fs';
import { editorSchema, referenceTables } from '../apps/cli/src/config/reference.ts';

const GENERATED = /(?<=<!-- generated[^>]*-->\n)[\s\S]*(?=<!-- end of generated -->)/;

const updates: Record<string, (text: string) => string> = {
  'docs/reference/configuration.md': (text) => text.replace(GENERATED, () => `\n${referenceTables()}\n\n`),
  'docs/config.schema.json': () => `${JSON.stringify(editorSchema(), null, 2)}\n`,
};

for (const [path, update] of Object.entries(updates)) {
  const file = new URL(`../${path}`, import.meta.url);
  const text = readFileSync(file, 'utf8');
  if (update(text) === text) continue;
  if (process.argv.includes('--check')) {
    console.error(`${path} is out of date. Run \`npm run docs:config\`.`);
    process.exitCode = 1;
  } else {
    writeFileSync(file, update(text));
    console.log(`Updated ${path}`);
  }
}
