import { on, once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { connect, createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { rulesFor } from './policy.ts';
import type { Sandbox } from './sandbox.ts';

const MOST_CONNECTIONS = 256;

/** The way to a server that runs in a sandbox. */
export interface Inlet {
  /** What to run the server in. */
  sandbox: Sandbox | undefined;
  /** Rejects if nothing listens. */
  connect(): Promise<Socket>;
  /** Whether the server listens on more than loopback, in a network that others share. */
  isExposed(): Promise<boolean>;
  close(): Promise<void>;
}

/** Reaches `port` on the sandbox's loopback, which is not this machine's when its hosts are limited. */
export async function openInlet(sandbox: Sandbox | undefined, port: number): Promise<Inlet> {
  const network = sandbox?.policy.network;
  if (sandbox?.tool !== 'bubblewrap' || typeof network !== 'object') {
    return { sandbox, connect: () => dial(port), isExposed: () => listensEverywhere(port), close: async () => {} };
  }
  // The relay inside calls out. A socket of its own making could be swapped for a link to any of this machine's.
  const folder = await mkdtemp(join(tmpdir(), 'nightcrew-'));
  const socket = join(folder, 'inlet');
  const server = createServer({ allowHalfOpen: true }, (call) => call.on('error', () => {}));
  server.maxConnections = MOST_CONNECTIONS;
  const calls = on(server, 'connection');
  const close = async (): Promise<void> => {
    server.close();
    await calls.return?.();
    await rm(folder, { recursive: true, force: true });
  };
  await once(server.listen(socket), 'listening').catch((error) => close().then(() => Promise.reject(error)));
  return {
    sandbox: sandbox.with({ network: { ...network, inlet: { port, socket } }, rules: rulesFor('read', [folder]) }),
    async connect(): Promise<Socket> {
      const call: Socket | undefined = (await calls.next()).value?.[0];
      if (call?.readable) {
        call.write('.');
        await once(call, 'readable');
        if (call.read(1)) return call;
      }
      call?.destroy();
      throw new Error(`Nothing listens on port ${port}`);
    },
    isExposed: async () => false,
    close,
  };
}

/** By name, since a server that is told `localhost` may take either family's address. */
async function dial(port: number, host = 'localhost', signal?: AbortSignal): Promise<Socket> {
  const socket = connect({ port, host, allowHalfOpen: true, noDelay: true, signal });
  await once(socket, 'connect');
  return socket;
}

/** Linux has more loopback addresses, where only a server that listens on every address answers. */
function listensEverywhere(port: number): Promise<boolean> {
  return dial(port, '127.0.0.2', AbortSignal.timeout(1000)).then(
    (socket) => Boolean(socket.destroy()),
    () => false,
  );
}
