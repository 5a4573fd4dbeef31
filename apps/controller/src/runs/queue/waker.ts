import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { type Config, messageOf } from '@nightcrew/protocol';
import type { Store } from '../../store/store.ts';
import { type Fleet, type Need, worthWaking } from '../../workflow/placement.ts';

type Target = Config['fleet']['wake'][string];

const PAUSE_MS = 60_000;
const MOST_TRIES = 5;

/** Sends Wake-on-LAN packets to offline workers that could take work which is left waiting. */
export class Waker {
  readonly #tries = new Map<number, { count: number; at: number }>();

  constructor(private readonly ctx: Pick<Store, 'config' | 'log'>) {}

  /** Resets the counts of tries, once the queue has emptied. */
  rest(): void {
    this.#tries.clear();
  }

  async wakeFor(needs: Need[], fleet: Fleet, now: number): Promise<void> {
    const { config, log } = this.ctx;
    // A worker that wakes only to decline the work keeps its count of tries, or it would be woken all night.
    for (const { id, profile } of fleet.workers) if (!profile.declining) this.#tries.delete(id);
    for (const worker of fleet.offline) {
      const target = Object.hasOwn(config.fleet.wake, worker.name) && config.fleet.wake[worker.name];
      const { count, at } = this.#tries.get(worker.id) ?? { count: 0, at: -Infinity };
      if (!target || count >= MOST_TRIES || now - at < PAUSE_MS) continue;
      if (!needs.some((need) => worthWaking(worker, need, fleet))) continue;
      this.#tries.set(worker.id, { count: count + 1, at: now });
      const fields = { worker: worker.name, try: `${count + 1} of ${MOST_TRIES}` };
      await sendMagicPacket(target).then(
        () => log.info(fields, 'waking a worker'),
        (error) => log.warn({ ...fields, reason: messageOf(error) }, 'a worker could not be woken'),
      );
    }
  }
}

async function sendMagicPacket({ mac, address, port }: Target): Promise<void> {
  const packet = Buffer.from('ff'.repeat(6) + mac.replace(/[:-]/g, '').repeat(16), 'hex');
  const socket = createSocket('udp4');
  try {
    await once(socket.bind(), 'listening');
    socket.setBroadcast(true);
    await promisify<Buffer, number, string, number>(socket.send.bind(socket))(packet, port, address);
  } finally {
    socket.close();
  }
}
