import type { Writable } from 'node:stream';
import { createRedactor } from '@nightcrew/protocol';
import { type Logger, pino } from 'pino';
import pretty from 'pino-pretty';

export type { Logger };

export interface LoggerOptions {
  level?: string;
  /** One JSON object a line, for a log collector, in place of readable lines. */
  json?: boolean;
  /** Read for each line, so it may grow. */
  secrets?: Iterable<string>;
  /** Takes the lines in place of stderr. */
  to?: Writable;
}

/** Logs to stderr. Keep each message fixed and put what varies in fields, so that like events group. */
export function createLogger({ level = 'info', json = false, secrets = [], to }: LoggerOptions = {}): Logger {
  const stream = json
    ? (to ?? pino.destination({ fd: 2, sync: true }))
    : pretty({
        destination: to ?? 2,
        sync: true,
        colorize: !to && process.stderr.isTTY === true,
        singleLine: true,
        translateTime: 'SYS:HH:MM:ss',
        ignore: 'item',
        messageFormat: '{if item}{item} {end}{msg}',
      });
  return pino({ level, base: null, hooks: { streamWrite: (line) => createRedactor(secrets)(line) } }, stream);
}
