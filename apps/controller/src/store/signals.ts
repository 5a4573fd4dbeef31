import { EventEmitter } from 'node:events';

interface SignalMap {
  /** A job may now be leased. */
  queue: [];
  outbox: [];
  notices: [];
  /** An edit from the page was stored, or has moved on. */
  edits: [];
  /** A worker's leases or previews changed. */
  leases: [workerId: number];
  /** An item's state, jobs or log changed. */
  item: [itemId: number];
  /** An item's workflow state changed. */
  state: [itemId: number];
  /** A worker came, went or was changed. */
  fleet: [];
  /** A source of the board, or something in one, changed. */
  board: [];
  /** A poll is worth running early. The first words of a key stand for every poll that begins so. */
  poll: [key: string];
  /** A preview began, ended or printed something. */
  preview: [];
  /** A token has stopped working. */
  credentials: [];
}

export type SignalName = keyof SignalMap;

/** Hints that something in the database is worth another look. They carry no state, so a missed one loses nothing. */
export class Signals extends EventEmitter<SignalMap> {
  constructor() {
    super();
    // There is a listener for each connected worker and reader.
    this.setMaxListeners(0);
  }

  /** Calls `listener` at each of these signals, until the returned function is called. */
  follow(names: SignalName[], listener: () => void): () => void {
    for (const name of names) this.on(name, listener);
    return () => {
      for (const name of names) this.off(name, listener);
    };
  }

  /** The same, for the `item` signals of one item. */
  followItem(itemId: number, listener: () => void): () => void {
    const filtered = (changed: number): void => void (changed === itemId && listener());
    this.on('item', filtered);
    return () => void this.off('item', filtered);
  }
}

/** The key of one of the polls of a source of the board. */
export function pollKey(source: string, poll: string): string {
  return `board ${source.toLowerCase()} ${poll}`;
}

/** Brings forward a look at a repository's latest changes, or at its labels and milestones. */
export function pollSourceEarly(signals: Signals, name: string, poll: 'recent' | 'about'): void {
  signals.emit('poll', pollKey(name, poll));
}
