#!/usr/bin/env node
// Stands in for Claude Code. Its first turn costs $8. Its second writes the file named by AT_WORK, and never ends.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';

const emit = (event) => console.log(JSON.stringify(event));

await once(process.stdin, 'data');
emit({ type: 'system', subtype: 'init', session_id: randomUUID() });
if (existsSync('work.txt')) {
  writeFileSync(process.env.AT_WORK, '');
  setInterval(() => {}, 1000);
} else {
  writeFileSync('work.txt', 'Half done.');
  emit({
    type: 'result',
    is_error: false,
    total_cost_usd: 8,
    modelUsage: { model: { outputTokens: 1000 } },
    structured_output: { outcome: 'changed', body: 'Done.' },
  });
}
