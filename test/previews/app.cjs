// A small app to preview. It serves what the commit's issue-1.txt says, and WS_MODULE is where to find `ws`.
const { existsSync, readFileSync } = require('node:fs');
const { createServer } = require('node:http');
const { WebSocketServer } = require(process.env.WS_MODULE);

const { PORT, HOST } = process.env;
const read = (path) => (existsSync(path) ? readFileSync(path, 'utf8').trim() : null);

const routes = {
  '/': (_request, response) =>
    response.setHeader('content-type', 'text/html').end(`<h1>The shop: ${read('issue-1.txt')}</h1>`),
  async '/echo'(request, response) {
    let bytes = 0;
    for await (const chunk of request) bytes += chunk.length;
    const { headers } = request;
    response.end(JSON.stringify({ headers, bytes, pid: process.pid, cwd: process.cwd(), setUp: read('set-up') }));
  },
  '/login': (_request, response) =>
    response.writeHead(302, { location: `http://localhost:${PORT}/home`, 'set-cookie': 'cart=7; HttpOnly' }).end(),
  // Only the end of the connection says how long it is.
  '/big': ({ socket }) => socket.end(`HTTP/1.1 200 OK\r\n\r\n${'x'.repeat(5_000_000)}`),
  '/garbled': ({ socket }) => socket.end('HTTP/1.1 099 Odd\r\nContent-Length: 2\r\n\r\nhi'),
  '/hang-up': ({ socket }) => socket.destroy(),
  '/crash'() {
    console.error('Out of stock');
    process.exit(3);
  },
};

const server = createServer((request, response) =>
  routes[request.url] ? routes[request.url](request, response) : response.writeHead(404).end(),
);
new WebSocketServer({ server }).on('connection', (socket) =>
  socket.on('error', () => {}).on('message', (text) => socket.send(`heard ${text}`)),
);
server.listen(PORT, HOST, () => console.log(`\x1b[32mListening\x1b[0m, with ${read('.env')}`));
