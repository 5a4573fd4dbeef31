import { objectIdSchema, parseItemRef, UsageError } from '@nightcrew/protocol';
import { withController } from '../client.ts';
import { renderDiff } from '../output/diff.ts';

interface DiffOptions {
  published?: boolean;
  since?: string;
  binary?: boolean;
}

export async function diff(item: string, { published, since, binary }: DiffOptions): Promise<void> {
  parseItemRef(item);
  if (since !== undefined && !objectIdSchema.safeParse(since).success)
    throw new UsageError('--since takes the full id of a commit, as `diff` prints it.');
  const showing = published ? 'published' : undefined;
  const change = await withController((client) => client.changes.patch.query({ item, showing, since, binary }));
  console.log(renderDiff(change, process.stdout.isTTY));
}
