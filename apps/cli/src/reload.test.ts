import { configSchema } from '@nightcrew/protocol';
import { expect, test } from 'vitest';
import { FIXED_FOR_CONTROLLER, keepFixed } from './reload.ts';

test('what needs a restart keeps its value and is named, whether it was changed, added or removed', () => {
  const before = { server: { port: 1, url: 'https://crew.example.com' }, fleet: { leaseSeconds: 30 } };
  const edited = { server: { port: 2, host: '127.0.0.2' }, fleet: { leaseSeconds: 60, checkpointSeconds: 7 } };
  const { config, deferred } = keepFixed(configSchema.parse(before), configSchema.parse(edited), FIXED_FOR_CONTROLLER);
  expect(deferred.sort()).toEqual(['fleet.leaseSeconds', 'server.host', 'server.port', 'server.url']);
  expect(config).toStrictEqual(configSchema.parse({ ...before, fleet: { leaseSeconds: 30, checkpointSeconds: 7 } }));
});
