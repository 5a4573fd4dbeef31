import { ForgeError } from '@nightcrew/forge';
import { z } from 'zod';
import type { Connection, Page, Params, Reply, Request } from './connection.ts';
import type { Scope } from './credential.ts';

export type { Params };

const PAGE_SIZE = 100;

/** Sends the requests that concern one scope, within the budget, and makes every read conditional. */
export class Transport {
  constructor(
    private readonly connection: Connection,
    private readonly scope: Scope,
  ) {}

  async get<T>(path: string, params: Params, shape: z.ZodType<T>): Promise<T> {
    return (await this.#page(path, params, shape)).value;
  }

  /** A plain-text file, which is too large to remember. A redirect to another host is followed without the token. */
  async download(path: string, params: Params): Promise<string> {
    const { data } = await this.connection.budget.read(() => this.#send(`GET ${path}`, params, 'follow'));
    return String(data);
  }

  /** Yields a list a page at a time. Each page has its own ETag, which Octokit's paging would not keep. */
  async *pages<T>(path: string, params: Params, shape: z.ZodType<T[]>): AsyncGenerator<T[]> {
    for (let page = 1; ; page++) {
      const { value, hasNext } = await this.#page(path, { ...params, per_page: PAGE_SIZE, page }, shape);
      yield value;
      // An unchanged full page may have gained a successor since its Link header was stored.
      if (!hasNext && value.length < PAGE_SIZE) return;
    }
  }

  async list<T>(path: string, params: Params, shape: z.ZodType<T[]>): Promise<T[]> {
    const rows: T[] = [];
    for await (const page of this.pages(path, params, shape)) rows.push(...page);
    return rows;
  }

  /** `route` is a method and a path. `justBefore` runs when the write's turn has come, and may throw to call it off. */
  async write<T>(route: string, params: Params, shape: z.ZodType<T>, justBefore?: () => Promise<void>): Promise<T> {
    const send = async (): Promise<Reply> => {
      await justBefore?.();
      // Following a redirect would replay the write as a GET, which looks like success.
      return this.#send(route, params, 'manual');
    };
    return parse(route, shape, (await this.connection.budget.write(send, route.startsWith('POST'))).data);
  }

  graphql<T>(query: string, variables: Params, shape: z.ZodType<T>, justBefore?: () => Promise<void>): Promise<T> {
    return this.#graphql(query, variables, shape, () => true, justBefore);
  }

  /** Like `graphql`, but a part of the reply that is gone, or that the token may not see, is null and no error. */
  graphqlVisible<T>(query: string, variables: Params, shape: z.ZodType<T>): Promise<T> {
    const isHiddenPart = ({ type, path }: GraphqlError): boolean =>
      (type === 'NOT_FOUND' || type === 'FORBIDDEN') && (path?.length ?? 0) > 1;
    return this.#graphql(query, variables, shape, (error) => !isHiddenPart(error));
  }

  async #graphql<T>(
    query: string,
    variables: Params,
    shape: z.ZodType<T>,
    matters: (error: GraphqlError) => boolean,
    justBefore?: () => Promise<void>,
  ): Promise<T> {
    const url = this.connection.options.apiUrl.replace(/(?:\/v3)?\/*$/, '/graphql');
    const send = async (): Promise<Reply> => {
      await justBefore?.();
      return this.#send(`POST ${url}`, { query, variables }, 'manual');
    };
    const reply = await (query.startsWith('mutation')
      ? this.connection.budget.write(send, true)
      : this.connection.budget.read(send));
    const { data, errors } = parse('GraphQL', graphqlReply, reply.data);
    if (errors?.some((error) => error.type === 'RATE_LIMITED'))
      throw this.connection.failure({ ...reply, status: 429 });
    if (errors?.some(matters)) {
      // An error with no type is GitHub's own.
      const kind = errors.every((error) => error.type) ? 'refused' : 'unclear';
      throw new ForgeError(kind, `GitHub answered: ${errors.map((error) => error.message).join('; ')}`);
    }
    return parse('GraphQL', shape, data);
  }

  async #page<T>(path: string, params: Params, shape: z.ZodType<T>): Promise<Page<T>> {
    // What is remembered has been parsed, so two ways to read one URL must not share it.
    const key = `${path} ${JSON.stringify(params)} ${idOf(shape)}`;
    const known = this.connection.pages.get(key) as Page<T> | undefined;
    const reply = await this.connection.budget.read(() => this.#send(`GET ${path}`, params, 'follow', known?.etag));
    if (reply.status === 304 && known) return known;
    const page = {
      value: parse(path, shape, reply.data),
      etag: reply.headers.etag?.toString(),
      hasNext: String(reply.headers.link).includes('rel="next"'),
    };
    this.connection.pages.set(key, page);
    return page;
  }

  #send(route: string, params: Params, redirect: Request['redirect'], etag?: string): Promise<Reply> {
    return this.connection.send(this.scope, { route, params, redirect, etag });
  }
}

const graphqlError = z.object({
  type: z.string().optional(),
  message: z.string(),
  path: z.array(z.unknown()).nullish(),
});
type GraphqlError = z.infer<typeof graphqlError>;
const graphqlReply = z.object({ data: z.unknown().optional(), errors: z.array(graphqlError).optional() });

const shapeIds = new WeakMap<object, number>();
let lastShapeId = 0;

/** Goes by identity, so a read is free only if its shape, or its list's element, is a constant. */
function idOf(shape: z.core.$ZodType): string {
  if (shape instanceof z.ZodArray) return `${idOf(shape.element)}[]`;
  if (!shapeIds.has(shape)) shapeIds.set(shape, ++lastShapeId);
  return String(shapeIds.get(shape));
}

function parse<T>(what: string, shape: z.ZodType<T>, data: unknown): T {
  const parsed = shape.safeParse(data);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const detail = `${issue?.path.join('.')} ${issue?.message}`.trim();
  throw new ForgeError('unclear', `The reply to ${what} is not in GitHub's format (${detail})`);
}
