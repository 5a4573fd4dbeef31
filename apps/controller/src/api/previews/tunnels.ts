import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { LIMITS, previewRoutes } from '@nightcrew/protocol';
import { createWebSocketStream, WebSocketServer } from 'ws';
import type { Previews } from '../../features/previews/previews.ts';
import type { Identify } from '../access/credentials.ts';
import { refuseUpgrade } from '../access/gate.ts';

const PATH = new RegExp(`^${previewRoutes.tunnel('([\\w-]+)')}$`);

/** Takes an upgrade if it is for a preview's tunnel, and says whether it was. */
export type AcceptTunnel = (request: IncomingMessage, socket: Duplex, head: Buffer) => Promise<boolean>;

export function tunnelAcceptor(previews: Previews, identify: Identify): AcceptTunnel {
  const wss = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: LIMITS.messageBytes });
  return async (request, socket, head) => {
    const id = PATH.exec(request.url ?? '')?.[1];
    if (!id) return false;
    const caller = await identify(request).catch(() => null);
    const preview = caller?.role === 'worker' && previews.heldBy(caller.worker, id);
    if (preview) wss.handleUpgrade(request, socket, head, (client) => preview.accept(createWebSocketStream(client)));
    else refuseUpgrade(socket, { status: 403, message: 'This preview has ended, or belongs to another worker.' });
    return true;
  };
}
