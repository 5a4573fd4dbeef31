import { createHmac, timingSafeEqual } from 'node:crypto';
import type { AddressInfo } from 'node:net';
import { hostOf, LIMITS, messageOf, UserError } from '@nightcrew/protocol';
import { fastify } from 'fastify';
import type { Store } from '../../store/store.ts';
import { promptPolls, readDelivery } from './delivery.ts';

export interface WebhookServer {
  url: string;
  close(): Promise<void>;
}

const PATH = '/webhook';
/** GitHub itself gives up on a delivery after this long. */
const REQUEST_TIMEOUT_MS = 10_000;

/** A server of its own, so that it can face the internet with nothing else behind it. */
export async function startWebhookServer(ctx: Store, secret: string): Promise<WebhookServer> {
  const app = fastify({
    forceCloseConnections: true,
    bodyLimit: LIMITS.webhookBytes,
    requestTimeout: REQUEST_TIMEOUT_MS,
  });
  // The signature is of the bytes as they were sent, and nothing is parsed until it has been checked.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
  app.post<{ Body: Buffer | undefined }>(PATH, async ({ body = Buffer.alloc(0), headers }, reply) => {
    if (!isSigned(body, String(headers['x-hub-signature-256']), secret)) {
      return reply.code(401).send("The signature is missing or wrong. Set the webhook's secret to Nightcrew's.");
    }
    const delivery = readDelivery(String(headers['x-github-event']), headers['content-type'], body);
    if (!delivery) return reply.code(400).send("The payload is not in GitHub's format.");
    await promptPolls(ctx, delivery).catch((error: unknown) =>
      ctx.log.warn({ reason: messageOf(error) }, 'a webhook was left to polling'),
    );
    return reply.code(202).send();
  });

  const { webhookHost: host, webhookPort: port } = ctx.config.github;
  await app.listen({ host, port }).catch((error: unknown) => {
    throw new UserError(
      `Cannot listen for webhooks (${messageOf(error)}). Change github.webhookPort or github.webhookHost in config.yaml.`,
    );
  });
  const bound = (app.server.address() as AddressInfo).port;
  return { url: `http://${hostOf(host, bound)}${PATH}`, close: () => app.close() };
}

function isSigned(body: Buffer, header: string, secret: string): boolean {
  const expected = Buffer.from(`sha256=${createHmac('sha256', secret).update(body).digest('hex')}`);
  const given = Buffer.from(header);
  return given.length === expected.length && timingSafeEqual(given, expected);
}
