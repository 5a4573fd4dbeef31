import { type Commands, found, type Project } from './project.ts';

const REQUIREMENTS = /^(?:requirements(?:[-_](?:dev|tests?))?|(?:dev|test)[-_]requirements)\.txt$/;

export function python(project: Project): Commands | undefined {
  const pyproject = project.texts['pyproject.toml'] ?? '';
  const extra = extraWithPytest(pyproject);
  const usesPytest = Boolean(found(project, 'pytest.ini', 'conftest.py')) || dependsOn(project, 'pytest');
  const tests = usesPytest ? 'pytest' : found(project, 'manage.py') && 'python manage.py test';
  const using = (setup: string, run: string): Commands => ({ setup, run, check: tests && run + tests });

  if (found(project, 'uv.lock') || /^\[tool\.uv[.\]]/m.test(pyproject)) {
    const options = [found(project, 'uv.lock') && '--locked', extra && `--extra ${extra}`];
    return using(['uv sync', ...options].filter(Boolean).join(' '), 'uv run ');
  }
  if (found(project, 'poetry.lock') || /^\[tool\.poetry[.\]]/m.test(pyproject))
    return using(`poetry install${extra ? ` --extras ${extra}` : ''}`, 'poetry run ');
  if (found(project, 'pdm.lock')) return using('pdm install', 'pdm run ');
  if (found(project, 'Pipfile')) return using('pipenv install --dev', 'pipenv run ');

  const wanted = project.names.filter((name) => REQUIREMENTS.test(name)).map((name) => `-r ${name}`);
  // A pyproject.toml may hold nothing but a linter's settings.
  if (found(project, 'setup.py') || /^\[(?:project|build-system)\]/m.test(pyproject))
    wanted.push(extra ? `-e '.[${extra}]'` : '-e .');
  if (wanted.length === 0) return undefined;
  // They may be listed where pip does not look. Naming one that is installed anyway changes nothing.
  const tools = [usesPytest && 'pytest', dependsOn(project, 'pre-commit') && 'pre-commit'].filter(Boolean);
  return using(`python3 -m venv .venv && .venv/bin/pip install ${[...wanted, ...tools].join(' ')}`, '.venv/bin/');
}

/** Whether a file of Python dependencies or settings names this package, outside a comment. */
export function dependsOn({ texts }: Project, name: string): boolean {
  const mention = new RegExp(`^[^#\\n]*(?<![\\w-])${name}\\b`, 'm');
  return Object.entries(texts).some(([file, text]) => /\.(?:toml|cfg|txt)$|^Pipfile$/.test(file) && mention.test(text));
}

/** No installer takes an optional set of dependencies unasked. */
function extraWithPytest(pyproject: string): string | undefined {
  const section = pyproject.split(/^(?=\[)/m).find((part) => part.startsWith('[project.optional-dependencies]'));
  const entry = section?.split(/^(?=[\w-]+ *=)/m).find((part) => /^[\w-]+ *=.*["']pytest\b/s.test(part));
  return entry?.match(/^[\w-]+/)?.[0];
}
