import { z } from 'zod';
import { parseRepoName } from '../item.ts';

export const text = z.string().trim().min(1);
export const seconds = z.number().positive().max(86_400);
export const minutes = z.number().positive().max(10_080);

export const ipAddress = text.refine(
  (host) => z.union([z.ipv4(), z.ipv6()]).safeParse(host).success,
  'must be an IP address, such as 0.0.0.0',
);

/** A word of a command line or a variable's value: YAML reads `3` and `true` as other types. */
export const word = z.union([z.string(), z.number(), z.boolean()]).transform(String);

export const localPath = z.string().regex(/^~?\/./, 'must be a path that starts with "/" or "~/"');

export const repoName = z.string().transform((value, context) => {
  const name = parseRepoName(value);
  if (!name) context.addIssue(`"${value}" is not a repository; write it as owner/repo`);
  return name ?? z.NEVER;
});
