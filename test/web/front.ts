import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { connect } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** A proxy before the controller, as `tailscale serve` is. With `upgraded` set, it serves the page as another build. */
export async function startFront(controllerUrl) {
  const { hostname: host, port } = new URL(controllerUrl);
  const sockets = new Set();
  const tunnels = [];
  let isDown = false;
  const server = createServer((asked, reply) => {
    const headers = { ...asked.headers };
    for (const name of ['if-none-match', 'if-modified-since', 'accept-encoding']) delete headers[name];
    const onward = request({ host, port, method: asked.method, path: asked.url.replace('next-', ''), headers });
    asked.pipe(onward).on('error', () => reply.writeHead(502).end());
    onward.on('response', async (answer) => {
      const { 'content-length': _length, 'transfer-encoding': _encoding, ...rest } = answer.headers;
      const body = await buffer(answer).catch(() => '');
      const renames = front.upgraded && /html|javascript/.test(rest['content-type']);
      reply.writeHead(answer.statusCode, rest);
      reply.end(
        renames
          ? String(body)
              .replace(/\b[a-z][\w.-]*-[\w-]{8}\.js\b/g, 'next-$&')
              .replace('"revision":"', '$&next')
          : body,
      );
    });
  });
  server.on('connection', (socket) => sockets.add(socket));
  server.on('upgrade', ({ url, headers }, socket) => {
    if (isDown) return void socket.destroy();
    const onward = connect({ host, port });
    tunnels.push({ socket, onward });
    onward.write(
      `GET ${url} HTTP/1.1\r\n${Object.entries(headers)
        .map(([name, value]) => `${name}: ${value}\r\n`)
        .join('')}\r\n`,
    );
    socket
      .on('error', () => onward.destroy())
      .pipe(onward)
      .on('error', () => socket.destroy())
      .pipe(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  const front = {
    url: `http://127.0.0.1:${server.address().port}`,
    upgraded: false,
    /** Holds back one direction of the open WebSockets without closing them, and lets no new one in. */
    silence(direction) {
      isDown = true;
      const held = tunnels.splice(0);
      for (const { socket, onward } of held) {
        if (direction === 'requests') socket.unpipe(onward);
        else onward.unpipe(socket);
      }
      return {
        reconnect() {
          isDown = false;
        },
        /** Passes on the requests that were held, and waits until the controller has read to their end. */
        deliver: () => Promise.all(held.map(({ socket, onward }) => once(socket.pipe(onward), 'close'))),
      };
    },
  };
  return front;
}
