import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Ajv, type ValidateFunction } from 'ajv';
import addFormats from 'ajv-formats';
import type { Json } from '../person.ts';
import type { Exchange } from '../server/simulator.ts';

// GitHub can answer any route with these, though its description lists them on only some.
const ANYWHERE = new Set([301, 304, 307, 400, 401, 403, 404, 422]);

let description: Json;
const ajv = new Ajv({
  strict: false,
  validateSchema: false,
  inlineRefs: false,
  logger: false,
  code: { optimize: false },
});
addFormats(ajv, ['date-time', 'uri', 'uri-template', 'email']);
const validators = new Map<object, ValidateFunction>();
const registered = new Set<string>();

function load(): Json {
  const path = createRequire(import.meta.url).resolve('@octokit/openapi/generated/api.github.com.json');
  const loaded = JSON.parse(readFileSync(path, 'utf8'));
  // Two places where the description is narrower than GitHub: it omits closed, reopened and merged from an
  // issue's own events, and it lets a label have no description everywhere but in a list of pull requests.
  const { schemas } = loaded.components;
  schemas['issue-event-for-issue'] = schemas['issue-event'];
  schemas['pull-request-simple'].properties.labels.items.properties.description.nullable = true;
  // It also wants an installation's account to be a user and an enterprise at once.
  schemas.installation.properties.account = schemas['simple-user'];
  // The list of issues hands out a cursor that it does not describe.
  loaded.paths['/repos/{owner}/{repo}/issues'].get.parameters.push({
    name: 'after',
    in: 'query',
    schema: { type: 'string' },
  });
  return loaded;
}

function resolve(node: Json): Json {
  if (!node?.$ref) return node;
  const [, , kind, name] = node.$ref.split('/');
  return description.components[kind][name];
}

/** Turns OpenAPI's dialect into JSON Schema, and registers each schema it refers to. */
function translate(node: Json): Json {
  if (Array.isArray(node)) return node.map(translate);
  if (node === null || typeof node !== 'object') return node;
  if (typeof node.$ref === 'string') {
    const name = node.$ref.split('/').at(-1);
    if (!registered.has(name)) {
      registered.add(name);
      ajv.addSchema(translate(resolve(node)), name);
    }
    return { $ref: name };
  }
  const { nullable, oneOf, example: _example, ...rest } = node;
  // The description's alternatives often overlap, so a valid value may fit more than one.
  if (oneOf) rest.anyOf = oneOf;
  const schema = Object.fromEntries(Object.entries(rest).map(([key, value]) => [key, translate(value)]));
  return nullable === true ? { if: { type: 'null' }, else: schema } : schema;
}

function mismatches(what: string, schema: object | undefined, value: unknown): string[] {
  if (!schema) return [];
  const validate = validators.get(schema) ?? ajv.compile(translate(schema));
  validators.set(schema, validate);
  return validate(value) ? [] : [ajv.errorsText(validate.errors, { dataVar: what })];
}

function jsonSchemaOf(part: Json): object | undefined {
  return resolve(part)?.content?.['application/json']?.schema;
}

function queryViolations(operation: Json, query: string): string[] {
  const parameters: Json[] = (operation.parameters ?? []).map(resolve);
  return [...new URLSearchParams(query)].flatMap(([name, text]) => {
    const schema = parameters.find((parameter) => parameter.in === 'query' && parameter.name === name)?.schema;
    if (!schema) return [`unknown query parameter ${name}`];
    const value = { integer: Number(text), boolean: { true: true, false: false }[text] }[schema.type as string];
    return mismatches(name, schema, value ?? text);
  });
}

function requestViolations({ requestBody }: Json, body: unknown): string[] {
  if (body === undefined) return requestBody?.required ? ['the request needs a body'] : [];
  return mismatches('request', jsonSchemaOf(requestBody), body);
}

function replyViolations({ responses }: Json, { status, responseBody: body }: Exchange): string[] {
  if (status >= 500) return [`the simulator failed: ${JSON.stringify(body)}`];
  if (!responses[status] && !ANYWHERE.has(status)) return [`status ${status} is not described`];
  if (body === undefined || Buffer.isBuffer(body)) return [];
  const schema = responses[status] ? jsonSchemaOf(responses[status]) : description.components.schemas['basic-error'];
  return mismatches('reply', schema, JSON.parse(JSON.stringify(body)));
}

/** How an exchange departs from GitHub's OpenAPI description. */
export function restViolations(exchange: Exchange): string[] {
  const { route, method, query, requestBody, injected } = exchange;
  // Downloads and logins, which GitHub serves from other hosts.
  if (route?.startsWith('/_') || route?.startsWith('/login/')) return [];
  description ??= load();
  const operation = route && description.paths[route]?.[method.toLowerCase()];
  if (!operation) return ['unknown route'];
  return [
    ...queryViolations(operation, query),
    // A write with no body is how a client learns what its token may do, and is meant to be refused.
    ...(requestBody === undefined && exchange.status >= 400 ? [] : requestViolations(operation, requestBody)),
    ...(injected ? [] : replyViolations(operation, exchange)),
  ];
}
