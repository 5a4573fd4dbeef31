import { schema as published } from '@octokit/graphql-schema';
import { buildSchema, type GraphQLSchema, parse, validate } from 'graphql';
import { z } from 'zod';
import type { Exchange } from '../server/simulator.ts';

let schema: GraphQLSchema | undefined;

export function githubSchema(): GraphQLSchema {
  schema ??= buildSchema(published.idl, { assumeValid: true, noLocation: true });
  return schema;
}

// Polls repeat a few queries many times.
const validated = new Map<string, string[]>();

function queryViolations(query: string): string[] {
  const violations = validated.get(query) ?? validate(githubSchema(), parse(query)).map(({ message }) => message);
  validated.set(query, violations);
  return violations;
}

// GitHub's own refusals have a type. An error without one means that the query or its variables did not fit.
const refusedQuery = z.object({
  errors: z.array(z.object({ message: z.string(), type: z.undefined().optional() })),
});

/** Checks the query. Replies come from executing it over a subset of the same schema, so they fit by construction. */
export function graphqlViolations({ requestBody, responseBody, injected }: Exchange): string[] {
  try {
    const { query } = z.object({ query: z.string() }).parse(requestBody);
    const violations = queryViolations(query);
    if (violations.length > 0 || injected) return violations;
  } catch (error) {
    return [String(error)];
  }
  const refusal = refusedQuery.safeParse(responseBody).data;
  return refusal?.errors.map(({ message }) => `the simulator could not run the query: ${message}`) ?? [];
}
