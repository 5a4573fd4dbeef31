import { CONFIG_SHAPE, listOptions, type Option, type Shape, typesOf } from './shape.ts';

const TYPE_NAMES: Record<string, string> = { string: 'text', integer: 'whole number', object: 'section' };

/** The options that a person sets. A top-level section only groups them, and needs no description. */
export function settings(): Option[] {
  return listOptions().filter(({ name, shape }) => name.includes('.') || !shape.properties);
}

/** The Markdown tables of docs/reference/configuration.md, one for each top-level key. */
export function referenceTables(): string {
  return Object.keys(CONFIG_SHAPE.properties ?? {})
    .map((section) => {
      const rows = settings().filter(({ name }) => name.split(/[.[]/)[0] === section);
      const head = [`### \`${section}\``, '', '| Setting | Type | Default | Meaning |', '|---|---|---|---|'];
      return [...head, ...rows.map(row)].join('\n');
    })
    .join('\n\n');
}

/** For editors. It adds the short form of a repository, which zod cannot express as JSON Schema. */
export function editorSchema(): Shape {
  const { repos, ...others } = CONFIG_SHAPE.properties ?? {};
  const items = { anyOf: [{ type: 'string' }, repos?.items ?? {}] };
  return { ...CONFIG_SHAPE, properties: { ...others, repos: { ...repos, items } } };
}

function row({ name, shape, required }: Option): string {
  const cells = [`\`${name}\``, typeName(shape), required ? 'required' : defaultOf(shape), shape.description ?? ''];
  return `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
}

function typeName(shape: Shape): string {
  if (shape.enum) return shape.enum.map((value) => `\`${value}\``).join(', ');
  const [type = 'any'] = typesOf(shape);
  return type === 'array' ? 'list' : (TYPE_NAMES[type] ?? type);
}

function defaultOf({ default: value }: Shape): string {
  if (value === undefined || (typeof value === 'object' && !Object.keys(value ?? {}).length)) return '';
  return `\`${Array.isArray(value) ? `[${value.join(', ')}]` : value}\``;
}
