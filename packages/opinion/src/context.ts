import type { Environment } from '@nightcrew/agents';
import type { Redactor } from '@nightcrew/protocol';
import type { Pin } from './pin.ts';
import type { Reviewer } from './reviewers/reviewer.ts';
import { knownSecrets, sourceRedactor } from './secrets.ts';
import { type Scope, type Snapshot, takeSnapshot } from './snapshot.ts';
import type { Store } from './store.ts';

/** What a review of a checkout needs from the command or editor that asks for it. */
export interface ReviewContext {
  store: Store;
  env: Environment;
  /** The check of this repository's entry in config.yaml. */
  repoCheck: string | null;
  reviewerFor(pin: Pin): Reviewer;
}

export async function redactorFor({ store, env, reviewerFor }: ReviewContext): Promise<Redactor> {
  const settings = await store.settings();
  const given = settings ? reviewerFor(settings.reviewer).secrets : [];
  return sourceRedactor([...given, ...(await knownSecrets(store.checkout.root, env))]);
}

/** What a request would send. An automatic one compares with the base that it was enabled with. */
export async function preview(context: ReviewContext, request: Scope & { task?: string }): Promise<Snapshot> {
  const usual = request.task === undefined ? null : (await context.store.settings())?.automatic?.base;
  const scope = { files: request.files, base: request.base ?? usual ?? undefined };
  return takeSnapshot(context.store.checkout, scope, await redactorFor(context));
}
