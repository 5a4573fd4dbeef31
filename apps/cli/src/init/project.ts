/** The top folder of a repository, as far as it tells how the project is built. */
export interface Project {
  /** The names of its files. */
  names: string[];
  /** The text of those in `FILES_TO_READ`, with no byte-order mark and with LF line endings. */
  texts: Record<string, string>;
}

/** What one of a project's toolchains adds to `setup` and `check`. */
export interface Commands {
  setup?: string;
  check?: string;
  /** What to put before the name of a Python program that `setup` installs. */
  run?: string;
}

export const FILES_TO_READ =
  /^(?:(?:package|composer)\.json|pyproject\.toml|setup\.cfg|Pipfile|CONTRIBUTING\.md|[\w.-]*requirements[\w.-]*\.txt|(?:GNUm|[Mm])akefile|\.?[Jj]ustfile)$/;

/** The first of these files that the project has. */
export function found({ names }: Project, ...wanted: string[]): string | undefined {
  return wanted.find((name) => names.includes(name));
}

/** Undefined if the file is missing or is not JSON. */
export function jsonIn({ texts }: Project, name: string): unknown {
  try {
    return JSON.parse(texts[name] ?? '');
  } catch {
    return undefined;
  }
}

/** Whether it asks contributors to certify the Developer Certificate of Origin. */
export function wantsSignOff(project: Project): boolean {
  const guide = project.texts['CONTRIBUTING.md'] ?? '';
  return Boolean(found(project, 'DCO', 'DCO.md', 'DCO.txt')) || /Signed-off-by|Certificate of Origin/i.test(guide);
}
