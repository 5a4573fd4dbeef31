import { join } from 'node:path';
import { z } from 'zod';
import { type AgentEvent, type Driver, FINAL_MESSAGE_AS_JSON, option, stateFolder } from '../cli/driver.ts';
import { rulesFor } from '../sandbox/policy.ts';
import { count, variants } from './schemas.ts';

// Written from Cursor's documentation. Its CLI cannot use a scripted model, so the real one has not been run.

const eventSchema = variants([
  z.object({ type: z.literal('system'), session_id: z.string() }),
  z.object({
    type: z.literal('assistant'),
    message: z.object({ content: z.array(z.object({ text: z.string().default('') })) }),
  }),
  z.object({
    type: z.literal('tool_call'),
    subtype: z.literal('started'),
    tool_call: z.record(z.string(), z.object({ args: z.unknown().optional() }).catch({})),
  }),
  z.object({
    type: z.literal('result'),
    is_error: z.boolean(),
    result: z.string().default(''),
    usage: z.object({ inputTokens: count, cacheReadTokens: count, outputTokens: count }).prefault({}),
  }),
]);

function read(json: unknown): AgentEvent[] {
  const event = eventSchema.parse(json);
  switch (event?.type) {
    case 'system':
      return [{ type: 'started', id: event.session_id }];
    case 'assistant':
      return [{ type: 'said', text: event.message.content.map(({ text }) => text).join('') }];
    case 'tool_call':
      return Object.entries(event.tool_call).map(([tool, { args }]) => ({ type: 'called', tool, input: args }));
    case 'result': {
      const { inputTokens, cacheReadTokens: cachedTokens, outputTokens } = event.usage;
      return [
        { type: 'spent', usage: { inputTokens, cachedTokens, outputTokens, costUsd: null } },
        event.is_error ? { type: 'failed', trouble: { message: event.result } } : { type: 'finished' },
      ];
    }
    default:
      return [];
  }
}

export const cursor: Driver = {
  name: 'cursor',
  vendor: 'cursor',
  // Its other name, `agent`, could be any program.
  executable: 'cursor-agent',
  variables: ['CURSOR_*'],
  howToInstall: "Install Cursor's CLI",
  howToLogIn: 'Run `cursor-agent login` on the worker, or set CURSOR_API_KEY.',
  howToShareLogin: 'Set CURSOR_API_KEY.',
  handBack: FINAL_MESSAGE_AS_JSON,
  unknownConversation: /(?:chat|session|conversation).{0,60}not found/i,
  unavoidableSettings: [
    '.cursor/hooks.json',
    '.cursor/cli.json',
    '.cursor/mcp.json',
    '.claude/settings.json',
    '.claude/settings.local.json',
  ],
  createReader: () => read,
  needs: ({ env, home }) => ({
    rules: [
      ...stateFolder(join(home, '.cursor'), { kept: ['chats'], scratch: ['projects'] }),
      ...stateFolder(join(env.XDG_CONFIG_HOME ?? join(home, '.config'), 'cursor'), {
        kept: ['chats'],
        login: 'auth.json',
      }),
      // On macOS, its login is in the keychain.
      ...rulesFor('write', env.CURSOR_API_KEY ? [] : [join(home, 'Library/Keychains')]),
    ],
  }),

  async login({ env, ask }) {
    if (env.CURSOR_API_KEY) return { ready: true, identity: env.CURSOR_API_KEY };
    const { ok, stdout, stderr } = await ask(['status']);
    const ready = /not (?:logged in|authenticated)/i.test(stdout + stderr) ? false : ok || null;
    return { ready, identity: /\S+@\S+/.exec(stdout)?.[0] };
  },

  interactiveArgs: ({ cwd, resume }) => ['--workspace', cwd, ...option('--resume', resume)],

  invocation: async (turn, cli) => ({
    args: [
      ...['-p', '--output-format', 'stream-json', '--trust', '--workspace', turn.cwd],
      ...(turn.readOnly ? ['--mode', 'ask'] : ['--force']),
      ...option('--model', turn.model),
      ...option('--resume', turn.resume),
      ...cli.args,
    ],
  }),
};
