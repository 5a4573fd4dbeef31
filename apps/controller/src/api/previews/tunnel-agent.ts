import { Agent, type ClientRequest } from 'node:http';
import { type Duplex, duplexPair } from 'node:stream';
import { splice } from '@nightcrew/host';

const MOST_TUNNELS = 32;
/** Less than any common server keeps an idle connection, so that a request does not meet one that is closing. */
const KEEP_MS = 1000;

/** Makes HTTP requests over connections that `connect` gives, and uses them again while requests keep coming. */
export class TunnelAgent extends Agent {
  readonly #expiries = new WeakMap<Duplex, NodeJS.Timeout>();

  constructor(private readonly connect: () => Promise<Duplex>) {
    super({ keepAlive: true, maxSockets: MOST_TUNNELS });
  }

  /** An agent counts only the sockets that it has, so it gets one at once, which is joined to the tunnel later. */
  override createConnection(): Duplex {
    const [near, far] = duplexPair();
    near.on('error', () => {}).once('close', () => far.destroy());
    near.once('end', () => near.end());
    this.connect().then(
      (tunnel) => splice(far, tunnel).then(() => near.destroy()),
      (error: Error) => near.destroy(error),
    );
    const ignore = (): Duplex => near;
    return Object.assign(near, { setTimeout: ignore, setNoDelay: ignore, setKeepAlive: ignore, ref: ignore });
  }

  override keepSocketAlive(socket: Duplex): boolean {
    this.#expiries.set(socket, setTimeout(() => socket.destroy(), KEEP_MS).unref());
    return true;
  }

  override reuseSocket(socket: Duplex, request: ClientRequest): void {
    super.reuseSocket(socket, request);
    clearTimeout(this.#expiries.get(socket));
  }
}
